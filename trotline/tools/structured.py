"""The tool that fills a schema from the web, and its prompt."""

import json
from typing import Annotated, Any

import trio
from msgspec import Meta

from trotline.dispatch.call import Caller
from trotline.failures import InvalidArgument
from trotline.imports import preload
from trotline.search.plan import AUTO
from trotline.tools.catalogue import Catalogue
from trotline.tools.declaring import prompt, tool
from trotline.tools.prompts import Text, call_text
from trotline.tools.research import ResearchServices
from trotline.tools.searching import Engine, Filters, QueryText, query_from
from trotline_protocol.arguments import UNLISTED, Arguments, BadArguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result

Schema = dict[str, Any] | str


class StructuredArguments(Filters, frozen=True, kw_only=True):
    query: Annotated[QueryText, Meta(description="Names one thing")]
    schema: Annotated[Schema, Meta(description='A JSON Schema, or {"name": {}, "price": "number"}')]
    engine: Annotated[Engine, UNLISTED] = AUTO
    max_results: Annotated[int, Meta(ge=1, le=100, description="Pages to read, ten at most"), UNLISTED] = 4
    max_tokens: Annotated[int, Meta(ge=300, le=50_000)] = 4000


async def extract(services: ResearchServices, arguments: StructuredArguments, owner: str) -> Json:
    await preload("trotline.research.structured.extraction")
    from trotline.research.structured.extraction import Extraction
    from trotline.research.structured.schema import read_schema

    deadline = trio.current_time() + services.settings.research_timeout
    try:
        schema = read_schema(arguments.schema)
    except InvalidArgument as error:
        raise BadArguments(error.cause, error.next_step) from None
    query = await query_from(services.searcher, arguments.query, arguments, engine=arguments.engine, num=10)
    serp = await services.searcher.search(query)
    job = Extraction(
        services.reader, services.workers, services.language_model, query.text, schema, deadline, owner
    )
    return await job.run(serp, wanted=min(arguments.max_results, 10), max_tokens=arguments.max_tokens)


@tool(StructuredArguments, read_only=True, aliases={"q": "query"})
async def search_structured(
    arguments: StructuredArguments, caller: Caller, services: ResearchServices
) -> Json:
    """Search, read the best pages and extract fields as JSON, each with its source. The rest are null."""
    return json_result(await extract(services, arguments, caller.owner))


class Fields(Arguments, frozen=True):
    query: Annotated[Text, Meta(description="The thing to look up")]
    fields: Annotated[Text, Meta(description="A JSON Schema, or names with commas between")]


@prompt(Fields)
def extract_structured(arguments: Fields, catalogue: Catalogue) -> str:
    """Look something up and give the named fields as JSON, with their sources."""
    try:
        fields = json.loads(arguments.fields)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        names = fields if isinstance(fields, list) else arguments.fields.split(",")
        fields = {str(name).strip(): {} for name in names if str(name).strip()}
    call = call_text(catalogue, "search_structured", query=arguments.query, schema=fields)
    return (
        f"Call {call}. Give its data as JSON, with the source of each value. Say which fields were "
        "not found, "
        "and do not guess them."
    )
