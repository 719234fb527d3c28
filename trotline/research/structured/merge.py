"""One answer from several pages, without mixing different things. Runs in a worker."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from trotline.reader.page import Page
from trotline.research.structured.lookup import Found, Lookup, bare, is_empty
from trotline.research.structured.names import Key, key, words
from trotline.research.structured.schema import Field
from trotline.research.structured.subject import WRITINGS, Subject, SubjectRecord, record_of

_ONE_OF_MANY = {"Recipe", "JobPosting", "Event", "HowTo", *WRITINGS}
"""Two things of such a type are different even under one name."""
_IDENTIFIERS = (
    "gtin13",
    "gtin",
    "isbn",
    "mpn",
    "brand",
    "author",
    "director",
    "born",
    "founded",
    "city",
    "country",
)
_TOGETHER = (
    ("price", "currency", "availability", "seller", "offers"),
    ("rating", "review count", "rating count"),
)
_VARYING = ("name", "description", "url", "image", *_TOGETHER[0], *_TOGETHER[1])


@dataclass
class Filled:
    tree: Any
    """The tree has the shape that `Lookup.find` returns."""
    notes: dict[str, str]
    subject: str = ""
    urls: tuple[str, ...] = ()
    """The pages that are about that same thing."""

    def __post_init__(self) -> None:
        self.tree = _with_typed_leaves(self.tree)


def _with_typed_leaves(tree: Any) -> Any:
    """msgspec has no type for the tree, so each `Found` comes from a worker as a list."""
    if isinstance(tree, dict):
        return {name: _with_typed_leaves(each) for name, each in tree.items()}
    return msgspec.convert(tree, Found | None)


def fill(schema: Field, query: str, pages: list[Page]) -> Filled:
    subject = Subject(query, frozenset().union(*_field_words(schema)))
    records = [record for page in pages if (record := record_of(page, subject)).fit and record.layers]
    if not records:
        return Filled(Lookup(SubjectRecord("", "")).find(schema), {})
    lookups = [Lookup(record) for record in records]
    found = [(record, each.find(schema), each.notes) for record, each in zip(records, lookups, strict=True)]
    # A page that gives no more than a title must not displace one with values.
    found.sort(key=lambda each: (_count(each[1]) < 2, -round(each[0].fit * 4), -_count(each[1])))
    first, tree, notes = found[0]
    urls = [first.url]
    for record, other, other_notes in found[1:]:
        if not (isinstance(tree, dict) and _same_thing(first, record, subject) and _agree(tree, other)):
            continue
        urls.append(record.url)
        for name in [name for name in tree if is_empty(tree[name]) and not is_bound(name, tree)]:
            if not is_empty(other[name]):
                tree[name] = other[name]
                notes = {path: note for path, note in notes.items() if path.split(".")[0] != name}
            notes = {path: note for path, note in other_notes.items() if path.split(".")[0] == name} | notes
    return Filled(tree, notes, first.name, tuple(urls))


def is_bound(name: str, tree: dict[str, Any]) -> bool:
    """One shop's price must not get another's currency."""
    groups = [{key(each) for each in group} for group in _TOGETHER]
    filled = {key(each) for each, value in tree.items() if not is_empty(value)}
    return any(key(name) in group and group & filled for group in groups)


def leaves(tree: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(tree, dict):
        for name, each in tree.items():
            yield from leaves(each, f"{path}.{name}" if path else name)
    else:
        yield path, tree


def _count(tree: Any) -> int:
    return sum(found is not None for _, found in leaves(tree))


def _field_words(field: Field) -> Iterator[Key]:
    for each in (field.items or field).properties:
        yield words(each.name)
        yield from _field_words(each)


def _same_thing(one: SubjectRecord, other: SubjectRecord, subject: Subject) -> bool:
    if words(one.name) | subject.words != words(other.name) | subject.words:
        return False
    if (one.types | other.types) & _ONE_OF_MANY or (
        one.types and other.types and not one.types & other.types
    ):
        return False
    identity = Field("", "object", properties=tuple(Field(name, "string") for name in _IDENTIFIERS))
    return _agree(Lookup(one).find(identity), Lookup(other).find(identity))


def _agree(one: dict[str, Any], other: dict[str, Any]) -> bool:
    varying = {key(name) for name in _VARYING}
    theirs = dict(leaves(other))
    for path, found in leaves(one):
        if found and theirs.get(path) and key(path.split(".")[0]) not in varying:
            a, b = words(str(bare(found))), words(str(bare(theirs[path])))
            if not (a <= b or b <= a):
                return False
    return True
