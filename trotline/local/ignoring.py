"""What `.gitignore` files name.

pathspec lets a rule that keeps a folder keep the files in it too, where git does not, so it is not used.
"""

import os
import re
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from trotline.decoding import decode

_LINE = re.compile(r"(?!#)(!?)((?:\\.|[^\\])+?) *")
_TOKEN = re.compile(r"(?<![^/])\*\*+(?:/|$)|\*|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^]])*\]|\\?.")
_CLASSES = {"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "digit": "0-9", "lower": "a-z", "upper": "A-Z"}
_FLAGS = re.DOTALL | (re.IGNORECASE if sys.platform in ("darwin", "win32") else re.NOFLAG)
"""Git ignores case where the usual file system does."""


class _File(NamedTuple):
    on_name: re.Pattern[str]
    on_path: re.Pattern[str]
    """In both, each rule has a group that is named for its place, and the last rule comes first."""
    ignores: list[bool]


class Rules(NamedTuple):
    """These hold inside one folder."""

    files: tuple[tuple[str, _File], ...] = ()
    """The innermost comes first. Each has the way from its own folder to this one."""

    @classmethod
    def above(cls, root: str) -> Self:
        """A repository's rules hold in a folder inside it, unless the user chose a folder that they name."""
        folders = [Path(root), *Path(root).parents]
        top = next((n for n, each in enumerate(folders) if os.path.exists(each / ".git")), 0)
        rules = cls()
        for folder in reversed(folders[:top]):
            rules = rules.with_those_of(str(folder.parent))
            rules = cls() if rules.name(f"{folder.name}/") else rules.inside(folder.name)
        return rules

    def with_those_of(self, folder: str) -> Self:
        """Raises `OSError` if they cannot be read, since anything there may then be named."""
        if not os.path.isfile(path := os.path.join(folder, ".gitignore")):
            return self
        return self._replace(files=(("", _parsed(Path(path).read_bytes())), *self.files))

    def inside(self, name: str) -> Self:
        return self._replace(files=tuple((f"{way}{name}/", file) for way, file in self.files))

    def name(self, entry: str) -> bool:
        """A folder's name ends with a slash."""
        for way, file in self.files:
            matches = (file.on_name.fullmatch(entry), file.on_path.fullmatch(way + entry))
            if places := [int(str(match.lastgroup)[1:]) for match in matches if match]:
                return file.ignores[max(places)]
        return False


@lru_cache(maxsize=256)
def _parsed(content: bytes) -> _File:
    on_name, on_path, ignores = list[str](), list[str](), list[bool]()
    for line in filter(None, map(_LINE.fullmatch, decode(content, "text/plain").splitlines())):
        glob = line[2].removesuffix("/")
        pattern = "".join(map(_translated, _TOKEN.findall(glob.removeprefix("/"))))
        rule = f"(?P<r{len(ignores)}>{pattern}(?<!/)/{'?' * (glob == line[2])})"
        with suppress(re.error):  # Git passes over a malformed rule too.
            (on_path if "/" in glob else on_name).insert(0, re.compile(rule).pattern)
            ignores.append(not line[1])
    return _File(_any_of(on_name), _any_of(on_path), ignores)


def _any_of(rules: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(rules) or "(?!)", _FLAGS)


def _translated(token: str) -> str:
    if token.startswith("**"):
        return "(?:.+/)?" if token.endswith("/") else "(?:[^/]+/)*[^/]+"
    if token[0] in "*?":
        return "[^/]" + "*" * (token[0] == "*")
    if token[0] != "[" or token == "[":
        return re.escape(token[-1])
    members = re.findall(r"\[:(\w+):\]|\\?(.)", token[2:-1] if token[1] in "!^" else token[1:-1])
    inside = "".join(
        _CLASSES.get(name, "") or (one if one == "-" else re.escape(one)) for name, one in members
    )
    return f"(?!/)[{'^' * (token[1] in '!^')}{inside}]"
