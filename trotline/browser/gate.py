"""One browser context's way through the proxy: what it may reach, and what went wrong."""

import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import trio

from trotline.failures import Failure, Unavailable
from trotline.fetch.guard import AddressGuard
from trotline.fetch.urls import Origin

USER = "trotline"
_MOST_CONNECTIONS = 256
_MOST_REMEMBERED = 1000


class Gate:
    def __init__(
        self, guard: AddressGuard | None, trusted_host: str = "", most_bytes: float = math.inf
    ) -> None:
        self.password = secrets.token_urlsafe()
        self.bytes_left = most_bytes
        self._guard, self._trusted_host = guard, trusted_host
        self._outcomes: dict[tuple[str, int], Failure | bool] = {}
        """Each address has its last failure, or whether it is public."""
        self._connections: dict[trio.CancelScope, Origin] = {}

    def guard_for(self, origin: Origin) -> AddressGuard | None:
        return None if origin.host == self._trusted_host else self._guard

    @contextmanager
    def connection(self, origin: Origin) -> Iterator[None]:
        """A cut cancels the body. A failure is kept, since the browser will not know its cause."""
        with trio.CancelScope() as scope:
            self._connections[scope] = origin
            try:
                if len(self._connections) > _MOST_CONNECTIONS or self.bytes_left < 0:
                    raise Unavailable("the page has asked for too much", "Try another source")
                yield
            except Failure as failure:
                self.note(origin, failure)
                raise
            finally:
                del self._connections[scope]

    def count(self, received: int) -> None:
        self.bytes_left -= received
        if self.bytes_left < 0:
            self.cut()

    def cut(self, only: Origin | None = None) -> None:
        for scope, origin in self._connections.items():
            if only is None or _address(origin) == _address(only):
                scope.cancel()

    def note(self, origin: Origin, outcome: Failure | bool) -> None:
        self._outcomes[_address(origin)] = outcome
        if len(self._outcomes) > _MOST_REMEMBERED:
            del self._outcomes[next(iter(self._outcomes))]

    def failure_at(self, origin: Origin) -> Failure | None:
        return outcome if isinstance(outcome := self._outcomes.get(_address(origin)), Failure) else None

    def is_public(self, origin: Origin) -> bool:
        return self._outcomes.get(_address(origin)) is True


def _address(origin: Origin) -> tuple[str, int]:
    """A tunnel does not say which scheme it carries."""
    return origin.host, origin.port
