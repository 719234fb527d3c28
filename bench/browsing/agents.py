"""Scripted agents. Each takes a ref only from an answer that it has read, and paid for."""

import re

from bench.browsing.servers import Meter


def found(pattern: str, text: str) -> re.Match[str]:
    if not (match := re.search(pattern, text)):
        raise LookupError(f"{pattern} is not in this answer:\n{text}")
    return match


class Ours:
    def __init__(self, meter: Meter, *, is_thrifty: bool) -> None:
        self._meter, self._is_thrifty = meter, is_thrifty
        self.answer = ""

    def open(self, url: str) -> None:
        self.answer = self._meter("browse", url=url)

    def do(self, *steps: tuple[str, ...], **narrowing: object) -> None:
        """A step is `(do, on, text)`. Only a thrifty agent narrows the answer."""
        written = [{k: v for k, v in zip(("do", "on", "text"), each, strict=False) if v} for each in steps]
        self.answer = self._meter("browse", steps=written, **(narrowing if self._is_thrifty else {}))

    def ref(self, pattern: str) -> str:
        """The pattern fits what follows the ref."""
        return self.read(rf"\[(e\d+) {pattern}")[1]

    def read(self, pattern: str) -> re.Match[str]:
        return found(pattern, self.answer)

    @property
    def url(self) -> str:
        return self.read(r"URL Source: (\S+)")[1]


class Peer:
    """Playwright's actions answer with only the name of a file that has the page, so it looks separately."""

    def __init__(self, meter: Meter, *, is_thrifty: bool) -> None:
        self._meter, self.is_thrifty = meter, is_thrifty
        self.answer = self.url = ""

    def open(self, url: str) -> None:
        self.do("navigate", url=url)
        self.answer = self._meter("browser_snapshot")

    def do(self, action: str, **arguments: object) -> None:
        if address := re.search(r"Page URL: (\S+)", self._meter(f"browser_{action}", **arguments)):
            self.url = address[1]

    def click(self, ref: str) -> None:
        self.do("click", target=ref)

    def fill(self, *fields: tuple[str, str, str, str]) -> None:
        keys = ("target", "name", "type", "value")
        self.do("fill_form", fields=[dict(zip(keys, each, strict=True)) for each in fields])

    def look(self, tool: str, **narrowing: object) -> None:
        """An agent that is not thrifty reads the whole snapshot."""
        self.answer = (
            self._meter(f"browser_{tool}", **narrowing)
            if self.is_thrifty
            else self._meter("browser_snapshot")
        )

    def ref(self, pattern: str) -> str:
        """The pattern fits what comes before the ref."""
        return self.read(rf"{pattern}[^\n]*?\[ref=(\w+)\]")[1]

    def read(self, pattern: str) -> re.Match[str]:
        return found(pattern, self.answer)
