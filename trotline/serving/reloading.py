"""Applies edits of the settings and the servers to a running server. A broken edit opens nothing."""

import logging
import math
from collections.abc import Callable
from functools import partial

import trio
from msgspec.structs import replace

from trotline.access.rules import Rules
from trotline.app import App
from trotline.dispatch.grants import Grants
from trotline.failures import Failure
from trotline.gateway.child import Child
from trotline.gateway.owners import Gateways, Servers
from trotline.serving.edits import Edits
from trotline.serving.rule_check import Key, Verdict, check_patterns, gaps, keys_of, unmatched_owners
from trotline.serving.watching import watch_files
from trotline.settings.model import Settings, SettingsError
from trotline.tools.catalogue import Catalogue
from trotline.tools.monitor import Monitor
from trotline_protocol.changes import LISTS, Changes

log = logging.getLogger(__name__)

_RECHECK_SECONDS = 2


class Reloader:
    def __init__(self, app: App, edits: Edits) -> None:
        self.on_settings: Callable[[Settings], None] = lambda _: None
        """The network server takes its new tokens here."""
        self._app, self._edits, self._gateways = app, edits, app[Gateways]
        self._wanted = trio.Event()
        self._checking = trio.CancelScope()
        self._has_unchecked = False
        """Some patterns wait for a server that has not listed its tools yet."""

    def ask_for_reload(self) -> None:
        """A slow server must not hold up a later edit, which may remove a token."""
        self._wanted.set()
        self._checking.cancel()

    async def prepare(self) -> None:
        """This comes before the first request. It raises `SettingsError` if a rule matches nothing."""
        settings, servers = self._app.settings, self._gateways.servers
        await self._require_matches(keys_of(settings), settings, servers)
        await self._warn_of_gaps(settings, None)
        await self._mark_strict(servers)

    async def run(self, read_at: float) -> None:
        """`read_at` is when the files were first read, by `time.time`."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch_files, self._edits.paths, read_at, self.ask_for_reload)
            while True:
                with trio.move_on_after(_RECHECK_SECONDS if self._has_unchecked else math.inf):
                    await self._wanted.wait()
                is_wanted, self._wanted = self._wanted.is_set(), trio.Event()
                try:
                    if is_wanted:
                        await self._reload()
                    await self._report_unmatched()
                except Exception:  # This is its supervisor, and the server must go on with what it has.
                    log.exception("the reload failed")
                    self._report("settings", "the reload failed")

    async def _reload(self) -> None:
        staged = None
        try:
            settings = await trio.to_thread.run_sync(self._edits.settings, self._app.settings)
        except SettingsError as error:
            self._report("settings", f"the last good tokens, rules and servers all stay in force: {error}")
            return
        try:
            self._revoke(settings)
            # The servers wait for the settings, which may be what denies a new server's tools.
            staged = await self._stage_servers(settings)
            if self._wanted.is_set():
                return
            with trio.CancelScope() as self._checking:
                await self._require_matches(self._doubtful(settings, staged), settings, staged)
                await self._warn_of_gaps(settings, self._app.settings)
                await self._mark_strict(staged)
                self._apply(settings, staged)
                self._report("settings", "")
        except (SettingsError, Failure) as error:
            self._report("settings", f"the last good rules and servers stay in force: {error}")
        finally:
            if staged:
                self._gateways.discard(staged)

    def _revoke(self, settings: Settings) -> None:
        """A token goes at once, before anything that can be slow or can fail."""
        current = self._app.settings
        tokens = {
            name: secret for name, secret in current.tokens.items() if settings.tokens.get(name) == secret
        }
        kept = replace(current, tokens=tokens, token=current.token if settings.token == current.token else "")
        if kept != current:
            self._app.settings = kept
            self.on_settings(kept)

    async def _stage_servers(self, settings: Settings) -> Servers:
        """If the file is broken, these are the servers that there are now."""
        gateways = self._gateways
        read = partial(self._edits.servers, settings, gateways.servers.problems, has_any=gateways.has_servers)
        try:
            file = await trio.to_thread.run_sync(read)
        except SettingsError as error:
            self._report("servers", f"the last good servers stay in force: {error}")
            dropped = _denials(self._app.settings) - _denials(settings)
            if lifted := [key for key in dropped if not any(unmatched_owners([key.owner], settings))]:
                cause = (
                    f"{min(lifted)} stays while the servers cannot change, since it may be about one of them."
                )
                raise SettingsError(cause) from None
            return gateways.servers
        self._report("servers", "")
        return gateways.stage(file)

    def _doubtful(self, settings: Settings, staged: Servers) -> set[Key]:
        """A pattern that is left over may stay, unless it denies and its server may have been renamed."""
        has_new_server = bool(staged.by_name.keys() - self._gateways.servers.by_name.keys())
        new = keys_of(settings) - keys_of(self._app.settings)
        return new | _denials(settings) if has_new_server else new

    def _apply(self, settings: Settings, servers: Servers) -> None:
        """Nothing here waits, so no request sees new servers with old rules."""
        app, gateways = self._app, self._gateways
        before, app.settings = app.settings, settings
        has_new_rules = (before.access, before.listed) != (settings.access, settings.listed)
        if settings.has_several_owners:
            gateways.keep_owners_apart()
        has_new_servers = gateways.adopt(servers)
        if has_new_rules:
            app[Rules].replace(settings.access, settings.listed)
        if settings != before:
            self.on_settings(settings)
        for kind in LISTS if has_new_rules or has_new_servers else ():
            app[Changes].list_changed(kind)
        log.info("reloaded the settings and the servers")

    async def _require_matches(self, keys: set[Key], settings: Settings, servers: Servers) -> None:
        """Only a network server has owners."""
        if settings.http and (unknown := " ".join(unmatched_owners(keys, settings))):
            raise SettingsError(unknown)
        if not (settings.http and any(key.pattern for key in keys)):
            return
        with self._gateways.trial(servers) as children:
            verdict = await self._check(keys, children, servers, may_start=True)
        if verdict.unmatched:
            raise SettingsError(" ".join(verdict.unmatched))
        for line in verdict.unchecked:
            log.warning("%s", line)
            self._has_unchecked = True

    async def _warn_of_gaps(self, settings: Settings, before: Settings | None) -> None:
        if settings.http and settings != before and (settings.access or before):
            for line in await trio.to_thread.run_sync(list, gaps(settings, before)):
                log.warning("%s", line)

    async def _report_unmatched(self) -> None:
        settings, gateways = self._app.settings, self._gateways
        if settings.http:
            keys = keys_of(settings)
            verdict = await self._check(keys, gateways.local.children, gateways.servers, may_start=False)
            problems = " ".join([*unmatched_owners(keys, settings), *verdict.unmatched])
            self._has_unchecked = bool(verdict.unchecked)
            problem = problems and f"a rule matches nothing, so the next start will fail: {problems}"
            if problem != self._app[Monitor].edit_problems.get("access", ""):
                self._report("access", problem)

    async def _check(
        self, keys: set[Key], children: list[Child], servers: Servers, *, may_start: bool
    ) -> Verdict:
        others = [child for each in servers.by_name.values() for child in each.children.values()]
        own = self._app[Catalogue].own_items
        return await check_patterns(keys, own, children, others, servers.problems, may_start=may_start)

    async def _mark_strict(self, servers: Servers) -> None:
        for each in servers.by_name.values() if self._app.settings.confirm == "writes" else ():
            if each.entry.transport != "memory":
                await self._app[Grants].mark_strict(each.entry.name, each.entry.identity)

    def _report(self, part: str, problem: str) -> None:
        self._app[Monitor].edit_problems[part] = problem
        if problem:
            log.error("%s", problem)


def _denials(settings: Settings) -> set[Key]:
    """Only a network server has owners to deny anything to."""
    return {key for key in keys_of(settings) if key.field == "deny" and settings.http}
