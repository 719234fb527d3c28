"""Tools that search a whole site."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from trotline.dispatch.call import Caller
from trotline.document.writers.markdown import Links
from trotline.local.addresses import is_local
from trotline.paging.pager import Budget
from trotline.paging.values import first_within
from trotline.sites.search import Search
from trotline.tools.declaring import Later, tool
from trotline.tools.ignoring import ignored
from trotline_protocol.arguments import Arguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result, text_result

if TYPE_CHECKING:
    from trotline.sites.sites import Sites  # noqa: F401 - `LaterSites` names it


class LaterSites(Later["Sites"]):
    pass


class SiteArguments(Arguments, frozen=True, kw_only=True):
    url: Annotated[str, Meta(description="Site, allowed folder or pkg:pypi|npm|cargo/NAME. Omit for all")] = (
        ""
    )
    query: Annotated[str, Meta(max_length=1000, description="Leave out for the site's map")] = ""
    max_results: Annotated[int, Meta(ge=1, le=50)] = 5
    max_pages: Annotated[int, Meta(ge=0, le=100_000, description="To fetch in this call")] = 200
    max_tokens: Annotated[int, Meta(ge=200, le=50_000)] | None = None
    fresh: Annotated[bool, Meta(description="Recheck the site")] = False
    links: Links = "inline"
    cursor: str = ""


@tool(SiteArguments, read_only=True, aliases={"q": "query"})
async def search_site(arguments: SiteArguments, caller: Caller, later: LaterSites, budget: Budget) -> Json:
    """Find the best passages in a whole site, a package's docs or a local folder. Indexes as needed."""
    sites, max_tokens = await later.get(), arguments.max_tokens or budget.max_tokens
    if arguments.cursor.strip():
        unused = ("url", "query", "max_results", "max_pages", "fresh", "links")
        notes = ignored(arguments, unused, "A cursor continues an earlier search")
        return json_result(await sites.resume(caller.owner, arguments.cursor, max_tokens, notes))
    url, query = arguments.url.strip(), arguments.query.strip()
    if not (url or query):
        listed = await sites.listed(caller.owner)
        shown = first_within(listed, max_tokens - 30)
        notes = ("More are indexed. site_list gives them all.",) * (len(shown) < len(listed))
        return json_result(({"notes": notes} if notes else {}) | {"sites": shown})
    notes = () if arguments.max_pages else ignored(arguments, ["fresh"], "max_pages is 0")
    notes += () if query else ignored(arguments, ["max_results"], "There is no query")
    if arguments.max_pages and is_local(url):
        notes += ignored(arguments, ["max_pages"], "A folder is read for as long as the call allows")
    search = Search(
        *(caller.owner, query, arguments.max_results, arguments.max_pages, max_tokens),
        fresh=arguments.fresh and arguments.max_pages > 0,
        links=arguments.links,
        notes=notes,
    )
    return json_result(await sites.search(url, search) if url else await sites.search_all(search))


@tool(Arguments, read_only=True, local=True)
async def site_list(arguments: Arguments, caller: Caller, later: LaterSites) -> Json:
    """List the sites and folders that search_site has indexed for you."""
    sites = await later.get()
    return json_result({"sites": await sites.listed(caller.owner)})


class RemoveArguments(Arguments, frozen=True):
    url: str


@tool(RemoveArguments, destructive=True, local=True)
async def site_remove(arguments: RemoveArguments, caller: Caller, later: LaterSites) -> Json:
    """Remove a site or a folder from the index of search_site."""
    sites = await later.get()
    return text_result(f"Removed the index of {await sites.remove(caller.owner, arguments.url)}")
