"""Reads settings. A flag beats the environment, which beats the file."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from trotline.settings.model import Rule, Settings, SettingsError
from trotline.settings.part import Folders

PREFIX = "TROTLINE_"
CONFIG_VARIABLE = "TROTLINE_CONFIG"
_LINEAGE_VARIABLE = "TROTLINE_LINEAGE"  # set by a Trotline that started us

# Kubernetes sets these in every pod when a service is named trotline.
_KUBERNETES = re.compile(r"TROTLINE_(?:\w+_)?(?:SERVICE_(?:HOST|PORT)\w*|PORT(?:_\d+_\w+)?)")
_BOOLEAN_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}

Given = tuple[str, object, str]
"""A setting's name, its raw value, and how the user spelled it."""


def load_settings(
    flags: Mapping[str, object], environment: Mapping[str, str], config: str | None = None
) -> Settings:
    from_flags = [
        (name, value, f"--{name.replace('_', '-')}") for name, value in flags.items() if value is not None
    ]
    values = {
        name: _convert(name, raw, origin)
        for name, raw, origin in (*_from_environment(environment), *from_flags)
    }
    named = config or environment.get(CONFIG_VARIABLE)
    if named:
        path = _expand(named, "--config" if config else CONFIG_VARIABLE)
    else:
        path = Folders(values.get("home", "")).settings_file
    if named or os.path.exists(path):  # Path.exists raises on a folder that we may not enter
        values = {name: _convert(name, raw, origin) for name, raw, origin in _from_file(path)} | values
        values["config"] = str(path)
    return Settings(**values)


def variables_of(field: msgspec.structs.FieldInfo) -> tuple[str, ...]:
    return (PREFIX + field.name.upper(), *field.type.__metadata__[-1].extra["variables"])


def describe_values(annotation: object) -> str:
    """The valid values of a setting, in words."""
    info, examples = inspect.type_info(annotation), None
    if isinstance(info, inspect.Metadata):
        examples = (info.extra_json_schema or {}).get("examples")
        info = info.type
    match info:
        case inspect.LiteralType():
            return ", ".join(map(str, info.values))
        case inspect.BoolType() | inspect.UnionType():
            return "true, false"
        case inspect.IntType():
            return f"a whole number from {info.ge}" + (f" to {info.le}" if info.le else " up")
        case inspect.FloatType():
            return f"a number from {info.ge:g} to {info.le:g}" if info.ge else "a number above 0"
        case inspect.VarTupleType():
            return "a list"
        case inspect.DictType(value_type=inspect.StructType()):
            return "a table for each name, in the settings file"
        case inspect.DictType():
            return "a table, or `NAME=VALUE` pairs in a variable"
    return f"text such as {examples[0]}" if examples else "text"


FIELDS = {field.name: field for field in msgspec.structs.fields(Settings)}


def _from_environment(environment: Mapping[str, str]) -> Iterator[Given]:
    known = {PREFIX + name.upper() for name in FIELDS} | {_LINEAGE_VARIABLE}
    for variable in environment:
        if variable.startswith(PREFIX) and variable not in known and not _KUBERNETES.fullmatch(variable):
            raise _unknown(variable, "the environment", known)
    for name, field in FIELDS.items():
        if variable_set := next(
            (each for each in variables_of(field) if environment.get(each, "").strip()), None
        ):
            yield name, environment[variable_set], variable_set


def _from_file(path: Path) -> Iterator[Given]:
    try:
        table = tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text, which TOML requires. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
        hint = " Put a Windows path in 'single quotes'." if re.match(r"[^'#]*\\", line) else ""
        raise SettingsError(f"{path} is not valid TOML: {error}.{hint}") from None
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in FIELDS:
            raise _unknown(key, str(path), FIELDS)
        yield name, value, f"{key} in {path}"


def _convert(name: str, raw: object, origin: str) -> Any:
    field = FIELDS[name]
    value = raw.strip() if isinstance(raw, str) else raw
    if isinstance(value, str) and (name in ("home", "servers") or name.endswith("_path")):
        _expand(value, origin)
    if name == "allow_folder" and isinstance(value, str | list):  # A path may hold spaces and commas.
        value = [each for each in (value.split(os.pathsep) if isinstance(value, str) else value) if each]
        for each in value:
            _expand(str(each), origin)
    elif isinstance(field.default, tuple) and isinstance(value, str | list):
        parts = [value] if isinstance(value, str) else value
        value = [word for part in parts for word in re.split(r"[,\s]+", str(part)) if word]
    elif field.default_factory is dict and isinstance(value, str):
        value = dict(pair.partition("=")[::2] for pair in re.split(r"[,\s]+", value) if pair)
    elif isinstance(value, str) and isinstance(field.default, bool | None):
        value = _BOOLEAN_WORDS.get(value.lower(), value.lower())
    elif isinstance(value, str) and value.lower() in _choices(field):
        value = value.lower()
    if name == "access" and isinstance(value, dict):
        return {owner: _rule(owner, table, origin) for owner, table in value.items()}
    try:
        return msgspec.convert(value, field.type, strict=False)
    except msgspec.ValidationError:
        # The value is left out: it may be a secret in the wrong place.
        raise SettingsError(f"{origin} is not valid. Valid values: {describe_values(field.type)}.") from None


def _rule(owner: str, table: object, origin: str) -> Rule:
    try:
        return msgspec.convert(table, Rule, strict=False)
    except msgspec.ValidationError as error:  # Its message names a key or a type, and no value.
        keys = ", ".join(Rule.__struct_fields__)
        raise SettingsError(
            f"The rule {owner!r} of {origin} is not valid: {error}. A rule's keys are {keys}."
        ) from None


def _expand(path: str, origin: str) -> Path:
    if re.search(r"[\x00-\x1f]", path):  # TOML reads "C:\temp" as holding a tab
        raise SettingsError(f"{origin} holds a control character. Put a Windows path in 'single quotes'.")
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise SettingsError(f"{origin} starts in an unknown home folder. Write ~/ or a full path.") from None


def _choices(field: msgspec.structs.FieldInfo) -> tuple[object, ...]:
    return getattr(field.type.__origin__, "__args__", ())


def _unknown(name: str, place: str, known: Collection[str]) -> SettingsError:
    close = get_close_matches(name, known, 1, 0.8)
    hint = f" Did you mean {close[0]}?" if close else ""
    return SettingsError(
        f"Unknown setting {name} in {place}.{hint} The settings are: {', '.join(sorted(known))}."
    )
