"""What the asker has a worker do: build a page's database, query it, or select from its JSON. Pure."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from trotline.data.database import Database
from trotline.data.json_search import matching
from trotline.data.limits import Limits
from trotline.data.pointer import shape_of
from trotline.data.query import Answer, answer
from trotline.data.selection import select
from trotline.data.sources import document_database, json_database
from trotline.data.statement import named_extras
from trotline.data.writing import as_blocks, as_csv
from trotline.document.blocks import Block, Code, Lines, code_block
from trotline.document.text import Text
from trotline.extract.document import Document
from trotline.extract.text import printable
from trotline.extract.values import SYNTAXES, dump, load
from trotline.failures import NotFound, UnsupportedType
from trotline.reader.page import Answered, Page
from trotline.reader.question import Exported, Question
from trotline.workers.wire import pack

_GOES_ON = "The listing goes on, and its later pages are not counted. Pass follow, or a larger one."


class _Prepared(msgspec.Struct, frozen=True):
    database: Database
    next_page: str


def prepare(page: Page, question: Question) -> msgspec.Raw:
    """The server keeps the result and passes it on, and never decodes it."""
    with _no_collection():
        extras = named_extras(question.sql)
        if question.jsonpath or question.pointer or page.form in SYNTAXES:
            roots = _roots(page)
            selection = (
                select(roots, question.pointer, question.jsonpath)
                if question.jsonpath or question.pointer
                else None
            )
            database = json_database(roots, selection, extras)
        else:
            database = document_database(page.document, page.form, extras)
    if not database.entries:
        step = "Read it without sql" + (", or try target_selector=body" if page.is_html else "")
        raise NotFound(f"there is no table to query. {' '.join(page.summary.warnings)}".strip(), step)
    # As one string of bytes it is skipped at once, where its tables would have to be walked.
    return msgspec.Raw(pack(pack(_Prepared(database, page.document.next_page))))


@contextmanager
def _no_collection() -> Iterator[None]:
    """Millions of new rows would set off collections that find nothing, in time that is more than linear."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def answer_page(prepared: msgspec.Raw, question: Question, limits: Limits, page: Page) -> Page:
    """The page need not hold its document."""
    found, next_page = _answer(prepared, question, limits)
    answered = Answered(question.checksum, "row" if found.columns else "", len(found.rows))
    return _holding(page, "sql", as_blocks(found), found.notes, next_page, answered)


def export_rows(
    prepared: msgspec.Raw, question: Question, limits: Limits, form: Literal["json", "csv"]
) -> Exported:
    found = _answer(prepared, question, limits)[0]
    if form == "csv":
        return Exported(*as_csv(found))
    return Exported(dump(found.records() if found.columns else found.schema), found.notes)


def _answer(prepared: msgspec.Raw, question: Question, limits: Limits) -> tuple[Answer, str]:
    parts = msgspec.msgpack.decode(msgspec.msgpack.decode(prepared, type=memoryview), type=_Prepared)
    found = answer(parts.database, question.sql, limits)
    return found._replace(notes=[_GOES_ON] * bool(parts.next_page) + found.notes), parts.next_page


def selection_page(page: Page, question: Question) -> Page:
    selection = select(_roots(page), question.pointer, question.jsonpath)
    nodes, notes, next_page = selection.nodes, selection.notes, page.document.next_page
    if not question.query:
        text, answered = printable(dump(selection.value)), Answered(question.checksum, "value", len(nodes))
        return _holding(page, "jsonpath", (code_block(text, "json"),), notes, next_page, answered)
    lines, are_closest = matching(nodes, question.query)
    if nodes and are_closest:
        outline = f"Nothing matches the query. {nodes[0].path} {shape_of(nodes[0].value)}."
        notes.append("No value has every word, so these are the closest." if lines else outline)
    blocks = tuple(Lines(Text(printable(line))) for line in lines)
    return _holding(
        page, "values", blocks, notes, next_page, Answered(question.checksum, "value", len(lines))
    )


def export_value(page: Page, question: Question) -> Exported:
    selection = select(_roots(page), question.pointer, question.jsonpath)
    return Exported(dump(selection.value), [_GOES_ON] * bool(page.document.next_page) + selection.notes)


def _holding(
    page: Page, form: str, blocks: tuple[Block, ...], notes: list[str], next_page: str, answered: Answered
) -> Page:
    summary = page.summary
    document = Document(
        metadata=summary.metadata, blocks=blocks, warnings=(*summary.warnings, *notes), next_page=next_page
    )
    return replace(page.holding(document), form=form, answered=answered)


def _roots(page: Page) -> list[Any]:
    """A document has one, unless it is made of several pages of a listing."""
    document = page.document
    if document.data:
        return [load(document.data, "json")]
    if page.form not in SYNTAXES:
        raise UnsupportedType(
            "jsonpath needs a JSON or YAML document, and this is neither", "Use query or sql"
        )
    return [load(f"{block.text.words}\n", page.form) for block in document.blocks if isinstance(block, Code)]
