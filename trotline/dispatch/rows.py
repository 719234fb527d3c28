"""Puts SQL to the rows in a tool's result. It must run in a worker."""

import ast
import json
from contextlib import suppress
from typing import Any

from trotline.data.database import Database
from trotline.data.limits import Limits
from trotline.data.query import Answer, answer
from trotline.data.selection import select
from trotline.data.sources import document_database, json_database
from trotline.data.statement import named_extras
from trotline.extract.document import Body, Options
from trotline.extract.text import printable, read_text
from trotline.extract.values import load
from trotline.failures import NotFound, UnsupportedType
from trotline.paging.sections import Snapshot
from trotline.paging.text import brief

_MOST_WRAPPINGS = 3


def answer_from(whole: Snapshot, sql: str, jsonpath: str, limits: Limits) -> Answer:
    """A result may hold a status or some prose too, so the part with most rows is asked, and JSON first."""
    values = [_unwrapped(section.text) for section in whole.sections if section.kind != "block"]
    databases, problem, extras = [], None, named_extras(sql)
    for root in reversed([value for value in values if not isinstance(value, str)]):
        try:
            databases.append(
                json_database([root], select([root], "", jsonpath) if jsonpath else None, extras)
            )
        except NotFound as failure:
            problem = failure
    texts = [each for each in values if isinstance(each, str) and not each.startswith(("[", "{"))]
    if not (jsonpath or any(_most_rows(each) > 1 for each in databases)):
        documents = (read_text(Body(b"", "", "text", printable(text)), Options()) for text in texts)
        databases += filter(_most_rows, (document_database(each, "text", extras) for each in documents))
    if not (databases := [each for each in databases if each.entries]):
        start = brief(
            " ".join(section.text[:1000] for section in whole.sections[:3] if section.kind != "block"), 300
        )
        raise problem or NotFound(
            f"the result has no rows of JSON{' or CSV' * (not jsonpath)}", f"It begins: {start}"
        )
    return answer(max(databases, key=_most_rows), sql, limits)


def _most_rows(database: Database) -> int:
    return max((entry.row_count for entry in database.entries), default=0)


def _unwrapped(value: Any) -> Any:
    """A server may give a file's text inside JSON, and that text may be JSON again."""
    for _ in range(_MOST_WRAPPINGS):
        match value := _parsed(value) if isinstance(value, str) else value:
            case {"contents": [{"text": str(text)}]}:
                value = text
            case {"content": str(text), **others} | {"result": str(text), **others} if not others:
                value = text
            case _:
                break
    return value


def _parsed(text: str) -> Any:
    """Some servers print their rows as Python does."""
    if (text := text.strip().removeprefix("\ufeff"))[:1] in ("[", "{"):
        with suppress(UnsupportedType):
            return load(text, "json")
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            rows = ast.literal_eval(text)
            if isinstance(rows, list):  # A cursor's tuples have no header.
                rows = [
                    {f"c{n}": v for n, v in enumerate(row, 1)} if isinstance(row, tuple) else row
                    for row in rows
                ]
            return load(json.dumps(rows), "json")
    return text
