"""The folders that each owner may read."""

import logging
import os
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

import trio

from trotline.access.rights import current_rights
from trotline.access.rules import Rules
from trotline.failures import InvalidArgument, NotAllowed
from trotline.fetch.messages import Response
from trotline.local import files, walking
from trotline.local.addresses import address_of, full_meanings_of, meanings_of
from trotline.local.walking import Listing, Place
from trotline.settings.part import Folders
from trotline.workers.pool import Workers

log = logging.getLogger(__name__)


class FolderSettings(Folders, frozen=True):
    allow_folder: tuple[str, ...]
    config: str
    servers: str
    tls_cert: str
    tls_key: str
    cache_path: str
    max_download_bytes: int
    max_pdf_bytes: int

    @property
    def max_file_bytes(self) -> int:
        return max(self.max_download_bytes, self.max_pdf_bytes)


class AllowedFolders:
    def __init__(self, settings: FolderSettings, rules: Rules, workers: Workers, *, on_network: bool) -> None:
        self.settings, self._rules, self._workers, self._on_network = settings, rules, workers, on_network
        self._local = [] if on_network else _absolute(settings.allow_folder)
        # These hold keys, and what other owners have read.
        own = [str(settings.folder(purpose)) for purpose in ("cache", "config", "data")]
        own += [settings.config, settings.servers, settings.tls_cert, settings.tls_key]
        own += [settings.cache_path + end for end in ("", "-wal") if settings.cache_path]
        self._own = _absolute(filter(None, own))
        if on_network and settings.allow_folder:
            log.warning("allow_folder does not apply to a network server: set folders under [access.NAME]")
        for folder in self._local:
            if not os.path.isdir(folder):  # Its disk may be plugged in later.
                log.warning("the allowed folder %s does not exist, or is no folder", folder)

    def of(self, owner: str) -> list[str]:
        return _absolute((current_rights.get() or self._rules.of(owner)).folders) if owner else self._local

    def downloads_of(self, owner: str) -> Path:
        """The browser saves the owner's downloads there, and the owner alone may read them."""
        name = sha256(owner.encode(errors="replace")).hexdigest()[:12] if owner else "own"
        return self.settings.folder("cache").absolute() / "downloads" / name

    async def find(self, owner: str, text: str, *, trusted: bool = False) -> Place:
        """With `trusted`, a person typed it, and it need not be allowed."""
        meanings, folders = full_meanings_of(text) if trusted else meanings_of(text), self.of(owner)
        if "\0" in meanings[0][0] or not os.path.isabs(meanings[0][0]):
            raise InvalidArgument("that is no full path", self._next_step(owner))
        place = await self._workers.run(walking.find, meanings, folders, self._own) if folders else None
        if not place and "downloads" in meanings[0][0]:
            place = await self._workers.run(walking.find, meanings, [str(self.downloads_of(owner))], [])
        if trusted and not place:
            place = await self._workers.run(walking.find, meanings[:1], [meanings[0][0]], self._own)
        if not place:
            raise NotAllowed("that is not in an allowed folder", self._next_step(owner))
        return place

    async def listing(self, place: Place) -> Listing:
        return await self._workers.run(walking.list_files, place, self._own)

    async def read(self, path: str) -> Response:
        """`path` is one that `find` or `listing` gave."""
        return await trio.to_thread.run_sync(
            files.read, path, self.settings.max_file_bytes, abandon_on_cancel=True
        )

    def _next_step(self, owner: str) -> str:
        if folders := self.of(owner):
            return f"Give a path under {' or '.join(map(address_of, folders))}"
        if self._on_network:
            return "Only the server's operator can grant a folder, with folders under [access.NAME]"
        return "Only the user can allow one, by starting Trotline with --allow-folder DIR"


def _absolute(folders: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(os.path.abspath(os.path.expanduser(folder)) for folder in folders))
