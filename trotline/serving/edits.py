"""Reads the settings file and the server file again. Each method raises `SettingsError` for a broken edit."""

import logging
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from trotline.gateway.entry import ServerFile
from trotline.gateway.gateway import read_servers, server_file_of
from trotline.gateway.owners import identified
from trotline.serving.tokens import tokens_of
from trotline.settings.model import Settings, SettingsError
from trotline.settings.part import Folders

log = logging.getLogger(__name__)

RELOADED = ("token", "tokens", "access", "listed", "rate_limit", "token_rate_limits")
"""Any other setting takes a restart."""

LoadSettings = Callable[[str | None], Settings]
"""It reads the flags and variables again, with the settings file that it is given, if any."""


class Edits:
    """All of this blocks on the disk."""

    def __init__(self, settings: Settings, load: LoadSettings, environment: Mapping[str, str]) -> None:
        self._load, self._environment = load, environment
        self._server_file = server_file_of(settings)
        folders = settings.part(Folders)
        names = (settings.config or folders.settings_file, settings.servers or folders.server_file)
        self.paths = [Path(name).expanduser() for name in names]

    def settings(self, current: Settings) -> Settings:
        """A file that has gone or has lost all its keys would drop every rule, so it counts as broken."""
        fresh = self._load(current.config or None)
        settings = replace(current, **{name: getattr(fresh, name) for name in (*RELOADED, "config")})
        if current.http:
            has_lost = (settings.access, settings.tokens) != (current.access, current.tokens)
            if has_lost and not tomllib.loads(_text_of(self.paths[0])):
                raise SettingsError(f"{self.paths[0]} is empty.")
            tokens_of(settings)
        names = Settings.__struct_fields__
        if others := [name for name in names if getattr(fresh, name) != getattr(settings, name)]:
            log.warning("these settings have changed, but take a restart: %s", ", ".join(others))
        return settings

    def servers(self, settings: Settings, known_problems: Mapping[str, str], *, has_any: bool) -> ServerFile:
        path = self._server_file = self._server_file or server_file_of(settings)
        file = read_servers(path, self._environment, may_be_empty=True)
        if has_any and not _text_of(self.paths[1]).strip():
            raise SettingsError(f"{path} is empty.")
        if broken := [f"{name}: {why}" for name, why in file.problems.items() if name not in known_problems]:
            raise SettingsError(f"{path} has an entry that cannot be used. {'; '.join(broken)}.")
        return identified(file)


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
