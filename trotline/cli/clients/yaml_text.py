"""This module edits the list of servers in the text of Continue's YAML. It raises `ValueError` with a cause.

ruamel.yaml reads the file as YAML 1.2, in which `on` is text and `010` is ten, and finds the lines to change.
It does not write the file, since no setting keeps mixed indents, spacing or wrapped values as they were.
"""

import json
import re
import textwrap
import zlib
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import SequenceNode

COMMENT = r"(?<!\S)#.*"
_NEW_FILE = {"name": "Local Config", "version": "1.0.0", "schema": "v1"}
"""Continue refuses a file without these."""


def parse(text: str, section: str) -> dict[str, Any]:
    """The servers are given by name, as in the other syntaxes."""
    try:
        document = _reader().load(text) or dict(_NEW_FILE)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError("it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
    if not isinstance(document, dict) or not isinstance(listed := document.get(section) or [], list):
        raise ValueError(f"its {section} is not a list")
    servers = {_name(each): each for each in listed}
    if len(servers) < len(listed):
        raise ValueError("two of its servers have one name")
    return document | {section: servers}


def settings(values: Mapping[str, object]) -> str:
    """The values are written as JSON, whose quotes keep text as text in every version of YAML."""
    return "".join(
        f"{key}: {json.dumps(each, ensure_ascii=False, default=str)}\n" for key, each in values.items()
    )


def render(text: str, section: str, name: str, entry: Mapping[str, object]) -> str:
    fields = {key: each for key, each in entry.items() if key != "name"}
    return f"- name: {name}\n" + textwrap.indent(settings(fields), "  ").rstrip()


def paste(text: str, section: str, lines: str) -> str:
    if text and not text.endswith("\n"):
        text += "\n"
    if _reader().load(text) is None:
        text += settings(_NEW_FILE)
    heading = re.search(rf"""(?m)^(["']?{section}["']? *:)(?: *\[ *\]| +null| +~)?( *#.*| *)\n""", text)
    if not heading:
        return f"{text}{section}:\n{textwrap.indent(lines, '  ')}\n"
    items = _items(text, section)
    margin = " " * items.start_mark.column if items and items.value else "  "
    added = f"{heading[1]}{heading[2]}\n{textwrap.indent(lines, margin)}\n"
    return text[: heading.start()] + added + text[heading.end() :]


def cut(text: str, section: str, name: str) -> tuple[str, str]:
    """This returns the text without that server, and the server's lines with the comments above it."""
    items, lines = _items(text, section), text.split("\n")
    if not items or items.flow_style:
        raise ValueError(f"its {section} is not written one item to a dash")
    if "\r" in text:  # The parser counts it as a line break.
        raise ValueError("it has unusual line endings")
    first = items.value[list(parse(text, section)[section]).index(name)].start_mark.line
    column = items.start_mark.column
    while not lines[first][column:].startswith("-"):
        first -= 1
    end = first + 1
    for number in range(end, len(lines)):
        if lines[number].strip() and not lines[number].lstrip().startswith("#"):
            if lines[number][: column + 1].strip():
                break
            end = number + 1
    while lines[first - 1].startswith(" " * column + "#"):
        first -= 1
    taken = "\n".join(line.removeprefix(" " * column) for line in lines[first:end])
    return "\n".join(lines[:first] + lines[end:]), taken


def _reader() -> YAML:
    reader = YAML(typ="safe", pure=True)
    reader.composer.warn_double_anchors = False  # The warning quotes lines, which may hold a key.
    return reader


def _name(item: object) -> str:
    """The name is printed, so it must not hold the entry's keys."""
    named = isinstance(item, dict) and (item.get("name") or item.get("uses"))
    return str(named or f"an entry with no name ({zlib.crc32(ascii(item).encode()):x})")


def _items(text: str, section: str) -> SequenceNode | None:
    document = _reader().compose(text)
    for key, value in document.value if document else ():
        if key.value == section and isinstance(value, SequenceNode):
            return value
    return None
