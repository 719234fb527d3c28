"""The index's terms for a name that a piece defines, and those that a query asks for. Pure."""

import re
from collections.abc import Iterator
from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple

from trotline.ranking.languages import COMMON_WORDS, without_common_words
from trotline.reader.names import as_name

MARK = "§"
"""It begins each term that is not a word. FTS5 keeps it in the term, and no query's word has it."""
ASIDE_TERM = f"{MARK}aside"
"""A piece has it if it is of a source listing, an index or the like."""
NAME = re.compile(r"(?<![\w-])(?:--?|[@$])?[^\W\d]\w*(?:(?:\.|::|-(?!>))\w+)*")

_SEPARATOR = re.compile(r"\.|::")
_UNMISTAKABLE = re.compile(r"_|::|^--|^[@$]")
_CODE_LIKE = re.compile(rf"{_UNMISTAKABLE.pattern}|\w\w\.[^\W\d]|^[a-z]+[A-Z]")
_CAPITALS = re.compile(r"[A-Z].*[A-Z]")
_KEYWORDS = re.compile(r"(?<![\w.:@$-])[A-Z]{2,}(?: [A-Z]{2,})+(?![\w(]|[.:-]+\w)")
_HUMP = re.compile(r"[a-z][A-Z]")
_MOST_NAMES = 4
_FEW_WORDS = 3
_LONGEST_QUERY = 1000

Name = tuple[str, ...]
"""Its parts come outermost first."""


class Claim(IntEnum):
    """It says how surely a piece defines a name. The surest comes first."""

    DECLARED = 0
    """An anchor or the page's title confirms it."""
    CODE = 1
    """A heading or a term is that name in code, or its signature."""
    MEMBER = 2
    """The same, but the name has fewer qualifiers, or has those of the sections around it."""
    PLAIN = 3
    """A heading or a term is those very words, or a row begins with its signature."""
    MENTION = 4
    """A heading has it among other words, or a row or a line begins with it."""


class Asked(NamedTuple):
    name: str
    terms: list[str]
    """They stand for the name, and the best comes first."""
    doubtful: frozenset[str]
    """These lack the qualifier, so they count only for a piece that stands under it."""
    qualifier: str
    is_code: bool
    """It is plainly a name in code, and no mere word."""


def parts_of(name: str) -> Name:
    return (name,) if " " in name else tuple(filter(None, _SEPARATOR.split(name)))


def looks_like_code(word: str) -> bool:
    return bool(_CODE_LIKE.search(word))


def endings(name: Name) -> list[Name]:
    """People leave out the outer qualifiers. The longest comes first."""
    return list(dict.fromkeys([name, name[-3:], name[-2:], name[-1:]]))


def terms_of(name: Name, claim: Claim) -> list[str]:
    lower = _lower(name)
    has_other_case = lower != name and len(name) <= 2 and claim < Claim.MENTION
    return [_term(name, claim), *[_term(lower, claim, "i")] * has_other_case]


def owned_terms(name: Name) -> list[str]:
    """A class's member has this term, so that it is not taken for another's of the same name."""
    return [owned_term(name[-1])] if len(name) > 1 and name[-2][0].isupper() else []


def owned_term(member: str) -> str:
    return _term((member.lower(),), Claim.MEMBER, "o")


def is_mention(term: str) -> bool:
    return term.endswith(f"{Claim.MENTION:d}")


def asked_in(query: str) -> list[Asked]:
    """The whole query may be a name or a heading. Within a question, a name must look like one."""
    whole = as_name(query[:_LONGEST_QUERY].rstrip("?: "))
    if NAME.fullmatch(whole):
        is_marked = looks_like_code(whole) or whole != query.strip("?: ")
        is_code = is_marked or bool(_HUMP.search(whole))
        return [_asked(whole, Claim.MENTION if is_marked else Claim.PLAIN, is_code=is_code)]
    found = {each.name: each for each in _names_in(query[:_LONGEST_QUERY])}
    heading = [_asked(whole, Claim.PLAIN)] if parts_of(whole) else []
    return [*heading, *[*found.values()][:_MOST_NAMES]]


def _names_in(question: str) -> Iterator[Asked]:
    """The less it looks like code, the surer a claim it needs, since a product's name may look so too.

    Words in capitals count only as they are written, and neighbours such as ON CONFLICT are one name.
    """
    is_short = len(without_common_words(question, "en").split()) <= _FEW_WORDS
    for phrase in _KEYWORDS.findall(question) if is_short else ():
        yield _asked(phrase, Claim.PLAIN, keeps_case=True)
    question = _KEYWORDS.sub("…", question)
    for found in NAME.finditer(question):
        name, after = found[0], question[found.end() :]
        is_quoted = question[: found.start()].endswith("`") and after.startswith(("`", "("))
        if is_quoted or after.startswith("()") or _UNMISTAKABLE.search(name):
            yield _asked(name, Claim.MENTION if is_short else Claim.PLAIN, is_code=True)
        elif looks_like_code(name):
            yield _asked(name, Claim.PLAIN if is_short else Claim.MEMBER, is_code=is_short or "." in name)
        elif name.lower() in COMMON_WORDS["en"] and name.isupper():
            continue
        elif is_short and _CAPITALS.search(name):
            yield _asked(name, Claim.PLAIN, keeps_case=name.isupper())
        elif is_short and found.start() and name[0].isupper() and len(name) > 1:
            yield _asked(name, Claim.MEMBER)


def _asked(written: str, weakest: Claim, *, is_code: bool = False, keeps_case: bool = False) -> Asked:
    name, terms, doubtful = parts_of(written), list[str](), list[str]()
    sure = [claim for claim in Claim if claim <= min(weakest, Claim.PLAIN)]
    for ending in endings(name):
        lower = _lower(ending)
        own = [_term(ending, claim) for claim in sure]
        own += [_term(lower, claim, case) for claim in sure for case in ("", "i") if not keeps_case]
        own += [_term(ending, Claim.MENTION)] * (weakest == Claim.MENTION)
        terms += own
        if len(ending) == 1 < len(name):
            doubtful = own
    return Asked(written, list(dict.fromkeys(terms)), frozenset(doubtful), "".join(name[-2:-1]), is_code)


def _lower(name: Name) -> Name:
    return tuple(part.lower() for part in name)


def _term(name: Name, claim: Claim, case: str = "") -> str:
    digest = blake2b(".".join(name).encode(errors="replace"), digest_size=6).hexdigest()
    return f"{MARK}{digest}{claim:d}{case}"
