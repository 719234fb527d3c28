"""Dates as people write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

DATE = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[./-]\d\d?[./-]\d{4}|\d\d?(?:st|nd|rd|th)? [A-Za-z]{3,9}\.?,? \d{4}"
    r"|[A-Za-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}"
)
"""Finds a day, a month and a year together, in running text."""


def from_unix_time(seconds: float) -> datetime:
    """`datetime.fromtimestamp` refuses times before 1970 on Windows."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def readings(text: str, *, day_first: tuple[bool, ...] = (True, False)) -> set[date]:
    """Each day that a match of `DATE` could mean. There are two for 03/04/2020, and none for 31 Feb 2020."""
    from dateutil.parser import parse

    text, days = re.sub("[年月]", "-", text), set()
    for order in (False,) if text[:4].isdigit() else day_first:
        with suppress(ValueError, OverflowError):
            # dateutil takes what is missing from a default, so a full date is the same under two of them.
            one, other = (parse(text, dayfirst=order, default=datetime(2000, n, n)).date() for n in (1, 3))
            # It also swaps a month that is too large with the day, which nobody does after a year.
            if one == other and not (text[:4].isdigit() and one.month != int(re.split(r"\D", text)[1])):
                days.add(one)
    return days


def iso_date(text: str) -> str:
    """ISO 8601 where the meaning is certain. What is not, such as 03/04/2020, comes back as it is."""
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return (moment if len(text) > 10 else moment.date()).isoformat().replace("+00:00", "Z")
    for found in re.findall(DATE, text):
        # Those who write dates with points put the day first.
        if len(days := readings(found, day_first=(True,) if "." in found else (True, False))) == 1:
            return days.pop().isoformat()
    return text
