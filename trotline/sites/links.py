"""The links of a page that a crawler may follow. It runs in a worker."""

import re
from functools import lru_cache
from urllib.parse import unquote

from msgspec.structs import replace

from trotline.fetch.actions import Verdict, by_words
from trotline.fetch.messages import Response
from trotline.fetch.urls import route_in
from trotline.sites import cautions
from trotline.sites.addresses import Site
from trotline.sites.discovery import Lead, leads_to, posts_in

_SECTION = re.compile(r"\?\w+=([^&]+)$")
_FEEDS = "link[rel~=alternate i][href]:is([type*=rss i], [type*=atom i])"


def links_of(response: Response, site: Site) -> tuple[list[Lead], bool]:
    """Gives them in the page's order, and says whether it lets robots keep its text."""
    from trotline.extract.html.addresses import absolute, base_of
    from trotline.extract.html.parsing import parse, tamed

    orders = re.sub(r"(?i)\b(?!trotline)[\w-]+bot\s*:[^\n]*", "", response.headers.get("x-robots-tag", ""))
    links: list[tuple[str, str]] = []
    feeds: list[Lead] = []
    judged: list[tuple[str, Verdict, bool]] = []
    content_type = response.headers.get("content-type", "")
    is_markup = "html" in content_type or response.body[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    if is_markup and (posts := posts_in(response.text)):
        links = [(absolute(address, response.url), "") for address in posts]
    elif is_markup:
        tree = parse(tamed(response.text))
        base = base_of(tree, response.url)
        folder = absolute(".", base)
        orders += " ".join(f" {tag.attrs.get('content')}" for tag in tree.css("meta[name=robots i]"))
        feeds = leads_to(
            ((absolute(tag.attrs.get("href") or "", base), "") for tag in tree.css(_FEEDS)), site
        )
        wanted = (
            "" if response.is_signed else ":not([rel~=nofollow])"
        )  # Signed in, they are left and counted.
        nodes = tree.css(f":is(a, area, link[rel=next])[href]{wanted}, frame[src]")
        # The site's order is that of its menus, though a link to the next page or a mention may precede them.
        later = {node.mem_id for node in tree.css("[rel=next], [rel=prev], [accesskey], p a:not(li a)")}
        targets = None
        for node in sorted(nodes, key=lambda node: node.mem_id in later):
            address = node.attrs.get("href") or node.attrs.get("src") or ""
            address, route = address.partition("#")[0], route_in(address)
            if section := _SECTION.search(route):
                targets = targets or {each.id for each in tree.css("[id]")}
                route = route[: section.start()] if _is_section(section[1], targets) else route
            if address or route:
                url = _resolved(address, base if address[0] == "?" else folder) if address else base
                links.append((url and url + route, node.text(separator=" ")[:300]))
                if response.is_signed:
                    judged.append((links[-1][0], *cautions.of_link(node, links[-1][0])))
    elif content_type.startswith("text/"):
        from trotline.extract.markdown import links_in

        links = [
            (absolute(address, response.url), text[:300]) for address, text, _ in links_in(response.text)
        ]
        judged = [(url, by_words(text, url), True) for url, text in links if response.is_signed]
    words = set(re.findall(r"\w+", orders.lower()))
    may_follow, may_index = (words.isdisjoint([word, "none"]) for word in ("nofollow", "noindex"))
    leads = {each.path: each for each in leads_to(links, site)}
    leads |= {each.path: replace(each, is_feed=True) for each in feeds}
    verdicts = cautions.by_path(judged, site)
    leads |= {path: replace(leads[path], caution=each) for path, each in verdicts.items() if path in leads}
    return [*leads.values()] if may_follow else [], may_index


def _is_section(value: str, targets: set[str | None]) -> bool:
    """A route takes up the fragment, so a section is named by a parameter, as in `#/guide?id=usage`.

    A list may also give each row the number of the page that it leads to.
    """
    return not value.isdecimal() and not targets.isdisjoint([value, unquote(value)])


@lru_cache(maxsize=4096)  # A site's menus are on every page.
def _resolved(address: str, base: str) -> str:
    from trotline.extract.html.addresses import absolute

    return absolute(address, base)
