import gc

_YOUNG_OBJECTS = 20_000


def main() -> None:
    # Keeping the collector off our modules and our requests in flight saves 13% of a short command's CPU
    # (378 against 329 ms for `trotline log`), and 15% of a tool call's (130 against 111 µs).
    gc.disable()
    from trotline.cli.main import main as run_command

    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    gc.enable()
    run_command()


if __name__ == "__main__":
    main()
