"""What differs between two versions of a document, as a document. It runs in a worker."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from trotline.document.blocks import Block, Code, Heading, Item, Lines, List, Paragraph, Quote, Table, remark
from trotline.document.text import Text, joined
from trotline.extract.document import Document
from trotline.reader.differences import differences
from trotline.reader.page import Page
from trotline.reader.units import Unit, lines_as_units, units_of

_CONTEXT = 100
"""A change that is shorter than this, such as a price, says little without the words before it."""


def changes_between(old: Page, new: Page) -> tuple[Page, str]:
    """Gives the changes under their headings, and a phrase that counts them."""
    before, after, counts = units_of(old), units_of(new), Counter[str]()
    # An item's number counts only if nothing else differs, or one new item would change all that follow.
    blocks = _changes(before, after, counts) or _changes(_with_places(before), _with_places(after), counts)
    if old.summary.picture != new.summary.picture:
        blocks.append(remark("The picture is another one."))
        counts["changed"] += 1
    outside = old.document.outside, new.document.outside
    if outside[0] is not None and outside[1] is not None:
        others = _changes(lines_as_units(outside[0]), lines_as_units(outside[1]), counts)
        blocks += [Heading(Text("[Outside the main content]"), 1), *others] if others else []
    if (title := old.summary.metadata.title) != new.summary.metadata.title and not blocks:
        blocks.append(remark(f"The title was: {title}"))
        counts["changed"] += 1
    if blocks:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        summary = f"This is what differs ({kinds}) from"
    elif old.checksum != new.checksum and not new.is_web_page:
        summary = "The file has changed, but not in the text that is read from it, since"
    else:
        summary = "Nothing has changed since"
    document = Document(
        metadata=new.document.metadata,
        blocks=tuple(blocks or [remark("No changes in the text.")]),
        warnings=new.document.warnings,
        next_page=new.document.next_page,
        is_partial=new.document.is_partial,
    )
    return replace(new.holding(document), form="changes"), summary


def _with_places(units: list[Unit]) -> list[Unit]:
    return [unit._replace(key=(unit.key, unit.place)) for unit in units]


def _changes(before: list[Unit], after: list[Unit], counts: Counter[str]) -> list[Block]:
    # What moves to another section has changed, but what is under a renamed heading has not.
    lasting = {unit.section for unit in before} & {unit.section for unit in after}
    old, new = (
        [(unit.key, unit.section if unit.section in lasting else "") for unit in units]
        for units in (before, after)
    )
    blocks, above, page = list[Block](), tuple[Heading, ...](), None
    for gone, come in differences(old, new):
        preceding = after[come.start - 1] if come.start else None
        for label, units in _by_section(before[gone.start : gone.stop], after[come.start : come.stop]):
            first = units[0]
            blocks += _headings(above, first.above)
            blocks += [first.page] if first.page and first.page != page else []
            blocks += _context(preceding, first) if label != "now" else []
            blocks.append(Quote(tuple(_blocks(units)), label))
            counts["changed" if label == "now" else label] += len(units) * (label != "before")
            above, page, preceding = first.above, first.page, None
    return blocks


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
    if first.parent is not None:
        return [remark(f"In: {first.parent[: 2 * _CONTEXT]}")] if first.parent else []
    is_short = isinstance(first.block, Paragraph | Lines | Code) and len(first.block.text.words) < _CONTEXT
    if not (before and is_short and before.above == first.above):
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
