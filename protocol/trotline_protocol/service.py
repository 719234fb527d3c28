"""What a server offers, apart from any connection or revision."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from typing import Generic, Protocol, runtime_checkable

from trotline_protocol.declarations import Context, Prompt, Resource, Tool
from trotline_protocol.jsonrpc import INVALID_PARAMS, Json, RpcError
from trotline_protocol.revisions import RESOURCE_NOT_FOUND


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
    name, typed = name[:200].replace("::", "__"), name[:200]
    # A name that lacks its server's prefix is compared with the part after the prefix.
    by_stem = {each.rpartition("__")[2] if "__" not in name else each: each for each in available}
    close = [by_stem[stem] for stem in get_close_matches(name, by_stem, 3)]
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return RpcError(
        INVALID_PARAMS, f"Unknown {kind}: {typed}.{hint}", {f"available_{kind}s": list(available)}
    )
