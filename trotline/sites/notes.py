"""How much of a site is indexed, and the sentences that say what is lacking. Pure."""

from collections.abc import Sequence

from trotline.sites.crawl import Outcome
from trotline.sites.frontier import MOST_ADDRESSES, Counts

_NOT_INDEXED = {
    ("skipped", "robots"): "Left out as robots.txt asks: {}.",
    ("skipped", "noindex"): "Left out as the pages themselves ask: {}.",
    ("left", "trap"): "Left out as a calendar or endless variants of a page: {}.",
    ("read", "cut"): "Indexed only in part, being very long, scanned or a holder of other files: {}.",
    ("unstored", "cut"): "Read only in part, being very long, scanned or a holder of other files: {}.",
    ("skipped", "no room"): "Left out, being no-store and too much for cache_memory_bytes: {}. "
    "`trotline index URL` puts such pages on disk.",
}


def notes_on(counts: Counts, outcome: Outcome) -> list[str]:
    notes = [outcome.stopped] if outcome.stopped else []
    if counts.waiting or counts.listings:
        unread = _some(counts.waiting, "known page") if counts.waiting else "a sitemap"
        notes.append(
            f"Not read yet: {unread}. Call again to read more, or raise max_pages. "
            "`trotline index URL` reads the whole site."
        )
    if counts.failed:
        causes = ", ".join(why for state, why in counts.problems if state == "failed")
        notes.append(
            f"Could not be read: {_some(counts.failed, 'page')} ({causes}). A later call tries again."
        )
    if counts.doubtful:
        notes.append(
            f"Indexed, but the last read failed in whole or in part: {_some(counts.doubtful, 'page')}. "
            "A later call tries again."
        )
    if counts.failed_listings:
        notes.append(
            f"Could not be read: {_some(counts.failed_listings, 'sitemap')}, so pages may be unknown."
        )
    if counts.is_full:
        notes.append(f"No more than {MOST_ADDRESSES:,} addresses of one host are kept, so some are unknown.")
    if counts.unstored:
        notes.append(
            f"Kept only in memory, as the site says no-store: {_some(counts.unstored, 'page')}. "
            "`trotline index URL` keeps them on disk."
        )
    if counts.stale:
        notes.append(f"Not checked for changes lately: {_some(counts.stale, 'page')}.")
    return notes + [
        text.format(_some(counts.problems[key], "page"))
        for key, text in _NOT_INDEXED.items()
        if key in counts.problems
    ]


def notes_on_unconfirmed(origin: str, paths: Sequence[str]) -> list[str]:
    return [f"{origin}{path} could not be checked, so its text may be old or incomplete." for path in paths]


def _some(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"
