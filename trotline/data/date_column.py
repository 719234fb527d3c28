"""Reads a column of dates, in the order of day and month that its cells prove."""

import re
from collections import Counter
from collections.abc import Sequence

from trotline.data.cells import shapes_of
from trotline.data.columns import NO_VALUE, Column, Habits, fits, misfit_note
from trotline.data.days import ISO, Day, day_of, is_real
from trotline.data.wording import literal


def date_column(name: str, texts: Sequence[str | None], habits: Habits) -> Column | None:
    counts = Counter(filter(None, texts))
    shapes = shapes_of([*counts])
    iso_shapes = {shape for shape in set(shapes) if ISO.fullmatch(shape)}
    meanings = {
        text: text
        for text, shape in zip(counts, shapes, strict=True)
        if shape in iso_shapes and is_real(text)
    }
    days = {text: day for text in counts if text not in meanings and (day := day_of(text))}
    proven = _proven_order(days, counts)
    unsure = next((text for text, day in days.items() if _is_either(day)), "")
    day_first = (
        proven if proven is not None else bool(habits.day_first or (unsure and days[unsure].has_points))
    )
    meanings |= {
        text: iso for text, day in days.items() if (iso := day.day_first if day_first else day.month_first)
    }
    years = {text: text for text in counts if re.fullmatch(r"[12]\d{3}", text)}
    others = Counter({text: n for text, n in counts.items() if text not in meanings and text not in years})
    if not meanings or not fits(counts.total() - others.total(), others):
        return None
    meanings |= years
    notes = misfit_note(name, [text for text in others.elements() if not NO_VALUE.fullmatch(text)], "date")
    is_ambiguous = bool(unsure) and (proven is None or any(text in days for text in others))
    if is_ambiguous:
        order = "day first" if day_first else "month first"
        notes.append(f"{name} is ambiguous: it reads {literal(unsure)} as {meanings[unsure]}, {order}.")
    elif short := next((text for text, day in days.items() if day.has_short_year and text in meanings), ""):
        notes.append(f"{name} reads {literal(short)} as {meanings[short]}.")
    if part := next((each for each in meanings.values() if len(each) < 10), ""):
        notes.append(f"{name} has dates such as '{part}', which need substr and not the date functions.")
    gaps = {each[10:11] for each in meanings.values()} - {""}
    if len(gaps) > 1:  # They would not sort together.
        meanings = {text: each.replace("T", " ") for text, each in meanings.items()}
    if any(
        re.search(r":\d\d(?:\.\d+)?[-+](?!00:00)", each)
        for each in (*iso_shapes, *(meanings.get(t, "") for t in days))
    ):
        notes.append(
            f"{name} has time zones. Date functions give UTC, and only datetime({name}) sorts right."
        )
    example = next((text for text in days if text in meanings), "")
    values = (
        texts
        if not (days or others or len(gaps) > 1 or "" in texts)
        else [meanings.get(text or "") for text in texts]
    )
    return Column("DATE", values, notes, Habits(day_first=proven), is_ambiguous, example, bool(gaps))


def _is_either(day: Day) -> bool:
    return bool(day.day_first and day.month_first) and day.day_first != day.month_first


def _proven_order(days: dict[str, Day], counts: Counter[str]) -> bool | None:
    only_day_first = sum(counts[text] for text, day in days.items() if not day.month_first)
    only_month_first = sum(counts[text] for text, day in days.items() if not day.day_first)
    return only_day_first >= only_month_first if only_day_first or only_month_first else None
