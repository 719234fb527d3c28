"""This module extends a `trotline` entry that the user wrote or edited, or raises `ValueError`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from trotline.gateway.files.commands import is_trotline

Table = dict[str, Any]
_LAUNCH = 5
"""The command that we write has this many words, up to and with `serve`."""


def merged(theirs: Table, ours: Table) -> Table:
    """The result has all that the user's entry has, and what ours adds."""
    words, wanted = _words(theirs), _words(ours)
    variables = "environment" if "environment" in ours else "env"
    if not is_trotline(words) or not isinstance(theirs.get(variables) or {}, dict):
        raise ValueError("its trotline entry does not start Trotline in a known way")
    entry = ours | theirs | {variables: ours[variables] | (theirs.get(variables) or {})}
    if "env_vars" in ours:
        listed = list(theirs.get("env_vars", ()))
        entry["env_vars"] = listed + [name for name in ours["env_vars"] if name not in listed]
    if words[1:_LAUNCH] == wanted[1:_LAUNCH]:
        words[0] = wanted[0]  # Trotline may have been installed again elsewhere.
    if "serve" not in words:
        words.append("serve")
    flags = wanted[_LAUNCH:]
    if "--servers" in flags:
        if theirs.get("disabled") or theirs.get("enabled") is False:
            raise ValueError("its trotline entry is turned off")
        # A settings file may name a server file too, and has been checked only if it was given again.
        for name in ("servers", "config"):
            if (given := option(theirs, name)) and given != option(ours, name):
                raise ValueError(
                    f"its trotline entry has --{name} {given}, and Trotline reads one server file"
                    + ("; give the same --config here" if name == "config" else "")
                )
    for start, flag in enumerate(flags):
        if flag.startswith("--"):
            pair = [flag, *(each for each in flags[start + 1 : start + 2] if not each.startswith("--"))]
            if not any(words[at : at + len(pair)] == pair for at in range(len(words))):
                words += pair
    return _with_words(entry, words)


def without_servers(entry: Table, adopted: Path) -> Table:
    words = _words(entry)
    for at in range(len(words)):
        if words[at : at + 2] == ["--servers", str(adopted)]:
            return _with_words(entry, words[:at] + words[at + 2 :])
    return entry


def option(entry: Table, name: str) -> str:
    """This returns the value that the entry gives a setting, by a flag or a variable."""
    variables = entry.get("env") or entry.get("environment")
    found = str(variables.get(f"TROTLINE_{name.upper()}") or "") if isinstance(variables, dict) else ""
    words = _words(entry)
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.partition("=")[0] == f"--{name}":
            found = word.partition("=")[2] or following
    return found


def starts_trotline(entry: object) -> bool:
    return isinstance(entry, dict) and is_trotline(_words(entry))


def flags_of(entry: Table) -> list[str]:
    words = _words(entry)
    return words[words.index("serve") + 1 :] if "serve" in words else []


def values_in(entry: object, names: Iterable[str]) -> Table:
    """A name in capitals is one of the entry's variables, and any other is one of its keys."""
    if not isinstance(entry, dict):
        return {}
    variables = given if isinstance(given := entry.get(_variables_key(entry)), dict) else {}
    found = {name: (variables if name.isupper() else entry).get(name) for name in names}
    return {name: value for name, value in found.items() if value is not None}


def with_values(entry: Table, values: Mapping[str, object]) -> Table:
    """None takes a value out."""

    def updated(table: Table, *, capitals: bool) -> Table:
        changes = {name: value for name, value in values.items() if name.isupper() == capitals}
        return {name: each for name, each in (table | changes).items() if changes.get(name, "") is not None}

    if not isinstance(variables := entry.get(key := _variables_key(entry)) or {}, dict):
        raise ValueError(f"the {key} of its trotline entry is not an object")
    return updated(entry | {key: updated(variables, capitals=True)}, capitals=False)


def _variables_key(entry: Table) -> str:
    return "environment" if "environment" in entry or entry.get("type") == "local" else "env"


def _words(entry: Table) -> list[str]:
    command, arguments = entry.get("command"), entry.get("args") or []
    if not command or not isinstance(arguments, list):
        return []
    return [str(each) for each in (command if isinstance(command, list) else [command, *arguments])]


def _with_words(entry: Table, words: list[str]) -> Table:
    if isinstance(entry["command"], list):
        return entry | {"command": words}
    return entry | {"command": words[0], "args": words[1:]}
