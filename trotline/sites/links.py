"""The links of a page that a crawler may follow. It runs in a worker."""

import re
from functools import lru_cache

from trotline.fetch.messages import Response
from trotline.sites.addresses import Site
from trotline.sites.discovery import Lead, leads_to


def links_of(response: Response, site: Site) -> tuple[list[Lead], bool]:
    """Also whether the page lets robots keep its text."""
    from trotline.extract.html.addresses import absolute, base_of
    from trotline.extract.html.parsing import parse, tamed

    orders = re.sub(r"(?i)\b(?!trotline)[\w-]+bot\s*:[^\n]*", "", response.headers.get("x-robots-tag", ""))
    links: list[tuple[str, str]] = []
    content_type = response.headers.get("content-type", "")
    if "html" in content_type or response.body[:200].lstrip().startswith(b"<"):
        tree = parse(tamed(response.text))
        base = base_of(tree, response.url)
        folder = absolute(".", base)
        orders += " ".join(f" {tag.attrs.get('content')}" for tag in tree.css("meta[name=robots i]"))
        for node in tree.css(":is(a, area, link[rel=next])[href]:not([rel~=nofollow]), frame[src]"):
            if (address := node.attrs.get("href") or node.attrs.get("src") or "#")[0] != "#":
                address = address.partition("#")[0]
                links.append(
                    (
                        _resolved(address, base if address[0] == "?" else folder),
                        node.text(separator=" ")[:300],
                    )
                )
    elif content_type.startswith("text/"):
        from trotline.extract.markdown import links_in

        links = [
            (absolute(address, response.url), text[:300]) for address, text, _ in links_in(response.text)
        ]
    words = set(re.findall(r"\w+", orders.lower()))
    may_follow, may_index = (words.isdisjoint([word, "none"]) for word in ("nofollow", "noindex"))
    return leads_to(links, site) if may_follow else [], may_index


@lru_cache(maxsize=4096)  # A site's menus are on every page.
def _resolved(address: str, base: str) -> str:
    from trotline.extract.html.addresses import absolute

    return absolute(address, base)
