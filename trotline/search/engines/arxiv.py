"""arXiv's search of papers."""

import re
from datetime import UTC, datetime
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from trotline.failures import HttpError
from trotline.fetch.messages import Request, Response, get
from trotline.ranking.languages import without_common_words
from trotline.routes.route import parse_each
from trotline.search.engines.api_values import day_of, joined, since
from trotline.search.markup import xml_root
from trotline.search.model import Hit, Query, Results, SearchRoute

_PAPER_ID = re.compile(r"(?:arxiv:)?(\d{4}\.\d{4,5}(?:v\d+)?)", re.IGNORECASE)
_PHRASE = re.compile(r'"([^"]*)"')
_WORD = re.compile(r"\w+(?:[-.]\w+)*")
_MINUTE = "%Y%m%d%H%M"


class Arxiv(SearchRoute):
    name = "arxiv"
    operator = "arXiv"
    serves = {"arxiv": ("web",)}
    interval = 3.0
    burst = 1
    honours = ("time_range",)
    sites = ("arxiv.org",)
    terms = "An open API: one request every 3 seconds"
    forbids_automation = False
    description = "Papers that hold all the words and quoted phrases, or the paper with that identifier"
    checked_against = "capture"

    def request(self, query: Query) -> Request:
        paper = _PAPER_ID.fullmatch(query.text)
        wanted = {"id_list": paper[1]} if paper else {"search_query": _expression(query)}
        fields = {**wanted, "max_results": query.num, "sortBy": "relevance"}
        return replace(get("https://export.arxiv.org/api/query", fields), spacing=self.interval)

    def parse(self, query: Query, response: Response) -> Results:
        feed = xml_root(response.body)
        if "/api/errors" in feed.findtext("{*}entry/{*}id", ""):
            raise HttpError(
                f"arXiv did not accept the search: {feed.findtext('{*}entry/{*}summary', '')[:160]}"
            )
        hits = parse_each(feed.iterfind("{*}entry"), _hit)
        if not hits and feed.findtext("{*}totalResults") != "0":
            raise self.not_understood()
        return Results(hits)


def _expression(query: Query) -> str:
    """Left alone, arXiv matches any of the words, and reads brackets and colons as syntax."""
    phrases = [" ".join(_WORD.findall(phrase)) for phrase in _PHRASE.findall(query.text)]
    words = _WORD.findall(without_common_words(_PHRASE.sub(" ", query.text), "en"))
    clauses = [f'all:"{each.lower()}"' for each in (*phrases, *words) if each] or ['all:""']
    if start := since(query, _MINUTE):
        clauses.append(f"submittedDate:[{start} TO {datetime.now(UTC):{_MINUTE}}]")
    return " AND ".join(clauses)


def _hit(entry: Element) -> Hit:
    authors = [name.text for name in entry.iterfind("{*}author/{*}name")]
    return Hit(
        title=entry.findtext("{*}title", ""),
        link=entry.findtext("{*}id", "").replace("http://", "https://", 1),
        snippet=" ".join(entry.findtext("{*}summary", "").split()),
        date=day_of(entry.findtext("{*}published")),
        source=joined(*authors) if len(authors) < 3 else f"{authors[0]} et al.",
    )
