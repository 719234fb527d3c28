"""A client may have rules about a server, which would stop applying once the server is behind Trotline."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from trotline.cli.clients.editor_state import turned_off
from trotline.cli.clients.places import claude_state, file_of
from trotline.gateway.files.document import read_document
from trotline.gateway.files.load import project_in
from trotline.gateway.files.origin import is_project_file
from trotline.gateway.files.variables import home_folder
from trotline.settings.model import SettingsError

_ABOUT_TOOLS = re.compile(r"tool|permission|disabled|exclu|enabled False|^rule mcpName", re.IGNORECASE)
_ALLOWING = {"allow", "allowed", "allowedTools", "toolUsage", "mcpAllowlist"}
_FILES = {
    "claude-code": (".claude", "settings.json settings.local.json agents/**/*.md"),
    "codex": (".codex", "*config.toml hooks.json"),
    "cursor": (".cursor", "cli-config.json cli.json hooks.json projects/*/mcp-disabled.json"),
    "gemini-cli": (".gemini", "settings.json mcp-server-enablement.json policies/*.toml"),
    "opencode": (".opencode", "config.json opencode.json opencode.jsonc agent/*.md agents/*.md"),
    "zed": (".zed", "settings.json"),
}
"""Each client has a folder in a project, and these files both there and in the user's own folder."""


class Rules:
    """Every method raises `ValueError` if a file that may hold a rule cannot be read."""

    def __init__(self, client: str, path: Path, environment: Mapping[str, str]) -> None:
        self._client, self._path, self._environment = client, path, environment

    def mention(self, name: str, settings: Mapping[str, Any]) -> bool:
        """`settings` are the others in the server's own file."""
        # Clients put _ for other punctuation. A rule for a tool of any server counts too.
        spelt = re.sub(r"[\W_]", r"[\\W_]", name)
        mention = re.compile(rf"(^|mcp__|mcp[:_(])({spelt}($|[_:*/|)])|\.?\*[_:])", re.IGNORECASE)
        own = () if self._path.name == ".claude.json" else _paths(dict(settings))
        return any(
            _ALLOWING.isdisjoint(words)
            and any(map(mention.search, words))
            and _ABOUT_TOOLS.search(" ".join(words))
            for words in (*own, *self._in_other_files)
        )

    def turn_off(self, name: str) -> bool:
        """The user may have turned off that server, or a tool of it, in the editor's own windows."""
        # VS Code shortens the name in the id of a tool.
        spelt, short = (re.sub(r"[\W_]+", r"[\\W_]+", each) for each in (name, name[:13]))
        pattern = re.compile(rf"(user-|mcp\..*\.)?{spelt}($|[_:|])|mcp_{short}\d*_", re.IGNORECASE)
        return any(map(pattern.match, self._turned_off))

    def namesake(self, name: str) -> bool:
        """Claude Code runs only the nearest server of a name. After a move, it would run both."""
        if self._client != "claude-code":
            return False
        if is_project_file(self._path):
            return name in (*local_servers(self._state), *_table(self._state, "mcpServers"))
        shared = (_read(project / ".mcp.json") for project in self._projects)
        holders = (*_table(self._state, "projects").values(), *shared)
        return any(name in _table(each, "mcpServers") for each in holders)

    @cached_property
    def _turned_off(self) -> list[str]:
        return list(turned_off(self._client, self._environment))

    @cached_property
    def _state(self) -> object:
        return _read(claude_state(self._environment)) if self._client == "claude-code" else None

    @cached_property
    def _projects(self) -> list[Path]:
        """A server for every project is under the rules of each one that the client knows."""
        own = file_of(self._client, self._environment)
        index = {"codex": own, "gemini-cli": own.with_name("projects.json")}.get(self._client)
        known = _table(_read(index) if index else self._state, "projects")
        return [Path(), *(() if is_project_file(self._path) else map(Path, known))]

    @cached_property
    def _in_other_files(self) -> list[tuple[str, ...]]:
        folder, patterns = _FILES.get(self._client, ("", ""))
        own = file_of(self._client, self._environment).parent
        if self._client == "claude-code":
            home = Path(home_folder(self._environment))
            own = Path(self._environment.get("CLAUDE_CONFIG_DIR") or home / folder)
        folders = [own, *(project / folder for project in self._projects)]
        paths = [path for each in folders for pattern in patterns.split() for path in each.glob(pattern)]
        if self._client == "opencode":
            paths += Path().glob("opencode.json*")
        documents = [
            {"disabled": _read(path)} if "disabled" in path.name else _read(path)
            for path in paths
            if path.resolve() != self._path.resolve() and path.suffix in (".json", ".jsonc", ".toml", ".md")
        ]
        # The rest of Claude Code's own file is history and statistics, which also name tools.
        for project in _table(self._state, "projects").values():
            documents.append({key: each for key, each in _table(project).items() if "disabled" in key})
        return list(_paths(documents))


def local_servers(state: object) -> list[str]:
    """Claude Code keeps these in its own file, for the project that we were started in."""
    return list(_table(project_in(_table(state, "projects")).given, "mcpServers"))


def _table(value: object, key: str = "") -> dict[str, Any]:
    found = value.get(key) if key and isinstance(value, dict) else value
    return found if isinstance(found, dict) else {}


def _read(path: Path) -> object:
    try:
        if not path.is_file():
            return None
        if path.suffix != ".md":
            return read_document(path)
        # An agent's front matter. It is often not valid YAML, so only the names in it are taken.
        front = re.match(r"---(.*?)\n---", path.read_text("utf-8-sig", "replace"), re.DOTALL)
    except (OSError, SettingsError):
        raise ValueError(f"{path} may have rules for it, and cannot be read") from None
    return {"tools": re.findall(r"[\w.*-]*[_*][\w.*-]*", front[1] if front else "")}


def _paths(value: object) -> Iterator[tuple[str, ...]]:
    """This yields each value, after the keys that lead to it."""
    if isinstance(value, dict):
        if value.get("decision") == "allow":  # This is a rule in one of Gemini CLI's policies.
            return
        for key, each in value.items():
            yield from ((str(key), *rest) for rest in _paths(each))
    elif isinstance(value, list):
        for each in value:
            yield from _paths(each)
    else:
        yield (str(value),)
