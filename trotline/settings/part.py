"""The few settings that one part of the product reads."""

from pathlib import Path
from typing import Literal

import msgspec
import platformdirs


class Part(msgspec.Struct, frozen=True):
    """Subclass this with fields named as in `Settings`. `Settings.part` fills them in."""


class Folders(Part, frozen=True):
    home: str

    def folder(self, purpose: Literal["cache", "config", "data"]) -> Path:
        if self.home:
            return Path(self.home).expanduser()

        return Path(getattr(platformdirs.PlatformDirs("trotline", appauthor=False), f"user_{purpose}_dir"))

    @property
    def settings_file(self) -> Path:
        return self.folder("config") / "config.toml"

    @property
    def server_file(self) -> Path:
        """It is read unless the setting `servers` names another."""
        return self.folder("config") / "servers.json"
