"""Keeps this process's status file, and answers the requests of `trotline servers`."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path

import trio
from msgspec.structs import replace

from trotline.app import App
from trotline.failures import Failure
from trotline.gateway.child import Child
from trotline.gateway.owners import Gateways
from trotline.serving.status import Instance, Output, Request, State, Status, StatusFolder, root_of
from trotline.settings.part import Folders
from trotline.tools.monitor import Monitor

log = logging.getLogger(__name__)

_PAUSE = 0.5
_RECALL_SECONDS = _LAST_WRITE_SECONDS = 1


class Reporter:
    """Stderr alone causes no write, so a talkative server costs nothing until somebody asks."""

    def __init__(self, app: App) -> None:
        self._app, self._gateways = app, app[Gateways]
        self._folder = StatusFolder(root_of(app[Folders]) / f"{os.getpid()}-{os.urandom(4).hex()}")
        self._file = os.path.abspath(os.path.expanduser(app.settings.servers or app[Folders].server_file))
        self._written: Status | None = None
        self._done: set[Path] = set()
        """A request stays on the disk if the write after it fails, and must not be acted on twice."""
        self._restarting: set[Child] = set()
        self._has_warned = False

    async def run(self) -> None:
        try:
            async with trio.open_nursery() as nursery:
                while True:
                    await self._attend(nursery)
                    await trio.sleep(_PAUSE)
        except Exception:  # This is its supervisor. Commands then say that this process does not answer.
            log.exception("the status can no longer be reported")
        finally:
            with trio.move_on_after(_LAST_WRITE_SECONDS, shield=True), suppress(OSError):
                await trio.to_thread.run_sync(self._finish, *self._look(), abandon_on_cancel=True)

    async def _attend(self, nursery: trio.Nursery) -> None:
        try:
            requests = await trio.to_thread.run_sync(self._folder.requests, abandon_on_cancel=True)
        except OSError:
            requests, self._written = dict[Path, Request](), None
        for name in {each.restart for path, each in requests.items() if path not in self._done}:
            self._restart(name, nursery)
        self._done = set(requests)
        if requests:  # A server that nobody has needed yet may have its tools in the cache.
            with trio.move_on_after(_RECALL_SECONDS):
                await (gateway := self._gateways.local).load(gateway.servers, may_start=False)
        status, children = self._look()
        if requests or status != self._written:
            try:
                await trio.to_thread.run_sync(self._write, status, children, *requests)
                self._written = status
            except OSError as error:
                # On Windows a reader of the file is enough to cause this, so the next turn tries again.
                if not (self._has_warned or self._written):
                    log.warning("`trotline servers` cannot see this process: %s", error)
                    self._has_warned = True

    def _restart(self, name: str, nursery: trio.Nursery) -> None:
        """The instances that were in use start again at once, so that the person sees whether they work."""
        if not (old := [child for child in self._children() if child.name == name]):
            return
        owners = [child.entry.owner for child in old if self._state_of(child) != "idle"]
        self._gateways.restart(name)
        for child in map(self._gateways.servers.by_name[name].of, owners):
            self._restarting.add(child)
            nursery.start_soon(self._start, child)

    async def _start(self, child: Child) -> None:
        with suppress(Failure):  # The status has the cause.
            await child.refresh()
        self._restarting.discard(child)

    def _children(self) -> list[Child]:
        return [child for child in self._gateways.children() if not child.builtin]

    def _state_of(self, child: Child) -> State:
        if child.ready:
            return "running"
        if child.is_starting or child in self._restarting:
            return "starting"
        return "failed" if child.problem else "idle"

    def _look(self) -> tuple[Status, list[Child]]:
        """The children are those of the status's first servers. An owner's unused instance is left out."""
        children = [each for each in self._children() if not each.entry.owner or each.history.starts]
        problems = self._gateways.servers.problems
        status = Status(
            pid=os.getpid(),
            http=self._app.settings.http,
            server_file=self._file,
            edit_problems=[*filter(None, self._app[Monitor].edit_problems.values())],
            servers=[
                *(instance_of(child, self._state_of(child)) for child in children),
                *(Instance(name=name, state="unusable", error=why) for name, why in problems.items()),
            ],
        )
        return status, children

    def _write(self, status: Status, children: list[Child], *answered: Path) -> None:
        servers = list(status.servers)
        for at, child in enumerate(children):
            starts = (each for each in child.history.starts if not each.is_empty)
            servers[at] = replace(servers[at], stderr=[Output(each.began, each.text()) for each in starts])
        self._folder.write(replace(status, servers=servers, written_at=time.time()))
        for path in answered:
            path.unlink(missing_ok=True)

    def _finish(self, status: Status, children: list[Child]) -> None:
        """The file stays if it can explain a failure later."""
        histories = [child.history for child in children]
        if any(each.error or not all(start.is_empty for start in each.starts) for each in histories):
            self._write(status, children)
            self._folder.release()
        else:
            self._folder.remove()


def instance_of(child: Child, state: State) -> Instance:
    return Instance(
        name=child.name,
        owner=child.entry.owner,
        state=state,
        tools=[tool["name"] for tool in child.listing.tools] if child.listing else None,
        withheld=len(child.withheld),
        error=child.problem or child.history.error,
        failed_at=child.history.failed_at,
    )
