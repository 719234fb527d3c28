"""Shares a crawl among calls and servers. Each function is one transaction.

A crawl claims the pages and sitemaps that it is about to read, and renews its claims while it lives. Those
of a server that was killed expire, and another then takes them up.
"""

import json
import time
from collections.abc import Collection
from typing import NamedTuple

from trotline.sites import frontier, kin
from trotline.sites.frontier import Waiting
from trotline.sites.index import Scope
from trotline.sites.turns import Wanted, next_pages
from trotline.storage.database import Transaction

LIFETIME = 8.0


class Holder(NamedTuple):
    host: int
    name: str
    addresses: tuple[str, ...]
    """It is still busy with these, and gives up its other claims."""


def renew(file: Transaction, holder: Holder) -> None:
    """A claim that ends too far ahead was made before the clock was set back."""
    now = time.time()
    file.execute("UPDATE claims SET until = ? WHERE host = ? AND holder = ?", now + LIFETIME, *holder[:2])
    file.execute(
        """DELETE FROM claims WHERE host = ? AND (until NOT BETWEEN ? AND ?
               OR (holder = ? AND address NOT IN (SELECT value FROM json_each(?))))""",
        *(holder.host, now, now + 2 * LIFETIME, holder.name, json.dumps(holder.addresses)),
    )


def take_pages(file: Transaction, scope: Scope, holder: Holder, wanted: Wanted) -> tuple[list[Waiting], bool]:
    """Also says whether another crawl is reading a page of the site, which may lead to more."""
    renew(file, holder)
    kin.settle(file, scope)
    pages = [page for page in next_pages(file, scope, wanted) if page.path not in holder.addresses]
    _claim(file, holder, [page.path for page in pages])
    query = f"""SELECT 1 FROM claims CROSS JOIN pages ON pages.host = claims.host AND path = address
                WHERE claims.host = ? AND holder != ? AND {scope.where}"""
    return pages, bool(file.row(query, scope.host, holder.name, *scope.values))


def take_listings(
    file: Transaction, scope: Scope, holder: Holder, tried: Collection[str], most: int
) -> tuple[list[str], bool]:
    """Also says whether another crawl is reading one. An llms.txt waits for the sitemaps."""
    renew(file, holder)
    claimed = {address for (address,) in file.rows("SELECT address FROM claims WHERE host = ?", scope.host)}
    urls = [url for url in frontier.next_listings(file, scope) if url not in tried]
    urls = [url for url in urls if not url.endswith("llms.txt")] or urls[:1]
    free = [url for url in urls if url not in claimed][:most]
    _claim(file, holder, free)
    return free, not claimed.isdisjoint(urls)


def _claim(file: Transaction, holder: Holder, addresses: list[str]) -> None:
    for address in addresses:
        statement = "INSERT INTO claims VALUES (?, ?, ?, ?)"
        file.execute(statement, holder.host, address, holder.name, time.time() + LIFETIME)
