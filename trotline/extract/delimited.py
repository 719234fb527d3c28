"""CSV and TSV as a table. Values stay as they are written."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice, zip_longest

from msgspec.structs import replace

from trotline.document.blocks import paragraph
from trotline.document.tables import NUMBER, PERIOD, table_of
from trotline.extract.document import Body, Document, Options
from trotline.extract.text import read_code

_DELIMITERS = "\t;,|"
"""The first wins a tie: commas are common inside the values of a file that has tabs or semicolons."""
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_FENCED = re.compile(r"```\w*\n(.*\n)```\s*", re.S)
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 50


def read_delimited(body: Body, options: Options) -> Document:
    csv.field_size_limit(1 << 30)
    text = fenced[1] if (fenced := _FENCED.fullmatch(body.text)) else body.text
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    delimiter = declared[1] if declared else max(_DELIMITERS, key=lambda each: _regularity(text, each))
    if delimiter in '"\\' or not (declared or _regularity(text, delimiter) >= 0.5):
        return read_code(body, options)
    if (rows := _rows(text, delimiter)) is None:
        warning = "The file's quotation marks do not pair up, so it is given as text and not as a table."
        return replace(read_code(body, options), warnings=(warning,))
    start = _header_index(rows)
    gap = f"{delimiter} " if delimiter in ",;" else " "
    titles = [paragraph(gap.join(filter(None, row))) for row in rows[:start] if row]
    if not (rows := [row for row in rows[start:] if row]):
        return read_code(body, options)
    if len(rows) > 2 and _groups_columns(*rows[:3]):
        group, header = "", []
        for above, name in zip_longest(*rows[:2]):
            group = above or group
            header.append(f"{group} / {name}" if group else name)
        rows[:2] = [tuple(header)]
    return Document(blocks=(*titles, table_of(rows)))


def _groups_columns(first: tuple[str, ...], second: tuple[str, ...], third: tuple[str, ...]) -> bool:
    """The first row has names with gaps between them, and the second names every column over some figures."""
    has_gaps = "" in first and len(first) <= len(second) and sum(map(bool, first)) < len(second) - 1
    are_groups = not first[0] or all(PERIOD.fullmatch(each) for each in first if NUMBER.fullmatch(each))
    are_names = all(second) and len(set(second[1:])) > 1 and not any(map(NUMBER.fullmatch, second))
    has_figures = len(third) <= len(second) and sum(bool(NUMBER.fullmatch(each)) for each in third) > 1
    return has_gaps and are_groups and are_names and has_figures


def _regularity(text: str, delimiter: str) -> float:
    """How well the delimiter parts the first rows: 1 if into equal numbers of fields, 0 if not at all."""
    reader = csv.reader(io.StringIO(text[:200_000]), delimiter=delimiter, skipinitialspace=True)
    rows = (row for row in reader if row)
    widths = [len(row) for row in islice(rows, _SAMPLE_ROWS)]
    if not (parted := Counter(width for width in widths if width > 1)):
        return 0
    usual, count = parted.most_common(1)[0]
    titles = min(widths.index(usual), count)
    return (count + 0.5 * (parted.total() - count) + 0.4 * titles) / max(len(widths), 2)


def _rows(text: str, delimiter: str) -> list[tuple[str, ...]] | None:
    """Without the empty cells that end a row. None if its quoting makes no sense."""
    for quote, escape in (('"', None), ('"', "\\"), (None, None)):
        if not quote and delimiter != "\t":  # only TSV is commonly written with no quoting
            break
        reader = csv.reader(
            io.StringIO(text),
            delimiter=delimiter,
            quotechar=quote,
            escapechar=escape,
            quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        rows = (tuple(map(str.strip, row)) for row in reader)
        with suppress(csv.Error):
            return [row if row and row[-1] else _trimmed(row) for row in rows]
    return None


def _trimmed(row: tuple[str, ...]) -> tuple[str, ...]:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def _header_index(rows: list[tuple[str, ...]]) -> int:
    """Above the header may be comments, lone titles, and short rows that an empty one sets apart."""
    widths = Counter(len(row) for row in rows[:_SAMPLE_ROWS] if len(row) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    start = 0
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        is_comment = bool(row) and row[0].startswith("# ") and len(row) != usual
        if len(row) >= usual and not is_comment:
            break
        if not row or (index == start and (len(row) == 1 or is_comment)):
            start = index + 1
        elif len(row) > max(2, usual // 2):
            break
    return start
