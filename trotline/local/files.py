"""Reads a file's bytes. It blocks, so it runs in a thread or a worker."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from trotline.failures import Failure, NotAllowed, NotFound, TooLarge, Unavailable
from trotline.fetch.messages import Response
from trotline.local.addresses import address_of

_WITHOUT_SURPRISES = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """`path` is a real one. A link or a pipe may have taken its place since it was checked."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _WITHOUT_SURPRISES)) as file:
            status = os.fstat(file.fileno())
            is_same = os.path.realpath(path) == path and os.path.samestat(status, os.lstat(path))
            if not (is_same and stat.S_ISREG(status.st_mode)):
                raise Unavailable(f"{address_of(path)} was replaced while it was opened", "Try again")
            yield file
    except OSError as error:
        raise unreadable(path, error) from None


def read(path: str, limit: int) -> Response:
    with opened(path) as file:
        return response_of(file, path, limit)


def response_of(file: BinaryIO, path: str, limit: int) -> Response:
    """Its headers keep what is made from it in this process's memory."""
    size = os.fstat(file.fileno()).st_size
    # A pipe has no size, and to ask a small file for the whole limit would allocate it.
    if size > limit or len(body := file.read() if size else file.read(limit + 1)) > limit:
        cause = f"{address_of(path)} is larger than the limit of {limit >> 20} MiB"
        raise TooLarge(cause, "Raise max_pdf_bytes, or split the file")
    return Response(address_of(path), 200, {"cache-control": "no-store, private"}, body)


def unreadable(path: str, error: OSError) -> Failure:
    cause = f"cannot read {address_of(path)} ({error.strerror})"
    if isinstance(error, PermissionError):
        return NotAllowed(cause, "Only the user can change its permissions")
    return NotFound(cause, "Check the path")
