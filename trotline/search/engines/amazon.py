"""Amazon's search page, in the marketplace of the query's location."""

import re
from functools import partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import Refused, parse_each
from trotline.search.engines.public_page import PublicPage
from trotline.search.markup import attribute, attribute_at, text_at, whole_number
from trotline.search.model import Filter, Hit, Query, Results

_MARKETPLACES = {
    "us": "com",
    "gb": "co.uk",
    "uk": "co.uk",
    "jp": "co.jp",
    "za": "co.za",
    "at": "de",
    **{each: f"com.{each}" for each in ("au", "be", "br", "mx", "tr")},
    **{each: each for each in ("ae", "ca", "de", "eg", "es", "fr", "ie", "in", "it")},
    **{each: each for each in ("nl", "pl", "sa", "se", "sg")},
}
_SPONSORED = '.AdHolder, .puis-sponsored-label-text, a[href*="/sspa/click"]'


class Amazon(PublicPage):
    name = "amazon"
    operator = "Amazon"
    serves = {"amazon": ("shopping",)}
    rank = 26
    auto = ("shopping",)
    terms = "its conditions of use forbid robots"
    forbids_automation = True
    description = "Prices may be in the currency of the country that the request comes from."
    checked_against = "capture"
    challenge_marks = 'form[action*="validateCaptcha"], meta[content*="bm-verify"]'
    empty_marks = '[class*="messages-no-results"], [data-csa-c-content-id$="messages-no-results"]'

    @classmethod
    def ignored(cls, query: Query) -> set[Filter]:
        return query.filters - {"location"} if query.location in _MARKETPLACES else query.filters

    @classmethod
    def sites_for(cls, query: Query) -> tuple[str, ...]:
        return (_shop(query).removeprefix("https://www."),)

    def request(self, query: Query) -> Request:
        return get(f"{_shop(query)}/s", {"k": query.text, "page": query.page or None})

    def check(self, response: Response) -> None:
        if response.status == 503:
            self.read(response)
            raise Refused("Amazon answered HTTP 503, as it does to suspected robots")
        super().check(response)

    def is_challenge(self, response: Response, page: LexborHTMLParser) -> bool:
        is_interstitial = len(response.body) < 10_000 and b"bm-verify" in response.body
        return is_interstitial or super().is_challenge(response, page)

    def parse(self, query: Query, response: Response) -> Results:
        page = self.read(response)
        cards = page.css("div[data-component-type=s-search-result]")
        organic = [card for card in cards if not card.css_first(_SPONSORED)]
        if page.css_first(self.empty_marks) or (cards and not organic):
            return Results([])  # what is left is advertisements, or the results of another query
        following = str(int(query.page or 1) + 1) if page.css_first("a.s-pagination-next") else ""
        return self.results(page, parse_each(organic, partial(_hit, _shop(query))), following)


def _shop(query: Query) -> str:
    return f"https://www.amazon.{_MARKETPLACES.get(query.location, 'com')}"


def _hit(shop: str, card: LexborNode) -> Hit | None:
    asin = attribute(card, "data-asin")
    # Where there are two headings, the first is the brand.
    title = " ".join(word for each in card.css("[data-cy=title-recipe] h2") for word in each.text().split())
    if not asin or not title:
        return None
    rating = re.search(r"\d[.,]\d", text_at(card, ".a-icon-alt"))
    reviews = attribute_at(card, '[data-cy=reviews-block] a[aria-label][href*="/dp/"]', "aria-label")
    return Hit(
        title=title,
        link=f"{shop}/dp/{asin}",
        asin=asin,
        price=text_at(card, ".a-price:not(.a-text-price) .a-offscreen"),
        rating=float(rating[0].replace(",", ".")) if rating else None,
        reviews=whole_number(reviews),
        prime=True if card.css_first(".a-icon-prime") else None,
    )
