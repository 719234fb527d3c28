"""One typed declaration for each tool, prompt and resource: its schema, validation and handler.

A handler's first parameter is a context of the application's choosing.
"""

import re
from collections.abc import Awaitable, Callable, Mapping
from copy import copy
from functools import cached_property
from inspect import cleandoc
from typing import Any, Generic, TypeVar

import msgspec

from trotline_actors.failure import Failure
from trotline_protocol.arguments import A, Signature
from trotline_protocol.jsonrpc import Json, RpcError, encode
from trotline_protocol.results import ignored_note, text_block, with_warning

Context = TypeVar("Context")

LISTABLE_NAME = re.compile(r"[A-Za-z0-9_-]{1,48}")


class Tool(msgspec.Struct, Generic[Context], frozen=True, dict=True):
    name: str
    description: str
    signature: Signature[Any]
    handler: Callable[[Context, Any], Awaitable[Json]]
    annotations: Json
    relays: bool = False
    """Its result is another tool's."""

    @cached_property
    def definition(self) -> Json:
        definition: Json = {
            "name": self.name,
            "description": self.description,
            "inputSchema": self.signature.schema,
        }
        return definition | {"annotations": self.annotations}

    def call(self, context: Context, arguments: Json) -> Awaitable[Json]:
        if ignored := self.signature.ignored(arguments):
            warning = ignored_note(self.name, ignored)
            if self.relays and "arguments" in self.signature.properties:
                warning += " The called tool's own arguments go inside `arguments`."
            return self._call_and_warn(context, arguments, warning)
        return self.handler(context, self.signature.parse(arguments))

    async def _call_and_warn(self, context: Context, arguments: Json, warning: str) -> Json:
        parsed = self.signature.parse(arguments)
        try:
            result = await self.handler(context, parsed)
        except Failure as failure:
            failure = copy(failure)
            failure.next_step = f"{failure.next_step.rstrip('.')}. {warning}".removeprefix(". ")
            raise failure from None
        except RpcError as error:
            raise RpcError(error.code, f"{error.message.rstrip('.')}. {warning}", error.data) from None
        return with_warning(result, warning, is_relayed=self.relays)


class Prompt(msgspec.Struct, Generic[Context], frozen=True, dict=True):
    name: str
    description: str
    signature: Signature[Any]
    handler: Callable[[Context, Any], str]

    @cached_property
    def definition(self) -> Json:
        schema = self.signature.schema
        arguments = [
            {
                "name": name,
                "description": shape.get("description", name),
                "required": name in schema.get("required", ()),
            }
            for name, shape in schema["properties"].items()
        ]
        return {"name": self.name, "description": self.description, "arguments": arguments}

    def render(self, context: Context, arguments: Json) -> Json:
        text = self.handler(context, self.signature.parse(arguments))
        message = {"role": "user", "content": text_block(text)}
        return {"description": self.description, "messages": [message]}


class Resource(msgspec.Struct, Generic[Context], frozen=True):
    """A JSON document. It is listed under `uri`, and answers to its `aliases` too."""

    name: str
    description: str
    uri: str
    aliases: tuple[str, ...]
    handler: Callable[[Context], Awaitable[object]]

    @property
    def definition(self) -> Json:
        return {
            "uri": self.uri,
            "name": self.name,
            "description": self.description,
            "mimeType": "application/json",
        }

    async def read(self, context: Context, uri: str) -> Json:
        text = encode(await self.handler(context)).decode()
        return {"contents": [{"uri": uri, "mimeType": "application/json", "text": text}]}


def tool(
    arguments: type[A],
    *,
    read_only: bool = False,
    destructive: bool = False,
    local: bool = False,
    relays: bool = False,
    aliases: Mapping[str, str] | None = None,
) -> Callable[[Callable[[Context, A], Awaitable[Json]]], Tool[Context]]:
    """Declare a tool under its handler's name and docstring. `aliases` maps other names to arguments.

    A `destructive` one may delete or overwrite. A `local` one touches nothing but the server's own data.
    """
    hints = {"readOnlyHint": read_only} | ({} if read_only else {"destructiveHint": destructive})
    if local or not read_only:  # left out where it is the default and no rule depends on it
        hints["openWorldHint"] = not local

    def declare(handler: Callable[[Context, A], Awaitable[Json]]) -> Tool[Context]:
        name, description = _describe(handler)
        return Tool(name, description, Signature(name, arguments, aliases or {}), handler, hints, relays)

    return declare


def prompt(arguments: type[A]) -> Callable[[Callable[[Context, A], str]], Prompt[Context]]:
    def declare(handler: Callable[[Context, A], str]) -> Prompt[Context]:
        name, description = _describe(handler)
        return Prompt(name, description, Signature(name, arguments, {}), handler)

    return declare


def resource(
    uri: str, *aliases: str
) -> Callable[[Callable[[Context], Awaitable[object]]], Resource[Context]]:
    def declare(handler: Callable[[Context], Awaitable[object]]) -> Resource[Context]:
        return Resource(*_describe(handler), uri, aliases, handler)

    return declare


def _describe(handler: Callable[..., object]) -> tuple[str, str]:
    if not LISTABLE_NAME.fullmatch(handler.__name__):
        raise ValueError(f"some clients refuse the name {handler.__name__!r}")
    return handler.__name__, " ".join(cleandoc(handler.__doc__ or "").split())
