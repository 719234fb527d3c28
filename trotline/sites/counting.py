"""Counts a site's pages by what has become of them, and so says whether its index is complete."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trotline.sites.discovery import MOST_ADDRESSES
from trotline.sites.frontier import MOST_LISTINGS, unstored
from trotline.sites.index import Scope
from trotline.sites.unstored import Held
from trotline.storage.database import Transaction

DOUBTFUL = ("read", "doubtful")
UNCHECKED = ("left", "file")
"""These seem to be pictures or downloads, but have not been asked for yet."""
IN_PART = ("cut", "unfinished")
"""An indexed page has such a problem if it is too long or cannot be read whole, or if time ran out."""
_MOST_NAMED = 8


class Counts(NamedTuple):
    indexed: int
    waiting: int
    stale: int
    problems: dict[tuple[str, str], int]
    """By state and cause."""
    listings: int
    """Sitemaps that are still to be read."""
    failed_listings: int
    is_full: bool
    """The host has as many addresses as are kept."""
    due: int
    unstored: int
    """Of the indexed pages, these are in memory."""
    checked_at: float | None
    """Every indexed page has been checked since then."""
    doubtful: int
    """The last read of these indexed pages failed, in whole or in part."""
    lost_listings: int = 0
    """The site names these sitemaps, but they could not be read, or there are too many."""
    named: Mapping[tuple[str, str], Sequence[str]] = {}
    """It has the first few URLs for each of the `problems`, and for the `doubtful` under `DOUBTFUL`."""

    @property
    def failed(self) -> int:
        return sum(count for (state, _), count in self.problems.items() if state == "failed")

    @property
    def known(self) -> int:
        # What signs out is no page. What seems to change something may be one.
        unread = [("skipped", "no room"), ("left", "trap"), ("left", "action")]
        given_up = (self.problems.get(key, 0) for key in unread)
        return self.indexed + self.waiting + self.failed + sum(given_up)

    @property
    def complete(self) -> bool:
        is_in_part = self.doubtful or any(why in IN_PART for _, why in self.problems)
        is_sampled = ("left", "sampled") in self.problems or UNCHECKED in self.problems
        may_be_more = self.listings or self.lost_listings or self.is_full or is_sampled
        return self.known == self.indexed and not (is_in_part or may_be_more)


def count(file: Transaction, scope: Scope, held: Mapping[str, Held]) -> Counts:
    """A `no-store` page that is not `held` is still to be read, as far as this process goes."""
    totals, due, problems = dict[str, int](), dict[str, int](), dict[tuple[str, str], int]()
    query = f"""SELECT count(*), total(due <= ?), total(problem != '') FROM pages INDEXED BY pages_by_state
                WHERE state = ? AND {scope.where}"""
    for state in ("new", "read", "failed", "skipped", "left", "unstored"):
        totals[state], due[state], troubled = map(int, file.row(query, time.time(), state, *scope.values))
        if troubled:
            causes = f"SELECT problem, count(*) FROM pages WHERE state = ? AND {scope.where} GROUP BY 1"
            problems |= {(state, why): n for why, n in file.rows(causes, state, *scope.values) if why}
    unsure = problems.pop(("left", "unsure"), 0)
    listings, failed, lost, total, addresses = file.row(
        """SELECT count(*) FILTER (WHERE NOT done)
                  + (SELECT listed_at = 0 FROM folders WHERE host = ?1 AND folder = ?2),
                  count(*) FILTER (WHERE failures), count(*) FILTER (WHERE failures AND NOT is_guess),
                  count(*), (SELECT addresses FROM hosts WHERE id = ?1)
           FROM listings WHERE host = ?1 AND folder = ?2""",
        scope.host,
        scope.site.folder,
    )
    is_full = addresses >= MOST_ADDRESSES
    times = [held[path].fetched_at for path in unstored(file, scope).values() if path in held]
    lacking = totals["unstored"] - len(times)
    oldest = f"""SELECT fetched_at FROM pages INDEXED BY pages_by_check
                 WHERE state = 'read' AND {scope.where} ORDER BY fetched_at LIMIT 1"""
    doubtful = f"""FROM pages INDEXED BY pages_by_failure
                   WHERE failures > 0 AND state IN ('read', 'unstored') AND {scope.where}"""
    with_problem = f"FROM pages INDEXED BY pages_by_state WHERE state = ? AND problem = ? AND {scope.where}"

    def first(source: str, *values: str) -> list[str]:
        rows = file.rows(f"SELECT path {source} LIMIT {_MOST_NAMED}", *values, *scope.values)
        return [scope.site.origin + path for (path,) in rows]

    return Counts(
        indexed=totals["read"] + len(times),
        waiting=totals["new"] + lacking + unsure,
        stale=due["read"] + min(due["unstored"], len(times)),
        problems=problems,
        listings=listings,
        failed_listings=failed,
        is_full=is_full,
        due=sum(due.values()) + unsure + problems.get(UNCHECKED, 0),
        unstored=len(times),
        checked_at=min([*times, *(file.row(oldest, *scope.values) or ())], default=None),
        doubtful=file.row(f"SELECT count(*) {doubtful}", *scope.values)[0],
        lost_listings=lost + (total > MOST_LISTINGS),
        named={key: first(with_problem, *key) for key in problems} | {DOUBTFUL: first(doubtful)},
    )
