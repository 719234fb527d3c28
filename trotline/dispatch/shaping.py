"""Filters and cuts a result. It works on bytes, so that the server need never decode a large one."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec
from msgspec import Raw

from trotline.dispatch.filters import Filter, filtered, filtered_value
from trotline.dispatch.images import take_images, with_fit_images
from trotline.failures import Failure
from trotline.paging.cursors import Cursor
from trotline.paging.results import Paging, content_from, place_of
from trotline.paging.sections import Snapshot, fits, snapshot_of, unpack
from trotline.paging.text import end_of_part
from trotline_protocol.jsonrpc import Json, encode
from trotline_protocol.results import text_block, text_result

_CAUSE_TOKENS = 200


class Shaped(NamedTuple):
    with_cursor: bytes
    without_cursor: bytes
    """For when the snapshots cannot be kept."""
    snapshots: dict[str, Raw]


def shape_reply(
    reply: Raw, paging: Paging, wanted: Filter | None, source: str, of_tool: bool, summary: str
) -> Shaped | None:
    """None if the JSON-RPC reply can stay, or is not understood. Another method's result becomes a tool's.

    `source` names the snapshot of the whole, if it is filtered.
    """
    try:
        message = msgspec.json.decode(reply)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    if not isinstance(result := message.get("result"), dict) or result.get("resultType") == "input_required":
        return None
    images = [] if of_tool else take_images(result)
    if not of_tool:
        result = {"content": [text_block(encode(result).decode()), *images]}
    with_images = with_fit_images(result)
    result = with_images or result
    whole = snapshot_of(result, paging.max_tokens)
    wanted = None if result.get("isError") else wanted  # a filter must not hide why a call failed
    if not (wanted or summary) and fits(result, whole, paging.max_tokens, paging.client_limit):
        changed = encode(message | {"result": result}) if with_images or images else None
        return Shaped(changed, changed, {}) if changed else None
    result.pop("structuredContent", None)  # it would undo the saving

    def wrap(fields: Json) -> bytes:
        return encode(message | {"result": result | fields})

    if wanted:
        shaped = _matches(whole, paging, wanted, source, wrap)
        return shaped._replace(snapshots=shaped.snapshots | {source: _pack(whole)})
    start = 0
    if result.get("isError") and whole.sections and whole.sections[0].kind == "text":
        # A failure still begins with its cause.
        cause = whole.sections[0].text
        start = end_of_part(cause.partition("\n")[0], 0, min(paging.max_tokens // 3, _CAUSE_TOKENS), 0)
        paging = paging._replace(lead=cause[:start])
    first, second = (
        wrap({"content": content_from(whole.sections, (0, start), each, summary)})
        for each in (paging, paging._replace(snapshot=""))
    )
    return Shaped(first, second, {paging.snapshot: _pack(whole)})


def filter_kept(packed: Raw, paging: Paging, wanted: Filter, source: str) -> Shaped:
    return _matches(unpack(packed), paging, wanted, source, encode)


def later_part(packed: Raw, cursor: Cursor, paging: Paging) -> Json:
    sections = unpack(packed).sections
    return {"content": content_from(sections, place_of(cursor, sections), paging)}


def _matches(
    whole: Snapshot, paging: Paging, wanted: Filter, source: str, wrap: Callable[[Json], bytes]
) -> Shaped:
    everything = f"The whole is at cursor {paging._replace(snapshot=source).cursor(0, 0)}"
    try:
        if wanted.gives_a_value:
            return Shaped(value := wrap(filtered_value(whole, wanted)), value, {})
        sections, summary = filtered(whole, wanted)
    except Failure as failure:
        if not (wanted.sql or wanted.gives_a_value):
            raise
        # The tool may not be safe to run again, so the second try goes to what it gave.
        texts = (
            f"{failure} The tool has run. {everything}, which takes sql.",
            f"{failure} The tool has run.",
        )
        first, second = (wrap(text_result(text) | {"isError": True}) for text in texts)
        return Shaped(first, second, {})
    first = wrap({"content": content_from(sections, (0, 0), paging, f"{summary} {everything}")})
    second = wrap({"content": content_from(sections, (0, 0), paging._replace(snapshot=""), summary)})
    is_cut = paging.snapshot.encode() in first
    return Shaped(
        first, second, {paging.snapshot: _pack(Snapshot(sections, source=source))} if is_cut else {}
    )


def _pack(snapshot: Snapshot) -> Raw:
    return Raw(msgspec.msgpack.encode(snapshot))
