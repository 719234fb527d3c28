"""What differs between two versions of a document, as a document. It runs in a worker."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from msgspec.structs import replace

from trotline.data.wording import counted
from trotline.document.blocks import Block, Code, Heading, Item, Lines, List, Paragraph, Quote, Table, remark
from trotline.document.text import joined
from trotline.reader.page import Page
from trotline.reader.units import Unit, units_of

_CONTEXT = 100
"""A change that is shorter than this, such as a price, says little without the words before it."""


def changes_between(old: Page, new: Page) -> tuple[Page, str]:
    """Gives the changes under their headings, and a phrase that counts them."""
    before, after = units_of(old), units_of(new)
    blocks, counts, above = list[Block](), Counter[str](), tuple[Heading, ...]()
    page = None
    for gone, come, context in _differences(before, after):
        for label, units in _by_section(gone, come):
            blocks += _headings(above, units[0].above)
            blocks += [units[0].page] if units[0].page and units[0].page != page else []
            above, page = units[0].above, units[0].page
            blocks += _context(context, units[0])
            blocks.append(Quote(tuple(_blocks(units)), label))
            counts["changed" if label == "now" else label] += len(units) * (label != "before")
            context = None
    if old.summary.picture != new.summary.picture:
        blocks.append(remark("The picture is another one."))
        counts["changed"] += 1
    titles = old.summary.metadata.title, new.summary.metadata.title
    if titles[0] != titles[1] and not blocks:
        blocks.append(remark(f"The title was: {titles[0]}"))
        counts["changed"] += 1
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    summary = f"Only {counted(counts.total(), 'difference')} ({kinds})" if blocks else "Nothing has changed"
    document = replace(new.document, blocks=tuple(blocks or [remark("No changes.")]), pages=None, data="")
    document = replace(document, is_api=False, is_followed=False, holds_files=False, bookmarks=())
    return replace(
        new.holding(document if blocks else replace(document, picture=None)), form="changes"
    ), summary


def _differences(
    before: list[Unit], after: list[Unit]
) -> Iterator[tuple[list[Unit], list[Unit], Unit | None]]:
    """Each has what went, what came in its place, and the unit before them."""
    # What moves to another section has changed, but what is under a renamed heading has not.
    lasting = {unit.section for unit in before} & {unit.section for unit in after}
    old, new = (
        [(unit.key, unit.section if unit.section in lasting else "") for unit in units]
        for units in (before, after)
    )
    start = begin = 0
    for end, stop in [*_common(old, new), (len(old), len(new))]:
        if start < end or begin < stop:
            yield before[start:end], after[begin:stop], after[begin - 1] if begin else None
        start, begin = end + 1, stop + 1


def _common(old: Sequence[object], new: Sequence[object]) -> Iterator[tuple[int, int]]:
    """Gives the places of what both have. Matching is slow, so what cannot match is taken out first."""
    shared = set(old) & set(new)
    left, right = ([n for n, key in enumerate(keys) if key in shared] for keys in (old, new))
    a, b = [old[n] for n in left], [new[n] for n in right]
    matcher = SequenceMatcher(None, a, b, autojunk=len(a) > 5000)
    for i, j, size in [(0, 0, len(a))] if a == b else matcher.get_matching_blocks():
        yield from zip(left[i : i + size], right[j : j + size], strict=True)


def _by_section(gone: list[Unit], come: list[Unit]) -> Iterator[tuple[str, list[Unit]]]:
    old, new = (
        [[*own] for _, own in groupby(units, lambda unit: (unit.above, unit.page))] for units in (gone, come)
    )
    if old and new and old[0][0].above == new[0][0].above:
        yield "before", old.pop(0)
        yield "now", new.pop(0)
    yield from (("removed", units) for units in old)
    yield from (("added", units) for units in new)


def _headings(shown: tuple[Heading, ...], wanted: tuple[Heading, ...]) -> Sequence[Block]:
    """A change must not seem to be under the heading of the one before it."""
    same = next((n for n, (a, b) in enumerate(zip(shown, wanted, strict=False)) if a != b), None)
    if same is None and len(wanted) < len(shown):
        return wanted[-1:] or [remark("Under no heading:")]
    return wanted[len(shown) if same is None else same :]


def _context(before: Unit | None, first: Unit) -> list[Block]:
    is_short = isinstance(first.block, Paragraph | Lines | Code) and len(first.block.text.words) < _CONTEXT
    if not (before and is_short and before.above == first.above and not first.stands_alone):
        return []
    if not isinstance(before.block, Paragraph | Lines | Code):
        return []
    words = before.block.text.words.strip()
    return [remark(f"After: {words if len(words) <= _CONTEXT else '…' + words[-_CONTEXT:]}")]


def _blocks(units: Sequence[Unit]) -> Iterator[Block]:
    """Rows and lines of one leaf go together again."""
    for _, own in groupby(units, lambda unit: unit.leaf):
        first, *others = own
        block: Block = first.block
        if isinstance(block, Table):
            rows = [row for unit in others if isinstance(unit.block, Table) for row in unit.block.rows]
            block = replace(block, rows=(*block.rows, *rows))
        elif isinstance(block, Code | Lines):
            texts = [unit.block.text for unit in others if isinstance(unit.block, Code | Lines)]
            block = replace(block, text=joined([block.text, *texts], "\n"))
        yield List((Item((block,), first.item.label, first.item.is_checked),)) if first.item else block
