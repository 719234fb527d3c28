"""Bing's public pages for the web, images and videos."""

import json
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.fetch.messages import Fields, Request, Response, get
from trotline.routes.route import parse_each
from trotline.search.engines.public_page import PublicPage, dated_hit
from trotline.search.markup import attribute, attribute_at, text_at
from trotline.search.model import DAYS, Filter, Hit, Query, Results

_JUNK_COUNTRIES = ("us", "cn", "ru")  # naming these draws results about something else
_AGES = {"day": 'ex1:"ez1"', "week": 'ex1:"ez2"', "month": 'ex1:"ez3"'}
_HIGHLIGHTS = re.compile("[\ue000\ue001]")
_BATCH = 35


class BingRoute(PublicPage):
    operator = "Microsoft Bing"
    honours = ("time_range", "language", "location", "safe")
    terms = "robots.txt disallows its search pages"
    forbids_automation = True
    challenge_marks = "div.captcha, #turnstile-widget"
    empty_marks = ".b_no"

    def fields(self, query: Query) -> Fields:
        market = f"{query.language}-{query.location.upper()}" if query.language and query.location else None
        return {
            "q": query.with_sites,
            "adlt": query.safe,
            "setlang": query.language or None,
            "cc": query.location or None,
            "mkt": market,
        }


class Bing(BingRoute):
    name = "bing"
    serves = {"bing": ("web",)}
    rank = 40
    description = "Suspected robots get results about something else, which are detected and refused."
    checked_against = "capture"

    @classmethod
    def ignored(cls, query: Query) -> set[Filter]:
        ignored: dict[Filter, bool] = {
            "time_range": query.time_range == "year",
            "location": query.location in _JUNK_COUNTRIES,
        }
        return {name for name in query.filters if ignored.get(name)}

    def request(self, query: Query) -> Request:
        fields = {
            **self.fields(query),
            "mkt": None,
            "cc": None if query.location in _JUNK_COUNTRIES else query.location or None,
            "filters": _AGES.get(query.time_range),
            "first": query.page or None,
        }
        return get("https://www.bing.com/search", fields)

    def parse(self, query: Query, response: Response) -> Results:
        page = self.read(response)
        for icon in page.css(".algoSlug_icon"):
            icon.decompose()
        first = re.search(r"[?&]first=(\d+)", attribute_at(page, "a.sb_pagN", "href"))
        # Under "no results" it may list results for some other query.
        blocks = [] if page.css_first("#b_results > li.b_no") else page.css("li.b_algo:not(.b_ad *)")
        return self.results(page, parse_each(blocks, _web_hit), first[1] if first else "")


class _Media(BingRoute):
    rank = 26

    def batch(self, query: Query, page: LexborHTMLParser, hits: list[Hit]) -> Results:
        if query.page and not hits:
            return Results([])  # nothing marks the last batch
        return self.results(page, hits, str(int(query.page or 1) + _BATCH))

    def fields(self, query: Query) -> Fields:
        return {**super().fields(query), "first": query.page or 1, "count": _BATCH}


class BingImages(_Media):
    name = "bing-images"
    checked_against = "documentation"
    serves = {"bing": ("images",)}
    auto = ("images",)

    def request(self, query: Query) -> Request:
        fields = {**self.fields(query), "async": 1, "qft": _newer_than("filterui:age-lt", query)}
        return get("https://www.bing.com/images/async", fields)

    def parse(self, query: Query, response: Response) -> Results:
        page = self.read(response)
        return self.batch(query, page, parse_each(page.css("a.iusc[m]"), _image_hit))


class BingVideos(_Media):
    name = "bing-videos"
    checked_against = "documentation"
    serves = {"bing": ("videos",)}
    rank = 27
    auto = ("videos",)

    def request(self, query: Query) -> Request:
        age = _newer_than(" filterui:videoage-lt", query)
        fields = {**self.fields(query), "async": "content", "qft": age, "form": age and "VRFLTR"}
        return get("https://www.bing.com/videos/asyncv2", fields)

    def parse(self, query: Query, response: Response) -> Results:
        page = self.read(response)
        return self.batch(query, page, parse_each(page.css("div.vrhdata[vrhm]"), _video_hit))


def _newer_than(prefix: str, query: Query) -> str | None:
    return f"{prefix}{DAYS[query.time_range] * 1440}" if query.time_range in DAYS else None


def _web_hit(block: LexborNode) -> Hit | None:
    text = text_at(block, ".b_caption p") or text_at(block, "p")
    return dated_hit(text_at(block, "h2"), attribute_at(block, "h2 a, a:has(h2)", "href"), text)


def _image_hit(tile: LexborNode) -> Hit:
    item = json.loads(attribute(tile, "m"))
    return Hit(
        title=_HIGHLIGHTS.sub("", item.get("t") or ""),
        link=item["purl"],
        image=item["murl"],
        thumbnail=item.get("turl") or "",
    )


def _video_hit(tile: LexborNode) -> Hit:
    item = json.loads(attribute(tile, "vrhm"))
    return Hit(title=_HIGHLIGHTS.sub("", item["vt"]), link=item["murl"], duration=item.get("du") or "")
