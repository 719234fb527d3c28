"""Baidu's results as JSON, and as its ordinary page."""

import json
import time
from html import unescape
from typing import Any, ClassVar
from urllib.parse import urlsplit

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.fetch.messages import Fields, Request, Response, get
from trotline.routes.route import Refused, parse_each
from trotline.search.engines.public_page import PublicPage, dated_hit, day_of
from trotline.search.markup import attribute, attribute_at, text_at
from trotline.search.model import DAYS, Hit, Query, Results

_PAGE_SIZE = 10
_BLOCKS = "#content_left .c-container:is(.result, [tpl=bk_polysemy]):not(:has([data-tuiguang]))"


class _BaiduRoute(PublicPage):
    operator = "Baidu"
    serves = {"baidu": ("web",)}
    honours = ("time_range",)
    terms = "its terms forbid automated searches"
    forbids_automation = True
    empty_marks = ".nors, .content_none"
    template: ClassVar[str | None] = None

    def request(self, query: Query) -> Request:
        now, days = int(time.time()), DAYS.get(query.time_range)
        fields: Fields = {
            "wd": query.with_sites,
            "ie": "utf-8",
            "rn": _PAGE_SIZE,
            "pn": query.page or 0,
            "tn": self.template,
            "gpc": days and f"stf={now - days * 86400},{now}|stftype=1",
        }
        return replace(get("https://www.baidu.com/s", fields), follow_redirects=False)

    def is_challenge(self, response: Response, page: LexborHTMLParser) -> bool:
        target = urlsplit(response.headers.get("location", "")).hostname
        return target == "wappass.baidu.com" or text_at(page, "title") == "百度安全验证"

    def parse(self, query: Query, response: Response) -> Results:
        following = str(int(query.page or 0) + _PAGE_SIZE)
        if not response.body.lstrip().startswith(b"{"):
            page = self.read(response)
            has_more = page.css_first("#page a.n:last-of-type")
            return self.results(page, parse_each(page.css(_BLOCKS), _page_hit), following if has_more else "")
        answer = json.loads(response.text, strict=False)  # its strings hold control characters
        if answer.get("antiFlag") == 1:
            raise Refused("Baidu took us for a robot")
        entries = [entry for entry in answer["feed"]["entry"] if entry]  # the list ends with an empty one
        hits = parse_each(entries, _entry_hit)
        return Results(hits, following if hits else "")


class Baidu(_BaiduRoute):
    name = "baidu"
    checked_against = "documentation"
    rank = 40
    template = "json"


class BaiduPage(_BaiduRoute):
    name = "baidu-page"
    rank = 41
    checked_against = "capture"


def _entry_hit(entry: dict[str, Any]) -> Hit:
    return Hit(
        title=unescape(entry["title"]),
        link=entry["url"],
        snippet=unescape(entry.get("abs") or ""),
        date=day_of(entry.get("time")),
    )


def _page_hit(block: LexborNode) -> Hit | None:
    """`mu` is the real address. The title's link is an opaque redirect, but it does lead there."""
    link = attribute(block, "mu") or attribute_at(block, "h3 a", "href")
    return dated_hit(text_at(block, "h3"), link, text_at(block, "[data-module=abstract], .c-abstract"))
