"""Tools that work out what a query asks for, and send it to the right engine or reader."""

from contextlib import suppress
from functools import partial
from typing import Annotated
from urllib.parse import quote

import msgspec
from msgspec import Meta
from msgspec.structs import asdict, replace

from trotline.dispatch.call import Caller
from trotline.failures import Failure
from trotline.fetch.urls import parse_url
from trotline.reader.scrape import scrape
from trotline.research.intents.classify import Intent, classify
from trotline.search.plan import AUTO
from trotline.search.searcher import Searcher
from trotline.search.serp import Serp
from trotline.social.hosts import PROFILES
from trotline.tools.declaring import tool
from trotline.tools.opener import Opener
from trotline.tools.read_arguments import HowToRead
from trotline.tools.research import ResearchServices
from trotline.tools.searching import Filters, query_from
from trotline.tools.social import SearchArguments, SocialServices, read_as_json, search_platforms
from trotline.tools.structured import Schema, StructuredArguments, extract
from trotline_protocol.arguments import Arguments, BadArguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result

QueryOrUrl = Annotated[str, Meta(max_length=2000)]
_LONGEST_QUERY = 500


def _intent_of(query: str) -> Intent:
    if not query.strip():
        raise BadArguments("the query is empty", "Give some words or a URL")
    if len(query) > _LONGEST_QUERY and not query.startswith(("http://", "https://")):
        raise BadArguments(f"the query is over {_LONGEST_QUERY} characters", "Shorten it")
    return classify(query)


class ClassifyArguments(Arguments, frozen=True):
    query: QueryOrUrl


@tool(ClassifyArguments, read_only=True, aliases={"q": "query"})
async def smart_classify(arguments: ClassifyArguments) -> Json:
    """Tell what a query asks for, such as a page, news, shopping, code or posts, without searching."""
    found = _intent_of(arguments.query)
    names = ("intent", "confidence", "target", "platform", "action", "extracted")
    return json_result(
        {"query": arguments.query} | {name: getattr(found, name) for name in names if getattr(found, name)}
    )


class SmartArguments(Filters, frozen=True, kw_only=True):
    query: QueryOrUrl
    max_results: Annotated[int, Meta(ge=1, le=100)] = 10
    schema: Annotated[Schema | None, Meta(description="Fields to extract, as for search_structured")] = None


@tool(SmartArguments, read_only=True, aliases={"q": "query"})
async def smart_search(
    arguments: SmartArguments,
    caller: Caller,
    research: ResearchServices,
    social: SocialServices,
    opener: Opener,
) -> Json:
    """Send a query where it fits: news, shopping, places, media, code, papers, posts, a URL or the web."""
    intent = _intent_of(arguments.query)
    if arguments.schema:
        given = {name: value for name, value in asdict(arguments).items() if name != "max_results"}
        result = await extract(research, StructuredArguments(**given), caller.owner)
    elif intent.target == "social" and (posts := await _social(social, arguments, intent, caller.owner)):
        result = posts
    elif url := intent.extracted.get("url"):
        reading = await opener.open_url(url, HowToRead(), caller.owner, details=True)
        layout = partial(scrape, form="markdown", with_metadata=True)
        result = await opener.present(reading, layout, HowToRead(), caller)
    else:
        result = msgspec.to_builtins(await _routed(research.searcher, arguments, intent))
    return json_result({"intent": intent.intent} | result)


async def _routed(searcher: Searcher, arguments: SmartArguments, intent: Intent) -> Serp:
    is_special = (intent.type, intent.engine) != ("web", AUTO)
    # The caller's own type or domains outrank a guess.
    if arguments.type != "web" or arguments.include_domains or not is_special:
        serp = await _search(searcher, arguments, arguments.query)
        if intent.intent == "monitor_setup":
            serp.search_metadata.notes.append("Nothing is being monitored: this is one search, made now.")
        return serp
    try:
        period = intent.time_range if arguments.time_range == "any" else arguments.time_range
        narrowed = replace(arguments, type=intent.type, time_range=period)
        serp = await _search(searcher, narrowed, intent.text, intent.engine)
        if serp.organic_results:
            return serp
        problem = "found nothing"
    except BadArguments:
        raise
    except Failure as failure:
        problem = f"failed ({failure.cause[:200]})"
    serp = await _search(searcher, arguments, arguments.query)
    serp.search_metadata.status = "partial"
    serp.search_metadata.notes.append(f"The search for {intent.intent} {problem}, so these are web results.")
    return serp


async def _social(
    services: SocialServices, arguments: SmartArguments, intent: Intent, owner: str
) -> Json | None:
    """None if the ordinary reader or a web search would do better."""
    if url := intent.extracted.get("url"):
        return (
            await read_as_json(services, url, owner)
            if await services.social.recognise(parse_url(url))
            else None
        )
    if arguments.type != "web" or arguments.include_domains:
        return None
    if (handle := intent.extracted.get("username")) and intent.platform in PROFILES:
        with suppress(Failure):  # a search may still find it
            return await read_as_json(services, f"https://{PROFILES[intent.platform]}{quote(handle)}", owner)
    platforms = (intent.platform,) if intent.platform else ("twitter", "instagram", "youtube", "bluesky")
    return await search_platforms(services, SearchArguments(intent.text, platforms, arguments.max_results))


async def _search(searcher: Searcher, arguments: SmartArguments, text: str, engine: str = AUTO) -> Serp:
    query = await query_from(searcher, text, arguments, engine=engine, num=arguments.max_results)
    return await searcher.search(query, substitute=engine == AUTO)
