"""Gives each section fragments that no other has."""

import re

from trotline.document.blocks import Heading
from trotline.document.text import ANCHORS, Span, Text

_LONGEST_SLUG = 90


def slug_of(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower()))[:_LONGEST_SLUG]


class Anchors:
    def __init__(self) -> None:
        self._taken = {"top": 1, "": 1}

    def claim(self, name: str) -> str:
        """A name that is taken gets a number."""
        own = name
        while own in self._taken:
            self._taken[name] += 1
            own = f"{name}-{self._taken[name]}"
        self._taken[own] = 1
        return own

    def heading(self, title: Text | str, level: int, *aliases: str, name: str = "") -> Heading:
        """The aliases are other programs' fragments for it. The first section to ask for one gets it."""
        text = Text(title) if isinstance(title, str) else title
        spans = [Span("anchor", 0, 0, name or self.claim(slug_of(text.words)))]
        spans += [Span("alias", 0, 0, self.claim(each)) for each in aliases if each not in self._taken]
        spans += [span for span in text.spans if span.kind not in ANCHORS]
        return Heading(Text(text.words, tuple(spans)), level)
