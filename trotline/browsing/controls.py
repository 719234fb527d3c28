"""Gives each control its ref, and writes it with its state. Pure."""

import json
import re
from collections.abc import Iterator

import msgspec

from trotline.browsing.naming import (
    BUTTON_TYPES,
    Labels,
    hint_for,
    lines_in,
    seen_words_in,
    shortened,
    shown_words_in,
    without_icons,
    words_in,
)
from trotline.browsing.nodes import Node
from trotline.browsing.roles import CHECKED, FIELDS, is_field, own_texts
from trotline.browsing.sight import MASK
from trotline.document.writers.escaping import without_refs
from trotline.extract.html.characters import one_line, visible

HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LONGEST_NAME = 150
_LONGEST_ECHO = 60
_MOST_OPTIONS = 25
_HAVE_VALUES = ("combobox", "textbox")
_IN_QUOTES = {0x85: r"\u0085", 0x2028: r"\u2028", 0x2029: r"\u2029"}
"""JSON leaves these as they are, though some readers take them for the end of a line."""
_PLAIN_TYPES = ("", "text", "search", "email", "tel", "url")
_ACTIVE = re.compile(r"(?:^|[\s_-])(?:active|selected|checked|current)(?:\s|$)", re.IGNORECASE)
_SIDES = ("up", "down", "left", "right")


class Place(msgspec.Struct, frozen=True, array_like=True):
    frame: str
    document: str
    node: int


class Control(msgspec.Struct, frozen=True, array_like=True):
    ref: int
    """It is 0 for plain words, which a step can name too."""
    role: str
    names: list[str]
    place: Place
    aim: int = 0
    """A click goes to these words of its own, and so misses the controls inside it."""
    address: str = ""
    is_in_dialog: bool = False

    def __str__(self) -> str:
        parts = [f"e{self.ref} {self.role}"] * bool(self.ref) + [quoted(name[:60]) for name in self.names[:1]]
        return f"[{' '.join(parts)}]" if self.ref else parts[0]


class Refs(msgspec.Struct):
    """A number is never used twice, so a ref to what has gone cannot reach something else."""

    numbers: dict[Place, int] = {}
    passwords: set[tuple[str, str]] = set()
    """In this document, a field with this ref or name stays masked when a button shows or replaces it."""
    next: int = 1


class Controls:
    def __init__(self, labels: Labels, refs: Refs, documents: dict[str, str]) -> None:
        self.labels, self.refs, self._documents = labels, refs, documents
        self.found: list[Control] = []
        self.said: set[Node] = set()
        """These texts are given as a control's name, and so not again after it."""

    def place_of(self, node: Node) -> Place:
        return Place(node.frame.id, self._documents.get(node.frame.id, ""), node.number)

    def add(self, node: Node, *, is_in_dialog: bool, is_row: bool = False) -> tuple[str, bool]:
        """Gives its text, and whether that stands for all that is in it. A row's cells stay apart."""
        place, field = self.place_of(node), self.labels.stand_ins.get(node, node)
        if not (ref := self.refs.numbers.get(place)):
            ref = self.refs.numbers[place] = self.refs.next
            self.refs.next += 1
        is_small = node.controls == 1 and node.size <= _LONGEST_NAME
        is_whole = is_field(node) or (is_small and node.role != "scroller" and not is_row)
        own = [] if is_whole or node.role == "scroller" else [*own_texts(node)]
        names, called = self._whole(node, field) if is_whole else self._holder(node, own, is_row)
        parts = [f"e{ref}", node.role, *called, *self._value(field, ref, names), *_states(field, node.role)]
        parts += ["highlighted"] * (node in self.labels.highlighted and "selected" not in parts)
        aim = own[0].number if own else 0
        self.found.append(Control(ref, node.role, names, place, aim, node.get("href"), is_in_dialog))
        return f"[{' '.join(parts)}]", is_whole

    def _whole(self, node: Node, field: Node) -> tuple[list[str], list[str]]:
        """Gives the names that a step may use, and what is written of them."""
        has_value = node.role in _HAVE_VALUES
        names = self.labels.names_of(field, "" if is_field(node) or has_value else words_in(node))
        called = [*map(quoted, names[:1])]
        if not names and (hint := hint_for(node)):
            called.append(f"like={quoted(hint)}")
        if not (is_field(node) or node.role == "slider") and (seen := shown_words_in(node)):
            if has_value:
                called.append(f"value={quoted(seen)}")
            elif not _is_among(seen, names[0] if names else ""):
                called.append(f"text={quoted(seen)}")
        return names, called

    def _holder(self, node: Node, own: list[Node], is_row: bool) -> tuple[list[str], list[str]]:
        """What it holds is written after it. Its heading or first words show which part that is."""
        names = self.labels.names_of(node, "")
        called = [*map(quoted, names[:1])]
        if not own:
            hint = "" if names or node.role in ("scroller", "listbox") else hint_for(node)
            return names, [f"like={quoted(hint)}"] if hint else called
        headings = (each for each in node.within() if each.tag in HEADINGS and each.size)
        heading = next(headings, None)
        words = seen_words_in(heading) if heading else one_line(without_icons(own[0].text))
        if words and not (called or is_row or node.role in FIELDS):
            if not heading and len(words) <= _LONGEST_NAME and (len(own) == 1 or _is_a_line(own[0])):
                self.said.add(own[0])
                called = [quoted(words)]
            else:
                called = [quoted(shortened(words, _LONGEST_ECHO))]
                names.append(shortened(words, _LONGEST_ECHO))
        return [*dict.fromkeys([*names, words])], called

    def _is_password(self, node: Node, ref: int, names: list[str]) -> bool:
        document = self.place_of(node).document
        keys = {
            (document, each) for each in (f"[e{ref}", node.get("id"), node.get("name"), *names[:1]) if each
        }
        is_dotted = node.get("type").lower() == "password" or node.style.webkit_text_security != "none"
        if is_dotted or "password" in node.get("autocomplete"):
            self.refs.passwords |= keys
        return not keys.isdisjoint(self.refs.passwords)

    def _value(self, node: Node, ref: int, names: list[str]) -> Iterator[str]:
        kind = node.get("type").lower() if node.tag == "input" else ""
        if node.tag == "select":
            yield from _options(node)
            return
        if kind in (*BUTTON_TYPES, "checkbox", "radio"):
            return
        if node.role == "textbox" and kind not in _PLAIN_TYPES:
            yield f"type={kind if kind.replace('-', '').isalpha() else 'text'}"
        if node.role == "slider":
            ends = (
                node.get(end) or node.get(f"aria-value{end}") or usual
                for end, usual in (("min", "0"), ("max", "100"))
            )
            yield f"range={quoted('..'.join(ends))}"
        is_password = is_field(node) and self._is_password(node, ref, names)
        value = node.text if node.tag in ("input", "textarea") else lines_in(node) if is_field(node) else ""
        value = value.rpartition("\\")[2] if kind == "file" else value
        if value := value or node.get("aria-valuetext") or node.get("aria-valuenow"):
            yield f"value={quoted(MASK if is_password else value)}"
        elif (hint := shortened(node.get("placeholder"))) and not _is_among(hint, names[0] if names else ""):
            yield f"placeholder={quoted(hint)}"


def quoted(text: str) -> str:
    """After `]:`, a line that begins with the control would be escaped as a link's definition."""
    written = json.dumps(visible(text), ensure_ascii=False).translate(_IN_QUOTES)
    return without_refs(written).replace("]:", "]\\:")


def _is_among(words: str, name: str) -> bool:
    """Pictures' words may come between them in the name."""
    rest = iter(name.casefold().split())
    return words.casefold() in name.casefold() or all(word in rest for word in words.casefold().split())


def _is_a_line(text: Node) -> bool:
    block = next((each for each in text.above() if each.style.display not in ("inline", "contents")), None)
    return bool(block and block.size == text.size)


def _options(node: Node) -> Iterator[str]:
    options = [each for each in node.within() if each.tag == "option" and "hidden" not in each.attributes]
    labels = [one_line(each.get("label")) or words_in(each, even_hidden=True) for each in options]
    if chosen := [
        quoted(label) for label, each in zip(labels, options, strict=True) if each.is_chosen and label
    ]:
        yield f"value={','.join(chosen)}"
    if labels := [*filter(None, labels)]:
        more = f" and {len(labels) - _MOST_OPTIONS} more" * (len(labels) > _MOST_OPTIONS)
        yield f"options={quoted('; '.join(labels[:_MOST_OPTIONS]))}{more}"


def _states(node: Node, role: str) -> Iterator[str]:
    get = node.get
    if role == "scroller" and node.scroll:
        yield f"more={','.join(side for side, far in zip(_SIDES, node.scroll, strict=True) if far > 1)}"
        return
    is_checked = node.is_chosen if node.tag == "input" else get("aria-checked") == "true"
    is_open = node.parent and "open" in node.parent.attributes
    expanded = get("aria-expanded") or (node.tag == "summary" and ("true" if is_open else "false"))
    in_disabled_set = (is_field(node) or node.tag == "button") and any(
        each.tag == "fieldset" and "disabled" in each.attributes for each in node.above()
    )
    # A menu marks the item around its current link as often as the link.
    item = node.parent if node.parent and node.parent.tag == "li" and node.parent.controls == 1 else node
    is_marked = get("aria-selected") == "true" or get("aria-current") not in ("", "false")
    has_own_state = is_field(node) or role in CHECKED or "aria-selected" in node.attributes
    states = {
        "checked": is_checked,
        "mixed": get("aria-checked") == "mixed",
        "pressed": get("aria-pressed") == "true",
        "selected": is_marked
        or (not has_own_state and _ACTIVE.search(f"{get('class')} {item.get('class')}")),
        "expanded": expanded == "true",
        "collapsed": expanded == "false",
        "multiline": node.tag == "textarea",
        "required": "required" in node.attributes or get("aria-required") == "true",
        "invalid": get("aria-invalid") == "true",
        "readonly": is_field(node) and "readonly" in node.attributes,
        "disabled": "disabled" in node.attributes or get("aria-disabled") == "true" or in_disabled_set,
    }
    yield from (name for name, is_so in states.items() if is_so)
