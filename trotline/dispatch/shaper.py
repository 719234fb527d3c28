"""Gives results the shape that a call asks for, off the event loop, and keeps the rest for cursors."""

import math
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import msgspec
from msgspec import Raw

from trotline.data.json_path import check
from trotline.data.pool import SqlWorkers
from trotline.dispatch.filters import Filter
from trotline.dispatch.shaping import Shaped, filter_kept, later_part, shape_reply
from trotline.failures import Failure
from trotline.paging.cursors import RESULT, Cursor, new_snapshot_id
from trotline.paging.pager import Pager
from trotline.paging.results import Paging
from trotline.paging.sections import source_of
from trotline.settings.part import Part
from trotline_protocol.jsonrpc import Json, encode

_LEAST_TOKENS = 100


class ResultSettings(Part, frozen=True):
    max_tokens: int
    max_result_tokens: int


class Shaper:
    def __init__(
        self, pager: Pager, sql: SqlWorkers, settings: ResultSettings, tool: Callable[[], str]
    ) -> None:
        """`tool` names the listed one that takes cursors."""
        self._pager = pager
        self._sql = sql
        self._tool = tool
        self.limit = settings.max_result_tokens and max(settings.max_result_tokens, _LEAST_TOKENS)
        self._default = self.limit or settings.max_tokens

    def budget(self, max_tokens: int | None, wanted: Filter | None, *, limited: bool) -> int:
        """0 for none. The setting applies only where the call is `limited`."""
        if limited and self.limit:
            return min(max_tokens or self.limit, self.limit)
        return max_tokens or (self._default if wanted else 0)

    async def check(self, wanted: Filter | None) -> None:
        if wanted and wanted.jsonpath:
            await self._pager.run(math.inf, check, wanted.jsonpath)

    async def shape_reply(
        self, reply: bytes, max_tokens: int, wanted: Filter | None, owner: str, *, of_tool: bool = True
    ) -> bytes:
        """A JSON-RPC reply with its result shaped, or else the same bytes."""
        # No token is less than a byte, and no line break less than two.
        if not wanted and len(reply) * 3 <= max_tokens and b'"image' not in reply:
            return reply
        raw, wanted = Raw(reply), wanted and self._limited(wanted, max_tokens)
        paging, source = Paging(max_tokens, new_snapshot_id(), self._tool(), self.limit), new_snapshot_id()
        try:
            shaped = await self._runner(len(reply), wanted)(
                shape_reply, raw, paging, wanted, source, of_tool, ""
            )
        except Failure as failure:
            if not wanted or wanted.gives_a_value:
                raise
            # The tool has run, and may not be safe to run again.
            summary = f"It is not filtered: {failure.cause}."
            shaped = await self._pager.run(
                len(reply), shape_reply, raw, paging, None, source, of_tool, summary
            )
        return await self._keep(shaped, owner) if shaped else reply

    async def shape_result(self, result: Json, max_tokens: int, wanted: Filter | None, owner: str) -> Json:
        shaped = await self.shape_reply(whole := encode({"result": result}), max_tokens, wanted, owner)
        return result if shaped is whole else msgspec.json.decode(shaped, type=dict[str, Json])["result"]

    async def resume(self, text: str, max_tokens: int | None, wanted: Filter | None, owner: str) -> Json:
        """A filter applies to the whole result, wherever the cursor points."""
        packed = await self._pager.resume(RESULT, cursor := Cursor.parse(text), owner)
        max_tokens = self.budget(max_tokens, wanted, limited=True) or self._default
        if not wanted:
            paging = Paging(max_tokens, cursor.snapshot, self._tool(), self.limit)
            return await self._pager.run(len(packed), later_part, packed, cursor, paging)
        if source := await self._pager.run(len(packed), source_of, packed):
            packed = await self._pager.resume(RESULT, cursor := cursor._replace(snapshot=source), owner)
        paging = Paging(max_tokens, new_snapshot_id(), self._tool(), self.limit)
        shaped = await self._runner(len(packed), wanted)(
            filter_kept, packed, paging, self._limited(wanted, max_tokens), cursor.snapshot
        )
        return msgspec.json.decode(await self._keep(shaped, owner), type=Json)

    def _limited(self, wanted: Filter, max_tokens: int) -> Filter:
        return wanted._replace(limits=self._sql.limits(max_tokens))

    def _runner(self, size: int, wanted: Filter | None) -> Callable[..., Awaitable[Any]]:
        if wanted and wanted.sql:
            return self._sql.run
        return partial(self._pager.run, math.inf if wanted else size)

    async def _keep(self, shaped: Shaped, owner: str) -> bytes:
        for snapshot, packed in shaped.snapshots.items():
            if not await self._pager.keep(RESULT, snapshot, owner, packed, private=True):
                return shaped.without_cursor
        return shaped.with_cursor
