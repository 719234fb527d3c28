"""DuckDuckGo's page for browsers without scripts."""

import re
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.fetch.messages import Request, Response, post_form
from trotline.routes.route import parse_each
from trotline.search.engines.public_page import PublicPage
from trotline.search.markup import attribute, attribute_at, text_at
from trotline.search.model import Filter, Hit, Query, Results

_BANG = re.compile(r"(?<!\S)(!\S+)")  # unquoted, it redirects to another site
_REGIONS = (
    "us-en us-es uk-en ar-es at-de au-en be-nl be-fr bg-bg br-pt ca-en ca-fr ch-de ch-fr cl-es cn-zh co-es "
    "cz-cs de-de dk-da ee-et es-es fi-fi fr-fr gr-el hr-hr hu-hu id-en ie-en il-en in-en it-it jp-jp kr-kr "
    "lt-lt lv-lv mx-es my-en nl-nl no-no nz-en pe-es ph-en pl-pl pt-pt ro-ro ru-ru se-sv sg-en sk-sk th-en "
    "tr-tr ua-uk vn-en za-en"
)
SAFE = {"strict": "1", "moderate": "-1", "off": "-2"}


class DuckDuckGoRoute(PublicPage):
    operator = "DuckDuckGo"
    burst = 1
    honours = ("time_range", "safe")
    challenge_marks = "form#challenge-form"
    empty_marks = ".no-results"

    @classmethod
    def ignored(cls, query: Query) -> set[Filter]:
        """DuckDuckGo takes a country and a language only as one of its regions."""
        country, _, language = region(query).partition("-")
        ignored = super().ignored(query)
        if country != "wt":
            ignored.discard("location")
        if language == query.language:
            ignored.discard("language")
        return ignored

    def is_challenge(self, response: Response, page: LexborHTMLParser) -> bool:
        return response.status == 202 or super().is_challenge(response, page)


class DuckDuckGo(DuckDuckGoRoute):
    name = "duckduckgo"
    serves = {"duckduckgo": ("web",)}
    rank = 34
    auto = ("web",)
    terms = "robots.txt allows it; suspected robots get a challenge"
    forbids_automation = False
    checked_against = "capture"

    def request(self, query: Query) -> Request:
        form = {
            "q": search_text(query),
            "kl": region(query),
            "df": None if query.time_range == "any" else query.time_range[0],
            "kp": SAFE.get(query.safe or ""),
            **(dict(parse_qsl(query.page, keep_blank_values=True)) or {"b": ""}),
        }
        return post_form(
            "https://html.duckduckgo.com/html/", form, headers={"Referer": "https://html.duckduckgo.com/"}
        )

    def parse(self, query: Query, response: Response) -> Results:
        page = self.read(response)
        hits = parse_each(page.css("div.web-result:not(.result--ad):not(.result--no-result)"), _hit)
        fields = page.css(".nav-link form:has(input[type=submit][value^=Next]) input[name]")
        return self.results(
            page, hits, urlencode({attribute(each, "name"): attribute(each, "value") for each in fields})
        )


def search_text(query: Query) -> str:
    return _BANG.sub(r"'\1'", query.with_sites)


def region(query: Query) -> str:
    country = "uk" if query.location == "gb" else query.location
    regions = [each for each in _REGIONS.split() if each[:2] == country]
    return min(regions, key=lambda each: each[3:] != query.language, default="wt-wt")


def _hit(result: LexborNode) -> Hit | None:
    link = attribute_at(result, "a.result__a", "href")
    if link.startswith(("//duckduckgo.com/l/", "https://duckduckgo.com/l/", "/l/")):
        link = parse_qs(urlsplit(link).query)["uddg"][0]
    if not link or link.startswith("https://duckduckgo.com/y.js"):
        return None
    date = re.search(r"(\d{4}-\d\d-\d\d)T", text_at(result, ".result__extras__url > span:last-child"))
    return Hit(
        title=text_at(result, "a.result__a"),
        link=link,
        snippet=text_at(result, ".result__snippet"),
        date=date[1] if date else "",
    )
