"""Tells which language a text is in, as far as stemming cares."""

import re

COMMON_WORDS = {
    language: frozenset(words.split())
    for language, words in {
        "en": "the a an of and to in is are was were be that it for on with as by at from this what which who"
        " when where why how does do did i can",
        "de": "der die das den dem des ein eine einer und ist sind war wurde wurden von zu mit im in auf für"
        " nicht sich was wer wie wann wo warum welche welcher welches",
        "fr": "le la les un une des du de et est sont que qui dans pour pas sur au en à ce quel quelle",
        "es": "el la los las un una de del y es son que en por para con se a al qué cómo cuál",
        "pt": "o a os as um uma de do da dos e é são que em no na para com não se qual como",
        "it": "il lo la gli le un una di del della e è sono che in per con non si a come",
        "nl": "de het een van en is zijn dat die in op voor met niet te wat hoe",
        "sv": "och att det som en ett är av för på med inte till den har i vad hur",
        "da": "og at det som en et er af for på med ikke til den har i hvad",
        "no": "og å det som en et er av for på med ikke til den har i hva",
        "fi": "ja on ei että oli se ovat myös tai kun mutta joka mikä",
        "pl": "i w z na się nie do jest że to o jak od przez",
        "cs": "a v se na je že s z do pro jak jsou který",
        "tr": "ve bir bu için ile da de olarak çok daha ne",
        "id": "yang dan di dengan untuk dari ini itu tidak dalam apa",
        "ru": "и в не на что с по как это к из для",
        "el": "και το η ο του της να σε με την για",
        "ar": "في من على إلى أن عن ما هذا التي",
        "hi": "के है में की और का से को हैं क्या",
    }.items()
}
_REQUEST_WORDS = COMMON_WORDS["en"] | frozenset(
    """me my you your we our us please could would should will want need like help some any also then them
    they their there these those have has had am i'm or but if so about give tell provide know looking hi hey
    just really""".split()  # noqa: SIM905
)
_TERSE = 6
"""In a request of so few words, each is meant: "help" may be the very thing that is wanted."""
_SAMPLE_CHARACTERS = 4000
_ASCII_LETTER = re.compile(r"[a-z]")
_OTHER_LETTER = re.compile(r"[^\W\d_a-z]")
_SEPARATOR = re.compile(r"[-_]")


def guess_language(text: str) -> str:
    """The language whose commonest words the text uses most gives the tag. It is "" if none is used."""
    words = text[:_SAMPLE_CHARACTERS].lower().split()
    hits = {language: sum(map(common.__contains__, words)) for language, common in COMMON_WORDS.items()}
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] else ""


def is_foreign(text: str) -> bool:
    """A text is foreign if it is plainly not English. One word is too little, as in "MIT licence"."""
    sample = text[:_SAMPLE_CHARACTERS].lower()
    # One character of another script often says as much as several Latin letters.
    if not sample.isascii() and 2 * len(_OTHER_LETTER.findall(sample)) > len(_ASCII_LETTER.findall(sample)):
        return True
    telling = COMMON_WORDS[guess_language(sample) or "en"] - COMMON_WORDS["en"]
    return len(telling.intersection(sample.split())) > 1


def primary_language(tag: str) -> str:
    """A tag such as "de-AT" becomes "de"."""
    language = _SEPARATOR.split(tag.strip().lower())[0]
    return "no" if language in ("nb", "nn") else language


def without_common_words(text: str, language: str) -> str:
    """Drop the words that say nothing of what a question is about. Acronyms such as "WHO" stay."""
    return _without(text, COMMON_WORDS.get(primary_language(language) or "en", frozenset()))


def topic_of(request: str) -> str:
    """An English request loses the words that only make it one, such as "could you please help me"."""
    return (len(request.split()) > _TERSE and _without(request, _REQUEST_WORDS)) or request


def _without(text: str, common: frozenset[str]) -> str:
    return " ".join(
        word
        for word in text.split()
        if word.lower().strip("¿?,.") not in common or (len(word) > 1 and word.isupper())
    )
