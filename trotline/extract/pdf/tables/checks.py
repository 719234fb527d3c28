"""Tells tables from other things that line up: prose, lists, contents, code and charts."""

import math
import re
from itertools import pairwise

from trotline.extract.pdf.geometry import PageContent, Table, Word
from trotline.extract.pdf.tables.charts import drawn_over, is_chart, is_scale
from trotline.extract.pdf.tables.phrases import MARKER, Line, by_baseline, is_leader, is_value, text_of
from trotline.extract.pdf.tables.rules import Rule, between, crosses
from trotline.extract.pdf.tables.sequence import Order, sweeps

_ENTRY = re.compile(r"(?:([.·…] ?[.·…])|[^\W\d][^\w\s]?) ?(?<![^\W_])(\d{1,4}|[ivxl]{1,6})(?:, \d+)*$")
_SECTION = re.compile(r"(?:[A-Z]|\d+)(?:\.\d+)+\.? |(?:Chapter|Section|Appendix|Part) ")
_CODE = re.compile(r"[;{}=]|/\*|//|::|0x|^#|^--?\w")


def is_table(table: Table, page: PageContent, *, ruled: bool) -> bool:
    """What holds for any table. `ruled` is for a whole grid."""
    rows = table.rows
    full = sum(sum(map(bool, row)) > 1 for row in rows)
    cells = [cell for row in rows for cell in row if cell]
    density = len(cells) / (len(rows) * len(table.columns))
    if full < (1 if ruled and len(rows) > 1 and len(table.columns) > 2 else 2):
        return False
    if density < 0.2 or is_chart(table, page, density):
        return False
    # The shading behind marked words cuts a sentence into pieces.
    pairs = [(a[-1], b[0]) for row in rows for a, b in pairwise(filter(None, row))]
    joined = sum(0 < b.left - a.right < 0.4 * b.size and b.text[0].isalpha() for a, b in pairs)
    return max(map(len, cells)) < 400 and joined <= len(pairs) / 2


def is_form(table: Table, page: PageContent) -> bool:
    """Most of its cells are blank, but it has all of its headings or most of its labels."""
    # A title across the form may lie above its headings.
    depth = table.header_rows + (sum(map(bool, table.rows[0])) == 1 and len(table.columns) > 2)
    header, body = table.rows[:depth], table.rows[depth:]
    cells = [cell for row in table.rows for cell in row if cell]
    blanks = [not cell for row in body for cell in row[1:]]
    labels = [row[0] for row in body if row[0]]
    is_headed = all(map(any, list(zip(*header, strict=True))[1:]))
    if len(body) < 2 - is_headed or sum(blanks) < len(blanks) / 2 or max(map(len, cells)) > 60:
        return False
    if not (len(labels) > 0.7 * len(body) or (is_headed and not any(map(any, body[1:])))):
        return False
    if is_scale(list(map(text_of, labels))) or drawn_over(table.box, page) > 0:
        return False
    return bool(body) and not is_chart(table, page, 0) and not all(cell[0].monospace for cell in cells)


def is_aligned_table(table: Table, page: PageContent, order: Order, horizontal: list[Rule] | None) -> bool:
    """With no grid, the text itself must look like a table. `horizontal` is for one that lies among rules."""
    has_rules = horizontal is not None
    if not is_table(table, page, ruled=False):
        return False
    rows = [row for row in table.rows if sum(map(bool, row)) > 1]
    columns = [cells for column in zip(*rows, strict=True) if (cells := [cell for cell in column if cell])]
    texts = [[text_of(cell) for cell in column] for column in columns]
    words = [word for column in columns for cell in column for word in cell]
    values = [sum(map(is_value, column)) >= max(2, 0.6 * len(column)) for column in columns]
    is_marked = sum(MARKER.fullmatch(text) is not None for text in texts[0]) > 0.6 * len(texts[0])
    if len(columns) - is_marked < 2 or sum(not w.upright for w in words) > len(words) / 2:
        return False
    if all(sum(map(len, column)) > 4.5 * len(column) for column in columns) and (
        not has_rules or len(rows) < 3
    ):
        return False
    if sum(len(column) >= 0.5 * len(rows) for column in columns) < max(2, len(columns) / 2):
        return False
    if _is_monospace(words):
        is_data = any(values[1:]) and sum(bool(_CODE.search(word.text)) for word in words) <= len(rows) / 4
        is_headed = not _is_monospace([word for cell in table.rows[0] for word in cell])
        # Among ordinary prose it is a program's output, unless rules say otherwise.
        if not ((is_data or is_headed) if has_rules else (is_data and _is_monospace(page.words))):
            return False
    if _alignment(table) < (0.6 if has_rules else 0.8) or _overflow(table) > (0.3 if has_rules else 0.2):
        return False
    lengths = [sum(map(len, column)) / len(column) for column in columns]
    is_data = (any(values) and (has_rules or max(lengths) < 8)) or (has_rules and min(lengths) < 3)
    if not (is_data or _is_striped(table, horizontal or [])) and _is_drawn_in_columns(table, order):
        return False
    if has_rules:
        # The axis of a chart, over its legend, is two rows that have little to do with each other.
        is_filled = all(sum(map(bool, row)) > 0.6 * len(columns) for row in rows)
        return len(rows) > 2 or (is_filled and (len(columns) > 2 or any(values)))
    if len(rows) < 3 or len(rows) < 0.5 * len(table.rows) or drawn_over(table.box, page) > 0:
        return False
    if sum(text.endswith(":") for text in texts[0]) > len(texts[0]) / 2 and not any(values):
        return False
    is_headed = all(cell and cell[0].bold for cell in table.rows[0]) and not all(
        c[-1][0].bold for c in columns
    )
    if len(columns) - is_marked == 2:
        return is_headed or (values[-1] and len(rows) > 3)
    return is_headed or any(values[1:]) or len(rows) > 3


def _is_striped(table: Table, horizontal: list[Rule]) -> bool:
    """Whether a rule or a change of shade parts most rows from the next."""
    left, top, right, bottom = table.box
    start = (2 * left + right) / 3
    inner = [rule for rule in between(horizontal, top, bottom) if rule.start < start and rule.end > right - 2]
    return len(inner) >= max(2, len(table.rows) / 2)


def _is_drawn_in_columns(table: Table, order: Order) -> bool:
    """So are lists and paragraphs that merely stand side by side."""
    columns = [[word for cell in column for word in cell] for column in zip(*table.rows[1:], strict=True)]
    return len(table.rows) > 2 and len(sweeps(columns, order)) <= max(1, len(table.rows) / 5)


def is_wrapped_table(table: Table, page: PageContent, horizontal: list[Rule], *, is_captioned: bool) -> bool:
    """Terms beside their meanings, and headings beside their sections, are a table only under a header."""
    header, body = table.rows[table.header_rows - 1], table.rows[table.header_rows :]
    full = [row for row in body if sum(map(bool, row)) > 1]
    if len(full) < max(2, 0.6 * len(body)) or not is_table(table, page, ruled=False):
        return False
    columns = [[cell for cell in column if cell] for column in zip(*full, strict=True)]
    words = [word for column in columns for cell in column for word in cell]
    if sum(len(column) >= 0.5 * len(full) for column in columns) < max(2, len(columns) - 1):
        return False
    if _alignment(table) < 0.8 or _overflow(table) > 0.1 or _is_monospace(words):
        return False
    if drawn_over(table.box, page) > 0:
        return False
    if _is_striped(table, horizontal) and len(full) > 2:
        return True
    if not all(header[1:]) or any(len(c) > 10 or c[-1].text[-1] in ",;" for c in header if c):
        return is_captioned and len(full) > 2
    if header[0] and not any(c.isalpha() or c in "#№" for c in text_of(header[0])):
        return False
    if any(cell[0].text.islower() and cell[-1].text[-1] == "." for cell in header if cell):
        return False
    last = header[-1][-1]
    is_ruled = crosses(horizontal, last.baseline, min(c[0].baseline for c in body[0] if c), last.left)
    is_styled = sum(_style(cell[0]) != _style(header[-1][0]) for cell in columns[-1]) > 0.7 * len(columns[-1])
    if is_captioned or is_ruled:
        return True
    if len({_style(cell[0]) for cell in header if cell}) > 1:
        return False
    if is_styled and (last.bold or not header[-1][0].text.islower()):
        return True
    is_brief = all(0 < len(cell) < 4 and cell[-1].text[-1] != "." for cell in header)
    longer = sum(len(cell) > 4 for column in columns for cell in column)
    return is_brief and len(full) > 2 and longer > 0.7 * len(full)


def _style(word: Word) -> tuple[bool, bool, int, float]:
    return word.bold, word.italic, word.colour, word.size


def is_contents(lines: list[Line]) -> bool:
    """Titles, then page numbers that seldom fall. An index has leaders too, and its titles are in order."""
    texts = [text_of(line.words) for line in lines if len(line.phrases) > 1]
    entries = [match for text in texts if (match := _ENTRY.search(text[-40:]))]
    if len(entries) <= 0.6 * len(texts):
        return False
    pages = [int(match[2]) for match in entries if match[2].isdigit()]
    rises = sum(a > b for a, b in pairwise(pages)) <= len(pages) / 10
    if sum(bool(match[1]) for match in entries) > len(entries) / 2:
        titles = [text.casefold() for text in texts]
        return rises or (len(titles) > 7 and sum(a > b for a, b in pairwise(titles)) < len(titles) / 4)
    is_numbered = sum(bool(_SECTION.match(text)) for text in texts) > len(texts) / 3
    is_plain = all(len(line.phrases) < 3 + line.phrases[0].text.isdigit() for line in lines)
    is_plain = is_plain and any(a < b for a, b in pairwise(pages))
    return rises and (is_numbered or (is_plain and _ENTRY.search(texts[0][-40:]) is not None))


def is_listing(lines: list[Line]) -> bool:
    """Code in any font, or displayed formulas."""
    last_words = [line.phrases[-1].words[-1].text for line in lines]
    ends = sum(text[-1] in ";{}" and "{" not in text[:-1] for text in last_words)
    words = [
        word.text
        for line in lines
        for phrase in line.phrases
        if len(phrase.words) > 3
        for word in phrase.words
    ]
    letters = sum(len(text) == 1 and text.isalpha() for text in words)
    equations = sum(any(word.text in ("=", "≡", ":=") for word in line.words) for line in lines)
    return (
        ends > max(1, len(lines) / 4)
        or letters > max(3 * len(lines) / 2, len(words) / 3)
        or equations > max(1, sum(len(line.phrases) > 1 for line in lines) * 0.6)
    )


def _alignment(table: Table) -> float:
    """The share of cells whose left, right or middle is that of another in their column."""
    aligned = count = 0
    for column in zip(*table.rows[table.header_rows :], strict=True):
        lines = [by_baseline(cell)[0] for cell in column if cell]
        edges = [(n[0].left, n[-1].right, (n[0].left + n[-1].right) / 2) for n in lines]
        if len(edges) < 2:
            continue
        matched = set()
        for places in zip(*edges, strict=True):
            for (one, i), (other, j) in pairwise(sorted((x, i) for i, x in enumerate(places))):
                if other - one < 1.5:
                    matched |= {i, j}
        aligned += len(matched)
        count += len(edges)
    return aligned / count if count else 1


def _overflow(table: Table) -> float:
    """The share of the body's rows in which a cell runs into the text of the next column."""
    body = table.rows[table.header_rows :]
    starts = [sorted(cell[0].left for cell in column if cell) for column in zip(*body, strict=True)]
    limits = [lefts[len(lefts) // 2] if lefts else math.inf for lefts in starts[1:]]
    count = sum(
        any(
            word.right > limit and not is_leader(word)
            for cell, limit in zip(row, limits, strict=False)
            for word in cell
        )
        for row in body
        # A section's title may well be wider than the labels.
        if sum(map(bool, row)) > 1 or not row[0] or not row[0][0].text[0].isupper()
    )
    return count / (len(body) or 1)


def _is_monospace(words: list[Word]) -> bool:
    """Many fonts do not say so. Digits are equally wide in any font."""
    if sum(word.monospace for word in words) > 0.8 * len(words):
        return True
    widths = sorted(
        (w.right - w.left) / len(w.text) for w in words if len(w.text) > 1 and not w.text.isdigit()
    )
    usual = widths[len(widths) // 2] if len(widths) > 3 else 0
    alike = [w for w in words if abs(w.right - w.left - usual * len(w.text)) < 0.025 * usual * len(w.text)]
    lettered, alike_lettered = ({w.text for w in some if w.text[0].isalpha()} for some in (words, alike))
    return len(alike) > 0.7 * len(words) and len(alike_lettered) > max(1, 0.7 * len(lettered))
