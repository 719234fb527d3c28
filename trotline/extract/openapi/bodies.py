"""An operation's request body and its responses."""

from collections.abc import Iterator
from typing import NamedTuple

from trotline.document.blocks import Block
from trotline.document.text import Text, joined
from trotline.extract.openapi.context import Context, line
from trotline.extract.openapi.facts import other_facts
from trotline.extract.openapi.fields import table_of
from trotline.extract.openapi.nodes import Node
from trotline.extract.openapi.parameters import rows_of
from trotline.extract.openapi.prose import listed
from trotline.extract.text import one_line

FIELD_COLUMNS = ("Field", "Type", "Description")
_REQUEST_ROOM, _RESPONSE_ROOM, _ERROR_ROOM = 60, 30, 10
_OF_CONTENT = ("schema", "itemSchema", "example", "examples", "description")
_OF_A_RESPONSE = ("summary", "description", "content", "headers", "schema", "examples", "$ref")


class _Content(NamedTuple):
    label: Text
    """It has the media types, and the type of the whole."""
    rows: list[tuple[str, Text, Text]]
    description: Text


def request_blocks(context: Context, operation: Node, parameters: list[Node]) -> Iterator[Block]:
    """Swagger 2.0 has the body among the parameters."""
    body = next((each for each in parameters if each.text("in") == "body"), operation.at("requestBody"))
    body, media_types = context.references.resolved(body), _media_types(context, operation, "consumes")
    if "$ref" in body.fields:
        yield line("Request body: ", context.references.unresolved(body.text("$ref")))
    elif body.fields:
        name = "Request body (required)" if body.fields.get("required") is True else "Request body"
        description = body.text("description")
        contents = _contents(context, body, media_types, operation.pointer, _REQUEST_ROOM)
        for content in contents or [_Content(Text("of any type"), [], Text())]:
            yield line(name, ", ", content.label, ":" if content.rows else "")
            yield from [table_of(FIELD_COLUMNS, content.rows)] if content.rows else []
            if content.description.words and content.description != context.prose.cell(description):
                yield line(content.description)
        yield from context.prose.blocks(description)
    elif media_types and any(each.text("in") == "formData" for each in parameters):
        yield line(f"The form is sent as {media_types}.")


def response_blocks(context: Context, operation: Node) -> Iterator[Block]:
    """Responses that have the same fields or headers share one table of them."""
    rows, home = list[tuple[str, Text, Text]](), operation.pointer
    bodies: dict[tuple[tuple[str, Text, Text], ...], list[str]] = {}
    headers: dict[tuple[str, Text, Text], list[str]] = {}
    for key, each in operation.at("responses").entries(with_extensions=False):
        status, response = one_line(key), context.references.resolved(each)
        room = _RESPONSE_ROOM if status.startswith("2") else _ERROR_ROOM
        contents = _contents(context, response, _media_types(context, operation, "produces"), home, room)
        texts: list[Text | str] = [response.line("summary"), context.prose.cell(response.text("description"))]
        labels = [content.label for content in contents] + other_facts(response, _OF_A_RESPONSE)
        if "$ref" in response.fields:
            labels.append(context.references.unresolved(response.text("$ref")))
        texts += [each.description for each in contents if not each.rows and each.description not in texts]
        rows.append((status, listed(texts, " "), listed(labels, "\n")))
        for content in (content for content in contents if content.rows):
            media_type = content.label.words.partition(": ")[0] * (len(contents) > 1)
            bodies.setdefault(tuple(content.rows), []).append(f"{status} {media_type}".strip())
        for name, header in response.at("headers").entries():
            for row in rows_of(context, one_line(name), context.references.resolved(header), home):
                headers.setdefault(row, []).append(status)
    if rows:
        yield from (line("Responses:"), table_of(("Status", "Description", "Body"), rows))
    for fields, statuses in bodies.items():
        yield from (line(f"Fields of response {', '.join(statuses)}:"), table_of(FIELD_COLUMNS, fields))
    if headers:
        listing = [(row[0], ", ".join(statuses), *row[1:]) for row, statuses in headers.items()]
        yield from (line("Response headers:"), table_of(("Header", "Status", "Type", "Description"), listing))


def _media_types(context: Context, operation: Node, key: str) -> str:
    return ", ".join((operation if key in operation.fields else context.root).lines(key))


def _contents(context: Context, holder: Node, media_types: str, home: str, room: int) -> list[_Content]:
    """Media types that have the same schema come together. Swagger 2.0 has one schema for `media_types`."""
    entries = [(one_line(name), context.references.resolved(c)) for name, c in holder.at("content").entries()]
    if "schema" in holder.fields:
        entries.append((media_types, Node({"schema": holder.value["schema"]}, holder.pointer)))
    groups: list[tuple[list[str], Node, object]] = []
    for name, content in entries:
        key = {k: v for k, v in content.fields.items() if k not in ("example", "examples")}
        if names := next((names for names, _, other in groups if other == key), None):
            names.append(name)
        else:
            groups.append(([name], content, key))
    return [each for names, content, _ in groups for each in _described(context, names, content, home, room)]


def _described(context: Context, names: list[str], content: Node, home: str, room: int) -> Iterator[_Content]:
    facts, keys = other_facts(content, _OF_CONTENT), [key for key in _OF_CONTENT[:2] if key in content.fields]
    if "$ref" in content.fields:
        facts = [context.references.unresolved(content.text("$ref"))]
    own = context.prose.cell(content.text("description"))
    if not keys:
        yield _Content(listed([", ".join(names), *facts], "; "), [], own)
    for key in keys:
        shape = context.shapes.of([content.at(key)])
        rows = context.fields.rows(shape, home, room)
        label = context.labels.of(shape, home, is_open=bool(rows))
        label = joined(["each item is ", label]) if key == "itemSchema" else label
        label = listed([", ".join(names), listed([label, *facts], "; ")], ": ")
        yield _Content(label, rows, listed([own, context.fields.description(shape, home)], " "))
