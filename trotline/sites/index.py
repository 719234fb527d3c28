"""The index's file, and the sites that it holds. Each owner has their own part of it for each host."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from trotline.failures import Unavailable
from trotline.fetch.sign_in import Ticket
from trotline.sites.addresses import Site
from trotline.storage.actor import Transact
from trotline.storage.database import Transaction
from trotline_actors.ref import Ref

Result = TypeVar("Result")

PIECE_BITS = 12
"""A piece's id is its page's id and then this many bits for its place."""


class Scope(NamedTuple):
    """One site in the file. A host's full-text tables are its own, so a term's rarity is that on the site."""

    host: int
    site: Site
    sign_in: Ticket | None = None
    """The site is read with this."""

    @property
    def where(self) -> str:
        return "pages.host = ? AND path >= ? AND path < ? AND (path = ? OR path >= ?)"

    @property
    def values(self) -> tuple[object, ...]:
        folder = self.site.folder
        return self.host, folder[:-1], folder[:-1] + "0", folder[:-1], folder  # "0" follows "/"


class Removed(Unavailable):
    pass


class Index:
    def __init__(self, writer: Ref, reader: Ref) -> None:
        self._writer = writer
        self._reader = reader

    async def write(self, work: Callable[..., Result], *arguments: object) -> Result:
        return await self._writer.ask(Transact(partial(_in_scope, work, arguments)))

    async def read(self, work: Callable[..., Result], *arguments: object) -> Result:
        return await self._reader.ask(Transact(partial(_in_scope, work, arguments), write=False))


def _in_scope(work: Callable[..., Result], arguments: tuple[object, ...], file: Transaction) -> Result:
    query = "SELECT 1 FROM folders JOIN hosts ON id = host WHERE id = ? AND origin = ? AND folder = ?"
    for scope in (each for each in arguments if isinstance(each, Scope)):
        if not file.row(query, scope.host, scope.site.origin, scope.site.folder):
            raise Removed("the site's index was removed meanwhile", "Call again")
    return work(file, *arguments)


def filed_under(owner: str, sign_in: Ticket | None) -> str:
    """Each sign-in counts as an owner, so its pages never mix with others, and are not found after it."""
    return f"{sign_in.id} {owner}" if sign_in else owner


def find_site(file: Transaction, owner: str, urls: list[str]) -> tuple[Scope, str] | None:
    """The site that the first of these has led to before, and the policy that its host was read under."""
    query = """SELECT id, origin, folder, policy FROM aliases JOIN hosts ON id = host
               WHERE aliases.owner = ? AND url = ?"""
    row = next(filter(None, (file.row(query, owner, url) for url in urls)), None)
    return row and (Scope(row[0], Site(row[1], row[2])), row[3])


def add_site(file: Transaction, owner: str, url: str, site: Site) -> Scope:
    file.execute("INSERT OR IGNORE INTO hosts (owner, origin) VALUES (?, ?)", owner, site.origin)
    [host] = file.row("SELECT id FROM hosts WHERE owner = ? AND origin = ?", owner, site.origin)
    # Terms come already stemmed, with spaces between them.
    file.execute(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS text_{host} USING fts5(title, section, body, tokenize=ascii)"
    )
    file.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS terms_{host} USING fts5vocab(text_{host}, row)")
    file.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS leads_{host} USING fts5(words, tokenize=ascii)")
    scope = Scope(host, site)
    if file.execute("INSERT OR IGNORE INTO folders (host, folder) VALUES (?, ?)", host, site.folder):
        file.execute(  # A page outside the site cannot stand for one in it.
            f"""UPDATE pages SET state = 'new', due = 0, problem = '', copy_of = NULL
                WHERE problem = 'copy' AND {scope.where}
                AND copy_of NOT IN (SELECT id FROM pages WHERE {scope.where})""",
            *scope.values * 2,
        )
    for alias in (url, str(site)):
        file.execute("INSERT OR REPLACE INTO aliases VALUES (?, ?, ?, ?)", owner, alias, host, site.folder)
    return scope


def narrowest(file: Transaction, scope: Scope, path: str) -> Scope:
    """Gives the smallest site that holds the page. Only an original in there serves every site that does."""
    folders = file.rows("SELECT folder FROM folders WHERE host = ? ORDER BY length(folder) DESC", scope.host)
    sites = (Site(scope.site.origin, folder) for (folder,) in folders)
    return Scope(scope.host, next((site for site in sites if site.holds(path)), scope.site))


def note_use(file: Transaction, scope: Scope, policy: str) -> None:
    statement = "UPDATE hosts SET used_at = ?, policy = coalesce(nullif(?, ''), policy) WHERE id = ?"
    file.execute(statement, time.time(), policy, scope.host)


def keep_all(file: Transaction, scope: Scope) -> None:
    """The user asked for this index, so it may have pages marked `no-store`."""
    statement = "UPDATE folders SET keeps_all = 1 WHERE host = ? AND folder = ?"
    file.execute(statement, scope.host, scope.site.folder)


def keeps_all(file: Transaction, scope: Scope, path: str) -> bool:
    folders = file.rows("SELECT folder FROM folders WHERE host = ? AND keeps_all", scope.host)
    return f"{path}/".startswith(tuple(folder for (folder,) in folders))


def sites_of(file: Transaction, owner: str, sign_in: Ticket | None = None) -> list[tuple[Scope, float]]:
    query = """SELECT id, origin, folder, used_at FROM folders JOIN hosts ON id = host
               WHERE owner = ? ORDER BY origin, folder"""
    rows = file.rows(query, filed_under(owner, sign_in))
    return [(Scope(row[0], Site(row[1], row[2]), sign_in), row[3]) for row in rows]


def remove_signed(file: Transaction, sign_in: Ticket) -> list[str]:
    """Removes all that was read with it, and names the sites."""
    scopes = [scope for scope, _ in sites_of(file, sign_in.owner, sign_in)]
    for host in {scope.host for scope in scopes}:
        remove_host(file, host)
    return [str(scope.site) for scope in scopes]


def remove_host(file: Transaction, host: int) -> None:
    for (page,) in file.rows("SELECT id FROM pages WHERE host = ? AND state = 'read'", host):
        file.execute("DELETE FROM pieces WHERE id BETWEEN ? AND ?", *piece_ids(page))
    for table in ("terms", "text", "leads"):
        file.execute(f"DROP TABLE IF EXISTS {table}_{host}")
    for table in ("vectors", "links", "parameters", "claims", "pages", "listings", "aliases", "folders"):
        file.execute(f"DELETE FROM {table} WHERE host = ?", host)
    file.execute("DELETE FROM hosts WHERE id = ?", host)


@dataclass(frozen=True)
class Room:
    """It is true if there is room for more."""

    notes: list[str]
    """They name the indexes that were removed, and belong in the result."""
    lack: str = ""
    """It says why there is no room, and what to do."""

    def __bool__(self) -> bool:
        return not self.lack


def make_room(file: Transaction, scope: Scope, max_bytes: int) -> Room:
    """Removes the other hosts that were used longest ago, but none that a user indexed on purpose."""
    others = """SELECT id FROM hosts WHERE id != ? AND ? = (id IN (SELECT host FROM folders WHERE keeps_all))
                ORDER BY used_at"""
    removed: list[str] = []
    while (is_full := file.size() > max_bytes) and (oldest := file.row(others, scope.host, False)):
        removed += _names(file, scope, oldest[0])
        remove_host(file, oldest[0])
    notes = [f"Removed to stay within sites_max_bytes: {_listed(removed)}."] if removed else []
    if not is_full:
        return Room(notes)
    if kept := [
        name for (host,) in file.rows(others, scope.host, True) for name in _names(file, scope, host)
    ]:
        return Room(
            notes,
            f"The index is full, and what `trotline index` built is not removed for room: {_listed(kept)}. "
            "Raise sites_max_bytes, or ask the user which to remove.",
        )
    return Room(notes, "The index is full. Raise sites_max_bytes, or search a narrower folder.")


def _names(file: Transaction, scope: Scope, host: int) -> list[str]:
    """What another owner has indexed is their secret."""
    query = """SELECT iif(owner = (SELECT owner FROM hosts WHERE id = ?), origin || folder, ?)
               FROM folders JOIN hosts ON id = host WHERE id = ?"""
    return [name for (name,) in file.rows(query, scope.host, "another user's index", host)]


def _listed(names: list[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def piece_ids(page: int) -> tuple[int, int]:
    return page << PIECE_BITS, ((page + 1) << PIECE_BITS) - 1


def any_of(words: Sequence[str]) -> str:
    """Gives a query for the full-text tables."""
    return " OR ".join(map(quoted, words))


def quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'
