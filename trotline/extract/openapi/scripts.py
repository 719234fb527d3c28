"""Works out the plain values in a script, such as a viewer's settings. No code is run."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from trotline.extract.values import load
from trotline.failures import Failure

UNKNOWN: Any = object()
"""Only running the script would give this value."""

_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`"""
_COMMENT = r"(?<![:\\])//[^\n]*|/\*.*?\*/"
_STRING_OR_COMMENT = re.compile(f"({_STRING})|{_COMMENT}", re.S)
_TOKEN = re.compile(rf"\s*+({_STRING}|-?\d[\d.]*(?:[eE][-+]?\d+)?|[\w$]+|\.\.\.|\|\||\?\?|=>|.|\Z)", re.S)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\n": ""}
_JSON_START = re.compile(r'\s*\{\s*"')
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_ENDS = ("", ",", ";", ")", "]", "}")
_MOST_LOOKUPS = 200


class Script:
    def __init__(self, code: str, known: Mapping[str, Any]) -> None:
        """`known` has the values of names that the browser defines."""
        self._code = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", code)
        self._known, self._lookups = known, 0
        self._at = 0

    def arguments(self, function: str) -> list[Any] | None:
        """Gives those of the first call of the function, which is a pattern."""
        if not (call := re.search(rf"(?<![\w$])(?:{function})\s*\(", self._code)):
            return None
        self._at = call.end()
        return self._list(")")

    def variable(self, name: str, before: int | None = None) -> Any:
        """Gives the last value that it is known to get, with the fields that are then set on it."""
        end, resume, value = len(self._code) if before is None else before, self._at, UNKNOWN
        if (lookups := self._lookups + 1) > _MOST_LOOKUPS:
            return UNKNOWN
        self._lookups = lookups
        assignment = re.compile(rf"{re.escape(name)}(?:\.(\w+))?\s*=(?![=>])")
        for found in assignment.finditer(self._code, 0, end):
            if re.search(
                r"(?<!window)\.\Z|[\w$'\"/?&]\Z", self._code[max(found.start() - 7, 0) : found.start()]
            ):
                continue
            self._at = found.end()
            own = self._expression(found.start())
            if found[1] and isinstance(value, dict):
                value = value | {found[1]: own}
            elif not found[1] and own is not UNKNOWN:
                value = own
        self._at = resume
        return value

    def _peek(self) -> str:
        found = _TOKEN.match(self._code, self._at)
        return found[1] if found else ""

    def _take(self) -> str:
        found = _TOKEN.match(self._code, self._at)
        self._at = found.end() if found else len(self._code)
        return found[1] if found else ""

    def _expression(self, before: int | None = None) -> Any:
        """Names have the values that they were given before that place."""
        value = self._sum(before)
        while self._peek() in ("||", "??"):
            self._take()
            other = self._sum(before)
            value = other if value is UNKNOWN or not value else value
        is_name_next = re.match(r"[\w$]", self._peek())  # A statement may end without a semicolon.
        return value if self._peek() in _ENDS or (before is not None and is_name_next) else self._skip()

    def _sum(self, before: int | None) -> Any:
        value = self._operand(before)
        while self._peek() == "+":
            self._take()
            other = self._operand(before)
            value = value + other if isinstance(value, str) and isinstance(other, str) else UNKNOWN
        return value

    def _operand(self, before: int | None) -> Any:
        if _JSON_START.match(self._code, self._at) and (data := self._json()) is not UNKNOWN:
            return data
        if self._peek() in _ENDS:
            return UNKNOWN
        start, token = self._at, self._take()
        if token == "{":
            return self._object(before)
        if token == "[":
            return self._list("]", before)
        if token == "(":
            inner = self._list(")", before)
            return inner[0] if len(inner) == 1 else UNKNOWN
        if token[0] in "\"'`" and len(token) > 1:
            return self._string(token, start)
        if re.match(r"-?\d", token):
            return _loaded(token)
        return _CONSTANTS[token] if token in _CONSTANTS else self._named(token, start, before)

    def _named(self, name: str, start: int, before: int | None) -> Any:
        names = [name]
        while self._peek() == ".":
            self._take()
            names.append(self._take())
        if self._peek() == "(":
            self._take()
            arguments = self._list(")", before)
            if names == ["Object", "assign"]:
                return {k: v for each in arguments if isinstance(each, dict) for k, v in each.items()}
            is_json = names == ["JSON", "parse"] and arguments and isinstance(arguments[0], str)
            return _loaded(arguments[0]) if is_json else UNKNOWN
        return self._at_path(".".join(names), start if before is None else before)

    def _json(self) -> Any:
        """A whole specification may stand here, and this is far quicker than going token by token."""
        start = self._code.index("{", self._at)
        try:
            _, end = json.JSONDecoder().raw_decode(self._code, start)
        except ValueError:
            return UNKNOWN
        self._at = end
        return _loaded(self._code[start:end])

    def _object(self, before: int | None) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        while (key := self._take()) not in ("}", ""):
            if key == "...":
                spread = self._expression(before)
                fields |= spread if isinstance(spread, dict) else {}
            elif self._peek() == ":" and key != ",":
                self._take()
                name = self._string(key, self._at) if key[0] in "\"'" else key
                fields[name] = self._expression(before)
            elif self._peek() in (",", "}") and key != ",":
                fields[key] = self.variable(key, before or self._at)
            elif key != ",":
                self._skip()
        return fields

    def _list(self, closer: str, before: int | None = None) -> list[Any]:
        values = []
        while (token := self._peek()) not in (closer, ""):
            if token in _ENDS:
                self._take()
            else:
                values.append(self._expression(before))
        self._take()
        return values

    def _skip(self) -> Any:
        """Moves to the end of an expression that cannot be worked out."""
        depth = 0
        while (token := self._peek()) and (depth or token not in _ENDS):
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            self._take()
        return UNKNOWN

    def _string(self, token: str, start: int) -> Any:
        parts = re.split(r"(?<!\\)\$\{([^{}]*)\}", token[1:-1]) if token[0] == "`" else [token[1:-1]]
        values = [
            _unescaped(part) if n % 2 == 0 else self._at_path(part, start) for n, part in enumerate(parts)
        ]
        return "".join(values) if all(isinstance(each, str) for each in values) else UNKNOWN

    def _at_path(self, path: str, before: int) -> Any:
        name, *keys = path.strip().removeprefix("window.").removeprefix("document.").split(".")
        value = self._known[name] if name in self._known else self.variable(name, before)
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else UNKNOWN
        return value


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        digits = found[1] or found[2] or found[3]
        return chr(int(digits, 16)) if digits else _ESCAPED.get(found[4], found[4])

    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _loaded(text: str) -> Any:
    with suppress(Failure):
        return load(text, "json")
    return UNKNOWN


def is_known(value: object) -> bool:
    if isinstance(value, dict | list):
        return all(map(is_known, value.values() if isinstance(value, dict) else value))
    return value is not UNKNOWN
