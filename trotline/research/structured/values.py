"""What a page wrote, as the type that the schema wants."""

import html
import math
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from trotline.dates import DATE, readings
from trotline.research.structured.names import amount_in, split_unit
from trotline.research.structured.schema import Field

NUMBER = r"(?:(?<![\w.])[-\u2212])?(?:\d{1,3}(?:[ '\u2019]\d{3})+(?!\d)|\d+|(?<!\w)(?=\.\d))(?:[.,]\d+)*"
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
_POINT_LANGUAGES = "en ja zh ko he th hi"
_COMMA_LANGUAGES = "de fr it pt nl pl ru tr sv da nb fi cs id"
_TRUTHS = dict.fromkeys(("true", "yes", "instock", "available", "✓", "✔"), True) | dict.fromkeys(
    ("false", "no", "outofstock", "soldout", "oos", "unavailable", "discontinued", "✗", "✘"), False
)


class Unclear(Exception):
    """The page gives a value, but reading it as the type would be a guess. The message says why."""


def plain(value: Any) -> str:
    text = re.sub(r"</?[a-zA-Z][^<>]*>", " ", html.unescape(str(value)))
    return re.sub(r"^https?://schema\.org/", "", " ".join(text.split()))


def convert(value: Any, field: Field, language: str = "") -> tuple[Any, str]:
    """Returns the value as the field's type, and any assumption that was made."""
    text, assumption = plain(value), ""
    result: Any
    if field.enum:
        matches = [each for each in field.enum if each is not None and _bare(each) == _bare(text)]
        if not matches:
            raise Unclear("is none of the allowed values")
        return matches[0], ""
    if field.type in ("number", "integer"):
        result, assumption = _measure(value, text, field, language)
    elif field.type == "boolean":
        if (result := _TRUTHS.get(_bare(text))) is None:
            raise Unclear("is neither yes nor no")
    elif field.format == "date":
        result = _date(text)
    elif field.format == "date-time":
        result = _moment(text)
    else:
        result = value if field.type == "any" and not isinstance(value, str) else text
    return result, assumption


def _bare(value: Any) -> str:
    return re.sub(r"[\s_-]", "", str(value)).casefold()


def _measure(value: Any, text: str, field: Field, language: str) -> tuple[float, str]:
    unit, assumption = split_unit(field.name)[1], ""
    period = re.fullmatch(r"PT(?=\d)(?:(\d{1,4})H)?(?:(\d{1,5})M)?", text)
    if period and unit in ("minutes", "hours"):
        number = (int(period[1] or 0) * 60 + int(period[2] or 0)) / (60 if unit == "hours" else 1)
    elif isinstance(value, int | float) and not isinstance(value, bool) and not unit:
        number = value
    elif re.search("year|founded|established", field.name, re.I) and re.search(DATE, text):
        if len(years := set(re.findall(r"\b\d{4}\b", text))) != 1:
            raise Unclear("is not one year")
        number = int(years.pop())
    elif unit and not (text := amount_in(text, unit)):
        raise Unclear(f"is not one amount in {unit}")
    else:
        number, assumption = read_number(text, language)
    if field.type == "integer" and number != int(number):
        raise Unclear("is not a whole number")
    low, high = field.minimum, field.maximum
    if (low is not None and number < low) or (high is not None and number > high):
        raise Unclear("is outside the allowed range")
    return int(number) if number == int(number) else number, assumption


def read_number(text: str, language: str) -> tuple[float, str]:
    text = re.sub(r"(?<=\S) ?\(.*?\)|\[\w+\]| ?(?:/|out of) ?(?:5|10|100)\b(?![./])", "", text)
    text = re.sub(r"^[-\u2212]([$€£])", r"\1-", text)
    found = [match for match in re.finditer(NUMBER, text) if match[0]]
    is_prose = text.count(" ") > 8
    if len(found) != 1 or is_prose or len(found[0][0]) > 24 or re.match(r"PT?\d", text):
        raise Unclear("is not one number")
    after = text[found[0].end() :]
    if re.match(r"[kKMB]\b| ?(?:mn|mio|mrd|millionen|milliard\w*|lakh|crore|[万億亿])\b", after, re.U) or (
        re.search("[$€£]", text) and re.match(r" ?[mbMB]\b", after)
    ):
        raise Unclear("has an abbreviated scale")
    digits, assumption = _with_decimal_point(re.sub(r"[ '\u2019]", "", found[0][0]), language)
    scale = next((power for word, power in _SCALES.items() if after.lower().strip().startswith(word)), 0)
    number = float(f"{digits}e{scale}".replace("\u2212", "-"))
    if not math.isfinite(number) or abs(number) > 2**53:
        raise Unclear("is too large")
    return number, assumption


def _with_decimal_point(digits: str, language: str) -> tuple[str, str]:
    marks, assumption = re.findall("[.,]", digits), ""
    if not marks:
        return digits, ""
    point = marks[-1] if marks.count(marks[-1]) == 1 else ""
    if re.fullmatch(r"[-\u2212]?[1-9]\d{0,2}[.,]\d{3}", digits):
        tongue = language.lower()[:2]
        if tongue not in (*_POINT_LANGUAGES.split(), *_COMMA_LANGUAGES.split()):
            raise Unclear("could have decimals or thousands")
        point = "." if tongue in _POINT_LANGUAGES.split() else ","
        assumption = f"was read by the custom of the page's language, {tongue}"
    whole, _, fraction = digits.partition(point) if point else (digits, "", "")
    if re.search("[.,]", whole) and not re.fullmatch(r"[-\u2212]?\d{1,3}(?:[.,]\d{2,3})*[.,]\d{3}", whole):
        raise Unclear("is not one number")
    return f"{re.sub('[.,]', '', whole)}.{fraction or 0}", assumption


def _date(text: str) -> str:
    each_date = [readings(each) for each in re.findall(DATE, text)]
    if any(len(days) > 1 for days in each_date):
        raise Unclear("could have the day or the month first")
    if len(days := {day for days in each_date for day in days}) != 1:
        raise Unclear("is not one full date")
    return days.pop().isoformat()


def _moment(text: str) -> str:
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.isoformat()
    raise Unclear("is not a date and time with a zone")
