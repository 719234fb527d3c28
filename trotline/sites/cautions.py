"""Says which links of a page a signed-in crawl must leave. It runs in a worker."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from trotline.fetch.actions import Verdict, by_name, by_words
from trotline.sites.addresses import Site

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_METHODS = ("data-method", "data-turbo-method", "data-ajax-method", "up-method")
_ORDERS = ("hx-post", "hx-put", "hx-patch", "hx-delete")


def of_link(node: "LexborNode", url: str) -> tuple[Verdict, bool]:
    """Also says whether it has any words to judge it by."""
    said = {name: value or "" for name, value in node.attributes.items()}
    parts = [node, *node.css("img, i, svg, span")[:4]]
    labels = [part.attrs.get(name) for part in parts for name in ("title", "aria-label", "alt")]
    texts = [*filter(None, [node.text(separator=" ").strip(), *labels])]
    verdicts = [by_words(text, url) for text in texts]
    verdicts += [by_name(f"{part.attrs.get('class')} {part.attrs.get('id')}") for part in parts]
    is_marked = (
        "nofollow" in said.get("rel", "").lower().split()
        or any(said.get(name, "get").lower() != "get" for name in _METHODS)
        or any("confirm" in name or name.removeprefix("data-") in _ORDERS for name in said)
        or "confirm" in said.get("onclick", "").lower()
    )
    verdicts.append("action" if is_marked else "")
    return max(verdicts), bool(texts)


def by_path(judged: Iterable[tuple[str, Verdict, bool]], site: Site) -> dict[str, Verdict]:
    """One address may be both a page's "Show" and its "Delete", so a link with harmless words clears it."""
    verdicts, cleared = dict[str, Verdict](), set[str]()
    for url, verdict, has_words in judged:
        path = site.path_of(url) or ""
        if verdict:
            verdicts[path] = max(verdict, verdicts.get(path, verdict))
        elif has_words:
            cleared.add(path)
    return {path: each for path, each in verdicts.items() if each == "sign-out" or path not in cleared}
