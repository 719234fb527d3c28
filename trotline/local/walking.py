"""Finds a file in an allowed folder, or lists them all. It runs in a worker.

Both go down from the folder by the same steps, so a file can be read exactly if it would be listed.
"""

import os
import time
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import msgspec

from trotline.failures import NotAllowed, NotFound, TooLarge
from trotline.local.addresses import address_of, escaped
from trotline.local.files import unreadable
from trotline.local.ignoring import Rules

MOST_FILES = 200_000
Reason = Literal["dot", "ignored", "link", "own", "special"]
_REASONS: dict[Reason, str] = {
    "dot": "its name or a folder's begins with a dot",
    "ignored": "a .gitignore names it",
    "link": "it is a link that leads nowhere",
    "own": "it is among Trotline's own files",
    "special": "it is no ordinary file",
}
_TICK, _COARSE_TICK = 50_000_000, 2_000_000_000
"""A file's time moves in steps of up to this many nanoseconds."""


class Place(msgspec.Struct, frozen=True):
    """A name need not be valid text, so only its bytes can come back from a worker."""

    steps: tuple[bytes, ...]
    is_folder: bool
    fragment: str = ""

    @classmethod
    def of(cls, root: str, names: Sequence[str], is_folder: bool, fragment: str = "") -> Self:
        return cls(tuple(map(os.fsencode, [root, *names])), is_folder, fragment)

    @property
    def root(self) -> str:
        """The real path of the allowed folder."""
        return os.fsdecode(self.steps[0])

    @property
    def names(self) -> list[str]:
        return [*map(os.fsdecode, self.steps[1:])]

    @property
    def path(self) -> str:
        return os.path.join(self.root, *self.names)


class Listed(NamedTuple):
    path: str
    """It is the end of the file's URL, from the allowed folder on."""
    size: int
    stamp: str
    """It differs whenever the file may have changed."""


class Listing(msgspec.Struct):
    files: list[Listed]
    left_out: dict[Reason, int]
    closed: list[str]
    """These folders could not be listed."""


def find(meanings: Sequence[tuple[str, str]], folders: Sequence[str], own: Sequence[str]) -> Place | None:
    """Gives None for what is outside the folders, without looking whether it exists."""
    roots = [os.path.realpath(folder) for folder in folders]
    meanings = [(os.path.normpath(path), fragment) for path, fragment in meanings]
    inside = [each for each in meanings if _holder(each[0], [*folders, *roots])]
    if not inside:
        return None
    path, fragment = next((each for each in inside if os.path.lexists(each[0])), inside[-1])
    if not (root := _holder(real := os.path.realpath(path), roots)):
        return None
    wanted = [name for name in os.path.relpath(real, root).split(os.sep) if name != os.curdir]
    try:
        return Place.of(root, _descend(root, wanted, own)[0], os.path.isdir(real), fragment)
    except OSError as error:
        raise unreadable(real, error) from None


def list_files(place: Place, own: Sequence[str]) -> Listing:
    own, began = [os.path.realpath(each) for each in own], time.time_ns()
    files, left_out, closed = list[Listed](), Counter[Reason](), list[str]()
    try:
        start = "".join(f"/{escaped(name)}" for name in place.names)
        waiting = [(place.path, start, _descend(place.root, place.names, own)[1])]
    except OSError as error:
        raise unreadable(place.path, error) from None
    while waiting:
        folder, way, rules = waiting.pop()
        try:
            rules = rules.with_those_of(folder)
            entries = _entries(folder)
        except OSError:
            closed.append(f"{way}/")
            continue
        for entry in entries:
            path = f"{way}/{escaped(entry.name)}"
            if reason := _reason(entry, rules, own):
                left_out[reason] += 1
            elif entry.is_dir():
                waiting.append((entry.path, path, rules.inside(entry.name)))
            else:
                files += _listed(entry, path, began)
        if len(files) > MOST_FILES:
            cause = f"{address_of(place.path)} holds more than {MOST_FILES:,} files"
            raise TooLarge(cause, "Search a folder inside it")
    return Listing(files, dict(left_out), sorted(closed))


def _holder(path: str, folders: Sequence[str]) -> str | None:
    """The innermost one wins, since it may be a folder that an outer one leaves out."""
    place = os.path.normcase(os.path.join(path, ""))
    holders = [each for each in folders if place.startswith(os.path.normcase(os.path.join(each, "")))]
    return max(holders, key=len, default=None)


def _descend(root: str, wanted: Sequence[str], own: Sequence[str]) -> tuple[tuple[str, ...], Rules]:
    """Gives the names as their folders list them, since a system may take other spellings for them too."""
    own, folder, names, rules = [os.path.realpath(each) for each in own], root, list[str](), Rules.above(root)
    address = address_of(os.path.join(root, *wanted))
    if _holder(root, own):
        raise _left_out(address, "own")
    for name in wanted:
        rules, entries = rules.with_those_of(folder), {each.name: each for each in _entries(folder)}
        alike = (each for other, each in entries.items() if _composed(other) == _composed(name))
        if not (entry := entries.get(name) or next(alike, None)):
            step = f"search_site with url={address_of(folder)} and no query lists the files there"
            raise NotFound(f"there is no {address}", step)
        if reason := _reason(entry, rules, own):
            raise _left_out(address, reason)
        folder, rules = entry.path, rules.inside(entry.name)
        names.append(entry.name)
    if not wanted:
        os.scandir(root).close()  # This names the cause if it is gone.
    return tuple(names), rules


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return list(entries)


def _reason(entry: os.DirEntry[str], rules: Rules, own: Sequence[str]) -> Reason | None:
    if entry.name.startswith("."):
        return "dot"
    is_folder = entry.is_dir(follow_symlinks=False)
    # A junction on Windows is a link that says that it is a folder.
    if entry.is_symlink() or (is_folder and os.name == "nt" and os.path.realpath(entry.path) != entry.path):
        return "link"
    if not (is_folder or entry.is_file()):
        return "special"
    if entry.path in own:
        return "own"
    return "ignored" if rules.name(entry.name + "/" * is_folder) else None


def _listed(entry: os.DirEntry[str], path: str, began: int) -> list[Listed]:
    try:
        status = os.lstat(entry.path)  # On Windows, a folder's own record of an open file lags behind.
    except FileNotFoundError:
        return []
    except OSError:  # Reading it will name the cause.
        return [Listed(path, 0, "unknown")]
    times = status.st_mtime_ns, status.st_ctime_ns
    tick = _TICK if status.st_mtime_ns % 10**9 else _COARSE_TICK
    # A second edit within the same tick would leave no trace, so this stamp will match no later one.
    is_recent = any(began - tick < each < time.time_ns() + tick for each in times)
    return [Listed(path, status.st_size, f"{status.st_size} {times[0]} {times[1]} {began * is_recent}")]


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _left_out(address: str, reason: Reason) -> NotAllowed:
    return NotAllowed(f"{address} is left out, as {_REASONS[reason]}", "Only the user can change that")
