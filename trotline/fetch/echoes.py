"""Tells which parts of a sign-in are secrets, and masks them where a page prints them. Pure.

Cookies and storage also hold preferences, names and ids, which are ordinary content when a page shows them.
"""

import json
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple
from urllib.parse import unquote

from trotline.fetch.redaction import without_secrets

SECRET_NAME = re.compile(
    r"(?<!as)sess|sid(?![a-z])|token|auth(?!or(?!i[sz]))|jwt|secret|[cx]srf|nonce|remember|credential|bearer"
    r"|passw|(?:api|access|private)[_-]?key|sesskey",
    re.IGNORECASE,
)
_OF_A_PERSON = re.compile(r"(?i)(?:user|name|mail|login|provider|method|type|url|path|redirect)$")
_ORDINARY = re.compile(r"[\w.+-]+@[\w.-]+|https?://.*|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]*)?|.*\s.*", re.DOTALL)
_TURN = re.compile(r"[0-9](?=[A-Za-z])|[A-Za-z](?=[0-9])|[a-z](?=[A-Z][^a-z])|[a-z](?=[A-Z][a-z][^a-z])")
_PIECE = re.compile(r"[\w-]{20,}", re.ASCII)
_SHORTEST, _LONG = 8, 16
_DEEPEST = 6


class Secret(NamedTuple):
    value: str
    unless_in: Literal["", "path", "address"] = ""
    """Nothing but its look says that it is one, so it is an id if the page's addresses have it there."""


def in_cookie(name: str, value: str, *, http_only: bool) -> Iterator[Secret]:
    for form in {value.strip('"'), unquote(value.strip('"'))}:
        yield from _named(name, form, "path" if http_only else "address")
    yield from _in_json(unquote(value))


def in_header(value: str) -> Iterator[Secret]:
    scheme, _, rest = value.partition(" ")
    values = [rest if rest and scheme.isalpha() else value]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            values.append(b64decode(rest).decode().partition(":")[2])
    return (Secret(each) for each in values if len(each) >= _SHORTEST)


def in_storage(key: str, value: str) -> Iterator[Secret]:
    if value.startswith(("{", "[")):
        return _in_json(value)
    return _named(key, value.strip('"').removeprefix("Bearer "), "address")


def masked(text: str, secrets: Iterable[Secret], address: str = "") -> str:
    fitting = (each for each in secrets if len(each.value) <= len(text))
    values = [each.value for each in fitting if not (each.unless_in and _is_an_id(each, (address, text)))]
    return without_secrets(text, values)


def _named(name: str, value: str, unless_in: Literal["path", "address"]) -> Iterator[Secret]:
    if len(value) < _SHORTEST or _ORDINARY.fullmatch(value):
        return
    is_called_so = SECRET_NAME.search(name) and not _OF_A_PERSON.search(name)
    if is_called_so and (len(value) >= _LONG or _TURN.search(value)):
        yield Secret(value)
    elif len(value) >= _LONG and _is_random(value):
        yield Secret(value, unless_in)
    else:
        return
    # A signed cookie has the session's id inside it. The first part of a JWT is the same in everybody's.
    pieces = (each for each in _PIECE.findall(value) if each != value and not each.startswith("eyJ"))
    yield from (Secret(each, "path") for each in pieces if _is_random(each))


def _is_random(value: str) -> bool:
    """Names and slugs seldom turn from letters to digits, or from one case to the other within a word."""
    return len(_TURN.findall(value)) >= 4


def _in_json(text: str) -> Iterator[Secret]:
    """Applications keep whole records there, whose ids look like tokens, so only a member's name counts."""

    def walk(name: str, value: object, depth: int) -> Iterator[Secret]:
        if isinstance(value, str) and depth and (SECRET_NAME.search(name) or value.startswith("eyJ")):
            yield from _named(name, value.removeprefix("Bearer "), "address")
        if depth >= _DEEPEST:
            return
        if isinstance(value, str) and value.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if isinstance(value, dict | list):
            for key, member in value.items() if isinstance(value, dict) else ((name, each) for each in value):
                yield from walk(key, member, depth + 1)

    return walk("", text, 0)


def _is_an_id(secret: Secret, texts: Iterable[str]) -> bool:
    for text in texts:
        for found in re.finditer(re.escape(secret.value), text) if secret.value in text else ():
            before = text[max(0, found.start() - 60) : found.start()]
            parameter = re.search(r"[?&](?:amp;)?([\w-]{2,})=$", before)
            if re.search(r"""[\w"'(-]/$""", before) or (
                parameter and secret.unless_in == "address" and not SECRET_NAME.search(parameter[1])
            ):
                return True
    return False
