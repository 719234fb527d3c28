"""NaN and the infinities, which Python's json module writes although JSON has no such numbers.

They travel on as strings. A suffix sets those apart from any equal string of the sender's.
"""

import re
from itertools import count
from typing import Any, NamedTuple

from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import text_block

SUFFIX_KEY = "trotline/nonFiniteSuffix"
"""A result's `_meta` has this key if any number of the result was quoted."""

_WORDS = ("NaN", "Infinity", "-Infinity")
# A string need not be closed, or the search would start again at each quote inside it.
_STRING_OR_WORD = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(?<![^\s:,\[])(NaN|-?Infinity)(?=\s*(?:[,\]}]|\Z))')
_QUOTED = re.compile(rb'"(?:NaN|-?Infinity)(#\d+|)"')


class Quoted(NamedTuple):
    json: bytes
    suffix: str


def quote(json: bytes) -> Quoted | None:
    """It gives None if there is no such number. Every other byte stays as it is."""
    if b"NaN" not in json and b"Infinity" not in json:
        return None
    taken = set(_QUOTED.findall(json))
    suffix = next(each for n in count() if (each := b"#%d" % n if n else b"") not in taken)
    quoted = _STRING_OR_WORD.sub(lambda found: b'"%b%b"' % (found[1], suffix) if found[1] else found[0], json)
    return Quoted(quoted, suffix.decode()) if len(quoted) > len(json) else None


def restore(value: Any, suffix: str) -> Any:
    """Turns the strings that `quote` made back into floats."""
    numbers = {word + suffix: float(word) for word in _WORDS}

    def restored(each: Any) -> Any:
        if isinstance(each, dict):
            return {key: restored(member) for key, member in each.items()}
        if isinstance(each, list):
            return [restored(member) for member in each]
        return numbers.get(each, each) if isinstance(each, str) else each

    return restored(value)


def note(suffix: str) -> str:
    return (
        f'[The server sent NaN or Infinity, which JSON lacks. Each is now a string, such as "NaN{suffix}".]'
    )


def noted(result: Json, suffix: str) -> Json:
    """The result, saying to both a model and a program that its numbers were quoted."""
    if "taskId" in result and isinstance(finished := result.get("result"), dict):
        return result | {"result": noted(finished, suffix)}
    meta = meta if isinstance(meta := result.get("_meta"), dict) else {}
    result = result | {"_meta": meta | {SUFFIX_KEY: suffix}}
    content = result.get("content") or []
    if isinstance(content, list) and ("content" in result or "structuredContent" in result):
        result["content"] = [*content, text_block(note(suffix))]
    return result
