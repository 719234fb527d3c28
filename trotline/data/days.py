"""The ways in which people write a date in a table."""

import re
from datetime import datetime
from typing import NamedTuple

_MONTH_NAMES = (
    "january januar janvier enero gennaio janeiro januari jänner",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"
}
_DAY, _NAME = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<name>[^\W\d_]{3,10})\.?"
_YEAR = r"(?P<y>[12]\d{3})"
_TIME = (
    r"(?:(?:T|,? (?:at )?)(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?P<fraction>\.\d+)?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?P<zone>Z|UTC|GMT|[-+]\d\d:?\d\d))?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_NOTE_MARKS = r"(?: ?(?:\[[^\[\]]{1,20}\]|[*†‡]+|\^\{[^{}]{1,12}\}))*"
_FORMS = [
    re.compile(f"{_WEEKDAY}(?:{form}){_NOTE_MARKS}", re.I)
    for form in (
        rf"{_YEAR}(?P<gap>[-/.])(?P<m>\d\d?)(?P=gap)(?P<d>\d\d?)\.?{_TIME}",
        rf"(?P<a>\d\d?)(?P<gap>[-/.])(?P<b>\d\d?)(?P=gap){_YEAR}{_TIME}",
        rf"(?P<a>\d\d?)(?P<gap>/)(?P<b>\d\d?)/(?P<y>\d\d){_TIME}",
        rf"(?P<a>\d\d)(?P<gap>[-.])(?P<b>\d\d)(?P=gap)(?P<y>\d\d){_TIME}",
        rf"{_DAY}[ -]?(?:de |of )?{_NAME},?[ -]?(?:de )?{_YEAR}{_TIME}",
        rf"(?P<d>\d\d?)(?P<gap>[-/ ]){_NAME}(?P=gap)(?P<y>\d\d){_TIME}",
        rf"{_NAME} {_DAY},? {_YEAR}{_TIME}",
        rf"{_YEAR} ?[年년] ?(?P<m>\d\d?) ?[月월](?: ?(?P<d>\d\d?) ?[日일])?",
        rf"{_NAME},?[ -](?:de )?{_YEAR}",
    )
]
ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?)?")
_LAST_SHORT_YEAR = 68
"""POSIX takes a later year of two digits for one of the twentieth century."""


class Day(NamedTuple):
    """It holds what a text means in ISO form, in either order. A meaning that is impossible is empty."""

    day_first: str
    month_first: str
    has_short_year: bool = False
    has_points: bool = False
    """Those who write dates with points put the day first."""


def is_real(iso: str) -> bool:
    """Databases write 0000-00-00 for a missing date."""
    try:
        return bool(datetime.fromisoformat(iso))
    except ValueError:
        return False


def day_of(text: str) -> Day | None:
    """Gives None for a text that is not one date."""
    if len(text) > 80:
        return None
    text = " ".join(text.split())
    if not (found := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)):
        return None
    parts = found.groupdict()
    if "a" in parts:
        meanings = _iso(parts, parts["b"], parts["a"]), _iso(parts, parts["a"], parts["b"])
    else:
        meanings = (_iso(parts, parts.get("m") or _MONTHS.get(parts["name"].lower(), 0), parts.get("d")),) * 2
    return Day(*meanings, len(parts["y"]) == 2, parts.get("gap") == ".") if any(meanings) else None


def _iso(parts: dict[str, str], month: str | int, day: str | None) -> str:
    year, hour = int(parts["y"]), int(parts.get("H") or 0)
    if year < 100:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    if parts.get("half") and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    try:
        moment = datetime(
            year, int(month), int(day or 1), hour, int(parts.get("M") or 0), int(parts.get("S") or 0)
        )
    except ValueError:
        return ""
    if not parts.get("H"):
        return moment.isoformat()[: 10 if day else 7]
    zone = parts["zone"] or ""
    zone = "Z" if zone.isalpha() else zone and f"{zone[:3]}:{zone[-2:]}"
    return f"{moment}{parts['fraction'] or ''}{zone}"
