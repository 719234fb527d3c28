"""Remembers the tools that a person has allowed for a session or always, and which servers need more care."""

import math
from typing import NamedTuple

import trio

from trotline.storage.actor import Transact
from trotline.storage.database import Schema, Transaction
from trotline_actors.ref import Ref

SCHEMA = Schema(
    b"TROA",
    migrations=(
        (
            "CREATE TABLE grants (owner TEXT, server TEXT, tool TEXT, PRIMARY KEY (owner, server, tool))",
            "CREATE TABLE strict (server TEXT, identity TEXT, PRIMARY KEY (server, identity))",
        ),
    ),
)
SESSIONLESS_SECONDS = 3600
"""How long "this session" lasts for a client whose requests stand alone."""
_MOST_SESSION_GRANTS = 10_000


class Grant(NamedTuple):
    owner: str
    server: str
    tool: str
    """A digest of the tool's definition and its server's entry, so the grant lapses if either changes."""


class Grants:
    def __init__(self, database: Ref) -> None:
        self._database = database
        self._until: dict[tuple[Grant, str], float] = {}

    async def has(self, grant: Grant, session: str) -> bool:
        if trio.current_time() < self._until.get((grant, session), -math.inf):
            return True
        return await self._exists("grants WHERE owner = ? AND server = ? AND tool = ?", *grant)

    def add_for_session(self, grant: Grant, session: str, seconds: float) -> None:
        self._until[grant, session] = trio.current_time() + seconds
        if len(self._until) > _MOST_SESSION_GRANTS:
            del self._until[next(iter(self._until))]

    async def add(self, grant: Grant) -> None:
        await self._execute("REPLACE INTO grants VALUES (?, ?, ?)", *grant)

    async def mark_strict(self, server: str, identity: str) -> None:
        """A client's entry says `confirm=writes`, which a command in a shell has no other way to learn."""
        await self._execute("REPLACE INTO strict VALUES (?, ?)", server, identity)

    async def is_strict(self, server: str, identity: str) -> bool:
        return await self._exists("strict WHERE server = ? AND identity = ?", server, identity)

    async def forget(self, server: str) -> int:
        """Gives the number of tools that are no longer always allowed."""
        await self._execute("DELETE FROM strict WHERE server = ?", server)
        return await self._execute("DELETE FROM grants WHERE server = ?", server)

    async def _exists(self, rows: str, *values: str) -> bool:
        def read(file: Transaction) -> bool:
            return file.row(f"SELECT 1 FROM {rows}", *values) is not None

        return bool(await self._database.ask(Transact(read, may_create=False)))

    async def _execute(self, statement: str, *values: str) -> int:
        return await self._database.ask(Transact(lambda file: file.execute(statement, *values)))
