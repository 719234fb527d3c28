"""A tool's result as sections that can each be cut in their own way, and kept for a cursor."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any, Literal

import msgspec

from trotline.paging.tokens import MAX_CHARACTERS_A_TOKEN, estimate_tokens
from trotline_protocol import non_finite
from trotline_protocol.jsonrpc import Json, encode

_IMAGE_TOKENS = 1600
"""About what a model pays for a screenshot, whatever its bytes."""
_IMAGE_BYTES_A_TOKEN = 150
"""So that a budget still bounds an image's bytes: clients refuse results of over a megabyte or so."""
LARGEST_IMAGE = 940_000
"""An image with more base64 than this is scaled down."""
_BYTES_A_TOKEN = _TOKENS_A_LINE = 5
_OPENING = re.compile(r"\s*[{\[]")


def client_weight(texts: Iterable[str]) -> int:
    """Clients cut by bytes or lines, so this is the limit in tokens under which none would cut the texts."""
    encoded = encode(text := "\n".join(texts))
    return max(len(encoded) // _BYTES_A_TOKEN, (text.count("\n") + 1) * _TOKENS_A_LINE)


class Section(msgspec.Struct, frozen=True):
    kind: Literal["text", "json", "block"]
    text: str
    """For a `block`, the JSON of a content block that cannot be cut, such as an image."""

    @property
    def is_image(self) -> bool:
        return self.kind == "block" and msgspec.json.decode(self.text).get("type") == "image"

    def tokens(self, most: int) -> int:
        """Past `most`, it is only known to be more."""
        if self.is_image:
            return max(min(len(self.text), _IMAGE_TOKENS), len(self.text) // _IMAGE_BYTES_A_TOKEN)
        if len(self.text) > most * MAX_CHARACTERS_A_TOKEN:
            return len(self.text)
        return estimate_tokens(self.text)


class Snapshot(msgspec.Struct, frozen=True):
    sections: list[Section] = []
    wrapper: str | None = None
    """The one key under which the structured content repeated the text."""
    source: str = ""
    """If these are only the matches of a filter, the snapshot of the whole."""


def unpack(packed: msgspec.Raw) -> Snapshot:
    return msgspec.msgpack.decode(packed, type=Snapshot)


def source_of(packed: msgspec.Raw) -> str:
    return unpack(packed).source


def parsed(text: str) -> Any:
    """The object or array that the text is, or else None."""
    try:
        return msgspec.json.decode(text) if text.lstrip()[:1] in ("{", "[") else None
    except (msgspec.DecodeError, RecursionError):
        return None


def snapshot_of(result: Json, max_tokens: int) -> Snapshot:
    blocks = _blocks(result)
    texts = [str(text) for block in blocks if (text := _text_of(block)) is not None]
    quoted = [_quoted_json(text) for text in texts]
    strict = [each.json.decode() if each else text for each, text in zip(quoted, texts, strict=True)]
    sections = []
    for is_json, group in groupby(strict, lambda text: parsed(text) is not None):
        if not is_json:
            sections.append(Section("text", "\n".join(group)))
        else:  # many servers give each row a block of its own
            rows = [msgspec.json.format(text, indent=-1) for text in group]
            sections.append(Section("json", rows[0] if len(rows) == 1 else f"[{','.join(rows)}]"))
    wrapper = None
    if (structured := result.get("structuredContent")) is not None:
        shown = [
            texts,
            *texts,
            *(parsed(each.text) if each.kind == "json" else each.text for each in sections),
        ]
        if isinstance(structured, dict) and len(structured) == 1 and next(iter(structured.values())) in shown:
            [wrapper] = structured
        elif structured not in shown:
            sections.append(Section("json", encode(structured).decode()))
    if suffixes := [each.suffix for each in quoted if each]:
        # A failure still begins with its cause.
        sections.insert(int(bool(result.get("isError"))), Section("text", non_finite.note(suffixes[0])))
    embedded = (each["resource"] for each in blocks if isinstance(each.get("resource"), dict))
    if uris := [str(each.get("uri")) for each in embedded if each.get("text") is not None]:
        sections.append(Section("text", f"[The result holds the text of: {', '.join(uris)}]"))
    others = [Section("block", encode(block).decode()) for block in blocks if _text_of(block) is None]
    go_first = sum(each.tokens(max_tokens) for each in others) <= max_tokens // 2
    return Snapshot(others + sections if go_first else sections + others, wrapper)


def fits(result: Json, snapshot: Snapshot, max_tokens: int, client_limit: int) -> bool:
    """As it was sent. A client shows the content or the structured content, which are mostly the same."""
    blocks = _blocks(result)
    text = "\n".join(str(own) for block in blocks if (own := _text_of(block)) is not None)
    others = [each for each in snapshot.sections if each.kind == "block"]
    structured = Section("json", encode(result.get("structuredContent")).decode())
    views = (snapshot.sections, [Section("text", text), *others], [structured])
    if any(sum(each.tokens(max_tokens) for each in view) > max_tokens for view in views):
        return False
    return not client_limit or all(client_weight([each]) <= client_limit for each in (text, structured.text))


def _quoted_json(text: str) -> non_finite.Quoted | None:
    """JSON that has NaN or an infinity can be cut and filtered as JSON once they are strings."""
    quoted = non_finite.quote(text.encode(errors="replace")) if _OPENING.match(text) else None
    return quoted if quoted and parsed(quoted.json.decode()) is not None else None


def _blocks(result: Json) -> list[Json]:
    content = result.get("content")
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _text_of(block: Json) -> object:
    return (resource if isinstance(resource := block.get("resource"), dict) else block).get("text")
