"""A stored value as its cell displays it. Dates are ISO, since their order would depend on the reader."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from openpyxl.styles.numbers import BUILTIN_FORMATS
from xlfmt import format_value

from trotline.extract.text import one_line

BUILT_IN: dict[int, str] = {
    **BUILTIN_FORMATS,
    **dict.fromkeys([*range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd"),  # those of East Asia
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',  # openpyxl lacks the semicolons
    47: "mm:ss.0",
}
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\[\]]*\]|general|am/pm|a/p', re.I)
_ONLY_FIXED = re.compile(r"[^#\d?/@.,]*(?:#,##)?0(?:\.0+)?[^#\d?/@.,]*")
_SAMPLE = re.compile(
    r"(?P<before>\D*)(?P<whole>1,?234,?567|(?P<percent>123,?456,?700))(?:\.(?P<places>0{1,9}))?(?P<after>\D*)"
)
_EPOCHS = {False: datetime(1899, 12, 30), True: datetime(1904, 1, 1)}
_SECOND = timedelta(seconds=1)
_LONGEST_CODE = 255
_ANY_TEXT = "\ufffc"


def general(number: float) -> str:
    """Spreadsheets keep 15 digits, and show 10 of a long fraction, whose last ones are often noise."""
    if number.is_integer() and -1e15 < number < 1e15:
        return str(int(number))
    text = f"{number:.15G}"
    return f"{number:.10G}" if len(text) > 14 and abs(number) < 1e8 else text


def is_date(code: str) -> bool:
    return any(field in _fields(code[:_LONGEST_CODE]) for field in "yd")


def moment(number: float, is_1904: bool) -> str | float:
    """A date's number of days in ISO form, or the number itself if it is no date."""
    try:
        return (
            _datetime(number, is_1904).isoformat().removesuffix("T00:00:00")
            if is_1904 or number > 60
            else number
        )
    except (ValueError, ArithmeticError):
        return number


def _datetime(number: float, is_1904: bool) -> datetime:
    return _EPOCHS[is_1904] + _SECOND * round(number * 86400)


def _fields(code: str) -> str:
    return _LITERALS.sub("", code).lower().partition(";")[0]


@lru_cache(maxsize=1024)
def formatter(code: str, is_1904: bool) -> Callable[[float], str]:
    if code.lower() in ("", "general", "@") or len(code) > _LONGEST_CODE:
        return general
    fields = _fields(code)
    is_day = "y" in fields and "d" in fields
    precision = "seconds" if "s" in fields else "minutes" if "h" in fields else ""
    hour_digits = {"h:mm:ss": 1, "hh:mm:ss": 2}.get(code.lower().removesuffix(";@"))
    positive, negative = _fixed(code, 1), _fixed(code, -1)

    def show(number: float) -> str:
        try:
            if positive and 0 < number < 1e15 and (text := positive(number)):
                return text
            if negative and 0 > number > -1e15 and (text := negative(-number)):
                return text
            if is_day and (is_1904 or number > 60):
                when = _datetime(number, is_1904)
                return when.isoformat(" ", precision) if precision else when.date().isoformat()
            if hour_digits and 0 <= number < 0.9999:
                minutes, seconds = divmod(int(number * 86400 + 0.5), 60)
                return f"{minutes // 60:0{hour_digits}}:{minutes % 60:02}:{seconds:02}"
            text = _displayed(number, code, is_1904)
        except (ValueError, ArithmeticError, IndexError):
            return general(number)
        return general(number) if text.startswith("##") else text

    return show


@lru_cache(maxsize=1024)
def text_formatter(code: str) -> Callable[[str], str] | None:
    """For the few formats that add to text or hide it, as `;;;` does."""
    if len(code) > _LONGEST_CODE:
        return None
    try:
        pattern = format_value(_ANY_TEXT, code).strip()
    except (ValueError, ArithmeticError, IndexError):
        return None
    return None if pattern == _ANY_TEXT else lambda text: text and pattern.replace(_ANY_TEXT, text, 1)


def _displayed(number: float, code: str, is_1904: bool = False) -> str:
    return one_line(format_value(float(f"{number:.15G}"), code, date1904=is_1904))


def _fixed(code: str, sign: int) -> Callable[[float], str] | None:
    """xlfmt is slow, as it parses the code for each value. In common formats, one value shows the way.

    The function takes the size of a number that has this sign. It gives nothing for one that may round to 0.
    """
    sections = _LITERALS.sub("", code).split(";")
    if re.search(r"\[[<>=]", code) or not _ONLY_FIXED.fullmatch(sections[sign < 0 and len(sections) > 1]):
        return None
    try:
        sample = _SAMPLE.fullmatch(_displayed(sign * 1_234_567, code))
    except (ValueError, ArithmeticError, IndexError):
        return None
    if not sample:
        return None
    before, after, places = sample["before"], sample["after"], len(sample["places"] or "")
    style = f"{',' * (',' in sample['whole'])}.{places}f"
    factor, steps = 100 if sample["percent"] else 1, 10**places

    def show(size: float) -> str:
        if (scaled := size * factor * steps) < 1:
            return ""
        if scaled < 1e11 and abs(scaled % 1 - 0.5) > 0.001:
            return f"{before}{size * factor:{style}}{after}"
        # Near a half, the float's own digits would round 2.675 down.
        exact = (Decimal(f"{size:.15G}") * factor).quantize(Decimal(1) / steps, ROUND_HALF_UP)
        return f"{before}{exact:{style}}{after}"

    return show
