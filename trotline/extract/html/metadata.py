"""What a page says about itself."""

import re
from html import unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.dates import iso_date
from trotline.extract.document import Metadata
from trotline.extract.html.addresses import absolute, base_of
from trotline.extract.html.characters import one_line
from trotline.extract.html.json_ld import as_list, read_json_ld, things

_MOST_TAGS = 200
_LONGEST_VALUE = 2000
_LONGEST_TITLE = 500
_LONGEST_AUTHOR = 200
_SEPARATOR = re.compile(r" (?:[-|–—·•»/]|::) |\s?[|｜]\s?")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_HOST = re.compile(r"//(?:www\.)?([^/:?#]+)")
_AUTHOR_TAGS = ("author", "citation_author", "article:author", "dc.creator", "parsely-author", "byl")
_DATE_TAGS = (
    *("article:published_time", "datepublished", "citation_publication_date", "citation_date", "date"),
    *("dc.date", "dc.date.issued", "dcterms.created", "pubdate", "publish-date", "parsely-pub-date"),
)
_ASIDES = ("Comment", "Review", "ImageObject", "WebSite", "Organization")


def read_metadata(tree: LexborHTMLParser, url: str) -> Metadata:
    found: dict[str | None, list[LexborNode]] = {}
    for node in tree.css("meta, title, link[rel=canonical i], script[type], h1, time, base"):
        found.setdefault(node.tag, []).append(node)
    tags = _meta_tags(found.get("meta", []))
    json_ld = read_json_ld(
        node.text() for node in found.get("script", []) if "ld+json" in (node.attrs.get("type") or "").lower()
    )
    described = [thing for thing in things(json_ld) if thing.get("@type") not in _ASIDES]
    root = tree.root.attributes if tree.root else {}
    language = root.get("lang") or root.get("xml:lang") or _first(tags, "content-language", "og:locale")
    canonical = next((link.attrs.get("href") for link in found.get("link", [])), "") or tags.get("og:url", "")
    canonical = absolute(canonical, base_of(tree, url) if "base" in found else url)
    return Metadata(
        title=_title(found, tags, described, url),
        author=_author(tree, tags, described, json_ld),
        published=iso_date(_published(found.get("time", []), tags, described)[:80]),
        language=one_line(language).replace("_", "-")[:35],
        canonical=canonical if canonical.startswith("http") and len(canonical) <= _LONGEST_VALUE else "",
        description=_first(tags, "description", "og:description", "twitter:description")
        or _stated(described, "description"),
        tags=tags,
        json_ld=json_ld,
    )


def _meta_tags(nodes: list[LexborNode]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for node in nodes:
        attributes = node.attributes
        if len(tags) >= _MOST_TAGS or not (content := attributes.get("content")):
            continue
        for kind in ("name", "property", "itemprop", "http-equiv"):
            if name := attributes.get(kind):
                name, value = one_line(name[:100]).lower(), one_line(content[:_LONGEST_VALUE])
                if name == "citation_author" and name in tags:
                    tags[name] = f"{tags[name]}; {value}"[:_LONGEST_VALUE]
                tags.setdefault(name, value)
    return tags


def _first(tags: dict[str, str], *names: str) -> str:
    return next((tags[name] for name in names if tags.get(name)), "")


def _stated(described: list[dict[str, Any]], key: str) -> str:
    values = (value for thing in described if (value := thing.get(key)) and isinstance(value, str))
    return one_line(unescape(next(values, "")[:_LONGEST_VALUE]))


def _title(
    found: dict[str | None, list[LexborNode]], tags: dict[str, str], described: list[dict[str, Any]], url: str
) -> str:
    own = next((node.text() for node in found.get("title", []) if not _is_in_drawing(node)), "")
    headings = [one_line(node.text()[:_LONGEST_VALUE]).rstrip("¶# ") for node in found.get("h1", [])[:3]]
    stated = [_first(tags, "og:title", "twitter:title"), _stated(described, "headline")]
    title = next(filter(None, (one_line(own), *stated, *headings)), "")[:_LONGEST_TITLE]
    labels = host[1].split(".") if (host := _HOST.search(url)) else []
    sites = {_key(name) for name in (_first(tags, "og:site_name", "application-name"), *labels[:-1])}
    sites = (sites | {_key("".join(labels)), _key("".join(labels[-2:]))}) - {""}
    headlines = {_key(headline) for headline in (*stated, *headings)} - sites - {""}
    separators = list(_SEPARATOR.finditer(title))
    for separator in reversed(separators):
        if _key(title[: separator.start()]) in headlines:
            return title[: separator.start()]
    if separators and _key(title) not in map(_key, headings):
        if _key(title[separators[-1].end() :]) in sites:
            return title[: separators[-1].start()] or title
        if _key(title[: separators[0].start()]) in sites and _key(title[separators[0].end() :]) in headlines:
            return title[separators[0].end() :]
    return title


def _is_in_drawing(title: LexborNode) -> bool:
    return title.parent is not None and title.parent.tag in ("svg", "symbol", "g", "path")


def _key(name: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", name.lower()).removeprefix("the")


def _author(
    tree: LexborHTMLParser, tags: dict[str, str], described: list[dict[str, Any]], json_ld: list[Any]
) -> str:
    by_id = {thing["@id"]: thing for thing in things(json_ld) if isinstance(thing.get("@id"), str)}
    names: list[Any] = []
    for thing in described:
        for author in as_list(thing.get("author")):
            if isinstance(author, dict):
                author = author.get("name") or by_id.get(str(author.get("@id")), {}).get("name")
            if isinstance(author, str) and _is_name(author):
                names.append(unescape(author))
        if names:
            break
    names = names or [tags[tag] for tag in _AUTHOR_TAGS if _is_name(tags.get(tag, ""))][:1]
    if not names and (byline := tree.css_first("a[rel=author i], [itemprop=author]")):
        name = one_line((byline.css_first("[itemprop=name]") or byline).text())
        names = [name] if len(name) < 60 else []
    return one_line(", ".join(dict.fromkeys(names))).removeprefix("By ").removeprefix("by ")[:_LONGEST_AUTHOR]


def _is_name(text: str) -> bool:
    return bool(text.strip()) and not text.startswith(("http:", "https:", "/"))


def _published(times: list[LexborNode], tags: dict[str, str], described: list[dict[str, Any]]) -> str:
    if stated := _stated(described, "datePublished") or _first(tags, *_DATE_TAGS):
        return stated
    for node in times[:20]:
        attributes = node.attributes
        names = f"{attributes.get('itemprop')} {attributes.get('class')}".lower()
        if "publish" in names or "pubdate" in attributes or len(times) == 1:
            return one_line(attributes.get("datetime") or "")
    return ""
