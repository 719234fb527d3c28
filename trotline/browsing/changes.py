"""What steps have changed on a page, in as few words as tell it. Pure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from trotline.browsing.controls import quoted
from trotline.document.blocks import Block, Code, Paragraph, Quote, Table, code_block, remark
from trotline.document.tables import words_of
from trotline.document.text import Text, joined
from trotline.reader.differences import differences
from trotline.reader.page import Page
from trotline.reader.units import Unit, units_of

Extent = Literal["whole", "changes", "nothing"]

_WORTH_IT = 0.8
"""Changes that take more of the page's length than this are no easier to read than the page."""
_LONGEST_QUOTED = 60
_CONTROL = re.compile(r'\[(e\d+) \w+(?: "((?:[^"\\]|\\.)*)")?.*\]', re.DOTALL)


def changes_between(before: Page, after: Page) -> tuple[Page, Extent]:
    """Gives the whole page if that says it better."""
    old, new = units_of(before), units_of(after)
    found = [*differences([each.key for each in old], [each.key for each in new])]
    tables = _tables_to_repeat(old, new, found)
    blocks, dialogs, length = list[Block](), list[Block](), 0
    for gone, come in found:
        went, came = old[gone.start : gone.stop], new[come.start : come.stop]
        length += sum(len(_text(each).words) for each in came)
        inside = [each for each in came if _is_in_dialog(after, each)]
        dialogs += _blocks(inside)
        went = [each for each in went if not _is_in_dialog(before, each) and _header(each) not in tables]
        came = [each for each in came[len(inside) :] if _header(each) not in tables]
        blocks += _told(went, came, new[come.start - 1] if come.start else None)
    for leaf in (leaf for leaf in after.leaves if isinstance(leaf.block, Table)):
        if (header := _header(Unit(None, leaf.block))) in tables:
            blocks += [remark("The table is now"), leaf.block]
            length += sum(len(_text(each).words) for each in new if _header(each) == header)
    was_open, is_open = (
        any(_is_in_dialog(page, each) for each in units[:1]) for page, units in ((before, old), (after, new))
    )
    if length > _WORTH_IT * sum(len(_text(each).words) for each in new):
        return after, "whole"
    if any(
        len(gone) != len(come) and _is_in_dialog(before, old[n]) for gone, come in found for n in gone[:1]
    ):
        dialogs = [*_blocks([each for each in new if _is_in_dialog(after, each)])]  # It has lost a part.
    first = (
        [Quote(tuple(dialogs), "dialog")]
        if dialogs
        else [remark("The dialog has closed")] * (was_open and not is_open)
    )
    changes = after.holding(replace(after.document, blocks=(*first, *blocks) or (remark("Nothing changed"),)))
    return changes, "changes" if first or blocks else "nothing"


def _told(went: Sequence[Unit], came: Sequence[Unit], before: Unit | None) -> Iterator[Block]:
    """A line that has the same controls as before needs no word on where it is."""
    earlier = {refs: each for each in went if (refs := _refs(each))}
    same = [(earlier[refs], each) for each in came if (refs := _refs(each)) in earlier]
    yield from _blocks([_narrowed(*pair) for pair in same])
    kept = {_refs(each) for _, each in same}
    went, came = ([each for each in units if _refs(each) not in kept] for units in (went, came))
    before = same[-1][1] if same else before
    if went:
        ends = " to ".join(dict.fromkeys(map(_short, (went[0], went[-1]))))
        lines = f"{len(went)} lines, from " * (len(went) > 2)
        yield remark(f"{'In place of' if came else 'Gone:'} {lines}{ends}")
    elif came:
        yield remark(f"New, after {_short(before)}" if before else "New, at the top")
    yield from _blocks(came)


def _narrowed(old: Unit, new: Unit) -> Unit:
    """If only the state of some controls has changed, the rest of their line is not repeated."""
    (was, old_rest), (now, new_rest) = _parts(_text(old)), _parts(_text(new))
    if old_rest != new_rest or not isinstance(new.block, Paragraph):
        return new
    return new._replace(block=Paragraph(joined((b for a, b in zip(was, now, strict=True) if a != b), " ")))


def _parts(text: Text) -> tuple[list[Text], list[str]]:
    """Gives its controls, and the words between them."""
    spans = [
        span for span in text.spans if span.kind == "verbatim" and _CONTROL.match(text.words, span.start)
    ]
    starts, ends = [*(span.start for span in spans), len(text.words)], [0, *(span.end for span in spans)]
    return [text.cut(s.start, s.end) for s in spans], [
        text.words[a:b] for a, b in zip(ends, starts, strict=True)
    ]


def _refs(unit: Unit) -> tuple[str, ...]:
    return tuple(each.words.partition(" ")[0] for each in _parts(_text(unit))[0])


def _short(unit: Unit) -> str:
    controls, between = _parts(_text(unit))
    names = ((found[2] or found[1]) if (found := _CONTROL.match(each.words)) else "" for each in controls)
    words = " ".join("".join(f"{a} {b} " for a, b in zip(between, [*names, ""], strict=True)).split())
    return quoted(words if len(words) <= _LONGEST_QUOTED else f"{words[:_LONGEST_QUOTED]}…")


def _text(unit: Unit) -> Text:
    block = unit.block
    if isinstance(block, Table):
        return joined(block.rows[0] if block.rows else block.header, " ")
    return block.text if hasattr(block, "text") else Text()


def _header(unit: Unit) -> tuple[str, ...] | None:
    """A table is known by its columns' names, whatever the state of the controls among them."""
    if not (isinstance(unit.block, Table) and any(map(words_of, unit.block.header))):
        return None
    return tuple(_short(Unit(None, Paragraph(joined([cell])))) for cell in unit.block.header)


def _tables_to_repeat(
    old: Sequence[Unit], new: Sequence[Unit], found: Sequence[tuple[range, range]]
) -> set[tuple[str, ...] | None]:
    """After a sort or a filter, it is the rows that are there now that matter."""
    gone = Counter(_header(old[n]) for each, _ in found for n in each)
    rows = Counter(map(_header, new))
    return {
        header
        for header, count in gone.items()
        if header and rows[header] and 2 * count >= rows[header] > 0 and count > 1
    }


def _is_in_dialog(page: Page, unit: Unit) -> bool:
    return any(scope.label == "dialog" for scope in page.leaves[unit.leaf].within[:1])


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
