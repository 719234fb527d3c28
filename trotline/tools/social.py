"""Tools that read and search social platforms."""

from functools import partial
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from trotline.dispatch.call import Caller
from trotline.failures import Failure, UnsupportedType
from trotline.fetch.urls import parse_url
from trotline.paging.cursors import NO_CURSOR, THREAD, Cursor
from trotline.paging.values import json_tokens
from trotline.reader.reader import Reader
from trotline.reader.reading import WHOLE
from trotline.reader.reading import Reading as PageReading
from trotline.reader.scrape import scrape
from trotline.routes.manager import RouteManager
from trotline.search.searcher import Searcher
from trotline.settings.part import Part
from trotline.social.envelope import heading, search_entries
from trotline.social.hosts import DOMAINS, PlatformName, platform_named, platform_of
from trotline.social.model import Reading, Target
from trotline.social.registry import platform
from trotline.social.searching import search_platform
from trotline.social.social import Social
from trotline.tools.declaring import tool
from trotline.tools.ignoring import ignored
from trotline.tools.opener import ignored_language
from trotline.tools.read_arguments import Fresh, Language
from trotline.workers.pool import Workers
from trotline_actors.tasks import fan_out
from trotline_protocol.arguments import Arguments, BadArguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result

MaxTokens = Annotated[Annotated[int, Meta(ge=400, le=50_000)] | None, Meta(description="Default 8000")]
Named = Annotated[str, Meta(max_length=50, extra_json_schema={"enum": list(get_args(PlatformName))})]

_LEAST_TOKENS_A_URL = 400


class SocialToolSettings(Part, frozen=True):
    max_tokens: int
    route_timeout: float


class SocialServices(msgspec.Struct, frozen=True):
    social: Social
    searcher: Searcher
    workers: Workers
    settings: SocialToolSettings


def _known(name: str) -> str:
    if not (known := platform_named(name)):
        raise BadArguments(f"there is no platform {name!r}", f"Use any of {', '.join(DOMAINS)}")
    return known


async def _target(services: SocialServices, url: str, language: str = "", expected: str = "") -> Target:
    address = parse_url(url)
    if not (target := await services.social.recognise(address)):
        name = platform_of(address.origin.host)
        cause = (
            f"that is no post, profile or listing on {name}"
            if name
            else f"{address.origin} is not a platform of ours"
        )
        raise UnsupportedType(cause, "Use read_url for it; list_social_platforms says what has a reader")
    if expected and _known(expected) != target.platform:
        raise BadArguments(f"that URL is on {target.platform}, not {expected}", "Leave platform out")
    return replace(target, language=language or target.language)


class ScrapeArguments(Arguments, frozen=True):
    url: Annotated[str, Meta(description="A post, a profile, or a listing such as a subreddit")] = ""
    platform: Annotated[Named, Meta(description="Known from the URL")] = ""
    format: Literal["json", "markdown", "text"] = "json"
    language: Language = ""
    fresh: Fresh = False
    max_tokens: MaxTokens = None
    cursor: Annotated[str, Meta(description="Continues a result that was cut")] = ""


@tool(ScrapeArguments, read_only=True)
async def social_scrape(
    arguments: ScrapeArguments, caller: Caller, services: SocialServices, reader: Reader
) -> Json:
    """Read a social media post with its replies, a profile, or a YouTube video with its transcript."""
    budget = WHOLE if caller.in_program else arguments.max_tokens or services.settings.max_tokens
    owner = caller.owner

    async def as_text(opened: PageReading, about: Json, warnings: tuple[str, ...]) -> Json:
        layout = partial(
            scrape, form="text" if arguments.format == "text" else "markdown", with_metadata=False
        )
        page = await reader.present(opened, layout, _room(budget, warnings) - json_tokens(about), owner)
        warnings += (NO_CURSOR,) * (NO_CURSOR in page.get("warnings", ()))
        shown = {
            name: page[name] for name in ("next_cursor", "cached", "url", "title", "content") if name in page
        }
        return _with_warnings(about | shown, warnings)

    if arguments.cursor.strip():
        cursor = Cursor.parse(arguments.cursor)
        unused = ["url", "platform", "language", "fresh", *["format"] * (cursor.kind == THREAD)]
        warnings = ignored(arguments, unused, "A cursor continues an earlier read")
        if cursor.kind == THREAD:
            return _with_warnings(
                await services.social.resume(cursor, _room(budget, warnings), owner), warnings
            )
        return await as_text(await reader.resume(cursor, owner), {}, warnings)
    if not arguments.url.strip():
        raise BadArguments("url is missing", "Give the address of a post or a profile")
    target = await _target(services, arguments.url, arguments.language, arguments.platform)
    reading = await services.social.read(target, fresh=arguments.fresh)
    warnings = ignored_language(arguments, reading)
    if arguments.format == "json":
        return _with_warnings(
            await services.social.as_json(reading, _room(budget, warnings), owner), warnings
        )
    return await as_text(PageReading(await services.social.as_page(reading)), heading(reading), warnings)


def _room(budget: int, warnings: tuple[str, ...]) -> int:
    return budget - json_tokens({"warnings": warnings}) if warnings else budget


def _with_warnings(result: Json, warnings: tuple[str, ...]) -> Json:
    return json_result({"warnings": list(warnings)} | result if warnings else result)


class BatchArguments(Arguments, frozen=True):
    urls: Annotated[tuple[str, ...], Meta(min_length=1, max_length=10)]
    parallel: bool = True
    fresh: Fresh = False
    max_tokens: MaxTokens = None


@tool(BatchArguments, read_only=True)
async def social_batch(arguments: BatchArguments, caller: Caller, services: SocialServices) -> Json:
    """Read up to 10 social media posts or profiles, within one max_tokens. social_scrape continues one."""
    urls, room = arguments.urls, arguments.max_tokens or max(services.settings.max_tokens, 4000)
    if room < (least := _LEAST_TOKENS_A_URL * len(urls)):
        raise BadArguments(f"max_tokens is too small for {len(urls)} URLs", f"Give at least {least}")

    async def read(url: str) -> Reading:
        return await services.social.read(await _target(services, url), fresh=arguments.fresh)

    outcomes = await fan_out(read, urls, limit=len(urls) if arguments.parallel else 1)
    results: list[Json] = [{"url": url[:300]} for url in urls]
    room -= 30
    # The smallest go first, so that what they leave goes to the others.
    for done, index in enumerate(sorted(range(len(urls)), key=lambda n: _size(outcomes[n]))):
        outcome, entry = outcomes[index], results[index]
        if isinstance(outcome, Failure):
            entry |= {"platform": name} if (name := _platform_at(urls[index])) else {}
            entry |= {"status": "failed", "error": str(outcome)[:600], "error_code": outcome.kind}
        else:
            entry |= {"platform": outcome.target.platform, "action": outcome.target.kind, "status": "success"}
            share = room // (len(urls) - done) - json_tokens(entry) - 4
            entry["data"] = await services.social.as_json(outcome, share, caller.owner)
        room -= json_tokens(entry)
    failed = sum(isinstance(outcome, Failure) for outcome in outcomes)
    return json_result(
        {"total": len(urls), "succeeded": len(urls) - failed, "failed": failed, "results": results}
    )


def _size(outcome: Reading | Failure) -> int:
    """Roughly, in characters."""
    if isinstance(outcome, Failure):
        return -1
    found = outcome.found
    posts = filter(None, (found.post, *found.parents, *found.replies, *found.posts))
    return sum(len(post.text) + 100 for post in posts) + sum(len(line.text) for line in found.transcript)


def _platform_at(url: str) -> str:
    try:
        return platform_of(parse_url(url).origin.host)
    except Failure:
        return ""


class SearchArguments(Arguments, frozen=True):
    query: Annotated[str, Meta(min_length=1, max_length=500)]
    platforms: Annotated[tuple[Named, ...], Meta(max_length=24)] = ("twitter", "reddit", "youtube")
    limit: Annotated[int, Meta(ge=1, le=100, description="For each platform")] = 10
    max_tokens: MaxTokens = None
    fresh: Fresh = False


@tool(SearchArguments, read_only=True, aliases={"q": "query"})
async def social_search(arguments: SearchArguments, services: SocialServices) -> Json:
    """Search social media such as Reddit, Hacker News, X, Bluesky and YouTube for what people say."""
    return json_result(await search_platforms(services, arguments))


async def search_platforms(services: SocialServices, arguments: SearchArguments) -> Json:
    async def search(name: str) -> Reading:
        target = Target(platform=name, kind="search", id=words, limit=arguments.limit)
        return await search_platform(
            services.social, services.searcher, target, settings.route_timeout, fresh=arguments.fresh
        )

    settings, words = services.settings, " ".join(arguments.query.split())
    asked = [
        word for each in arguments.platforms or SearchArguments("").platforms for word in each.split(",")
    ]
    names = list(dict.fromkeys(map(_known, asked)))
    if not words:
        raise BadArguments("the query is empty", "Give some words to search for")
    outcomes = dict(zip(names, await fan_out(search, names, limit=len(names)), strict=True))
    readings = {name: each for name, each in outcomes.items() if isinstance(each, Reading)}
    result: Json = {
        "query": words,
        "platforms_searched": list(readings),
        "platforms_failed": [name for name in names if name not in readings],
        "errors": [
            {"platform": name, "error": str(each)[:500], "error_code": each.kind}
            for name, each in outcomes.items()
            if isinstance(each, Failure)
        ],
        "routes": {
            name: {
                key: value
                for key, value in heading(each).items()
                if key in ("route", "cached", "third_party", "missing")
            }
            for name, each in readings.items()
        },
    }
    budget = (arguments.max_tokens or settings.max_tokens) - json_tokens(result) - 30
    entries, left_out = await services.workers.run(search_entries, list(readings.values()), budget)
    note = {"note": f"{left_out} more did not fit in max_tokens."} if left_out else {}
    return result | note | {"total": len(entries), "results": entries}


async def read_as_json(services: SocialServices, url: str, owner: str) -> Json:
    reading = await services.social.read(await _target(services, url))
    return await services.social.as_json(reading, services.settings.max_tokens, owner)


async def describe_platforms(route_manager: RouteManager) -> list[Json]:
    described = []
    for name in DOMAINS:
        site = await platform(name)
        usable = [route for route in site.routes if not route_manager.obstacle(route)]
        kinds = [*dict.fromkeys(kind for route in usable for kind in route.kinds)]
        own_search = bool(site.search_engine) or any(
            "search" in r.kinds and r.searches_everywhere for r in usable
        )
        described.append(
            {
                "name": name,
                "capabilities": [*(kind for kind in kinds if kind != "search"), "search"],
                "requires_auth": False,
                "rate_limit_rpm": round(60 / usable[0].interval) if usable else 0,
                "search": "own" if own_search else "web_index",
                "readable": site.readable,
                "needs_login": site.unreadable,
                "routes": [route.name for route in usable],
            }
        )
    return described


@tool(Arguments, read_only=True)
async def list_social_platforms(arguments: Arguments, route_manager: RouteManager) -> Json:
    """List the social platforms, and what can be read on each without a login."""
    platforms = await describe_platforms(route_manager)
    searchable = [each["name"] for each in platforms if each["search"] == "own"]
    return json_result({"platforms": platforms, "total": len(platforms), "searchable": searchable})
