"""What passes between the server and a worker.

A job is a pickle, since the worker trusts the server. A worker parses untrusted documents, so its reply is
MessagePack, which the server reads as the type that it expects and can never run.
"""

import pickle
import struct
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, Self

import msgspec

from trotline.failures import Failure, LayoutChanged

JOB_HEADER = struct.Struct("!Qd")
"""It holds a job's length, and how many times the usual time it may take."""
REPLY_HEADER = struct.Struct("!Q?")
"""It holds a reply's length, and whether the reply is a `PackedFailure`."""
OUT_OF_MEMORY = 12
"""The exit status of a worker that ran out of memory."""


class PackedFailure(msgspec.Struct):
    classes: list[str]
    """Its class and that class's bases. The server takes the first that it has loaded itself."""
    cause: str
    next_step: str
    numbers: dict[str, float]

    @classmethod
    def of(cls, failure: Failure) -> Self:
        numbers = {name: value for name, value in vars(failure).items() if isinstance(value, int | float)}
        return cls([*map(_name, type(failure).__mro__)], str(failure.cause), str(failure.next_step), numbers)

    def unpacked(self) -> Failure:
        known = {_name(kind): kind for kind in _subclasses(Failure)}
        kind = next((known[name] for name in self.classes if name in known), LayoutChanged)
        failure = kind.__new__(kind)
        vars(failure).update((name, value) for name, value in self.numbers.items() if not hasattr(kind, name))
        Failure.__init__(failure, self.cause, self.next_step)
        return failure


class _JobPickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        return (msgspec.Raw, (pickle.PickleBuffer(value),)) if type(value) is msgspec.Raw else NotImplemented


def pack_job(job: object) -> list[memoryview]:
    """In pieces, so that a large document is not copied. Its bytes are then a piece of their own."""
    pieces: list[memoryview] = []
    _JobPickler(SimpleNamespace(write=lambda piece: pieces.append(memoryview(piece))), 5).dump(job)
    return pieces


def pack(value: object) -> bytes:
    try:
        return msgspec.msgpack.encode(value)
    except (UnicodeEncodeError, OverflowError):
        return msgspec.msgpack.encode(_encodable(msgspec.to_builtins(value, builtin_types=[bytes])))


def _encodable(value: object) -> object:
    """MessagePack has no form for half of an emoji, or for an integer of over 64 bits."""
    match value:
        case str():
            return value.encode(errors="replace").decode()
        case int() if value.bit_length() > 63:
            return str(value)
        case dict():
            return {_encodable(key): _encodable(member) for key, member in value.items()}
        case list() | tuple():
            return [*map(_encodable, value)]
    return value


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _subclasses(kind: type[Failure]) -> Iterator[type[Failure]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
