"""Checks each sentence that a model wrote against the sources that it cites. This runs in a worker."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import pairwise

import msgspec

from trotline.ranking.languages import guess_language, without_common_words
from trotline.ranking.terms import terms

_MARK = r"\[(?:[Ss]ource )?\^?\d{1,4}(?: ?[-,;\u2013] ?\d{1,4})*\]"
_MARK_OR_CODE = re.compile(rf"(`[^`\n]*`)| ?{_MARK}")
_END = re.compile(
    rf"(?:(?:(?<=[^\s.]{{3}})|(?<=[\]\d]))\.|[!?])[\"\u201d)*]*(?: ?{_MARK})*+(?= +[^a-z ])"
    rf"|[\u3002\uff01\uff1f](?: ?{_MARK})*"
)
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_LIST_MARK = re.compile(r"^\s*(?:[-*#]+|\d{1,2}[.)]) ")
_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r"(?:\w{2,9}:)?//[^\s)]*\w|www\.[^\s)]*\w")
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|none|neither|without)\b|n['\u2019]t\b", re.I)
_OPENERS = re.compile(
    "about|according|additionally|after|also|although|because|before|both|but|during|each|however|if|instead"
    "|many|most|no|not|only|overall|since|so|some|such|there|therefore|these|they|those|thus|while|yes|you"
    "|he|she|his|her|its|their"
)
_SUPPORTED_SHARE = 0.6


class Claim(msgspec.Struct, frozen=True):
    text: str
    """The text is one sentence, without its marks."""
    sources: tuple[int, ...]


def check(reply: str, sources: Mapping[int, str], question: str) -> tuple[list[Claim], int]:
    """The sentences that are supported, and how many were not. `sources` are the texts by their numbers."""
    language = guess_language(" ".join(sources.values()))
    words = {number: set(terms(text, language)) for number, text in sources.items()}
    asked = set(terms(question, language))

    def support(sentence: str, numbers: tuple[int, ...]) -> bool:
        text, known = " ".join(sources[n] for n in numbers), set().union(*(words[n] for n in numbers))
        said = set(terms(without_common_words(sentence, language), language))
        return (
            _figures(sentence) <= _figures(text)
            and all(address in text for address in _ADDRESS.findall(sentence))
            and all(known.issuperset(terms(name, language)) for name in _names(sentence, language))
            and not (_DENIAL.search(sentence) and not _DENIAL.search(text))
            and bool(said & known)
            and len(said & (known | asked)) >= _SUPPORTED_SHARE * len(said)
        )

    claims, removed = [], 0
    for marked in _sentences(reply):
        sentence = _MARK_OR_CODE.sub(lambda match: match[1] or "", marked).strip()
        if not any(map(str.isalnum, sentence)):
            continue
        cited = _cited(marked)
        real = tuple(n for n in cited if n in sources)
        # A sentence without a mark gets that of a source which supports it.
        alone = tuple(n for n in (real if cited else sources) if support(sentence, (n,)))
        if alone:
            claims.append(Claim(sentence, alone if cited else alone[:1]))
        elif len(real) > 1 and support(sentence, real):
            claims.append(Claim(sentence, real))
        else:
            removed += 1
    return claims, removed


def _sentences(reply: str) -> Iterator[str]:
    for line in reply.splitlines():
        line = _LIST_MARK.sub("", line)
        for start, end in pairwise([0, *(match.end() for match in _END.finditer(line)), len(line)]):
            yield line[start:end]


def _cited(sentence: str) -> list[int]:
    marks = "".join(match[0] for match in _MARK_OR_CODE.finditer(sentence) if not match[1])
    spans = re.findall(r"(\d+)(?: ?[-\u2013] ?(\d+))?", marks)
    return sorted({n for first, last in spans for n in range(int(first), int(last or first) + 1)})


def _figures(text: str) -> set[str]:
    return {_THOUSANDS.sub("", figure) for figure in _FIGURE.findall(unicodedata.normalize("NFKC", text))}


def _names(sentence: str, language: str) -> list[str]:
    """Finds the words with a capital, but for those that merely open a sentence."""
    names = [word for word in _WORD.findall(without_common_words(sentence, language)) if word[0].isupper()]
    return [name for name in names if not _OPENERS.fullmatch(name.lower())]
