"""A schema in one cell: its type, its values and its limits."""

import re
from collections.abc import Mapping

from trotline.document.text import Text, joined, marked
from trotline.extract.openapi.facts import fact, literal, other_facts
from trotline.extract.openapi.nodes import Node, References, link_to, schema_name
from trotline.extract.openapi.prose import listed
from trotline.extract.openapi.shapes import ANNOTATIONS, Shape, Shapes
from trotline.extract.text import one_line
from trotline.extract.values import dump

_MOST_VALUES = 40
_MOST_OPTIONS = 12
_DEEPEST = 3
_SHORT_SCHEMA = 80
"""No value in so few characters is long enough to become a link."""
_SHOWN_ELSEWHERE = frozenset(
    """$ref allOf oneOf anyOf type nullable format enum required properties patternProperties items
    prefixItems additionalProperties discriminator default description title example examples xml $schema $id
    $anchor $defs definitions $comment""".split()  # noqa: SIM905
)


def _likeness(shape: Shape, home: str) -> object:
    """Shapes that share this have the same label. Most fields are one of a few short, plain schemas."""
    if len(shape.parts) == 1 and not (shape.sources or shape.void):
        written = dump({key: value for key, value in shape.parts[0].value.items() if key not in ANNOTATIONS})
        if len(written) <= _SHORT_SCHEMA:
            return written
    return shape, home * any(f"{part.pointer}/".startswith(f"{home}/") for part in shape.parts)


def _has_described_options(shape: Shape) -> bool:
    return any(each.fields.get("description") for _, own in shape.choices for each in own)


class Labels:
    def __init__(self, references: References, shapes: Shapes, anchors: Mapping[str, str]) -> None:
        """`anchors` has the fragment of each named schema, by its pointer."""
        self._references, self._shapes, self._anchors = references, shapes, anchors
        self._known: dict[tuple[object, bool, bool], Text] = {}

    def link(self, pointer: str, words: str = "object") -> Text:
        if anchor := self._anchors.get(pointer):
            return marked("link", schema_name(pointer) or words, f"#{anchor}")
        return link_to(pointer, words)

    def of(self, shape: Shape, home: str, *, is_open: bool, is_required: bool = False) -> Text:
        """An open shape has its fields in the rows below, and any other links to them.

        What is written inside `home` is given in full, since no other section has it.
        """
        if (key := (_likeness(shape, home), is_open, is_required)) not in self._known:
            kind, facts = self._described(shape, home, is_open, 0)
            self._known[key] = listed([kind, "required" * is_required, *facts], "; ")
        return self._known[key]

    def has_options_below(self, shape: Shape) -> bool:
        """Options get rows if a list of their types could not say all about them."""
        options = self._shapes.options(shape)
        structured = sum(bool(each.sources) for each in options) + bool(shape.members or shape.items)
        return structured > 1 or _has_described_options(shape)

    def _inline(self, shape: Shape, home: str, is_open: bool, depth: int) -> Text:
        kind, facts = self._described(shape, home, is_open, depth)
        return joined([kind, " (", joined(facts, "; "), ")"]) if facts else kind

    def _described(self, shape: Shape, home: str, is_open: bool, depth: int) -> tuple[Text, list[Text]]:
        types = shape.types()
        is_nullable = "null" in (types or ())
        names = [each for each in types or () if each not in ("", "null")]
        is_deep = depth > _DEEPEST or (depth and any(map(schema_name, shape.sources)) and not is_open)
        is_linked = shape.sources and (is_deep or not (is_open or self._is_told_by_type(shape)))
        facts = [self._references.unresolved(each) for each in shape.unresolved]
        if is_linked:
            words = " or ".join(names) or ("object" if shape.members else "schema")
            kinds = [joined([self.link(each, words) for each in shape.sources], " and ")]
        else:
            kinds, options = self._kinds(shape, names, home, is_open, depth)
            facts += options
        facts += self._facts(shape, home, is_linked=bool(is_linked))
        if types == []:
            kinds = [Text("no value is valid")]
        elif not kinds and types != ["null"]:
            kinds = [facts.pop(0) if facts and not is_nullable else Text("any")]
        is_choice = shape.choices and not (is_linked or names)  # A later null would read as an option's.
        kind = listed(
            ["null", *kinds] if is_nullable and is_choice else [*kinds, "null" * is_nullable], " or "
        )
        return kind, facts

    def _is_told_by_type(self, shape: Shape) -> bool:
        """A list or a choice needs no link of its own, since its items and options have theirs."""
        options = sum(len(own) for _, own in shape.choices)
        return not (shape.members or _has_described_options(shape)) and options <= _MOST_OPTIONS

    def _kinds(
        self, shape: Shape, names: list[str], home: str, is_open: bool, depth: int
    ) -> tuple[list[Text], list[Text]]:
        """Gives the types, and the choices that narrow them."""
        names = names or ["array"] * bool(shape.items) or ["object"] * bool(shape.members)
        kinds = []
        for name in names:
            if name == "array" and shape.items:
                items = self._inline(self._shapes.of(shape.items), home, is_open, depth + 1)
                is_ambiguous = re.search(r" or |^(?:one|any) of", items.words.partition(" (")[0])
                kinds.append(joined(["array of (", items, ")"] if is_ambiguous else ["array of ", items]))
            elif name == "object" and len(shape.sources) == 1 and shape.sources[0] != home:
                named = schema_name(shape.sources[0])
                kinds.append(Text(f"{named} object" if named else name))
            else:
                kinds.append(Text(name))
        if (form := shape.first("format")) and kinds:
            kinds = [joined([joined(kinds, " or "), f" ({literal(form)})"])]
        choices = []
        for key, options in shape.choices:
            if is_open and self.has_options_below(shape):
                choices.append(Text(f"{key[:3]} of {len(options)} options"))
            else:
                each = (self._inline(self._shapes.of([one]), home, is_open, depth + 1) for one in options)
                choices.append(joined([f"{key[:3]} of: ", joined(each, ", ")]))
        return kinds or choices[:1], choices[not kinds :]

    def _facts(self, shape: Shape, home: str, *, is_linked: bool) -> list[Text]:
        facts = [self._values(shape, home)] if shape.each("enum") else []
        facts += [fact("default", each) for each in shape.each("default")[:1]]
        if shape.first("format") and not shape.types():
            facts.append(fact("format", shape.each("format")[0]))
        for part in shape.parts:
            facts += other_facts(part, _SHOWN_ELSEWHERE)
            facts += [Text("required")] * (part.fields.get("required") is True)
        if not is_linked:
            known = {name for _, name in shape.members}
            if missing := [name for name in shape.required() if name not in known]:
                facts.append(Text(one_line(f"requires {', '.join(missing)}")))
            if any(each.value is False for each in shape.each("additionalProperties")):
                facts.append(Text("no other fields"))
            facts += map(self._discriminator, shape.each("discriminator")[:1])
        if void := [each for node in shape.void for each in other_facts(node, ())]:
            facts.append(joined(["no effect beside $ref: ", joined(void, ", ")]))
        return [*dict.fromkeys(each for each in facts if each.words)]

    def _values(self, shape: Shape, home: str) -> Text:
        first, *others = shape.each("enum")
        if not isinstance(first.value, list):
            return fact("enum", first)
        values = [*map(literal, first.value)]
        for allowed in ({literal(each.value) for each in other.members()} for other in others):
            values = [each for each in values if each in allowed]
        if len(values) <= _MOST_VALUES or first.pointer.startswith(f"{home}/"):
            return Text(f"enum {', '.join(values)}" if values else "no value is valid")
        rest = link_to(first.pointer, f"{len(values) - _MOST_VALUES} more")
        return joined([f"enum {', '.join(values[:_MOST_VALUES])} and ", rest])

    def _discriminator(self, node: Node) -> Text:
        """Swagger 2.0 has only the field's name here."""
        mapping = [(literal(value), target) for value, target in node.at("mapping").entries()]
        mapping += [("otherwise", node.at("defaultMapping"))] * ("defaultMapping" in node.fields)
        pairs = [joined([f"{value} is ", self._mapped(str(target.value))]) for value, target in mapping]
        if len(pairs) > _MOST_VALUES:
            pairs = [link_to(node.pointer, f"{len(pairs)} values")]
        name = f"discriminator {literal(node.fields.get('propertyName', node.value))}"
        return joined([name, " (", joined(pairs, ", "), ")"]) if pairs else Text(name)

    def _mapped(self, reference: str) -> Text:
        target = self._references.target(f"#/components/schemas/{reference}")
        target = target or self._references.target(reference)
        return self.link(target.pointer) if target else self._references.unresolved(reference)
