"""Brave Search's public pages."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import parse_each
from trotline.search.engines.public_page import PublicPage, dated_hit
from trotline.search.markup import attribute_at, text_at
from trotline.search.model import Hit, Query, Results

_LAST_PAGE = 9


class _BravePage(PublicPage):
    operator = "Brave"
    rank = 40
    burst = 1
    interval = 3.0
    terms = "robots.txt disallows its search pages; it soon limits robots"
    forbids_automation = True
    empty_marks = "#bad-results-info-banner"

    def is_challenge(self, response: Response, page: LexborHTMLParser) -> bool:
        return response.status == 429 and b"captcha" in response.body.lower()

    def headers(self, query: Query) -> dict[str, str]:
        choices = f"safesearch={query.safe or 'moderate'}; country={query.location or 'all'}"
        return {"Cookie": f"{choices}; useLocation=0; summarizer=0"}


class Brave(_BravePage):
    name = "brave"
    serves = {"brave": ("web",)}
    honours = ("time_range", "location", "safe")
    checked_against = "capture"

    def request(self, query: Query) -> Request:
        fields = {
            "q": query.with_sites,
            "source": "web",
            "offset": query.page or None,
            "tf": None if query.time_range == "any" else f"p{query.time_range[0]}",
        }
        return get("https://search.brave.com/search", fields, headers=self.headers(query))

    def parse(self, query: Query, response: Response) -> Results:
        page, following = self.read(response), int(query.page or 0) + 1
        has_more = following <= _LAST_PAGE and page.css_first(f'a[href*="offset={following}"]')
        hits = parse_each(page.css("div[data-type=web]"), _hit)
        return self.results(page, hits, str(following) if has_more else "")


class BraveNews(_BravePage):
    name = "brave-news"
    checked_against = "documentation"
    serves = {"brave": ("news",)}
    honours = ("location", "safe")

    def request(self, query: Query) -> Request:
        fields = {"q": query.with_sites, "source": "web"}
        return get("https://search.brave.com/news", fields, headers=self.headers(query))

    def parse(self, query: Query, response: Response) -> Results:
        page = self.read(response)
        return self.results(page, parse_each(page.css("div[data-type=news]"), _hit))


def _hit(block: LexborNode) -> Hit | None:
    """An advertisement's link is relative, so it is left out."""
    return dated_hit(
        text_at(block, ".search-snippet-title, .snippet-title, .title"),
        attribute_at(block, "a[href]", "href"),
        text_at(block, ".generic-snippet .content") or text_at(block, ".description, .desc, .content"),
    )
