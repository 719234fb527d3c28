"""A specification as a document: an overview, the operations under their tags, and the named schemas."""

import re
from collections.abc import Iterator

from trotline.document.blocks import Block, Heading, remark
from trotline.document.text import joined
from trotline.extract.document import Body, Document, Metadata, Options
from trotline.extract.openapi.access import scheme_blocks, server_blocks
from trotline.extract.openapi.bodies import FIELD_COLUMNS
from trotline.extract.openapi.context import Context, line
from trotline.extract.openapi.facts import other_facts
from trotline.extract.openapi.fields import table_of
from trotline.extract.openapi.nodes import Node
from trotline.extract.openapi.operations import (
    documentation_link,
    heading_of,
    operation_blocks,
    operations_in,
)
from trotline.extract.text import one_line
from trotline.extract.values import dump

_HOW_TO_READ = (
    'For one operation, pass a query such as "GET /path" or its operationId. Long examples, XML names, '
    "x- extensions and unused components are left out. A JSON Pointer as the fragment, such as #/info, "
    "gives any part as it was written."
)


def read_openapi(body: Body, options: Options) -> Document:
    context = Context(body.value, body.url)
    root = context.root
    title = root.at("info").line("title") or "API"
    # Operations come first here, so that no other heading takes their fragments.
    groups = _operations_by_tag(context)
    count = sum(isinstance(each, Heading) and each.level == 3 for own in groups.values() for each in own)
    webhooks = [*_sections(context, root.at("webhooks")), *_sections(context, root.at("x-webhooks"))]
    blocks = [*_overview(context, title, count), *scheme_blocks(context)]
    tags = {tag.line("name"): tag for tag in root.at("tags").members()}
    for name in dict.fromkeys([*tags, *groups]):
        blocks += _tag(context, name, tags.get(name, Node({})), groups.get(name, []))
    if webhooks:
        blocks += [context.anchors.heading("Webhooks", 2), *webhooks]
    if context.schemas:
        blocks.append(context.anchors.heading("Schemas", 2))
    for name, schema in context.schemas:
        blocks += _schema(context, name, schema)
    warnings = []
    if files := len(context.references.other_files):
        others = "another file" if files == 1 else f"{files} other files"
        warnings.append(f"References to {others} were not followed. Each is given with its address.")
    return Document(
        metadata=Metadata(title=title),
        blocks=tuple(blocks),
        warnings=tuple(warnings),
        data=dump(body.value),
        is_api=True,
    )


def _operations_by_tag(context: Context) -> dict[str, list[Block]]:
    """An operation stands under the first of its tags."""
    groups: dict[str, list[Block]] = {}
    for key in ("paths", "x-ms-paths"):
        for operation in operations_in(context, context.root.at(key)):
            own = groups.setdefault(next(iter(operation.node.lines("tags")), ""), [])
            own += [heading_of(context, operation), *operation_blocks(context, operation)]
    if "$ref" in (paths := context.root.at("paths")).fields:
        groups.setdefault("", []).insert(0, line(context.references.unresolved(paths.text("$ref"))))
    return groups


def _sections(context: Context, webhooks: Node) -> Iterator[Block]:
    for operation in operations_in(context, webhooks, "webhook"):
        yield from (heading_of(context, operation), *operation_blocks(context, operation))


def _overview(context: Context, title: str, count: int) -> Iterator[Block]:
    def section(heading: Heading) -> Heading:
        alias = "section/" + re.sub(r"\s+", "-", heading.text.words)
        return context.anchors.heading(heading.text, min(heading.level + 1, 6), alias)

    info = context.root.at("info")
    version = f"Version {info.line('version')}, in " if info.line("version") else ""
    yield context.anchors.heading(title, 1)
    yield line(f"{version}{context.references.edition}, with {count:,} operation{'s' * (count != 1)}.")
    yield remark(_HOW_TO_READ)
    yield from server_blocks(context, context.root)
    if facts := other_facts(info, ("title", "version", "description", "summary")):
        yield line(joined(facts, "; "))
    yield from documentation_link(context, context.root)
    yield from context.prose.blocks(info.text("summary"))
    yield from context.prose.blocks(info.text("description"), section)


def _tag(context: Context, name: str, tag: Node, operations: list[Block]) -> list[Block]:
    about = [*context.prose.blocks(tag.text("description")), *documentation_link(context, tag)]
    if facts := other_facts(tag, ("name", "description", "externalDocs")):
        about.append(line(joined(facts, "; ")))
    if not (about or operations):
        return []
    aliases = ["tag/" + re.sub(r"\s+", "-", name), f"/{name}"] if name else []
    return [context.anchors.heading(name or "Operations", 2, *aliases), *about, *operations]


def _schema(context: Context, name: str, node: Node) -> Iterator[Block]:
    shape, home = context.shapes.of([node]), node.pointer
    rows = context.fields.rows(shape, home, 0)
    yield context.anchors.heading(one_line(name), 3, name=context.schema_anchors[home])
    yield from context.prose.blocks(shape.first("description"))
    yield line("Schema: ", context.labels.of(shape, home, is_open=bool(rows)), ":" if rows else "")
    yield from [table_of(FIELD_COLUMNS, rows)] if rows else []
