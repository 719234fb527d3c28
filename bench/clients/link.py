"""What a transport does for a client, and what it needs from one."""

import asyncio
from collections.abc import Coroutine, Mapping
from typing import Protocol

MAX_MESSAGE = 64 << 20
GOODBYE_SECONDS = 5


class Disconnected(Exception):
    """The transport ended a request without a reply."""


class HttpRefused(Disconnected):
    def __init__(self, status: int, body: str = "") -> None:
        super().__init__(f"HTTP {status} {body[:200]}".strip())
        self.status = status


class Receiver(Protocol):
    """A client, as its link sees it."""

    revision: str

    async def notify(self, method: str, params: Mapping) -> None: ...

    def deliver(self, data: bytes | str) -> None: ...

    def awaits(self, request_id: str) -> bool: ...

    def fail(self, request_id: str, error: Disconnected) -> None: ...

    def end(self, cause: str) -> None: ...


class Link:
    client: Receiver

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task] = set()

    async def open(self, client: Receiver) -> None:
        """From here on, what arrives goes to `client.deliver`."""
        raise NotImplementedError

    async def send(self, message: dict) -> None:
        """Does not wait for a reply. Raises `Disconnected`."""
        raise NotImplementedError

    async def cancel(self, request_id: str) -> None:
        await self.client.notify("notifications/cancelled", {"requestId": request_id})

    async def say_goodbye(self) -> None:
        """Whatever a polite client does before it goes."""

    async def drop(self) -> None:
        """Let go of everything at once. This may be called again, or after a failed `open`."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def spawn(self, work: Coroutine) -> asyncio.Task:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task
