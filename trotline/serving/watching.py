"""Notices that a file has been saved. It polls, since editors and Kubernetes replace files in many ways."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import trio

_PAUSE = 0.5
_SETTLE = 0.1
"""A file must stay the same for this long, so that one which is half written is not read."""

_Stamp = tuple[int, ...] | None


async def watch_files(paths: Sequence[Path], read_at: float, on_change: Callable[[], None]) -> None:
    """`read_at` is when they were last read, by `time.time`."""
    known = await trio.to_thread.run_sync(_stamps, paths)
    if any(stamp and stamp[0] >= read_at * 1e9 for stamp in known):
        on_change()
    while True:
        await trio.sleep(_PAUSE)
        before = known
        while (latest := await trio.to_thread.run_sync(_stamps, paths)) != known:
            known = latest
            await trio.sleep(_SETTLE)
        if known != before:
            on_change()


def _stamps(paths: Sequence[Path]) -> list[_Stamp]:
    return [*map(_stamp, paths)]


def _stamp(path: Path) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
