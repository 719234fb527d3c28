"""The actor of one child: it holds the connection, forwards requests and keeps the catalogue fresh."""

import logging
import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from copy import copy

import trio
from msgspec.structs import replace

from trotline import __version__
from trotline.failures import Failure, NeedsKey, Timeout, Unavailable
from trotline.gateway.child import Child
from trotline.gateway.entry import Entry
from trotline.gateway.links import Exited
from trotline.gateway.listing import fetch_listing
from trotline.gateway.messages import Forward, Refresh, Watch
from trotline_actors.actor import Actor, handles
from trotline_actors.tasks import first_error, open_plain_nursery
from trotline_protocol.changes import LISTS, UPDATED
from trotline_protocol.client.client import PROBE_SECONDS, Client, open_client
from trotline_protocol.client.legacy_tasks import task_only_tools
from trotline_protocol.client.link import HttpRefusal, Silent
from trotline_protocol.client.mirroring import mirroring_fault
from trotline_protocol.jsonrpc import Json, RpcError

log = logging.getLogger(__name__)

START_SECONDS = 120.0
"""Long, since npx and uvx may have to download the server first."""

_INFO = {"name": "trotline", "version": __version__}
_LIST_NOTICES = {f"notifications/{kind}/list_changed": kind for kind in LISTS}
_REFRESH_PAUSE = 0.1
_WATCH_CHECK = 5.0
_HTTP_PROBE_SECONDS = 15.0
"""HTTP answers every request, so silence means a slow server, not an old one."""


class ChildActor(Actor):
    def __init__(self, child: Child) -> None:
        self._child = child
        self._refreshing = trio.Lock()
        self._noticed = trio.Event()
        self._notices = 0
        self._was_called = False
        self._stalled = trio.Event()
        self._refusal: NeedsKey | None = None
        """Why there is no connection."""
        self._asked, self._tried = trio.Event(), trio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """A missing login is no crash, so however often it is met, the call after a login works."""
        async with AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(self._connected())
            except NeedsKey as refusal:
                self._refusal = refusal
                nursery = await stack.enter_async_context(open_plain_nursery())
                nursery.start_soon(self._connect_when_asked)
                stack.callback(nursery.cancel_scope.cancel)
            yield
            self._child.has_lost_state |= self._was_called

    async def _connect_when_asked(self) -> None:
        while True:
            await self._asked.wait()
            try:
                async with self._connected():
                    self._refusal = None
                    self._tried.set()
                    await trio.sleep_forever()
            except NeedsKey as refusal:
                self._refusal = refusal
                self._tried.set()
                self._asked, self._tried = trio.Event(), trio.Event()

    async def _require_connection(self) -> None:
        if self._refusal:
            self._asked.set()
            await self._tried.wait()
        if self._refusal:
            raise copy(self._refusal)

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[None]:
        child, done_starting = self._child, await self._child.acquire_start_slot()
        child.is_starting = True
        try:
            with trio.move_on_after(max(START_SECONDS, child.timeout)) as starting:
                async with AsyncExitStack() as stack:
                    self._client = await self._connect(stack)
                    await self._refresh(always=True)
                    self._client.set_limits(child.timeout, child.max_time)
                    starting.deadline = math.inf
                    child.ready, child.is_starting, child.problem = True, False, ""
                    done_starting()
                    async with open_plain_nursery() as nursery:
                        nursery.start_soon(self._follow_notices)
                        nursery.start_soon(self._restart_if_hung)
                        try:
                            yield
                        finally:  # stopping takes a while, and a call that comes meanwhile needs a new start
                            child.ready = False
                        nursery.cancel_scope.cancel()
            if starting.cancelled_caught:
                raise Timeout(f"{child.entry.name} did not start in time{child.stderr}", "Check its entry")
        except Exception as error:
            if not isinstance(failure := first_error(error), Failure):
                raise
            child.problem = child.entry.redact(failure.cause)
            child.history.note_failure(child.problem)
            if isinstance(failure, NeedsKey):
                child.problem += f". {failure.next_step}"
                raise failure from None
            raise Unavailable(self._named(failure), failure.next_step) from None
        finally:
            child.ready = child.is_starting = False
            done_starting()

    def _named(self, failure: Failure) -> str:
        entry = self._child.entry
        cause = entry.redact(failure.cause)
        return cause if f" {entry.name} " in f" {cause}" else f"{entry.name}: {cause}"

    async def _connect(self, stack: AsyncExitStack) -> Client:
        child, entry = self._child, self._child.entry
        probe = child.probe and entry.transport != "sse"
        child.probe &= bool(entry.url)  # a program that never starts may have been wedged by the probe
        try:
            return await stack.enter_async_context(self._open(entry, probe))
        except Exception as error:
            failure = first_error(error)
            if isinstance(failure, HttpRefusal):
                if entry.transport == "http" and 400 <= failure.status < 406:
                    with suppress(HttpRefusal):  # files seldom say which kind of HTTP they mean
                        return await stack.enter_async_context(
                            self._open(replace(entry, transport="sse"), False)
                        )
            elif probe and isinstance(failure, Unavailable if entry.url else Exited):
                # Older servers exit or hang up on a method that they do not know.
                return await stack.enter_async_context(self._open(entry, False))
            raise

    @asynccontextmanager
    async def _open(self, entry: Entry, probe: bool) -> AsyncIterator[Client]:
        patience = _HTTP_PROBE_SECONDS if entry.transport == "http" else PROBE_SECONDS
        roots = await self._child.roots()
        async with (
            self._child.open_link(entry) as link,
            open_client(
                entry.name,
                link,
                _INFO,
                math.inf,
                self._on_notice,
                probe=patience if probe else 0,
                roots=roots,
            ) as client,
        ):
            yield client

    @handles(Forward)
    async def forward(self, message: Forward) -> Json | RpcError:
        await self._require_connection()
        began = trio.current_time()
        self._was_called |= message.method == "tools/call"
        try:
            return await self._client.request(
                message.method, message.params, message.call, message.schema, message.shrink
            )
        except trio.Cancelled:  # many clients give up just before we would
            if trio.current_time() - began > self._child.timeout / 2:
                self._stalled.set()
            raise
        except Silent as silence:
            self._stalled.set()
            raise Timeout(
                silence.cause, "Try again, or raise server_timeout or its entry's timeout"
            ) from None
        except Timeout as late:
            raise Timeout(late.cause, late.next_step or "Raise server_max_time") from None
        except RpcError as error:
            return RpcError(error.code, self._child.entry.redact(error.message), error.data)
        except Unavailable as failure:
            raise Unavailable(self._named(failure), failure.next_step) from None

    @handles(Refresh)
    async def refresh(self, message: Refresh) -> None:
        await self._require_connection()
        try:
            await self._refresh(always=message.always)
        except Unavailable as failure:
            raise Unavailable(self._named(failure), failure.next_step) from None

    @handles(Watch)
    async def watch(self, message: Watch) -> RpcError | None:
        await self._require_connection()
        try:
            async with open_plain_nursery() as nursery:
                await nursery.start(self._client.watch, message.uri)
                message.begun()
                await trio.sleep(_WATCH_CHECK)
                while message.wanted():  # noqa: ASYNC110 - clients leave in too many ways to tell us
                    await trio.sleep(_WATCH_CHECK)
                nursery.cancel_scope.cancel()
            await self._client.unwatch(message.uri)
        except RpcError as error:
            return error
        return None

    async def _refresh(self, *, always: bool) -> None:
        child = self._child
        async with self._refreshing:
            if not (always or child.changed):
                return
            announced, notices = set(child.changed), self._notices
            try:
                listing = await fetch_listing(self._client)
            except RpcError as error:
                why = child.entry.redact(error.message)[:300]
                raise Unavailable(f"{child.entry.name} cannot list its tools ({why})") from None
            if notices == self._notices:  # or it has changed again meanwhile
                child.changed.clear()
            if child.entry.transport == "http" and self._client.modern:
                listing = replace(listing, tools=list(filter(self._has_valid_headers, listing.tools)))
            self._client.task_only = task_only_tools(self._client.capabilities, listing.tools)
            await child.adopt(listing, announced)

    def _has_valid_headers(self, tool: Json) -> bool:
        if fault := mirroring_fault(tool["inputSchema"]):
            log.warning("the tool %r of %s is left out: %s", tool["name"], self._child.entry.name, fault)
        return not fault

    async def _restart_if_hung(self) -> None:
        while True:
            await self._stalled.wait()
            if not await self._client.is_responsive():
                cause = f"{self._child.entry.name} stopped answering, even a ping"
                raise Unavailable(cause, "It starts again on the next call")
            self._stalled = trio.Event()

    async def _follow_notices(self) -> None:
        while True:
            await self._noticed.wait()
            self._noticed = trio.Event()
            with suppress(Failure):
                await self._refresh(always=False)
            await trio.sleep(_REFRESH_PAUSE)

    def _on_notice(self, method: str, params: Json) -> None:
        if kind := _LIST_NOTICES.get(method):
            self._child.changed.add(kind)
            self._notices += 1
            self._noticed.set()
        elif method == UPDATED and isinstance(uri := params.get("uri"), str):
            self._child.subscriptions.announce(uri)
