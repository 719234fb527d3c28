"""What a server offers, apart from any connection or revision."""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher
from typing import Generic, Protocol, runtime_checkable

from trotline_protocol.declarations import Context, Prompt, Resource, Tool
from trotline_protocol.jsonrpc import INVALID_PARAMS, Json, RpcError
from trotline_protocol.revisions import RESOURCE_NOT_FOUND

_PREFIX = re.compile(r".*(?:__|::|[./])(?=.)")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_ALIKE = 0.65
_NEARLY_THE_SAME = 0.9
_HAS_THE_WORDS = 0.8


class Service(Protocol):
    """Definitions and results are MCP's own JSON shapes. Methods raise `Failure` or `RpcError`."""

    async def list_tools(self) -> Sequence[Json]: ...
    async def call_tool(self, name: str, arguments: Json) -> Json: ...
    async def list_prompts(self) -> Sequence[Json]: ...
    async def get_prompt(self, name: str, arguments: Json) -> Json: ...
    async def list_resources(self) -> Sequence[Json]: ...
    async def list_resource_templates(self) -> Sequence[Json]: ...
    async def read_resource(self, uri: str) -> Json: ...
    async def subscribe(self, uri: str) -> None: ...
    async def complete(self, ref: Json, argument: str, value: str) -> Sequence[str]: ...


@runtime_checkable
class WithSkills(Protocol):
    """A service that also answers the methods of the skills extension."""

    async def serve_skills(self, method: str, params: Json, page_size: int) -> Json: ...


class DeclaredService(Generic[Context]):
    """A service made of declarations."""

    def __init__(
        self,
        context: Context,
        declarations: Iterable[Tool[Context] | Prompt[Context] | Resource[Context]],
    ) -> None:
        declarations = list(declarations)
        self._context = context
        self.tools = {each.name: each for each in declarations if isinstance(each, Tool)}
        self.prompts = {each.name: each for each in declarations if isinstance(each, Prompt)}
        self._resources = [each for each in declarations if isinstance(each, Resource)]
        self.uris = {uri for each in self._resources for uri in (each.uri, *each.aliases)}

    async def list_tools(self) -> Sequence[Json]:
        return [tool.definition for tool in self.tools.values()]

    async def call_tool(self, name: str, arguments: Json) -> Json:
        if name not in self.tools:
            raise unknown("tool", name, self.tools)
        return await self.tools[name].call(self._context, arguments)

    async def list_prompts(self) -> Sequence[Json]:
        return [prompt.definition for prompt in self.prompts.values()]

    async def get_prompt(self, name: str, arguments: Json) -> Json:
        if name not in self.prompts:
            raise unknown("prompt", name, self.prompts)
        return self.prompts[name].render(self._context, arguments)

    async def list_resources(self) -> Sequence[Json]:
        return [resource.definition for resource in self._resources]

    async def list_resource_templates(self) -> Sequence[Json]:
        return []

    async def read_resource(self, uri: str) -> Json:
        return await self.resource(uri).read(self._context, uri)

    async def subscribe(self, uri: str) -> None:
        self.resource(uri)

    def resource(self, uri: str) -> Resource[Context]:
        for resource in self._resources:
            if uri == resource.uri or uri in resource.aliases:
                return resource
        raise RpcError(RESOURCE_NOT_FOUND, f"Resource not found: {uri[:200]}", {"uri": uri[:2000]})

    async def complete(self, ref: Json, argument: str, value: str) -> Sequence[str]:
        """Completes from an argument's `enum` or `examples`. `ref/tool` is an extension of MCP."""
        if ref.get("type") == "ref/resource":
            return []
        name = str(ref.get("name"))
        kind, owners = ("tool", self.tools) if ref.get("type") == "ref/tool" else ("prompt", self.prompts)
        if name not in owners:
            raise unknown(kind, name, owners)
        shape = owners[name].signature.properties.get(argument, {})
        shape = shape.get("items", shape)
        choices = shape.get("enum") or shape.get("examples", ())
        return [choice for choice in choices if choice.lower().startswith(value.lower())]


def unknown(kind: str, name: str, available: Collection[str]) -> RpcError:
    typed = name[:200]
    close = nearest_names(typed, available)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return RpcError(
        INVALID_PARAMS, f"Unknown {kind}: {typed}.{hint}", {f"available_{kind}s": list(available)}
    )


def nearest_names(typed: str, available: Iterable[str]) -> list[str]:
    """Up to three, the best first. A server's prefix may be wrong or absent, so it only breaks ties."""
    whole, stem = _words(typed), _words(_PREFIX.sub("", typed))
    scored = []
    for name in available:
        its_whole, its_stem = _words(name), _words(name.partition("__")[2] or name)
        score = max(
            _likeness(stem, its_stem, _ALIKE),
            _likeness(whole, its_whole, _NEARLY_THE_SAME),
            _HAS_THE_WORDS * (bool(stem) and set(stem) <= set(its_stem)),
        )
        if score:
            scored.append((score, _likeness(whole, its_whole, 0), name))
    return [name for *_, name in sorted(scored, key=lambda each: each[:2], reverse=True)[:3]]


def _words(name: str) -> list[str]:
    return _WORD_BREAK.sub(" ", name).lower().split()


def _likeness(one: list[str], other: list[str], least: float) -> float:
    """It is 0 if it is below `least`, which the quick estimates mostly settle."""
    matcher = SequenceMatcher(None, "".join(one), "".join(other))
    if matcher.real_quick_ratio() < least or matcher.quick_ratio() < least:
        return 0
    return ratio if (ratio := matcher.ratio()) >= least else 0
