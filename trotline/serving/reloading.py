"""Applies the settings file and the server file to a running server. A broken edit changes nothing."""

import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import trio
from msgspec.structs import replace

from trotline.access.rules import Rules
from trotline.app import App
from trotline.dispatch.grants import Grants
from trotline.failures import Failure
from trotline.gateway.entry import ServerFile
from trotline.gateway.gateway import read_servers, server_file_of
from trotline.gateway.owners import Gateways, Servers, identified
from trotline.serving.rule_check import Key, keys_of, unmatched_owners, unmatched_patterns
from trotline.serving.tokens import tokens_of
from trotline.serving.watching import watch_files
from trotline.settings.model import Settings, SettingsError
from trotline.settings.part import Folders
from trotline.tools.catalogue import Catalogue
from trotline.tools.monitor import Monitor
from trotline_protocol.changes import LISTS, Changes

log = logging.getLogger(__name__)

RELOADED = ("token", "tokens", "access", "listed", "rate_limit", "token_rate_limits")
"""Any other setting takes a restart."""

LoadSettings = Callable[[str | None], Settings]
"""It reads the flags and variables again, with the settings file that it is given, if any."""


class Reloader:
    def __init__(self, app: App, load: LoadSettings, environment: Mapping[str, str]) -> None:
        self.on_settings: Callable[[Settings], None] = lambda _: None
        """The network server takes its new tokens here."""
        self._app, self._load, self._environment = app, load, environment
        self._wanted = trio.Event()
        self._server_file = server_file_of(settings := app.settings)
        names = (settings.config or app[Folders].settings_file, settings.servers or app[Folders].server_file)
        self._watched = [Path(name).expanduser() for name in names]

    def ask_for_reload(self) -> None:
        self._wanted.set()

    async def prepare(self) -> None:
        """This comes before the first request. It raises `SettingsError` if a rule matches nothing."""
        servers = self._app[Gateways].servers
        if unmatched := await self._unmatched(self._app.settings, servers, keys_of(self._app.settings)):
            raise SettingsError(unmatched)
        await self._mark_strict(servers)

    async def run(self, read_at: float) -> None:
        """`read_at` is when the files were first read, by `time.time`."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch_files, self._watched, read_at, self.ask_for_reload)
            while True:
                await self._wanted.wait()
                self._wanted = trio.Event()
                try:
                    await self._reload()
                except Exception:  # This is its supervisor, and the server must go on with what it has.
                    log.exception("the reload failed")
                    self._report("settings", "the reload failed")

    async def _reload(self) -> None:
        gateways, staged = self._app[Gateways], None
        try:
            settings = await trio.to_thread.run_sync(self._read_settings)
            # The servers wait for the settings, which may be what denies a new server's tools.
            staged = await self._stage_servers()
            # What is left over from a token or a server that has gone must not keep that one alive.
            if misspelt := await self._unmatched(
                settings, staged, keys_of(settings) - keys_of(self._app.settings)
            ):
                raise SettingsError(misspelt)
            await self._mark_strict(staged)
        except (SettingsError, Failure) as error:
            if staged:
                gateways.discard(staged)
            self._report("settings", f"the last good settings and servers stay in force: {error}")
            return
        self._apply(settings, staged)
        left_over = await self._unmatched(settings, staged, keys_of(settings), may_start=False)
        self._report("settings", left_over and f"the edit applies, but the next start will fail: {left_over}")

    def _apply(self, settings: Settings, servers: Servers) -> None:
        """Nothing here waits, so no request sees new servers with old rules."""
        app, gateways = self._app, self._app[Gateways]
        before, app.settings = app.settings, settings
        has_new_rules = (before.access, before.listed) != (settings.access, settings.listed)
        has_new_servers = servers != gateways.servers
        if settings.has_several_owners:
            gateways.keep_owners_apart()
        if has_new_servers:
            gateways.adopt(servers)
        if has_new_rules:
            app[Rules].replace(settings.access, settings.listed)
        if settings != before:
            self.on_settings(settings)
        for kind in LISTS if has_new_rules or has_new_servers else ():
            app[Changes].list_changed(kind)
        log.info("reloaded the settings and the servers")

    def _read_settings(self) -> Settings:
        """A file that has gone or is blank would drop every rule, so it counts as broken."""
        current = self._app.settings
        _refuse_blank(current.config)
        fresh = self._load(current.config or None)
        settings = replace(current, **{name: getattr(fresh, name) for name in (*RELOADED, "config")})
        if others := [
            name for name in Settings.__struct_fields__ if getattr(fresh, name) != getattr(settings, name)
        ]:
            log.warning("these settings have changed, but take a restart: %s", ", ".join(others))
        if settings.http:
            tokens_of(settings)
        return settings

    async def _stage_servers(self) -> Servers:
        """If the file is broken, these are the servers that there are now."""
        gateways = self._app[Gateways]
        try:
            file = await trio.to_thread.run_sync(self._read_servers, gateways.servers.problems)
        except SettingsError as error:
            self._report("servers", f"the last good servers stay in force: {error}")
            return gateways.servers
        self._report("servers", "")
        return gateways.stage(file)

    def _read_servers(self, known_problems: Mapping[str, str]) -> ServerFile:
        self._server_file = self._server_file or server_file_of(self._app.settings)
        _refuse_blank(self._server_file)
        file = read_servers(self._server_file, self._environment, may_be_empty=True)
        if broken := [f"{name}: {why}" for name, why in file.problems.items() if name not in known_problems]:
            raise SettingsError(f"{self._server_file} has an entry that cannot be used. {'; '.join(broken)}.")
        return identified(file)

    async def _unmatched(
        self, settings: Settings, servers: Servers, keys: set[Key], *, may_start: bool = True
    ) -> str:
        """Only a network server has owners."""
        if not (settings.http and keys):
            return ""
        with self._app[Gateways].trial(servers) as gateway:
            patterns = await unmatched_patterns(
                keys, self._app[Catalogue].own_items, gateway, may_start=may_start
            )
        return " ".join([*unmatched_owners(keys, settings), *patterns])

    async def _mark_strict(self, servers: Servers) -> None:
        for each in servers.by_name.values() if self._app.settings.confirm == "writes" else ():
            if each.entry.transport != "memory":
                await self._app[Grants].mark_strict(each.entry.name, each.entry.identity)

    def _report(self, part: str, problem: str) -> None:
        self._app[Monitor].edit_problems[part] = problem
        if problem:
            log.error("%s", problem)


def _refuse_blank(path: str) -> None:
    if os.path.isfile(path := os.path.expanduser(path)) and not os.path.getsize(path):
        raise SettingsError(f"{path} is empty.")
