"""The MCP methods that are the same in every era, mapped onto a `Service`."""

import re
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from trotline_protocol import skills
from trotline_protocol.arguments import BadArguments
from trotline_protocol.jsonrpc import INVALID_PARAMS, METHOD_NOT_FOUND, Json, RpcError
from trotline_protocol.service import Service, WithSkills

Params = TypeVar("Params")

_MAX_COMPLETIONS = 100


class Invocation(msgspec.Struct):
    name: str
    arguments: Json | str | None = None

    def decoded_arguments(self) -> Json:
        if not isinstance(self.arguments, str):
            return self.arguments or {}
        try:
            return msgspec.json.decode(self.arguments.strip() or "{}", type=Json)
        except UnicodeError:
            raise BadArguments("arguments is not valid text", "Send it as UTF-8") from None
        except (msgspec.DecodeError, RecursionError):
            raise BadArguments(
                "arguments is not a JSON object", "Send an object of names and values"
            ) from None


class ResourceParams(msgspec.Struct):
    uri: str


class _PartialArgument(msgspec.Struct):
    name: str
    value: str = ""


class _Completion(msgspec.Struct):
    ref: Json
    argument: _PartialArgument


async def invoke(service: Service, method: str, params: Json, page_size: int = 1000) -> Json:
    match method:
        case "tools/call":
            call = parse_params(params, Invocation)
            return await service.call_tool(call.name, call.decoded_arguments())
        case "tools/list":
            return page("tools", await service.list_tools(), params, page_size)
        case "prompts/get":
            call = parse_params(params, Invocation)
            return await service.get_prompt(call.name, call.decoded_arguments())
        case "prompts/list":
            return page("prompts", await service.list_prompts(), params, page_size)
        case "resources/read":
            return await service.read_resource(parse_params(params, ResourceParams).uri)
        case "resources/list":
            return page("resources", await service.list_resources(), params, page_size)
        case "resources/templates/list":
            return page("resourceTemplates", await service.list_resource_templates(), params, page_size)
        case "completion/complete":
            asked = parse_params(params, _Completion)
            values = await service.complete(asked.ref, asked.argument.name, asked.argument.value)
            total = len(values)
            return {
                "completion": {
                    "values": values[:_MAX_COMPLETIONS],
                    "total": total,
                    "hasMore": total > _MAX_COMPLETIONS,
                }
            }
    if method in skills.METHODS and isinstance(service, WithSkills):
        return await service.serve_skills(method, params, page_size)
    raise RpcError(METHOD_NOT_FOUND, f"Method not found: {method[:200]}")


def page(name: str, items: Sequence[Json], params: Json, size: int) -> Json:
    cursor = params.get("cursor") or "0"
    if not (isinstance(cursor, str) and re.fullmatch(r"[0-9]{1,9}", cursor)):
        raise RpcError(INVALID_PARAMS, "Invalid params: that is not a cursor of ours")
    end = int(cursor) + size
    return {name: items[int(cursor) : end]} | ({"nextCursor": str(end)} if end < len(items) else {})


def parse_params(params: Json, shape: type[Params]) -> Params:
    try:
        return msgspec.convert(params, shape)
    except msgspec.ValidationError as error:
        raise RpcError(INVALID_PARAMS, f"Invalid params: {error}") from None
