"""What an actor's author writes: messages, handlers and a policy."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
import trio

from trotline_actors.tasks import start_detached

Reply = TypeVar("Reply")
Handler = Callable[[Any, Any], Awaitable[Any]]
H = TypeVar("H", bound=Handler)


class Message(msgspec.Struct, Generic[Reply], frozen=True):
    """A request to an actor. The type parameter is the type of the reply."""

    @property
    def shared(self) -> bool:
        """Whether equal messages in flight may be answered by one run of the handler."""
        return False


class Policy(msgspec.Struct, frozen=True, kw_only=True):
    """How an actor is run. Times are in seconds."""

    workers: int = 1
    """This many messages are handled at once."""
    mailbox: int = 256
    """This many more may wait for a worker."""
    when_full: str = "Try again shortly, with fewer calls at once"
    """`Busy` gives this as its next step."""
    timeout: float = 30.0
    """An ask that names no deadline gets this long, queueing included."""
    idle_after: float = float("inf")
    """The actor stops after this long without work, and starts again on the next ask."""
    backoff: float = 0.1
    """A restart waits this long, and twice as long after each crash in the window."""
    max_restarts: int = 5
    restart_window: float = 60.0
    probe_after: float = 30.0
    """An actor that is past its restart limit stays down for this long."""
    stop_timeout: float = 3.0


def handles(message_type: type[Message[Any]]) -> Callable[[H], H]:
    """Mark a method of an `Actor` as the handler of one type of message."""

    def mark(method: H) -> H:
        vars(method)["handles"] = message_type
        return method

    return mark


class Actor:
    """State and handlers. Each start makes a new instance, so keep what must outlive a crash outside it."""

    handlers: ClassVar[dict[type, Handler]] = {}

    def __init_subclass__(cls) -> None:
        marked = (member for member in vars(cls).values() if hasattr(member, "handles"))
        cls.handlers = cls.handlers | {method.handles: method for method in marked}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Hold resources and background tasks while the actor runs. An error here is a crash."""
        yield


class BackgroundActor(Actor):
    """Its handlers can start tasks that outlive an ask. Those are cancelled when the actor stops."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with trio.open_nursery() as self._nursery:
            yield
            self._nursery.cancel_scope.cancel()

    def start_task(self, work: Callable[..., Awaitable[object]], *arguments: object) -> None:
        start_detached(self._nursery, work, *arguments)
