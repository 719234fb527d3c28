"""The addresses that the index knows. Each function is one transaction.

A page's state is `new`, `read`, `failed` (it will be tried again), `skipped` (it is gone, forbidden, a copy
or no document), `left` (it looks like a trap or an action, or others of its kin showed that it is not worth
a request) or `unstored` (it was read, but its text is only in the memory of the process that read it). `due`
is when it is next worth a request, and `asked_at` is when it last had one, whatever came of that.
`fetched_at` is when the site last vouched for its text, which a cache's `Age` puts before the request.
"""

import json
import math
import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from trotline.fetch.actions import by_address
from trotline.sites import discovery, kin, ordering, parameters, traps
from trotline.sites.addresses import file_suffix, is_listed_under, split_query
from trotline.sites.discovery import MOST_ADDRESSES, Lead, Listing
from trotline.sites.index import Scope
from trotline.sites.traps import Novelty
from trotline.storage.database import Transaction

MOST_LISTINGS = 1000
_TRIES_OF_A_LISTING = 2
_LASTMOD_TRUSTED_FOR = 30 * 86400
"""Some sitemaps never change a page's date."""
_REDIRECTS_OF_A_FILE = 5
COLUMNS = "pages.id, path, depth, series, validators, state, headers, failures, problem"


class Waiting(NamedTuple):
    id: int
    path: str
    depth: int
    series: int
    """So many pages like it in a row, which said nothing new, led to it."""
    validators: str
    state: str
    headers: str
    failures: int
    problem: str

    @property
    def seems_file(self) -> bool:
        """It is named like a picture or a download, or an address that is has led to it."""
        return self.problem == "file" or bool(file_suffix(self.path))

    @property
    def conditions(self) -> dict[str, str]:
        return dict(json.loads(self.validators))


def unstored(file: Transaction, scope: Scope) -> dict[int, str]:
    """Gives the path of each such page."""
    query = f"SELECT id, path FROM pages INDEXED BY pages_by_state WHERE state = 'unstored' AND {scope.where}"
    return dict(file.rows(query, *scope.values))


def requeue_unstored(file: Transaction, scope: Scope, held: Collection[str]) -> None:
    """The pages that another process read are new to this one."""
    for page, path in unstored(file, scope).items():
        if path not in held:
            file.execute("UPDATE pages SET state = 'new', due = 0, problem = '' WHERE id = ?", page)
            statement = f"INSERT OR REPLACE INTO leads_{scope.host} (rowid, words) VALUES (?, ?)"
            file.execute(statement, page, discovery.lead(path).words)


def listed_at(file: Transaction, scope: Scope) -> float:
    query = "SELECT listed_at FROM folders WHERE host = ? AND folder = ?"
    return float(file.row(query, scope.host, scope.site.folder)[0])


def begin_listing(
    file: Transaction, scope: Scope, urls: Sequence[str], guesses: Sequence[str] = (), ttl: float = 0
) -> None:
    """It does nothing if that was done within `ttl`, as another server may have just now."""
    place, now = (scope.host, scope.site.folder), time.time()
    statement = "UPDATE folders SET listed_at = ? WHERE host = ? AND folder = ? AND listed_at <= ?"
    if file.execute(statement, now, *place, now - ttl):
        # A feed stays, since the page that announces it may not be read again.
        file.execute("DELETE FROM listings WHERE host = ? AND folder = ? AND NOT is_feed", *place)
        file.execute("UPDATE listings SET done = 0, failures = 0 WHERE host = ? AND folder = ?", *place)
        _add_listings(file, scope, urls)
        _add_listings(file, scope, guesses, is_guess=True)


def make_all_due(file: Transaction, scope: Scope) -> None:
    file.execute(
        "UPDATE folders SET listed_at = 0 WHERE host = ? AND folder = ?", scope.host, scope.site.folder
    )
    file.execute(f"UPDATE pages SET due = 0 WHERE state != 'left' AND {scope.where}", *scope.values)


def distrust_lastmod(file: Transaction, scope: Scope) -> None:
    """No sitemap's date can then spare a page its next check."""
    file.execute(
        f"UPDATE pages SET read_lastmod = '' WHERE read_lastmod != '' AND {scope.where}", *scope.values
    )


def next_listings(file: Transaction, scope: Scope) -> list[str]:
    """Those that name the folder come first, and llms.txt last, since it may list copies."""
    query = "SELECT url FROM listings WHERE host = ? AND folder = ? AND NOT done ORDER BY rowid"
    urls: list[str] = [url for (url,) in file.rows(query, scope.host, scope.site.folder)]
    names = [name for name in scope.site.folder.split("/") if name]
    return sorted(urls, key=lambda url: (url.endswith("llms.txt"), -sum(name in url for name in names)))


def is_guess(file: Transaction, scope: Scope, url: str) -> bool:
    """The site did not name it, so it may not exist."""
    query = "SELECT 1 FROM listings WHERE host = ? AND folder = ? AND url = ? AND is_guess"
    return bool(file.row(query, scope.host, scope.site.folder, url))


def is_feed(file: Transaction, scope: Scope, url: str) -> bool:
    """A page announced it, so robots.txt has not been asked about it."""
    query = "SELECT 1 FROM listings WHERE host = ? AND folder = ? AND url = ? AND is_feed"
    return bool(file.row(query, scope.host, scope.site.folder, url))


def add_listing(file: Transaction, scope: Scope, url: str, listing: Listing, ttl: float) -> None:
    file.execute(
        "UPDATE listings SET done = 1, failures = 0 WHERE host = ? AND folder = ? AND url = ?",
        scope.host,
        scope.site.folder,
        url,
    )
    _add_listings(file, scope, listing.sitemaps)
    now = time.time()
    for (
        lead
    ) in listing.leads:  # A page's date seldom changes with its list of others, so a hub is checked anyway.
        _add(file, scope, _as_page(file, scope, lead), 2 if lead.text else 3)
        if lead.lastmod:
            file.execute(
                """UPDATE pages SET lastmod = ?1, due = CASE
                       WHEN state != 'read' OR lastmod = '' THEN due WHEN lastmod != ?1 THEN 0
                       WHEN fetched_at > ?2 AND lastmod = read_lastmod AND NOT is_hub THEN ?3 ELSE due END
                   WHERE host = ?4 AND path = ?5""",
                *(lead.lastmod, now - _LASTMOD_TRUSTED_FOR, now + ttl, scope.host, lead.path),
            )


def fail_listing(file: Transaction, scope: Scope, url: str, is_final: bool) -> None:
    """One that keeps failing waits until the site is next listed, or no crawl would ever be finished."""
    file.execute(
        """UPDATE listings SET failures = failures + 1, done = ? OR failures + 1 >= ?
           WHERE host = ? AND folder = ? AND url = ? AND NOT done""",
        *(is_final, _TRIES_OF_A_LISTING, scope.host, scope.site.folder, url),
    )


def _as_page(file: Transaction, scope: Scope, lead: Lead) -> Lead:
    """llms.txt links to the Markdown copy of a page, which adds nothing if the page is known."""
    if (stem := lead.path.removesuffix(".md")) != lead.path:
        for path in (
            stem,
            f"{stem}/",
            f"{stem}.html",
            stem.removesuffix("index.html"),
            stem.removesuffix("index"),
        ):
            if file.row("SELECT 1 FROM pages WHERE host = ? AND path = ?", scope.host, path):
                return Lead(path, lead.text, lead.words)
    return lead


def _add_listings(
    file: Transaction, scope: Scope, urls: Sequence[str], *, is_guess: bool = False, is_feed: bool = False
) -> None:
    """One more than are read is kept, as a sign that there are too many."""
    names = [name for name in scope.site.folder.split("/") if name]
    [held] = file.row(
        "SELECT count(*) FROM listings WHERE host = ? AND folder = ?", scope.host, scope.site.folder
    )
    for url in sorted(urls, key=lambda url: -sum(name in url for name in names)):
        if held <= MOST_LISTINGS:
            held += file.execute(
                "INSERT OR IGNORE INTO listings VALUES (?, ?, ?, ?, 0, ?, ?)",
                *(scope.host, scope.site.folder, url, held == MOST_LISTINGS, is_guess, is_feed),
            )


def novelty_with_links(
    file: Transaction, scope: Scope, source: str, leads: Sequence[Lead], novelty: Novelty
) -> Novelty:
    """A page with nothing new in its words, such as a gallery's, may lead to pages that no other did."""
    if novelty == Novelty.NEW:
        return novelty
    query = """SELECT value FROM json_each(?) WHERE NOT EXISTS
               (SELECT 1 FROM pages WHERE host = ? AND pages.path = value AND problem != 'repeat')"""
    paths = json.dumps([lead.path for lead in leads if scope.site.holds(lead.path)])
    unknown = [path for (path,) in file.rows(query, paths, scope.host)]
    if traps.lists_others(source, unknown):
        return Novelty.NEW
    if parameters.has_token(source):  # A new session makes every link unknown.
        unknown = [path for path in unknown if not parameters.has_token(path)]
    return Novelty.LITTLE if traps.leads_elsewhere(source, unknown) else novelty


def add_leads(
    file: Transaction,
    scope: Scope,
    leads: Sequence[Lead],
    source: Waiting | None,
    novelty: Novelty = Novelty.NEW,
) -> None:
    """`novelty` is the source's. Without a source, somebody asked for these very addresses."""
    if source is None:
        for lead in leads:
            _add(file, scope, lead, 0, is_wanted=True)
        return
    for lead in (each for each in leads if each.caution and each.path != source.path):
        _add(file, scope, lead, source.depth + 1, problem=lead.caution)
    leads = [each for each in leads if not each.caution]
    paths = json.dumps([lead.path for lead in leads])
    query = f"""SELECT value, iif(state = 'left', {kin.IS_SPARED}, title != '' OR state != 'new')
                FROM json_each(?) CROSS JOIN pages ON host = ? AND pages.path = value"""
    settled = dict(file.rows(query, paths, scope.host))
    unknown = [lead.path for lead in leads if lead.path not in settled and scope.site.holds(lead.path)]
    novelty = novelty_with_links(file, scope, source.path, leads, novelty)
    for lead in (each for each in leads if not settled.get(each.path)):
        series = source.series + 1 if traps.goes_on(source.path, lead.path, novelty) else 0
        is_trap = traps.is_trap(source.path, lead.path, novelty, series, source.depth) or (
            series and _variants(file, scope, lead.path) >= traps.MOST_VARIANTS
        )
        problem = _why_left(file, scope, source.path, lead.path, novelty, paths) if is_trap else ""
        _add(file, scope, lead, source.depth + 1, series, problem)
    if feeds := [each.path for each in leads if each.is_feed and not scope.site.holds(each.path)]:
        _add_listings(file, scope, [scope.site.origin + path for path in feeds], is_feed=True)
    is_hub = not source.depth or unknown or any(is_listed_under(each.path, source.path) for each in leads)
    if is_hub and leads:
        file.execute("UPDATE pages SET is_hub = 1 WHERE id = ? AND NOT is_hub", source.id)
    ordering.keep_links(file, scope, source.id, paths)


def add_files(file: Transaction, scope: Scope, leads: Sequence[Lead], source: Waiting) -> None:
    """A download may redirect to an address that is named like a page, which must not be fetched whole."""
    problem = "file" if source.series < _REDIRECTS_OF_A_FILE else "trap"
    for lead in (each for each in leads if not find(file, scope, each.path)):
        _add(file, scope, lead, source.depth, problem=problem)
        statement = "UPDATE pages SET series = ? WHERE host = ? AND path = ?"
        file.execute(statement, source.series + 1, scope.host, lead.path)


def _why_left(file: Transaction, scope: Scope, source: str, path: str, novelty: Novelty, links: str) -> str:
    """A copy's links lead to more copies if they only repeat its folder or carry a new session.

    Other links may not: a run of items that have gone may end, and a language is passed on to real pages.
    A session differs from a cursor in being on several of the source's `links`, or on a known page.
    """
    if novelty != Novelty.NONE:
        return "trap"
    bare, fields = split_query(path)
    plain = find(file, scope, bare)
    is_real = plain and plain.state in ("new", "read", "unstored")
    if tokens := [name for name in fields if parameters.is_token(fields[name])]:
        if any(parameters.has_mattered(file, scope, bare, name) for name in tokens):
            return "trap"
        return "repeat" if is_real or all(links.count(fields[name]) > 1 for name in tokens) else "trap"
    if is_real and fields and bare != split_query(source)[0]:
        return "unsure"
    return "repeat" if traps.loops(path, novelty) else "trap"


def _variants(file: Transaction, scope: Scope, path: str) -> int:
    bare, fields = split_query(path)
    query = (
        "SELECT count(*) FROM pages WHERE host = ? AND path > ? AND path < ? AND series AND state != 'left'"
    )
    return int(file.row(query, scope.host, f"{bare}?", f"{bare}@")[0]) if fields else 0


def _add(
    file: Transaction,
    scope: Scope,
    lead: Lead,
    depth: int,
    series: int = 0,
    problem: str = "",
    *,
    is_wanted: bool = False,
) -> None:
    """With a `problem`, it is left unread unless something else leads to it."""
    query = "SELECT id, state, title, problem FROM pages WHERE host = ? AND path = ?"
    row = file.row(query, scope.host, lead.path)
    if scope.sign_in and problem != "sign-out":
        problem = by_address(scope.site.origin + lead.path) or problem
    if row is None:
        if not is_wanted and kin.is_session_of_known(file, scope, lead.path):
            return
        if not file.execute(
            "UPDATE hosts SET addresses = addresses + 1 WHERE id = ? AND addresses < ?",
            scope.host,
            MOST_ADDRESSES,
        ):
            return
        statement = "INSERT INTO pages (host, path, state, depth) VALUES (?, ?, 'left', ?)"
        file.execute(statement, scope.host, lead.path, depth)
        row = file.row("SELECT last_insert_rowid(), 'left', '', ''")
    page, before, title, earlier = row
    if "sign-out" in (problem, earlier):  # No other link makes it safe.
        statement = "UPDATE pages SET state = 'left', due = ?, problem = 'sign-out' WHERE id = ?"
        file.execute(f"{statement} AND state IN ('left', 'new')", math.inf, page)
    elif problem:
        statement = (
            "UPDATE pages SET due = ?, problem = ? WHERE id = ? AND state = 'left' AND problem != 'trap'"
        )
        file.execute(statement, math.inf, problem, page)
    elif before == "left" or (before == "new" and lead.text and not title):
        file.execute(
            """UPDATE pages SET state = 'new', due = 0, problem = '', title = ?, depth = min(depth, ?),
                   series = CASE state WHEN 'left' THEN ? ELSE series END WHERE id = ?""",
            *(lead.text, depth, series, page),
        )
        file.execute(
            f"INSERT OR REPLACE INTO leads_{scope.host} (rowid, words) VALUES (?, ?)", page, lead.words
        )
        if before == "left" and not is_wanted:
            kin.place(file, scope, page, lead.path)


def find(file: Transaction, scope: Scope, path: str) -> Waiting | None:
    row = file.row(f"SELECT {COLUMNS} FROM pages WHERE host = ? AND path = ?", scope.host, path)
    return row and Waiting(*row)


def start_of(file: Transaction, scope: Scope) -> str:
    """Gives the page that was first asked for."""
    row = file.row(f"SELECT path FROM pages WHERE NOT depth AND {scope.where} ORDER BY id", *scope.values)
    return str(row[0]) if row else scope.site.folder


def digests(file: Transaction, scope: Scope, paths: Sequence[str]) -> list[object]:
    query = "SELECT digest, edition FROM pages WHERE host = ? AND path = ?"
    return [file.row(query, scope.host, path) for path in paths]


def checked_at(file: Transaction, pages: Sequence[int]) -> list[float]:
    query = "SELECT total(fetched_at) FROM pages WHERE id = ? AND state = 'read'"
    return [file.row(query, page)[0] for page in pages]


def unconfirmed(file: Transaction, pages: Sequence[int], doubted: Collection[int], since: float) -> list[str]:
    """Gives the paths of those whose last read failed, or that were `doubted` and not asked for since."""
    query = "SELECT path FROM pages WHERE id = ? AND (failures > 0 OR asked_at < ?)"
    rows = (file.row(query, page, since if page in doubted else 0) for page in dict.fromkeys(pages))
    return [row[0] for row in rows if row]


def map_after(
    file: Transaction, scope: Scope, page: int, most: int, order: Sequence[int] = ()
) -> list[tuple[int, str, str]]:
    """Gives the pages that follow this one, with the text of a link for the title of one that is unread.

    A crawl changes the site's order, so a cursor keeps the `order` that `ordering.in_order` gave at first.
    """
    order = order or ordering.in_order(file, scope)
    rest = order[order.index(page) + 1 :] if page in order else order
    query = """SELECT pages.id, pages.path, title FROM json_each(?) CROSS JOIN pages ON pages.id = value
               WHERE host = ? AND state NOT IN ('skipped', 'left') LIMIT ?"""
    return file.rows(query, json.dumps(rest), scope.host, most)
