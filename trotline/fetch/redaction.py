"""Removes keys from text that may echo a request, in any spelling that the request or the echo gives them."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import escape
from json import dumps

_SHORTEST_BASE64 = 6
"""A shorter piece would turn up by chance."""


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    forms = {form for secret in secrets for form, plain_part in _forms(secret) if plain_part in text}
    for form in sorted(forms, key=len, reverse=True):
        text = re.sub("".join(map(_spellings, form)), "[key]", text)
    return text


@lru_cache(maxsize=1024)
def _forms(secret: str) -> list[tuple[str, str]]:
    """Each comes with its longest run of letters and digits, which has one spelling and is quick to find."""
    forms = filter(None, (secret, *_in_base64(secret)))
    return [(form, max(re.findall("[A-Za-z0-9]+", form), key=len, default="")) for form in forms]


def _in_base64(secret: str) -> Iterator[str]:
    """The characters that it alone decides, wherever it starts in a longer text such as a Basic login."""
    data = secret.encode(errors="replace")
    for offset in range(3):
        start, end = (offset * 8 + 5) // 6, (offset + len(data)) * 8 // 6
        if end - start >= _SHORTEST_BASE64:
            yield b64encode(bytes(offset) + data).decode()[start:end]


def _spellings(character: str) -> str:
    """A pattern for it as it is, and as URLs, JSON, HTML and headers write it."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    percent = "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))
    spellings = {character, percent, percent.replace("%", "%25"), f"\\{character}", dumps(character)[1:-1]}
    spellings |= {f"\\u{code:04x}", escape(character), f"&#{code};", f"&#{code:03};", f"&#x{code:x};"}
    if character == " ":
        spellings.add("+")
    if not character.isascii():  # a header cannot carry it
        spellings |= {"?", "\ufffd"}
    return f"(?i:{'|'.join(map(re.escape, sorted(spellings, key=len, reverse=True)))})"
