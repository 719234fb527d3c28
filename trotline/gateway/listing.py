"""What a child offers. One odd definition must not make a client throw away our whole list."""

import msgspec
from msgspec.structs import replace

from trotline.failures import Failure
from trotline.paging.text import head
from trotline_actors.tasks import open_plain_nursery, time_limit
from trotline_protocol import apps, skills
from trotline_protocol.client.client import Client
from trotline_protocol.jsonrpc import METHOD_NOT_FOUND, Json, RpcError

_LESSER_LIST_SECONDS = 3
_INSTRUCTION_TOKENS = 2000


class Listing(msgspec.Struct, frozen=True):
    tools: list[Json] = []
    prompts: list[Json] = []
    resources: list[Json] = []
    templates: list[Json] = []
    legacy: bool = False
    """The child needs no probe next time."""
    instructions: str = ""
    has_skills: bool = False
    reads_directories: bool = False
    has_apps: bool = False
    app_tools: list[Json] = []
    """Only an app may call these. `with_apps_apart` moves them here, and sets `has_apps`."""


def with_apps_apart(listing: Listing) -> Listing:
    return replace(
        listing,
        tools=[tool for tool in listing.tools if apps.is_for("model", tool)],
        app_tools=[tool for tool in listing.tools if not apps.is_for("model", tool)],
        has_apps=any(map(apps.page_of, listing.tools)),
    )


async def fetch_listing(client: Client) -> Listing:
    """Raises if the tools cannot be listed. The other lists are empty in that case."""
    lists: dict[str, list[Json]] = {}

    async def fetch_lesser(field: str, method: str, key: str, required: str) -> None:
        try:
            with time_limit(_LESSER_LIST_SECONDS, method):
                items = await client.list_all(method, key)
        except (RpcError, Failure):
            return
        lists[field] = [_named(item, required) for item in items if isinstance(item.get(required), str)]

    async with open_plain_nursery() as nursery:
        if client.offers("prompts"):
            nursery.start_soon(fetch_lesser, "prompts", "prompts/list", "prompts", "name")
        if client.offers("resources"):
            nursery.start_soon(fetch_lesser, "resources", "resources/list", "resources", "uri")
            nursery.start_soon(
                fetch_lesser, "templates", "resources/templates/list", "resourceTemplates", "uriTemplate"
            )
        try:  # even if it declares no tools, as simple servers often forget to
            tools = await client.list_all("tools/list", "tools")
        except RpcError as error:
            if error.code != METHOD_NOT_FOUND and client.offers("tools"):
                raise
            tools = []
    usable = [_with_schema(_named(tool, "name")) for tool in tools if isinstance(tool.get("name"), str)]
    instructions = head(client.instructions.strip(), _INSTRUCTION_TOKENS)
    of_skills = skills.settings_in(client.capabilities)
    return Listing(
        usable,
        lists.get("prompts", []),
        lists.get("resources", []),
        lists.get("templates", []),
        legacy=not client.modern,
        instructions=instructions,
        has_skills=of_skills is not None,
        reads_directories=bool(of_skills and of_skills.get("directoryRead")),
    )


def _named(item: Json, fallback: str) -> Json:
    texts = ("name", "title", "description")
    kept = {key: value for key, value in item.items() if value is not None}
    kept = {key: value for key, value in kept.items() if key not in texts or isinstance(value, str)}
    return {"name": item[fallback]} | kept


def _with_schema(tool: Json) -> Json:
    schema = tool.get("inputSchema")
    return tool | {"inputSchema": (schema if isinstance(schema, dict) else {}) | {"type": "object"}}
