"""Reading times, counts, text and trees, in a platform's `parse`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, TypeVar

from trotline.dates import from_unix_time
from trotline.fetch.messages import Response, parse_http_date
from trotline.routes.route import SHAPE_ERRORS
from trotline.social.model import Post

Node = TypeVar("Node")

_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]')
_LEVELS_AT_ONCE = 300
_GRAFT = "\0graft"


def utc(value: object) -> str:
    """Turns Unix seconds, ISO 8601 or an HTTP-like date into `2026-01-31T09:05:00Z`, or else into nothing."""
    try:
        if isinstance(value, int | float) or (isinstance(value, str) and value.isdecimal()):
            moment = from_unix_time(float(value)) if float(value) else None
        elif isinstance(value, str) and value[:4].isdecimal():
            moment = datetime.fromisoformat(value)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment
        else:
            seconds = parse_http_date(value) if isinstance(value, str) else None
            moment = from_unix_time(seconds) if seconds else None
    except (ValueError, OverflowError, OSError):
        return ""
    return f"{moment.replace(tzinfo=None).isoformat(timespec='seconds')}Z" if moment else ""


def count(value: object) -> int | None:
    """Reads a number, or text such as `1,234` or `1.2K`. Say in `missing` if counts are rounded."""
    if type(value) is int:
        return value
    text = value.strip() if isinstance(value, str) else ""
    if rounded := re.fullmatch(r"([0-9]{1,4}(?:[.,][0-9]{1,2})?)\s?([KMB])", text, re.IGNORECASE):
        return round(float(rounded[1].replace(",", ".")) * _SCALES[rounded[2].lower()])
    whole = re.fullmatch(r"[0-9]{1,15}|[0-9]{1,3}(?:[,.\s][0-9]{3}){1,4}", text)
    return int(re.sub(r"\D", "", text)) if whole else None


def dig(value: Any, *path: str | int) -> Any:
    """Returns what lies at a path of keys and indexes, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def having(root: Any, key: str, *, skip: Iterable[str] = ()) -> Iterator[dict[str, Any]]:
    """Yields every object with that key, in document order, apart from those under a key in `skip`."""
    pending, skipped = [root], set(skip)
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            if key in value:
                yield value
            pending += reversed([member for name, member in value.items() if name not in skipped])
        elif isinstance(value, list):
            pending += reversed(value)


def flatten(
    roots: Iterable[Node],
    read: Callable[[Node], Post | None],
    children: Callable[[Node], Iterable[Node]],
    parent_id: str,
) -> list[Post]:
    """Replies in reading order, with `depth` and `parent_id`. Those of a node that cannot be read move up."""
    replies: list[Post] = []
    pending = [(node, 1, parent_id) for node in reversed(list(roots))]
    while pending:
        node, depth, parent = pending.pop()
        try:
            reply = read(node)
        except SHAPE_ERRORS:
            reply = None
        if reply:
            reply.depth, reply.parent_id = depth, parent
            replies.append(reply)
            depth, parent = depth + 1, reply.id
        try:
            pending += [(child, depth, parent) for child in reversed(list(children(node)))]
        except SHAPE_ERRORS:
            continue
    return replies


def deep_json(response: Response) -> Any:
    """JSON of any depth. A long chain of replies is deeper than a parser goes, so it is read in layers."""
    try:
        return response.json()
    except RecursionError:
        text = response.body.decode()
    layers: list[list[str]] = [[]]
    grafts: list[Any] = []

    def load(parts: list[str]) -> Any:
        return json.loads("".join(parts), object_hook=lambda o: grafts[o[_GRAFT]] if _GRAFT in o else o)

    depth = copied = 0
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in "[{":
            depth += 1
            if depth % _LEVELS_AT_ONCE == 0:
                layers[-1].append(text[copied : token.start()])
                layers.append([])
                copied = token.start()
        elif token[0] in "]}":
            if depth % _LEVELS_AT_ONCE == 0:
                grafts.append(load([*layers.pop(), text[copied : token.end()]]))
                layers[-1].append(json.dumps({_GRAFT: len(grafts) - 1}))
                copied = token.end()
            depth -= 1
    return load([*layers[0], text[copied:]])
