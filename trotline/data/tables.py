"""Makes a table ready for SQL: its columns typed, and the rows that are no data set aside."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from trotline.data.cells import Cells, Sheet, Value
from trotline.data.column_types import typed
from trotline.data.columns import Column, Habits
from trotline.data.days import day_of
from trotline.data.total_labels import labels_in
from trotline.data.totals import Totals
from trotline.data.wording import counted, examples
from trotline.document.tables import NUMBER

_FOOTNOTE = re.compile(
    r"(?i)(?:sources?|notes?|quelle|fuente|fonte|exported|generated|printed|last updated)\b|[*†#(\[©]|.{70}",
    re.S,
)
_BRACKETED = re.compile(r"[(\[]\D+[)\]]")
_MOST_FOOTNOTES = 10


@dataclass
class TypedTable:
    names: list[str]
    columns: list[Column]
    repeating: list[str]
    """In these columns a merged cell's value stands in each of its rows."""
    places: Sequence[int]
    """Each row had this place in the sheet, counting from 0."""
    totals: list[tuple[Value, ...]]
    notes: list[str]


def typed_table(sheet: Sheet, habits: Habits) -> TypedTable:
    cells, notes = sheet.columns, [*sheet.notes]
    places: Sequence[int] = range(len(sheet))
    headers, remarks = (
        _repeated_headers(sheet),
        _units(sheet) | _preamble(sheet) | sheet.spanning | _footnotes(sheet),
    )
    if headers or remarks:
        places = [row for row in places if row not in headers and row not in remarks]
        cells = [each.at(places) for each in cells]
    # Where data comes first, such a row is as likely to describe the row above it.
    if places and any(row < places[0] for row in sheet.spanning):
        cells = [*cells, Cells("section", _sections(sheet, places))]
    if headers:
        notes.append(f"{{table}} leaves out {counted(len(headers), 'repeated header')}.")
    if remarks:
        kept = "the column section" if len(cells) > len(sheet.columns) else "{table}_text"
        rows = counted(len(remarks), "row")
        notes.append(
            f"{{table}} leaves out {rows} of headings or notes: {examples(remarks.values())}. See {kept}."
        )
    if not sheet.has_header:
        notes.append("{table} seems to have no header, so its first row counts as data.")
    names = distinct([each.name for each in cells])
    cells = [replace(each, name=name) for each, name in zip(cells, names, strict=True)]
    labels = labels_in(cells)
    own_labels = [[row for row, label in labels.items() if label.column == n] for n in range(len(cells))]
    columns = [typed(each, habits, rows) for each, rows in zip(cells, own_labels, strict=True)]
    if (agreed := _habits_of(columns, habits)) != habits:
        for n in [n for n, column in enumerate(columns) if column.is_ambiguous]:
            columns[n] = typed(cells[n], agreed, own_labels[n])
    found = Totals(columns, labels, is_json=cells[0].is_json)
    sure, doubtful = found.sure, found.doubtful
    totals = [
        tuple(
            c.texts[row] or None if t.values[row] is None else t.values[row]
            for c, t in zip(cells, columns, strict=True)
        )
        for row in sorted(sure)
    ]
    if doubtful:
        notes.insert(0, f"{{table}} includes {_rows(doubtful, places)}, which may sum up other rows.")
    if sure:
        notes.insert(0, f"{{table}} leaves out {_rows(sure, places)}, as totals. See {{table}}_totals.")
        places = [place for row, place in enumerate(places) if row not in sure]
        for column in columns:
            column.values = [value for row, value in enumerate(column.values) if row not in sure]
    repeating = [
        name
        for name, each, column in zip(names, cells, columns, strict=True)
        if each.repeats and column.is_numeric
    ]
    return TypedTable(names, columns, repeating, places, totals, notes)


def distinct(names: Sequence[str]) -> list[str]:
    """A name that comes again gets a number, since SQL and JSON both need each name once."""
    taken, given = {name.lower() for name in names}, dict[str, str]()
    for name in names:
        own, number = name, 1
        while own.lower() in given or (number > 1 and own.lower() in taken):
            own = f"{name}_{(number := number + 1)}"
        given[own.lower()] = own
    return [*given.values()]


def _rows(labels: dict[int, str], places: Sequence[int]) -> str:
    named = examples(labels[row] for row in sorted(labels) if labels[row])
    return f"{counted(len(labels), 'row')} ({named or f'the first is row {places[min(labels)] + 1}'})"


def _habits_of(columns: list[Column], given: Habits) -> Habits:
    """Most of those who write decimal commas also put the day first."""
    marks = {column.habits.mark for column in columns} - {None}
    orders = {column.habits.day_first for column in columns} - {None}
    mark = marks.pop() if len(marks) == 1 else given.mark
    return Habits(mark, orders.pop() if len(orders) == 1 else True if mark == "," else given.day_first)


def _repeated_headers(sheet: Sheet) -> set[int]:
    """A header of several levels may come again as one row for each level."""
    if not sheet.has_header or sheet.columns[0].is_json:
        return set()
    names = [{cells.name, *cells.name.split(" / ")} for cells in sheet.columns]
    rows = {
        row
        for cells, own in zip(sheet.columns[:2], names, strict=False)
        if not own.isdisjoint(cells.texts)
        for row, text in enumerate(cells.texts)
        if text in own
    }

    def is_header(row: int) -> bool:
        texts = (" ".join(cells.texts[row].split()) for cells in sheet.columns)
        are_names = [text in own for text, own in zip(texts, names, strict=True) if text]
        return sum(are_names) >= max(0.75 * len(are_names), min(2, len(names)))

    return set(filter(is_header, rows))


def _units(sheet: Sheet) -> dict[int, str]:
    """Gives the first row, if it is a rule, or has only units above figures and words in brackets."""
    if len(sheet) < 2 or sheet.columns[0].is_json or not sheet.has_header:
        return {}
    pairs = [
        (cells.texts[0], next(filter(None, cells.texts[1:4]), ""))
        for cells in sheet.columns
        if cells.texts[0]
    ]
    are_units = any(NUMBER.fullmatch(below) for _, below in pairs) and all(
        _BRACKETED.fullmatch(text) or (NUMBER.fullmatch(below) and not re.search(r"[1-9]|^0", text))
        for text, below in pairs
    )
    is_rule = pairs and all(re.fullmatch(r"[-=+:| ]{3,}", text) for text, _ in pairs)
    return {0: " ".join(text for text, _ in pairs)} if is_rule or (are_units and sheet.columns[1:]) else {}


def _preamble(sheet: Sheet) -> dict[int, str]:
    """A time series may have rows such as "Unit" and "Observations" above its first date."""
    texts = sheet.columns[0].texts
    count = next((row for row, text in enumerate(texts[:20]) if re.search(r"\d", text)), 0)
    first = texts[count : count + 10]
    is_series = count > 1 and len(first) == 10 and all(map(day_of, first))
    return dict(enumerate(texts[:count])) if is_series and all(texts[:count]) else {}


def _footnotes(sheet: Sheet) -> dict[int, str]:
    """Gives the last rows, if each has only a remark in its first cell."""
    first, *others = sheet.columns
    found: dict[int, str] = {}
    for row in range(len(sheet) - 1, 0, -1) if others and not first.is_json else ():
        if any(cells.texts[row] for cells in others):
            return {row: text for row, text in found.items() if _FOOTNOTE.match(text)}
        if len(found := {row: first.texts[row]} | found) > _MOST_FOOTNOTES:
            break
    return {}


def _sections(sheet: Sheet, places: Sequence[int]) -> list[str]:
    current = ""
    headings = [current := sheet.spanning.get(row, current) for row in range(len(sheet))]
    return [headings[row] for row in places]
