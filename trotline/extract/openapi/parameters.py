"""An operation's parameters, and the headers of its responses."""

from collections.abc import Iterator

from trotline.document.blocks import Block, Item, List
from trotline.document.text import Text, joined, marked
from trotline.extract.openapi.context import Context, line
from trotline.extract.openapi.facts import example_in, other_facts
from trotline.extract.openapi.fields import table_of
from trotline.extract.openapi.nodes import Node
from trotline.extract.openapi.prose import listed

_ROOM = 20
_LONGEST_DESCRIPTIONS = 500
"""With more characters of them, they follow the table, so that a small budget still has every parameter."""
_SHOWN = ("name", "in", "description", "required", "schema", "content", "example", "examples", "summary")


def parameters_of(context: Context, path: Node, operation: Node) -> list[Node]:
    """The operation's own take the place of those that its path has under the same name."""
    found: dict[tuple[str, str], Node] = {}
    for each in (*path.at("parameters").members(), *operation.at("parameters").members()):
        node = context.references.resolved(each)
        found[node.text("name") or node.pointer, node.text("in")] = node
    return [*found.values()]


def parameter_blocks(context: Context, parameters: list[Node], home: str) -> list[Block]:
    rows = [
        (name, node.line("in"), label, description)
        for node in parameters
        for name, label, description in rows_of(context, node.line("name"), node, home)
    ]
    if not rows:
        return []
    header = ("Name", "In", "Type", "Description")
    if sum(len(row[3].words) for row in rows) <= _LONGEST_DESCRIPTIONS:
        return [line("Parameters:"), table_of(header, rows)]
    notes = [Item((line(marked("code", name), ": ", text),)) for name, _, _, text in rows if text.words]
    table = table_of(header[:3], [row[:3] for row in rows])
    return [line("Parameters:"), table, line("What the parameters mean:"), List(tuple(notes))]


def rows_of(context: Context, name: str, node: Node, home: str) -> Iterator[tuple[str, Text, Text]]:
    """Gives the row of a parameter or a header, and those of its fields."""
    if "$ref" in node.fields:
        yield name or "?", context.references.unresolved(node.text("$ref")), Text()
        return
    media_type, content = next(node.at("content").entries(), ("", node))
    schema, facts = context.references.resolved(content).at("schema"), other_facts(node, _SHOWN)
    if schema.value is None and not media_type:  # In Swagger 2.0 a parameter is its own schema.
        schema, facts = Node({k: v for k, v in node.fields.items() if k not in _SHOWN}, node.pointer), []
    shape = context.shapes.of([schema])
    inner = context.fields.rows(shape, home, _ROOM, name)
    is_required = node.fields.get("required") is True or node.text("in") == "path"
    label = context.labels.of(shape, home, is_open=bool(inner), is_required=is_required)
    own, of_schema = (
        context.prose.cell(node.text("description")),
        context.fields.description(shape, home, name),
    )
    description = listed([own, Text() if of_schema.words in own.words else of_schema], " ")
    if of_schema.words.startswith(own.words):
        description = of_schema
    example = example_in(node)
    yield (
        name,
        listed([label, *facts, joined(["as ", media_type]) if media_type else ""], "; "),
        listed([description, example * (example not in description.words)], " "),
    )
    yield from inner
