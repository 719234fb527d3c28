"""A typed struct of arguments gives a JSON Schema that every model accepts, and validates what arrives."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import inspect

from trotline_actors.failure import Failure
from trotline_protocol.jsonrpc import Json

UNLISTED = msgspec.Meta(extra={"unlisted": True})
"""Annotates an argument that is accepted but costs no tokens in the schema."""


class InvalidArgument(Failure):
    kind = "invalid_argument"


class BadArguments(InvalidArgument):
    """The arguments do not fit the schema. Older revisions report this as a protocol error."""


class Arguments(msgspec.Struct, frozen=True):
    """Subclass this with one annotated field for each argument."""


A = TypeVar("A", bound=Arguments)


class Signature(Generic[A]):
    def __init__(self, owner: str, struct: type[A], aliases: Mapping[str, str]) -> None:
        self._owner = owner
        self._struct = struct
        self._aliases = aliases

    @cached_property
    def _fields(self) -> tuple[inspect.Field, ...]:
        info = inspect.type_info(self._struct)
        assert isinstance(info, inspect.StructType)
        return info.fields

    @cached_property
    def properties(self) -> dict[str, Json]:
        """The schema of every argument, listed or not."""
        return {field.encode_name: _field_schema(field) for field in self._fields}

    @cached_property
    def schema(self) -> Json:
        listed = [field.encode_name for field in self._fields if not _is_unlisted(field.type)]
        schema: Json = {"type": "object", "properties": {name: self.properties[name] for name in listed}}
        if required := [field.encode_name for field in self._fields if field.required]:
            schema["required"] = required
        return schema

    def parse(self, given: Json) -> A:
        values = {}
        for spelled, value in given.items():
            name = self._resolve(spelled, given)
            if name not in self.properties:
                self._refuse_misspelling(name, given)
            elif (value := _coerce(value, self.properties[name])) is not None:
                values[name] = value
        try:
            return msgspec.convert(values, self._struct, strict=False)
        except msgspec.ValidationError as error:
            raise self._explain(str(error)) from None

    def ignored(self, given: Json) -> list[str]:
        """The names that `parse` makes no use of, though they have a value."""
        names = (name for name, value in given.items() if value is not None)
        return [name for name in names if self._resolve(name, given) not in self.properties]

    def _resolve(self, name: str, given: Json) -> str:
        """An alias stands for its argument only if that has no value of its own."""
        real = self._aliases.get(name)
        return real if real and given.get(real) is None else name

    def _refuse_misspelling(self, name: str, given: Json) -> None:
        """Some clients add arguments of their own, so only a near miss of a real one is an error."""
        absent = [known for known in self.properties if known not in given]
        if name not in self._aliases and (close := get_close_matches(name[:100].lower(), absent, 1, 0.85)):
            raise BadArguments(f"{self._owner} has no argument {name!r}", f"Did you mean {close[0]!r}?")

    def _explain(self, problem: str) -> BadArguments:
        problem, _, path = problem.partition(" - at `$.")
        name = path.rstrip("`").partition("[")[0]
        if name in self.properties:
            shape = {key: value for key, value in self.properties[name].items() if key != "description"}
            expected = msgspec.json.encode(shape).decode()
            return BadArguments(f"{name} is not valid ({problem[:200]})", f"It must fit {expected}")
        expected = msgspec.json.encode(self.schema).decode()
        problem = problem.replace("Object missing required field", "missing the argument")
        return BadArguments(f"{self._owner}: {problem[:200]}", f"Its arguments must fit {expected}")


def _coerce(value: Any, schema: Json) -> Any:
    """Undo what clients do to values in transit. None means absent; msgspec converts numbers and booleans."""
    kind = schema.get("type")
    if kind == "array" and isinstance(value, dict):
        return [value]
    if kind == "string" and type(value) is int:
        return str(value)
    if not isinstance(value, str) or kind is None or (kind == "string" and "enum" not in schema):
        return value
    text = value.strip()
    if text in ("", "null"):
        return None
    if kind in ("object", "array"):
        try:
            return msgspec.json.decode(text)
        except (msgspec.DecodeError, RecursionError):
            return [text] if kind == "array" and not text.startswith("[") else value
    return text if text in schema.get("enum", ()) else text.lower()


def _is_unlisted(info: inspect.Type) -> bool:
    return isinstance(info, inspect.Metadata) and "unlisted" in (info.extra or {})


def _field_schema(field: inspect.Field) -> Json:
    schema = _schema(field.type)
    if field.default is not msgspec.NODEFAULT and field.default not in (None, "", ()):
        schema["default"] = field.default
    return schema


def _schema(info: inspect.Type) -> Json:
    """Uses only the keywords that every model's tool-calling interface accepts."""
    match info:
        case inspect.Metadata():
            return _schema(info.type) | (info.extra_json_schema or {})
        case inspect.UnionType():  # an optional value is one that may be left out
            return _schema(next(member for member in info.types if not isinstance(member, inspect.NoneType)))
        case inspect.LiteralType():
            return {"type": "string", "enum": list(info.values)}
        case inspect.StrType():
            return _without_none(type="string", maxLength=info.max_length)
        case inspect.BoolType():
            return {"type": "boolean"}
        case inspect.IntType() | inspect.FloatType():
            kind = "integer" if isinstance(info, inspect.IntType) else "number"
            return _without_none(type=kind, minimum=info.ge, maximum=info.le)
        case inspect.ListType() | inspect.VarTupleType():
            items = _schema(info.item_type)
            return _without_none(
                type="array", items=items, minItems=info.min_length, maxItems=info.max_length
            )
        case inspect.StructType():
            required = [field.encode_name for field in info.fields if field.required]
            properties = {field.encode_name: _field_schema(field) for field in info.fields}
            return {"type": "object", "properties": properties, "required": required}
        case inspect.DictType():
            return {"type": "object", "properties": {}, "additionalProperties": True}
    raise TypeError(f"{info} has no portable schema")


def _without_none(**keywords: object) -> Json:
    return {key: value for key, value in keywords.items() if value is not None}
