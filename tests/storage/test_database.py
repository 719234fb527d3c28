import sqlite3
from contextlib import closing

import pytest

from trotline.storage.database import Database, DatabaseError, Schema

FIRST = ("CREATE TABLE notes (text)",)
SECOND = ("ALTER TABLE notes ADD COLUMN stars DEFAULT 0",)


async def run(path, migrations, statement, rebuildable=False):
    database = Database(path, Schema(b"TEST", migrations, rebuildable), lock_wait=1)
    try:
        return await database.run(lambda transaction: transaction.rows(statement))
    finally:
        await database.aclose()


@pytest.mark.parametrize("rebuildable", [False, True])
async def test_a_file_is_migrated_whole_or_not_at_all_and_never_backwards(tmp_path, rebuildable):
    path, read = tmp_path / "notes.db", "SELECT * FROM notes"
    await run(path, (FIRST,), "INSERT INTO notes VALUES ('kept')", rebuildable)
    with pytest.raises(DatabaseError):
        await run(path, (FIRST, (*SECOND, "NONSENSE")), read, rebuildable)
    assert await run(path, (FIRST,), read, rebuildable) == [("kept",)]
    assert await run(path, (FIRST, SECOND), read, rebuildable) == [("kept", 0)]
    with pytest.raises(DatabaseError, match="a newer Trotline wrote it, in format 2"):
        await run(path, (FIRST,), read, rebuildable)


async def test_an_error_that_is_still_held_holds_no_lock(tmp_path):
    def fail_midway(transaction):
        transaction.execute("INSERT INTO notes VALUES (1), (2), (3)")
        return [1 / (number - 2) for (number,) in transaction.rows("SELECT * FROM notes")]

    with pytest.raises(ZeroDivisionError) as held:
        await Database(tmp_path / "db", Schema(b"TEST", (FIRST,)), lock_wait=1).run(fail_midway)
    with closing(sqlite3.connect(tmp_path / "db", timeout=0)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert held.tb and other.execute("SELECT * FROM notes").fetchall() == []
