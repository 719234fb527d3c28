"""What a schema comes to, once its references and its `allOf` are merged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from trotline.extract.openapi.nodes import Node, References, as_text
from trotline.extract.text import one_line

_DEEPEST = 40
_CHOICES = ("oneOf", "anyOf")
_STRUCTURE = ("properties", "patternProperties", "additionalProperties", "items", "prefixItems", *_CHOICES)
_ANNOTATIONS = ("description", "title", "example", "examples")


@dataclass(eq=False, slots=True)
class Shape:
    parts: list[Node] = field(default_factory=list)
    """A value must fit all of these. The outermost comes first."""
    sources: list[str] = field(default_factory=list)
    """The schemas at these pointers hold all of its fields, items and options."""
    unresolved: list[str] = field(default_factory=list)
    void: list[Node] = field(default_factory=list)
    """These keywords stand beside a `$ref`, in an edition in which that gives them no effect."""
    is_nullable: bool = False
    """It was a choice between null and the one schema that is among its parts."""

    def each(self, key: str) -> list[Node]:
        return [part.at(key) for part in self.parts if key in part.fields]

    def first(self, key: str) -> str:
        return next((as_text(part.value[key]) for part in self.parts if part.fields.get(key)), "")

    @property
    def required(self) -> list[str]:
        return [*dict.fromkeys(name for part in self.parts for name in part.lines("required"))]

    @property
    def choices(self) -> list[tuple[str, list[Node]]]:
        found = ((key, each.members()) for key in _CHOICES for each in self.each(key))
        return [(key, options) for key, options in found if options and not _all_but_null(options)]

    @property
    def items(self) -> list[Node]:
        return [each for each in self.each("items") if isinstance(each.value, dict | bool)]

    @property
    def types(self) -> list[str] | None:
        """Gives those that every part allows, or None if no part names any."""
        allowed: list[str] | None = None
        adds_null = self.is_nullable
        for part in self.parts:
            named = part.fields.get("type")
            own = [one_line(as_text(each) or "null") for each in named] if isinstance(named, list) else []
            own = own or [part.line("type")] * bool(named)
            is_nullable = True in (part.fields.get("nullable"), part.fields.get("x-nullable"))
            adds_null |= is_nullable and (not own or part is self.parts[0])
            if own or part.value is False:
                own += ["null"] * is_nullable
                allowed = own if allowed is None else _common(allowed, own)
        if allowed is None:
            return ["", "null"] if adds_null else None
        return [*dict.fromkeys(allowed + ["null"] * adds_null)]

    def members(self) -> dict[tuple[str, str], list[Node]]:
        """Each field has its keyword and its name, and the schemas that the parts give it."""
        found: dict[tuple[str, str], list[Node]] = {}
        for part in self.parts:
            for key in ("properties", "patternProperties"):
                for name, schema in part.at(key).entries() if key in part.fields else ():
                    found.setdefault((key, name), []).append(schema)
            for key in ("prefixItems", "items"):
                for n, schema in enumerate(part.at(key).members() if key in part.fields else ()):
                    found.setdefault(("prefixItems", str(n)), []).append(schema)
        if others := [each for each in self.each("additionalProperties") if each.fields]:
            found["additionalProperties", ""] = others
        return found


def _common(one: list[str], other: list[str]) -> list[str]:
    """An integer is a number too."""
    both = [each for each in one if each in other or (each == "integer" and "number" in other)]
    return both + ["integer"] * ("number" in one and "integer" in other)


def _all_but_null(options: list[Node]) -> Node | None:
    """Gives the other of two options, if one is only null."""
    others = [each for each in options if each.value not in ({"type": "null"}, {"type": ["null"]})]
    return others[0] if len(others) == 1 and len(options) == 2 else None


class Shapes:
    def __init__(self, references: References) -> None:
        self._references = references
        self._known: dict[tuple[str, ...], Shape] = {}

    def of(self, nodes: Sequence[Node]) -> Shape:
        if (key := tuple([node.pointer for node in nodes])) not in self._known:
            shape, seen = Shape(), set[str]()
            shape.sources = [each for node in nodes for each in self._merge(node, shape, seen, 0)]
            self._known[key] = shape
        return self._known[key]

    def _merge(self, node: Node, shape: Shape, seen: set[str], depth: int) -> list[str]:
        """Gives the source of the node's structure, which is not the node if that only wraps another."""
        if node.pointer in seen:
            return []
        seen.add(node.pointer)
        if "$ref" in node.fields and self._references.voids_siblings:
            kept = {key: value for key, value in node.value.items() if key in (*_ANNOTATIONS, "$ref")}
            shape.void += [Node({k: v for k, v in node.value.items() if k not in kept}, node.pointer)]
            node = Node(kept, node.pointer)
        if depth > _DEEPEST:
            shape.unresolved.append(f"#{node.pointer}")
            return []
        shape.parts.append(node)
        inner = [each for part in self._parts(node, shape) for each in self._merge(part, shape, seen, depth + 1)]
        own = (key for key in _STRUCTURE if node.fields.get(key) not in (None, True, False))
        has_own = any(key not in _CHOICES or not _all_but_null(node.at(key).members()) for key in own)
        return [node.pointer] if has_own or len(inner) > 1 else inner

    def _parts(self, node: Node, shape: Shape) -> Iterator[Node]:
        if "$ref" in node.fields:
            if target := self._references.target(node.text("$ref")):
                yield target
            else:
                shape.unresolved.append(node.text("$ref"))
        if "allOf" in node.fields:
            yield from node.at("allOf").members()
        for key in _CHOICES:
            if key in node.fields and (other := _all_but_null(node.at(key).members())):
                shape.is_nullable |= not any("type" in each.fields for each in shape.parts)
                yield other
