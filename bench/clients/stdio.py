"""A server as a child process."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE

import msgspec

from bench.clients.link import GOODBYE_SECONDS, MAX_MESSAGE, Disconnected, Link, Receiver


class Stdio(Link):
    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None) -> None:
        super().__init__()
        self.process: asyncio.subprocess.Process | None = None
        self._command = command
        self._env = {**os.environ, **(env or {})}

    async def open(self, client: Receiver) -> None:
        self.client = client
        self.process = await asyncio.create_subprocess_exec(
            *self._command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=self._env, limit=MAX_MESSAGE
        )
        self.spawn(self._read())

    async def send(self, message: dict) -> None:
        try:
            self.process.stdin.write(msgspec.json.encode(message) + b"\n")
            await self.process.stdin.drain()
        except OSError as error:
            raise Disconnected(repr(error)) from error

    async def say_goodbye(self) -> None:
        if self.process:
            self.process.stdin.close()
            await self.process.wait()

    async def drop(self) -> None:
        """The server sees its input end, and is killed if it outstays that."""
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.say_goodbye(), GOODBYE_SECONDS)
        finally:
            if self.process and self.process.returncode is None:
                self.process.kill()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.process.wait(), GOODBYE_SECONDS)
            await super().drop()

    async def _read(self) -> None:
        try:
            async for line in self.process.stdout:
                self.client.deliver(line)
        finally:
            self.client.end("the server's output ended")
