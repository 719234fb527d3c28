"""Puts SQL to the rows in a tool's result. It must run in a worker."""

import ast
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from trotline.data.database import Database
from trotline.data.json_path import find_all
from trotline.data.limits import Limits
from trotline.data.query import Answer, answer
from trotline.data.sources import document_database, json_database
from trotline.data.statement import named_extras
from trotline.extract.document import Body, Options
from trotline.extract.text import printable, read_text
from trotline.extract.values import load
from trotline.failures import NotFound, UnsupportedType
from trotline.paging.sections import Snapshot

_MOST_WRAPPINGS = 3


def answer_from(whole: Snapshot, sql: str, jsonpath: str, limits: Limits) -> Answer:
    """Structured content comes last among the sections, and is the surer source where there are two."""
    texts = [section.text for section in whole.sections if section.kind != "block"]
    for text in reversed(texts):
        if (database := _database(_unwrapped(text), jsonpath, named_extras(sql))).entries:
            return answer(database, sql, limits)
    where = "in what jsonpath selects" if jsonpath else "in the result"
    raise NotFound(f"there are no rows of JSON or CSV {where}", "Read it without sql")


def _database(value: Any, jsonpath: str, extras: Sequence[str]) -> Database:
    if isinstance(value, str):
        return document_database(
            read_text(Body(b"", "", "text", printable(value)), Options()), "text", extras
        )
    if jsonpath:
        found = find_all(jsonpath, value)
        return json_database(found.values, jsonpath, extras, are_rows=not found.singular)
    return json_database([value], "$", extras)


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
            return load(json.dumps(ast.literal_eval(text)), "json")
    return text
