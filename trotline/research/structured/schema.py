"""A JSON Schema, or Jiro's shorthand for one, as a bounded tree of fields."""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from trotline.failures import InvalidArgument

_MOST_CHARACTERS = 50_000
_MOST_FIELDS = 100
_MOST_STEPS = 2000
_DEEPEST = 8
_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_SHORT_TYPES = {"str": "string", "text": "string", "float": "number", "int": "integer", "bool": "boolean"}
_EXAMPLE = 'Give a JSON Schema, or a map such as {"name": {}, "price": "number"}'


@dataclass(frozen=True)
class Field:
    name: str
    type: str = "any"
    description: str = ""
    format: str = ""
    enum: tuple[Any, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    properties: tuple["Field", ...] = ()
    items: "Field | None" = None


def read_schema(given: dict[str, Any] | str) -> Field:
    try:
        text = given if isinstance(given, str) else json.dumps(given)
        if len(text) > _MOST_CHARACTERS:
            raise InvalidArgument(f"the schema is over {_MOST_CHARACTERS} characters", "Ask for fewer fields")
        schema = json.loads(text, object_hook=_refusing_remote)
        if not isinstance(schema, dict):
            raise InvalidArgument("the schema is not an object", _EXAMPLE)
        root = _Reader(schema).field("", schema, 0, ())
    except ValueError:
        raise InvalidArgument("the schema is not valid JSON", _EXAMPLE) from None
    except RecursionError:
        raise InvalidArgument("the schema is nested too deeply", "Flatten it") from None
    if not (root.items or root).properties:
        raise InvalidArgument("the schema names no fields", _EXAMPLE)
    return root


def _refusing_remote(node: dict[str, Any]) -> dict[str, Any]:
    if isinstance(reference := node.get("$ref"), str) and not reference.startswith("#"):
        raise InvalidArgument(
            f"the schema has a remote $ref, {reference[:80]!r}, and those are never followed",
            "Put the definition under $defs",
        )
    return node


class _Reader:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._fields = 0
        self._steps = 0

    def field(self, name: str, node: Any, depth: int, within: tuple[str, ...]) -> Field:
        if depth > _DEEPEST:
            raise InvalidArgument(f"the schema is over {_DEEPEST} levels deep", "Flatten it")
        node, within = self._flattened(_in_full(node, is_root=not depth), within)
        listed = node.get("type") if isinstance(node.get("type"), list) else [node.get("type")]
        kind = next((each for each in listed or () if each != "null"), "null")
        kind = kind or ("object" if "properties" in node else "array" if "items" in node else "any")
        if kind not in (*_TYPES, "any"):
            raise InvalidArgument(f"{name[:40]!r} has an unknown type", f"Use one of {', '.join(_TYPES)}")
        members = node.get("properties", {}) if kind == "object" else {}
        choices = [node["const"]] if "const" in node else node.get("enum", [])
        if not isinstance(members, dict) or not isinstance(choices, list):
            raise InvalidArgument(f"the properties or enum of {name[:40]!r} are malformed", _EXAMPLE)
        self._fields += len(members)
        if self._fields > _MOST_FIELDS or any(len(key) > 100 for key in members):
            raise InvalidArgument(
                f"the schema has over {_MOST_FIELDS} fields, or a name of over 100 characters", "Ask for less"
            )
        bounds = [node.get("minimum"), node.get("maximum")]
        minimum, maximum = (each if isinstance(each, int | float) else None for each in bounds)
        return Field(
            name,
            kind,
            str(node.get("description") or node.get("title") or "")[:300],
            str(node.get("format", "")),
            tuple(choices),
            minimum,
            maximum,
            tuple(self.field(key, inner, depth + 1, within) for key, inner in members.items()),
            self.field(name, node.get("items", {}), depth + 1, within) if kind == "array" else None,
        )

    def _flattened(self, node: Any, within: tuple[str, ...]) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Merges in references, `allOf`, and the first real choice of `anyOf` or `oneOf`."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise InvalidArgument("the schema's references expand too far", "Simplify it")
        if not isinstance(node, dict):
            return {}, within
        parts = list(node["allOf"]) if isinstance(node.get("allOf"), list) else []
        if isinstance(choices := node.get("anyOf") or node.get("oneOf"), list):
            parts += [each for each in choices if each != {"type": "null"}][:1]
        if isinstance(reference := node.get("$ref"), str):
            if reference in within:
                return {"type": "null"}, within
            parts.append(self._target(reference))
            within += (reference,)
        merged: dict[str, Any] = {}
        reached = within
        for part, followed in [*(self._flattened(each, within) for each in parts), (node, ())]:
            both = [each["properties"] for each in (merged, part) if isinstance(each.get("properties"), dict)]
            merged |= part | ({"properties": both[0] | both[1]} if len(both) == 2 else {})
            reached += followed
        return merged, tuple(dict.fromkeys(reached))

    def _target(self, reference: str) -> Any:
        node: Any = self._root
        for step in unquote(reference).split("/")[1:]:
            node = node.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
        if node is None or reference[:2] not in ("#", "#/"):
            raise InvalidArgument(f"$ref {reference[:80]!r} leads nowhere", "Define it under $defs")
        return node


def _in_full(node: Any, *, is_root: bool) -> dict[str, Any]:
    if isinstance(node, str):
        kind = _SHORT_TYPES.get(node.lower(), node.lower())
        if kind == "date":
            return {"type": "string", "format": "date"}
        return {"type": kind} if kind in _TYPES else {"description": node}
    if isinstance(node, list):
        return {"type": "array", "items": node[0] if node else {}}
    if not isinstance(node, dict) or not node:
        return {}
    return node if _is_schema(node, is_root=is_root) else {"properties": node}


def _is_schema(node: dict[str, Any], *, is_root: bool) -> bool:
    """Shorthand can have fields called type, title, description or items."""
    if {"$ref", "$schema", "$defs"} & node.keys() or any(
        isinstance(node.get(key), list) for key in ("allOf", "anyOf", "oneOf", "enum")
    ):
        return True
    kind = node.get("type")
    if is_root:
        return kind in ("object", "array") or (bool(node.get("properties")) and not isinstance(kind, dict))
    is_annotation = node.keys() <= {"description", "title", "format", "default"} and all(
        not isinstance(value, dict) and value not in _TYPES for value in node.values()
    )
    return (
        isinstance(kind, str | list) or is_annotation or bool({"properties", "items", "const"} & node.keys())
    )
