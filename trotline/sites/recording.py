"""Writes what a visit to a page found. Each function is one transaction, so no page is half there."""

import json
import time
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from trotline.sites import kin, parameters
from trotline.sites.discovery import Lead
from trotline.sites.entries import IndexedPage
from trotline.sites.frontier import Waiting, add_files, add_leads, novelty_with_links
from trotline.sites.index import PIECE_BITS, Scope, narrowest, piece_ids, remove_host
from trotline.sites.novelty import Gist, novelty_of
from trotline.sites.traps import Novelty
from trotline.storage.database import Transaction

_LONGEST_RETRY = 86400


class Reuse(NamedTuple):
    validators: dict[str, str]
    headers: dict[str, str]
    """A 304 updates these."""
    is_private: bool
    checked_at: float
    fresh_for: float
    """By the page's own headers. After it, the page is checked before it is given as a result."""
    ttl: float
    """After it, the next crawl checks the page."""


def record_page(
    file: Transaction,
    scope: Scope,
    page: Waiting,
    entry: IndexedPage,
    reuse: Reuse,
    gist: Gist = Gist.UNKNOWN,
) -> None:
    home = narrowest(file, scope, page.path)

    def other(column: str, value: str) -> tuple[int, str] | None:
        query = f"""SELECT id, path FROM pages INDEXED BY pages_by_{column}
                    WHERE {column} = ? AND id != ? AND {home.where}"""
        found: tuple[int, str] | None = file.row(query, value, page.id, *home.values)
        return found

    copy, similar = other("digest", entry.digest), other("rough_digest", entry.rough_digest)
    novelty = novelty_of(gist, is_copy=bool(copy), is_similar=bool(similar))
    novelty = novelty_with_links(file, scope, page.path, entry.leads, novelty)
    if scope.site.is_crawled:
        others = kin.read_near(file, scope, page.path, [each[0] for each in (copy, similar) if each])
        sample = parameters.Sample(
            page.path, entry.digest, entry.rough_digest, bool(copy) and novelty != Novelty.NONE
        )
        kin.compare(file, scope, sample, others)
    add_leads(file, scope, entry.leads, page, novelty)
    digest, edition = file.row("SELECT digest, edition FROM pages WHERE id = ?", page.id)
    if digest != entry.digest:
        requeue_copies(file, page.id)
    if copy and ("?" in page.path or "?" not in copy[1]):
        record_copy(file, scope, page.id, copy[0], reuse.ttl)
        return
    if copy and narrowest(file, scope, copy[1]).site.holds(page.path):
        record_copy(file, scope, copy[0], page.id, reuse.ttl)
    # The digest knows only the words, so that a session in the links makes no new page. A result shows more.
    shown = blake2b(msgspec.msgpack.encode(entry.pieces), digest_size=12).hexdigest()
    if (digest, edition) != (entry.digest, shown):
        forget_text(file, scope, page.id)
        keep_text(file, scope, page.id, entry)
    file.execute(
        """UPDATE pages SET title = ?, digest = ?, rough_digest = ?, edition = ?, problem = ?, copy_of = NULL
           WHERE id = ?""",
        *(entry.title, entry.digest, entry.rough_digest, shown, "cut" * entry.is_cut, page.id),
    )
    record_unchanged(file, page.id, reuse)
    kin.review(file, scope, page.id)


def record_unfinished(
    file: Transaction, scope: Scope, page: Waiting, entry: IndexedPage, reuse: Reuse
) -> None:
    """Time ran out within the page, so the next call asks for all of it. A longer text of it stays."""
    [pieces] = file.row("SELECT count(*) FROM pieces WHERE id BETWEEN ? AND ?", *piece_ids(page.id))
    if pieces > len(entry.pieces):
        record_failed(file, scope, page, "timeout")
        return
    record_page(file, scope, page, entry, reuse._replace(validators={}))
    file.execute(
        """UPDATE pages SET due = asked_at, read_lastmod = '', problem = iif(state = 'read', ?, problem)
           WHERE id = ?""",
        *("unfinished", page.id),
    )


def record_unchanged(file: Transaction, page: int, reuse: Reuse) -> None:
    file.execute(
        """UPDATE pages SET state = 'read', failures = 0, read_lastmod = lastmod, asked_at = ?1,
               fresh_until = ?1 + ?2, due = ?1 + ?3, fetched_at = ?4, validators = ?5, headers = ?6,
               is_private = ?7
           WHERE id = ?8 AND digest IS NOT NULL""",
        *(time.time(), reuse.fresh_for, reuse.ttl, reuse.checked_at),
        *(json.dumps(reuse.validators), json.dumps(reuse.headers), reuse.is_private, page),
    )


def record_unstored(file: Transaction, scope: Scope, page: int, problem: str, ttl: float) -> None:
    """Only its address stays."""
    if file.row("SELECT 1 FROM pages WHERE id = ? AND state = 'read'", page):
        requeue_copies(file, page)
    _set_aside(file, scope, page, problem, ttl)
    file.execute("UPDATE pages SET state = 'unstored', title = '', failures = 0 WHERE id = ?", page)
    kin.review(file, scope, page)


def record_skipped(file: Transaction, scope: Scope, page: int, problem: str, ttl: float) -> None:
    requeue_copies(file, page)
    _set_aside(file, scope, page, problem, ttl)
    kin.review(file, scope, page)


def record_moved(file: Transaction, scope: Scope, page: Waiting, leads: list[Lead], ttl: float) -> None:
    """It leads to another address, which is no further from the start."""
    record_skipped(file, scope, page.id, "redirect", ttl)
    if page.seems_file:
        add_files(file, scope, leads, page)
    else:
        add_leads(file, scope, leads, page._replace(depth=page.depth - 1), Novelty.LITTLE)


def record_failed(file: Transaction, scope: Scope, page: Waiting, problem: str) -> None:
    """The next call tries again, and later ones less and less often. What was read of it before stays."""
    wait = min(60 * 4 ** min(page.failures - 1, 10), _LONGEST_RETRY) * bool(page.failures)
    file.execute(
        "UPDATE pages SET failures = ?1, asked_at = ?2, due = ?2 + ?3, fresh_until = ?2 + ?3 WHERE id = ?4",
        *(page.failures + 1, time.time(), wait, page.id),
    )
    file.execute(
        "UPDATE pages SET state = 'failed', problem = ? WHERE id = ? AND state NOT IN ('read', 'unstored')",
        *(problem, page.id),
    )
    file.execute(f"DELETE FROM leads_{scope.host} WHERE rowid = ?", page.id)
    kin.review(file, scope, page.id)


def remove_site(file: Transaction, scope: Scope) -> None:
    """Pages stay if they are also in another site that the owner has on that host."""
    place = scope.host, scope.site.folder
    for table in ("folders", "aliases", "listings"):
        file.execute(f"DELETE FROM {table} WHERE host = ? AND folder = ?", *place)
    if not (
        others := tuple(
            folder for (folder,) in file.rows("SELECT folder FROM folders WHERE host = ?", scope.host)
        )
    ):
        remove_host(file, scope.host)
        return
    for page, path in file.rows(f"SELECT id, path FROM pages WHERE {scope.where}", *scope.values):
        if not f"{path}/".startswith(others):
            forget_text(file, scope, page)
            file.execute(
                "UPDATE pages SET state = 'new', due = 0, problem = '', validators = '{}' WHERE id = ?", page
            )


def _set_aside(file: Transaction, scope: Scope, page: int, problem: str, ttl: float) -> None:
    forget_text(file, scope, page)
    file.execute(
        """UPDATE pages SET state = 'skipped', problem = ?1, asked_at = ?2, due = ?2 + ?3, validators = '{}',
               copy_of = NULL
           WHERE id = ?4""",
        *(problem, time.time(), ttl, page),
    )


def record_copy(file: Transaction, scope: Scope, page: int, original: int, ttl: float) -> None:
    """The original takes over the page's own copies."""
    file.execute("UPDATE pages SET copy_of = ? WHERE copy_of = ?", original, page)
    record_skipped(file, scope, page, "copy", ttl)
    file.execute("UPDATE pages SET copy_of = ? WHERE id = ?", original, page)


def requeue_copies(file: Transaction, page: int) -> None:
    """The page has changed or gone, which says nothing of those that were like it."""
    file.execute(
        "UPDATE pages SET state = 'new', due = 0, problem = '', copy_of = NULL WHERE copy_of = ?", page
    )


def keep_text(file: Transaction, scope: Scope, page: int, entry: IndexedPage) -> None:
    total = 0
    for place, piece in enumerate(entry.pieces):
        identity, length = page << PIECE_BITS | place, piece.text_terms.count(" ") + 1
        file.execute(
            "INSERT INTO pieces (id, anchor, section, text, leaves, terms) VALUES (?, ?, ?, '', ?, ?)",
            identity,
            piece.anchor,
            piece.section,
            piece.leaves,
            length,
        )
        file.execute(
            f"INSERT INTO text_{scope.host} (rowid, title, section, body) VALUES (?, ?, ?, ?)",
            *(identity, entry.title_terms, piece.section_terms, piece.text_terms),
        )
        total += length
    file.execute(
        """UPDATE hosts SET pieces = pieces + ?, terms = terms + ?,
               languages = CASE WHEN instr(languages, ?3) THEN languages ELSE languages || ' ' || ?3 END
           WHERE id = ?4""",
        *(len(entry.pieces), total, entry.language, scope.host),
    )
    file.execute(
        "INSERT INTO vectors (page, host, summary) VALUES (?, ?, ?)", page, scope.host, entry.summary
    )


def forget_text(file: Transaction, scope: Scope, page: int) -> None:
    ids = piece_ids(page)
    file.execute(f"DELETE FROM leads_{scope.host} WHERE rowid = ?", page)
    pieces, terms = file.row("SELECT count(*), total(terms) FROM pieces WHERE id BETWEEN ? AND ?", *ids)
    if pieces:
        file.execute(
            "UPDATE hosts SET pieces = pieces - ?, terms = terms - ? WHERE id = ?", pieces, terms, scope.host
        )
        file.execute(f"DELETE FROM text_{scope.host} WHERE rowid BETWEEN ? AND ?", *ids)
        file.execute("DELETE FROM pieces WHERE id BETWEEN ? AND ?", *ids)
    file.execute("DELETE FROM vectors WHERE page = ?", page)
    file.execute("UPDATE pages SET digest = NULL, rough_digest = NULL WHERE id = ?", page)
