"""Eight engines' results, through SerpApi."""

from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from trotline.failures import HttpError
from trotline.fetch.messages import Fields, Request, Response, get
from trotline.routes.route import parse_each
from trotline.search.engines import serpapi_hits as read
from trotline.search.engines.api_route import ApiRoute
from trotline.search.engines.api_values import range_letter
from trotline.search.model import Filter, Hit, Query, Results


class _Api(NamedTuple):
    engine: str
    text_field: str
    page_field: str
    list_name: str
    read: Callable[[dict[str, Any]], Hit]
    honours: tuple[Filter, ...] = ()


_LOCAL: tuple[Filter, ...] = ("language", "location")
_ALL: tuple[Filter, ...] = (*_LOCAL, "time_range", "safe")
_BING_COUNTRIES = "ar au at be br ca cl dk fi fr de hk in id it jp kr my mx nl nz no cn pl pt ph ru sa za es"
_BING_COUNTRIES += " se ch tw tr gb us"
_APIS = {
    ("google", "web"): _Api("google", "q", "start", "organic_results", read.page, _ALL),
    ("google", "images"): _Api("google_images", "q", "ijn", "images_results", read.image, _ALL),
    ("google", "news"): _Api("google", "q", "start", "news_results", read.page, _ALL),
    ("google", "videos"): _Api("google_videos", "q", "start", "video_results", read.video, _ALL),
    ("google", "shopping"): _Api("google_shopping", "q", "start", "shopping_results", read.product, _LOCAL),
    ("google", "places"): _Api("google_maps", "q", "start", "local_results", read.place, _LOCAL),
    ("bing", "web"): _Api("bing", "q", "first", "organic_results", read.page, ("location", "safe")),
    ("duckduckgo", "web"): _Api("duckduckgo", "q", "start", "organic_results", read.page, _ALL[2:]),
    ("baidu", "web"): _Api("baidu", "q", "pn", "organic_results", read.page),
    ("yandex", "web"): _Api("yandex", "text", "p", "organic_results", read.page),
    ("ebay", "shopping"): _Api("ebay", "_nkw", "_pgn", "organic_results", read.product),
    ("amazon", "shopping"): _Api("amazon", "k", "page", "organic_results", read.product),
    ("youtube", "videos"): _Api("youtube", "search_query", "sp", "video_results", read.video, _LOCAL),
}


class SerpApi(ApiRoute):
    name = "serpapi"
    checked_against = "documentation"
    operator = "SerpApi"
    needs = ("SERPAPI_API_KEY|SERPAPI_KEY",)
    auto = ("web", "images", "news", "videos", "shopping", "places")
    serves = {
        "google": auto,
        "bing": ("web",),
        "duckduckgo": ("web",),
        "baidu": ("web",),
        "yandex": ("web",),
        "ebay": ("shopping",),
        "amazon": ("shopping",),
        "youtube": ("videos",),
    }
    rank = 12
    interval = 0.25
    honours = _ALL
    terms = "A paid API that resells engines' pages; each page of results counts as a search"
    forbids_automation = False
    used_up = ("run out", "exhausted")

    @classmethod
    def ignored(cls, query: Query) -> set[Filter]:
        ignored = query.filters.difference(_api(query).honours)
        if query.engine == "bing" and not _bing_country(query):
            ignored |= query.filters & {"location"}
        return ignored

    def request(self, query: Query) -> Request:
        api = _api(query)
        reads_sites = query.type not in ("shopping", "places") and query.engine != "youtube"
        fields = {
            "engine": api.engine,
            api.text_field: query.with_sites if reads_sites else query.text,
            **_options(query, api),
            api.page_field: query.page or None,
            "api_key": self.variables["SERPAPI_API_KEY"],
        }
        return get("https://serpapi.com/search.json", fields)

    def parse(self, query: Query, response: Response) -> Results:
        api, answer = _api(query), response.json()
        if "error" in answer:
            if answer["search_metadata"]["status"] == "Success":  # how it says that nothing matched
                return Results([])
            raise HttpError(f"SerpApi answered: {self.complaint(response)[:160]}", "Try again later")
        items = [answer["place_results"]] if "place_results" in answer else answer[api.list_name]
        hits = parse_each(items, lambda item: None if item.get("sponsored") else api.read(item))
        next_link = (answer.get("serpapi_pagination") or {}).get("next") or ""
        return Results(hits, dict(parse_qsl(urlsplit(next_link).query)).get(api.page_field, ""))


def _api(query: Query) -> _Api:
    """Google's API is used while the engine is still `auto`."""
    return _APIS.get((query.engine, query.type)) or _APIS["google", query.type]


def _bing_country(query: Query) -> str | None:
    return query.location if query.location in _BING_COUNTRIES.split() else None


def _google_language(query: Query) -> str | None:
    own_names = {"zh": "zh-tw" if query.location in ("tw", "hk") else "zh-cn", "nb": "no", "he": "iw"}
    return own_names.get(query.language, query.language) or None


def _options(query: Query, api: _Api) -> Fields:
    if query.engine == "bing":
        return {"cc": _bing_country(query), "safeSearch": query.safe}
    if query.engine == "duckduckgo":
        safe = query.safe and {"strict": 1, "moderate": -1, "off": -2}[query.safe]
        return {"df": range_letter(query), "safe": safe}
    options: dict[str, str | None] = {}
    if "language" in api.honours:
        options |= {"hl": _google_language(query), "gl": query.location or None}
    if "safe" in api.honours:
        safe_mode = {"strict": "active", "off": "off"}.get(query.safe or "")  # moderate is Google's default
        options |= {"tbs": range_letter(query, "qdr:"), "safe": safe_mode}
    return options | {"news": {"tbm": "nws"}, "places": {"type": "search"}}.get(query.type, {})
