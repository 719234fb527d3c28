"""Paths and `file:` URLs, as callers give them and as results show them. Pure."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

_LOCAL = re.compile(r"(?i)file:|/(?!/)|~|\.\.?(?:[/\\]|$)|[a-z]:[/\\]|\\\\")
_NEEDS_ESCAPE = re.compile(r'[%#?\\<>"\s\x00-\x1f\x7f-\x9f\ud800-\udfff]')
_MOST_MARKS = 8


def is_local(text: str) -> bool:
    """A bare name such as `notes.md` is not, since it may be a host's."""
    return bool(_LOCAL.match(_bare(text)))


def full_meanings_of(text: str) -> list[tuple[str, str]]:
    """A relative path is taken to start in the working folder."""
    return [(os.path.abspath(path), fragment) for path, fragment in meanings_of(text)]


def meanings_of(text: str) -> list[tuple[str, str]]:
    """Gives each path that it may mean, with the fragment after it. A file's name may hold a # too."""
    text = _bare(text)
    if text.lower().startswith("file:"):
        address, _, fragment = text.partition("#")
        return [(_path_in(address), fragment)]
    marks = [mark.start() for mark in re.finditer("#", text)][:_MOST_MARKS]
    return [(os.path.expanduser(text[:at]), text[at + 1 :]) for at in (len(text), *reversed(marks))]


def address_of(path: str) -> str:
    return escaped(unquote(Path(path).as_uri(), errors="surrogateescape"))


def escaped(path: str) -> str:
    """Letters stay as they are, since an escaped one costs several tokens and cannot be read."""
    return _NEEDS_ESCAPE.sub(lambda match: quote(os.fsencode(match[0])), path)


def _bare(text: str) -> str:
    """A file manager copies a path in quotes."""
    text = text.strip()
    return text[1:-1] if text[:1] + text[-1:] in ('""', "''", "<>") else text


def _path_in(address: str) -> str:
    path = unquote(re.sub(r"(?i)^file:(?://(?:localhost)?(?=/))?", "", address), errors="surrogateescape")
    return re.sub(r"^/+(?=[A-Za-z]:)", "", path) if os.name == "nt" else path
