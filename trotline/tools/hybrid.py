"""The tool that searches several engines at once."""

from typing import Annotated

from msgspec import Meta

from trotline.research.hybrid import HybridSearch
from trotline.search.model import Depth
from trotline.search.plan import AUTO
from trotline.tools.declaring import tool
from trotline.tools.searching import Engine, Filters, QueryText, query_from
from trotline_protocol.arguments import UNLISTED
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result


class HybridArguments(Filters, frozen=True, kw_only=True):
    query: QueryText
    engine: Annotated[Engine, Meta(description="An engine to ask as well as the usual ones")] = AUTO
    max_results: Annotated[int, Meta(ge=1, le=100)] = 20
    depth: Annotated[Depth, Meta(description="From one engine to five"), UNLISTED] = "basic"


@tool(HybridArguments, read_only=True, aliases={"q": "query", "num": "max_results"})
async def search_hybrid(arguments: HybridArguments, hybrid: HybridSearch) -> Json:
    """Search several engines at once, and rerank by keywords, meaning, freshness and agreement."""
    query = await query_from(
        hybrid.searcher, arguments.query, arguments, engine=arguments.engine, num=arguments.max_results
    )
    return json_result(await hybrid.search(query, arguments.depth))
