"""A tool as the line of Python that calls it from a program. Pure."""

import json
import keyword
from typing import TypeVar

from trotline.dispatch.program_value import wrapper_key
from trotline.paging.tokens import estimate_tokens, fit
from trotline_protocol.jsonrpc import Json

Kind = TypeVar("Kind")

_DEEPEST = 4
_MOST_MEMBERS = 40
_LONGEST_NOTE = 100
_LONGEST_DESCRIPTION = 400
_LEFT_OUT = "{} more did not fit. Pass a larger max_tokens."
_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


def signatures_within(tools: list[Json], notes: str, max_tokens: int) -> list[str]:
    """Whole signatures, as many as fit, and then any notes."""
    notes = notes[: fit(notes, max_tokens // 3)]
    room = max_tokens - estimate_tokens(notes + _LEFT_OUT)
    kept: list[str] = []
    for line in map(signature, tools):
        if (room := room - estimate_tokens(line) - 1) < 0:
            notes = f"{_LEFT_OUT.format(len(tools) - len(kept))} {notes}".strip()
            break
        kept.append(line)
    return list(filter(None, ["\n\n".join(kept), notes]))


def signature(tool: Json) -> str:
    schema, output = tool.get("inputSchema"), tool.get("outputSchema")
    required = _member(schema, "required", list) or []
    parameters, notes = [], []
    for name, shape in sorted(_properties(schema).items(), key=lambda pair: pair[0] not in required):
        default = (
            ""
            if name in required
            else f" = {_literal(shape['default']) if _has(shape, 'default') else '...'}"
        )
        plain = name if name.isidentifier() and not keyword.iskeyword(name) else f"**{json.dumps(name)}"
        parameters.append(f"{plain}: {_type(shape, schema, 0)}{default}")
        if note := _line(_member(shape, "description", str) or "", _LONGEST_NOTE):
            notes.append(f"{name}: {note}")
    value = _properties(output)[key] if (key := wrapper_key(output)) else output
    result = f" -> {_type(value, output, 0)}" if isinstance(output, dict) else ""
    hints = _member(tool, "annotations", dict) or {}
    is_read_only, is_harmless = hints.get("readOnlyHint") is True, hints.get("destructiveHint") is False
    marks = ["read-only"] if is_read_only else [] if is_harmless else ["destructive"]
    about = " ".join(
        [*(f"[{mark}]" for mark in marks), _line(tool.get("description", ""), _LONGEST_DESCRIPTION)]
    ).strip()
    comments = [f"  # {_line(each, _LONGEST_DESCRIPTION + 40)}" for each in (about, *notes) if each]
    return "\n".join([f"await call({', '.join([json.dumps(tool['name']), *parameters])}){result}", *comments])


def argument_names(tool: Json) -> str:
    schema = tool.get("inputSchema")
    required = _member(schema, "required", list) or []
    return " ".join(name + "?" * (name not in required) for name in _properties(schema))


def _type(shape: object, root: object, depth: int) -> str:
    if not isinstance(shape, dict) or depth > _DEEPEST:
        return "Any"
    if isinstance(reference := shape.get("$ref"), str):
        target = root
        for key in reference.split("/")[1:]:
            target = _member(target, key, dict)
        return _type(target if reference.startswith("#") else None, root, depth + 1)
    if choices := [shape["const"]] if "const" in shape else _member(shape, "enum", list):
        return " | ".join(
            [*map(_literal, choices[:_MOST_MEMBERS]), *["..."] * (len(choices) > _MOST_MEMBERS)]
        )
    options = next(filter(None, (_member(shape, key, list) for key in ("anyOf", "oneOf", "allOf"))), None)
    if isinstance(kind := shape.get("type"), list):
        options = [shape | {"type": each} for each in kind if isinstance(each, str)]
    if options and not _properties(shape):
        return " | ".join(dict.fromkeys(_type(each, root, depth + 1) for each in options[:8]))
    if kind == "array":
        return f"list[{_type(shape['items'], root, depth + 1)}]" if shape.get("items") else "list"
    if fields := list(_properties(shape).items()):
        required, most = _member(shape, "required", list) or [], _MOST_MEMBERS >> depth
        named = (
            f"{name}{'?' * (name not in required)}: {_type(each, root, depth + 1)}"
            for name, each in fields[:most]
        )
        return "{" + ", ".join([*named, *["..."] * (len(fields) > most)]) + "}"
    return "dict" if kind == "object" else _TYPES.get(str(kind), "Any")


def _properties(shape: object) -> Json:
    return _member(shape, "properties", dict) or {}


def _has(shape: object, key: str) -> bool:
    return isinstance(shape, dict) and key in shape


def _member(shape: object, key: str, kind: type[Kind]) -> Kind | None:
    return value if isinstance(shape, dict) and isinstance(value := shape.get(key), kind) else None


def _literal(value: object) -> str:
    return _line(json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value), 60)


def _line(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"
