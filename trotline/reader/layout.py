"""The Reader's text layout: header lines, then `Markdown Content:` and the body."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from trotline.extract.document import Document
from trotline.paging.tokens import fit
from trotline.reader.page import Page

BODY_LABEL = "Markdown Content:"

_OUR_LABELS = re.compile(r"(URL Source|Published Time|Next Cursor|Markdown Content):")


def escape_header_labels(document: Document) -> Document:
    """Escape our labels wherever a page uses them, so that not even a careless search finds a forged one."""
    if not any(_OUR_LABELS.search(block.markdown) for block in document.blocks):
        return document
    return replace(document, blocks=tuple(replace(b, markdown=_escape(b.markdown)) for b in document.blocks))


def header(page: Page, cached: str, warnings: Sequence[str], cursor: str, max_tokens: int) -> str:
    """Long values are shortened, so that the header cannot use up a small budget."""
    metadata = page.document.metadata
    lines = [f"Title: {one_line(metadata.title, min(80, max_tokens // 8))}"]
    lines.append(f"URL Source: {one_line(page.url, max_tokens // 3)}")
    if metadata.published:
        lines.append(f"Published Time: {one_line(metadata.published, min(24, max_tokens // 8))}")
    if cached:
        lines.append(f"Cached: {cached}")
    if warnings:
        lines.append(f"Warning: {one_line(' '.join(warnings), max_tokens // 5)}")
    if cursor:
        lines.append(f"Next Cursor: {cursor}")
    return "\n\n".join([*lines, f"{BODY_LABEL}\n"])


def one_line(text: str, max_tokens: int) -> str:
    text = _escape(" ".join(text[:20_000].split()))
    return text if fit(text, max_tokens) == len(text) else text[: fit(text, max_tokens - 2)] + "…"


def _escape(text: str) -> str:
    return _OUR_LABELS.sub(r"\1\\:", text)
