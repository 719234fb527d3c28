"""An entry's values are found by any spelling of their keys. A complaint names a key, never its value."""

import re
from functools import lru_cache
from pathlib import Path

_SWITCHES = {"true": True, "yes": True, "on": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "off": False, "0": False}
_DURATION = re.compile(r"(\d{1,12}(?:\.\d+)?) ?(ms|s|m|h)?")
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class BadEntry(Exception):
    """One entry cannot be used, and the message says why."""


@lru_cache(maxsize=1024)
def plain(key: str) -> str:
    """The result is the same for `deniedTools`, `denied_tools` and `denied-tools`."""
    return re.sub(r"[\s_-]", "", key).lower()


def text(value: object, label: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        raise BadEntry(f"{label} must be text")
    if "\0" in value:
        raise BadEntry(f"{label} holds a null character")
    return value


def file_text(path: str, label: str, errors: str = "strict") -> str:
    """This reads a file that an entry names."""
    try:
        return Path(path).read_text(encoding="utf-8-sig", errors=errors)
    except OSError as error:
        raise BadEntry(f"the {label} {path} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise BadEntry(f"the {label} {path} is not UTF-8") from None


class Fields:
    def __init__(self, table: object, label: str) -> None:
        if not isinstance(table, dict):
            raise BadEntry(f"{label} must be an object")
        self.given: dict[str, object] = {key: value for key, value in table.items() if value is not None}
        self._repeated = getattr(table, "repeated", ())
        self._keys: dict[str, list[str]] = {}
        for key in self.given:
            self._keys.setdefault(plain(key), []).append(key)

    def every(self, *names: str) -> dict[str, object]:
        """This returns the values given under any of the names, by their keys as written."""
        for key in self._repeated:
            if plain(key) in map(plain, names):
                raise BadEntry(f"{key} is given twice")
        return {key: self.given[key] for name in names for key in self._keys.get(plain(name), ())}

    def get(self, *names: str) -> object:
        found = self.every(*names)
        first = next(iter(found.values()), None)
        if any(value != first for value in found.values()):
            raise BadEntry(f"{' and '.join(found)} differ; keep one of them")
        return first

    def text(self, *names: str) -> str:
        value = self.get(*names)
        return "" if value is None else text(value, names[0]).strip()

    def switch(self, name: str, default: bool) -> bool:
        value = self.get(name)
        state = default if value is None else _SWITCHES.get(str(value).strip().lower())
        if state is None:
            raise BadEntry(f"{name} must be true or false")
        return state

    def seconds(self, name: str, *, milliseconds_above: float = float("inf")) -> float | None:
        """Zero counts as not set."""
        if not (value := self.text(name)):
            return None
        if not (match := _DURATION.fullmatch(value.lower())):
            raise BadEntry(f"{name} must be a number of seconds, or have a unit as in 500ms, 30s or 5m")
        number = float(match[1])
        return number * _UNITS[match[2] or ("ms" if number > milliseconds_above else "s")] or None

    def pairs(self, name: str, separator: str) -> dict[str, str]:
        """The pairs come from an object, or from a list of lines such as `NAME=value`."""
        value = self.get(name) or {}
        if isinstance(value, list) and all(isinstance(each, str) and separator in each for each in value):
            value = dict(each.split(separator, 1) for each in value)
        if not isinstance(value, dict):
            raise BadEntry(f"{name} must be an object of names and values")
        if any(not key.strip() or re.search(r"[=:\0]|\S\s+\S", key) for key in value):
            raise BadEntry(f"a name in {name} is empty, or holds a space, = or :")
        return {key.strip(): text(each, f"{name}.{key}") for key, each in value.items() if each is not None}
