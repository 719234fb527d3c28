"""A large document is given time in proportion, so that its size decides whether it is read, and no clock."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import trio

from trotline.failures import Timeout
from trotline_actors.mailbox import letter_in_hand
from trotline_actors.progress import Progress, progress_sink

_USUAL_BYTES = 4 << 20
"""The usual time is for this much, which takes an idle machine a tenth of it or less."""
_CONTAINER = re.compile(rb"(?:\xc5..|\xc6....)?(?:PK\x03\x04|\xd0\xcf\x11\xe0)", re.S)
"""A file that a page has kept comes after MessagePack's note of its length."""
_CONTAINER_WEIGHT = 20
"""A byte of a ZIP archive or an old Office file stands for about this many of text."""
_MOST_FACTOR = 20


def time_factor(*inputs: bytes | memoryview) -> int:
    """A job on these inputs may take this many times the usual time."""
    return min(1 + sum(map(weight, inputs)) // _USUAL_BYTES, _MOST_FACTOR)


def weight(document: bytes | memoryview) -> int:
    """The document is as much work as this many bytes of text."""
    return len(document) * (_CONTAINER_WEIGHT if _CONTAINER.match(document) else 1)


class _MoreTime(Progress, frozen=True, kw_only=True):
    seconds: float


def ask_for_time(seconds: float) -> None:
    """The request finds its way to those who wait as progress does. Any of them may still give up."""
    if letter := letter_in_hand.get():
        letter.extend(letter.scope.deadline + seconds)
    if sink := progress_sink.get():
        sink(_MoreTime("Extracting a large document", seconds=seconds))


@contextmanager
def growing_time_limit(seconds: float, what: str, next_step: str) -> Iterator[None]:
    """This is a `time_limit` that grants what the body asks for with `ask_for_time`."""
    outer, scope = progress_sink.get(), trio.move_on_after(seconds)

    def sink(progress: Progress) -> None:
        nonlocal seconds
        if isinstance(progress, _MoreTime):
            seconds += progress.seconds
            scope.deadline += progress.seconds
        if outer:
            outer(progress)

    token = progress_sink.set(sink)
    try:
        with scope:
            yield
    finally:
        progress_sink.reset(token)
    if scope.cancelled_caught:
        raise Timeout(f"{what} took more than {seconds:g} s", next_step)
