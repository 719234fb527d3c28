"""The cross-encoder reads these plain texts. They are apart from it, so that parsers start sooner."""

from typing import NamedTuple


class Question(NamedTuple):
    text: str
    keywords: str
    """These words choose the part of a long passage that is read."""


class Excerpt(NamedTuple):
    """An excerpt is a passage without its markup."""

    heading: str
    text: str
