"""What a schema comes to, once its references and its `allOf` are merged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from trotline.extract.openapi.nodes import Node, References, as_text
from trotline.extract.text import one_line

_DEEPEST = 40
_CHOICES = ("oneOf", "anyOf")
_STRUCTURE = frozenset(
    ["properties", "patternProperties", "additionalProperties", "items", "prefixItems", *_CHOICES]
)
ANNOTATIONS = ("description", "title", "example", "examples")


@dataclass(eq=False, slots=True)
class Shape:
    parts: list[Node] = field(default_factory=list)
    """A value must fit all of these objects. The outermost comes first."""
    sources: tuple[str, ...] = ()
    """The schemas at these pointers hold all of its fields, items and options."""
    members: dict[tuple[str, str], list[Node]] = field(default_factory=dict)
    """Each field has its keyword and its name, and the schemas that the parts give it."""
    items: tuple[Node, ...] = ()
    choices: tuple[tuple[str, list[Node]], ...] = ()
    unresolved: tuple[str, ...] = ()
    void: tuple[Node, ...] = ()
    """These keywords stand beside a `$ref`, in an edition in which that gives them no effect."""
    is_nullable: bool = False
    """It was a choice between null and the one schema that is among its parts."""

    def each(self, key: str) -> list[Node]:
        return [part.at(key) for part in self.parts if key in part.value]

    def first(self, key: str) -> str:
        for part in self.parts:
            if value := part.value.get(key):
                return as_text(value)
        return ""

    def required(self) -> list[str]:
        lists = (each.value for each in self.each("required") if isinstance(each.value, list))
        return [*dict.fromkeys([as_text(name) for names in lists for name in names])]

    def types(self) -> list[str] | None:
        """Gives those that every part allows, or None if no part names any. An empty name is any type."""
        allowed: list[str] | None = None
        adds_null = self.is_nullable
        for part in self.parts:
            named = part.value.get("type")
            is_nullable = True in (part.value.get("nullable"), part.value.get("x-nullable"))
            adds_null |= is_nullable and (named is None or part is self.parts[0])
            if named is not None:
                own = [
                    one_line(as_text(n)) or "null" for n in (named if isinstance(named, list) else [named])
                ]
                own += ["null"] * is_nullable
                allowed = own if allowed is None else _common(allowed, own)
        if allowed is None:
            return ["", "null"] if adds_null else None
        return [*dict.fromkeys(allowed + ["null"] * adds_null)]


def _common(one: list[str], other: list[str]) -> list[str]:
    """An integer is a number too."""
    both = [each for each in one if each in other or (each == "integer" and "number" in other)]
    return both + ["integer"] * ("number" in one and "integer" in other)


def _only_option(options: list[Node]) -> Node | None:
    """A choice is hardly one if all that it offers besides null is a single schema."""
    others = [each for each in options if each.value not in ({"type": "null"}, {"type": ["null"]})]
    return others[0] if len(others) == 1 else None


class Shapes:
    def __init__(self, references: References) -> None:
        self._references = references
        self._known: dict[tuple[str, ...], Shape] = {}

    def of(self, nodes: Sequence[Node]) -> Shape:
        if (key := tuple([node.pointer for node in nodes])) not in self._known:
            shape, seen = Shape(), set[str]()
            shape.sources = tuple([each for node in nodes for each in self._merge(node, shape, seen, 0)])
            self._known[key] = shape
        return self._known[key]

    def options(self, shape: Shape) -> list[Shape]:
        return [self.of([each]) for _, own in shape.choices for each in own]

    def _merge(self, node: Node, shape: Shape, seen: set[str], depth: int) -> list[str]:
        """Gives the source of the node's structure, which is not the node if that only wraps another."""
        if node.pointer in seen:
            return []
        if depth > _DEEPEST:
            shape.unresolved += (f"#{node.pointer}",)
            return []
        seen.add(node.pointer)
        if not isinstance(node.value, dict):  # No value fits `false`, and any value fits `true`.
            node = Node({"type": []} if node.value is False else {}, node.pointer)
        if "$ref" in node.value and len(node.value) > 1 and self._references.voids_siblings:
            kept = {key: value for key, value in node.value.items() if key in (*ANNOTATIONS, "$ref")}
            shape.void += (Node({k: v for k, v in node.value.items() if k not in kept}, node.pointer),)
            node = Node(kept, node.pointer)
        shape.parts.append(node)
        if _STRUCTURE.isdisjoint(node.value) and "$ref" not in node.value and "allOf" not in node.value:
            return []
        inner = [
            each for part in self._parts(node, shape) for each in self._merge(part, shape, seen, depth + 1)
        ]
        return [node.pointer] if _add_structure(node, shape) or len(inner) > 1 else inner

    def _parts(self, node: Node, shape: Shape) -> Iterator[Node]:
        if "$ref" in node.value:
            if target := self._references.target(node.text("$ref")):
                yield target
            else:
                shape.unresolved += (node.text("$ref"),)
        yield from _members(node, "allOf")
        for options in (_members(node, key) for key in _CHOICES):
            if only := _only_option(options):
                shape.is_nullable |= len(options) > 1 and not shape.each("type")
                yield only


def _members(node: Node, key: str) -> list[Node]:
    return node.at(key).members() if key in node.value else []


def _add_structure(node: Node, shape: Shape) -> bool:
    """Says whether the node has fields, items or options of its own."""
    value: dict[str, Any] = node.value
    members: list[tuple[tuple[str, str], Node]] = [
        ((key, name), schema)
        for key in ("properties", "patternProperties")
        if key in value
        for name, schema in node.at(key).entries()
    ]
    positions = _members(node, "prefixItems") or _members(node, "items")
    members += [(("prefixItems", str(n)), schema) for n, schema in enumerate(positions)]
    if isinstance(others := value.get("additionalProperties"), dict) and others:
        members.append((("additionalProperties", ""), node.at("additionalProperties")))
    for name, schema in members:
        shape.members.setdefault(name, []).append(schema)
    items = (node.at("items"),) if isinstance(value.get("items"), dict | bool) else ()
    choices = [(key, own) for key in _CHOICES if (own := _members(node, key)) and not _only_option(own)]
    shape.items, shape.choices = shape.items + items, (*shape.choices, *choices)
    return bool(members or items or choices)
