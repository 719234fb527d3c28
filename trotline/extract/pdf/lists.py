"""The marks with which a list's items begin, and the nesting of the items."""

import re
from itertools import pairwise

from trotline.document.blocks import Item, List
from trotline.extract.pdf.lines import Line

BULLET = re.compile(r"[•◦▪●○■□‣►◆★⧫❍-❖➔-➾⬥-⬩⮘-⮯\U0001f650-\U0001f8ff\ue000-\uf8ff] ?(?=\S)|[-–*] ")
NUMBER = re.compile(r"\d{1,3}[.)] ")
LABEL = re.compile(r"(?:\[(?:\d{1,3}|[x ])\]|\(?(?:[a-z]|[ivx]{2,5})\)|\(\d{1,2}\)|[☐☑☒✓✔✗✘\ufffd]) ")
_LETTER = re.compile(r"(\(?)([^\W\d_]|[ivx]{2,6}|[IVX]{2,6})([.)]) (?![A-Z]\.)")
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = ["x" * tens + unit for tens in range(4) for unit in _UNITS]
_NEXT_ROMAN = dict(pairwise(_ROMAN))


def lettered(lines: list[Line]) -> set[Line]:
    """Finds the lines that begin with a., (b), C. or iv) in a series. Alone, it may be an initial or "v."."""
    items: set[Line] = set()
    awaited: dict[tuple[str, str, str], Line] = {}
    for line in lines:
        if len(line.words[0].text) > 8 or not (match := _LETTER.match(line.text)):
            continue
        opening, label, closing = match.groups()
        if before := awaited.pop((opening, label, closing), None):
            items |= {before, line}
        if len(label) == 1:
            awaited[opening, chr(ord(label) + 1), closing] = line
        if roman := _NEXT_ROMAN.get(label.lower()):
            awaited[opening, roman if label.islower() else roman.upper(), closing] = line
    return items


def with_item(outer: List, item: Item, depth: int) -> List:
    if not depth:
        return List((*outer.items, item))
    *blocks, last = outer.items[-1].blocks
    ending = (with_item(last, item, depth - 1),) if isinstance(last, List) else (last, List((item,)))
    return List((*outer.items[:-1], Item((*blocks, *ending), outer.items[-1].label)))
