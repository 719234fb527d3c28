"""Tells how recent a result is, and whether a query cares."""

import re
from datetime import date

_AGO = re.compile(r"(\d{1,4}|an?) ?(sec|min|hour|hr|day|week|month|year)\w* ago", re.IGNORECASE)
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_RECENT = re.compile(
    r"\b(latest|newest|recent(ly)?|news|today|tonight|yesterday|breaking|this (week|month|year))\b",
    re.IGNORECASE,
)


def wants_recent(query: str) -> bool:
    return bool(_RECENT.search(query))


def freshness(published: str, today: date, half_life: float) -> float | None:
    """Today gives 1, which halves every `half_life` days. An unreadable or future date gives None."""
    if ago := _AGO.search(published):
        age = (int(ago[1]) if ago[1].isdigit() else 1) * _DAYS.get(ago[2].lower(), 0)
    else:
        try:
            age = (today - date.fromisoformat(published[:10])).days
        except ValueError:
            return None
    return None if age < -1 else float(0.5 ** (max(age, 0) / half_life))
