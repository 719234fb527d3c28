"""This module decides which of an entry's values must never be shown."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from urllib.parse import unquote, unquote_plus

from trotline.gateway.entry import Entry

_SHORTEST = 6
_LONG = 12
_CREDENTIAL = re.compile(
    r"(token|secret|pass(word|wd|phrase)?|pwd|(api|access)[_-]?key|authorization|cookie)$"
)
_KEY_LIKE = re.compile(
    r"(key|token|secret|password|passwd|passphrase|credential|cookie|authorization|signature)(?![a-z])"
    r"|(?<![a-z])(pat|pass|auth|sig|jwt|bearer|dsn|keys|secrets|credentials)(?![a-z])|[_-]pwd"
)
_ABOUT_A_KEY = re.compile(r"[_-](path|file|dir|url|type|mode|method|name|limit)$")
_PUBLIC_HEADERS = ("accept", "content-type", "user-agent", "mcp-protocol-version")
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@|://([^/:@\s]{20,})@")
_QUERY_PAIR = re.compile(r"[?&;]([\w.-]+)=([^&;#\s]+)")
_NAMED_ARGUMENT = re.compile(r"(?:--?[\w-]+=(?=[\w-]+[:=]))?([\w-]+)[=:]\s*(.+)")
_SCHEME = re.compile(r"(?:bearer|basic|token)\s+(\S+)", re.IGNORECASE)


def find_secrets(entry: Entry, variables: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """An error loses little if too much is hidden, so this takes any value that may be secret."""
    headers = [value for name, value in entry.headers.items() if name.lower() not in _PUBLIC_HEADERS]
    return _with_embedded(
        entry, headers + [value for name, value in _named(entry, variables) if _is_key_like(name)]
    )


def find_credentials(entry: Entry, variables: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """A result must keep a region or a project's key, so this takes only what plainly is secret."""
    return _with_embedded(
        entry,
        [
            value
            for name, value in (*entry.headers.items(), *_named(entry, variables))
            if _is_key_like(name) and (len(value) >= _LONG or _CREDENTIAL.search(_words(name)))
        ],
    )


def _named(entry: Entry, variables: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [*entry.env.items(), *variables, *_named_arguments(entry.command)]


def _with_embedded(entry: Entry, found: list[str]) -> tuple[str, ...]:
    found += [entry.oauth.client_secret, entry.oauth.private_key] if entry.oauth else []
    for value in (entry.url, *entry.command, *entry.env.values()):
        found += _in_url(value)
    found += [
        token for value in (*found, *entry.env.values(), *entry.headers.values()) for token in _tokens(value)
    ]
    return tuple(dict.fromkeys(value.strip() for value in found if len(value.strip()) >= _SHORTEST))


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _is_key_like(name: str) -> bool:
    return bool(_KEY_LIKE.search(_words(name))) and not _ABOUT_A_KEY.search(_words(name))


def _tokens(value: str) -> list[str]:
    return [token.strip("\"'},") for token in _SCHEME.findall(value)]


def _named_arguments(command: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for before, word in pairwise(command):
        if re.fullmatch(r"--?[\w-]+", before) and not word.startswith("-"):
            yield before, word
        if pair := _NAMED_ARGUMENT.fullmatch(word):
            yield pair[1], pair[2]


def _in_url(text: str) -> Iterator[str]:
    for password, lone_token in _URL_PASSWORD.findall(text):
        yield from (password or lone_token, unquote(password or lone_token))
    for name, value in _QUERY_PAIR.findall(text):
        if _is_key_like(name):
            yield from (value, unquote_plus(value))
