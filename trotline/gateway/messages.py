"""What a child's actor is asked."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from trotline_actors.actor import Message, Reply
from trotline_protocol.call import Call
from trotline_protocol.jsonrpc import Json, RpcError


class Forward(Message[Json | RpcError], frozen=True):
    """A child's JSON-RPC error is a reply like any other."""

    method: str
    params: Json
    call: Call | None
    schema: Json | None
    shrink: Callable[[bytes], Awaitable[bytes]] | None


class Refresh(Message[None], frozen=True):
    """Start the child if need be. The catalogue is current when this is answered."""

    always: bool = False

    @property
    def shared(self) -> bool:
        return True


class Watch(Message[RpcError | None], frozen=True):
    """Answered once the resource's changes are no longer wanted."""

    uri: str
    begun: Callable[[], None]
    wanted: Callable[[], bool]


class Address(Protocol):
    async def ask(self, message: Message[Reply], *, timeout: float | None = None) -> Reply: ...
