"""Gives each control its ref, and writes it with its state. Pure."""

import json
import re
from collections.abc import Iterator

import msgspec

from trotline.browsing.naming import Labels, hint_for, words_in
from trotline.browsing.nodes import Node
from trotline.browsing.roles import CHECKED, is_field
from trotline.document.writers.escaping import without_refs
from trotline.extract.html.characters import one_line, visible

_LONGEST_NAME = 150
_MOST_OPTIONS = 25
_MASK = "••••"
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
    passwords: set[int] = set()
    """These stay masked when a button shows them."""
    next: int = 1


class Controls:
    def __init__(self, labels: Labels, refs: Refs, documents: dict[str, str]) -> None:
        self.labels, self.refs, self._documents = labels, refs, documents
        self.found: list[Control] = []

    def place_of(self, node: Node) -> Place:
        return Place(node.frame.id, self._documents.get(node.frame.id, ""), node.number)

    def add(self, node: Node, *, is_in_dialog: bool) -> tuple[str, bool]:
        """Gives its text, and whether that stands for all that is in it."""
        place, field = self.place_of(node), self.labels.stand_ins.get(node, node)
        if not (ref := self.refs.numbers.get(place)):
            ref = self.refs.numbers[place] = self.refs.next
            self.refs.next += 1
        is_whole = is_field(node) or (
            node.controls == 1 and node.size <= _LONGEST_NAME and node.role != "scroller"
        )
        own = None if is_whole else next(_own_text(node), None)
        words = words_in(node) if is_whole and not is_field(node) else ""
        names = self.labels.names_of(field, words * (node.role not in ("combobox", "textbox")))
        parts = [f"e{ref}", node.role, *(quoted(name[: 2 * _LONGEST_NAME]) for name in names[:1])]
        if (words and not (names and words.casefold() in names[0].casefold())) or (
            words and node.role == "combobox"
        ):
            parts.append(f"{'value' if node.role in ('combobox', 'textbox') else 'text'}={quoted(words)}")
        elif not (names or own) and (hint := hint_for(node)):
            parts.append(f"like={quoted(hint)}")
        parts += [*self._value(field, ref, names), *_states(field, node.role)]
        if own and node.role != "scroller":
            names.append(one_line(own.text))
        aim, address = own.number if own and node.role != "scroller" else 0, node.get("href")
        self.found.append(Control(ref, node.role, names, place, aim, address, is_in_dialog))
        return f"[{' '.join(parts)}]", is_whole

    def _value(self, node: Node, ref: int, names: list[str]) -> Iterator[str]:
        kind = node.get("type").lower() if node.tag == "input" else ""
        if node.tag == "select":
            yield from _options(node)
            return
        if (
            kind == "password"
            or node.style.webkit_text_security != "none"
            or "password" in node.get("autocomplete")
        ):
            self.refs.passwords.add(ref)
        if node.role == "textbox" and kind not in _PLAIN_TYPES:
            yield f"type={kind if kind.replace('-', '').isalpha() else 'text'}"
        if node.role == "slider":
            ends = (
                node.get(end) or node.get(f"aria-value{end}") or usual
                for end, usual in (("min", "0"), ("max", "100"))
            )
            yield f"range={quoted('..'.join(ends))}"
        if kind in ("submit", "button", "reset", "image", "checkbox", "radio"):
            return
        value = node.text if node.tag in ("input", "textarea") else _edited(node) if is_field(node) else ""
        value = value.rpartition("\\")[2] if kind == "file" else value
        if value := value or node.get("aria-valuetext") or node.get("aria-valuenow"):
            yield f"value={quoted(_MASK if ref in self.refs.passwords else value)}"
        elif (hint := one_line(node.get("placeholder"))) and [hint] != names[:1]:
            yield f"placeholder={quoted(hint)}"


def quoted(text: str) -> str:
    return without_refs(json.dumps(visible(text), ensure_ascii=False))


def _own_text(node: Node) -> Iterator[Node]:
    for child in node.children:
        if not child.tag and child.size:
            yield child
        elif child.size and not child.role and child.frame is node.frame:
            yield from _own_text(child)


def _edited(node: Node) -> str:
    has_lines = any(child.style.display == "block" and child.tag[:1].isalpha() for child in node.children)
    parts = [child for child in node.children if not child.tag.startswith("::")]
    return "\n".join(map(words_in, parts)).strip() if has_lines else words_in(node) if parts else ""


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
    is_marked = get("aria-selected") == "true" or get("aria-current") not in ("", "false")
    has_own_state = is_field(node) or role in CHECKED or "aria-selected" in node.attributes
    states = {
        "checked": is_checked,
        "mixed": get("aria-checked") == "mixed",
        "pressed": get("aria-pressed") == "true",
        "selected": is_marked or (not has_own_state and _ACTIVE.search(get("class"))),
        "expanded": expanded == "true",
        "collapsed": expanded == "false",
        "multiline": node.tag == "textarea",
        "required": "required" in node.attributes or get("aria-required") == "true",
        "invalid": get("aria-invalid") == "true",
        "readonly": is_field(node) and "readonly" in node.attributes,
        "disabled": "disabled" in node.attributes or get("aria-disabled") == "true" or in_disabled_set,
    }
    yield from (name for name, is_so in states.items() if is_so)
