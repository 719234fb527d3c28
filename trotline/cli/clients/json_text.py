"""This module edits the servers in the text of a JSON file. It raises `ValueError` with a cause."""

import json
import re
from collections.abc import Mapping
from typing import Any

from trotline.gateway.files import json_comments
from trotline.gateway.files.document import parse_json

COMMENT = json_comments.COMMENT
_KEY = re.compile(rf"[\s,]*({json_comments.STRING})\s*:\s*")
_COMMA = re.compile(r"\s*,")
_REST_OF_LINE = re.compile(r"[ \t]*(//[^\n]*)?(?=\n)")


def parse(text: str, section: str) -> dict[str, Any]:
    try:
        document = parse_json(text)
    except ValueError as error:
        raise ValueError(f"it {error}") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def settings(values: Mapping[str, object]) -> str:
    return json.dumps(values, indent=2, ensure_ascii=False) + "\n"


def render(text: str, section: str, name: str, entry: Mapping[str, object]) -> str:
    lines = json.dumps({section: {name: entry}}, indent=_indent(text), ensure_ascii=False).split("\n")
    return "\n".join(lines[2:-2])


def paste(text: str, section: str, lines: str) -> str:
    if not json_comments.without_comments(text).strip():
        text += "\n{}\n" if text else "{}\n"
    plain, step = json_comments.as_plain_json(text), _indent(text)
    if span := _member(plain, 0, section):
        start, margin, added = span[1], step, f"\n{lines}"
    else:
        start, margin, added = 0, "", f'\n{step}"{section}": {{\n{lines}\n{step}}}'
    # It goes first, so that no line of the user's needs a new comma.
    at = plain.index("{", start) + 1
    if _KEY.match(plain, at):
        added += ","
    if rest := _REST_OF_LINE.match(text, at):
        at = rest.end()
    else:
        added += "\n" + margin
    return text[:at] + added + text[at:]


def prepend(text: str, key: str, item: object) -> str:
    """This puts an item first in a list at the top level of a file that has other members."""
    plain, step, added = json_comments.as_plain_json(text), _indent(text), json.dumps(item)
    if span := _member(plain, 0, key):
        at = span[1] + 1
        added = f"\n{step * 2}{added}" + "," * bool(plain[at : span[2] - 1].strip())
    else:
        at, added = plain.index("{") + 1, f'\n{step}"{key}": [{added}],'
    return text[:at] + added + text[at:]


def cut(text: str, section: str, name: str) -> tuple[str, str]:
    """This returns the text without that server, and its lines with the comments above and beside it."""
    plain, with_commas = json_comments.as_plain_json(text), json_comments.without_comments(text)
    outer = _member(plain, 0, section)
    if not (span := outer and _member(plain, outer[1], name)):
        raise ValueError(f"{name} cannot be found in it")
    first, _, end = span
    before = with_commas[:first].rstrip()
    start = above.end() if (above := _REST_OF_LINE.match(text, len(before))) else first
    head, lines, tail = text[:start], text[start:end].lstrip("\n"), text[end:]
    if comma := _COMMA.match(with_commas, end):
        tail = text[end : comma.end() - 1] + text[comma.end() :]
    elif before.endswith(","):
        head = text[: len(before) - 1] + text[len(before) : start]
    if beside := _REST_OF_LINE.match(tail):
        if beside[1]:  # A comma may have to follow the entry, so its comment goes above it.
            lines = f"{_indent(text) * 2}{beside[1]}\n{lines}"
        tail = tail[beside.end() :]
    elif above:
        head += "\n"  # What follows must not join a comment on the line above.
    return head + tail, lines


def _indent(text: str) -> str:
    return found[1] if (found := re.search(r'(?m)^([ \t]+)"', text)) else "  "


def _member(plain: str, start: int, name: str) -> tuple[int, int, int] | None:
    """This finds a member of the object at `start`: where its key and its value begin, and where it ends."""
    spans, end = [], plain.index("{", start) + 1
    while key := _KEY.match(plain, end):
        _, end = json.JSONDecoder().raw_decode(plain, key.end())
        if json.loads(key[1]) == name:
            spans.append((key.start(1), key.end(), end))
    if len(spans) > 1:
        raise ValueError(f"it has {name} twice")
    return spans[0] if spans else None
