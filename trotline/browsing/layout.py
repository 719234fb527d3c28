"""An answer of `browse` has `read_url`'s layout, with a header line for each event. Pure."""

from collections.abc import Sequence

from trotline.paging.tokens import estimate_tokens
from trotline.reader.layout import BODY_LABEL, Notices, header_of
from trotline.reader.page import Page
from trotline.reader.reading import Excerpt, Reading, as_text

_ONLY_CHANGES = "Only what changed is given."
_LEAST_TOKENS = 60


def as_answer(
    reading: Reading, max_tokens: int, *, lead: str, lines: Sequence[str], is_whole: bool
) -> tuple[str, Excerpt]:
    events = _events([*lines, *[_ONLY_CHANGES] * (not is_whole)], max_tokens // 2)
    text, excerpt = as_text(reading, max(max_tokens - estimate_tokens(lead + events), _LEAST_TOKENS))
    head, label, body = text.partition(f"\n\n{BODY_LABEL}\n")
    return lead + head + events + label + body, excerpt


def header_alone(url: str, page: Page | None, lines: Sequence[str], max_tokens: int) -> str:
    title = page.summary.metadata.title if page else ""
    head = header_of(url, title, "", Notices("", "", "", "", ()), max_tokens).partition(f"\n\n{BODY_LABEL}")[
        0
    ]
    head = head if page else head.partition("\n\n")[2]  # Its title is not known.
    return (head + _events(lines, max_tokens // 2)).strip()


def _events(lines: Sequence[str], room: int) -> str:
    written = [f"\nBrowser: {line}" for line in lines]
    for count, line in enumerate(written):
        if count and (room := room - estimate_tokens(line)) < 0:
            written[count:] = [f"\nBrowser: {len(written) - count} more lines did not fit max_tokens."]
            break
    return "\n" * bool(written) + "".join(written)
