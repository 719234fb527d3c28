"""Finds a field's value in what one page says about the subject."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from trotline.extract.html.json_ld import as_list
from trotline.research.structured.names import Key, key, name_words, split_unit
from trotline.research.structured.schema import Field
from trotline.research.structured.subject import Layer, Node, SubjectRecord
from trotline.research.structured.values import Unclear, convert, plain

MOST_ITEMS = 50
_PARTS = ("offers", "aggregateRating", "address", "geo", "nutrition", "priceSpecification", "hasVariant")
"""The properties of these count as the thing's own, apart from those that name the part itself."""
_OF_THE_PART = ("name", "url", "description", "image", "sku")
_GROUPS = (
    "specs specifications details info attributes dimensions pricing contact facts metadata data general"
)
_BLANKS = ("", "-", "\u2013", "—", "n/a", "unknown", "tbd", "tba", "?")


class Found(msgspec.Struct, frozen=True, array_like=True):
    value: Any
    url: str
    via: str
    text: str = ""
    """What the page wrote, where the value does not show it all."""


def is_empty(tree: Any) -> bool:
    return all(map(is_empty, tree.values())) if isinstance(tree, dict) else tree is None


class Lookup:
    def __init__(self, record: SubjectRecord) -> None:
        self._record = record
        self._own = name_words(" ".join([record.name, *record.types]))
        self.notes: dict[str, str] = {}
        """The notes are kept by the path of their field."""

    def find(self, field: Field, path: str = "", layers: list[Layer] | None = None) -> Any:
        """Returns a `Found`, None, or for an object a dict of those."""
        layers = self._record.layers if layers is None else layers
        if field.properties:
            inner = self._inside(field, layers) if path else layers
            return {
                each.name: self.find(each, f"{path}.{each.name}".lstrip("."), inner)
                for each in field.properties
            }
        for via, values in self._matches(field, layers) if field.type != "null" else ():
            if field.items:
                found = self._array(field.items, path, via, values)
            else:
                found = self._scalar(field, path, via, values)
            if found:
                return found
        if field.items and field.items.properties and layers is self._record.layers:
            return self._listed(field, field.items, path)
        return None

    def _matches(self, field: Field, layers: list[Layer]) -> Iterator[tuple[str, list[Any]]]:
        name = split_unit(field.name)[0]
        own = self._own if layers is self._record.layers else frozenset()
        wanted = [key(name), key(name, own), key(field.description, own)]
        for each in filter(None, dict.fromkeys(wanted)):
            for via, node in layers:
                # `name` and `headline` are synonyms, not two values.
                is_named = each == key("name") and node.get("name")
                entries = _entries({"name": node["name"]} if is_named else node)
                if values := [value for label, value in entries if label == each]:
                    yield via, values

    def _inside(self, field: Field, layers: list[Layer]) -> list[Layer]:
        """An author's name is not the book's, but the `specs` of a thing are the thing's own."""
        inner: list[Layer] = []
        for via, values in self._matches(field, layers):
            nodes = [each for each in values if isinstance(each, dict)]
            if len(values) == 1:
                inner.append((via, nodes[0] if nodes else _as_node(values[0], field)))
        prefix = name_words(field.name)
        is_group = prefix <= name_words(_GROUPS) | self._own or key(field.name) in (
            key("price"),
            key("rating"),
        )
        if is_group and not inner:
            return layers
        for via, node in layers:
            prefixed = {
                " ".join(name_words(name) - prefix): value
                for name, value in node.items()
                if prefix < name_words(name)
            }
            inner.append((via, prefixed))
        return inner + layers if is_group else inner

    def _scalar(self, field: Field, path: str, via: str, values: list[Any]) -> Found | None:
        if field.type == "object":
            node = next((each for each in values if isinstance(each, dict)), {})
            kept = {name: _leaf(value) for name, value in node.items() if not name.startswith("@")}
            return Found(kept, self._record.url, via) if kept else None
        readings = [reading for each in values if (reading := self._read(each, field, path))]
        distinct = list({repr(value): value for value, _ in readings}.values())
        if len(distinct) > 1 and field.type == "any":
            return Found(self._first_of(distinct, path), self._record.url, via)
        if len(distinct) > 1 and key(field.name) != key("image"):
            if field.type == "string" and not field.enum and not field.format and via != "label":
                return Found("; ".join(self._first_of(distinct, path)), self._record.url, via)
            self.notes[path] = (
                f"the page gives several values, such as {distinct[0]!r:.40} and {distinct[1]!r:.40}"
            )
            return None
        if not readings:
            return None
        value, text = readings[0]
        return Found(value, self._record.url, via, "" if text == str(value) else text[:80])

    def _read(self, raw: Any, field: Field, path: str) -> tuple[Any, str] | None:
        if (value := _leaf(raw)) is None or (text := plain(value)).lower() in _BLANKS:
            return None
        if isinstance(raw, dict) and "currency" in raw and split_unit(field.name)[1]:
            value = text = f"{text} {raw['currency']}"
        try:
            result, assumption = convert(value, field, self._record.language)
        except Unclear as why:
            self.notes.setdefault(path, f"{text[:60]!r} {why}")
            return None
        if assumption:
            self.notes[path] = f"{text[:60]!r} {assumption}"
        return result, text

    def _first_of(self, values: list[Any], path: str) -> list[Any]:
        if len(values) > MOST_ITEMS:
            self.notes[path] = f"only the first {MOST_ITEMS} of {len(values)} are given"
        return values[:MOST_ITEMS]

    def _array(self, item: Field, path: str, via: str, values: list[Any]) -> Found | None:
        if len(values) == 1 and isinstance(text := values[0], str):
            values = re.split(r"; " if "; " in text else r", (?![^()]*\))(?!Inc|Jr|Ltd|\d{4})", text)
        values = self._first_of([inner for each in values for inner in _unsectioned(each)], path)
        if item.properties:
            nodes = [each if isinstance(each, dict) else _as_node(each, item) for each in values]
            trees = [
                {
                    each.name: self.find(each, f"{path}[].{each.name}", [(via, node)])
                    for each in item.properties
                }
                for node in nodes
            ]
            items = [bare(tree) for tree in trees if not is_empty(tree)]
        elif item.type in ("array", "object"):
            items = []
        else:
            items = [reading[0] for each in values if (reading := self._read(each, item, path))]
        return Found(items, self._record.url, via) if items else None

    def _listed(self, field: Field, item: Field, path: str) -> Found | None:
        """A list or table of the page's own, if it has most of the item's fields."""
        if field.name and not name_words(field.name) <= self._own | name_words(
            "items results list rows entries products"
        ):
            return None
        wanted = [key(split_unit(each.name)[0]) for each in item.properties]
        for via, nodes in self._record.lists:
            if via == "table":
                nodes = [{"name": next(iter(node.values()))} | node for node in nodes]
            labels = {label for node in nodes[:5] for label, _ in _entries(node)}
            if sum(each in labels for each in wanted) * 2 > len(wanted):
                return self._array(replace(item, name=""), path, via, list(nodes))
        return None


def bare(tree: Any) -> Any:
    """The values without their sources."""
    if isinstance(tree, dict):
        return {name: bare(each) for name, each in tree.items()}
    return tree.value if isinstance(tree, Found) else None


def _entries(node: Node, depth: int = 0) -> Iterator[tuple[Key, Any]]:
    for name, given in node.items():
        if name.startswith("@") or (depth and name in _OF_THE_PART):
            continue
        label, unit = split_unit(name)
        if name == "price" and isinstance(node.get("priceCurrency"), str):
            yield key("price"), {"value": given, "amount": given, "currency": node["priceCurrency"]}
            continue
        for value in as_list(given)[:200]:
            if name == "additionalProperty" and isinstance(value, dict):
                yield key(str(value.get("name"))), {k: v for k, v in value.items() if k != "name"}
            elif value not in (None, ""):
                yield (
                    key(label),
                    f"{value} {unit}" if unit and re.fullmatch(r"[\d., ]+", str(value)) else value,
                )
            if name in _PARTS and isinstance(value, dict) and depth < 3:
                yield from _entries(value, depth + 1)


def _as_node(value: Any, field: Field) -> Node:
    """Wraps a plain value where an object is wanted, such as an author given by name alone."""
    return {"name": value, "value": value, "amount": value, "text": value, field.name: value}


def _unsectioned(value: Any) -> list[Any]:
    is_section = isinstance(value, dict) and "itemListElement" in value
    return as_list(value["itemListElement"]) if is_section else [value]


def _leaf(value: Any) -> Any:
    """The one value that stands for a schema.org object."""
    if isinstance(value, list):
        return _leaf(value[0]) if value else None
    if not isinstance(value, dict):
        return value
    if "value" in value:
        amount, unit = _leaf(value["value"]), value.get("unitText") or value.get("unitCode")
        return f"{amount} {unit}" if unit and amount is not None else amount
    parts = ("streetAddress", "addressLocality", "addressRegion", "postalCode", "addressCountry")
    if address := [str(part) for name in parts if (part := _leaf(value.get(name)))]:
        return ", ".join(address)
    names = ("@value", "ratingValue", "text", "name", "contentUrl", "url")
    return next((_leaf(value[name]) for name in names if value.get(name) is not None), None)
