"""Google's results page, which only a browser is given."""

import re
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import CHALLENGE_COOLDOWN, Refused, parse_each
from trotline.search.engines.public_page import PublicPage, dated_hit
from trotline.search.links import clean_link
from trotline.search.markup import attribute, text_at
from trotline.search.model import Hit, Query, Results

_SEARCH = "https://www.google.com/search"
_OWN_LINK = re.compile(r"https?://(?:www\.)?google\.[a-z.]+/(?:goto|search|url)\b")
_REMEDY = "Set SERPER_API_KEY for Google's results"
_SAFE = {"strict": "active", "off": "off"}


class GoogleRoute(PublicPage):
    operator = "Google"
    checked_against = "capture"
    challenge_marks = "form#captcha-form"

    def is_challenge(self, response: Response, page: LexborHTMLParser) -> bool:
        url = urlsplit(response.url)
        is_sorry = url.path.startswith("/sorry/") or url.hostname == "sorry.google.com"
        return is_sorry or super().is_challenge(response, page)


class Google(GoogleRoute):
    name = "google"
    serves = {"google": ("web",)}
    needs_browser = True
    rank = 90
    burst = 1
    interval = 3.0
    honours = ("time_range", "language", "location", "safe")
    terms = "its terms and robots.txt forbid automated searches"
    forbids_automation = True
    empty_marks = "#botstuff p[role=heading] em, #topstuff p[role=heading] em"

    def request(self, query: Query) -> Request:
        fields = {
            "q": query.with_sites,
            "hl": query.language or None,
            "gl": query.location or None,
            "tbs": None if query.time_range == "any" else f"qdr:{query.time_range[0]}",
            "safe": _SAFE.get(query.safe or ""),
            "start": query.page or None,
        }
        return get(_SEARCH, fields)

    def parse(self, query: Query, response: Response) -> Results:
        page = self.read(response)
        if urlsplit(response.url).hostname == "consent.google.com":
            raise Refused("Google asked for consent to cookies", _REMEDY, CHALLENGE_COOLDOWN)
        anchors = page.css("#rso a[href]:has(h3):not([data-text-ad] *):not(.related-question-pair *)")
        if not anchors and b"/httpservice/retry/enablejs" in response.body and not page.css_first("#rcnt"):
            raise Refused("Google did not accept the browser", _REMEDY, CHALLENGE_COOLDOWN)
        hits = parse_each(anchors, _hit)
        if not hits and page.css_first('#rso a[href*="/goto?"]'):
            raise Refused("Google hid its results' addresses", _REMEDY, CHALLENGE_COOLDOWN)
        return self.results(page, hits, str(int(query.page or 0) + 10) if page.css_first("#pnnext") else "")


def _hit(anchor: LexborNode) -> Hit | None:
    link = clean_link(urljoin(_SEARCH, attribute(anchor, "href")))
    if link is None or _OWN_LINK.match(link):
        return None
    block = anchor
    while block.parent and "data-snc" not in block.attributes and len(block.parent.css("h3")) == 1:
        block = block.parent
    text = text_at(block, '[data-sncf~="1"], [data-sncf^="1,"]') or text_at(block, "[data-sncf]")
    return dated_hit(text_at(anchor, "h3"), link, text)
