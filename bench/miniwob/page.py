"""All that a solver has: the answers of `browse`, and its steps."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_CONTROL = re.compile(rf'(?<!\\)\[(e\d+) (\w+)(?: ({_QUOTED}))?((?:{_QUOTED}|[^\]"])*)\]')
_MOST_CALLS = 60

Step = tuple[str, ...]
"""It is `(do, on, text)`."""
SUBMIT = ("click", "Submit")
SOLVERS: dict[str, Callable[["Page"], None]] = {}


class Stuck(Exception):
    """A step failed, or the text lacks what the solver needs."""


class Control(NamedTuple):
    ref: str
    role: str
    name: str
    rest: str
    before: str
    """These words stand between the control before and this one."""

    def get(self, key: str) -> str:
        return json.loads(found[1]) if (found := re.search(rf" {key}=({_QUOTED})", self.rest)) else ""


def solves(*tasks: str) -> Callable:
    def register(solver: Callable[["Page"], None]) -> Callable[["Page"], None]:
        SOLVERS.update(dict.fromkeys(tasks, solver))
        return solver

    return register


class Page:
    def __init__(self, browse: Callable[..., dict]) -> None:
        self.answers: list[str] = []
        self.text = self.task = ""
        self._browse = browse

    def open(self, url: str) -> None:
        self._call((), url=url)
        self.task = next(line for line in self.lines if not line.startswith(">"))

    def do(self, *steps: Step) -> None:
        """Afterwards the text is what the steps changed."""
        self._call(steps)

    def see(self, *steps: Step) -> None:
        """Afterwards the text is the whole page."""
        self._call(steps, view="page")

    @property
    def lines(self) -> list[str]:
        """Markdown's escapes are undone."""
        return [re.sub(r"\\(\W|_)", r"\1", line) for line in self.text.splitlines() if line.strip()]

    def asked(self, pattern: str) -> tuple[str, ...]:
        return _groups(pattern, self.task)

    def says(self, pattern: str) -> tuple[str, ...]:
        return _groups(pattern, "\n".join(line for line in self.lines if line != self.task))

    def all(self, role: str = "", name: str | None = None, like: str = "") -> list[Control]:
        controls, end = [], 0
        for found in _CONTROL.finditer(self.text):
            before, end = self.text[end : found.start()].strip(), found.end()
            controls.append(Control(found[1], found[2], json.loads(found[3] or '""'), found[4], before))
        return [
            each
            for each in controls
            if role in ("", each.role) and name in (None, each.name) and like in each.get("like")
        ]

    def refs(self, role: str = "", name: str | None = None, like: str = "") -> list[str]:
        return [each.ref for each in self.all(role, name, like)]

    def ref(self, role: str = "", name: str | None = None, like: str = "") -> str:
        if not (found := self.refs(role, name, like)):
            raise Stuck(f"the text has no control {role} {name or like}")
        return found[0]

    def _call(self, steps: tuple[Step, ...], **arguments: str) -> None:
        if len(self.answers) == _MOST_CALLS:
            raise Stuck(f"it took {_MOST_CALLS} calls")
        named = [dict(zip(("do", "on", "text"), step, strict=False)) for step in steps]
        result = self._browse(steps=named, **arguments)
        self.answers.append(answer := result["content"][0]["text"])
        self.text = answer.partition("Markdown Content:\n")[2]
        if result.get("isError"):
            raise Stuck(answer.partition("\n")[0])


def _groups(pattern: str, text: str) -> tuple[str, ...]:
    if not (found := re.search(pattern, text)):
        raise Stuck(f"the text has nothing like {pattern}")
    return found.groups()
