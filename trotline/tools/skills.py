"""The children's skills. They are asked for afresh, since no notice tells of a digest that has changed."""

import posixpath
from collections.abc import Awaitable, Callable
from functools import partial

from trotline.failures import Failure
from trotline.gateway.child import Child
from trotline.gateway.gateway import Gateway
from trotline.gateway.resources import Resources
from trotline.gateway.uris import qualified, taken_apart
from trotline_actors.tasks import fan_out, time_limit
from trotline_protocol import skills
from trotline_protocol.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS, Json, RpcError
from trotline_protocol.methods import ResourceParams, page, parse_params

Relay = Callable[[Child, str, Json], Awaitable[Json]]

_MISSING_KEY = "trotline/missing"
_LIST_SECONDS = 20
_MAX_PAGES = 100
_SERVERS_AT_ONCE = 8


class Skills:
    def __init__(self, gateway: Gateway, relay: Relay) -> None:
        self._gateway, self._resources, self._relay = gateway, Resources(gateway), relay

    async def answer(self, method: str, params: Json, page_size: int) -> Json:
        with self._gateway.held():
            if method == skills.LIST:
                return await self._list(params, page_size)
            uri = parse_params(params, ResourceParams).uri
            child, own_uri = await self._owner(uri)
            # The answer keeps to the caller's spelling, against which it resolves a skill's links.
            spell = partial(_respelled, uri, own_uri, child.name)
            if method == skills.READ_DIRECTORY:
                files = await self._directory(child, own_uri)
                return page("resources", [_with_uri(each, spell) for each in files], params, page_size)
            result = await self._relay(child, skills.GET, {"uri": own_uri})
        if not _has_uri(skill := result.get("skill", {})):
            return result
        for file in (skill, *_files(skill)) if uri == own_uri else ():
            self._resources.link(child, file["uri"])
        return {"skill": _entry(skill, spell)}

    async def _list(self, params: Json, page_size: int) -> Json:
        children = await self._resources.with_skills()
        missing = self._resources.missing()

        by_server: dict[str, list[Json]] = {}

        async def fetch(child: Child) -> None:
            try:
                with time_limit(_LIST_SECONDS, f"the skills of {child.name}"):
                    listed = await self._all(child, skills.LIST, "skills", {})
            except (Failure, RpcError) as error:
                missing[child.name] = error.message if isinstance(error, RpcError) else str(error)
            else:
                by_server[child.name] = [_entry(each, partial(qualified, child.name)) for each in listed]

        await fan_out(fetch, children, limit=_SERVERS_AT_ONCE)
        entries = [each for child in children for each in by_server.get(child.name, ())]
        result = page("skills", entries, params, page_size)
        return result | {"_meta": {_MISSING_KEY: missing}} if missing else result

    async def _owner(self, uri: str) -> tuple[Child, str]:
        """A server's instructions may name a skill by the server's own URI for it."""
        children = await self._resources.with_skills()
        if parts := taken_apart(uri):
            children, uri = [child for child in children if child.name == parts[0]], parts[1]
        elif len(children) > 1:
            children = [child for child in children if await self._serves(child, uri)]
        if len(children) > 1:
            choices = " or ".join(qualified(child.name, uri) for child in children)
            raise RpcError(INVALID_PARAMS, f"Several servers have {uri[:200]}. Use {choices}.")
        if not children:
            raise RpcError(INVALID_PARAMS, "No skill is served at that URI")
        return children[0], uri

    async def _serves(self, child: Child, uri: str) -> bool:
        try:
            if uri.endswith("/SKILL.md"):
                await self._relay(child, skills.GET, {"uri": uri})
            else:
                await self._directory(child, uri)
        except RpcError:
            return False
        return True

    async def _directory(self, child: Child, uri: str) -> list[Json]:
        """For a server that cannot read a directory, its skills' manifests say what is in one."""
        if child.listing and child.listing.reads_directories:
            return await self._all(child, skills.READ_DIRECTORY, "resources", {"uri": uri})
        inside: dict[str, Json] = {}
        for skill in await self._all(child, skills.LIST, "skills", {}):
            if f"{uri}/".startswith(f"{posixpath.dirname(skill['uri'])}/"):
                for file in (each for each in _files(skill) if each["uri"].startswith(f"{uri}/")):
                    name, slash, _ = file["uri"].removeprefix(f"{uri}/").partition("/")
                    kind = {"mimeType": "inode/directory"} if slash else {}
                    inside[name] = {"uri": f"{uri}/{name}", "name": name} | kind
        if not inside:
            raise RpcError(INVALID_PARAMS, f"{child.name} lists no skill with a directory at that URI")
        return list(inside.values())

    async def _all(self, child: Child, method: str, key: str, params: Json) -> list[Json]:
        items: list[Json] = []
        for _ in range(_MAX_PAGES):
            result = await self._relay(child, method, params)
            if not isinstance(listed := result.get(key), list):
                raise RpcError(INTERNAL_ERROR, f"The answer of {child.name} to {method} has no {key}")
            items += filter(_has_uri, listed)
            if not result.get("nextCursor"):
                return items
            params = params | {"cursor": result["nextCursor"]}
        raise RpcError(INTERNAL_ERROR, f"The answer of {child.name} to {method} has over {_MAX_PAGES} pages")


def _respelled(asked: str, own: str, server: str, uri: str) -> str:
    if asked == own:
        return uri
    return qualified(server, uri) if asked == qualified(server, own) else asked.removesuffix(own) + uri


def _has_uri(item: object) -> bool:
    return isinstance(item, dict) and isinstance(item.get("uri"), str)


def _files(skill: Json) -> list[Json]:
    return list(filter(_has_uri, files)) if isinstance(files := skill.get("resources"), list) else []


def _with_uri(item: Json, spell: Callable[[str], str]) -> Json:
    return item | {"uri": spell(item["uri"])} if _has_uri(item) else item


def _entry(skill: Json, spell: Callable[[str], str]) -> Json:
    if isinstance(files := skill.get("resources"), list):
        skill = skill | {"resources": [_with_uri(file, spell) for file in files]}
    return _with_uri(skill, spell)
