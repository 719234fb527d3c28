"""How a tool says which value a program gets from it. Pure."""

from collections.abc import Sequence

from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import text_result

VALUE_KEY = "trotline/value"
NOTES_KEY = "trotline/notes"
WRAPPER_KEYS = ("result", "content")
"""Structured content must be an object, so servers put any other value under one of these."""


def value_result(json_text: str, notes: Sequence[str]) -> Json:
    """A program gets exactly this value, and the agent reads the notes before the program's output."""
    return text_result(json_text) | {"_meta": {VALUE_KEY: True} | ({NOTES_KEY: [*notes]} if notes else {})}


def wrapper_key(output_schema: object) -> str | None:
    """The one field of a schema that only wraps a value. Any other one-field record stays a record."""
    match output_schema:
        case {"properties": dict(fields), "required": [str(key)], **others} if (
            key in WRAPPER_KEYS and [*fields] == [key] and not others.get("additionalProperties")
        ):
            return key
    return None
