"""The Reader's text layout: header lines, then `Markdown Content:` and the body."""

from collections.abc import Sequence
from typing import NamedTuple

from trotline.paging.tokens import estimate_tokens, fit
from trotline.reader.page import Page
from trotline_protocol.jsonrpc import Json

BODY_LABEL = "Markdown Content:"


class Notices(NamedTuple):
    """These go before the content, since clients cut a long result. JSON has them under these names."""

    next_cursor: str
    next_page: str
    matches: str
    cached: str
    warnings: Sequence[str]

    def as_json(self) -> Json:
        return {
            name: value for name, value in self._replace(warnings=[*self.warnings])._asdict().items() if value
        }


def header(page: Page, notices: Notices, max_tokens: int) -> str:
    metadata = page.summary.metadata
    room = max_tokens // 5
    if page.answered:  # An answer is not to be believed without its notes, so they get more of the budget.
        room = max(room, max_tokens // 2 - 30)
        if estimate_tokens(" ".join(notices.warnings)) > room:
            notices = notices._replace(warnings=("Raise max_tokens to see every warning.", *notices.warnings))
    return header_of(page.url, metadata.title, metadata.published, notices, max_tokens, room)


def header_of(
    url: str, title: str, published: str, notices: Notices, max_tokens: int, warning_tokens: int = 0
) -> str:
    """Long values are shortened, so that the header cannot use up a small budget."""
    values = {
        "URL Source": one_line(url, max_tokens // 3),
        "Published Time": one_line(published, min(24, max_tokens // 8)),
        "Cached": notices.cached,
        "Matches": notices.matches,
        "Next Page": one_line(notices.next_page, max_tokens // 4),
        "Warning": one_line(" ".join(notices.warnings), warning_tokens or max_tokens // 5),
        "Next Cursor": notices.next_cursor,
    }
    title = f"Title: {one_line(title, min(80, max_tokens // 8))}"
    return "\n\n".join(
        [title, *(f"{name}: {value}" for name, value in values.items() if value), f"{BODY_LABEL}\n"]
    )


def one_line(text: str, max_tokens: int) -> str:
    text = " ".join(text[:20_000].split())
    return text if fit(text, max_tokens) == len(text) else text[: fit(text, max_tokens - 2)] + "…"
