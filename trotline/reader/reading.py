"""A page with what is wanted of it, and its text within a budget. Pure, so that a worker can do it."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from trotline.document.blocks import Lines, Table
from trotline.document.leaves import Leaf, Position, leaves_of
from trotline.document.text import Text
from trotline.document.writers.markdown import Links, MarkdownWriter
from trotline.document.writers.plain import PLAIN, PlainWriter
from trotline.extract.pdf.parts import unread_outline
from trotline.failures import Failure
from trotline.paging.blocks import Cutter
from trotline.paging.cursors import MATCHES, NO_CURSOR, PAGE, Cursor, malformed, new_snapshot_id
from trotline.paging.tokens import estimate_tokens
from trotline.paging.values import json_tokens, shrink_to_fit
from trotline.reader.data_parts import IN_JSON, json_cut, json_hint, matches_of, table_hint
from trotline.reader.layout import Notices, header
from trotline.reader.matches import Matches, Place, show_matches
from trotline.reader.page import Page
from trotline.reader.passages import passage_size, split_once
from trotline.reader.question import Question
from trotline.reader.scoring import match_passages
from trotline.reader.sections import (
    LONGEST_OUTLINE,
    find_section,
    outline_under,
    section_end,
    take_with_outline,
)
from trotline_protocol.jsonrpc import Json

WHOLE = 10**8
"""No document has this many tokens."""
_NO_MATCH = "Nothing matches the query, so the page is given in order."
_ONLY_OUTLINE = "Nothing matches the query, so only the outline is given."
_ONLY_START = "Nothing matches the query, so only the start is given."
_OUTLINE_LEAD = "Ask in other words, add a #fragment to the URL, or pass the cursor to read from the top."
_INTO_A_SPECIFICATION = re.compile(
    r"/(?:paths|components|info|servers|tags|webhooks|definitions|parameters|responses|security\w*|x-[\w-]+"
    r"|openapi|swagger|host|basePath|schemes|consumes|produces|externalDocs|jsonSchemaDialect)(?:/|$)"
)
_SHORT_PAGE = 400
_START_TOKENS = 200


class Watch(NamedTuple):
    """Two reads are compared only if they have the same one."""

    owner: str
    url: str
    options: tuple[object, ...]


@dataclass(frozen=True)
class Reading:
    page: Page
    query: str = ""
    fragment: str = ""
    question: Question = field(default_factory=Question)
    warnings: tuple[str, ...] = ()
    start: Position = field(default_factory=Position)
    stops_with_section: bool = False
    end: int | None = None
    """It stops before this leaf, if not at the document's end."""
    resumed: bool = False
    resumable: bool = True
    """False if no snapshot could be kept, so that no cursor may be given."""
    matches: Matches | None = None
    next_match: Place = field(default_factory=Place)
    matches_id: str = field(default_factory=new_snapshot_id)
    """This names the matches that the first part left over."""
    links: Links = "inline"
    pages: str = ""
    """The pages that are wanted of a PDF, if not all."""
    deadline: float = math.inf
    """By when more of a PDF must have been read, on Trio's clock."""
    must_be_whole: bool = False
    """A program reads it, and would take a part for the whole."""
    stopped_by: Failure | None = None
    """This kept some of a listing's next pages from being read."""
    cached: str = ""
    """The page was this old when the reading was laid out, if it is a reused copy."""
    snapshot: str = ""
    """Cursors carry this, and no text is kept, if the caller can make the same page again."""
    watch: Watch | None = None
    """The page is kept under this, as what its owner last read there."""
    only_changes: bool = False

    @property
    def markdown(self) -> MarkdownWriter:
        return MarkdownWriter(self.links, self.page.url)

    def cursor_to(self, rest: Position | None) -> str:
        if rest is None or not self.resumable:
            return ""
        return str(Cursor(PAGE, self.snapshot or self.page.id, (*rest, self.end) if self.end else rest))

    def notices(self, excerpt: "Excerpt") -> Notices:
        return Notices(
            excerpt.cursor, self.page.document.next_page, excerpt.matches, self.cached, excerpt.warnings
        )


class Excerpt(NamedTuple):
    text: str
    warnings: tuple[str, ...] = ()
    cursor: str = ""
    leaves: Sequence[Leaf] = ()
    """The text was written from these."""
    matches: str = ""
    """It says how many there are, and how many the text has."""
    left: Matches | None = None
    """The cursor leads to these matches, which must be kept for it."""


Layout = Callable[[Reading, int], tuple[Any, Excerpt]]
"""Given a budget, it makes plain data from an excerpt, and gives both."""


def begin(page: Page, fragment: str = "", query: str = "", links: Links = "inline") -> Reading:
    """A reading that starts at the top of the page, or at the section that the fragment names."""
    fragment = fragment.partition(":~:")[0]
    # Swagger UI names an operation by a fragment such as /pets/listPets.
    is_section = page.form == "openapi" and not _INTO_A_SPECIFICATION.match(fragment)
    question = Question(pointer=fragment if fragment.startswith("/") and not is_section else "")
    if query or fragment in ("top", "/") or (fragment.startswith(("/", "!")) and not is_section):
        fragment = ""
    return Reading(page, query, fragment, question, page.warnings, links=links)


class Laid(NamedTuple):
    value: Any = None
    cursor: str = ""
    left: Matches | None = None
    """The cursor leads to these matches."""
    unranked: Matches | None = None
    """Nothing was laid out, since these must first be ranked by meaning."""


def lay_out(layout: Layout, reading: Reading, max_tokens: int) -> Laid:
    if reading.query and not reading.matches:
        matches = match_passages(reading.page.document, reading.query, passage_size(max_tokens // 2))
        if matches.candidates:
            return Laid(unranked=matches)
        reading = replace(reading, matches=matches)
    document, leaves, start, end = reading.page.document, reading.page.leaves, reading.start, reading.end
    _check_place(reading)
    # A later part of a PDF may have pages without text, of which the first knew nothing.
    warnings = (*(document.warnings if document.pages or not reading.resumed else ()), *reading.warnings)
    if reading.page.answered:  # Each part needs them, and first those on how much was read.
        warnings = (*reading.warnings, *document.warnings)
    warnings = warnings if reading.resumable else (NO_CURSOR, *warnings)
    if reading.fragment and (section := find_section(leaves, reading.fragment)):
        start, end = section, section_end(leaves, section.leaf) if reading.stops_with_section else None
    elif reading.fragment:
        warnings += (f"The page has no section #{reading.fragment[:60]}, so it is given from the top.",)
    value, excerpt = layout(replace(reading, start=start, end=end, warnings=warnings), max_tokens)
    return Laid(value, excerpt.cursor, excerpt.left)


def _check_place(reading: Reading) -> None:
    leaves, (number, row, offset) = reading.page.leaves, reading.start
    if number > len(leaves) or not number <= (reading.end or number) <= len(leaves):
        raise malformed()
    if reading.matches and reading.matches.total and reading.next_match.match >= reading.matches.count:
        raise malformed()
    if (row or offset) and not (row == IN_JSON and reading.page.form in ("json", "jsonpath")):
        block = leaves[number].block if number < len(leaves) else None
        rows = max(len(block.rows), 1) if isinstance(block, Table) else int(block is not None)
        if row >= rows or (offset and offset >= len(leaves[number].text_at(row).words)):
            raise malformed()


def excerpt_of(reading: Reading, writer: PlainWriter, budget: int, *, with_outline: bool = True) -> Excerpt:
    """The passages that answer the query, or else the text from the start on."""
    if not reading.matches:
        return _in_order(reading, writer, budget, reading.warnings, with_outline=with_outline)
    if reading.matches.count:
        return _matching(reading, reading.matches, writer, budget)
    # The warning comes first, since a small budget cuts warnings short.
    budget -= estimate_tokens(_NO_MATCH) + 4
    leaves = reading.page.leaves
    if reading.resumed or Cutter(leaves, writer).take(Position(), min(budget, _SHORT_PAGE)).rest is None:
        return _in_order(reading, writer, budget, (_NO_MATCH, *reading.warnings))
    unread = leaves_of(unread_outline(reading.page.document))
    outline = outline_under(_OUTLINE_LEAD, [*leaves, *unread], min(budget, LONGEST_OUTLINE))
    if outline.count("\n") > 1 and isinstance(writer, MarkdownWriter):  # A title alone says too little.
        warnings = (_ONLY_OUTLINE, *reading.warnings)
        return Excerpt(outline, warnings, reading.cursor_to(Position()), [Leaf(Lines(Text(outline)))])
    return _in_order(reading, writer, min(budget, _START_TOKENS), (_ONLY_START, *reading.warnings))


def _matching(reading: Reading, matches: Matches, writer: PlainWriter, budget: int) -> Excerpt:
    has_anchors = reading.page.form != "operated"  # To pass one to `browse` would load the page again.
    shown = show_matches(
        reading.page.document.blocks, matches, reading.next_match, writer, budget, has_anchors=has_anchors
    )
    excerpt = Excerpt(writer.write(shown.leaves), reading.warnings, "", shown.leaves, shown.summary)
    if shown.rest.match >= shown.left.count or not reading.resumable:
        return excerpt
    if not (matches.total or matches.window):
        last = max(shown.left.rows or shown.left.found)
        leaf = split_once(reading.page.document.blocks, matches.size)[1][last].leaf
        excerpt = excerpt._replace(warnings=reading.warnings + table_hint(reading.page, leaf))
    cursor = str(Cursor(MATCHES, reading.matches_id, shown.rest))
    return excerpt._replace(cursor=cursor, left=None if matches.total else shown.left)


def _in_order(
    reading: Reading,
    writer: PlainWriter,
    budget: int,
    warnings: tuple[str, ...],
    *,
    with_outline: bool = False,
) -> Excerpt:
    page, start = reading.page, reading.start
    if excerpt := _json_part(reading, writer, budget, warnings):
        return excerpt
    cutter = Cutter(page.leaves, writer)
    unread = [] if reading.end else leaves_of(unread_outline(page.document))
    if with_outline and reading.resumable and not reading.resumed and not page.answered:
        cut = take_with_outline(cutter, start, budget, unread, reading.end)
    else:
        cut = cutter.take(start, budget, reading.end)
    if cut.rest and not (reading.resumed and start.row and start.leaf == cut.rest.leaf):
        warnings += table_hint(page, cut.rest.leaf)
    rest = cut.rest or (Position(len(cutter.leaves)) if unread else None)
    return Excerpt(cut.text, warnings, reading.cursor_to(rest), cut.leaves, matches_of(page, start, rest))


def _json_part(
    reading: Reading, writer: PlainWriter, budget: int, warnings: tuple[str, ...]
) -> Excerpt | None:
    page, start = reading.page, reading.start
    if page.form not in ("json", "jsonpath"):
        return None
    if not start.row and Cutter(page.leaves, writer).take(start, budget).rest is None:
        return None
    if not (found := json_cut(page, start, writer, budget)):
        if start.row:
            raise malformed()
        return None
    cut, places = found
    hint = json_hint(page) if cut.rest and not (start.row or page.answered) else ""
    warnings += tuple(filter(None, [places, hint]))
    return Excerpt(
        cut.text, warnings, reading.cursor_to(cut.rest), cut.leaves, matches_of(page, start, cut.rest)
    )


def as_text(reading: Reading, max_tokens: int) -> tuple[str, Excerpt]:
    """In the Reader's layout. The budget covers the header too."""
    is_matching = reading.matches is not None and reading.matches.count
    cursor = "q" + "9" * 18 + "-0-0" if is_matching else reading.cursor_to(Position(9_999, 99, 999))
    likely = Excerpt("", reading.warnings, cursor, matches="12 passages; 3 shown" if is_matching else "")
    room = max_tokens - estimate_tokens(header(reading.page, reading.notices(likely), max_tokens)) - 1
    for _ in range(4):  # The header's true length is known only with the text.
        excerpt = excerpt_of(reading, reading.markdown, room)
        text = header(reading.page, reading.notices(excerpt), max_tokens) + excerpt.text
        if max_tokens >= WHOLE or (excess := estimate_tokens(text) - max_tokens) <= 0:
            break
        room = min(room, estimate_tokens(excerpt.text)) - excess - 1
    return text, excerpt


def fitted(build: Callable[[int], tuple[Json, Excerpt]], room: int, max_tokens: int) -> tuple[Json, Excerpt]:
    """It is built with less and less room until its JSON fits."""
    built: list[tuple[Json, Excerpt]] = []

    def value(less: int) -> Json:
        built[:] = [build(less)]
        return built[0][0]

    shrink_to_fit(value, room, max_tokens)
    return built[0]


def as_entry(url: str, reading: Reading, max_tokens: int) -> tuple[Json, Excerpt]:
    def build(room: int) -> tuple[Json, Excerpt]:
        text, excerpt = as_text(reading, max(room, 20))
        return {"url": url, "content": text}, excerpt

    return fitted(build, max_tokens - json_tokens({"url": url, "content": ""}), max_tokens)


def as_source(reading: Reading, max_tokens: int) -> tuple[str, Excerpt]:
    """Plain text for a language model, which cannot read on: with no match it gets the page in order."""
    matches = reading.matches if reading.matches and reading.matches.count else None
    excerpt = excerpt_of(replace(reading, matches=matches, resumable=False), PLAIN, max_tokens)
    return excerpt.text, excerpt


def as_json(reading: Reading, max_tokens: int) -> tuple[Json, Excerpt]:
    """For `trotline read --json`. The budget covers only the content."""
    excerpt = excerpt_of(reading, reading.markdown, max_tokens, with_outline=False)
    metadata = reading.page.document.metadata
    about = {"url": reading.page.url, "title": metadata.title}
    return about | reading.notices(excerpt).as_json() | {
        "content": excerpt.text,
        "metadata": metadata,
    }, excerpt
