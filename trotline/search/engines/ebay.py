"""eBay's search page, which comes in three layouts."""

import re
from functools import partial
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import parse_each
from trotline.search.engines.public_page import PublicPage
from trotline.search.markup import attribute_at, text_at
from trotline.search.model import Filter, Hit, Query, Results

_SITES = {
    "us": "com",
    "gb": "co.uk",
    "uk": "co.uk",
    "au": "com.au",
    **{each: each for each in ("at", "ca", "ch", "de", "es", "fr", "ie", "it", "nl", "pl")},
}
_CARDS = "li.s-item, li.s-card, .su-item-card:not(li.s-card *)"
_LOOSE_MATCHES = ".srp-river-answer--REWRITE_START"
_CONDITION = ".SECONDARY_INFO, .s-card__subtitle:last-of-type > :first-child, .su-item-card__subtitle"
_NOT_TITLE = ".clipped, .s-card__new-listing, .s-item__title .LIGHT_HIGHLIGHT"


class Ebay(PublicPage):
    name = "ebay"
    checked_against = "documentation"
    operator = "eBay"
    serves = {"ebay": ("shopping",)}
    rank = 27
    auto = ("shopping",)
    terms = "its terms forbid automated access"
    forbids_automation = True
    description = "Promoted listings cannot be told from the rest."
    challenge_marks = "form#captcha_form, .target-icaptcha-slot"
    empty_marks = ".srp-save-null-search"

    @classmethod
    def ignored(cls, query: Query) -> set[Filter]:
        return query.filters - {"location"} if query.location in _SITES else query.filters

    @classmethod
    def sites_for(cls, query: Query) -> tuple[str, ...]:
        return (_shop(query).removeprefix("https://www."),)

    def request(self, query: Query) -> Request:
        fields = {"_nkw": query.text, "_ipg": 60 if query.num <= 60 else 120, "_pgn": query.page or None}
        return get(f"{_shop(query)}/sch/i.html", fields)

    def is_challenge(self, response: Response, page: LexborHTMLParser) -> bool:
        return (
            urlsplit(response.url).path.startswith("/splashui/")
            or text_at(page, "title").startswith("Pardon Our Interruption")
            or super().is_challenge(response, page)
        )

    def parse(self, query: Query, response: Response) -> Results:
        page = self.read(response)
        if page.css_first(self.empty_marks):
            return Results([])  # any listings below it match fewer words
        for label in page.css(_NOT_TITLE):
            label.remove(recursive=False)
        cards = page.css(f":is({_CARDS}):not({_LOOSE_MATCHES} ~ *):not({_LOOSE_MATCHES} ~ * *)")
        following = str(int(query.page or 1) + 1) if page.css_first("a.pagination__next[href]") else ""
        return self.results(page, parse_each(cards, partial(_hit, _shop(query))), following)


def _shop(query: Query) -> str:
    return f"https://www.ebay.{_SITES.get(query.location, 'com')}"


def _hit(shop: str, card: LexborNode) -> Hit | None:
    title = text_at(card, ".s-item__title, .s-card__title, .su-item-card__title")
    listing = re.search(r"/itm/(?:[^/?]+/)?(\d+)", attribute_at(card, 'a[href*="/itm/"]', "href"))
    if not listing or title in ("", "Shop on eBay"):
        return None
    # A range of prices comes in pieces.
    prices = card.css(".s-item__price, .s-card__price, .su-item-card__price")
    return Hit(
        title=title,
        link=f"{shop}/itm/{listing[1]}",
        price=" ".join(word for piece in prices for word in piece.text().split()),
        condition=text_at(card, _CONDITION).rstrip(" ·"),
        shipping=text_at(card, ".s-item__shipping"),
    )
