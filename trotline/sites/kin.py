"""Groups of addresses of which a few are read to judge the rest. Each function is one transaction.

Kin are the addresses that differ only in parameters that seem to change nothing, or those in one part of a
site that are named like one kind of picture or download. The rest are `left` unless one of the few proves to
be a page of its own. Those named like files are then asked for last of all, since only an answer shows what
one is. Unless a token that changes nothing on several paths is all that sets them apart, those with
parameters are `unsure` until the rest of the site is read, and it shows what kind of parameter that is. What
is left then, but for a session's copies, is `sampled`, and keeps the site from being complete.
"""

import math
import zlib
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from trotline.sites import parameters
from trotline.sites.addresses import file_of, file_suffix, split_query
from trotline.sites.index import Scope
from trotline.sites.parameters import Sample, Verdict
from trotline.storage.database import Transaction

IS_SPARED = "(state = 'left' AND problem IN ('alike', 'sampled', 'unsure', 'file'))"
"""In SQL, the address is left because its kin speak for it."""
_FILES_TRIED = 3
_MOST_IN_VAIN = 8
"""No more of one kin are asked for once so many were gone or failed."""
_MOST_COUNTED = 200
_NEIGHBOURS = 4
_MOST_COMPARED = 20


class _Kin(NamedTuple):
    key: str
    problem: str
    """Those that are left have this one."""
    wanted: int
    """So many must be read."""
    tried: int | None
    """So many were alike, though perhaps by chance, so ever fewer of the rest are read too. None if sure."""


def place(file: Transaction, scope: Scope, page: int, path: str) -> bool:
    """Leaves an unread page if its kin speak for it, and otherwise queues it. Says whether it is queued."""
    kin = _kin_of(file, scope, path)
    problem = kin.problem if kin and _is_spare(file, scope, kin, path) else ""
    file.execute(
        "UPDATE pages SET kin = ?, state = ?, problem = ?, due = ? WHERE id = ?",
        *(kin and kin.key, "left" if problem else "new", problem, math.inf if problem else 0, page),
    )
    return not problem


def is_session_of_known(file: Transaction, scope: Scope, path: str) -> bool:
    """Such addresses never end, so they are not even kept."""
    bare, fields = split_query(path)
    tokens = [name for name, field in fields.items() if parameters.is_token(field)]
    if not any(parameters.verdict_on(file, scope, bare, name) == Verdict.IDLE for name in tokens):
        return False
    kin = _kin_of(file, scope, path)
    return bool(kin and _is_spare(file, scope, kin, path))


def review(file: Transaction, scope: Scope, page: int) -> None:
    """A visit to the page may have shown that more of its kin must be read."""
    query = f"""SELECT id, path FROM pages INDEXED BY pages_by_kin WHERE host = ?
                AND kin = (SELECT coalesce(kin, path) FROM pages WHERE id = ?) AND {IS_SPARED} LIMIT 1"""
    while (row := file.row(query, scope.host, page)) and place(file, scope, *row):
        pass


def has_new(file: Transaction, scope: Scope) -> bool:
    query = f"SELECT 1 FROM pages INDEXED BY pages_by_state WHERE state = 'new' AND {scope.where}"
    return bool(file.row(query, *scope.values))


def settle(file: Transaction, scope: Scope) -> None:
    """Once nothing else is to be read, each `unsure` address is queued or is taken for a copy."""
    if has_new(file, scope):
        return
    source = f"FROM pages INDEXED BY pages_by_state WHERE state = 'left' AND {scope.where}"
    use_of = cache(partial(parameters.use_of, file, scope))
    for page, path, kin in file.rows(f"SELECT id, path, kin {source} AND problem = 'unsure'", *scope.values):
        kept = split_query(kin or "")[1]
        fields = split_query(path)[1].items()
        dropped = {name: each for name, each in fields if name not in kept}
        sessions = {
            name for name in dropped if parameters.is_token(dropped[name]) and use_of(name).is_passed_on
        }
        names = dropped.keys() - sessions
        if any(use_of(name).is_choice for name in names):
            file.execute("UPDATE pages SET state = 'new', problem = '', due = 0 WHERE id = ?", page)
        else:
            file.execute("UPDATE pages SET problem = ? WHERE id = ?", "sampled" if names else "alike", page)


def read_near(file: Transaction, scope: Scope, path: str, pages: Sequence[int]) -> list[Sample]:
    """Gives these pages, and a few that differ from the path only in their parameters."""
    bare, kin = split_query(path)[0], _kin_of(file, scope, path)
    columns = "SELECT path, digest, rough_digest FROM pages"
    rows = [file.row(f"{columns} WHERE id = ?", page) for page in pages]
    read = "WHERE host = ? AND state = 'read'"
    if kin:
        rows += file.rows(
            f"{columns} INDEXED BY pages_by_kin {read} AND kin = ? LIMIT 2", scope.host, kin.key
        )
    if bare != path:
        near = f"{columns} INDEXED BY pages_by_state {read}"
        rows += file.rows(f"{near} AND path IN (?, ?)", scope.host, bare, kin.key if kin else bare)
        between = f"{near} AND path > ? AND path < ? ORDER BY path"
        rows += file.rows(f"{between} DESC LIMIT {_NEIGHBOURS}", scope.host, f"{bare}?", path)
        rows += file.rows(f"{between} LIMIT {_NEIGHBOURS}", scope.host, path, f"{bare}@")
    return [Sample(*row) for row in dict.fromkeys(rows) if row[0] != path]


def compare(file: Transaction, scope: Scope, page: Sample, others: Sequence[Sample]) -> None:
    """Learns from these pages' likeness, and sorts anew the addresses that it bears on."""
    bare = split_query(page.path)[0]

    def verdicts(name: str) -> tuple[bool, Verdict]:
        return parameters.is_idle_on_host(file, scope, name), parameters.verdict_on(file, scope, bare, name)

    for other in sorted(others, key=lambda other: other.rough_digest != page.rough_digest)[:_MOST_COMPARED]:
        for name, matters, field in parameters.evidence(file, scope, page, other):
            before = verdicts(name)
            statement = "INSERT OR IGNORE INTO parameters VALUES (?, ?, ?, ?, ?)"
            if file.execute(statement, scope.host, name, matters, bare, field) and matters and field:
                _doubt(file, scope, name, field)
            if (after := verdicts(name)) != before:
                _regroup(file, scope, name, *((f"{bare}?", f"{bare}@") if after[0] == before[0] else "/0"))


def _doubt(file: Transaction, scope: Scope, name: str, field: str) -> None:
    """This value has changed a page, so what was taken for a copy in spite of it is settled again."""
    if not file.row("SELECT 1 FROM parameters WHERE host = ? AND name = ? AND matters = 0", scope.host, name):
        return
    alike = "host = ?1 AND state = 'left' AND problem IN ('alike', 'sampled')"
    file.execute(
        f"""UPDATE pages SET problem = 'unsure' WHERE {alike} AND instr(path, ?2)
            AND EXISTS (SELECT 1 FROM pages WHERE {alike} AND instr(path || '&', ?3))""",
        *(scope.host, name, f"{field}&"),
    )


def _regroup(file: Transaction, scope: Scope, name: str, start: str, end: str) -> None:
    query = f"""SELECT id, path, state = 'new' OR {IS_SPARED} FROM pages WHERE host = ?
                AND path >= ? AND path < ? AND (instr(path, ?) OR instr(path, ?)) ORDER BY id"""
    rows = file.rows(query, scope.host, start, end, f"?{name}", f"&{name}")
    for page, path, is_unread in rows:
        kin = None if is_unread else _kin_of(file, scope, path)
        file.execute("UPDATE pages SET kin = ? WHERE id = ?", kin and kin.key, page)
    for page, path, is_unread in rows:
        if is_unread:
            place(file, scope, page, path)


def _kin_of(file: Transaction, scope: Scope, path: str) -> _Kin | None:
    if suffix := file_suffix(path):
        folders = file_of(path).removeprefix(scope.site.folder).split("/")[:-1]
        part = scope.site.folder + "".join(folders[:1]) + "/" * len(folders)
        return _Kin(f"{suffix} in {part}", "file", _FILES_TRIED, 0)
    bare, fields = split_query(path)
    verdicts = {name: parameters.verdict_on(file, scope, bare, name) for name in fields}
    if not (idle := {verdicts[name] for name in fields} - {Verdict.COUNTS}):
        return None
    rest = "&".join(field for name, field in fields.items() if verdicts[name] == Verdict.COUNTS)
    key = f"{bare}?{rest}" if rest else bare
    unsure = (name for name in fields if verdicts[name] == Verdict.IDLE_HERE)
    tried = min((parameters.values_tried(file, scope, bare, name) for name in unsure), default=None)
    are_tokens = all(parameters.is_token(fields[name]) for name in fields if verdicts[name] != Verdict.COUNTS)
    is_session = are_tokens and Verdict.IDLE_HERE not in idle
    return _Kin(key, "alike" if is_session else "unsure", 1 + (Verdict.IDLE_ELSEWHERE in idle), tried)


def _is_spare(file: Transaction, scope: Scope, kin: _Kin, path: str) -> bool:
    own = "pages INDEXED BY pages_by_kin WHERE host = ?1 AND kin = ?2"
    is_page = f"SELECT 1 FROM {own} AND state IN ('read', 'unstored')"
    if kin.problem == "file" and file.row(is_page, scope.host, kin.key):
        return False
    members = f"""SELECT path, state, problem FROM {own}
                  AND state IN ('new', 'read', 'unstored', 'skipped', 'failed') UNION ALL
                  SELECT path, state, problem FROM pages WHERE host = ?1 AND path = ?2 AND state != 'left'"""
    telling, total = file.row(
        f"""SELECT total(state IN ('new', 'read', 'unstored') OR problem IN ('copy', 'file')), count(*)
            FROM ({members} LIMIT {_MOST_COUNTED}) WHERE path != ?3""",
        *(scope.host, kin.key, path),
    )
    if telling < kin.wanted:
        return bool(total - telling >= _MOST_IN_VAIN)
    return kin.tried is None or bool(zlib.crc32(path.encode()) % max(telling, kin.tried) ** 2)
