"""Learns which parameters change nothing, from pages whose addresses differ only in them.

A name says nothing: `ref` and `sid` track a visitor on one site, and name the page on another.
"""

import re
from collections import defaultdict
from enum import Enum
from typing import NamedTuple

from trotline.sites.addresses import split_query
from trotline.sites.index import Scope
from trotline.storage.database import Transaction

_VALUES_OF_A_PATH = 6
_PATHS_OF_A_HOST, _VALUES_OF_A_HOST = 3, 3
"""It takes several values, since `page=0` and `page=1` change nothing either."""
_VALUES_OF_A_CHOICE = 30
_TOKEN = re.compile(r"[^=]*=(?![a-z]+(?:[-_.](?:[a-z]+|\d{1,4}))*$)[\w%.-]{16,}")


class Sample(NamedTuple):
    path: str
    digest: str
    rough_digest: str
    has_own_links: bool = False
    """It has the words of another page, but leads to pages that the other does not."""


class Use(NamedTuple):
    is_choice: bool
    """It picks a language, a version or the like. A page may have or lack that, so samples say nothing."""
    is_passed_on: bool
    """A session's token is on all the links of a page, where an id of the same shape is on one."""


class Verdict(Enum):
    COUNTS = "It changes the page, as far as we know."
    IDLE_ELSEWHERE = "It changed nothing on other paths, and is still to be tried on this one."
    IDLE_HERE = "It changed nothing on this path."
    IDLE = "It changed nothing here or elsewhere."


def is_token(field: str) -> bool:
    """Its value is as long as a session's, and is not made of words."""
    return bool(_TOKEN.fullmatch(field))


def has_token(path: str) -> bool:
    return any(map(is_token, split_query(path)[1].values()))


def use_of(file: Transaction, scope: Scope, name: str) -> Use:
    """A choice has few values, where a tracker has about one for each page.

    A parameter with many is a choice too if one of them has changed a page and is used on others as well.
    """
    places, uses = defaultdict[str, set[str]](set), 0
    query = "SELECT path FROM pages WHERE host = ? AND (instr(path, ?) OR instr(path, ?))"
    for (path,) in file.rows(query, scope.host, f"?{name}", f"&{name}"):
        bare, fields = split_query(path)
        if name in fields:
            places[fields[name]].add(bare)
            uses += 1
    has_few = len(places) <= max(_VALUES_OF_A_CHOICE, len(set[str]().union(*places.values())) // 2)
    query = "SELECT field FROM parameters WHERE host = ? AND name = ? AND matters = 1"
    is_shared = any(len(places.get(field, ())) > 1 for (field,) in file.rows(query, scope.host, name))
    return Use(is_choice=has_few or is_shared, is_passed_on=uses >= 2 * len(places))


def verdict_on(file: Transaction, scope: Scope, bare: str, name: str) -> Verdict:
    if not (here := values_tried(file, scope, bare, name)) and not is_idle_on_host(file, scope, name):
        return Verdict.COUNTS
    if has_mattered(file, scope, bare, name):
        return Verdict.COUNTS
    if not here:
        return Verdict.IDLE_ELSEWHERE
    if is_idle_on_host(file, scope, name):
        return Verdict.IDLE
    return Verdict.IDLE_HERE if here >= _VALUES_OF_A_PATH else Verdict.COUNTS


def has_mattered(file: Transaction, scope: Scope, bare: str, name: str) -> bool:
    query = "SELECT 1 FROM parameters WHERE host = ? AND name = ? AND matters = 1 AND bare = ?"
    return bool(file.row(query, scope.host, name, bare))


def is_idle_on_host(file: Transaction, scope: Scope, name: str) -> bool:
    """A page that changes at every visit makes any parameter seem to matter, so a few such do not count."""
    own = "FROM parameters WHERE host = ?1 AND name = ?2 AND matters"
    paths, values, against = file.row(
        f"""SELECT (SELECT count(*) FROM (SELECT DISTINCT bare {own} = 0 LIMIT 20)),
                   (SELECT count(*) FROM (SELECT DISTINCT field {own} = 0 LIMIT {_VALUES_OF_A_HOST})),
                   (SELECT count(*) FROM (SELECT DISTINCT bare {own} = 1 LIMIT 20))""",
        scope.host,
        name,
    )
    return bool(paths >= _PATHS_OF_A_HOST + 4 * against and values >= _VALUES_OF_A_HOST)


def evidence(file: Transaction, scope: Scope, page: Sample, other: Sample) -> list[tuple[str, bool, str]]:
    """Gives the name of each parameter that the two tell of, whether it matters, and its value."""
    (bare, ours), (other_bare, theirs) = split_query(page.path), split_query(other.path)
    names = [name for name in ours | theirs if ours.get(name) != theirs.get(name)] * (bare == other_bare)
    tokens = [name for name in names if is_token(ours.get(name) or theirs[name])]
    if page.digest == other.digest and (tokens or not page.has_own_links):
        # A session's token is on all the links of a page, so each address that has it is a trial.
        sides = ((ours, page.path), (theirs, other.path))
        return [
            (name, False, path if name in tokens else fields[name])
            for name in names
            for fields, path in sides
            if name in fields
        ]
    if page.rough_digest == other.rough_digest and tokens == names:
        # A session's pages often count their visits. This is weaker, so it stands for one value.
        return [(name, False, f"{name}={bare}") for name in names]
    suspects = [name for name in names if verdict_on(file, scope, bare, name) == Verdict.COUNTS]
    if len(suspects) > 1:
        return []
    return [
        (name, True, "" if name in tokens else ours.get(name) or theirs[name])
        for name in suspects or [name for name in names if name not in tokens] or names
    ]


def values_tried(file: Transaction, scope: Scope, bare: str, name: str) -> int:
    """So many of its values changed nothing on this path."""
    query = "SELECT count(*) FROM parameters WHERE host = ? AND name = ? AND matters = 0 AND bare = ?"
    return int(file.row(query, scope.host, name, bare)[0])
