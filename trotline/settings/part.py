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
