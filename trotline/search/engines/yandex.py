"""Yandex's site search, which needs no scripts, its ordinary page in the browser, and its images."""

import json
from typing import Any
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.fetch.messages import Fields, Request, Response, get
from trotline.routes.route import parse_each
from trotline.search.engines.public_page import PublicPage, dated_hit
from trotline.search.markup import attribute, attribute_at, plain, text_at
from trotline.search.model import Filter, Hit, Query, Results

_LANGUAGES = ("be", "de", "en", "fr", "id", "kk", "ru", "tr", "tt", "uk")
_TITLE = "a.OrganicTitle-Link, a.b-serp-item__title-link"
_AD_LABELS = ("Реклама", "Промо", "Ad", "Advertisement", "Promo", "Reklam")


class _YandexPage(PublicPage):
    operator = "Yandex"
    rank = 40
    terms = "its terms and robots.txt forbid automated searches"
    forbids_automation = True
    challenge_marks = ".CheckboxCaptcha, .AdvancedCaptcha"
    empty_marks = ".EmptySearchResults"

    def is_challenge(self, response: Response, page: LexborHTMLParser) -> bool:
        return (
            response.headers.get("x-yandex-captcha") == "captcha"
            or urlsplit(response.url).path.startswith("/showcaptcha")
            or super().is_challenge(response, page)
        )

    def parse(self, query: Query, response: Response) -> Results:
        page = self.read(response)
        hits = parse_each(page.css("li.serp-item, li.b-serp-item"), _hit)
        has_more = page.css_first(".Pager-Item_type_next, .b-pager__next")
        return self.results(page, hits, str(int(query.page or 0) + 1) if has_more else "")


class Yandex(_YandexPage):
    name = "yandex"
    checked_against = "documentation"
    serves = {"yandex": ("web",)}

    @classmethod
    def ignored(cls, query: Query) -> set[Filter]:
        return query.filters - {"language"} if query.language in _LANGUAGES else query.filters

    def request(self, query: Query) -> Request:
        fields: Fields = {
            "text": _text(query),
            "web": 1,
            "frame": 1,
            "searchid": 1000000,  # a number is required, though `web` searches beyond any one site
            "lang": query.language if query.language in _LANGUAGES else None,
            "p": query.page or None,
        }
        return get("https://yandex.com/search/site/", fields)


class YandexBrowser(_YandexPage):
    name = "yandex-browser"
    serves = {"yandex": ("web",)}
    needs_browser = True
    rank = 90
    checked_against = "capture"

    def request(self, query: Query) -> Request:
        return get("https://yandex.com/search/", {"text": _text(query), "p": query.page or None})


class YandexImages(_YandexPage):
    name = "yandex-images"
    checked_against = "documentation"
    serves = {"yandex": ("images",)}

    def request(self, query: Query) -> Request:
        return get("https://yandex.com/images/search", {"text": _text(query), "p": query.page or None})

    def parse(self, query: Query, response: Response) -> Results:
        page = self.read(response)
        holder = page.css_first('[data-state*="serpList"]')
        if not holder:
            return self.results(page, [])
        items = json.loads(attribute(holder, "data-state"))["initialState"]["serpList"]["items"]["entities"]
        hits = parse_each(items.values(), _image_hit)
        return Results(hits, str(int(query.page or 0) + 1) if hits else "")


def _text(query: Query) -> str:
    """Yandex writes OR as a bar."""
    sites = " | ".join(f"site:{domain}" for domain in query.include_domains)
    return f"{query.text} ({sites})" if sites else query.text


def _hit(block: LexborNode) -> Hit | None:
    if any(label.text(strip=True) in _AD_LABELS for label in block.css("[class*=Adv]")):
        return None
    text = text_at(block, ".OrganicTextContentSpan, .b-serp-item__text")
    return dated_hit(text_at(block, _TITLE), attribute_at(block, _TITLE, "href"), text)


def _image_hit(item: dict[str, Any]) -> Hit:
    viewer = item["viewerData"]
    copies = viewer.get("dups", []) + viewer.get("preview", []) or [viewer["thumb"]]
    largest = max(copies, key=lambda copy: copy["w"] * copy["h"])
    page = item.get("snippet") or viewer["snippet"]
    return Hit(
        title=plain(page.get("title")),
        link=page["url"],
        image=largest["url"],
        dimensions=f"{largest['w']}x{largest['h']}",
    )
