"""For each of its entries, Trotline keeps the last write, the backups and the adopted servers."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal

import msgspec

from trotline.cli.clients import disk
from trotline.cli.clients.own_entry import Table, option
from trotline.cli.clients.places import OURS, Place
from trotline.gateway.files.origin import adopted_folder, is_project_file, recorded_origin, runs
from trotline.settings.part import Folders

_RECORD = "last-write.json"


class LastWrite(msgspec.Struct):
    """This is what `--undo` needs to know of the last write. A text of None stands for no file."""

    before: str | None
    after: str
    entry: Table
    adopted: str | None = None
    theirs: Table | None = None
    """This is the user's own entry, which `entry` was made from."""
    fitted: Table = {}
    """Trotline worked out these limits, so it may change them. Version 1 has none."""
    folder: int | None = None
    """The inode tells the file's folder from a later one of the same name. Version 1 has none."""
    version: Literal[1, 2] = 2


class Records:
    """An entry's records are filed under the path of the client's file, and follow a project that moves."""

    def __init__(self, place: Place, entry: object, folders: Folders) -> None:
        self._path, self._entry = Path(os.path.realpath(place.path)), entry if isinstance(entry, dict) else {}
        self._origin = Path(os.path.abspath(place.path))
        self._movable = is_project_file(self._origin)
        named = Path(option(self._entry, "servers"))
        for number in count():
            label = (place.name if place.name != OURS else "") + "\0" * number
            key = disk.digest(os.fsencode(self._path) + label.encode())
            # Not beside the file, where a copy of its keys could be committed.
            self.backups = folders.folder("data") / "client-backups" / key
            self.adopted = adopted_folder(folders) / f"{key[:8]}-{place.path.name.lstrip('.')}"
            """The adopted servers are written here."""
            if named == self.adopted or not self._is_another_projects():
                break
        self.source = self.adopted
        """The adopted servers are read from here. A copy of a project begins with its original's."""
        if self._movable and named.parent == self.adopted.parent and named != self.adopted:
            origin = recorded_origin(named) or self._origin
            if origin.name == self._origin.name and is_project_file(origin):
                self.source = named
                if origin == self._origin or not runs(origin, named):
                    self.adopted = named  # Logins and approvals are kept under this name.

    def last_write(self) -> LastWrite | None:
        own = _load(self.backups / _RECORD)
        if not (self._movable and self._entry) or (own and own.entry == self._entry):
            return own
        others = list(self._every_record())
        same = (each for each in others if each.entry == self._entry)
        related = (each for each in others if option(each.entry, "servers") == str(self.source))
        return next(same, None) or own or next(related, None)

    def save(self, record: LastWrite) -> None:
        record.folder = self._path.parent.stat().st_ino
        disk.save(self.backups / _RECORD, msgspec.json.encode(record))

    def keep_copy(self, text: str, name: str) -> Path:
        disk.save(copy := self.backups / f"{disk.digest(text.encode())}-{name}", text.encode())
        return copy

    def _is_another_projects(self) -> bool:
        """A project that was here before may have taken these servers with it."""
        if not (self._movable and self.adopted.exists()):
            return False
        record, folder = _load(self.backups / _RECORD), self._path.parent
        origin = recorded_origin(self.adopted) or self._origin
        if os.path.realpath(origin) != str(self._path) or not folder.exists():
            return True
        return bool(record and record.folder not in (None, folder.stat().st_ino))

    def _every_record(self) -> Iterator[LastWrite]:
        """The latest comes first."""
        for path in sorted(self.backups.parent.glob(f"*/{_RECORD}"), key=os.path.getmtime, reverse=True):
            with suppress(OSError, msgspec.DecodeError):  # It is about some other file.
                yield msgspec.json.decode(path.read_bytes(), type=LastWrite)


def _load(path: Path) -> LastWrite | None:
    text = disk.read(path)
    return None if text is None else msgspec.json.decode(text, type=LastWrite)
