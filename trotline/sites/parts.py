"""Gives a search's results, or a site's map, in parts that each fit a budget."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from trotline.cache.age import WORTH_TELLING, ago
from trotline.document.leaves import Position
from trotline.document.writers.markdown import Links
from trotline.fetch.sign_in import Ticket
from trotline.paging.cursors import NO_CURSOR, SITE, Cursor, malformed, new_snapshot_id
from trotline.paging.pager import Pager
from trotline.paging.values import first_within, json_tokens
from trotline.sites import answers, frontier, lookup, ordering
from trotline.sites.answers import Result
from trotline.sites.index import Scope
from trotline.sites.packages import web_address
from trotline.sites.visiting import SiteDependencies
from trotline_protocol.call import current_call
from trotline_protocol.jsonrpc import Json

_MOST_IN_A_MAP = 2000
_CURSOR_TOKENS = 30


class Snapshot(msgspec.Struct, frozen=True):
    heading: Json
    results: list[Result] | None
    """None for a map, which is read from the index again."""
    started: float = 0
    checked_at: float | None = None
    """Every indexed page had been checked since then."""
    results_checked_at: dict[int, float] = {}
    links: Links = "inline"
    is_private: bool = False
    """It has text that must stay in this process."""
    sites: list[str] = []
    """The results are from these, if the heading names no one site."""
    order: list[int] = []
    """A map has these pages. A later crawl would change their order under a cursor."""
    sign_ins: dict[str, Ticket] = {}
    """These of the `sites` were read signed in."""


@dataclass(frozen=True)
class Parts:
    using: SiteDependencies
    pager: Pager

    async def snapshot(self, owner: str, cursor: Cursor) -> Snapshot:
        snapshot = msgspec.msgpack.decode(await self.pager.resume(SITE, cursor, owner), type=Snapshot)
        if len(cursor.place) not in (2, 4):
            raise malformed()
        if snapshot.results and not snapshot.results[0].leaves:  # An earlier release kept only their text.
            results = [replace(each, leaves=lookup.leaves_in(each.text)) for each in snapshot.results]
            return replace(snapshot, results=results)
        return snapshot

    async def part(
        self,
        owner: str,
        scopes: Sequence[Scope],
        snapshot: Snapshot,
        cursor: Cursor | None,
        notes: list[str],
        max_tokens: int,
    ) -> Json:
        start, *place = cursor.place if cursor else (0,)
        answer, notes = dict(snapshot.heading), first_within(notes, max_tokens // 3)
        since = max(snapshot.started, time.time() - WORTH_TELLING) if cursor else snapshot.started
        if snapshot.checked_at and snapshot.checked_at < since:
            answer["cached"] = f"up to {ago(snapshot.checked_at)}"
        if snapshot.is_private and (call := current_call.get()):
            call.mark_private()
        room = max_tokens - json_tokens([answer, notes, "notes"]) - _CURSOR_TOKENS
        content: Json = {}
        rest: tuple[int, ...] | None
        if snapshot.results is None:
            if not cursor:
                snapshot = replace(snapshot, order=await self.using.index.read(ordering.in_order, scopes[0]))
            content["pages"], rest = await self._map(scopes[0], snapshot.order, start, room)
        else:
            results = [
                replace(each, cached=ago(at))
                if (at := snapshot.results_checked_at.get(n, since)) < since
                else each
                for n, each in enumerate(replace(one, url=web_address(one.url)) for one in snapshot.results)
            ]
            content["results"], rest = answers.within(
                results, start, Position(*place if place[1:] else ()), room, snapshot.links
            )
        if rest:
            identity = cursor.snapshot if cursor else new_snapshot_id()
            if cursor or await self.pager.keep(
                SITE, identity, owner, snapshot, private=snapshot.is_private, local=bool(snapshot.sign_ins)
            ):
                answer["next_cursor"] = str(Cursor(SITE, identity, rest))
            else:
                notes.append(NO_CURSOR)
        return answer | ({"notes": notes} if notes else {}) | content

    async def _map(
        self, scope: Scope, order: list[int], start: int, room: int
    ) -> tuple[list[Json], tuple[int, int] | None]:
        rows = await self.using.index.read(
            frontier.map_after, scope, start, min(room // 10 + 2, _MOST_IN_A_MAP), order
        )
        titles = {path: each.entry.title for path, each in self.using.unstored.of(scope).items()}
        pages = [
            {"url": web_address(scope.site.origin + path), "title": title or titles.get(path, "")}
            for _, path, title in rows
        ]
        shown = first_within(pages[: _MOST_IN_A_MAP - 1], room) or pages[:1]
        return shown, (rows[len(shown) - 1][0], 0) if len(shown) < len(rows) else None
