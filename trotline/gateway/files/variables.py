"""This module expands `${...}` and `~` as the clients do."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from trotline.gateway.files.fields import BadEntry, file_text

_REFERENCE = re.compile(r"\$\{\{\s*(?P<block>[\w./-]+)\s*\}\}|\$\{(?P<body>(?:[^{}]|\{[^{}]*\})*)\}")
_REFERENCES = {
    "gemini": re.compile(rf"{_REFERENCE.pattern}|\$(?P<bare>\w+)", re.ASCII),
    "opencode": re.compile(
        rf"{_REFERENCE.pattern}|\{{env:(?P<env>[^{{}}]+)\}}|\{{file:(?P<file>[^{{}}]+)\}}"
    ),
}
_NAME = re.compile(r"(?:(\w+):)?([\w./()-]+)")
_TILDE = re.compile(r"^(--?[\w-]+=)?~(?=$|[/\\])")
_PROJECT_FOLDERS = (".vscode", ".cursor", ".roo", ".continue", ".gemini", ".claude", ".zed")

Dialect = Literal["common", "codex", "gemini", "opencode"]
"""A dialect says whose file it is, since the same text means different things to different clients."""


def home_folder(environment: Mapping[str, str]) -> str:
    return environment.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")


def workspace_folder(file: Path, home: str) -> Path:
    """This is the project that holds the file or, for a user-wide file, the one that we were started in."""
    if file.name == ".mcp.json":
        return file.parent
    project = next((each.parent for each in file.parents[:2] if each.name in _PROJECT_FOLDERS), None)
    return project if project and project != Path(home) else Path.cwd()


class Variables:
    """An instance serves one entry, and notes the values that the entry uses."""

    def __init__(self, environment: Mapping[str, str], file: Path, dialect: Dialect = "common") -> None:
        self.dialect = dialect
        self.own: Mapping[str, str] = {}
        """This is the entry's `env`, which comes before the environment."""
        self.used: list[tuple[str, str]] = []
        self._environment = environment
        self._file = file
        self._home = home_folder(environment)

    def expand(self, text: str) -> str:
        """What a variable holds is not expanded again."""
        if tilde := _TILDE.match(text):
            return (tilde[1] or "") + self._home + self.substitute(text[tilde.end() :])
        return self.substitute(text)

    def substitute(self, text: str) -> str:
        if self.dialect == "codex":
            return text
        return _REFERENCES.get(self.dialect, _REFERENCE).sub(self._value, text)

    def get(self, name: str) -> str | None:
        if (value := self._find(name)) is not None:
            self.used.append((name, value))
        return value

    def path(self, text: str) -> str:
        return os.path.normpath(self._file.parent / self.expand(text))

    def _find(self, name: str) -> str | None:
        return self.own[name] if name in self.own else self._environment.get(name)

    def _value(self, reference: re.Match[str]) -> str:
        groups = reference.groupdict()
        if bare := groups.get("bare"):
            return reference[0] if (found := self.get(bare)) is None else found
        if variable := groups.get("env"):
            return self.get(variable) or ""
        if file := groups.get("file"):
            return self._contents(self.path(file))
        if block := reference["block"]:
            body = block.removeprefix("secrets.") if block.startswith("secrets.") else f"input:{block}"
        else:
            body = reference["body"]
        body, has_default, default = body.partition(":-")
        if not (parts := _NAME.fullmatch(body.strip())):
            return reference[0]  # This is a shell's own syntax, such as ${PWD%/*}.
        kind, name = parts.groups()
        if kind not in (None, "env"):
            raise BadEntry(f"only an editor can fill in ${{{body}}}; write ${{env:NAME}} and set NAME")
        if not kind and (predefined := self._predefined(name)):
            return predefined
        value = self._find(name)
        if has_default and not value:
            value = self.expand(default)
        if value is None:
            raise BadEntry(f"the variable {name} is not set")
        self.used.append((name, value))
        return value

    def _contents(self, path: str) -> str:
        contents = file_text(path, "file").strip()
        if "\0" in contents:
            raise BadEntry(f"the file {path} holds a null character")
        self.used.append(("secret", contents))  # People keep secrets in such files.
        return contents

    def _predefined(self, name: str) -> str:
        match name:
            case "userHome":
                return self._home
            case "workspaceFolder" | "workspaceRoot":
                return str(workspace_folder(self._file, self._home))
            case "workspaceFolderBasename":
                return workspace_folder(self._file, self._home).name
            case "pathSeparator" | "/":
                return os.sep
        return ""
