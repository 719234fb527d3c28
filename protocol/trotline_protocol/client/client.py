"""An MCP client that finds out its server's era, and gives results that belong to neither."""

import math
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress

import trio

from trotline_actors.failure import Failure, Timeout, Unavailable
from trotline_actors.tasks import open_plain_nursery
from trotline_protocol import apps, revisions
from trotline_protocol.call import Call
from trotline_protocol.changes import LISTS
from trotline_protocol.client.legacy_tasks import TaskPeer
from trotline_protocol.client.link import HttpRefusal, Link, SessionExpired, Shrink
from trotline_protocol.client.notices import Notices
from trotline_protocol.client.peer import OnNotice
from trotline_protocol.client.roots import RootsRelay
from trotline_protocol.client.tasks import follow_task
from trotline_protocol.jsonrpc import INTERNAL_ERROR, Json, RpcError, encode_notification
from trotline_protocol.roots import Roots
from trotline_protocol.subscriptions import LISTEN
from trotline_protocol.tasks import extension

_LEGACY_CAPABILITIES: Json = {
    "elicitation": {"form": {}, "url": {}},
    "sampling": {},
    "extensions": apps.DECLARED,
}
_PASSED_ON = ("elicitation", "sampling")
_MODERN_ONLY = ("ttlMs", "cacheScope")
_RELAYED_STATE = "relayed:"
PROBE_SECONDS = 2.0
_LISTEN_AGAIN_AFTER = 5.0
_PING_WHILE_WATCHING = 10.0
_MAX_PAGES = 1000


class Client:
    def __init__(self, peer: TaskPeer, notices: Notices, info: Json, timeout: float) -> None:
        self.revision = ""
        self.capabilities: Json = {}
        self.instructions = ""
        self.task_only: frozenset[str] = frozenset()
        """These tools of a legacy server are called as tasks. Whoever lists the tools sets this."""
        self._peer = peer
        self._notices = notices
        self._info = info
        self.timeout = timeout
        self._renewing = trio.Lock()
        self._renewed = trio.Event()

    @property
    def modern(self) -> bool:
        return self.revision == revisions.MODERN

    async def request(
        self,
        method: str,
        params: Json,
        call: Call | None = None,
        schema: Json | None = None,
        shrink: Shrink | None = None,
    ) -> Json:
        """Ask on behalf of `call`, whose client gets the questions. `schema` is that of a tool's input.

        A `_meta` in `params` is sent along with our own.
        """
        if call:
            call.mark_private()
        if self.modern:
            return await self._request_modern(method, params, call, schema, shrink)
        if self._renewing.locked():  # a session that is half open would refuse the request
            async with self._renewing:
                pass
        session = self._renewed
        try:
            return await self._request_legacy(method, params, call, shrink)
        except SessionExpired:
            async with self._renewing:
                if session is self._renewed:
                    await self._initialize()
                    self._renewed = trio.Event()
                    session.set()
                    for kind in LISTS:  # it has probably restarted, perhaps as a new version
                        self._notices.list_changed(kind)
            return await self._request_legacy(method, params, call, shrink)

    def _request_legacy(
        self, method: str, params: Json, call: Call | None, shrink: Shrink | None
    ) -> Awaitable[Json]:
        meta = params.get("_meta", {})
        if self.task_only and method == "tools/call" and params["name"] in self.task_only:
            return self._peer.run_task(method, params, meta, self.timeout, call, shrink)
        return self._peer.request(method, params, meta, self.timeout, call, shrink=shrink)

    def set_limits(self, timeout: float, max_time: float) -> None:
        self.timeout, self._peer.max_time = timeout, max_time

    async def is_responsive(self) -> bool:
        """Whether it answers a ping within the timeout, or gets on with another request meanwhile."""
        before = self._peer.signs_of_life
        with suppress(RpcError, Failure):
            await self.request("server/discover" if self.modern else "ping", {})
        return self._peer.signs_of_life > before or self._peer.awaits_answers

    async def list_all(self, method: str, key: str) -> list[Json]:
        items: list[Json] = []
        cursors: list[object] = []
        while len(cursors) < _MAX_PAGES:
            result = await self.request(method, {"cursor": cursors[-1]} if cursors else {})
            if isinstance(page := result.get(key), list):
                items += [item for item in page if isinstance(item, dict)]
            if not (cursor := result.get("nextCursor")) or cursor in cursors:
                break
            cursors.append(cursor)
        return items

    async def watch(self, uri: str, *, task_status: trio.TaskStatus[None]) -> None:
        """Have the server announce a resource's changes, until this is cancelled."""
        if self.modern:
            task_status.started()
            try:
                await self._listen({"resourceSubscriptions": [uri]})
            finally:
                self._notices.forget(uri)
        await self.request("resources/subscribe", {"uri": uri})
        task_status.started()
        while True:
            renewed = self._renewed
            while not renewed.is_set():
                with trio.move_on_after(_PING_WHILE_WATCHING):
                    await renewed.wait()
                with suppress(RpcError):  # only a request reveals that the session is gone
                    await self.request("ping", {})
            await self.request("resources/subscribe", {"uri": uri})
            self._notices.resource_updated(uri)

    async def unwatch(self, uri: str) -> None:
        if not self.modern:
            await self.request("resources/unsubscribe", {"uri": uri})

    async def _open(self, nursery: trio.Nursery, probe: float) -> None:
        if not (probe and await self._discover(min(probe, self.timeout))):
            try:
                await self._initialize()
            except (RpcError, HttpRefusal):  # it may be modern after all, and was only slow to start
                if not await self._discover(self.timeout):
                    raise
        changing = [kind for kind in LISTS if self.offers(kind, "listChanged")]
        if self.modern and changing:
            nursery.start_soon(self._listen, {f"{kind}ListChanged": True for kind in changing})

    def offers(self, capability: str, feature: str = "") -> bool:
        declared = self.capabilities.get(capability)
        return bool(isinstance(declared, dict) and declared.get(feature)) if feature else declared is not None

    async def _discover(self, timeout: float, *, may_retry: bool = True) -> bool:
        try:
            result = await self._peer.request("server/discover", {}, self._meta(None), timeout)
        except RpcError as error:
            match error.code, error.data:
                case revisions.UNSUPPORTED_VERSION, {"supported": list(named)} if revisions.MODERN in named:
                    return may_retry and await self._discover(timeout, may_retry=False)
            return False
        except (Timeout, HttpRefusal):
            return False
        if (
            not isinstance(versions := result.get("supportedVersions"), list)
            or revisions.MODERN not in versions
        ):
            return False
        self._adopt(revisions.MODERN, result)
        return True

    async def _initialize(self) -> None:
        hello = {
            "protocolVersion": revisions.LEGACY[0],
            "capabilities": _LEGACY_CAPABILITIES
            | ({"roots": {"listChanged": True}} if self._peer.roots else {}),
            "clientInfo": self._info,
        }
        result = await self._peer.request("initialize", hello, {}, self.timeout)
        self._adopt(revisions.negotiate(result.get("protocolVersion")), result)
        await self._peer.link.begin_session(
            self.revision, encode_notification("notifications/initialized", {})
        )

    def _adopt(self, revision: str, hello: Json) -> None:
        self.revision = revision
        self.instructions = text if isinstance(text := hello.get("instructions"), str) else ""
        self.capabilities = hello["capabilities"] if isinstance(hello.get("capabilities"), dict) else {}

    async def _listen(self, wanted: Json) -> None:
        while True:
            with suppress(RpcError, Failure):
                await self._peer.request(LISTEN, {"notifications": wanted}, self._meta(None), math.inf)
            await trio.sleep(_LISTEN_AGAIN_AFTER)

    def _meta(self, call: Call | None, *, tasks: bool = False) -> Json:
        declared = call.request.capabilities if call else {}
        names = (*_PASSED_ON, "roots") if self._peer.roots else _PASSED_ON
        offered = {name: declared[name] for name in names if name in declared}
        # A catalogue serves every client, so it is asked for with the apps in it.
        extensions = apps.declared_in(declared) if call else apps.DECLARED
        if extensions := extensions | {extension.NAME: {}} if tasks else extensions:
            offered["extensions"] = extensions
        meta: Json = {
            revisions.VERSION_KEY: revisions.MODERN,
            revisions.CLIENT_INFO_KEY: self._info,
            revisions.CAPABILITIES_KEY: offered,
        }
        return (
            meta | {revisions.LOG_LEVEL_KEY: call.request.log_level}
            if call and call.request.log_level
            else meta
        )

    async def _request_modern(
        self, method: str, params: Json, call: Call | None, schema: Json | None, shrink: Shrink | None
    ) -> Json:
        """Rounds of input go through to our own client, so we keep nothing between them."""
        retry = call.request.params if call else {}
        if isinstance(state := retry.get("requestState"), str) and state.startswith(_RELAYED_STATE):
            params = params | {"requestState": state.removeprefix(_RELAYED_STATE)}
        if retry.get("inputResponses"):
            params = params | {"inputResponses": retry["inputResponses"]}
        tasks, began = (
            method == "tools/call" and extension.is_declared(self.capabilities),
            trio.current_time(),
        )
        sent = self._meta(call, tasks=tasks)
        if "_meta" in params:
            sent = params["_meta"] | sent
        result = await self._peer.request(method, params, sent, self.timeout, call, schema, shrink)
        if result.get("resultType") == "task":
            result = await self._follow(result, call, began)
        if isinstance(meta := result.pop("_meta", None), dict):
            meta.pop(revisions.SERVER_INFO_KEY, None)
            result |= {"_meta": meta} if meta else {}
        if result.get("resultType") != "input_required":
            return {key: value for key, value in result.items() if key not in ("resultType", *_MODERN_ONLY)}
        if call is None:
            raise RpcError(
                INTERNAL_ERROR, f"{self._peer.name} asks for input, and no client is here to answer"
            )
        if "requestState" in result:
            result["requestState"] = f"{_RELAYED_STATE}{result['requestState']}"
        return result

    async def _follow(self, task: Json, call: Call | None, began: float) -> Json:
        async def send(method: str, params: Json) -> Json:
            return await self._peer.request(method, params, self._meta(call, tasks=True), self.timeout)

        allowed = max(self._peer.max_time, self.timeout)
        with trio.move_on_at(began + allowed):
            return await follow_task(self._peer.name, task, send, call)
        raise Timeout(f"{self._peer.name} was still at work after {allowed:g} s")


@asynccontextmanager
async def open_client(
    name: str,
    link: Link,
    info: Json,
    timeout: float,
    on_notice: OnNotice,
    *,
    probe: float = PROBE_SECONDS,
    roots: Roots | None = None,
) -> AsyncIterator[Client]:
    """When the server goes away, the body is cancelled and the link's `Failure` is raised.

    `timeout` is the time that a request may go without progress. `probe` is the time that the server has
    to show that it is modern. With 0, legacy is tried first. Without `roots`, the server is offered none.
    """
    async with open_plain_nursery() as nursery:
        notices, relay = Notices(on_notice), RootsRelay(roots, link.send) if roots else None
        peer = TaskPeer(name, link, nursery, notices.receive, relay)
        await nursery.start(link.run, peer.receive)
        client = Client(peer, notices, info, timeout)
        try:
            await client._open(nursery, probe)
        except RpcError as error:
            raise Unavailable(f"{name} refused the handshake: {error.message[:300]}") from None
        yield client
        nursery.cancel_scope.cancel()
