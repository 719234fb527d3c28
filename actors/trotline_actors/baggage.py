"""Values that travel with an ask, from the asker to its handler and on to the handler's own asks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")
Baggage = Mapping["Carried[Any]", Any]

baggage: ContextVar[Baggage | None] = ContextVar("baggage", default=None)


class Carried(Generic[Value]):
    """A context variable that crosses mailboxes. A shared message carries its first asker's value."""

    def get(self) -> Value | None:
        return values.get(self) if (values := baggage.get()) else None

    @contextmanager
    def set(self, value: Value) -> Iterator[None]:
        token = baggage.set({**(baggage.get() or {}), self: value})
        try:
            yield
        finally:
            baggage.reset(token)
