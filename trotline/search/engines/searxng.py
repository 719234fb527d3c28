"""The user's own SearXNG: all of its engines together, or the one that was named."""

import re
from typing import Any, NamedTuple

from msgspec.structs import replace

from trotline.failures import Blocked, Unavailable
from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import Refused, parse_each
from trotline.search.engines.api_values import day_of, joined, page_after, web_address
from trotline.search.engines.openstreetmap import CREDIT
from trotline.search.model import Filter, Hit, Query, Results, SearchRoute, SearchType


class _Source(NamedTuple):
    name: str
    """SearXNG's name for the engine, or for the category."""
    honours: tuple[Filter, ...]
    """SearXNG silently skips an engine that is sent a time range which it cannot apply."""
    pages: bool = True


_UNDATED: tuple[Filter, ...] = ("language", "location", "safe")
_ALL: tuple[Filter, ...] = (*_UNDATED, "time_range")
_SOURCES: dict[str, dict[SearchType, _Source]] = {
    "searxng": {
        "web": _Source("general", _ALL),
        "images": _Source("images", _ALL),
        "news": _Source("news", _ALL),
        "videos": _Source("videos", _ALL),
        "places": _Source("map", ("language",), pages=False),
    },
    "google": {
        "web": _Source("google", _ALL),
        "images": _Source("google images", _ALL),
        "news": _Source("google news", ("language", "location")),
        "videos": _Source("google videos", _ALL),
    },
    "bing": {
        "web": _Source("bing", _UNDATED, pages=False),
        "images": _Source("bing images", _ALL),
        "news": _Source("bing news", ("language", "location", "time_range")),
        "videos": _Source("bing videos", _ALL),
    },
    "brave": {
        "web": _Source("brave", _ALL),
        "images": _Source("brave.images", _UNDATED, pages=False),
        "news": _Source("brave.news", _UNDATED, pages=False),
        "videos": _Source("brave.videos", _UNDATED, pages=False),
    },
    "duckduckgo": {
        "web": _Source("duckduckgo", _ALL),
        "images": _Source("duckduckgo images", _UNDATED),
        "news": _Source("duckduckgo news", _UNDATED),
        "videos": _Source("duckduckgo videos", _UNDATED),
    },
    "youtube": {"videos": _Source("youtube", ("time_range",), pages=False)},  # paging needs a form's token
    "yandex": {"web": _Source("yandex", ()), "images": _Source("yandex images", ())},
    "baidu": {"web": _Source("baidu", ("time_range",)), "images": _Source("baidu images", ())},
    "ebay": {"shopping": _Source("ebay", ())},
}
_SAFE_LEVELS = {"off": 0, "moderate": 1, "strict": 2}
_COMMAND = re.compile(r"(?<!\S)(?:[!:]\S+|<\d+(?!\S))")
"""Unless quoted, these choose an engine, a language or a timeout, or redirect to another site."""


class Searxng(SearchRoute):
    name = "searxng"
    operator = "Your SearXNG"
    needs = ("SEARXNG_URL",)
    serves = {engine: tuple(sources) for engine, sources in _SOURCES.items()}
    interval = 0.1
    burst = 10
    rank = 20
    auto = serves["searxng"]
    honours = _ALL
    terms = "Your own instance; those of the engines behind it apply"
    forbids_automation = False
    checked_against = "capture"

    @classmethod
    def ignored(cls, query: Query) -> set[Filter]:
        ignored = query.filters.difference(_source(query).honours)
        # A country can only be given as part of a language's tag.
        return ignored if query.language else ignored | (query.filters & {"location"})

    def request(self, query: Query) -> Request:
        source = _source(query)
        reads_sites = query.type not in ("places", "shopping") and query.engine != "youtube"
        is_dated = query.time_range != "any" and "time_range" in source.honours
        fields = {
            "q": _COMMAND.sub(r'"\g<0>"', query.with_sites if reads_sites else query.text),
            "format": "json",
            "categories" if query.engine == "searxng" else "engines": source.name,  # both would be added up
            "language": "-".join(filter(None, (query.language, query.location.upper())))
            if query.language
            else None,
            "time_range": query.time_range if is_dated else None,
            "safesearch": _SAFE_LEVELS.get(query.safe or ""),
            "pageno": query.page or None,
        }
        base = self.variables["SEARXNG_URL"].rstrip("/").removesuffix("/search")
        return replace(get(f"{base}/search", fields), trusted=True)

    def check(self, response: Response) -> None:
        if response.status == 403:
            raise Refused(
                "Your SearXNG answered HTTP 403", "Add json to search.formats in its settings.yml", 60
            )
        super().check(response)

    def parse(self, query: Query, response: Response) -> Results:
        if response.body.lstrip().startswith(b"<"):
            raise Refused(
                "Your SearXNG answered with a web page, not JSON", "Let this machine past its bot check"
            )
        answer, source = response.json(), _source(query)

        def own_hit(item: dict[str, Any]) -> Hit | None:
            # Asked for an engine that it lacks, SearXNG answers with its usual ones.
            is_own = query.engine == "searxng" or source.name in list(item.get("engines") or ())
            return _hit(query.type, item) if is_own else None

        if hits := parse_each(answer["results"], own_hit):
            next_page = page_after(query, len(hits)) if source.pages else ""
            return Results(hits, next_page, (CREDIT,) if query.type == "places" else ())
        # Neither failure starts a cooldown, since its other engines may work.
        if answer["results"]:
            raise Unavailable(
                f"your SearXNG gave no results from its engine {source.name!r}", "Enable it in settings.yml"
            )
        if silent := answer.get("unresponsive_engines"):
            reasons = ", ".join(f"{engine} ({reason})" for engine, reason, *_ in silent)
            raise Blocked(f"the engines behind your SearXNG did not answer: {reasons[:200]}")
        return Results([])


def _source(query: Query) -> _Source:
    """A whole category is searched while the engine is still `auto`."""
    return _SOURCES.get(query.engine, _SOURCES["searxng"])[query.type]


def _hit(kind: SearchType, item: dict[str, Any]) -> Hit:
    hit = Hit(
        title=item.get("title") or "",
        link=item["url"],
        snippet=item.get("content") or "",
        date=day_of(item.get("publishedDate")),
    )
    if kind == "images":
        hit.image = web_address(re.sub("^//", "https://", item["img_src"]))
        hit.thumbnail = web_address(item.get("thumbnail_src"))
        hit.dimensions = "x".join(re.findall(r"\d+", item.get("resolution") or "")[:2])
    elif kind == "news":
        hit.source = item.get("source") or ""
    elif kind == "videos":
        hit.duration, hit.channel = _duration(item.get("length")), item.get("author") or ""
    elif kind == "shopping":
        hit.price, hit.shipping = item.get("price") or "", item.get("shipping") or ""
    elif kind == "places":
        parts = item.get("address") or {}
        street = joined(parts.get("house_number"), parts.get("road"), by=" ")
        hit.address = joined(street, parts.get("postcode"), parts.get("locality"), parts.get("country"))
        if item.get("latitude") is not None:
            hit.latitude, hit.longitude = float(item["latitude"]), float(item["longitude"])
    return hit


def _duration(length: str | float | None) -> str:
    """Some engines give seconds."""
    if not length or isinstance(length, str):
        return str(length or "")
    minutes, seconds = divmod(int(length), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
