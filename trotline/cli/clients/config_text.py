"""A client's file is edited as text, and parsed again to prove that one server changed and no more."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, Self

from trotline.cli.clients import json_text, toml_text, yaml_text

_BOM = "\ufeff"
_STRING = r""" "(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*' """.strip()


def syntax_of(suffix: str) -> ModuleType:
    return {".toml": toml_text, ".yaml": yaml_text}.get(suffix, json_text)


@dataclass(frozen=True)
class ConfigText:
    """An edit returns a new text. Every method raises `ValueError` with a cause."""

    text: str
    syntax: ModuleType
    section: str

    def split(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """This returns the servers by name, and all the other settings."""
        document = self.syntax.parse(self.text.removeprefix(_BOM), self.section)
        servers = document.pop(self.section, {})
        if not isinstance(servers, dict):
            raise ValueError(f"its {self.section} does not hold servers by name")
        if self.section == "mcp" and "type" not in servers.get("servers", ("type",)):
            raise ValueError("its servers are under mcp.servers, which cannot be edited")
        return servers, document

    @property
    def servers(self) -> dict[str, Any]:
        return self.split()[0]

    def with_entry(self, name: str, entry: Mapping[str, object]) -> Self:
        """The comments of an entry that this replaces go above the new one."""
        if self.servers.get(name) == entry:
            return self
        rest, comments = self._cut_comments(name) if name in self.servers else (self, [])
        lines = self.syntax.render(self.text, self.section, name, entry)
        margin = lines.removesuffix(lines.lstrip())
        return rest._paste(name, entry, "".join(f"{margin}{each}\n" for each in comments) + lines)

    def without_entry(self, name: str) -> Self:
        """The edit is refused if it would lose a comment."""
        rest, comments = self._cut_comments(name)
        if comments:
            raise ValueError(f"the {name} entry has a comment in it")
        return rest

    def leaving_comments_of(self, name: str) -> Self:
        """This takes the entry out. Its comments stay where it was, since they may be about more than it."""
        rest, comments = self._cut_comments(name)
        before, after = self._plain().split("\n"), rest._plain().split("\n")
        pairs = enumerate(zip(before, after, strict=False))
        at = next(
            (at for at, (old, new) in pairs if old.replace(",", "") != new.replace(",", "")), len(after) - 1
        )
        margin = before[at].removesuffix(before[at].lstrip())
        after[at:at] = [margin + each for each in comments]
        return self._checked("\n".join(after), rest.servers)

    def with_input(self, wanted: Mapping[str, object]) -> Self:
        """VS Code lists what it asks the user for beside its servers."""
        servers, others = self.split()
        if not isinstance(inputs := others.get("inputs", []), list):
            raise ValueError("its inputs is not a list")
        if any(isinstance(each, dict) and each.get("id") == wanted["id"] for each in inputs):
            return self
        plain = json_text.prepend(self._plain(), "inputs", wanted)
        return self._checked(plain, servers, others | {"inputs": [wanted, *inputs]})

    def move(self, name: str, target: Self) -> tuple[Self, Self]:
        """This returns both texts, once that server has gone from this one to the other, as it was typed."""
        entry, (rest, lines) = self.servers[name], self._cut(name)
        if name not in target.servers:
            return rest, target._paste(name, entry, lines)
        if target.servers[name] != entry:
            raise ValueError(f"both files have a server named {name}; rename one of them")
        return rest, target

    def _cut_comments(self, name: str) -> tuple[Self, list[str]]:
        rest, lines = self._cut(name)
        return rest, [each for each in re.findall(rf"{_STRING}|({self.syntax.COMMENT})", lines) if each]

    def _cut(self, name: str) -> tuple[Self, str]:
        others = {key: each for key, each in self.servers.items() if key != name}
        rest, lines = self.syntax.cut(self._plain(), self.section, name)
        return self._checked(rest, others), lines

    def _paste(self, name: str, entry: object, lines: str) -> Self:
        expected = self.servers | {name: entry}
        return self._checked(self.syntax.paste(self._plain(), self.section, lines), expected)

    def _plain(self) -> str:
        return self.text.removeprefix(_BOM).replace("\r\n", "\n")

    def _checked(self, plain: str, servers: dict[str, Any], others: dict[str, Any] | None = None) -> Self:
        text = plain.replace("\n", "\r\n") if "\r\n" in self.text else plain
        edited = replace(self, text=_BOM * self.text.startswith(_BOM) + text)
        try:
            exact = edited.split() == (servers, others or self.split()[1])
        except ValueError:
            exact = False
        if not exact:
            raise ValueError(f"its {self.section} is laid out in a way that cannot be edited safely")
        return edited
