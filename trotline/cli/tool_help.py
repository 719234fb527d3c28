"""Writes a tool's definition as the text of `trotline call TOOL --help`."""

import json
import textwrap
from collections.abc import Iterator

from trotline.gateway.schemas import portable
from trotline_protocol.jsonrpc import Json

_DEEPEST = 4
_BOUNDS = {"default": "default", "minimum": "at least", "maximum": "at most", "format": "format"}


def tool_help(definition: Json) -> str:
    """A child's schema may hold anything, so no shape is relied on."""
    schema = portable(definition["inputSchema"])
    arguments = "\n".join(_arguments(schema, 1))
    required = ", ".join(f"{_json(name)}: …" for name in _list(schema.get("required")))
    parts = (
        f"usage: trotline call {definition['name']} '{{{required}}}'",
        definition.get("description", "").strip(),
        f"arguments:\n{arguments}" if arguments else "Its schema describes no arguments.",
        "Add --json for the whole schema.",
    )
    return "\n\n".join(filter(None, parts))


def _arguments(schema: Json, depth: int) -> Iterator[str]:
    required, margin = _list(schema.get("required")), "    " * depth
    properties = _table(schema.get("properties"))
    for name in (*properties, *(each for each in map(str, required) if each not in properties)):
        field = _table(properties.get(name))
        facts = [_type(field), *["required"] * (name in required)]
        facts += [f"{words} {_json(field[key])}" for key, words in _BOUNDS.items() if key in field]
        yield f"{margin[2:]}{name} ({', '.join(facts)})"
        if description := str(field.get("description") or "").strip():
            yield textwrap.indent(description, margin)
        for shape in _branches(field) if depth < _DEEPEST else ():
            yield from _arguments(_table(shape.get("items")) or shape, depth + 1)


def _branches(field: Json) -> list[Json]:
    return [*map(_table, _list(field.get("anyOf") or field.get("oneOf")))] or [field]


def _type(field: Json) -> str:
    if (branches := _branches(field)) != [field]:
        return " or ".join(dict.fromkeys(map(_type, branches)))
    if choices := _list(field.get("enum")) or [field.get("const")] * ("const" in field):
        return " | ".join(map(_json, choices))
    if items := _table(field.get("items")):
        return f"array of {_type(items)}"
    return " or ".join(map(str, _list(field.get("type")))) or str(field.get("type", "any"))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []
