"""The addresses that a sitemap, a feed, an llms.txt or a page gives. It runs in a worker."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import unescape
from urllib.parse import unquote, urljoin

import msgspec

from trotline.failures import TooLarge, UnsupportedType
from trotline.fetch.actions import Verdict
from trotline.fetch.messages import Response
from trotline.ranking.terms import terms
from trotline.sites.addresses import LONGEST_PATH, Site

_LARGEST_SITEMAP = 50 << 20
"""The protocol's own limit."""
MOST_ADDRESSES = 200_000
"""The index keeps so many of one host, and says when there are more."""
# Patterns, since sitemaps are often not well formed, and an XML parser would give nothing of those.
_ITEM = re.compile(r"<(?:\w{1,20}:)?(url|sitemap)[\s>]")
_FEED = re.compile(r"<(?:rss|feed|rdf:RDF)[\s>]")
_POST = re.compile(r"<(?:item|entry)[\s>]")
_FIELD = r"<(?:(?!image|video)\w{{1,20}}:)?{}>\s*(?:<!\[CDATA\[)?([^<]*?)(?:\]\]>)?\s*<"
_LOCATION, _CHANGED = re.compile(_FIELD.format("loc")), re.compile(_FIELD.format("lastmod"))
_RSS_LINK, _ATOM_LINK = re.compile(_FIELD.format("link")), re.compile(r"<link\s[^<>]*>")
_ATTRIBUTE = re.compile(r"""\s(rel|href)\s*=\s*["']([^"']*)""")
_ADDRESS = re.compile(r"https?://[^\s<>\"`]+")


class Lead(msgspec.Struct, frozen=True, array_like=True):
    """An address that is still to be read."""

    path: str
    text: str = ""
    """Of the link to it."""
    words: str = ""
    """The terms of its path and its text, by which a query picks it."""
    lastmod: str = ""
    is_feed: bool = False
    """A page announces it as one."""
    caution: Verdict = ""
    """The link to it seems to do this, so a crawl that is signed in leaves it."""


class Listing(msgspec.Struct, frozen=True):
    leads: list[Lead]
    sitemaps: list[str] = []


@lru_cache(maxsize=4096)
def lead(path: str, text: str = "", about: str = "", lastmod: str = "") -> Lead:
    text = " ".join(text.split())[:150]
    return Lead(path, text, " ".join(lead_terms(f"{unquote(path)} {text} {about}")), lastmod[:40])


def without_text(leads: list[Lead]) -> list[Lead]:
    return [
        msgspec.structs.replace(lead(each.path), is_feed=each.is_feed, caution=each.caution) for each in leads
    ]


def lead_terms(text: str) -> list[str]:
    return list(dict.fromkeys(terms(text)))


def leads_to(links: Iterable[tuple[str, str]], site: Site) -> list[Lead]:
    texts: dict[str, str] = {}
    for url, text in links:
        if len(texts) < MOST_ADDRESSES and (path := _page_path(site, url)):
            texts[path] = max(texts.get(path, ""), text.strip(), key=len)
    return [lead(path, text) for path, text in texts.items()]


@lru_cache(maxsize=4096)
def _page_path(site: Site, url: str) -> str | None:
    return path if (path := site.path_of(url)) and len(path) <= LONGEST_PATH else None


def guessed_listings(site: Site, has_sitemap: bool) -> list[str]:
    names = ("sitemap.xml", "llms.txt")
    return [*(str(site) + name for name in names), *(f"{site.origin}/{name}" for name in names[has_sitemap:])]


def read_listing(response: Response, site: Site) -> Listing:
    """A sitemap in XML, gzip or plain text, an index of them, a feed, or an llms.txt."""
    text = _unzipped(response).text
    if re.match(r"(?i)\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", text):
        return Listing([])  # Some sites answer every address with their front page.
    leads, sitemaps = dict[str, Lead](), []
    for kind, address, name, about, lastmod in _items(text):
        try:
            url = urljoin(response.url, address)
        except ValueError:
            continue
        path = site.path_of(url)
        if kind == "sitemap":
            sitemaps.append(site.origin + path if path else url)
        elif path and site.holds(path) and len(path) <= LONGEST_PATH and len(leads) < MOST_ADDRESSES:
            leads[path] = lead(path, name, about, lastmod)
    return Listing(list(leads.values()), sitemaps[:MOST_ADDRESSES])


def posts_in(text: str) -> list[str]:
    """Gives the addresses of the items of an RSS or Atom feed, and none for any other text."""
    if not (_begins_with_tag(text) and _FEED.search(text[:2000])):
        return []
    addresses = []
    for post in _POST.split(text)[1:]:
        links = (dict(_ATTRIBUTE.findall(tag)) for tag in _ATOM_LINK.findall(post))
        own = [link.get("href", "") for link in links if link.get("rel", "alternate") == "alternate"]
        addresses += [*filter(None, own), *_RSS_LINK.findall(post)][:1]
    return [unescape(address).strip() for address in addresses]


def _begins_with_tag(text: str) -> bool:
    return text[:1000].lstrip("\ufeff \t\r\n").startswith("<")


def _items(text: str) -> Iterator[tuple[str, str, str, str, str]]:
    """An llms.txt may speak of XML's tags, and may begin with a tag of its own."""
    from trotline.extract.markdown import links_in

    if posts := posts_in(text):  # A feed's dates say when a post came out, not when it last changed.
        yield from (("url", address, "", "", "") for address in posts)
    elif _begins_with_tag(text) and (mapped := list(_mapped(text))):
        yield from mapped
    else:
        for line in (line.strip() for line in text.splitlines() if "](" not in line):
            found = _ADDRESS.findall(line)
            yield from (("url", url if url == line else url.rstrip(".,;:)"), "", "", "") for url in found)
        yield from (("url", address, name, about, "") for address, name, about in links_in(text))


def _mapped(text: str) -> Iterator[tuple[str, str, str, str, str]]:
    parts = _ITEM.split(text)
    for kind, item in zip(parts[1::2], parts[2::2], strict=True):
        if location := _LOCATION.search(item[:5000]):
            changed = _CHANGED.search(item[:5000])
            yield kind, unescape(location[1]).strip(), "", "", changed[1] if changed else ""


def _unzipped(response: Response) -> Response:
    if not response.body.startswith(b"\x1f\x8b"):
        return response
    try:
        body = zlib.decompressobj(31).decompress(response.body, _LARGEST_SITEMAP + 1)
    except zlib.error:
        raise UnsupportedType("a sitemap is damaged", "Tell the site's owner") from None
    if len(body) > _LARGEST_SITEMAP:
        raise TooLarge("a sitemap unpacks to more than 50 MiB", "Tell the site's owner")
    return Response(response.url, response.status, {}, body)
