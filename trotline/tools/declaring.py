"""Declares tools, prompts and resources. A handler names what it needs by its parameters' types.

    @tool(ReadArguments, read_only=True)
    async def read_url(arguments: ReadArguments, reader: Reader, caller: Caller) -> Json: ...

It may ask for the `Caller`, a service that `app.py` provides, or a `Part` of the settings.
"""

from collections.abc import Awaitable, Callable, Mapping
from functools import wraps
from typing import Any, Generic, NamedTuple, TypeVar, cast

from trotline.dispatch.call import Caller
from trotline.imports import preload
from trotline.settings.model import Settings
from trotline.settings.part import Part
from trotline_protocol import declarations
from trotline_protocol.arguments import Arguments
from trotline_protocol.declarations import Prompt, Resource, Tool
from trotline_protocol.jsonrpc import Json

Service = TypeVar("Service")


class Services:
    """Holds each service, and each part of the settings, by its type."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.by_type: dict[type, object] = {}

    def add(self, *services: object) -> None:
        self.by_type |= {type(each): each for each in services}

    def __getitem__(self, kind: type[Service]) -> Service:
        if kind not in self.by_type and issubclass(kind, Part):
            self.add(self.settings.part(kind))
        return cast(Service, self.by_type[kind])


class Later(Generic[Service]):
    """Subclass this for a large service, which is then imported and put together on first use."""

    def __init__(self, module: str, make: Callable[[], Service]) -> None:
        self._module, self._make = module, make
        self.made: Service | None = None

    async def get(self) -> Service:
        await preload(self._module)
        if self.made is None:
            self.made = self._make()
        return self.made


class Context(NamedTuple):
    services: Services
    caller: Caller


Declaration = Tool[Context] | Prompt[Context] | Resource[Context]


def needs_of(handler: Callable[..., object]) -> dict[str, type]:
    return {
        name: kind for name, kind in handler.__annotations__.items() if name not in ("arguments", "return")
    }


def tool(
    arguments: type[Arguments],
    *,
    read_only: bool = False,
    destructive: bool = False,
    local: bool = False,
    relays: bool = False,
    aliases: Mapping[str, str] | None = None,
) -> Callable[[Callable[..., Awaitable[Json]]], Tool[Context]]:
    return lambda handler: declarations.tool(
        arguments, read_only=read_only, destructive=destructive, local=local, relays=relays, aliases=aliases
    )(_supplied(handler))


def prompt(arguments: type[Arguments]) -> Callable[[Callable[..., str]], Prompt[Context]]:
    return lambda handler: declarations.prompt(arguments)(_supplied(handler))


def resource(uri: str, *aliases: str) -> Callable[[Callable[..., Awaitable[object]]], Resource[Context]]:
    return lambda handler: declarations.resource(uri, *aliases)(_supplied(handler))


def _supplied(handler: Callable[..., Any]) -> Callable[..., Any]:
    needs = needs_of(handler).items()

    def call(context: Context, *arguments: Arguments) -> Any:
        services, caller = context
        return handler(
            *arguments, **{name: caller if kind is Caller else services[kind] for name, kind in needs}
        )

    return wraps(handler)(call)
