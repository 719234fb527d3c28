"""This module edits the servers in the text of a TOML file. It raises `ValueError` with a cause.

tomlkit writes only what is new. Given a whole file, it would regroup arrays of tables, and delete the
comment above a table along with the table before it.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import tomlkit

COMMENT = "#.*"
_HEADER = re.compile(r"(?m)^(?:[ \t]*#.*\n)*[ \t]*(\[.*)")
"""A table starts at the comments directly above its header."""


def parse(text: str, section: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not valid TOML: {error}") from None


def settings(values: Mapping[str, object]) -> str:
    return tomlkit.dumps(values)


def render(text: str, section: str, name: str, entry: Mapping[str, object]) -> str:
    return tomlkit.dumps({section: {name: entry}}).rstrip()


def paste(text: str, section: str, lines: str) -> str:
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    return f"{text}{gap}{lines}\n"


def cut(text: str, section: str, name: str) -> tuple[str, str]:
    """This returns the text without that server, and the server's tables with their comments."""
    kept = taken = ""
    for header, table in _tables(text):
        if name in tomllib.loads(header).get(section, ()):
            taken += table
        else:
            kept += table
    if not taken:
        raise ValueError(f"{name} has no [{section}.{name}] table of its own")
    return kept, taken.rstrip()


def _tables(text: str) -> Iterator[tuple[str, str]]:
    """This yields each table's header and text. What comes before the first table has an empty header."""
    header, start = "", 0
    for following in _HEADER.finditer(text):
        with suppress(tomllib.TOMLDecodeError):  # The bracket is inside a value of several lines.
            tomllib.loads(table := text[start : following.start()])
            yield header, table
            header, start = following[1], following.start()
    yield header, text[start:]
