"""A client may be using the files that are replaced here. A failure raises `OSError` or `ValueError`."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trotline.storage.files import staged

_LOCK_SECONDS = 12


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def read(path: Path) -> str | None:
    return path.read_bytes().decode() if path.exists() else None


def replace(path: Path, old: str | None, new: str | None) -> None:
    """None stands for no file."""
    if read(path) != old:
        raise ValueError("another program has just changed it")
    if new is None:
        path.unlink(missing_ok=True)
    elif new != old:
        save(path, new.encode())


def save(path: Path, data: bytes) -> None:
    """The write is atomic. A file keeps its permissions, and only its owner may read a new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with staged(path, data) as temporary:
        if path.exists():
            shutil.copymode(path, temporary)
            if hasattr(os, "chown"):
                os.chown(temporary, path.stat().st_uid, path.stat().st_gid)
        os.replace(temporary, path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Claude Code holds this folder while it reads its file and writes it back."""
    lock, deadline = Path(f"{path}.lock"), time.monotonic() + _LOCK_SECONDS
    while True:
        with suppress(FileExistsError):
            lock.mkdir()
            break
        if time.monotonic() > deadline:
            raise ValueError(f"the client holds {lock}; close the client, and delete that if it remains")
        time.sleep(0.05)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()
