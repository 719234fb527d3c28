"""Signs in symbol fonts become Unicode, and lists whose bullets are boxes become task lists."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from trotline.document.blocks import Block, Footnote, Item, List, Paragraph, Quote
from trotline.extract.document import Document
from trotline.extract.symbol_fonts import symbol_table

EMPTY_BOX, CROSSED_BOX = "☐", "☒"
_USUAL_SIGNS = {
    sign: signs[0] for signs in ("☐□◻▢❏❐❑❒⬜🔲🞎🞏🞐", "☑🗹✅", "☒⊠⌧🗵🗷⮽❎", "✓✔🗸", "✗✘❌🗴🗶") for sign in signs
}
_SIGN = re.compile("[☐☑☒✓✗]")
_PRIVATE = re.compile("[\uf020-\uf0ff]")


def shown(text: str, font: str, *fallbacks: str) -> str:
    """The fallbacks are the fonts for other scripts. They draw only the private codes, not letters."""
    if table := symbol_table(font):
        return text.translate(table)
    if text.isascii() or not (table := next(filter(None, map(symbol_table, fallbacks)), None)):
        return text
    return _PRIVATE.sub(lambda code: code[0].translate(table), text)


def bullet_sign(bullet: str, *fonts: str) -> str:
    """Gives the box, tick or cross that must lead the item's text. Any other bullet says nothing."""
    return _USUAL_SIGNS.get(shown(bullet, *fonts).strip(" \ufe0e\ufe0f"), "")


def with_task_lists(document: Document) -> Document:
    return replace(document, blocks=tuple(_with_tasks(document.blocks)))


def _with_tasks(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in _joined(blocks):
        if isinstance(block, List):
            signs = set(map(_sign_of, block.items)) - {""}
            # Ticks beside crosses mean yes and no, which a task list cannot say.
            are_tasks = len(signs - {EMPTY_BOX}) < 2 and "✗" not in signs and signs != {"✓"}
            items = (replace(item, blocks=tuple(_with_tasks(item.blocks))) for item in block.items)
            yield List(tuple(map(_as_task, items) if are_tasks else items))
        elif isinstance(block, Quote | Footnote):
            yield replace(block, blocks=tuple(_with_tasks(block.blocks)))
        else:
            yield block


def _joined(blocks: Iterable[Block]) -> Iterator[Block]:
    """Editors start another list wherever the bullet changes."""
    items: list[Item] = []
    for block in blocks:
        if isinstance(block, List) and all(_sign_of(item) and not item.label for item in block.items):
            items += block.items
            continue
        if items:
            yield List(tuple(items))
            items = []
        yield block
    if items:
        yield List(tuple(items))


def _sign_of(item: Item) -> str:
    """An item with several boxes is a row of choices, and has no state of its own."""
    words = item.blocks[0].text.words if item.blocks and isinstance(item.blocks[0], Paragraph) else ""
    return words[0] if words[1:] and _SIGN.match(words) and not _SIGN.search(words, 1) else ""


def _as_task(item: Item) -> Item:
    if not (sign := _sign_of(item)) or not isinstance(first := item.blocks[0], Paragraph):
        return item
    words = first.text.words
    text = first.text.cut(len(words) - len(words[1:].lstrip()))
    anchors = (span for span in first.text.spans if not span.end)
    text = replace(text, spans=(*anchors, *text.spans))
    return replace(item, blocks=(Paragraph(text), *item.blocks[1:]), is_checked=sign != EMPTY_BOX)
