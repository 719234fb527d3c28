"""The ways in which people write one number."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

Mark = Literal[".", ","]
"""It stands before the decimals."""

_CURRENCY = (
    r"[A-Z]{0,3}[$€£¥￥₹₩₽₺₪₫฿₴₦₱¢]|(?:Rs|[kK]r|Fr|Rp|RM)\.?|R|zł|Kč|Ft|円|元"
    r"|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW|RUB|TRY|AED"
)
_SAME_CURRENCY = {"US$": "$", "USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "￥": "¥", "INR": "₹"}
_POWERS = {"thousand": 3, "million": 6, "mn": 6, "mio": 6, "billion": 9, "bn": 9, "mrd": 9, "trillion": 12}
_LETTER_POWERS = {"k": 3, "K": 3, "m": 6, "M": 6, "B": 9}
_SIGN = "[-+−–‐‑﹣－]"
_NOTE_MARK = r"\s*(?:\[[^\[\]]{1,20}\]|[*†‡§¶#♦]+|\^\{[^{}]{1,12}\}|[⁰¹²³⁴-⁹]+|\([a-z]\))"
_NUMBER = re.compile(
    rf"""[*†‡]*(?P<before>(?:{_SIGN}|[(\s]|(?P<currency>{_CURRENCY})){{0,6}})
    (?P<digits>\d(?:[\d.,'’\s]*\d)?|\.\d+)(?P<exponent>[eE][-+]?\d{{1,2}}(?!\d))?
    (?:[.,][-–](?!\d)|\.$)?
    (?:\s*(?P<scale>(?i:{"|".join(_POWERS)}))\b\.?|(?P<letter>[{"".join(_LETTER_POWERS)}])\b(?![²³/^]))?
    (?P<close>\s*\))?
    (?:(?P<gap>\s*)(?P<unit>[%％‰]|(?:{_CURRENCY})(?!\w)|°?[^\W\d_]{{1,10}}(?:\^\{{\d\}})?(?:/\w{{1,4}})?\.?|°))?
    (?P<end>\s*\)|-)?
    (?P<marks>(?:{_NOTE_MARK})*)(?P<remark>\s+\([^()]{{1,60}}\)(?:{_NOTE_MARK})*)?""",
    re.X,
)
_GROUPED = r"[1-9]\d{{0,2}}(?P<gap>[{0}'’\s])\d{{3}}(?:(?P=gap)\d{{3}})*"
_DIGITS: dict[Mark, re.Pattern[str]] = {
    ".": re.compile(rf"(?:\d*|{_GROUPED.format(',')}|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.\d+)?"),
    ",": re.compile(rf"(?:\d+|{_GROUPED.format('.')})(?:,\d+)?"),
}
_BARE_UNITS = re.compile(
    r"°\w?|[kmcµn]?(?:m|g|l|L|s|W|V|Hz)(?:[²³]|\^\{\d\}|/\w+)?|[kKMGT]i?B|[MG](?:W|Hz)|ft|lbs?|mph"
)
"""Only these count as units where they touch the digits, since 12A is a seat and 3rd a place."""
_NOT_UNITS = re.compile(r"(?i)(?:[ap]\.?m|bce?|ad|ce|cr|dr|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)\b"
    r"|(?:janu|febru)ary|march|april|ju(?:ne|ly)|august|(?:sept|nov|dec)ember|october")  # fmt: skip
_TOUCHING_UNIT = re.compile(r"(\D{0,4}[\d.,]*\d)[^\W\d]{1,10}")
_LONGEST_INTEGER = 18


class Notation(NamedTuple):
    """Texts that differ only in their digits from 1 to 9 have the same notation."""

    start: int
    end: int
    """The digits and their exponent lie between these."""
    marks: tuple[Mark, ...]
    """It can be read with each of these."""
    digits: str
    is_negative: bool
    is_bracketed: bool
    has_plus: bool
    unit: str
    is_money: bool
    power: int
    has_letter: bool
    """Only a letter such as K gives its power, and that letter might mean something else."""
    has_remark: bool
    """Words in brackets, or raised digits, follow the number."""
    is_code: bool
    """As a number it would lose something: a leading zero, a telephone's plus or its last digits."""
    is_bare: bool

    @property
    def is_ambiguous(self) -> bool:
        return len(self.marks) > 1 and ("." in self.digits or "," in self.digits)

    def reader(self, mark: Mark) -> Callable[[str], int | float]:
        """Gives a function for every text in this notation."""
        start, end, sign = self.start, self.end, -1 if self.is_negative else 1
        is_whole = mark not in self.digits and end - start == len(self.digits) and not self.power
        kind, gap = (
            int if is_whole else float,
            next((c for c in self.digits if c != mark and not c.isdigit()), ""),
        )
        if self.is_bare and not gap and "," not in self.digits:
            return kind
        if mark == "." and not self.power:
            return lambda text: sign * kind(text[start:end].replace(gap, ""))
        power = f"e{self.power}" if self.power else ""
        return lambda text: sign * kind(text[start:end].replace(gap, "").replace(mark, ".") + power)


def notation_of(text: str) -> Notation | None:
    """Gives None for a text that is not one number."""
    if len(text) > 120 or not (found := _NUMBER.fullmatch(text)):
        return None
    before, digits, exponent, letter = found["before"], found["digits"], found["exponent"], found["letter"]
    closing = f"{found['close'] or ''}{found['end'] or ''}"
    signs = re.findall(_SIGN, before + closing)
    marks = tuple(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits))
    is_raised = re.match(r"\^\{[-−]?\d+\}|[⁰¹²³⁴-⁹]", found["marks"]) is not None
    if (
        not marks
        or len(signs) + before.count("(") > 1
        or before.count("(") != closing.count(")")
        or len(re.findall(_CURRENCY, before)) > 1
        or re.search(r"[^\S \u00a0\u2009\u202f]", digits)
        or (is_raised and len(digits) < 3)  # It is more likely a power than a number with a note.
        or (exponent and ((digits.isdigit() and exponent[1].isdigit()) or found["scale"] or letter))
        or (unit := _unit(found)) is None
    ):
        return None
    is_money = re.fullmatch(_CURRENCY, unit) is not None
    if letter == "m" and not is_money:
        unit, letter = unit or "m", ""
    whole = re.sub(r"\D", "", digits) if len(marks) > 1 else re.sub(r"\D", "", digits.partition(marks[0])[0])
    is_telephone = before == "+" and len(whole) > 8 and not re.search("[.,]", digits)
    return Notation(
        found.start("digits"),
        found.end("exponent" if exponent else "digits"),
        marks,
        digits,
        is_negative="(" in before or any(sign != "+" for sign in signs),
        is_bracketed="(" in before,
        has_plus="+" in signs,
        unit=_SAME_CURRENCY.get(unit, unit),
        is_money=is_money,
        power=_POWERS.get((found["scale"] or "").lower()) or _LETTER_POWERS.get(letter or "", 0),
        has_letter=bool(letter) and not is_money,
        has_remark=bool(found["remark"]) or is_raised,
        is_code=bool(re.fullmatch(r"0\d+", text)) or is_telephone or len(whole) > _LONGEST_INTEGER,
        is_bare=text.removeprefix("-") == digits + (exponent or ""),
    )


def _unit(found: re.Match[str]) -> str | None:
    """Gives None if what follows the digits is no unit."""
    currency, unit = found["currency"] or "", (found["unit"] or "").replace("％", "%")
    if currency and unit:
        return unit if currency == "$" and re.fullmatch(_CURRENCY, unit) else None
    if not unit or unit in "%‰" or re.fullmatch(_CURRENCY, unit):
        return currency or unit
    if _NOT_UNITS.match(unit) or not (found["gap"] or _BARE_UNITS.fullmatch(unit)):
        return None
    unit = unit.rstrip(".").replace("^{2}", "²").replace("^{3}", "³")
    return unit.removesuffix("s") if len(unit) > 2 and "/" not in unit else unit


def number_in(value: str | bytes | float | None, mark: object = ".") -> bytes | float | None:
    """This is the SQL function `number`. It gives NULL for a text that is not one number."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if not notation_of(text) and (touching := _TOUCHING_UNIT.fullmatch(text)):
        text = touching[1]
    if not (notation := notation_of(text)) or len(notation.digits) > 40:
        return None
    number = notation.reader("," if mark == "," and "," in notation.marks else notation.marks[0])(text)
    return number if abs(number) < 1 << 63 else float(number)
