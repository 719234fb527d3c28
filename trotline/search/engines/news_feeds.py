"""Bing's and Google's news searches as RSS."""

import time
from xml.etree.ElementTree import ParseError, fromstring

from trotline.fetch.messages import Request, Response, get, parse_http_date
from trotline.routes.route import parse_each
from trotline.search.domains import permits
from trotline.search.engines.bing import BingRoute
from trotline.search.engines.google import GoogleRoute
from trotline.search.engines.public_page import PublicPage, day_of
from trotline.search.markup import plain
from trotline.search.model import DAYS, Hit, Query, Results

Item = dict[str, str]

_TERMS = "the feed forbids any use but in a personal, non-commercial feed reader"
_BING_INTERVALS = {"day": 'interval="7"', "week": 'interval="8"', "month": 'interval="9"'}


class BingNews(BingRoute):
    name = "bing-news"
    checked_against = "documentation"
    serves = {"bing": ("news",)}
    rank = 26
    auto = ("news",)
    terms = _TERMS
    forbids_automation = True

    def request(self, query: Query) -> Request:
        fields = {
            **self.fields(query),
            "format": "RSS",
            "qft": _BING_INTERVALS.get(query.time_range),
            "first": query.page or None,
        }
        return get("https://www.bing.com/news/search", fields)

    def parse(self, query: Query, response: Response) -> Results:
        items = _items(self, response)
        since = time.time() - DAYS[query.time_range] * 86400 if query.time_range in DAYS else None

        def hit(item: Item) -> Hit | None:
            published = parse_http_date(item.get("pubdate", ""))
            if since and (published or 0) < since:
                return None
            return Hit(
                title=item["title"],
                link=item["link"],
                snippet=plain(item.get("description")),
                source=item.get("source", ""),
                date=day_of(published),
            )

        hits = parse_each(items, hit)
        if items and not hits:
            return Results([], notes=(f"Bing News listed only stories more than a {query.time_range} old.",))
        return Results(hits, str(int(query.page or 1) + len(items)) if len(items) >= 10 else "")


class GoogleNews(GoogleRoute):
    name = "google-news"
    serves = {"google": ("news",)}
    rank = 27
    auto = ("news",)
    honours = ("time_range", "language", "location")
    terms = _TERMS
    forbids_automation = True
    description = "Its links lead to Google News rather than to the publisher, and it has no snippets."

    @classmethod
    def declines(cls, query: Query) -> str:
        reason = "its links are Google's own, so it cannot keep to the domains asked for"
        return reason if query.include_domains else ""

    def request(self, query: Query) -> Request:
        language, country = query.language or "en", (query.location or "us").upper()
        age = f" when:{DAYS[query.time_range]}d" if query.time_range in DAYS else ""
        fields = {
            "q": query.with_sites + age,
            "hl": f"{language}-{country}",
            "gl": country,
            "ceid": f"{country}:{language}",
        }
        return get("https://news.google.com/rss/search", fields)

    def parse(self, query: Query, response: Response) -> Results:
        def hit(item: Item) -> Hit | None:
            if not permits(query, item.get("source_url", "")):
                return None
            source = item.get("source", "")
            return Hit(
                title=item["title"].removesuffix(f" - {source}"),
                link=item["link"].removesuffix("?oc=5"),
                source=source,
                date=day_of(parse_http_date(item.get("pubdate", ""))),
            )

        hits = parse_each(_items(self, response), hit)
        note = "These links lead to Google News, which forwards a browser to the publisher."
        return Results(hits, notes=(note,) if hits else ())


def _items(route: PublicPage, response: Response) -> list[Item]:
    """Fields go by their local names in lower case, since Bing's namespace changes with the query."""
    try:
        channel = fromstring(response.body).find("channel")
    except ParseError:
        channel = None
    if channel is None:
        route.read(response)
        raise route.not_understood()
    return [
        {field.tag.rpartition("}")[2].lower(): field.text or "" for field in item}
        | {"source_url": next((source.get("url", "") for source in item.findall("source")), "")}
        for item in channel.findall("item")
    ]
