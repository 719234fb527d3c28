"""The one front to our SQLite files. Work runs in a thread, and no cursor or transaction outlives it."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import trio

from trotline.failures import Busy, Unavailable
from trotline.storage.files import create_once

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_ATTEMPT_SECONDS = 0.1
"""A thread that waits for a lock cannot be cancelled, so it waits in short attempts."""


class DatabaseError(Unavailable):
    """The file cannot be used just now."""


class Damaged(Exception):
    """The file is corrupt, or is not ours. Work that finds so raises this too."""


class Schema(msgspec.Struct, frozen=True):
    application_id: bytes
    migrations: tuple[tuple[str, ...], ...]
    """The statements that lead to each version, from 1 on. Never change a released one: add another."""
    rebuildable: bool = False
    """Such a file stays open, in WAL mode, and shrinks as rows go. Any other is checked before its first
    use, and is open only during a transaction, so that it can be copied or restored beside a server."""

    def is_foreign(self, path: Path) -> bool:
        """Judged from the header's bytes, because merely opening a database can write to it."""
        if not path.exists():
            return False
        with path.open("rb") as file:
            header = file.read(72)
        ours = header.startswith(b"SQLite format 3\0") and header.endswith(self.application_id)
        return bool(header) and not ours


class Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, statement: str, *values: object) -> list[Any]:
        """Fetch all at once, as a cursor that a traceback kept alive would keep the file locked."""
        with closing(self._connection.execute(statement, values)) as cursor:
            return cursor.fetchall()

    def row(self, statement: str, *values: object) -> Any:
        return next(iter(self.rows(statement, *values)), None)

    def execute(self, statement: str, *values: object) -> int:
        """Return the number of rows changed."""
        with closing(self._connection.execute(statement, values)) as cursor:
            return cursor.rowcount

    def size(self) -> int:
        query = """SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        return int(self.row(query)[0])


class Database:
    def __init__(
        self, path: Path, schema: Schema, *, lock_wait: float = 20, path_is_ours: bool = True
    ) -> None:
        """If the user chose the path and another program's file is there, ours goes beside it."""
        self._path_is_ours = path_is_ours
        self.path = path
        self._schema = schema
        self._lock_wait = lock_wait
        self._connection: sqlite3.Connection | None = None
        self._checked = schema.rebuildable
        # Not Trio's shared limiter, which a few dozen slow name look-ups use up.
        self._thread = trio.CapacityLimiter(1)

    async def run(self, work: Callable[[Transaction], Result], *, write: bool = True) -> Result:
        """Do all of the work or none of it. This raises a `Failure`, or whatever `work` does."""
        give_up_at = trio.current_time() + self._lock_wait
        while True:
            try:
                return await trio.to_thread.run_sync(self._run, work, write, limiter=self._thread)
            except Damaged:
                cause = f"{self.path} is empty, damaged or not Trotline's, so it is left as it is"
                raise DatabaseError(
                    cause, "Restore it from a backup, or move it away to start afresh"
                ) from None
            except (sqlite3.Error, OSError) as error:
                if _code_of(error) != sqlite3.SQLITE_BUSY:
                    cause = f"{self.path} cannot be used ({error})"
                    raise DatabaseError(cause, "Check its permissions and the disk's free space") from None
            if trio.current_time() >= give_up_at:
                raise Busy(
                    f"another program has kept {self.path} locked for {self._lock_wait:g} s", "Try again"
                )
            await trio.sleep(0.02)  # SQLite refuses some locks without waiting

    async def aclose(self) -> None:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(self._close, limiter=self._thread)

    def _run(self, work: Callable[[Transaction], Result], write: bool) -> Result:
        try:
            return self._transact(work, write)
        except Damaged:
            if not self._schema.rebuildable:
                self._checked = False
                raise
        log.warning("%s is damaged, so it starts afresh", self.path)
        for suffix in ("-wal", "-shm", ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        return self._transact(work, write)

    def _transact(self, work: Callable[[Transaction], Result], write: bool) -> Result:
        keep_open = False
        try:
            transaction = Transaction(self._connection or self._open())
            transaction.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            result = work(transaction)
            transaction.execute("COMMIT")
            keep_open = self._schema.rebuildable
            return result
        except sqlite3.Error as error:
            if _code_of(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise Damaged from error
            raise
        finally:
            if not keep_open:
                self._close()  # which undoes an unfinished transaction

    def _open(self) -> sqlite3.Connection:
        if not self._path_is_ours and self._schema.is_foreign(self.path):
            beside = self.path.with_name(f"{self.path.stem}.trotline.db")
            log.warning("%s is not Trotline's, so it is left alone and %s is used", self.path, beside)
            self.path, self._path_is_ours = beside, True
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._create()
        if not (self._schema.rebuildable or self.path.stat().st_size):
            raise Damaged("it has been emptied")  # SQLite would take it for a new one.
        self._connection = self._connect(self.path)
        transaction = Transaction(self._connection)
        transaction.execute("PRAGMA cache_size = -512")  # in kB; the system caches the file anyway
        version = self._version(transaction)
        if not self._checked and transaction.row("PRAGMA quick_check(1)")[0] != "ok":
            raise Damaged("it failed its check")
        self._checked = True
        if version < len(self._schema.migrations):
            self._migrate(transaction)
        if self._schema.rebuildable:  # only now, so that the identity is in the main file for `is_foreign`
            with suppress(sqlite3.OperationalError):  # another server is making the same switch
                transaction.execute("PRAGMA journal_mode = WAL")
            self._connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304")
        return self._connection

    def _connect(self, path: str | Path) -> sqlite3.Connection:
        return sqlite3.connect(path, timeout=_ATTEMPT_SECONDS, isolation_level=None, check_same_thread=False)

    def _create(self) -> None:
        """Only the user may read it, since it shows what they have read or noted."""
        if self._schema.rebuildable:
            self.path.touch(mode=0o600)
            return
        with closing(self._connect(":memory:")) as memory:
            memory.execute(f"PRAGMA application_id = {int.from_bytes(self._schema.application_id)}")
            create_once(self.path, memory.serialize())

    def _version(self, transaction: Transaction) -> int:
        identity, version, tables = transaction.row(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        # SQLite reads a file that was cut short as if zeros followed.
        if self.path.stat().st_size % 512 or (
            identity != int.from_bytes(self._schema.application_id) and (identity or version or tables)
        ):
            raise Damaged("it is cut short, or is not ours")
        if version > len(self._schema.migrations):
            cause = f"{self.path} is left as it is: a newer Trotline wrote it, in format {version}"
            raise DatabaseError(cause, "Upgrade Trotline")
        return int(version)

    def _migrate(self, transaction: Transaction) -> None:
        schema = self._schema
        if schema.rebuildable:
            transaction.execute("PRAGMA auto_vacuum = FULL")
        transaction.execute("BEGIN IMMEDIATE")
        version = self._version(transaction)  # another server may have been first
        for migration in schema.migrations[version:]:
            for statement in migration:
                transaction.execute(statement)
        transaction.execute(f"PRAGMA application_id = {int.from_bytes(schema.application_id)}")
        transaction.execute(f"PRAGMA user_version = {len(schema.migrations)}")
        transaction.execute("COMMIT")

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def _code_of(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
