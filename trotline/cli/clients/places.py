"""This module knows where each client keeps its servers, and the shape of an entry there."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from trotline.gateway.files.variables import home_folder

_SECTIONS = {"vscode": "servers", "codex": "mcp_servers", "zed": "context_servers", "opencode": "mcp"}
_REFERENCES = {
    **dict.fromkeys(("cursor", "vscode", "windsurf"), "${env:NAME}"),
    "gemini-cli": "$NAME",
    "continue": "${{ secrets.NAME }}",
}
"""An entry names a variable in this way. Claude Code and OpenCode pass on all of theirs unasked."""
CAN_ASK = ("claude-code", "cursor", "vscode", "codex")
"""These clients support elicitation."""
_CONTINUE_EXTRA = "mcpServers/trotline.json"
OURS = "trotline"
USER_LEVEL = "trotline-user"
"""In Claude Code, a project's entry hides the user's entry of the same name, and so its adopted servers."""


@dataclass(frozen=True)
class Place:
    """A place is one of a client's files, with the name of our entry in it."""

    client: str
    path: Path
    name: str = OURS
    has_lock: bool = False
    hides: Path | None = None
    """The client ignores this other file while `path` exists."""


def section_of(client: str) -> str:
    return _SECTIONS.get(client, "mcpServers")


def literal_references(client: str) -> str:
    """The pattern matches what Trotline would expand, and the client gives to the server as it is."""
    if client in ("claude-code", "gemini-cli", "codex"):
        return "(?!)"
    if client in ("claude-desktop", "zed", "opencode"):
        return r"\$\{(?!HOME\})"
    return r"\$\{(?!(HOME|userHome|workspace\w+|pathSeparator)\})\w+(\}|:-)"


def entry_for(place: Place, words: list[str], passed_on: list[str]) -> dict[str, object]:
    client, reference = place.client, _REFERENCES.get(place.client)
    variables = {name: reference.replace("NAME", name) for name in passed_on} if reference else {}
    if client == "opencode":
        return {"type": "local", "command": words, "environment": variables}
    entry: dict[str, object] = {"command": words[0], "args": words[1:], "env": variables}
    if client == "codex" and passed_on:
        entry["env_vars"] = passed_on
    if place.path.suffix == ".yaml":
        return {"name": place.name} | entry
    return {"type": "stdio"} | entry if client == "vscode" else entry


def place_of(client: str, environment: Mapping[str, str]) -> Place:
    path = file_of(client, environment)
    return Place(client, path, hides=path.with_suffix(".json") if path.suffix == ".yaml" else None)


def other_places(client: str, environment: Mapping[str, str]) -> list[Place]:
    """This lists the client's other files that exist and may have an entry of ours."""
    main, places = file_of(client, environment), []
    if client == "claude-code":
        places = [
            Place(client, claude_state(environment), name, has_lock=True) for name in (USER_LEVEL, OURS)
        ]
    elif client == "opencode":
        places = [Place(client, main.with_suffix(".json"))]
    elif client == "continue":
        usual = Path(home_folder(environment), ".continue/config.yaml")
        places = [Place(client, _continue_folder(environment) / _CONTINUE_EXTRA), Place(client, usual)]
    return [each for each in places if each.path != main and each.path.is_file()]


def claude_state(environment: Mapping[str, str]) -> Path:
    """Claude Code keeps the user's own servers here, among much else."""
    return Path(environment.get("CLAUDE_CONFIG_DIR") or home_folder(environment), ".claude.json")


def _continue_folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("CONTINUE_GLOBAL_DIR") or Path(home_folder(environment), ".continue"))


def application_folder(environment: Mapping[str, str], platform: str = sys.platform) -> Path:
    """Desktop applications keep their settings here."""
    home = Path(home_folder(environment))
    if platform == "darwin":
        return home / "Library/Application Support"
    if platform == "win32":
        return Path(environment.get("APPDATA") or home / "AppData/Roaming")
    return Path(environment.get("XDG_CONFIG_HOME") or home / ".config")


def file_of(client: str, environment: Mapping[str, str], platform: str = sys.platform) -> Path:
    home = Path(home_folder(environment))

    def folder(variable: str, default: Path) -> Path:
        return Path(environment.get(variable) or default)

    xdg, applications = application_folder(environment, "linux"), application_folder(environment, platform)
    if client == "opencode":
        with_comments = xdg / "opencode/opencode.jsonc"  # It overrides opencode.json.
        return with_comments if with_comments.exists() else with_comments.with_suffix(".json")
    if client == "continue":
        # Continue ignores config.json, models and all, once there is a config.yaml.
        config = _continue_folder(environment) / "config.yaml"
        would_hide = config.with_suffix(".json").exists() and not config.exists()
        return config.parent / _CONTINUE_EXTRA if would_hide else config
    claude = applications / "Claude"
    if platform == "win32":
        # Windows gives a packaged app its own copy of the roaming folder.
        packages = folder("LOCALAPPDATA", home / "AppData/Local") / "Packages"
        copies = packages.glob("Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json")
        claude = min((copy.parent for copy in copies), default=claude)
    zed = {"win32": applications / "Zed", "darwin": home / ".config/zed"}.get(platform, xdg / "zed")
    return {
        "claude-desktop": claude / "claude_desktop_config.json",
        "claude-code": Path(".mcp.json"),
        "cursor": home / ".cursor/mcp.json",
        "vscode": Path(".vscode/mcp.json"),
        "codex": folder("CODEX_HOME", home / ".codex") / "config.toml",
        "gemini-cli": folder("GEMINI_CLI_HOME", home) / ".gemini/settings.json",
        "windsurf": home / ".codeium/windsurf/mcp_config.json",
        "zed": zed / "settings.json",
    }[client]
