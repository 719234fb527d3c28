"""What a part of some data says about the rest. A part of JSON is valid JSON, in the shape of the whole."""

from typing import NamedTuple

import msgspec

from trotline.data.wording import counted
from trotline.document.blocks import Code, Table, code_block
from trotline.document.leaves import Leaf, Position
from trotline.document.writers.plain import PlainWriter
from trotline.extract.values import load
from trotline.paging.blocks import Cut
from trotline.paging.cursors import malformed
from trotline.paging.json_parts import take_json
from trotline.paging.tokens import estimate_tokens
from trotline.reader.page import Page

IN_JSON = 1
"""A position in this row counts as `take_json` does, and not in characters."""
_LONG_TABLE = 20
_USE_SQL = "sql can total, sort or filter all of them."


class JsonCut(NamedTuple):
    cut: Cut
    places: str
    """It says which rows or keys these are."""


def json_cut(page: Page, start: Position, writer: PlainWriter, budget: int) -> JsonCut | None:
    """Gives None if the page is not one valid value, or cannot be parted within the budget."""
    match page.document.blocks:
        case [Code(text)] if page.form in ("json", "jsonpath") and (start.row or not start.offset):
            try:
                compact = msgspec.json.format(text.words, indent=-1)
            except (msgspec.DecodeError, RecursionError):
                return None
        case _:
            return None
    if start.offset >= len(compact.encode()):
        raise malformed()
    room = budget - 8
    for _ in range(4):  # Writers add fences and escapes.
        part = take_json(compact, start.offset, room)
        written = writer.write(leaves := [Leaf(code_block(part.text, "json"))])
        if (cost := estimate_tokens(written)) <= budget:
            break
        room = room * budget // cost - 4
    if cost > budget and not start.row:
        return None
    rest = None if part.rest is None else Position(0, IN_JSON, part.rest)
    return JsonCut(Cut(written, leaves, rest), " ".join(part.places[:4]))


def json_hint(page: Page) -> str:
    from trotline.data.json_sheets import tables_in

    counts = {
        each.first.path: each.row_count for each in tables_in([load(page.leaves[0].text.words, "json")])
    }
    if not counts or max(counts.values()) < _LONG_TABLE:
        return "jsonpath or query selects from the whole."
    path = max(counts, key=counts.__getitem__)
    return (
        f"Table t{[*counts].index(path) + 1} ({path}) has {counts[path]} rows. {_USE_SQL} jsonpath selects."
    )


def table_hint(page: Page, leaf: int) -> tuple[str, ...]:
    """Gives one warning if this leaf, which was cut, belongs to a long table."""
    if page.answered or leaf >= len(page.leaves) or not isinstance(page.leaves[leaf].block, Table):
        return ()
    if (document := page.document).is_api or page.form in ("changes", "operated"):
        return ()
    from trotline.data.document_sheets import tables_among

    for number, table in enumerate(tables_among(page.leaves, is_followed=document.is_followed), 1):
        if leaf in table.parts and table.row_count >= _LONG_TABLE:
            at_least = "at least " if document.pages and document.pages.unread else ""
            return (f"Table t{number} has {at_least}{table.row_count} rows. {_USE_SQL}",)
    return ()


def matches_of(page: Page, start: Position, rest: Position | None) -> str:
    """Says how much of an answer lies between these positions."""
    if not (answered := page.answered) or not answered.noun:
        return ""

    def before(at: Position) -> int:
        return at.leaf if page.form == "values" else answered.count if at.leaf else at.row

    total, first = counted(answered.count, answered.noun), before(start)
    end = answered.count if rest is None else before(rest)
    if page.form == "jsonpath" and (rest or start.offset):
        return f"{total}; a part shown"
    if first:
        return f"{total}; {end - first} shown here, {answered.count - end} still to come"
    return f"{total}; {end if end < answered.count else 'all'} shown" if answered.count else total
