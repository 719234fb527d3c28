"""What the index keeps for packages: where each one's docs were found, and the text of READMEs."""

import math
import time
from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from trotline.sites import frontier, recording
from trotline.sites.addresses import Site
from trotline.sites.discovery import lead
from trotline.sites.entries import IndexedPage
from trotline.sites.index import Scope, add_site
from trotline.sites.registries.purl import Purl
from trotline.storage.database import Transaction


class Record(msgspec.Struct, frozen=True):
    purl: Purl
    """It has the version."""
    site: Site
    docs_version: str
    """It is empty unless the site's address shows it."""
    notes: tuple[str, ...]
    checked_at: float
    is_provisional: bool = False
    """Better docs could not be read, for a reason that may pass."""


def readme_site(purl: Purl) -> Site:
    return Site(str(replace(purl, readme=True)), "/")


def find_record(file: Transaction, owner: str, purl: Purl) -> Record | None:
    row = file.row("SELECT record FROM packages WHERE owner = ? AND purl = ?", owner, str(purl))
    return msgspec.msgpack.decode(row[0], type=Record) if row else None


def keep_record(file: Transaction, scope: Scope, owner: str, purls: Collection[Purl], record: Record) -> None:
    for purl in purls:
        file.execute(
            "INSERT OR REPLACE INTO packages VALUES (?, ?, ?, ?, ?)",
            *(owner, str(purl), scope.host, scope.site.folder, msgspec.msgpack.encode(record)),
        )


def keep_readme(file: Transaction, owner: str, purl: Purl, entry: IndexedPage) -> Scope:
    """Its one page is never due, since only a new answer from the registry can change it."""
    site = readme_site(purl)
    scope = add_site(file, owner, str(site), site)
    frontier.begin_listing(file, scope, [])
    frontier.add_leads(file, scope, [lead("/")], None)
    page = frontier.find(file, scope, "/")
    assert page
    reuse = recording.Reuse({}, {}, False, time.time(), math.inf, math.inf)
    recording.record_page(file, scope, page, entry, reuse)
    return scope
