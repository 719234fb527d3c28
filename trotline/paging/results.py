"""The content of one part of a result: as much as a budget allows, and a note on the rest."""

from typing import NamedTuple

import msgspec

from trotline.paging.cursors import NO_CURSOR, RESULT, Cursor, malformed
from trotline.paging.json_parts import take_json
from trotline.paging.sections import LARGEST_IMAGE, Section, client_weight
from trotline.paging.text import brief, end_of_part
from trotline.paging.tokens import estimate_tokens
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import text_block

_NOTE_TOKENS = 45
_LEAST_ROOM = 10
_MOST_PLACES = 4


class Paging(NamedTuple):
    max_tokens: int
    snapshot: str
    """Empty if the rest could not be kept."""
    tool: str
    """The one that takes the cursor."""
    limit: int = 0
    """The setting that no budget can raise, or 0."""
    lead: str = ""
    """Text that comes even before the note."""

    @property
    def client_limit(self) -> int:
        """A larger budget than the limit is for a reader that the limit does not apply to."""
        return self.limit if self.max_tokens <= self.limit else 0

    def cursor(self, index: int, offset: int) -> Cursor:
        return Cursor(RESULT, self.snapshot, (index, offset))


class _Part(NamedTuple):
    blocks: list[Json]
    notes: list[str]
    cost: int
    rest: tuple[int, int] | None


def place_of(cursor: Cursor, sections: list[Section]) -> tuple[int, int]:
    if len(cursor.place) != 2:
        raise malformed()
    index, offset = cursor.place
    if index >= len(sections) or offset >= max(len(sections[index].text.encode()), 1):
        raise malformed()
    return index, offset


def content_from(
    sections: list[Section], place: tuple[int, int], paging: Paging, summary: str = ""
) -> list[Json]:
    room = paging.max_tokens - _NOTE_TOKENS
    for attempt in range(12):
        part = _take(sections, place, max(room, _LEAST_ROOM), paging)
        note = _note([summary, *part.notes], part.rest, paging)
        note = "\n".join(filter(None, [paging.lead, note]))
        excess = part.cost + estimate_tokens(note) - paging.max_tokens
        if paging.client_limit:
            weight = client_weight([note, *(block.get("text", "") for block in part.blocks)])
            excess = max(excess, -(part.cost * (paging.client_limit - weight) // weight))
        if excess <= 0 or room <= _LEAST_ROOM:
            break
        room = min(room, part.cost) - excess - (1 << attempt)
    blocks = sorted(part.blocks, key=lambda block: block.get("type") != "text")
    return [text_block(note), *blocks] if note else blocks  # Clients cut from the end or the middle.


def _take(sections: list[Section], place: tuple[int, int], budget: int, paging: Paging) -> _Part:
    blocks: list[Json] = []
    notes: list[str] = []
    room, (first, offset) = budget, place
    for index, section in enumerate(sections[first:], first):
        rest = None
        if not offset and (cost := section.tokens(room)) <= room:
            blocks.append(
                msgspec.json.decode(section.text) if section.kind == "block" else text_block(section.text)
            )
        elif index > first and (room < budget // 4 or section.tokens(budget) <= budget):
            return _Part(blocks, notes, budget - room, (index, 0))
        elif paging.max_tokens == paging.limit and _is_sendable(section):
            # No budget could be larger, and clients do not count an image as text.
            blocks.append(msgspec.json.decode(section.text))
            cost = max(room, 0)
        else:
            if section.kind == "block":
                text = _left_out(section, index, paging)
            elif section.kind == "json":
                text, rest, places = take_json(section.text, offset, room)
                notes += places if len(places) <= _MOST_PLACES else [*places[:2], *places[-2:]]
            else:
                end = end_of_part(section.text, offset, room, 0)
                text, rest = section.text[offset:end], end if end < len(section.text) else None
            blocks.append(text_block(text))
            cost = estimate_tokens(text)
        room, offset = room - cost, 0
        if rest is not None:
            return _Part(blocks, notes, budget - room, (index, rest))
    return _Part(blocks, notes, budget - room, None)


def _is_sendable(section: Section) -> bool:
    """An image is larger than this only if it could not be scaled down."""
    return len(section.text) < 2 * LARGEST_IMAGE and section.is_image


def _left_out(section: Section, index: int, paging: Paging) -> str:
    kind = brief(str(msgspec.json.decode(section.text).get("type")), 20)
    left_out = f"Left out: {kind} of {len(section.text)} bytes"
    if (
        paging.limit
        and not _is_sendable(section)
        and section.tokens(paging.limit) > paging.limit - _NOTE_TOKENS
    ):
        return f"[{left_out}. It is past the setting max_result_tokens, which only the user can raise.]"
    again = f"cursor {paging.cursor(index, 0)}" if paging.snapshot else "the same call"
    return f"[{left_out}. For it, use {again} with a larger max_tokens.]"


def _note(sentences: list[str], rest: tuple[int, int] | None, paging: Paging) -> str:
    said = " ".join(filter(None, sentences))
    if rest is None:
        return f"[{said}]" if said else ""
    said = f"Cut. {said}".strip()
    if not paging.snapshot:
        return f"[{said} {NO_CURSOR}]"
    step = f"For the rest, call {paging.tool} with this cursor; add query to search it."
    return f"[{said} {step}]\nNext Cursor: {paging.cursor(*rest)}"
