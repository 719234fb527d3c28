"""What the reader of an answer must know about the columns that it came from, and about SQL's own traps."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from trotline.data.database import About, Entry
from trotline.data.statement import Statement
from trotline.data.wording import identifier, literal, quoted

_MOST_NOTES = 10
_INCLUDES_A_DAY = re.compile(r"(?i)(?:(?<!>)=|>|between|in\s*\()\s*'\d{4}-")
_DATE_CALL = re.compile(r"(?i)\b(?:date|datetime|julianday|strftime)\s*\((?!\s*(?:'[^']*'\s*,\s*)?'now')")
_SUMS = {"sum", "total", "avg", "median"}
_MAKES_A_FRACTION = {"real", "float", "double", "avg(", "total(", "round(", "julianday(", "stddev("}


def cautions(
    statement: Statement, read: Sequence[Entry], entries: Sequence[Entry], tables: Collection[str]
) -> list[str]:
    """`tables` are the names that the statement reads, which include those of totals."""
    columns = [column for entry in read for column in entry.columns]
    named = [column for column in columns if column.name.lower() in statement.names]
    notes = [*_traps(statement, columns, named)]
    notes += [note for entry in read if entry.name in tables for note in entry.notes]
    notes += _with_units_together(
        note for column in [*named, *columns * statement.has_star] for note in column.notes
    )
    for entry in read:
        names = [column.name for column in entry.columns]
        alike = [e.name for e in entries if e not in read and [column.name for column in e.columns] == names]
        if alike and not entry.alias:
            notes.append(
                f"{', '.join(alike[:5])}{' and more' * bool(alike[5:])} may hold further rows of this kind."
            )
    notes = list(dict.fromkeys(notes))
    return notes[:_MOST_NOTES] + ['sql=".schema" has more notes.'] * bool(notes[_MOST_NOTES:])


def _with_units_together(notes: Iterable[str]) -> list[str]:
    others, by_unit = [], defaultdict[str, list[str]](list)
    for note in dict.fromkeys(notes):
        if found := re.fullmatch(r"(.*) is in (\S+)", note):
            by_unit[found[2]].append(found[1])
        else:
            others.append(note)
    return others + [
        f"{', '.join(names)} {'are' if names[1:] else 'is'} in {unit}" for unit, names in by_unit.items()
    ]


def _traps(statement: Statement, columns: list[About], named: list[About]) -> Iterator[str]:
    signs, numbers = statement.all("sign"), statement.all("number")
    used = statement.words.union(signs)
    for column in columns:
        if column not in named and column.name in (*numbers, *statement.all("text")):
            yield f"The query has a constant where it may mean the column {quoted(column.name)}."
    fractions = _MAKES_A_FRACTION | {column.name.lower() for column in named if column.type == "REAL"}
    is_whole = "count" in used or any(column.type in ("INTEGER", "BOOLEAN") for column in named)
    if is_whole and any(
        fractions.isdisjoint(tokens)
        and not any(re.fullmatch(r"\d*\.\d+|\d+\.|\d+e\d+", each) for each in tokens)
        for tokens in statement.divisions()
    ):
        yield "Dividing one whole number by another drops the remainder. Multiply by 1.0 to keep it."
    takes_dates = _DATE_CALL.search(statement.sql) and "unixepoch" not in statement.sql.lower()
    if takes_dates and named and all(column.type != "DATE" for column in named):
        yield "No column here holds dates. Date functions read a number as a Julian day."
    if re.search(r"(?i)strftime\s*\([^()]*\)\s*(?:[=<>!]+|between|in)\s*\(?\s*\d", statement.sql):
        yield "strftime gives text, which equals no number. Compare it with text in quotes."
    texts = {text.lower() for text in statement.all("text")}
    has_days = any(re.fullmatch(r"\d{4}-\d\d-\d\d", text) for text in texts)
    for column in named:
        name = identifier(column.name)
        if column.repeats and used & _SUMS:
            yield f"{name} has cells that are merged over several rows, and each row counts the value again."
        if column.type == "DATE" and statement.compares_with_a_number(column.name):
            yield f"{name} is compared with a number, but holds text in ISO form. Try year({name})."
        if column.type == "TEXT" and column.example and statement.takes_for_a_number(column.name):
            yield f"{name} is text, such as {literal(column.example)}, which sorts and counts as no number."
        if column.type == "BOOLEAN" and texts & {"true", "false"}:
            yield f"{name} holds 1 and 0, so compare it with TRUE or FALSE, without quotes."
        if column.has_times and has_days and not takes_dates and _INCLUDES_A_DAY.search(statement.sql):
            yield f"{name} has times, which come after their bare day. Compare date({name})."
        if column.type == "DATE" and column.example and _misses_iso(statement):
            yield f"{name} holds dates as YYYY-MM-DD, and no longer as {literal(column.example)}."


def _misses_iso(statement: Statement) -> bool:
    texts = [text for text in statement.all("text") if re.search(r"\d", text)]
    is_other = any(not re.match(r"\d{4}(?:-\d|%|$)|\d\d$|[-+]\d+ \w+$", text) for text in texts)
    return is_other or bool(statement.words & {"substr", "substring", "like"})
