"""Runs one statement that may only read, within limits on time, memory and rows."""

import re
import sqlite3
import time
from contextlib import closing
from typing import Any, NamedTuple

from trotline.data.cautions import cautions
from trotline.data.database import Database, Entry
from trotline.data.functions import add_functions
from trotline.data.limits import LONGEST_VALUE, MOST_CHARACTERS, MOST_ROWS, Limits
from trotline.data.schema import schema
from trotline.data.statement import Statement
from trotline.data.tables import distinct
from trotline.data.wording import literal, shown
from trotline.failures import Failure, InvalidArgument, NotAllowed, Timeout, TooLarge
from trotline.paging.text import brief

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_UNSAFE_FUNCTIONS = {"load_extension", "fts3_tokenizer"}
_SCHEMA = re.compile(r"(?i)\.(?:schema|tables)\b\s*(.*?)[\s;]*")
_LESS = "Add WHERE, GROUP BY or LIMIT"


class Answer(NamedTuple):
    columns: list[str]
    """It is empty if only the schema was asked for."""
    rows: list[tuple[Any, ...]]
    notes: list[str]
    schema: str = ""
    """An answer with nothing in it has this too, since the question may have spelt a value in another way."""

    def records(self) -> list[dict[str, object]]:
        names = distinct(self.columns)
        return [dict(zip(names, map(_plain, row), strict=True)) for row in self.rows]


def answer(database: Database, sql: str, limits: Limits) -> Answer:
    statement = Statement(sql)
    if asked := _SCHEMA.fullmatch(statement.sql):
        named = _named(database, Statement(asked[1]))
        return Answer([], [], [], schema(database, named or database.entries, with_notes=True))
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        run = _Run(connection, database, statement, limits)
        try:
            columns, rows = run.rows()
        except MemoryError:
            raise TooLarge("the query needs more memory than the limit allows", _LESS) from None
        except sqlite3.Error as error:
            raise run.failure(error) from None
    read = [entry for entry in database.entries if run.read & {entry.name, f"{entry.name}_totals"}]
    is_empty = not rows[1:] and not any(rows[0] if rows else ())
    described = schema(database, read, limits.schema_tokens) if is_empty and read else ""
    return Answer(columns, rows, cautions(statement, read, database.entries, run.read), described)


def _named(database: Database, statement: Statement) -> list[Entry]:
    names = {re.sub("_text$|_totals$", "", name) for name in statement.names} | statement.names
    return [entry for entry in database.entries if entry.name in names or entry.alias.lower() in names - {""}]


def _plain(value: object) -> object:
    return (
        float(shown(value))
        if isinstance(value, float)
        else shown(value)
        if isinstance(value, bytes)
        else value
    )


class _Run:
    def __init__(
        self, connection: sqlite3.Connection, database: Database, statement: Statement, limits: Limits
    ) -> None:
        self._connection, self._database, self._statement, self._limits = (
            connection,
            database,
            statement,
            limits,
        )
        self.read: set[str] = set()
        """The statement reads these tables."""
        self._is_refused = False
        self._no_numbers: list[str | bytes] = []

    def rows(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        connection, statement = self._connection, self._statement
        self._confine()
        if statement.strict != statement.sql and "explain" not in statement.words:
            connection.execute(f"EXPLAIN {statement.strict}")
        cursor, rows, size = connection.execute(statement.sql), list[tuple[Any, ...]](), 0
        if not cursor.description:
            raise sqlite3.OperationalError("there is no SELECT")
        for row in cursor:
            rows.append(row)
            size += sum([len(value) if isinstance(value, str | bytes) else 8 for value in row])
            if len(rows) > MOST_ROWS or size > MOST_CHARACTERS:
                raise TooLarge(
                    f"the answer has more than {MOST_ROWS:,} rows or {MOST_CHARACTERS:,} characters", _LESS
                )
        return [column[0] for column in cursor.description], rows

    def _confine(self) -> None:
        connection = self._connection
        connection.execute(f"PRAGMA hard_heap_limit = {self._limits.memory_bytes}")
        connection.deserialize(self._database.data)
        connection.execute("PRAGMA temp_store = MEMORY")  # A large sort must put no private data on disk.
        # The first use of such a function counts as a change to the schema.
        connection.execute("SELECT 1 FROM json_each('[]'), json_tree('[]')")
        connection.execute("PRAGMA query_only = ON")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
        add_functions(connection, self._no_numbers.append, has_frames=self._statement.has_frames)
        connection.set_authorizer(self._authorize)
        deadline = time.monotonic() + self._limits.seconds
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)

    def _authorize(self, action: int, first: str | None, second: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ:
            self.read.add(str(first).lower())
        if action in _READS and not (action == sqlite3.SQLITE_FUNCTION and second in _UNSAFE_FUNCTIONS):
            return sqlite3.SQLITE_OK
        self._is_refused = True
        return sqlite3.SQLITE_DENY

    def failure(self, error: sqlite3.Error) -> Failure:
        said, code = brief(str(error), 200), getattr(error, "sqlite_errorcode", 0)
        if code == sqlite3.SQLITE_INTERRUPT:
            step = "Check that each join has a condition and each recursion an end, or raise sql_timeout"
            return Timeout(f"the query took more than {self._limits.seconds:g} s", step)
        if code == sqlite3.SQLITE_TOOBIG:
            return TooLarge("a value in the query grew past the limit on its length", _LESS)
        named, database = _named(self._database, self._statement), self._database
        is_elsewhere = "no such" in said  # The name may be another table's.
        entries = [
            *named,
            *(each for each in database.entries if each not in named and (is_elsewhere or not named)),
        ]
        tables = f"The tables are:\n{schema(database, entries, self._limits.schema_tokens)}\nAsk again"
        if self._is_refused or "cannot modify" in said or "one statement at a time" in said:
            return NotAllowed("sql takes one SELECT, and can change nothing", tables)
        if self._no_numbers:
            cause = f"the query would add up {literal(self._no_numbers[0])}, which is text"
            step = "number(x) reads one number from a text, whatever its unit, and gives NULL for any other."
            return InvalidArgument(cause, f"{step} {tables}")
        if "user-defined" in said:
            said = (
                "a pattern is not valid" if "regexp" in self._statement.words else "a number is out of range"
            )
        if said.removeprefix("no such column: ") in self._statement.all("quoted"):
            tables = f"Text goes in single quotes. {tables}"
        return InvalidArgument(f"the sql failed: {said}", tables)
