"""What screen and tmux have in common: names, the helper programs, and five tools."""

import hashlib
import os
import re
import subprocess
import sys
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, ClassVar
from urllib.parse import unquote

import trio
from msgspec import Meta
from msgspec.structs import replace

from trotline.builtin.records import Name
from trotline.builtin.registry import Builtins
from trotline.builtin.shell import require_shell
from trotline.builtin.store import current_owner
from trotline.failures import InvalidArgument, NotFound, Timeout, TooLarge, Unavailable
from trotline.paging.text import Paged, brief, page, tail
from trotline.workers.process import DETACHED
from trotline.workers.programs import locate
from trotline_protocol.arguments import Arguments
from trotline_protocol.declarations import Tool, tool
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import text_result

MAX_NAME_BYTES = 48
"""screen puts the name in a socket's path, which holds about 100."""
MAX_COMMAND_BYTES = 4000
"""A Linux terminal drops what is past 4,095 in a line."""
MAX_SESSIONS = 50
MAX_LINES = 2000

_SECONDS = 30


@dataclass(frozen=True)
class Session:
    label: str
    """The name as the program knows it."""
    target: str
    """What the program itself calls this session and no other."""
    attached: bool

    @property
    def name(self) -> str:
        return unquote(self.label)


class Terminals(ABC):
    """Every method acts on the sessions of the request's token."""

    program: ClassVar[str]

    def __init__(self, builtins: Builtins) -> None:
        self.settings = builtins.settings
        places = {
            key: text for key, text in builtins.environment.items() if key in ("SCREENDIR", "TMUX_TMPDIR")
        }
        locale = {"LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"}
        self.environment = locale | builtins.programs.environment | places
        self._locks: defaultdict[str, trio.Lock] = defaultdict(trio.Lock)

    @abstractmethod
    async def sessions(self) -> list[Session]: ...
    @abstractmethod
    async def start(self, label: str) -> None: ...
    @abstractmethod
    async def enter(self, session: Session, keys: bytes) -> None: ...
    @abstractmethod
    async def capture(self, session: Session) -> str: ...
    @abstractmethod
    async def end(self, session: Session) -> None: ...

    @property
    def realm(self) -> str:
        """Stands for the token in a name or a path. It is empty where there are no tokens."""
        return hashlib.sha256(current_owner().encode()).hexdigest()[:12] if current_owner() else ""

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        """A token's calls run one by one, so that two commands' keys never mix."""
        require_shell(self.settings, self.program)
        if sys.platform == "win32":
            raise Unavailable(f"{self.program} does not run on Windows", "Run Trotline in WSL")
        with trio.move_on_after(_SECONDS) as scope:
            async with self._locks[current_owner()]:
                yield
        if scope.cancelled_caught:
            raise Timeout(f"{self.program} did not answer within {_SECONDS} s", "Try again")

    async def find(self, name: str) -> Session:
        """Both programs would settle for a name that only starts the same."""
        if found := [session for session in await self.sessions() if session.name == name]:
            return found[0]
        raise NotFound(f"no {self.program} session is named {name!r}", "See list_sessions, or create_session")

    async def located(self, *arguments: str) -> list[str]:
        """Returns the command that runs the program, by its full path, with these arguments."""
        return await trio.to_thread.run_sync(locate, [self.program, *arguments], self.environment["PATH"], "")

    async def run(self, *arguments: str, keys: bytes | int = b"", check: bool = True) -> str:
        """Not through `Programs`, which would end the session along with us. `keys` is standard input."""
        command = await self.located(*arguments)
        try:
            done = await trio.run_process(
                command,
                stdin=keys,
                capture_stdout=True,
                stderr=subprocess.STDOUT,
                check=False,
                env=self.environment,
                **DETACHED,
            )
        except OSError as error:
            raise Unavailable(f"{self.program} did not start ({error.strerror})", "Check it") from None
        output = done.stdout.decode(errors="replace")
        if check and done.returncode:
            raise self.failed(output)
        return output

    def failed(self, output: str) -> Unavailable:
        return Unavailable(f"{self.program} failed: {brief(output, 300)}", "Check that it runs by itself")


def _label(name: str) -> str:
    """Percent-encoded, so that no part is an option, a path, a format or a separator."""
    label = re.sub(
        r"^-|[^\w-]", lambda found: "".join(f"%{byte:02X}" for byte in os.fsencode(found[0])), name
    )
    if len(label.encode()) > MAX_NAME_BYTES:
        cause = f"a session's name may have {MAX_NAME_BYTES} bytes, where a space or a symbol counts as three"
        raise TooLarge(cause, "Shorten it")
    return label


def _keys(command: str) -> bytes:
    if "\0" in command:
        raise InvalidArgument("command holds a NUL character", "Remove it")
    keys = os.fsencode(command.replace("\r\n", "\n").removesuffix("\n"))
    if len(keys) > MAX_COMMAND_BYTES:
        raise TooLarge(f"a command may have {MAX_COMMAND_BYTES:,} bytes", "Put it in a script, and run that")
    return keys + b"\n"


class NewSession(Arguments, frozen=True):
    name: Name
    command: Annotated[str, Meta(description="Typed into the new shell")] = ""


class SessionName(Arguments, frozen=True):
    session: Name


class Typing(SessionName, frozen=True):
    command: str


class Peek(SessionName, frozen=True):
    lines: Annotated[int, Meta(ge=1, le=MAX_LINES)] = 50


@tool(NewSession, destructive=True)
async def create_session(terminals: Terminals, new: NewSession) -> Json:
    """Start a shell in a background PROGRAM terminal session that keeps running a server or a build."""
    async with terminals.exclusive():
        label, keys, sessions = _label(new.name), _keys(new.command), await terminals.sessions()
        if any(session.name == new.name for session in sessions):
            raise InvalidArgument(f"a session named {new.name!r} exists", "Use it, or choose another name")
        if len(sessions) >= MAX_SESSIONS:
            raise TooLarge(f"a token may have {MAX_SESSIONS} sessions", "End one with kill_session")
        await terminals.start(label)
        session = await terminals.find(new.name)
        with trio.move_on_after(2):  # some shells drop what is typed before their first prompt
            while not (await terminals.capture(session)).strip():  # noqa: ASYNC110 - there is no event
                await trio.sleep(0.03)
        if new.command:
            await terminals.enter(session, keys)
    return text_result(f"Started the {terminals.program} session {new.name}")


@tool(Typing, destructive=True)
async def execute(terminals: Terminals, typing: Typing) -> Json:
    """Run a shell command in a PROGRAM terminal session, by typing it and Enter. peek shows the output."""
    async with terminals.exclusive():
        keys = _keys(typing.command)
        await terminals.enter(await terminals.find(typing.session), keys)
    return text_result(f"Typed into {typing.session}. peek shows the output.")


@tool(Peek, read_only=True)
async def peek(terminals: Terminals, wanted: Peek) -> Json:
    """Read the latest output of a PROGRAM terminal session, to see what a command printed."""
    async with terminals.exclusive():
        shown = await terminals.capture(await terminals.find(wanted.session))
    lines = [line.rstrip() for line in shown.rstrip().split("\n")[-wanted.lines :]]
    text = "\n".join(lines).lstrip("\n") or "The session shows nothing yet."
    return text_result(tail(text, terminals.settings.max_tokens))


@tool(Paged, read_only=True)
async def list_sessions(terminals: Terminals, wanted: Paged) -> Json:
    """List the PROGRAM terminal sessions that are running."""
    async with terminals.exclusive():
        sessions = await terminals.sessions()
    lines = sorted(f"{each.name} ({'attached' if each.attached else 'detached'})" for each in sessions)
    return page("\n".join(lines) or "No sessions are running.", wanted.offset, terminals.settings.max_tokens)


@tool(SessionName, destructive=True)
async def kill_session(terminals: Terminals, given: SessionName) -> Json:
    """Close a PROGRAM terminal session, and stop what runs in it."""
    async with terminals.exclusive():
        await terminals.end(await terminals.find(given.session))
    return text_result(f"Ended the session {given.session}")


def common_tools(program: str) -> list[Tool[Terminals]]:
    tools = (create_session, execute, peek, list_sessions, kill_session)
    return [replace(each, description=each.description.replace("PROGRAM", program)) for each in tools]
