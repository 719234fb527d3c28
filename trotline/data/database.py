"""Puts tables into an SQLite database, and describes them."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import closing
from itertools import chain, islice

import msgspec

from trotline.data.cells import MOST_COLUMNS, Sheet
from trotline.data.columns import Column, Habits
from trotline.data.tables import TypedTable, distinct, typed_table
from trotline.data.wording import counted, identifier, literal, quoted
from trotline.failures import TooLarge
from trotline.paging.text import brief

MOST_AT_ONCE = 99
"""A later table is loaded only for a query that names it."""
_SAMPLE_ROWS = 3
_ROWS_A_STATEMENT = 50
_OWN_NAME = re.compile(r"t(\d{1,9})(_text|_totals)?")
_DECLARED = {"DATE": "TEXT"}
"""SQLite would give a column that is declared DATE a numeric affinity."""


class About(msgspec.Struct, frozen=True, omit_defaults=True):
    """This is what a query needs to know of a column."""

    name: str
    type: str
    notes: list[str] = []
    example: str = ""
    repeats: bool = False
    has_times: bool = False


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    title: str
    alias: str
    row_count: int
    columns: list[About]
    sample: list[str]
    notes: list[str]

    def described(self, rows: int = _SAMPLE_ROWS) -> str:
        known_as = f" or {identifier(self.alias)}" * bool(self.alias)
        title = (
            f", {literal(self.title, 60)}"
            if self.title not in ("", "$", self.alias, f"$.{self.alias}")
            else ""
        )
        columns = ", ".join(f"{identifier(each.name)} {each.type}" for each in self.columns)
        first = f"{self.name}{known_as} ({counted(self.row_count, 'row')}{title}): {columns}"
        return "\n".join([first, *(f"  {row}" for row in self.sample[:rows])])


class Database(msgspec.Struct, frozen=True):
    data: bytes
    """This is SQLite's own file."""
    entries: list[Entry]
    table_count: int


def wanted_numbers(count: int, extras: Collection[str]) -> list[int]:
    """Tables count from 1."""
    named = {int(found[1]) for name in extras if (found := _OWN_NAME.fullmatch(name))}
    return [number for number in range(1, count + 1) if number <= MOST_AT_ONCE or number in named]


def build(sheets: dict[int, Sheet], count: int, habits: Habits, extras: Collection[str] = ()) -> Database:
    entries, aliases = [], _aliases(sheets)
    with closing(sqlite3.connect(":memory:")) as connection:
        for number, sheet in sheets.items():
            if len(sheet.columns) > MOST_COLUMNS:
                raise TooLarge(f"a table has more than {MOST_COLUMNS} columns", "Use query")
            name, table = f"t{number}", typed_table(sheet, habits)
            _store(connection, name, table)
            if f"{name}_text" in extras:
                written = [Column("TEXT", cells.written()) for cells in sheet.columns]
                names = distinct([cells.name for cells in sheet.columns])
                _store(connection, f"{name}_text", TypedTable(names, written, [], range(len(sheet)), [], []))
            if alias := aliases.get(number, ""):
                connection.execute(f"CREATE VIEW {quoted(alias)} AS SELECT * FROM {name}")
            entries.append(_entry(name, alias, sheet, table))
        return Database(connection.serialize() if sheets else b"", entries, count)


def _aliases(sheets: dict[int, Sheet]) -> dict[int, str]:
    """A name that several tables share, as those on one sheet do, goes to the one with most rows."""
    sharing, aliases = defaultdict[str, list[int]](list), {}
    for number, sheet in sheets.items():
        sharing[sheet.alias.lower()].append(number)
    for name, numbers in sharing.items():
        chosen = max(numbers, key=lambda number: len(sheets[number]))
        alias, own = brief(sheets[chosen].alias, 200), _OWN_NAME.fullmatch(name)
        if own and int(own[1]) != chosen and int(own[1]) in sheets:
            sheets[int(own[1])].notes.append(
                f"{{table}} counts tables in order. The one named {alias} is t{chosen}."
            )
        if name and not (own or name.startswith("sqlite_") or "\0" in name):
            aliases[chosen] = alias
            if others := ", ".join(f"t{number}" for number in numbers if number != chosen):
                sheets[chosen].notes.append(
                    f"{identifier(alias)} stands for {{table}}, but also has {others}."
                )
    return aliases


def _store(connection: sqlite3.Connection, name: str, table: TypedTable) -> None:
    declared = ", ".join(
        f"{quoted(own)} {_DECLARED.get(each.type, each.type)}"
        for own, each in zip(table.names, table.columns, strict=True)
    )
    connection.execute(f"CREATE TABLE {name} ({declared})")
    names, columns = [*map(quoted, table.names)], [column.values for column in table.columns]
    # A row keeps its number, so that it can be joined to the same row as it was written.
    if not isinstance(table.places, range) and "oid" not in map(str.lower, table.names):
        names, columns = ["oid", *names], [[place + 1 for place in table.places], *columns]
    _insert(connection, f"{name} ({', '.join(names)})", columns)
    if table.totals:
        connection.execute(f"CREATE TABLE {name}_totals ({declared})")
        _insert(connection, f"{name}_totals", [*zip(*table.totals, strict=True)])


def _insert(connection: sqlite3.Connection, into: str, columns: Sequence[Sequence[object]]) -> None:
    """A statement with many rows takes half the time of as many statements with one."""
    row, values = f"({','.join('?' * len(columns))})", chain.from_iterable(zip(*columns, strict=True))
    size = max(1, min(_ROWS_A_STATEMENT, 999 // len(columns)))
    batches, rest = divmod(len(columns[0]), size)
    for count, rows in ((batches, size), (rest, 1)):
        parameters = (tuple(islice(values, rows * len(columns))) for _ in range(count))
        connection.executemany(f"INSERT INTO {into} VALUES {','.join([row] * rows)}", parameters)


def _entry(name: str, alias: str, sheet: Sheet, table: TypedTable) -> Entry:
    def named(notes: list[str]) -> list[str]:
        return [note.replace("{table}", name) for note in notes]

    columns = [
        About(own, each.type, named(each.notes), each.example, own in table.repeating, each.has_times)
        for own, each in zip(table.names, table.columns, strict=True)
    ]
    rows = islice(zip(*(column.values for column in table.columns), strict=True), _SAMPLE_ROWS)
    sample = [
        ", ".join(literal(int(each) if isinstance(each, bool) else each) for each in row) for row in rows
    ]
    return Entry(name, sheet.title, alias, len(table.places), columns, sample, named(table.notes))
