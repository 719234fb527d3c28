"""What has happened in a session besides the page's text, as lines for its next answer. Pure."""

import re
from collections import Counter
from typing import Literal

from trotline.document.writers.escaping import without_refs
from trotline.extract.html.characters import one_line

Kind = Literal["event", "console error", "failed request"]

_FEW, _MOST = 3, 40
_LONGEST = 300
_LAST_WORD = re.compile(r"(?<![!-~])[!-~]+$")


class Journal:
    def __init__(self) -> None:
        self._lines: dict[Kind, Counter[str]] = {
            "event": Counter(),
            "console error": Counter(),
            "failed request": Counter(),
        }
        self._held_back: list[str] = []

    def add(self, line: str, kind: Kind = "event") -> None:
        lines = self._lines[kind]
        lines[line if line in lines or len(lines) < _MOST else f"Further {kind}s were not kept."] += 1

    def add_once(self, line: str) -> None:
        if line not in self._lines["event"]:
            self.add(line)

    def take(self, *, at_length: bool) -> list[str]:
        """With `at_length`, it has all the lines, and those that the last answer held back."""
        given, held_back = self._held_back * at_length, list[str]()
        for kind, counts in self._lines.items():
            lines = [line + f" ({count} times)" * (count > 1) for line, count in counts.items()]
            few = len(lines) if at_length or kind == "event" or len(lines) == _FEW + 1 else _FEW
            given += lines[:few]
            held_back += lines[few:]
            counts.clear()
        if held_back:
            given.append(f"{len(held_back)} more errors are given by a call with no url or steps.")
        self._held_back = held_back
        return given


def cited(words: str, most: int = _LONGEST) -> str:
    """A page chose these words."""
    return without_refs(whole_words(words, most))


def whole_words(words: str, most: int) -> str:
    """It never ends inside a word, since part of a secret could not be masked."""
    line = one_line(words[: 10 * most])
    return line if max(len(line), len(words) // 10) <= most else _LAST_WORD.sub("", line[:most]) + "…"
