"""What steps have changed on a page, in as few words as tell it. Pure."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from trotline.browsing.controls import quoted
from trotline.browsing.naming import shortened
from trotline.document.blocks import Block, Code, Paragraph, Quote, Table, code_block, remark
from trotline.document.leaves import Leaf, leaves_of
from trotline.document.tables import words_of
from trotline.document.text import Text, joined
from trotline.document.writers.plain import PLAIN
from trotline.reader.differences import differences
from trotline.reader.page import Page
from trotline.reader.units import Unit, units_of

Extent = Literal["whole", "changes", "nothing"]

_WORTH_IT = 0.8
"""Changes that take more of the page's length than this are no easier to read than the page."""
_LONGEST_QUOTED = 60
_ESCAPE = re.compile(r"\\(\W)")
_SORTED = re.compile(r" ?(?:\[Sorted, \w+\]|[▲▼↑↓])")
_CONTROL = re.compile(r'\[(e\d+) \w+(?: "((?:[^"\\]|\\.)*)")?.*\]', re.DOTALL)


def changes_between(before: Page, after: Page) -> tuple[Page, Extent]:
    """Gives the whole page if that says it better."""
    (old_dialog, old), (new_dialog, new) = _dialog_and_rest(before), _dialog_and_rest(after)
    blocks = (*_of_dialog(old_dialog, new_dialog), *_Comparison(old, new).blocks())
    if blocks and _length(leaves_of(blocks)) > _WORTH_IT * _length(after.leaves):
        return after, "whole"
    changes = after.holding(replace(after.document, blocks=blocks or (remark("Nothing changed"),)))
    return changes, "changes" if blocks else "nothing"


def _length(leaves: Iterable[Leaf]) -> int:
    return sum(len(PLAIN.block(leaf.block)) for leaf in leaves)


def _dialog_and_rest(page: Page) -> tuple[list[Unit], list[Unit]]:
    dialog, rest = list[Unit](), list[Unit]()
    for unit in units_of(page):
        is_inside = any(scope.label == "dialog" for scope in page.leaves[unit.leaf].within[:1])
        (dialog if is_inside else rest).append(unit)
    return dialog, rest


def _of_dialog(old: list[Unit], new: list[Unit]) -> list[Block]:
    if not new:
        return [remark("The dialog has closed")] * bool(old)
    is_another = not {ref for each in old for ref in _refs(each)} & {
        ref for each in new for ref in _refs(each)
    }
    if [each.key for each in old] == [each.key for each in new]:
        return []
    return [Quote(tuple(_blocks(new) if is_another else _Comparison(old, new).blocks()), "dialog")]


class _Comparison:
    def __init__(self, old: Sequence[Unit], new: Sequence[Unit]) -> None:
        self._old, self._new = old, new
        self._found = [*differences([each.key for each in old], [each.key for each in new])]
        self._tables = _tables_to_repeat(old, new, self._found)
        self._old_headers = {each.block.header for each in old if isinstance(each.block, Table)}
        gone = Counter(old[n].key for each, _ in self._found for n in each)
        come = Counter(new[n].key for _, each in self._found for n in each)
        self._moved = {key for key, count in gone.items() if count == come[key] == 1}

    def blocks(self) -> Iterator[Block]:
        """Lines that keep their controls come first, where no remark can seem to be about them."""
        kept, told = list[Unit](), list[Block]()
        for gone, come in self._found:
            went = [self._old[n] for n in gone if _header(self._old[n]) not in self._tables]
            went = [each for each in went if each.key not in self._moved]
            came = {n: self._new[n] for n in come if _header(self._new[n]) not in self._tables}
            earlier = {refs: each for each in went if (refs := _refs(each))}
            same = {n: earlier[refs] for n, each in came.items() if (refs := _refs(each)) in earlier}
            kept += [_narrowed(each, came.pop(n)) for n, each in same.items()]
            matched = {each.key for each in same.values()}
            went = [each for each in went if each.key not in matched]
            told += self._told(went, [*came.values()], min(came, default=come.start))
        yield from _blocks([*map(self._with_plain_header, kept)])
        yield from told
        for _, group in groupby(self._new, lambda unit: unit.leaf):
            if _header((rows := [*group])[0]) in self._tables:
                yield from (remark("The table is now"), *_blocks([*map(self._with_plain_header, rows)]))

    def _told(self, went: Sequence[Unit], came: Sequence[Unit], at: int) -> Iterator[Block]:
        if went:
            first, last = _short(went[0]), _short(went[-1])
            what = [first, f"{first} and {last}", f"{len(went)} lines, from {first} to {last}"]
            is_clear = self._old_names[first] == 1 and any(map(str.isalpha, first))
            where = "" if is_clear else f", {self._where(at)}"
            yield remark(f"{'In place of' if came else 'Gone:'} {what[min(len(went), 3) - 1]}{where}")
        elif came:
            yield remark(
                f"{'Moved' if all(each.key in self._moved for each in came) else 'New'}, {self._where(at)}"
            )
        yield from _blocks([*map(self._with_plain_header, came)])

    def _where(self, at: int) -> str:
        """It counts from the nearest line that no other is like."""
        for lines, n in enumerate(reversed(range(at)), 1):
            if self._new_names[name := _short(self._new[n])] == 1:
                return f"{f'{lines} lines ' * (lines > 1)}after {name}"
        return f"at line {at + 1}" if at else "at the top"

    @cached_property
    def _old_names(self) -> Counter[str]:
        return Counter(map(_short, self._old))

    @cached_property
    def _new_names(self) -> Counter[str]:
        return Counter(map(_short, self._new))

    def _with_plain_header(self, unit: Unit) -> Unit:
        """The controls of a header that has not changed are not given again."""
        if isinstance(table := unit.block, Table) and table.header in self._old_headers:
            return unit._replace(
                block=Table(tuple(_plain(joined([cell])) for cell in table.header), table.rows)
            )
        return unit


def _narrowed(old: Unit, new: Unit) -> Unit:
    """If only the state of some controls has changed, the rest of their line is not repeated."""
    (was, old_rest), (now, new_rest) = _parts(_text(old)), _parts(_text(new))
    if old_rest != new_rest or not isinstance(new.block, Paragraph):
        return new
    return new._replace(block=Paragraph(joined((b for a, b in zip(was, now, strict=True) if a != b), " ")))


def _parts(text: Text) -> tuple[list[Text], list[str]]:
    """Gives its controls, and the words between them."""
    spans = [s for s in text.spans if s.kind == "verbatim" and _CONTROL.match(text.words, s.start, s.end)]
    starts, ends = [*(span.start for span in spans), len(text.words)], [0, *(span.end for span in spans)]
    return [text.cut(s.start, s.end) for s in spans], [
        text.words[a:b] for a, b in zip(ends, starts, strict=True)
    ]


def _refs(unit: Unit) -> tuple[str, ...]:
    return tuple(each.words.partition(" ")[0] for each in _parts(_text(unit))[0])


def _plain(text: Text, *, with_nameless: bool = False) -> str:
    """Each control is given by its name. One that has none may be given by its ref."""
    controls, between = _parts(text)
    found = filter(None, (_CONTROL.match(each.words) for each in controls))
    names = (_ESCAPE.sub(r"\1", each[2]) if each[2] else each[1] * with_nameless for each in found)
    return " ".join("".join(f"{a} {b} " for a, b in zip(between, [*names, ""], strict=True)).split())


def _short(unit: Unit) -> str:
    text = _text(unit)
    return quoted(shortened(_plain(text) or _plain(text, with_nameless=True), _LONGEST_QUOTED))


def _text(unit: Unit) -> Text:
    block = unit.block
    if isinstance(block, Table):
        return joined(block.rows[0] if block.rows else block.header, " ")
    return block.text if hasattr(block, "text") else Text()


def _header(unit: Unit) -> tuple[str, ...] | None:
    """A table is known by its columns' names, whatever the state of the controls among them."""
    if not (isinstance(unit.block, Table) and any(map(words_of, unit.block.header))):
        return None
    return tuple(_SORTED.sub("", _plain(joined([cell]))) for cell in unit.block.header)


def _tables_to_repeat(
    old: Sequence[Unit], new: Sequence[Unit], found: Sequence[tuple[range, range]]
) -> set[tuple[str, ...] | None]:
    """After a sort or a filter, it is the rows that are there now that matter."""
    gone = Counter(_header(old[n]) for each, _ in found for n in each)
    rows = Counter(map(_header, new))
    return {
        header for header, count in gone.items() if header and count > 1 and 2 * count >= rows[header] > 0
    }


def _blocks(units: Sequence[Unit]) -> Iterator[Block]:
    for _, group in groupby(units, lambda unit: unit.leaf):
        first, *_ = own = [unit.block for unit in group]
        if isinstance(first, Table):
            yield Table(
                first.header, tuple(row for each in own if isinstance(each, Table) for row in each.rows)
            )
        elif isinstance(first, Code):
            yield code_block("\n".join(each.text.words for each in own if isinstance(each, Code)))
        else:
            yield first
