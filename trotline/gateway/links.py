"""Opens the link that an entry describes."""

import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from trotline.failures import Failure, Unavailable
from trotline.gateway.entry import Entry
from trotline.gateway.folders import in_private_folder
from trotline.gateway.redaction import RedactingLink
from trotline.workers.programs import Programs
from trotline_actors.tasks import open_plain_nursery
from trotline_protocol.client.link import Link
from trotline_transports.lines import LineConnection
from trotline_transports.links.stream import StreamLink

if TYPE_CHECKING:
    from trotline.gateway.oauth.authorizer import Authorizer

_KEPT_BYTES = 8192
_SHOWN_CHARACTERS = 800
_LAST_WORDS_SECONDS = 0.2
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


class Exited(Unavailable):
    """A child's process has ended, or closed its output."""


class Stderr:
    """The end of what a child has written there."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._kept = b""
        self.began = time.time()
        self.ended = trio.Event()

    @property
    def is_empty(self) -> bool:
        return not self._kept

    async def collect(self, stream: trio.abc.ReceiveStream) -> None:
        async for chunk in stream:
            self._kept = (self._kept + chunk)[-_KEPT_BYTES:]
            await trio.sleep(0.002)  # so that a flood slows only the child
        self.ended.set()

    def text(self) -> str:
        """This is all that is kept. If the beginning is lost, the first line says so."""
        text = self._redacted(kept := self._kept)
        if len(kept) < _KEPT_BYTES:
            return text
        # The cut may have left the end of a key, which no longer matches.
        text = text[max(map(len, self._entry.secrets), default=0) :]
        return "[Earlier output was not kept.]\n" + (text.partition("\n")[2] or text)

    def _redacted(self, kept: bytes) -> str:
        return self._entry.redact(_ESCAPES.sub("", kept.decode(errors="replace"))).strip()

    def __str__(self) -> str:
        text = self._redacted(self._kept)  # Keys go before the cut, which could leave half of one.
        return f". Its stderr ends: {text[-_SHOWN_CHARACTERS:]}" if text else ""


@asynccontextmanager
async def open_link(
    entry: Entry,
    programs: Programs,
    private: Path | None,
    max_message: int,
    stderr: Stderr,
    authorizer: "Authorizer | None",
    on_hidden: Callable[[], None],
) -> AsyncIterator[Link]:
    """`private` is a folder for a process that must not share its files with other owners."""
    if entry.transport == "stdio":
        opening = _open_process(entry, programs, private, max_message, stderr)
    else:
        from trotline.gateway.remote import open_remote  # httpx is slow to import

        opening = open_remote(entry, max_message, authorizer)
    async with opening as link:
        yield RedactingLink(link, entry.credentials, on_hidden) if entry.credentials else link


@asynccontextmanager
async def _open_process(
    entry: Entry, programs: Programs, private: Path | None, max_message: int, stderr: Stderr
) -> AsyncIterator[Link]:
    async def explain_end() -> Failure:
        with trio.move_on_after(_LAST_WORDS_SECONDS):
            await process.wait()
            await stderr.ended.wait()
        status = process.returncode
        how = "closed its output" if status is None else f"exited with status {status}"
        how = f"was killed by signal {-status}" if status and status < 0 else how
        return Exited(f"{entry.name} {how}{stderr}", "It starts again on the next call")

    async def notice_exit() -> None:
        """A grandchild may hold the pipes open. The pause lets the last replies through."""
        await process.wait()
        await trio.sleep(_LAST_WORDS_SECONDS)
        raise await explain_end()

    try:
        entry = await trio.to_thread.run_sync(in_private_folder, entry, private) if private else entry
    except OSError as error:
        cause = f"{entry.name} cannot have its folder {private} ({error.strerror})"
        raise Unavailable(cause, "Make Trotline's data folder writable") from None
    async with programs.run(entry.command, entry.env, entry.cwd) as process, open_plain_nursery() as nursery:
        assert process.stdin and process.stdout and process.stderr
        nursery.start_soon(stderr.collect, process.stderr)
        nursery.start_soon(notice_exit)
        yield StreamLink(LineConnection(process.stdout, process.stdin, max_message), explain_end)
        nursery.cancel_scope.cancel()
