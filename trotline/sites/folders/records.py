"""What the index knows of a folder's files. Each function is one transaction.

A file's `lastmod` is the stamp that it had when it was listed. Its text is dropped as soon as it has another.
"""

import posixpath
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from trotline.local.walking import Listed
from trotline.sites.entries import IndexedPage
from trotline.sites.folders.entries import NO_TEXT
from trotline.sites.index import Scope
from trotline.sites.recording import forget_text, keep_text
from trotline.storage.database import Transaction

_LONGEST_RETRY = 86400
_MOST_NAMED = 5


class Differences(NamedTuple):
    gone: list[str]
    changed: list[Listed]
    """New files are among them."""
    waiting: list[Listed]
    """These are unchanged, but have not been read."""


class FileCounts(NamedTuple):
    indexed: int
    waiting: int
    failed: int
    cut: int
    named: dict[str, list[tuple[str, str]]]
    """The first few that failed and that were cut, each with its problem."""
    without_text: Counter[str]
    """By suffix."""


def compare(
    file: Transaction, scope: Scope, listed: Sequence[Listed], fresh: bool, now: float
) -> Differences:
    """A file that failed is waiting if its next try is due by `now`."""
    query = f"""SELECT path, lastmod, state = 'new' OR (state = 'failed' AND due <= ?)
                FROM pages WHERE {scope.where}"""
    known = {path: (stamp, is_due) for path, stamp, is_due in file.rows(query, now, *scope.values)}
    changed, waiting = list[Listed](), list[Listed]()
    for each in listed:
        stamp, is_due = known.pop(each.path, (None, False))
        if fresh or stamp != each.stamp:
            changed.append(each)
        elif is_due:
            waiting.append(each)
    return Differences([*known], changed, waiting)


def outdate(file: Transaction, scope: Scope, gone: Sequence[str], changed: Sequence[Listed]) -> None:
    for path in gone:
        if row := file.row("SELECT id FROM pages WHERE host = ? AND path = ?", scope.host, path):
            forget_text(file, scope, row[0])
            file.execute("DELETE FROM pages WHERE id = ?", row[0])
    for each in changed:
        page = _emptied(file, scope, each)
        file.execute(
            "UPDATE pages SET state = 'new', problem = '', title = '', failures = 0 WHERE id = ?", page
        )


def record(file: Transaction, scope: Scope, read: Sequence[tuple[Listed, IndexedPage]]) -> None:
    """One that failed is tried again by the next call, and by later ones less and less often."""
    now = time.time()
    for listed, entry in read:
        page = _emptied(file, scope, listed)
        if not entry.problem:
            keep_text(file, scope, page, entry)
        state = "read" if not entry.problem else "skipped" if entry.problem == NO_TEXT else "failed"
        [failures] = file.row("SELECT failures FROM pages WHERE id = ?", page)
        wait = min(60 * 4 ** min(failures - 1, 10), _LONGEST_RETRY) * bool(failures)
        file.execute(
            """UPDATE pages SET state = ?, problem = ?, title = ?, digest = nullif(?, ''), failures = ?,
                   due = ?, fetched_at = ?7, asked_at = ?7, is_private = 1 WHERE id = ?8""",
            *(state, entry.problem or "cut" * entry.is_cut, entry.title, entry.digest),
            *((failures + 1) * (state == "failed"), now + wait, now, page),
        )


def count(file: Transaction, scope: Scope) -> FileCounts:
    rows = f"FROM pages INDEXED BY pages_by_state WHERE state = ? AND {scope.where}"

    def number(state: str, condition: str = "") -> int:
        return int(file.row(f"SELECT count(*) {rows} {condition}", state, *scope.values)[0])

    query = f"SELECT path, problem {rows} AND problem != '' LIMIT {_MOST_NAMED}"
    skipped = file.rows(f"SELECT path {rows}", "skipped", *scope.values)
    return FileCounts(
        *(number("read"), number("new"), number("failed"), number("read", "AND problem != ''")),
        {state: file.rows(query, state, *scope.values) for state in ("failed", "read")},
        Counter(posixpath.splitext(path)[1].lower()[:10] for (path,) in skipped),
    )


def _emptied(file: Transaction, scope: Scope, listed: Listed) -> int:
    """Gives the id of the file's row, which then has its stamp and no text."""
    row = file.row("SELECT id, state FROM pages WHERE host = ? AND path = ?", scope.host, listed.path)
    if not row:
        statement = "INSERT INTO pages (host, path, state, depth, lastmod) VALUES (?, ?, 'new', 0, ?)"
        file.execute(statement, scope.host, listed.path, listed.stamp)
        return int(file.row("SELECT last_insert_rowid()")[0])
    if row[1] == "read":
        forget_text(file, scope, row[0])
    file.execute("UPDATE pages SET lastmod = ? WHERE id = ?", listed.stamp, row[0])
    return int(row[0])
