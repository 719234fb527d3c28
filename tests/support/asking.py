"""Puts SQL to a document without a server."""

import csv
import io

from trotline.data.limits import Limits
from trotline.data.query import answer
from trotline.data.selection import select
from trotline.data.sources import document_database, json_database
from trotline.data.statement import named_extras
from trotline.extract.content import recognise
from trotline.extract.document import Options
from trotline.extract.values import load

LIMITS = Limits(30, 1 << 40, 500)


def as_csv(rows):
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


def ask(content, sql, kind="csv", limits=LIMITS, path=""):
    """The content is rows, or a document of that kind."""
    content = as_csv(content) if isinstance(content, list) else content
    if kind == "json":
        roots = [load(content, "json")]
        selection = select(roots, "", path) if path else None
        return answer(json_database(roots, selection, named_extras(sql)), sql, limits)
    data = content if isinstance(content, bytes) else content.encode()
    form, body = recognise(data, f"text/{kind}; charset=utf-8", "https://example.com/", 1 << 30)
    return answer(document_database(form.read(body, Options()), form.name, named_extras(sql)), sql, limits)


def html_table(*rows):
    """Each row is its markup, without `tr`."""
    return f"<main><table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table></main>"
