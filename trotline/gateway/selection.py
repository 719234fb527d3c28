"""Answers a JSONPath within a budget. A caller's pattern must run in a worker."""

from typing import Any

from trotline.data.json_path import find_all
from trotline.failures import TooLarge
from trotline.paging.tokens import estimate_tokens, fit
from trotline_protocol.jsonrpc import Json, encode

NO_MATCHES = "No matches found"

_LEFT_OUT = "{} more did not fit. Ask for fewer, for $.tools[*].name, or with a larger max_tokens."


def select(expression: str, root: Json) -> list[Any]:
    return find_all(expression, root, "$.tools[?(@.name =~ /read/i)]").values


def select_within(expression: str, root: Json, notes: str, max_tokens: int) -> list[str]:
    """One match stands bare, as in MCP Browser."""
    matches = select(expression, root)
    return within_budget(
        matches[0] if len(matches) == 1 and "=~" not in expression else matches or None, notes, max_tokens
    )


def within_budget(found: object, notes: str, max_tokens: int) -> list[str]:
    """JSON that is always whole, and then any notes. A list loses items from its end."""
    notes = notes[: fit(notes, max_tokens // 3)]
    text, budget = (
        NO_MATCHES if found is None else encode(found).decode(),
        max_tokens - estimate_tokens(notes),
    )
    if fit(text, budget) < len(text):
        items = found if isinstance(found, list) else []
        room, kept = fit(text, budget - estimate_tokens(_LEFT_OUT) - 6), 0
        while kept < len(items) and (room := room - len(encode(items[kept]).decode()) - 1) > 0:
            kept += 1
        if not kept:
            cause = f"the match is larger than {max_tokens} tokens"
            raise TooLarge(cause, "Select less of it, such as its name, or pass a larger max_tokens")
        text, notes = encode(items[:kept]).decode(), f"{_LEFT_OUT.format(len(items) - kept)} {notes}".strip()
    return [text, notes] if notes else [text]
