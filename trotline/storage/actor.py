"""The actor in front of a database."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Generic

import trio

from trotline.storage.database import Database, Result, Transaction
from trotline_actors.actor import Actor, Message, handles


class Transact(Message[Result], Generic[Result], frozen=True):
    work: Callable[[Transaction], Result]
    """The work may be undone and run again."""
    write: bool = True
    may_create: bool = True
    """If not, the reply is None where there is no file yet."""


class DatabaseActor(Actor):
    def __init__(self, database: Database) -> None:
        self.database = database

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self.database.aclose()

    @handles(Transact)
    async def transact(self, message: Transact[Result]) -> Result | None:
        if message.may_create or await trio.to_thread.run_sync(os.path.lexists, self.database.path):
            return await self.database.run(message.work, write=message.write)
        return None
