"""The JSON that `search_site` gives, and the sentences that say what it lacks. Pure."""

from collections.abc import Sequence
from functools import partial

import msgspec

from trotline.document.leaves import Leaf, Position
from trotline.document.writers.markdown import MARKDOWN
from trotline.paging.blocks import Cutter
from trotline.paging.values import json_tokens, shrink_to_fit
from trotline.sites.crawl import Outcome
from trotline.sites.frontier import MOST_ADDRESSES, Counts
from trotline.sites.lookup import Found
from trotline_protocol.jsonrpc import Json

_WHOLE = 10**6
_NOT_INDEXED = {
    ("skipped", "robots"): "Left out as robots.txt asks: {}.",
    ("skipped", "noindex"): "Left out as the pages themselves ask: {}.",
    ("left", "trap"): "Left out as a calendar or endless variants of a page: {}.",
    ("read", "cut"): "Indexed only in part, being very long, scanned or a holder of other files: {}.",
    ("unstored", "cut"): "Read only in part, being very long, scanned or a holder of other files: {}.",
    ("skipped", "no room"): "Left out, being no-store and too much for cache_memory_bytes: {}. "
    "`trotline index URL` puts such pages on disk.",
}


class Result(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    url: str
    title: str
    section: str
    cached: str = ""
    """Its page was last checked then, if not in this call."""
    text: str = ""
    leaves: list[Leaf] = []
    """A snapshot has these. The answer has the text that is written from them."""


def heading(site: str, counts: Counts) -> Json:
    return {
        "site": site,
        "pages_indexed": counts.indexed,
        "pages_known": counts.known,
        "complete": counts.complete,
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


def best(found: Sequence[Found], scores: Sequence[float], most: int) -> list[Found]:
    """Each good page gets a result before any gets a second."""
    firsts, seconds, pages, texts = list[Found](), list[Found](), set(), set()
    for score, each in sorted(zip(scores, found, strict=True), key=lambda pair: -pair[0]):
        if score > 0 and (text := (each.title, MARKDOWN.write(each.leaves))) not in texts:
            (seconds if each.page in pages else firsts).append(each)
            pages.add(each.page)
            texts.add(text)
    return [*firsts, *seconds][:most]


def result_of(origin: str, found: Found) -> Result:
    fragment = f"#{found.anchor}" if found.anchor else ""
    return Result(
        url=origin + found.path + fragment, title=found.title, section=found.section, leaves=found.leaves
    )


def within(
    results: Sequence[Result], start: int, place: Position, room: int
) -> tuple[list[Result], tuple[int, ...] | None]:
    """As many as fit, and where the rest begins. Only a first one that is too long is parted."""
    given: list[Result] = []
    for index in range(start, len(results)):
        result, rest = _part(results[index], place, _WHOLE)
        if (cost := json_tokens(result) + 1) > room:
            if given:
                return given, (index, *Position())
            result, rest = _first_part(results[index], place, room)
            after = (index + 1, *Position()) if index + 1 < len(results) else None
            return [result], (index, *rest) if rest else after
        given.append(result)
        room, place = room - cost, Position()
    return given, None


def _part(result: Result, place: Position, tokens: int) -> tuple[Result, Position | None]:
    cut = Cutter(result.leaves, MARKDOWN).take(place, max(tokens, 20))
    return msgspec.structs.replace(result, text=cut.text, leaves=[]), cut.rest


def _first_part(result: Result, place: Position, room: int) -> tuple[Result, Position | None]:
    frame = json_tokens(msgspec.structs.replace(result, leaves=[]))
    return shrink_to_fit(partial(_part, result, place), room - frame, room)
