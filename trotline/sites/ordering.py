"""Puts a site's pages in the order of its own menus and links. Each function is one transaction."""

import msgspec

from trotline.sites.addresses import is_listed_under
from trotline.sites.index import Scope
from trotline.storage.database import Transaction


def keep_links(file: Transaction, scope: Scope, page: int, paths: str) -> None:
    """`paths` is a JSON array, in the order of the page's links."""
    query = (
        "SELECT pages.id FROM json_each(?) CROSS JOIN pages ON host = ? AND pages.path = value ORDER BY key"
    )
    if targets := [target for (target,) in file.rows(query, paths, scope.host)]:
        statement = "INSERT OR REPLACE INTO links VALUES (?, ?, ?)"
        file.execute(statement, page, scope.host, msgspec.msgpack.encode(targets))
    else:
        file.execute("DELETE FROM links WHERE page = ?", page)


def in_order(file: Transaction, scope: Scope) -> list[int]:
    """Each page follows the one nearest the front that links to it, like a section under its chapter.

    Those that no link leads to come last, in their sitemap's order. Files are in the order of their paths.
    """
    order = "path != ?, depth, id" if scope.site.is_crawled else "path != ?, path"
    query = f"SELECT id, path, state FROM pages WHERE {scope.where} AND +state != 'left' ORDER BY {order}"
    rows = file.rows(query, *scope.values, scope.site.folder)
    paths, ordered = {page: path for page, path, _ in rows}, list[int]()
    unplaced = set(paths)
    for root in paths:
        if root in unplaced:
            children, stack = _tree(file, root, paths, unplaced), [root]
            while stack:
                ordered.append(page := stack.pop())
                stack += reversed(children.get(page, ()))
    skipped = {page for page, _, state in rows if state == "skipped"}
    return [page for page in ordered if page not in skipped]


def _tree(file: Transaction, root: int, paths: dict[int, str], unplaced: set[int]) -> dict[int, list[int]]:
    """A folder's own index has the first call on its pages, before a page that only refers to them."""
    children, level = dict[int, list[int]](), [root]
    unplaced.remove(root)
    while level and unplaced:
        links = {page: [each for each in _links(file, page) if each in unplaced] for page in level}
        parents = {each: page for page in reversed(level) for each in links[page]}
        for page in sorted(level, key=lambda page: len(paths[page])):
            parents |= {each: page for each in links[page] if is_listed_under(paths[each], paths[page])}
        children |= {page: [each for each in links[page] if parents[each] == page] for page in level}
        level = [each for page in level for each in children[page]]
        unplaced.difference_update(level)
    return children


def _links(file: Transaction, page: int) -> list[int]:
    row = file.row("SELECT targets FROM links WHERE page = ?", page)
    return msgspec.msgpack.decode(row[0], type=list[int]) if row else []
