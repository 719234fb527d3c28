"""Tells when a question is plainly in another language than the texts that are searched.

It errs towards silence, since a false alarm would withhold good matches.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from trotline.ranking.languages import COMMON_WORDS
from trotline.ranking.terms import terms

# Each language has its name, and the words that questions use beside its commonest ones.
_LATIN = {
    "en": "English whose whom should many much has have had not my you its their about if there will would",
    "de": "German welchem welchen wem wen wessen wieso weshalb wofür womit wodurch woher wohin worauf woraus"
    " wozu viele viel ich kann man hat hatte haben gibt gab es wird werden waren bei nach aus als oder"
    " worüber woran einem einen eines zum zur vom über durch heißt",
    "fr": "French quels quelles comment pourquoi combien quand où quoi je peut avec par il ne ou été aux",
    "es": "Spanish cuáles cuándo dónde quién cuántos cuántas cuánto puedo puede fue hay no su como",
    "pt": "Portuguese quais quando onde quem quantos quantas posso pode foi por ao",
    "it": "Italian quale quali quando dove chi perché quanti quante cosa posso può nel nella dei delle al da",
    "nl": "Dutch wie waar wanneer waarom welke hoeveel ik kan wordt werd er",
    "sv": "Swedish vem när varför vilken vilka jag kan man",
    "da": "Danish hvem hvor hvornår hvorfor hvordan hvilken hvilke jeg kan",
    "no": "Norwegian hvem hvor når hvorfor hvordan hvilken hvilke jeg kan",
    "fi": "Finnish mitä miten miksi missä milloin kuka kuinka voin",
    "pl": "Polish co kto gdzie kiedy dlaczego ile czy jaki jaka jakie który mogę",
    "cs": "Czech co kdo kde kdy proč kolik jaký jaká jaké mohu",
    "tr": "Turkish nasıl neden nedir nerede hangi kaç kimdir zaman",
    "id": "Indonesian bagaimana mengapa siapa kapan berapa mana cara saya adalah",
}
_CUES = {each.split()[0]: COMMON_WORDS[tag].union(each.split()[1:]) for tag, each in _LATIN.items()}
_ALL_CUES = frozenset[str]().union(*_CUES.values())
_CJK = "Chinese or Japanese"
_SCRIPTS = {"CJK": _CJK, "HIRAGANA": _CJK, "KATAKANA": _CJK, "HANGUL": "Korean", "THAI": "Thai"} | {
    script: f"{script.title()} script"
    for script in """ARABIC ARMENIAN BENGALI CYRILLIC DEVANAGARI GEORGIAN GREEK GUJARATI HEBREW KANNADA
    MALAYALAM TAMIL TELUGU""".split()  # noqa: SIM905
}
_ASKS = re.compile(r"[?\uff1f\u061f]|什[么麼]|怎[么麼样樣]|如何|多少|哪|[谁誰吗嗎]|为何|ですか|ますか|方法")
_CODE = re.compile(
    r"`[^`]+`|(?<![\w-])--?[A-Za-z]{2}[\w-]*|\b\w+(?:(?:_|::)\w+)+|\b\w{2,}(?:\.[A-Za-z]\w+)+"
    r"|\b[a-z]{2,}[A-Z]\w*|\b(?:[A-Z][a-z]{2,}){2,}\b|\b\w+\(\)",
    re.ASCII,
)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|„[^“]*“|«[^»]*»')
_WORD = re.compile(r"[^\W\d_]+(?:[-./'\u2019]\w+)*")
_LATIN_WORD = re.compile(r"[A-Za-z]{3,}")
_FEWEST_WORDS = 5
_FEWEST_ASKING = 3
"""With a question mark, so few words make a sentence."""
_FEWEST_CHARACTERS = 4
_LONGEST_NAME = 10
"""Without spaces or capitals, only its length or a word that asks tells a question from a name."""
_SAMPLED_TEXTS = 30
_SAMPLED_CHARACTERS = 400
_READ_CHARACTERS = 2000
_LONGEST_QUESTION = 1000
_BEST = 3
_PROSE = 0.15
"""In prose, at least this share of the words are its language's commonest."""
_IDENTIFIED = 0.25
"""If less of the sample has a known language, that is more likely a mistake."""


class Gap(NamedTuple):
    asked: str
    written: str
    shares_names: bool
    """The question names something that is spelt alike in every language, so its matches are of use."""


def language_gap(question: str, texts: Sequence[str]) -> Gap | None:
    """`texts` come with the best matches first. Only a sample of the others is read."""
    question = question[:_LONGEST_QUESTION]
    prose = _QUOTED.sub(" ", _CODE.sub(" ", question))
    if not (asked := _script_of_question(prose) or _language_of_question(prose)):
        return None
    sampled = [*texts[:_BEST], *texts[_BEST :: len(texts) // _SAMPLED_TEXTS + 1]]
    sample = [text[:_SAMPLED_CHARACTERS] for text in sampled]
    languages = Counter(filter(None, map(_language_of_text, sample)))
    if languages.total() <= _IDENTIFIED * len(sample) or asked in languages:
        return None
    written = languages.most_common(1)[0][0]
    if asked in _CUES and not _stands_apart(prose, asked, written, sample):
        return None
    best = [set(terms(text[:_READ_CHARACTERS])) for text in texts[:_BEST]]
    if (share := _share_in(best, [w for w in _WORD.findall(question) if w.lower() not in _ALL_CUES])) == 1:
        return None  # The page quotes it, or it is all names.
    if asked not in _CUES:
        share = _share_in(best, _LATIN_WORD.findall(question))
    return Gap(asked, written, share >= 0.5 or bool(_CODE.search(question)))


def _share_in(texts: Sequence[set[str]], words: Sequence[str]) -> float:
    wanted = set(terms(" ".join(words)))
    return max(len(wanted & each) for each in texts) / (len(wanted) or 1)


def _script_of(text: str) -> tuple[str, int]:
    """The result is the commonest script apart from Latin, and how many letters it has."""
    names = (unicodedata.name(each, "").partition(" ")[0] for each in text if each > "\u036f")
    counts = Counter(_SCRIPTS[name] for name in names if name in _SCRIPTS)
    return counts.most_common(1)[0] if counts else ("", 0)


def _script_of_question(question: str) -> str:
    script, letters = _script_of(question)
    if letters < _FEWEST_CHARACTERS or _language_of_question(question):
        return ""
    if _ASKS.search(question):
        return script
    if script in (_CJK, "Thai"):
        return script if letters > _LONGEST_NAME else ""
    own = [word for word in question.split() if _script_of(word)[1] and not word[0].isupper()]
    return script if len(own) >= _FEWEST_ASKING else ""


def _language_of_question(question: str) -> str:
    words, asks = _WORD.findall(question), bool(_ASKS.search(question))
    # A title such as "Der Ring des Nibelungen" has no small letter but on its common words.
    is_name = not asks and not any(w.islower() and w not in _ALL_CUES for w in words)
    if len(words) < (_FEWEST_ASKING if asks else _FEWEST_WORDS) or is_name:
        return ""
    cues = _cues_in(question)
    best = max(_CUES, key=lambda language: len(cues & _CUES[language]))
    # A question's first word is often its only common one, as in "Welche Hymne schrieb Luther?"
    opens = asks and len(words[0]) > 2 and words[0].istitle() and words[0].lower() in _CUES[best]
    return best if len(cues & _CUES[best]) + opens > 1 else ""


def _cues_in(question: str) -> set[str]:
    """Capitals mark a name or an acronym, as in "Los Angeles" or "MIT", except on the first word."""
    first, *others = _WORD.findall(question)
    return {first[0].lower() + first[1:], *others} & _ALL_CUES


def _language_of_text(text: str) -> str:
    """Code, lists of names and unknown languages give an empty string."""
    script, letters = _script_of(text)
    if letters > _FEWEST_CHARACTERS and letters > len(text) // 10:
        return script
    words = _WORD.findall(text.lower())
    used = set(words) & _ALL_CUES
    best = max(_CUES, key=lambda language: len(used & _CUES[language]))
    is_prose = sum(map(_CUES[best].__contains__, words)) >= _PROSE * len(words)
    return best if is_prose and len(used & _CUES[best]) > 2 else ""


def _stands_apart(question: str, asked: str, written: str, sample: Sequence[str]) -> bool:
    """Related languages share words, and an unknown one passes for others. So the texts must lack ours."""
    cues, theirs = _cues_in(question), _CUES.get(written, frozenset())
    telling = cues & _CUES[asked] - theirs
    counts = Counter(word for text in sample for word in set(_WORD.findall(text.lower())) & telling)
    absent = [word for word in telling if counts[word] <= len(sample) // 10]
    doubt = len(absent) < len(telling) or not _ASKS.search(question) or "English" not in (asked, written)
    return len(absent) > len(cues & theirs - _CUES[asked]) + (doubt and written in _CUES)
