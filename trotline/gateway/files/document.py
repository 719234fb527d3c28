"""A server file's text becomes data here. Numbers stay as typed, since `1.10` or `007` may be an argument."""

import json
import re
import tomllib
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from trotline.gateway.files.json_comments import as_plain_json
from trotline.settings.model import SettingsError

_STRAYS = {
    "\t": ". Use spaces, not a tab",
    "\xa0": ". Replace the no-break space",
    "`": ". Remove the Markdown fence",
    **dict.fromkeys("“”'", '. Use straight double quotes (")'),
}


class MappingWithRepeats(dict[str, Any]):
    """This mapping remembers the keys given twice, of which parsers silently keep the last."""

    def __init__(self, pairs: list[tuple[Any, Any]], typed_keys: list[str] | None = None) -> None:
        """The keys as typed differ from those of the pairs where YAML has merged another mapping in."""
        super().__init__((str(key), value) for key, value in pairs)
        counts = Counter(typed_keys or (key for key, _ in pairs))
        self.repeated = tuple(key for key, count in counts.items() if count > 1)


def read_document(path: Path) -> object:
    try:
        return parse_document(path.read_text(encoding="utf-8-sig"), path.suffix.lower())
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    except UnicodeError:
        cause = "is not UTF-8. Save it as UTF-8"
    except RecursionError:
        cause = "is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise SettingsError(f"the server file {path} {cause}.")


def parse_document(text: str, suffix: str) -> object:
    if suffix == ".toml":
        return _from_toml(text)
    is_json = suffix not in (".yaml", ".yml") and (
        suffix in (".json", ".jsonc") or text.lstrip().startswith(("{", "/"))
    )
    if is_json:
        return parse_json(text, object_pairs_hook=MappingWithRepeats, parse_int=str, parse_float=str)
    return _from_yaml(text)


def parse_json(text: str, **options: Any) -> object:
    """The text may have comments and trailing commas, or be empty. The options are those of `json.loads`."""
    with suppress(json.JSONDecodeError):  # Claude Code's file is large, and has no comments to look for.
        return json.loads(text, **options)
    try:
        return json.loads(as_plain_json(text).rstrip() or "{}", **options)
    except json.JSONDecodeError as error:
        stray = error.doc[error.pos : error.pos + 1]
        hint = ". Write each backslash twice" if "escape" in error.msg else _STRAYS.get(stray, "")
        cause = re.sub(r"( starting)? at$", "", error.msg)
        raise ValueError(f"is not valid JSON at line {error.lineno}: {cause}{hint}") from None


def _from_toml(text: str) -> object:
    def as_text(value: object) -> object:
        if isinstance(value, dict):
            return {key: as_text(each) for key, each in value.items()}
        if isinstance(value, list):
            return [as_text(each) for each in value]
        return value if isinstance(value, bool) else str(value)

    try:
        return as_text(tomllib.loads(text, parse_float=str))
    except tomllib.TOMLDecodeError as error:
        is_path = re.search("Unescaped|hex value", str(error))
        hint = ". Put a path with backslashes in single quotes" if is_path else ""
        raise ValueError(f"is not valid TOML: {error}{hint}") from None


def _from_yaml(text: str) -> object:
    import yaml  # It is slow to import, and most server files are JSON.

    def table(loader: Any, node: Any) -> MappingWithRepeats:
        typed_keys = [str(key.value) for key, _ in node.value]
        return MappingWithRepeats(list(loader.construct_mapping(node, deep=True).items()), typed_keys)

    # YAML would take it for part of a longer word.
    if stray := re.search(r"(?m)^[ -]*(\w+: *)?\xa0", text):
        line = text.count("\n", 0, stray.end()) + 1
        raise ValueError(f"has a no-break space at line {line}. Replace it with a plain one")
    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    loader.add_constructor("tag:yaml.org,2002:map", table)
    for kind in ("bool", "int", "float", "timestamp", "value"):
        loader.add_constructor(f"tag:yaml.org,2002:{kind}", loader.construct_scalar)
    try:
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        # The parser quotes what it found, which may be a key.
        cause = re.sub(r""" (['"]).{4,}\1""", "", error.problem or "")
        hint = _STRAYS.get(text[mark.index : mark.index + 1], "") if mark else ""
        raise ValueError(f"is not valid YAML{place}: {cause}{hint}") from None
    except yaml.YAMLError:
        raise ValueError("is not valid YAML: it holds a control character") from None
