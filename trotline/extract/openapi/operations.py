"""The section of one operation. What a caller must send comes first, so that a small budget has it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trotline.document.blocks import Block, Heading, remark
from trotline.document.text import Text, joined, marked
from trotline.extract.openapi.access import security_of, server_blocks
from trotline.extract.openapi.bodies import request_blocks, response_blocks
from trotline.extract.openapi.context import Context, line
from trotline.extract.openapi.facts import other_facts
from trotline.extract.openapi.nodes import Node, fragment_of, link_to
from trotline.extract.openapi.parameters import parameter_blocks, parameters_of
from trotline.extract.openapi.prose import listed
from trotline.extract.text import one_line

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_SHORT_DESCRIPTION = 200
_SHOWN = frozenset(
    """tags summary description externalDocs operationId parameters requestBody responses callbacks deprecated
    security servers consumes produces schemes""".split()  # noqa: SIM905
)


class Operation(NamedTuple):
    title: str
    path: Node
    node: Node
    """If a reference to the path's operations could not be followed, this has that reference."""
    is_incoming: bool
    """The API makes this request, so its own servers and security do not apply."""


def operations_in(context: Context, paths: Node, kind: str = "") -> Iterator[Operation]:
    """`kind` is "webhook" or names a callback."""
    for key, item in paths.entries(with_extensions=kind == "webhook"):
        target = context.references.resolved(item)
        name = f"{one_line(key)} ({kind})" if kind else one_line(key)
        holders = [item, target] if target.pointer != item.pointer else [item]
        shared = next((each for each in holders if "parameters" in each.fields), target)
        path = Node(target.fields | item.fields, shared.pointer)
        if "$ref" in target.fields:
            yield Operation(name, Node({}), Node({"$ref": target.value["$ref"]}, item.pointer), bool(kind))
        for holder in holders:
            methods = [(key.upper(), node) for key, node in holder.entries() if key.lower() in _METHODS]
            for method, node in (*methods, *holder.at("additionalOperations").entries()):
                node = context.references.resolved(node)
                yield Operation(f"{one_line(method)} {name}", path, node, bool(kind))


def heading_of(context: Context, operation: Operation, level: int = 3) -> Heading:
    """Redoc, Swagger UI and Stoplight Elements each have their own fragment for an operation."""
    identity = operation.node.line("operationId")
    aliases = [identity, f"operation/{identity}", f"/operations/{identity}"] if identity else []
    for tag in operation.node.lines("tags") or ["default"]:
        in_redoc = "tag/" + re.sub(r"\s+", "-", tag)
        aliases += [f"{in_redoc}/operation/{identity}", f"/{tag}/{identity}"] if identity else []
        aliases += [] if identity else [in_redoc + operation.node.pointer]
    return context.anchors.heading(operation.title, level, *aliases)


def operation_blocks(context: Context, operation: Operation, *, is_callback: bool = False) -> Iterator[Block]:
    path, node = operation.path, operation.node
    if "$ref" in node.fields:
        yield line("Not read: ", context.references.unresolved(node.text("$ref")))
        return
    if (summary := _summary(context, operation)).words:
        yield line(summary)
    descriptions = [*dict.fromkeys([node.text("description"), path.text("description")])]
    descriptions = [each for each in descriptions if each.strip() != node.text("summary").strip()]
    described = [block for each in descriptions for block in context.prose.blocks(each)]
    is_short = sum(map(len, descriptions)) <= _SHORT_DESCRIPTION
    yield from described if is_short else []
    if own := next((each for each in (node, path) if each.fields.keys() & {"servers", "schemes"}), None):
        yield from server_blocks(context, own)
    parameters = parameters_of(context, path, node)
    yield from parameter_blocks(context, [p for p in parameters if p.text("in") != "body"], node.pointer)
    yield from request_blocks(context, node, parameters)
    yield from [line("Description:"), *described] if described and not is_short else []
    yield from response_blocks(context, node)
    yield from documentation_link(context, node)
    if _leaves_out(node.value, 5):
        yield remark(f"Examples and extensions are left out; read {fragment_of(node.pointer)}")
    if is_callback and "callbacks" in node.fields:
        yield line("It has ", link_to(node.at("callbacks").pointer, "callbacks of its own"), ".")
    for name, each in () if is_callback else node.at("callbacks").entries():
        if "$ref" in (callback := context.references.resolved(each)).fields:
            yield line(f"Callback {one_line(name)}: ", context.references.unresolved(callback.text("$ref")))
            continue
        for inner in operations_in(context, callback, f"callback {one_line(name)}"):
            yield heading_of(context, inner, 4)
            yield from operation_blocks(context, inner, is_callback=True)


def _summary(context: Context, operation: Operation) -> Text:
    node = operation.node
    summary, identity, tags = node.line("summary"), node.line("operationId"), node.lines("tags")
    summary = summary or operation.path.line("summary")
    has_security = "security" in node.fields or not operation.is_incoming
    parts: list[Text | str] = [
        "Deprecated." * (node.fields.get("deprecated") is True),
        summary + "." * summary[-1:].isalnum(),
        joined(["operationId ", marked("code", identity), "."]) if identity else "",
        security_of(context, node) * has_security,
        f"Tags: {', '.join(tags)}." * (len(tags) > 1),
        joined(other_facts(node, _SHOWN), "; "),
    ]
    return listed(parts, " ")


def documentation_link(context: Context, holder: Node) -> list[Block]:
    documentation = holder.at("externalDocs")
    if not (address := documentation.line("url")):
        return []
    words = documentation.line("description") or "Documentation"
    return [line(marked("link", words, context.references.address(address)))]


def _leaves_out(value: object, depth: int) -> bool:
    """Looks for examples and extensions as far down as a response's content."""
    if not depth or not isinstance(value, dict):
        return False
    is_left_out = any(key in ("example", "examples") or key.startswith("x-") for key in value)
    return is_left_out or any(_leaves_out(each, depth - 1) for each in value.values())
