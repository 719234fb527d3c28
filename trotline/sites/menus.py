"""Finds the manual around a page that is alone in its folder, as `/docs/intro/` is. It runs in a worker."""

import re
from collections.abc import Sequence

from trotline.fetch.messages import Response
from trotline.sites.addresses import Site, file_suffix, folder_of
from trotline.sites.links import links_of

_MENUS = "nav, aside, [role=navigation], " + ", ".join(
    f"[{attribute}*={word} i]:not(html, body, a)"
    for attribute in ("class", "id")
    for word in ("sidebar", "menu", "toc")
)
_MOST_MENUS = 300
_SHARE_IN_THE_MANUAL = 0.9


def is_own_page(path: str, site: Site, start: str) -> bool:
    """It is in the folder, and is neither a picture nor the first page under another name."""
    is_first = path == start or re.fullmatch(r"(?:index\.[\w.]+)?", path[len(site.folder) :])
    return site.holds(path) and not is_first and not file_suffix(path)


def manual_around(response: Response, site: Site) -> Site | None:
    """Gives the folder that holds the page's longest menu, unless the page links to others in its own."""
    from trotline.extract.html.addresses import absolute, base_of
    from trotline.extract.html.parsing import parse, tamed

    start, leads = site.path_of(response.url) or "", links_of(response, site)[0]
    if "html" not in response.headers.get("content-type", "") or not leads:
        return None
    if any(is_own_page(each.path, site, start) for each in leads if not each.is_feed):
        return None
    tree = parse(tamed(response.text))
    base, menus = base_of(tree, response.url), []
    for menu in tree.css(_MENUS)[:_MOST_MENUS]:
        addresses = dict.fromkeys(link.attrs.get("href") or "#" for link in menu.css("a[href]"))
        paths = [path for each in addresses if (path := site.path_of(absolute(each, base)))]
        menus.append([path for path in dict.fromkeys(paths) if not file_suffix(path)])
    above = [site.folder[: slash.end()] for slash in re.finditer("/", site.folder[:-1])]
    # A host may be shared, so the whole of it is taken only if a menu has the page among its others.
    own = max((_beside(menu, site, "/") for menu in menus if any(map(site.holds, menu))), key=len, default=[])
    folder = _folder_holding(menus, site, above[1:])
    if len(own) > 1 and (not folder or _spans_host(own, above[1])):
        folder = "/"
    return Site(site.origin, folder) if folder else None


def _spans_host(menu: Sequence[str], top: str) -> bool:
    """A few links such as `/blog/` only lead out of a manual. Many, or deep ones, are a part of it."""
    outside = [path for path in menu if not path.startswith(top)]
    return len(outside) * 2 > len(menu) or sum("/" in path.strip("/") for path in outside) > 2


def _folder_holding(menus: Sequence[Sequence[str]], site: Site, above: Sequence[str]) -> str:
    """Gives the deepest that will do. A menu's links to the rest of the host do not count."""
    paths = max((_beside(menu, site, above[0]) for menu in menus), key=len, default=[]) if above else []
    for folder in reversed(above):
        if sum(path.startswith(folder) for path in paths) > len(paths) * _SHARE_IN_THE_MANUAL:
            return folder
    return ""


def _beside(menu: Sequence[str], site: Site, folder: str) -> list[str]:
    """Leaves out the folders above the page, and the same page in other versions and languages."""
    names = site.folder.split("/")

    def is_twin(path: str) -> bool:
        others = folder_of(path).split("/")
        return len(others) == len(names) and others[-2] == names[-2]

    return [
        path
        for path in menu
        if path.startswith(folder)
        and not site.folder.startswith(re.sub(r"index\.\w+$", "", path))
        and not (site.holds(path) or is_twin(path))
    ]
