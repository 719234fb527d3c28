"""Which of a site's addresses to ask for next."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from trotline.sites import kin
from trotline.sites.frontier import COLUMNS, Waiting
from trotline.sites.index import Scope, any_of
from trotline.storage.database import Transaction

_SEEMS_FILE = "(problem = 'file' OR coalesce(kin, '') LIKE '.%')"
"""The key of a file's kin begins with its suffix."""


class Wanted(NamedTuple):
    words: Sequence[str]
    since: float
    """The crawl began then. What came due later is for the next."""
    most: int
    hubs: int
    """So many of them may be pages that list others, taken out of their turn."""
    held: Collection[str]
    """This process has these `no-store` pages."""


def next_pages(file: Transaction, scope: Scope, wanted: Wanted) -> list[Waiting]:
    """Mostly those that match the words best, and some near the top, whose links describe many others.

    Hubs that are due come first, since they show what was added. After the new pages come the others that are
    due, with the longest wait first, so that each gets its turn. What seems to be a picture or a download
    shares that turn until it has been checked, and then comes last. None is claimed.
    """
    free = f"{scope.where} AND NOT EXISTS (SELECT 1 FROM claims WHERE host = pages.host AND address = path)"
    found, most = dict[int, Waiting](), wanted.most

    def take(source: str, order: str, value: object, limit: int) -> None:
        if len(found) < most and limit > 0:
            query = f"SELECT {COLUMNS} FROM {source} AND {free} ORDER BY {order} LIMIT ?"
            found.update({row[0]: Waiting(*row) for row in file.rows(query, value, *scope.values, limit)})

    def take_files(state: str, limit: int) -> None:
        files = f"pages INDEXED BY pages_by_state WHERE state = '{state}' AND {_SEEMS_FILE}"
        take(f"{files} AND (due <= ? OR (state, problem) = ('left', 'file'))", "path", wanted.since, limit)

    is_due = f"(state IN ('read', 'unstored') OR (state IN ('skipped', 'failed') AND NOT {_SEEMS_FILE}))"
    is_due += " AND due <= ?"
    hubs = f"pages INDEXED BY pages_by_hub WHERE is_hub AND {is_due}"
    take(hubs, "depth, asked_at", wanted.since, wanted.hubs)
    if wanted.words:
        leads = f"leads_{scope.host}"
        matching = f"{leads} CROSS JOIN pages ON id = {leads}.rowid WHERE {leads} MATCH ? AND +state = 'new'"
        take(matching, "rank", any_of(wanted.words), most - most // 6)
    take("pages INDEXED BY pages_by_depth WHERE state = 'new' AND due <= ?", "depth, id", wanted.since, most)
    is_explored = not kin.has_new(file, scope)  # A page that is being read may lead to more.
    for state in ("left", "failed") if is_explored else ():
        take_files(state, (most + 2) // 3)
    take(f"pages INDEXED BY pages_by_turn WHERE {is_due}", "asked_at, id", wanted.since, most)
    if len(found) < most:  # Another server may have read these into its own memory.
        lacking = """pages INDEXED BY pages_by_state WHERE state = 'unstored' AND NOT failures
                     AND path NOT IN (SELECT value FROM json_each(?))"""
        take(lacking, "path", json.dumps(list(wanted.held)), most)
    for state in ("left", "failed", "skipped") if is_explored else ():
        take_files(state, most)
    return list(found.values())[:most]
