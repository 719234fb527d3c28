"""Finds the Trotlines that are running, and asks them how their servers are."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import trio

from trotline.cli.output import print_note
from trotline.failures import Unavailable
from trotline.serving.status import Instance, Request, Status, StatusFolder, root_of, status_folders
from trotline.settings.model import Settings
from trotline.settings.part import Folders

_ANSWER_SECONDS = 5
_POLL_SECONDS = 0.02


class Trotline(NamedTuple):
    folder: StatusFolder
    status: Status
    is_running: bool
    has_answered: bool = False
    """Otherwise the status is only the last that it wrote."""

    @property
    def label(self) -> str:
        return f"Trotline {self.status.pid} on {self.status.http or 'stdio'}"

    def instances(self, name: str) -> list[Instance]:
        return [each for each in self.status.servers if each.name == name]

    def reads(self, file: str | os.PathLike[str]) -> bool:
        return same_file(self.status.server_file, file)


def same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Neither needs to exist."""
    return len({os.path.normcase(os.path.realpath(os.path.expanduser(each))) for each in (one, other)}) == 1


async def find_trotlines(settings: Settings, *, of_any_file: bool = False) -> list[Trotline]:
    """This includes those that have ended. If a server file is named, only its readers count."""

    def look() -> list[Trotline]:
        found = []
        for folder in status_folders(root):
            if status := folder.read():
                found.append(Trotline(folder, status, folder.is_held()))
            elif folder.is_held():
                print_note(f"A running Trotline is left out, as this version cannot read {folder.path}.")
        return [each for each in found if of_any_file or not settings.servers or each.reads(settings.servers)]

    root = root_of(settings.part(Folders))
    try:
        return await trio.to_thread.run_sync(look)
    except OSError as error:
        raise Unavailable(f"{root} cannot be read ({error.strerror})", "Check its permissions") from None


async def ask_all(
    trotlines: list[Trotline],
    restart: str = "",
    *,
    until: Callable[[Trotline], bool] = lambda _: True,
    patience: float = 0,
) -> list[Trotline]:
    """Each that is running gets the request once. For `patience` seconds, it is then asked how it is."""
    answers = list(trotlines)

    async def follow(at: int) -> None:
        answers[at] = await _ask(answers[at], Request(restart))
        with trio.move_on_after(patience):
            while answers[at].has_answered and not until(answers[at]):
                answers[at] = await _ask(answers[at], Request())

    async with trio.open_nursery() as nursery:
        for at, each in enumerate(trotlines):
            if each.is_running:
                nursery.start_soon(follow, at)
    return answers


async def _ask(trotline: Trotline, request: Request) -> Trotline:
    folder, is_taken = trotline.folder, False
    with suppress(OSError):  # It has just ended, or the disk is full.
        path = trio.Path(await trio.to_thread.run_sync(folder.leave, request))
        try:
            with trio.move_on_after(_ANSWER_SECONDS):
                while await trio.to_thread.run_sync(folder.is_held):
                    if is_taken := not await path.exists():
                        break
                    await trio.sleep(_POLL_SECONDS)
        finally:
            # A process that is suspended must not act on it an hour later.
            with trio.move_on_after(_ANSWER_SECONDS, shield=True):
                await path.unlink(missing_ok=True)
    status, is_running = await trio.to_thread.run_sync(lambda: (folder.read(), folder.is_held()))
    return Trotline(folder, status or trotline.status, is_running, bool(is_taken and status and is_running))
