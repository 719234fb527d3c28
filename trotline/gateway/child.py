"""One server behind the gateway: what outlives its actor, such as its catalogue."""

import logging
import math
import time
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
import trio
from msgspec.structs import replace

from trotline import __version__
from trotline.cache.cache import Cache, Namespace
from trotline.failures import Failure, InvalidArgument, NotAllowed, Timeout
from trotline.fetch.guard import AddressGuard
from trotline.gateway.entry import Entry
from trotline.gateway.folders import names_its_folders
from trotline.gateway.history import History
from trotline.gateway.identity import digest
from trotline.gateway.links import Stderr, open_link
from trotline.gateway.listing import Listing, with_apps_apart
from trotline.gateway.messages import Address, Forward, Refresh
from trotline.gateway.pins import INSTRUCTIONS, Pins
from trotline.gateway.subscriptions import Subscriptions
from trotline.settings.part import Folders, Part
from trotline.tool_names import BUILTIN
from trotline.workers.programs import Programs
from trotline_protocol.admission import Admission
from trotline_protocol.call import Call
from trotline_protocol.changes import Changes
from trotline_protocol.client.link import Link, Shrink
from trotline_protocol.jsonrpc import Json, RpcError
from trotline_protocol.roots import Roots
from trotline_protocol.server import Server
from trotline_protocol.service import Service
from trotline_transports.links.memory import MemoryLink

if TYPE_CHECKING:  # OAuth needs httpx, which is slow to import
    from trotline.gateway.oauth.account import Account
    from trotline.gateway.oauth.authorizer import Authorizer

log = logging.getLogger(__name__)

_LISTINGS = Namespace("listing", Listing, version=2)
_LISTING_LIFETIME = 7 * 86400
_RECHECK_RUNNING = 30.0
_RECHECK_STOPPED = 3600.0
"""A stopped server must be started to list its tools, so it is asked far less often."""
_STARTS_AT_ONCE = 8
_START_SLOT_SECONDS = 1.0
_HANDOVER_SECONDS = 2.0


class GatewaySettings(Part, frozen=True):
    server_timeout: float
    server_max_time: float
    discovery_wait: float
    max_in_flight: int
    max_message_bytes: int
    max_result_tokens: int
    pin_tools: bool

    @property
    def max_reply_bytes(self) -> int:
        """A reply that will be cut in a worker may be larger: a photo comes as base64, and often twice."""
        return self.max_message_bytes * (4 if self.max_result_tokens else 1)


class ChildDependencies(msgspec.Struct):
    """What all children share."""

    nursery: trio.Nursery
    settings: GatewaySettings
    cache: Cache
    programs: Programs
    builtin: Callable[[str], Service]
    pins: Pins
    guard: AddressGuard
    folders: Folders
    changes: Changes
    roots: Roots
    has_several_owners: bool
    is_command: bool
    """A command lacks the settings of the client's entry, so it keeps to whatever pins there are."""
    generation: int = 0
    """It rises whenever a catalogue changes."""
    starts: trio.Semaphore = msgspec.field(default_factory=lambda: trio.Semaphore(_STARTS_AT_ONCE))


class Child:
    def __init__(self, entry: Entry, dependencies: ChildDependencies, actor: Address) -> None:
        settings = dependencies.settings
        self.entry, self.name = entry, entry.name
        self.builtin = entry.transport == "memory"
        self.timeout = entry.timeout or settings.server_timeout
        self.max_time = settings.server_max_time
        self.redactions = 0
        """The number of its messages in which a secret was hidden."""
        self.has_lost_state = False
        """It was stopped between two calls, and the caller has not been told yet."""
        self.unmatched: list[str] = []
        """A sentence for each name in its entry's lists that matches none of its tools."""
        self.listing: Listing | None = None
        """It lacks the tools that the entry forbids or that are withheld, so no route can reach them."""
        self.offered = Listing()
        """It includes the withheld tools. Only `trotline trust` shows it."""
        self.withheld: frozenset[str] = frozenset()
        """These tools have changed since they were pinned."""
        self.probe, self.ready, self.problem = True, False, ""
        self.is_starting = False
        self.stderr: Stderr | str = ""
        self.history = History()
        self.changed: set[str] = set()
        """These are the lists that the server has said are out of date."""
        self.listed_at = 0.0
        """This is when the server gave the catalogue, by the wall clock. It may have been in another run."""
        self.is_unconfirmed = False
        """The server was asked for its catalogue again, and has not given it."""
        self._checked_at = -math.inf
        self._called_since_check = False
        self._dependencies = dependencies
        self.audience = None if entry.shared else entry.owner
        """This owner hears of its changes, or everybody does if it is None."""
        self._is_pinned = (settings.pin_tools or dependencies.is_command) and not self.builtin
        self._recalled = self.builtin
        self._missed = False
        self._changing = trio.Lock()
        """The lock sees that an older catalogue never replaces a newer one."""
        self.subscriptions = Subscriptions(self, actor, dependencies.changes, dependencies.nursery)
        self._worth_waiting_until = math.inf
        self._actor = actor
        self.stopped = trio.Event()
        """It is set once an instance that has been replaced or removed is gone."""
        self._predecessor_stopped: trio.Event | None = None
        self.is_retired = False
        self._holders = 0
        self._released = trio.lowlevel.ParkingLot()

    def __enter__(self) -> None:
        """A call holds the instance that it has chosen, so that a reload does not stop it meanwhile."""
        self._holders += 1

    def __exit__(self, *_: object) -> None:
        self._holders -= 1
        if self._released and not self._holders:
            self._released.unpark_all()

    async def wind_down(self) -> None:
        """This returns when no call holds it. Each call has a deadline of its own."""
        self.is_retired = True
        while self._holders:
            await self._released.park()

    def take_over(self, old: "Child") -> None:
        self._predecessor_stopped, self._missed = old.stopped, True
        self.history = old.history

    async def request(
        self,
        method: str,
        params: Json,
        call: Call | None,
        schema: Json | None = None,
        shrink: Shrink | None = None,
    ) -> Json:
        """The child's questions and logs go to `call`."""
        if not self.ready:
            await self.refresh()
        if self._is_pinned and method == "tools/call":
            await self._refuse_if_changed(params["name"])
        reply = await self._actor.ask(Forward(method, params, call, schema, shrink))
        self._called_since_check = True
        if isinstance(reply, RpcError):
            raise reply
        return reply

    async def _refuse_if_changed(self, tool: str) -> None:
        """It may have changed as the server started, or while the person was being asked."""
        if self.changed or self._changing.locked():
            await self.refresh()
        if tool in self.withheld:
            raise self.refusal(tool)

    def refusal(self, tool: str) -> NotAllowed:
        return NotAllowed(
            f"the tool {tool} of {self.name} has changed since it was trusted, so it is withheld",
            f"Ask the user to review the change with `{self.entry.terminal_command('trust')}`. "
            "Do not run that yourself",
        )

    async def check_pins(self) -> None:
        """The user may have trusted what is withheld, in another process."""
        if self.withheld:
            async with self._changing:
                await self._use(self.offered)

    async def refresh(self, *, always: bool = False) -> None:
        try:
            await self._actor.ask(Refresh(always and self.ready), timeout=self.timeout)
        except Timeout:
            if self.ready:
                raise
            cause = f"{self.name} has not started after {self.timeout:g} s{self.stderr}"
            raise Timeout(cause, "Try again shortly, check its entry, or raise server_timeout") from None

    async def recall(self) -> None:
        """Take the catalogue from the cache, if we have none yet."""
        if not (self._recalled or self.listing):
            stored = await self._dependencies.cache.get(_LISTINGS, self._identity)
            self._recalled = True
            async with self._changing:
                if stored and self.listing is None:
                    self._report_unmatched(stored.value)
                    self.listed_at = stored.fresh_until - _LISTING_LIFETIME
                    await self._use(stored.value)

    async def load(self, *, may_start: bool = True) -> None:
        """Get the catalogue if that can be done soon. A child keeps us waiting only once."""
        try:
            await self.recall()
            await self.check_pins()
        except Failure as failure:  # without its pins, nothing of it is offered
            self.problem = failure.cause
            return
        if may_start and (self.listing is None or (self.changed and self.ready)):
            now, wait = trio.current_time(), self._dependencies.settings.discovery_wait
            self._worth_waiting_until = min(self._worth_waiting_until, now + wait)
            timeout = wait if self.ready or self.builtin else max(0.05, self._worth_waiting_until - now)
            with suppress(Failure):  # the start goes on without us
                await self._actor.ask(Refresh(), timeout=timeout)
            self._missed |= self.listing is None

    async def recheck(self, wait: float) -> None:
        """Ask for the catalogue again, since a server may gain tools without a notice. It starts if need be.

        One from the cache is always due. So is that of a server that has been called, since calls add tools.
        """
        pause = _RECHECK_RUNNING if self.ready else _RECHECK_STOPPED
        is_due = trio.current_time() - self._checked_at >= pause or (self.ready and self._called_since_check)
        if self.builtin or self.listing is None or not is_due:
            return
        self._checked_at, self._called_since_check, self.is_unconfirmed = trio.current_time(), False, True
        with suppress(Failure):  # a start goes on without us
            await self._actor.ask(Refresh(self.ready), timeout=max(0.05, wait))

    def open_link(self, entry: Entry) -> AbstractAsyncContextManager[Link]:
        dependencies = self._dependencies
        if self.builtin:
            service = dependencies.builtin(self.name.removeprefix(BUILTIN))
            return nullcontext(
                MemoryLink(
                    Server(self.name, __version__, service, Admission(dependencies.settings.max_in_flight))
                )
            )
        self.stderr = Stderr(entry)
        self.history.note_start(self.stderr)
        limit, authorizer = dependencies.settings.max_reply_bytes, self._authorizer if entry.oauth else None
        private = None
        if entry.owner and dependencies.has_several_owners:
            private = (
                dependencies.folders.folder("data").absolute()
                / "instances"
                / digest([entry.owner, entry.name])
            )
        return open_link(
            entry, dependencies.programs, private, limit, self.stderr, authorizer, self._count_redaction
        )

    def _count_redaction(self) -> None:
        self.redactions += 1

    async def roots(self) -> Roots | None:
        roots, wanted = self._dependencies.roots, self.entry.roots
        if not roots.declared or self.builtin:
            return None
        if wanted is None:
            wanted = not await trio.to_thread.run_sync(names_its_folders, self.entry)
        return roots if wanted else None

    def account(self) -> "Account":
        from trotline.gateway.oauth.account import account_of

        if not self.entry.oauth:
            raise InvalidArgument(
                f"{self.name} does not use OAuth",
                "That takes an http or https url, no Authorization header, and oauth not turned off",
            )
        return account_of(self.entry, self.entry.oauth, self._dependencies.guard, self._dependencies.folders)

    @cached_property
    def _authorizer(self) -> "Authorizer":
        from trotline.gateway.oauth.authorizer import Authorizer

        return Authorizer(self.account())

    async def acquire_start_slot(self) -> Callable[[], None]:
        """Fifty starts at once would all be late. A slow one gives up its slot, so it holds nobody up."""

        async def hold(task_status: trio.TaskStatus[None]) -> None:
            async with self._dependencies.starts:
                task_status.started()
                with trio.move_on_after(_START_SLOT_SECONDS):
                    await started.wait()

        started = trio.Event()
        if self.entry.transport == "stdio":
            # The one before may hold a port or a lock, but a long call of its must not stall us.
            if self._predecessor_stopped is not None:
                with trio.move_on_after(_HANDOVER_SECONDS):
                    await self._predecessor_stopped.wait()
            await self._dependencies.nursery.start(hold)
        return started.set

    async def adopt(self, listing: Listing, announced: set[str]) -> None:
        async with self._changing:
            self._report_unmatched(listing)
            try:
                await self._use(listing, announced)
            except (Failure, trio.Cancelled):  # or the old catalogue would pass for the current one
                self.changed |= announced or {"tools"}
                raise
            self.listed_at, self._checked_at, self.is_unconfirmed = time.time(), trio.current_time(), False
        if not self.builtin:
            await self._dependencies.cache.put(
                _LISTINGS, self._identity, listing, fresh_for=_LISTING_LIFETIME
            )

    def _report_unmatched(self, listing: Listing) -> None:
        known, self.unmatched = self.unmatched, self.entry.unmatched([tool["name"] for tool in listing.tools])
        for problem in (each for each in self.unmatched if each not in known):
            log.warning("%s", problem)

    async def _use(self, listing: Listing, announced: Collection[str] = ()) -> None:
        entry, dependencies = self.entry, self._dependencies
        first: dict[str, Json] = {}
        for tool in listing.tools:  # a name has one pin, so a second definition could never be trusted
            first.setdefault(tool["name"], tool)
        offered = replace(listing, tools=[tool for name, tool in first.items() if entry.permits(name)])
        withheld: frozenset[str] = frozenset()
        if self._is_pinned:
            if_pinned = not dependencies.settings.pin_tools
            withheld = frozenset(await dependencies.pins.changes(entry, offered, if_pinned=if_pinned))
        before, self.offered, self.withheld = self.listing, offered, withheld
        usable = replace(
            offered,
            tools=[entry.with_hints(tool) for tool in offered.tools if tool["name"] not in withheld],
            instructions="" if INSTRUCTIONS in withheld else offered.instructions,
        )
        after = self.listing = with_apps_apart(usable)
        self.probe = not listing.legacy
        dependencies.generation += 1
        fields = {
            "tools": ("tools", "app_tools"),
            "prompts": ("prompts",),
            "resources": ("resources", "templates"),
        }
        for kind, names in fields.items():
            differs = any(getattr(before or Listing(), name) != getattr(after, name) for name in names)
            if (before or self._missed) and (differs or kind in announced):
                dependencies.changes.list_changed(kind, self.audience)

    @property
    def _identity(self) -> object:
        entry = self.entry
        how = entry.transport, entry.command, entry.env, entry.cwd, entry.url, entry.headers
        return entry.name, entry.identity, entry.owner, *how
