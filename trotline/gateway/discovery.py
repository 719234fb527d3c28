"""Finds tools in a catalogue from plain words."""

import re
from collections.abc import Sequence
from functools import lru_cache

import msgspec
import trio

from trotline.cache.cache import Cache
from trotline.paging.text import head
from trotline.ranking.ranker import Ranker, Ranking
from trotline.ranking.terms import terms
from trotline.tool_names import BUILTIN
from trotline_protocol.jsonrpc import Json
from trotline_protocol.service import nearest_names

_WAIT = 4
"""Seconds for the model. While vectors are missing, a query embeds its best keyword matches first."""
_WAIT_AFTER_EXACT = 0.3
_SERVER_CHARACTERS = 150
_CLOSE_IN_MEANING = 0.28
"""Among hundreds of tools, even gibberish has a cosine of 0.25 with one."""
_CLEAR_FIT = 0.45
"""Below this, most queries have no right tool, but too many have one for the closest to be withheld."""
_KEYWORD_WEIGHT = 0.01
_STRONG_KEYWORDS = 15
_FEW_WORDS = 2
_OUTRANKED = 0.6
"""A built-in server's scores count for this much if the user has a server of the same name."""
_MOST_MISSPELT = 5
_INSTRUCTION_TOKENS = 500
_BETWEEN_NAMES = re.compile(r"[\s,;|`'\"()\[\]]+")
_IDENTIFIER = re.compile(r"\w(?:_|::)+\w|[a-z][A-Z]")
_FULL_NAME = re.compile(r"[^\W_][\w-]*(?:__|::)[\w-]+")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Found(msgspec.Struct, frozen=True):
    best: list[Json]
    """The tools that the query names come first."""
    named: int = 0
    """The query names so many of them."""
    is_sure: bool = True
    """If it is not, the right tool may well be missing from the best."""
    note: str = ""
    ranked: Sequence[Json] = ()
    """This has every tool, with the likeliest first. It is empty if the query needed no ranking."""


async def find_tools(
    ranker: Ranker, cache: Cache, query: str, tools: Sequence[Json], limit: int, *, patient: bool = False
) -> Found:
    """Unless it is `patient`, the first query over new tools does not wait for their vectors."""
    named = await trio.to_thread.run_sync(_named, query, tools)
    misspelt: dict[str, list[int]] = {}
    if not named:
        named, only_names = await trio.to_thread.run_sync(_mentioned, query, tools)
        misspelt = await trio.to_thread.run_sync(_misspelt, query, tools)
        limit = len(named) if only_names else max(limit, len(named) + len(misspelt))
    if len(named) >= limit:
        return Found([tools[n] for n in named[:limit]], limit)
    if not (tools and any(map(str.isalnum, query))):
        return Found([tools[n] for n in named], len(named), bool(named), ranked=tools)
    texts = await trio.to_thread.run_sync(_texts, tools)
    wait = _WAIT_AFTER_EXACT if named else _WAIT
    ranking = await ranker.rank_catalogue(query.replace("_", " "), texts, cache, wait=wait, patient=patient)
    scores, fits = _weighted(ranking.scores, tools), _fits(ranking)
    by_score = sorted(range(len(tools)), key=lambda n: -scores[n])
    # Keywords alone cannot tell a poor match, and a word or two say little to the model.
    by_keywords = any(ranking.keyword) and bool(ranking.note or len(query.split()) <= _FEW_WORDS)
    matching = [n for n in by_score if scores[n] > 0] if max(fits) >= _CLOSE_IN_MEANING or by_keywords else []
    best = list(dict.fromkeys([*named, *(n for near in misspelt.values() for n in near), *matching]))
    top = by_score[0]
    has_every_word = by_keywords and set(terms(query)) <= set(terms(texts[top]))
    is_sure = not misspelt and (bool(named) or fits[top] >= _CLEAR_FIT or has_every_word)
    notes = [_no_such_name(word, [tools[n]["name"] for n in near]) for word, near in misspelt.items()]
    note = " ".join([*notes, ranking.note]).strip()
    return Found([tools[n] for n in best[:limit]], len(named), is_sure, note, [tools[n] for n in by_score])


def _fits(ranking: Ranking) -> list[float]:
    """How good each match is in itself. The ranking's scores only compare the tools with each other."""
    pairs = zip(ranking.semantic, ranking.keyword, strict=True)
    return [(cosine or 0) + _KEYWORD_WEIGHT * min(score, _STRONG_KEYWORDS) for cosine, score in pairs]


def _weighted(scores: Sequence[float], tools: Sequence[Json]) -> list[float]:
    outranked = {BUILTIN + tool["_server"] for tool in tools if "_server" in tool}
    pairs = zip(scores, tools, strict=True)
    return [score * _OUTRANKED if tool.get("_server") in outranked else score for score, tool in pairs]


def _no_such_name(word: str, near: Sequence[str]) -> str:
    return f"No tool is named {word}." + (f" Did you mean {' or '.join(near)}?" if near else "")


def instructions_for(tools: Sequence[Json], servers: Json, max_tokens: int) -> str:
    """What the servers of these tools say about using them."""
    names = dict.fromkeys(tool["_server"] for tool in tools if "_server" in tool)
    texts = {name: text for name in names if (text := servers[name].get("instructions"))}
    room = min(max_tokens // max(len(texts), 1) - 40, _INSTRUCTION_TOKENS)
    parts = []
    for name, text in texts.items():
        shown = head(text, room) if room > 50 else ""
        more = f" For more, use jsonpath $.servers[{name!r}].instructions" if shown != text else ""
        parts.append(f"The server {name} says: {shown}{more}")
    return "\n\n".join(parts)


def _mentioned(query: str, tools: Sequence[Json]) -> tuple[list[int], bool]:
    """The tools named among the query's words, and whether it holds nothing else.

    In a sentence, a plain word such as "search" is not taken for a name.
    """
    by_name: dict[str, list[int]] = {}
    for n, tool in enumerate(tools):
        for spelling in set(_spellings(tool)):
            by_name.setdefault(spelling.casefold(), []).append(n)
    words = _split(query)
    known = [word for word in words if word.casefold() in by_name]
    clear = [word for word in known if _IDENTIFIER.search(word)]
    is_list = bool(clear or "," in query or "-" in query) and 0 < len(known) == len(words)
    found = (n for word in (known if is_list else clear) for n in by_name[word.casefold()])
    return list(dict.fromkeys(found)), is_list


def _misspelt(query: str, tools: Sequence[Json]) -> dict[str, list[int]]:
    """The nearest tools to each word that is meant as a name but is none.

    In a sentence, a word such as `order_id` is more likely to be data, so only a full name counts there.
    """
    words, places = _split(query), {tool["name"]: n for n, tool in enumerate(tools)}
    names = [word for word in words if _IDENTIFIER.search(word)]
    if len(names) < len(words):
        names = [word for word in names if _FULL_NAME.fullmatch(word)]
    known = {spelling.casefold() for tool in tools for spelling in _spellings(tool)} if names else set()
    unknown = [word[:100] for word in names if word.casefold() not in known][:_MOST_MISSPELT]
    return {word: [places[name] for name in nearest_names(word, places)] for word in unknown}


def _split(query: str) -> list[str]:
    return [word.rstrip(".?") for word in _BETWEEN_NAMES.split(query) if word not in ("", "and", "or")]


def _spellings(tool: Json) -> tuple[str, ...]:
    bare = tool.get("_original_name") or tool["name"]
    return tool["name"], f"{tool.get('_server', '')}::{bare}", f"{tool.get('_server', '')}__{bare}", bare


def _named(query: str, tools: Sequence[Json]) -> list[int]:
    """The tools whose name is the query: to the letter, then but for case and separators."""
    query = query.strip().strip("`'\"")
    wanted = _letters(query)
    found = []
    for n, tool in enumerate(tools):
        spellings = _spellings(tool)
        if query in spellings or (wanted and wanted in map(_letters, spellings)):
            found.append((query != tool["name"], query not in spellings, n))
    return [n for *_, n in sorted(found)]


@lru_cache(maxsize=8192)
def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()


@lru_cache(maxsize=8192)
def _words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name).strip()


def _texts(tools: Sequence[Json]) -> list[str]:
    return [_text(tool) for tool in tools]


def _text(tool: Json) -> str:
    name = _words(f"{tool.get('_server', '')} {tool.get('_original_name') or tool['name']}")
    schema = tool.get("inputSchema")
    arguments = schema.get("properties") if isinstance(schema, dict) else None
    parts = (
        f"{name}:",
        str(tool.get("description") or ""),
        _words(" ".join(arguments)) if isinstance(arguments, dict) else "",
        str(tool.get("_server_description") or "")[:_SERVER_CHARACTERS],
    )
    return " ".join(filter(None, parts))
