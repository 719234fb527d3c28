"""`MCPBrowser`: the server as a Python object, for asyncio and Trio programs alike."""

import atexit
import itertools
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import anyio
import msgspec
import trio
from anyio.from_thread import start_blocking_portal

from trotline.app import App, open_app
from trotline.gateway.entry import ServerFile
from trotline.gateway.gateway import read_servers, server_file_of
from trotline.gateway.overview import shown
from trotline.gateway.owners import Gateways
from trotline.gateway.selection import select
from trotline.settings.model import Settings, SettingsError
from trotline.settings.sources import FIELDS, load_settings
from trotline.tools.catalogue import Catalogue
from trotline_protocol.jsonrpc import Json, encode
from trotline_protocol.outlet import Exchange
from trotline_protocol.session import Session

_OLD_CONFIG = "~/.claude/mcp-browser/config.yaml"
_DEFAULTS = {"TROTLINE_TOOLS": "sparse", "TROTLINE_DISCOVERY_WAIT": "20"}
_MAX_WAITING = 1024
_LAST_ANSWERS_SECONDS = 0.5
_NOT_RUNNING = "MCPBrowser is not running. Use `async with`, or await initialize() first"

T = TypeVar("T")


class MCPBrowser:
    """`config_path` is a server file, and `server_name` picks one server of it. Keywords are settings."""

    def __init__(
        self,
        config_path: str | os.PathLike[str] | None = None,
        server_name: str | None = None,
        enable_builtin_servers: bool = True,
        **settings: object,
    ) -> None:
        if unknown := settings.keys() - FIELDS.keys():
            raise TypeError(f"MCPBrowser has no setting {min(unknown)!r}")
        self._flags = settings | ({"servers": os.fspath(config_path)} if config_path else {})
        self._server_name = server_name
        self._with_builtins = enable_builtin_servers
        self._stack = ExitStack()
        self._inside: _Inside | None = None
        self._changing = threading.Lock()
        """Held by the thread that starts or stops us, which goes on even if its caller is cancelled."""
        self._threads = anyio.CapacityLimiter(_MAX_WAITING)
        self._ids = itertools.count(1)

    async def __aenter__(self) -> Self:
        try:
            await self.initialize()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def initialize(self) -> None:
        """Start, and load the servers' catalogues."""
        inside = await anyio.to_thread.run_sync(self._start)
        await self._run(inside, inside.app[Gateways].local.load)

    async def close(self) -> None:
        """Stop every child. Calls in flight are answered with a failure."""
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self._stop)

    async def call(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Send a JSON-RPC request, and get the whole response. A missing `id` is supplied."""
        if self._inside is None:
            await self.initialize()
        inside = self._running()
        asked_as = next(self._ids)  # callers often give concurrent requests the same id
        frame = encode({"jsonrpc": "2.0", **request, "id": asked_as})
        response = msgspec.json.decode(await self._run(inside, inside.answer, frame, asked_as), type=Json)
        return response | {"id": asked_as if request.get("id") is None else request["id"]}

    def discover(self, jsonpath: str) -> Any:
        """What a JSONPath selects of the tools and servers: one match bare, several in a list, or None."""
        matches = select(jsonpath, msgspec.json.decode(self._running().survey()))
        return matches[0] if len(matches) == 1 and "=~" not in jsonpath else matches or None

    async def onboarding(self, identity: str, instructions: str | None = None, append: bool = False) -> str:
        """Read an identity's standing instructions, or store them. Raises `ValueError` if it is refused."""
        arguments = {"identity": identity, "instructions": instructions, "append": append}
        response = await self.call(
            {"method": "tools/call", "params": {"name": "onboarding", "arguments": arguments}}
        )
        result = response.get("result") or {
            "isError": True,
            "content": [{"text": response["error"]["message"]}],
        }
        if result.get("isError"):
            raise ValueError(result["content"][0]["text"])
        return str(result["content"][0]["text"])

    def _running(self) -> "_Inside":
        if self._inside is None:
            raise RuntimeError(_NOT_RUNNING)
        return self._inside

    async def _run(self, inside: "_Inside", function: Callable[..., Awaitable[T]], *arguments: object) -> T:
        """Nothing is awaited on the way out, since no shield holds against asyncio's own cancellation."""
        with inside.running(partial(function, *arguments)) as outcome:
            return await anyio.to_thread.run_sync(
                outcome.result, abandon_on_cancel=True, limiter=self._threads
            )

    def _start(self) -> "_Inside":
        with self._changing:
            self._inside = self._inside or self._open()
            return self._inside

    def _stop(self) -> None:
        with self._changing:
            self._inside = None
            self._stack.close()

    def _open(self) -> "_Inside":
        environment = _DEFAULTS | dict(os.environ)
        settings = load_settings(self._flags, environment)
        if not settings.servers and Path(_OLD_CONFIG).expanduser().is_file():
            settings = msgspec.structs.replace(settings, servers=_OLD_CONFIG)
        file = self._chosen(read_servers(server_file_of(settings), environment))
        with ExitStack() as stack:
            portal = stack.enter_context(start_blocking_portal("trio"))
            opening = portal.wrap_async_context_manager(_open_inside(settings, environment, file))
            inside = stack.enter_context(opening)
            # Later in the interpreter's exit the portal's thread is frozen, and closing would never end.
            atexit.register(self._stop)
            stack.callback(atexit.unregister, self._stop)
            self._stack = stack.pop_all()
        return inside

    def _chosen(self, file: ServerFile) -> ServerFile:
        name, with_builtins = self._server_name, file.with_builtins and self._with_builtins
        if name is None:
            return ServerFile(file.entries, file.problems, with_builtins)
        entries = tuple(entry for entry in file.entries if entry.name == name)
        if not entries and name != "builtin-only":
            known = ", ".join(entry.name for entry in file.entries) or "none"
            raise SettingsError(
                file.problems.get(name) or f"There is no server {name!r}. Valid values: {known}."
            )
        return ServerFile(entries, {}, with_builtins)


class _Inside:
    """What runs in Trio's thread."""

    def __init__(self, app: App, session: Session, nursery: trio.Nursery) -> None:
        self.app = app
        self._session = session
        self._nursery = nursery
        self._token = trio.lowlevel.current_trio_token()
        self._closed = False

    def close(self) -> None:
        self._closed = True
        self._session.abort()
        self._nursery.cancel_scope.relative_deadline = _LAST_ANSWERS_SECONDS

    @contextmanager
    def running(self, work: Callable[[], Awaitable[T]]) -> Iterator[Future[T]]:
        """Called from any other thread, and never blocks, as the portal would. Leaving cancels the work."""
        outcome: Future[T] = Future()
        scope = trio.CancelScope()

        async def run() -> None:
            try:
                with scope:
                    outcome.set_result(await work())
            except Exception as error:  # noqa: BLE001 - it is raised in the caller's thread
                outcome.set_exception(error)
            finally:
                if not outcome.done():
                    outcome.set_exception(RuntimeError(_NOT_RUNNING))

        def begin() -> None:
            if self._closed:
                outcome.set_exception(RuntimeError(_NOT_RUNNING))
            else:
                self._nursery.start_soon(run)

        self._token.run_sync_soon(begin)
        try:
            yield outcome
        finally:
            with suppress(trio.RunFinishedError):
                self._token.run_sync_soon(scope.cancel)

    def survey(self) -> bytes:
        """Called from any other thread."""

        async def encoded() -> bytes:
            return encode(shown(self.app[Catalogue].overview()))

        with self.running(encoded) as outcome:
            return outcome.result(timeout=30)

    async def answer(self, frame: bytes, request_id: int) -> bytes:
        exchange = Exchange()
        self._session.receive(frame, exchange)
        try:
            while await exchange.take_all():
                pass
        finally:
            self._session.cancel(request_id)
        return exchange.reply or b"{}"


@asynccontextmanager
async def _open_inside(
    settings: Settings, environment: Mapping[str, str], file: ServerFile
) -> AsyncIterator[_Inside]:
    async with open_app(settings, environment, file) as app, trio.open_nursery() as nursery:
        notices = Exchange()
        notices.discard()
        session = Session(app.make_server(), nursery, notices)
        inside = _Inside(app, session, nursery)
        yield inside
        inside.close()
