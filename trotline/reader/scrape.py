"""A reading as Jiro's `scrape` result, all of which stays within the budget."""

from functools import partial
from html import escape

import msgspec

from trotline.extract.document import Metadata
from trotline.extract.text import plain_text
from trotline.paging.blocks import Position
from trotline.paging.tokens import fit
from trotline.paging.values import first_within, json_tokens, shrink_to_fit
from trotline.reader.layout import one_line
from trotline.reader.reading import Excerpt, Reading, excerpt_of, notices
from trotline.reader.source import Format
from trotline_protocol.jsonrpc import Json


def scrape(reading: Reading, max_tokens: int, *, form: Format, with_metadata: bool) -> tuple[Json, bool]:
    page, document = reading.page, reading.page.document
    frame: Json = {
        "url": page.url,
        "title": one_line(document.metadata.title, max_tokens // 8),
        "status_code": page.status,
    }
    notes = []
    json_ld = first_within(document.metadata.json_ld, max_tokens // 6) if not reading.resumed else []
    if not reading.resumed:  # later parts carry only text
        for name, items, share in (("links", document.links, 6), ("images", document.images, 12)):
            frame[name] = first_within(items, max_tokens // share)
            if len(frame[name]) < len(items):
                notes.append(f"{len(frame[name])} of {len(items)} {name}")
        if with_metadata:
            frame["metadata"] = _metadata(document.metadata, max_tokens // 8) | (
                {"json_ld": json_ld} if json_ld else {}
            )
        if len(json_ld) < len(document.metadata.json_ld) and (with_metadata or form == "json"):
            notes.append(f"{len(json_ld)} of {len(document.metadata.json_ld)} JSON-LD items")
    if notes:
        more_links = len(frame["links"]) < len(document.links)
        step = " Raise it, or read with target_selector=body for all links." if more_links else ""
        frame["warnings"] = [f"Only {', '.join(notes)} fit max_tokens.{step}"]
    build = partial(_with_content, reading, form, frame, json_ld)
    result = shrink_to_fit(build, max_tokens - json_tokens(frame) - 30, max_tokens)
    return result, "next_cursor" in result


def _with_content(reading: Reading, form: Format, frame: Json, json_ld: list[object], room: int) -> Json:
    document = reading.page.document
    room = max(room - (json_tokens(json_ld) if form == "json" else 0), 16)
    # A PDF has no HTML, and passages exist only as text.
    html = document.html if form in ("html", "json") and not reading.query else ""
    if form == "html" and html:
        excerpt = Excerpt("", warnings=reading.warnings)
    else:
        shares = (4 if html else 2) if form == "json" else 1
        excerpt = excerpt_of(reading, room // shares, with_outline=form == "markdown")
    start = min(reading.html_offset, len(html))
    end = _html_end(html, start, room // 2 if form == "json" else room)
    content: object
    if form == "json":
        content = {
            "markdown": excerpt.markdown,
            "text": plain_text(excerpt.markdown),
            "html": html[start:end],
            "json_ld": json_ld,
        }
    elif form == "html":
        content = html[start:end] if html else _as_html(plain_text(excerpt.markdown))
    else:
        content = excerpt.markdown if form == "markdown" else plain_text(excerpt.markdown)
    rest = excerpt.rest or (Position(len(document.blocks)) if end < len(html) else None)
    first = notices(reading, [*excerpt.warnings, *frame.get("warnings", ())], reading.cursor_to(rest, end))
    return first | {name: value for name, value in frame.items() if name not in first} | {"content": content}


def _html_end(html: str, start: int, room: int) -> int:
    """The end of a part, just after a tag where one is near."""
    window = html[start : start + room * 64]
    length = max(fit(window, room), min(1, len(window)))
    if start + length < len(html) and (after_tag := window.rfind(">", length // 2, length) + 1):
        length = after_tag
    return start + length


def _as_html(text: str) -> str:
    return f"<pre>{escape(text, quote=False)}</pre>"


def _metadata(metadata: Metadata, budget: int) -> Json:
    """Jiro's shape: the meta tags beside our own fields, which come first when not all fit."""
    own = {
        name: value
        for name, value in msgspec.structs.asdict(metadata).items()
        if isinstance(value, str) and value
    }
    tags = {name: value for name, value in metadata.tags.items() if name not in own and name != "json_ld"}
    return dict(first_within((own | tags).items(), budget))
