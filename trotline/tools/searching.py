"""Tools that search."""

from collections.abc import Sequence
from typing import Annotated, get_args

from msgspec import Meta

from trotline.failures import InvalidArgument
from trotline.search.arguments import make_query
from trotline.search.compare import compare
from trotline.search.model import Query, SafeSearch, SearchType, TimeRange
from trotline.search.plan import AUTO, ENGINES, engine_names
from trotline.search.searcher import Searcher
from trotline.tools.declaring import tool
from trotline_protocol.arguments import UNLISTED, Arguments, BadArguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result

QueryText = Annotated[str, Meta(max_length=500)]
Engine = Annotated[str, Meta(extra_json_schema={"enum": [AUTO, *ENGINES]})]
"""Text rather than a literal, because plugins add engines."""
Domains = Annotated[tuple[str, ...], Meta(max_length=20)]

_SAFE: dict[str, SafeSearch] = {
    **dict.fromkeys(("off", "false"), "off"),
    **dict.fromkeys(("moderate", "medium"), "moderate"),
    **dict.fromkeys(("strict", "high", "active", "on", "true"), "strict"),
}


class Filters(Arguments, frozen=True, kw_only=True):
    type: SearchType = "web"
    time_range: TimeRange = "any"
    language: Annotated[str, Meta(description="Such as de")] = ""
    location: Annotated[str, Meta(description="A country, such as us")] = ""
    safe: Annotated[str | bool, Meta(extra_json_schema={"enum": get_args(SafeSearch)}), UNLISTED] = ""
    include_domains: Annotated[Domains, Meta(description="The same as site: in the query"), UNLISTED] = ()
    exclude_domains: Annotated[Domains, Meta(description="The same as -site: in the query"), UNLISTED] = ()


async def query_from(searcher: Searcher, text: str, filters: Filters, *, engine: str, num: int) -> Query:
    if filters.safe != "" and str(filters.safe).lower() not in _SAFE:
        raise BadArguments("safe is not valid", "Use off, moderate or strict")
    try:
        query = make_query(
            text,
            engine=engine,
            type=filters.type,
            num=num,
            time_range=filters.time_range,
            language=filters.language,
            location=filters.location,
            safe=_SAFE.get(str(filters.safe).lower()),
            include_domains=filters.include_domains,
            exclude_domains=filters.exclude_domains,
        )
    except InvalidArgument as error:
        raise BadArguments(error.cause, error.next_step) from None
    if query.engine not in (names := [AUTO, *engine_names(await searcher.routes())]):
        raise BadArguments(f"there is no engine {engine[:40]!r}", f"Use one of {', '.join(names)}")
    return query


class SearchArguments(Filters, frozen=True, kw_only=True):
    q: Annotated[QueryText, Meta(description="The query; site: and -site: work")]
    engine: Engine = AUTO
    num: Annotated[int, Meta(ge=1, le=100)] = 10
    start: Annotated[int, Meta(ge=0, le=99, description="Results to skip"), UNLISTED] = 0
    fresh: Annotated[bool, Meta(description="Do not use the cache"), UNLISTED] = False
    start_date: Annotated[str, Meta(description="Not applied; use time_range"), UNLISTED] = ""
    end_date: Annotated[str, Meta(description="Not applied; use time_range"), UNLISTED] = ""


@tool(
    SearchArguments,
    read_only=True,
    aliases={"query": "q", "hl": "language", "gl": "location", "max_results": "num"},
)
async def search(arguments: SearchArguments, searcher: Searcher) -> Json:
    """Search the web. Gives titles, links and snippets, and says which engine answered."""
    num = min(arguments.start + arguments.num, 100)
    query = await query_from(searcher, arguments.q, arguments, engine=arguments.engine, num=num)
    serp = await searcher.search(query, fresh=arguments.fresh)
    del serp.organic_results[: arguments.start]
    if dates := [name for name in ("start_date", "end_date") if getattr(arguments, name)]:
        serp.search_metadata.ignored_filters += dates
        serp.search_metadata.notes.append("Exact dates cannot be applied. Use time_range.")
    return json_result(serp)


class CompareArguments(Filters, frozen=True, kw_only=True):
    query: QueryText
    engines: Annotated[tuple[Engine, ...], Meta(min_length=1, max_length=13)] = ("google", "bing", "brave")
    max_results: Annotated[int, Meta(ge=1, le=20), UNLISTED] = 10


@tool(CompareArguments, read_only=True, aliases={"q": "query"})
async def compare_engines(arguments: CompareArguments, searcher: Searcher) -> Json:
    """Run one search on several engines at once, and compare their results, overlap and latency."""
    queries = [
        await query_from(searcher, arguments.query, arguments, engine=name, num=arguments.max_results)
        for name in names_in(arguments.engines)
    ]
    engines = list(dict.fromkeys(query.engine for query in queries))
    return json_result(await compare(searcher, queries[0], engines))


def names_in(entries: Sequence[str]) -> list[str]:
    """Names never hold commas, so `"google, bing"` is two of them."""
    return " ".join(entries).replace(",", " ").lower().split() or [""]
