import gc
import io
import sys

_YOUNG_OBJECTS = 20_000


def main() -> None:
    # On Windows, a pipe or a file would get the ANSI code page, which lacks most letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Keeping the collector off our modules and our requests in flight saves 13% of a short command's CPU
    # (378 against 329 ms for `trotline log`), and 15% of a tool call's (130 against 111 µs).
    gc.disable()
    from trotline.cli.main import main as run_command

    gc.freeze()
    # With so many young objects, the usual last threshold would let old garbage pile up for ten minutes.
    gc.set_threshold(_YOUNG_OBJECTS, 10, 1)
    gc.enable()
    run_command()


if __name__ == "__main__":
    main()
