"""The value that a program gets from a tool's result. It runs in the worker, since a result may be huge."""

from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from trotline.dispatch.program_value import NOTES_KEY, VALUE_KEY, WRAPPER_KEYS, wrapper_key
from trotline_protocol import non_finite
from trotline_protocol.jsonrpc import Json

_NOT_JSON: Any = object()


class Given(NamedTuple):
    value: Any
    notes: tuple[str, ...] = ()
    """The agent must read these to trust the value."""
    wrapper: str = ""
    """The key that the value was taken out of."""
    json_blocks: int | None = None
    """How many blocks the value was parsed from, if no schema says whether it is a list."""


def texts_of(result: Json) -> list[str]:
    texts = []
    for block in content if isinstance(content := result.get("content"), list) else ():
        if isinstance(block, dict):
            part = resource if isinstance(resource := block.get("resource"), dict) else block
            other = f"[{block.get('type')} {part.get('uri') or 'that a program cannot read'}]"
            texts.append(text if isinstance(text := part.get("text"), str) else other)
    return texts


def value_of(tool: str, result: Json, schema: Json | None) -> Given:
    """Where there is an output schema, it alone decides the value's type, as it does the signature's."""
    meta, texts, structured = result.get("_meta") or {}, texts_of(result), result.get("structuredContent")
    if isinstance(suffix := meta.get(non_finite.SUFFIX_KEY), str):
        structured = non_finite.restore(structured, suffix)
        texts = [text for text in texts if text != non_finite.note(suffix)]
    if meta.get(VALUE_KEY):
        given = _marked(texts)
    elif schema is not None:
        given = _declared(tool, texts, structured, schema)
    else:
        given = _undeclared(texts, structured)
    notes = notes if isinstance(notes := meta.get(NOTES_KEY), list) else []
    return given._replace(notes=(*map(str, notes), *given.notes))


def _marked(texts: list[str]) -> Given:
    """A block beside the value is a warning, such as of an argument that was ignored."""
    for place, text in enumerate(texts):
        if (value := _parsed(text)) is not _NOT_JSON:
            return Given(value, (*texts[:place], *texts[place + 1 :]))
    raise ValueError("it is not whole")


def _declared(tool: str, texts: list[str], structured: Any, schema: Json) -> Given:
    key = wrapper_key(schema)
    if structured is not None and not key:
        return Given(structured)
    if key and isinstance(structured, dict) and key in structured:
        others = ", ".join(name for name in structured if name != key)
        note = f"{tool} also gave fields that it does not declare. To see them, call it directly: {others}."
        return Given(structured[key], (note,) if others else (), key)
    note = f"{tool} did not give the structured content that it declares, so its value may have another type."
    if key and structured is None:
        match schema["properties"][key], (value := _from_text(texts).value):
            case {"type": "string"}, _:
                value = "\n".join(texts)
            case {"type": "array"}, dict():
                value = value[key] if [*value] == [key] else [value]
        return Given(value, (note,))
    return Given(_undeclared(texts, structured).value, (note,))


def _undeclared(texts: list[str], structured: Any) -> Given:
    if structured is None:
        return _from_text(texts)
    if isinstance(structured, dict) and len(structured) == 1:
        [(key, inner)] = structured.items()
        if key in WRAPPER_KEYS:
            rows = [*map(_parsed, texts)]
            if inner in ("\n".join(texts), texts, rows) or [inner] == rows:
                return Given(inner, wrapper=key)
    return Given(structured)


def _from_text(texts: list[str]) -> Given:
    """Many servers give each row a block of its own, and so no block for no rows."""
    if len(texts) != 1 and _NOT_JSON not in (rows := [*map(_parsed, texts)]):
        return Given(rows, json_blocks=len(rows))
    text = "\n".join(texts)
    if text.strip().lstrip("-").isalpha() and text.strip() not in ("true", "false", "null"):
        return Given(text)  # Alone, NaN and Infinity may well be words.
    return Given(text) if (value := _parsed(text)) is _NOT_JSON else Given(value, json_blocks=1)


def _parsed(text: str) -> Any:
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            if quoted := non_finite.quote(text.encode()):
                return non_finite.restore(msgspec.json.decode(quoted.json), quoted.suffix)
    return _NOT_JSON
