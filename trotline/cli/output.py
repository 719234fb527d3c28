"""Printing for people and for scripts."""

import errno
import os
import re
import stat
import sys

import msgspec

from trotline_protocol.jsonrpc import encode

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    """Text from the web must not be able to drive the terminal."""
    return _CONTROLS.sub("", text)


def print_text(text: str) -> None:
    """Always UTF-8, whatever the locale."""
    try:
        sys.stdout.buffer.write(f"{inert(text)}\n".encode(errors="replace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        # Windows reports a pipe whose reader has gone as an invalid argument.
        if error.errno == errno.EINVAL and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode):
            raise BrokenPipeError from error
        raise


def print_json(value: object) -> None:
    print_text(msgspec.json.format(encode(value)).decode())


def print_note(text: str) -> None:
    print(inert(text), file=sys.stderr)
