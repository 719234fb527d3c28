"""A schema's fields as rows, with nested ones under dotted names."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from trotline.document.blocks import Row, Table
from trotline.document.tables import as_cell
from trotline.document.text import Text, joined
from trotline.extract.openapi.facts import example_in, literal
from trotline.extract.openapi.labels import Labels
from trotline.extract.openapi.prose import Prose, listed
from trotline.extract.openapi.shapes import Shape, Shapes

_DEEPEST = 8
_MOST_WRAPPERS = 3
_MOST_SHARED_FIELDS = 150
_MOST_COPIED = 12_000_000
"""Once so many characters of shared schemas have been copied into sections, the rest are only linked to."""
_PLAIN_NAME = re.compile(r"[^\s.\[\]*()\"\x00-\x1f]+")


@dataclass(slots=True)
class _Field:
    name: str
    shape: Shape
    is_required: bool = False
    depth: int = 0
    inner: "list[_Field] | None" = None
    """This is None unless its own fields are shown."""
    more: list[str] = field(default_factory=list)
    """The schemas at these pointers have further fields, for which there was no room."""


class Fields:
    def __init__(self, shapes: Shapes, labels: Labels, prose: Prose) -> None:
        self._shapes, self._labels, self._prose = shapes, labels, prose
        self._copied = 0
        self._shared: dict[object, tuple[list[tuple[str, Text, Text]], int]] = {}
        """Many operations have the same table. Each is kept with the characters that it copies."""

    def rows(self, shape: Shape, home: str, room: int, name: str = "") -> list[tuple[str, Text, Text]]:
        """Each has a field's name, type and description. There are none if a link must stand for them.

        What is written inside `home` is always opened, and the shape's own fields nearly always. Other shared
        schemas are opened, outermost first, while the table has fewer rows than `room`. None is opened twice.
        """
        if self._copied >= _MOST_COPIED or any(f"{each}/".startswith(f"{home}/") for each in shape.sources):
            return self._rows(shape, home, room, name)
        if (key := (shape.sources, tuple(shape.required()), room, name)) not in self._shared:
            before, rows = self._copied, self._rows(shape, home, room, name)
            self._shared[key], self._copied = (rows, self._copied - before), before
        rows, size = self._shared[key]
        self._copied += size
        return rows

    def _rows(self, shape: Shape, home: str, room: int, name: str) -> list[tuple[str, Text, Text]]:
        top = _Field(name, shape)
        waiting, opened, count = deque([top]), set[tuple[str, ...]](), 0
        while waiting:
            each = waiting.popleft()
            sources, inner = self._inside(each)
            is_own = all(f"{source}/".startswith(f"{home}/") for source in sources)
            has_room = self._copied < _MOST_COPIED and (each is top or count + len(inner) <= room)
            if not inner or sources in opened or each.depth > _DEEPEST or not (is_own or has_room):
                continue
            if not is_own and len(inner) > _MOST_SHARED_FIELDS:
                inner, each.more = inner[:_MOST_SHARED_FIELDS], [*sources]
            each.inner, count = inner, count + len(inner)
            opened.add(sources)
            waiting += (one for one in inner if one.shape.sources)
        return [*self._below(top, home)]

    def description(self, shape: Shape, home: str, name: str = "") -> Text:
        """A title is given where it says more than the field's name, and an example only at home."""
        title = shape.first("title")
        is_telling = (
            bool(title) and not shape.sources and _letters(title) != _letters(name.rpartition(".")[2])
        )
        texts = [shape.first("description") or title * is_telling]
        if shape.items and not (items := self._shapes.of(shape.items)).sources:
            texts.append(items.first("description"))
        examples = [example_in(part) for part in shape.parts if f"{part.pointer}/".startswith(f"{home}/")]
        if len(texts) == 1 and not any(examples):
            return self._prose.cell(texts[0])
        return listed([*map(self._prose.cell, dict.fromkeys(texts)), next(filter(None, examples), "")], " ")

    def _inside(self, outer: _Field) -> tuple[tuple[str, ...], list[_Field]]:
        """Gives the fields one level in, and their sources. Lists and plain choices are looked through."""
        name, shape, depth = outer.name, outer.shape, outer.depth + 1
        for _ in range(_MOST_WRAPPERS + 1):
            if not shape.sources:
                break
            required = set(shape.required())
            inner = [
                _Field(_name(name, kind, key), self._shapes.of(nodes), key in required, depth)
                for (kind, key), nodes in shape.members.items()
            ]
            options = self._shapes.options(shape)
            if options and self._labels.has_options_below(shape):
                names = (f"{name} (option {n})".lstrip() for n in range(1, len(options) + 1))
                inner += [
                    _Field(label, each, depth=depth) for label, each in zip(names, options, strict=True)
                ]
            if inner:
                if shape.items and (items := self._shapes.of(shape.items)).sources:
                    inner.append(_Field(f"{name}[]", items, depth=depth))
                return tuple(shape.sources), inner
            if shape.items:
                name, shape = f"{name}[]", self._shapes.of(shape.items)
            else:
                shape = next((each for each in options if each.sources), Shape())
        return (), []

    def _below(self, outer: _Field, home: str) -> Iterator[tuple[str, Text, Text]]:
        for each in outer.inner or ():
            label = self._labels.of(each.shape, home, is_open=bool(each.inner), is_required=each.is_required)
            description = self.description(each.shape, home, each.name)
            if not each.shape.parts[0].pointer.startswith(f"{home}/"):
                self._copied += len(each.name) + len(label.words) + len(description.words)
            yield each.name, label, description
            yield from self._below(each, home)
        if outer.more:
            yield (
                "…",
                joined(["more fields in ", joined(map(self._labels.link, outer.more), " and ")]),
                Text(),
            )


def _name(outer: str, kind: str, key: str) -> str:
    if kind == "prefixItems":
        return f"{outer}[{key}]"
    if kind == "properties":
        own = key if _PLAIN_NAME.fullmatch(key) else f'"{literal(key).strip(chr(34))}"'
    else:
        own = f"(keys like {literal(key)})" if key else "(any key)"
    return f"{outer}.{own}" if outer else own


def _letters(words: str) -> str:
    return "".join(filter(str.isalnum, words)).lower()


def table_of(header: Sequence[str], rows: Sequence[Sequence[Text | str]]) -> Table:
    """A column in which no row has anything is left out."""
    cells: list[Row] = [tuple([c if isinstance(c, str) else as_cell(c) for c in row]) for row in rows]
    used = [n for n in range(len(header)) if any(row[n] for row in cells)] or [0]
    if len(used) < len(header):
        cells = [tuple([row[n] for n in used]) for row in cells]
    return Table(tuple([header[n] for n in used]), tuple(cells))
