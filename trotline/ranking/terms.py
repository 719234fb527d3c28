"""Turns text into the terms that keyword ranking compares."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain, repeat
from operator import add

from trotline.ranking.languages import primary_language

_STEMMED = dict(
    pair.split(":")
    for pair in """ar:arabic ca:catalan cs:czech da:danish de:german el:greek en:english eo:esperanto
    es:spanish et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish hi:hindi hu:hungarian
    hy:armenian id:indonesian it:italian lt:lithuanian ne:nepali nl:dutch no:norwegian pl:polish
    pt:portuguese ro:romanian ru:russian sr:serbian sv:swedish ta:tamil tr:turkish yi:yiddish""".split()  # noqa: SIM905
)
_HAN = "\u3005\u3400-\u9fff\U00020000-\U000323af"
# Scripts without spaces between words, and Korean, whose particles are written onto the word.
_UNSPACED = f"{_HAN}\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\uac00-\ud7a3"
# `\w` leaves out vowel signs, which would cut every Indic word to pieces.
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ASCII_SPACED = bytes(each if bytes([each]).isalnum() else ord(" ") for each in range(256))
# Accents, Hebrew and Arabic vowel points, soft hyphens and joiners: writers use them or not.
_OPTIONAL_MARKS = re.compile(
    "[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200c\u200d]"
)
_STROKED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "\u0131": "i", "œ": "oe", "æ": "ae"})
_LONGEST_WORD = 64


def terms(text: str, language: str = "") -> list[str]:
    """`language` is a tag such as "de-AT", and English if empty. Give a query and its texts the same one."""
    language = primary_language(language) or "en"
    found: list[str] = []
    if not text.isascii():
        text = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKC", text))
        word, unspaced, han = _patterns()
        for run in unspaced.findall(text):
            found += map(add, run, run[1:])
            # One Chinese character is often a whole word.
            found += han.findall(run) if len(run) > 1 else run
        words = word.findall(unspaced.sub(" ", text).replace("_", " "))
    else:
        words = text.encode().translate(_ASCII_SPACED).decode().split()
    if max(map(len, words), default=0) > _LONGEST_WORD:
        words = [each[:_LONGEST_WORD] for each in words]
    found += chain.from_iterable(map(_word_terms, words, repeat(language)))
    return found


def folded(text: str) -> str:
    """The text is spelt as terms are, but its words are not stemmed."""
    return (
        text.lower() if text.isascii() else _without_accents(unicodedata.normalize("NFKC", text).casefold())
    )


@lru_cache(maxsize=20_000)
def _word_terms(word: str, language: str) -> tuple[str, ...]:
    if word.isascii() and word[1:].islower():  # Most words have no hump and no accent.
        return (_without_accents(_stemmer(language)(word.lower())),)
    parts = _CAMEL_HUMP.split(word)
    # The whole word stays too, so that "github" finds "GitHub".
    words = [*parts, word] if len(parts) > 1 else parts
    return tuple(_without_accents(_stemmer(language)(each.casefold())) for each in words)


def _without_accents(word: str) -> str:
    if word.isascii():
        return word
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def _stemmer(language: str) -> Callable[[str], str]:
    """Each call makes a new one, since the pure-Python kind cannot be shared between threads."""
    import snowballstemmer

    try:
        stem: Callable[[str], str] = snowballstemmer.stemmer(_STEMMED[language]).stemWord
    except KeyError:  # Older releases know fewer languages than we do.
        return str
    return stem


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """These are compiled on first use, as such wide ranges would slow the server's start."""
    return re.compile(rf"[\w{_INDIC}]+"), re.compile(f"[{_UNSPACED}]+"), re.compile(f"[{_HAN}]")
