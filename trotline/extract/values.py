"""The value that a text of JSON, JSON Lines or YAML stands for. Numbers keep the way they were written."""

import json
import re
from functools import cache
from typing import TYPE_CHECKING, Any, Self

import msgspec

from trotline.failures import TooLarge, UnsupportedType

if TYPE_CHECKING:
    import yaml

SYNTAXES = ("json", "jsonl", "yaml")

_STEP = "Read it as text"
_DEEPEST = 200
_SURROGATES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.I)
_YAML_TYPES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "number": r"-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?",
}
"""These are JSON's, so `NO`, `010`, `1:30` and dates stay text, which they would not in YAML 1.1."""


class Written(float):
    """A number that a float alone would write in another way, such as 1.10 or one of 20 digits."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def load(text: str, syntax: str) -> Any:
    """Several values, on lines or as YAML documents, make a list. Every key is a string."""
    try:
        values = _yaml_values(text) if syntax == "yaml" else _json_values(text)
    except RecursionError:
        raise TooLarge("the data is nested too deeply", _STEP) from None
    return values[0] if len(values) == 1 and syntax != "jsonl" else values


def dump(value: object) -> str:
    """Gives compact JSON."""
    return _ENCODER.encode(value).decode()


def _number(text: str) -> float:
    return number if repr(number := float(text)) == text else Written(text)


_ENCODER = msgspec.json.Encoder(enc_hook=lambda number: msgspec.Raw(number.text))
_DECODER = json.JSONDecoder(parse_float=_number, parse_constant=Written, strict=False)
_GAP = re.compile(r"\s*")


def _json_values(text: str) -> list[Any]:
    if "\\ud" in text or "\\uD" in text:  # Half of an emoji could not be written out again.
        text = _SURROGATES.sub(lambda found: "\\ufffd" if found[1] else found[0], text)
    values, at = [], 0
    try:
        while (gap := _GAP.match(text, at)) and gap.end() < len(text):
            value, at = _DECODER.raw_decode(text, gap.end())
            values.append(value)
    except ValueError as error:
        raise UnsupportedType(f"the content is not valid JSON ({error})", _STEP) from None
    return values


def _yaml_values(text: str) -> list[Any]:
    import yaml

    try:
        return _YamlBuilder(most_values=len(text) + 1_000_000).documents(text)
    except yaml.YAMLError as error:
        problem = " ".join(re.sub(r'in "<[^>]*>",', "at", str(error)).split())[:200]
        raise UnsupportedType(f"the content is not valid YAML ({problem})", _STEP) from None


@cache
def _yaml_scalars() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _YAML_TYPES.items()))


class _YamlBuilder:
    """It works from the parser's events, which is several times as quick as a loader and obeys no tag."""

    def __init__(self, most_values: int) -> None:
        self._count, self._most = 0, most_values
        self._anchors: dict[str, tuple[Any, int]] = {}

    def documents(self, text: str) -> list[Any]:
        import yaml

        self._events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        return [value for _ in starts if (value := self._value(next(self._events), 0)) is not None]

    def _value(self, event: Any, depth: int) -> Any:
        kind, before = type(event).__name__, self._count
        self._count += 1
        if depth > _DEEPEST:
            raise RecursionError
        if kind == "AliasEvent":
            return self._alias(event)
        if kind == "ScalarEvent":
            value = _scalar(event)
        elif kind == "SequenceStartEvent":
            value = []
            while type(member := next(self._events)).__name__ != "SequenceEndEvent":
                value.append(self._value(member, depth + 1))
        else:
            value = self._mapping(depth + 1)
        if kind != "ScalarEvent" and event.tag and event.tag.startswith("!") and event.tag != "!":
            value = {event.tag: value}
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        own, merged = dict[str, Any](), dict[str, Any]()
        while type(event := next(self._events)).__name__ != "MappingEndEvent":
            key, value = self._value(event, depth), self._value(next(self._events), depth)
            sources = value if isinstance(value, list) else [value]
            if key == "<<" and not getattr(event, "style", "") and all(isinstance(s, dict) for s in sources):
                for source in sources:
                    merged = source | merged
            else:
                own[key if isinstance(key, str) else dump(key)] = value
        return merged | own if merged else own

    def _alias(self, event: "yaml.AliasEvent") -> Any:
        if event.anchor not in self._anchors:
            cause = f"the YAML refers to *{str(event.anchor)[:60]} before that is complete"
            raise UnsupportedType(cause, _STEP)
        value, size = self._anchors[event.anchor]
        self._count += size
        if self._count > self._most:
            raise TooLarge(f"the YAML's aliases stand for more than {self._most:,} values", _STEP)
        return value


def _scalar(event: "yaml.ScalarEvent") -> Any:
    """A program's own tag, such as `!Ref`, stays in front of its text."""
    text: str = event.value
    if event.tag and event.tag.startswith("!") and event.tag != "!":
        return f"{event.tag} {text}".rstrip()
    is_typed = event.tag.endswith((":int", ":float", ":bool", ":null")) if event.tag else not event.style
    match found.lastgroup if is_typed and (found := _yaml_scalars().fullmatch(text)) else "":
        case "null":
            return None
        case "bool":
            return text.lower() == "true"
        case "number":
            return int(text) if text.lstrip("-").isdigit() else _number(text)
    return text
