"""The files through which commands see and reach a running Trotline. All of this blocks on the disk.

Each process that has servers keeps a folder with its status, and holds a lock there for as long as it lives.
A command leaves a request in the folder. The process acts on it, writes its status anew, and deletes it.
"""

import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec

from trotline.settings.part import Folders
from trotline.storage.files import staged
from trotline_protocol.jsonrpc import encode

_STATUS, _LOCK, _REQUEST = "status.json", "lock", ".request"
_KEPT_ENDED = 10
_KEPT_SECONDS = 7 * 86400

State = Literal["running", "starting", "idle", "failed", "unusable"]


class Output(msgspec.Struct, frozen=True):
    """The end of what a server wrote to stderr after one of its starts."""

    started_at: float
    text: str


class Instance(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    owner: str = ""
    state: State
    tools: list[str] | None = None
    """It is None while they are not known."""
    withheld: int = 0
    error: str = ""
    """This is the last one, which a server that is running again has got over."""
    failed_at: float = 0.0
    stderr: list[Output] = []


class Status(msgspec.Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1
    pid: int
    http: str
    server_file: str
    edit_problems: list[str]
    servers: list[Instance]
    written_at: float = 0.0


class Request(msgspec.Struct, frozen=True):
    restart: str = ""
    version: Literal[1] = 1


class StatusFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock: BinaryIO | None = None

    def write(self, status: Status) -> None:
        """The lock comes first, so a status without a held lock is always that of an ended process."""
        if not (self._lock and (self.path / _LOCK).exists()):  # The user may have cleared the data folder.
            self.release()
            for each in (self.path.parent.parent, self.path.parent, self.path):
                each.mkdir(0o700, parents=True, exist_ok=True)
            self._lock = _locked(self.path / _LOCK, os.O_CREAT)
            _prune(self.path.parent)
        _save(self.path / _STATUS, status)

    def release(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    def remove(self) -> None:
        self.release()
        shutil.rmtree(self.path, ignore_errors=True)

    def requests(self) -> dict[Path, Request]:
        """This raises `OSError` if the folder has gone."""
        found = {}
        for path in (self.path / name for name in os.listdir(self.path) if name.endswith(_REQUEST)):
            with suppress(OSError, msgspec.DecodeError):  # It was withdrawn, or is a later version's.
                found[path] = msgspec.json.decode(path.read_bytes(), type=Request)
        return found

    def is_held(self) -> bool:
        """A pid would not do, since it is soon another's, and means nothing outside its container."""
        try:
            _locked(self.path / _LOCK).close()
        except (BlockingIOError, PermissionError):
            return True
        except FileNotFoundError:
            pass
        return False

    def read(self) -> Status | None:
        """It is None if the file has gone, is damaged or is a later version's."""
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode((self.path / _STATUS).read_bytes(), type=Status)
        return None

    def leave(self, request: Request) -> Path:
        _save(path := self.path / f"{os.urandom(8).hex()}{_REQUEST}", request)
        return path


def root_of(folders: Folders) -> Path:
    return folders.folder("data").absolute() / "running"


def status_folders(root: Path) -> list[StatusFolder]:
    """The one that was written last comes first."""
    written = {}
    for path in root.glob(f"*/{_STATUS}"):
        with suppress(OSError):
            written[path.parent] = path.stat().st_mtime
    return [StatusFolder(path) for path in sorted(written, key=written.__getitem__, reverse=True)]


def _prune(root: Path) -> None:
    with suppress(OSError):  # Another process is doing the same.
        for number, folder in enumerate(each for each in status_folders(root) if not each.is_held()):
            if number >= _KEPT_ENDED or (folder.path / _STATUS).stat().st_mtime < time.time() - _KEPT_SECONDS:
                folder.remove()


def _save(path: Path, value: msgspec.Struct) -> None:
    with staged(path, encode(value)) as temporary:
        os.replace(temporary, path)


def _locked(path: Path, flags: int = 0) -> BinaryIO:
    """The system releases the lock when the file is closed or its holder dies.

    Commands that look at once must not take each other for the holder, and filelock's lock is exclusive.
    """
    file = open(os.open(path, os.O_RDWR | flags, 0o600), "r+b")  # noqa: SIM115 - the caller closes it
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, (fcntl.LOCK_EX if flags else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except OSError:
        file.close()
        raise
    return file
