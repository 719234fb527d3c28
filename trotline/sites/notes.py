"""How much of a site is indexed, and the sentences that say what is lacking. Pure."""

from collections.abc import Sequence

from trotline.sites.counting import DOUBTFUL, UNCHECKED, Counts
from trotline.sites.crawl import Outcome
from trotline.sites.discovery import MOST_ADDRESSES
from trotline.sites.frontier import MOST_LISTINGS
from trotline.sites.gates import LOGIN

_CUT = "Indexed only in part, being very long, scanned or a holder of other files: {}. read_url gives more."
_UNFINISHED = "Indexed only in part, as time ran out: {}. Call again to go on."
_GATED = ("failed", LOGIN)
_LACKING = {
    _GATED: "Not read, as the site redirects to a login: {}.",
    ("read", "unfinished"): _UNFINISHED,
    ("unstored", "unfinished"): _UNFINISHED,
    ("read", "cut"): _CUT,
    ("unstored", "cut"): _CUT,
    DOUBTFUL: "Indexed, but the last read failed in whole or in part: {}. A later call tries again.",
    ("left", "trap"): "Links that seem endless, as in a calendar, were not followed at {}. "
    "Any number of pages may lie beyond. read_url reads them.",
}
_NOT_INDEXED = {
    ("skipped", "no room"): "Left out, being no-store and too much for cache_memory_bytes: {}. "
    "`trotline index URL` puts such pages on disk.",
    ("skipped", "robots"): "Left out as robots.txt asks: {}.",
    ("skipped", "noindex"): "Left out as the pages themselves ask: {}.",
}
_PRESUMED = {
    ("left", "action"): "Not followed while signed in, as they may change something: {}, such as {}. "
    "read_url reads any that is only a page.",
    ("left", "sign-out"): "Not followed, as they sign out: {}, such as {}.",
    ("left", "sampled"): "Not read, as their parameter changed nothing in the others that were: {}, "
    "such as {}. They are probably copies, and a later call leaves them too. read_url reads any of them.",
    ("left", "alike"): "Taken for copies, as only a session's token sets them apart: {}, such as {}.",
    ("left", "repeat"): "Taken for copies, as they only repeat the folder or the session of a copy: "
    "{}, such as {}.",
    UNCHECKED: "Not checked yet, being named like pictures or downloads: {}, such as {}. "
    "They come after all new pages. Call again to see whether any is a page.",
}


def notes_on(counts: Counts, outcome: Outcome) -> list[str]:
    notes = [*filter(None, [outcome.stopped]), *outcome.notes]
    if counts.waiting or counts.listings:
        unread = _some(counts.waiting, "known page") if counts.waiting else "a sitemap"
        notes.append(
            f"Not read yet: {unread}. Call again to read more, or raise max_pages. "
            "`trotline index URL` reads the whole site."
        )
    if keys := [key for key in counts.problems if key[0] == "failed" and key != _GATED]:
        total = sum(counts.problems[key] for key in keys)
        failed = _naming(total, [url for key in keys for url in counts.named.get(key, ())][:3])
        causes = ", ".join(why for _, why in keys)
        notes.append(f"Could not be read ({causes}): {failed}. A later call tries again.")
    problems = counts.problems | {DOUBTFUL: counts.doubtful}
    notes += [
        text.format(_naming(problems[key], counts.named.get(key, ())[: 2 if key[0] == "left" else None]))
        for key, text in _LACKING.items()
        if problems.get(key)
    ]
    if counts.failed_listings:
        notes.append(
            f"Could not be read: {_some(counts.failed_listings, 'sitemap')}, so pages may be unknown."
        )
    elif counts.lost_listings:
        notes.append(f"No more than {MOST_LISTINGS:,} sitemaps are read, so pages may be unknown.")
    if counts.is_full:
        notes.append(f"No more than {MOST_ADDRESSES:,} addresses of one host are kept, so some are unknown.")
    if counts.unstored:
        notes.append(
            f"Kept only in memory, as the site says no-store: {_some(counts.unstored, 'page')}. "
            "`trotline index URL` keeps them on disk."
        )
    if counts.stale:
        notes.append(f"Not checked for changes lately: {_some(counts.stale, 'page')}.")
    notes += [
        text.format(_some(problems[key], "page")) for key, text in _NOT_INDEXED.items() if key in problems
    ]
    return notes + [
        text.format(_some(problems[key], "link"), counts.named[key][0])
        for key, text in _PRESUMED.items()
        if key in problems
    ]


def notes_on_unconfirmed(origin: str, paths: Sequence[str]) -> list[str]:
    return [f"{origin}{path} could not be checked, so its text may be old or incomplete." for path in paths]


def _naming(count: int, urls: Sequence[str]) -> str:
    return f"{_some(count, 'page')} ({', '.join(urls)}{' and others' * (count > len(urls))})"


def _some(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"
