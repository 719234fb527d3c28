"""Ends whole families of processes. As a program, it waits for its parent to die and then ends them all.

It imports only the standard library, and little of that, since it stays in memory beside the server.
Windows has job objects instead.
"""

import os
import signal
import sys
from collections.abc import Collection, Iterator

MARK = "TROTLINE_LINEAGE"
"""Descendants inherit this variable, so Linux can find even those that left their process group."""

_SESSION_KEEPERS = (b"screen", b"tmux")


def end(leaders: Collection[int], mark: str) -> None:
    """Kill the leaders' groups, and every process whose mark starts with `mark`."""
    for leader in leaders:
        _kill(-leader)
    for _ in range(10):  # one may fork while we look
        if not [_kill(pid) for pid in _marked(mark)]:
            break


def _kill(pid: int) -> int:
    try:  # noqa: SIM105 - contextlib is a large import
        os.kill(pid, 9)
    except (ProcessLookupError, PermissionError):
        pass
    return pid


def _marked(mark: str) -> Iterator[int]:
    """Sessions of screen and tmux are spared: they are meant to last."""
    for pid in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        try:
            with open(f"/proc/{pid}/environ", "rb") as file:
                variables = b"\0" + file.read()
            if f"\0{MARK}={mark}".encode() not in variables:
                continue
            with open(f"/proc/{pid}/comm", "rb") as file:
                keeper = file.read().lower().startswith(_SESSION_KEEPERS)
        except OSError:
            continue
        if not (keeper or b"\0STY=" in variables or b"\0TMUX=" in variables):
            yield int(pid)


def _watch(mark: str) -> None:
    """Each line of input is a leader's pid, or its negative once that family has ended."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    leaders: set[int] = set()
    for pid in map(int, sys.stdin):
        leaders.add(pid) if pid > 0 else leaders.discard(-pid)
    end(leaders, mark)


if __name__ == "__main__":
    _watch(sys.argv[1])
