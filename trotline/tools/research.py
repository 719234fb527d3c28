"""Tools: research."""

from typing import Annotated

import msgspec
from msgspec import Meta

from trotline.dispatch.call import Caller
from trotline.imports import preload
from trotline.ranking.ranker import Ranker
from trotline.reader.reader import Reader
from trotline.research.language_model import LanguageModel
from trotline.search.model import SearchType, TimeRange
from trotline.search.plan import AUTO
from trotline.search.searcher import Searcher
from trotline.settings.part import Part
from trotline.tools.catalogue import Catalogue
from trotline.tools.declaring import prompt, tool
from trotline.tools.prompts import call_text
from trotline.tools.searching import Engine, Filters, QueryText, query_from
from trotline.workers.pool import Workers
from trotline_protocol.arguments import UNLISTED, Arguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result

SourceCount = Annotated[int, Meta(ge=1, le=20)]


class ResearchArguments(Filters, frozen=True, kw_only=True):
    query: QueryText
    max_sources: SourceCount = 5
    max_tokens: Annotated[int, Meta(ge=200)] = 1500
    timeout: Annotated[float, Meta(ge=0, le=600, description="Seconds; 0 is research_timeout"), UNLISTED] = 0
    engine: Annotated[Engine, UNLISTED] = AUTO
    type: Annotated[SearchType, UNLISTED] = "web"
    time_range: Annotated[TimeRange, UNLISTED] = "any"
    language: Annotated[str, Meta(description="Such as de"), UNLISTED] = ""
    location: Annotated[str, Meta(description="A country, such as us"), UNLISTED] = ""


class ResearchSettings(Part, frozen=True):
    research_timeout: float


class ResearchServices(msgspec.Struct, frozen=True):
    searcher: Searcher
    reader: Reader
    ranker: Ranker
    workers: Workers
    language_model: LanguageModel
    settings: ResearchSettings


@tool(ResearchArguments, read_only=True, aliases={"q": "query"})
async def ai_search(arguments: ResearchArguments, caller: Caller, services: ResearchServices) -> Json:
    """Answer a question from the web's best pages, with citations."""
    await preload("trotline.research.answer.researcher")
    from trotline.research.answer.researcher import Research

    spare_hits = max(10, arguments.max_sources + 5)
    research = Research(
        services.searcher,
        services.reader,
        services.ranker,
        services.workers,
        services.language_model,
        await query_from(
            services.searcher, arguments.query, arguments, engine=arguments.engine, num=spare_hits
        ),
        arguments.max_sources,
        arguments.max_tokens,
        arguments.timeout or services.settings.research_timeout,
        caller.owner,
    )
    return json_result(await research.run())


class Question(Arguments, frozen=True):
    question: Annotated[str, Meta(min_length=1, max_length=500, description="What to find out")]
    max_sources: Annotated[SourceCount, Meta(description="How many pages to read")] = 5


@prompt(Question)
def deep_research(arguments: Question, catalogue: Catalogue) -> str:
    """Research a question in depth, with a citation for every claim."""
    first = call_text(catalogue, "ai_search", query=arguments.question, max_sources=arguments.max_sources)
    read = call_text(catalogue, "read_url", url="THE LINK", query=arguments.question)
    return (
        f"Call {first}. Ask again in the same way about each part that is still open. Check the claims that "
        f"matter most by calling {read}. Then answer, with a link for each claim, and say where the sources "
        "disagree and what none of them settles."
    )
