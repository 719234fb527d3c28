"""Describes a database's tables, so that a query can be written for them."""

from collections.abc import Sequence

from trotline.data.database import Database, Entry
from trotline.paging.text import brief
from trotline.paging.tokens import estimate_tokens, fit

_ALL = 10**8


def schema(
    database: Database, entries: Sequence[Entry], max_tokens: int = _ALL, *, with_notes: bool = False
) -> str:
    """Where the budget is short, the rows go first, and then the last tables."""
    parts: list[str] = []
    for entry in entries:
        share = max_tokens if not parts else max_tokens // 2
        texts = (entry.described(rows) for rows in (3, 1))
        text = next((text for text in texts if estimate_tokens(text) <= share), entry.described(0))
        if with_notes:
            text = "\n".join(
                [text, *entry.notes, *(note for column in entry.columns for note in column.notes)]
            )
        if (cost := estimate_tokens(text)) > max_tokens:
            parts += [] if parts else [brief(text, max(fit(text, max_tokens), 40))]
            return "\n".join([*parts, f'sql=".schema" lists all of t1 to t{database.table_count}.'])
        parts.append(text)
        max_tokens -= cost
    if len(entries) == len(database.entries) < database.table_count:
        parts.append(f'The tables go on to t{database.table_count}. sql=".schema tN" describes one.')
    return "\n".join(parts)
