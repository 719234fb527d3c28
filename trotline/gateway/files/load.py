"""This module finds the servers in a client's file."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from trotline.gateway.entry import Entry, ServerFile
from trotline.gateway.files.document import read_document
from trotline.gateway.files.entries import LONGEST_TIMEOUT, URL_KEYS, read_entry
from trotline.gateway.files.fields import BadEntry, Fields
from trotline.gateway.files.opencode import tool_rules, with_rules
from trotline.gateway.files.origin import current_origin
from trotline.gateway.files.tool_lists import DENY
from trotline.gateway.files.variables import Dialect, Variables, home_folder
from trotline.settings.model import SettingsError

_SECTIONS = ("mcpServers", "servers", "mcp.servers", "context_servers")
_SIGNS_OF_A_SERVER_FILE = ("projects", "enable_builtin_servers", "default_server", "adopted_from")


def load_server_file(path: str, environment: Mapping[str, str]) -> ServerFile:
    """A file that cannot be used as a whole raises `SettingsError`."""
    if path.startswith(("~/", "~\\")):
        path = home_folder(environment) + path[1:]
    file = Path(os.path.abspath(path))
    return servers_in(read_document(file), file, environment)


def servers_in(document: object, file: Path, environment: Mapping[str, str]) -> ServerFile:
    try:
        top = Fields({} if document is None else document, "its top level")
        # Adopted servers keep the meaning that their paths and variables had in the client's file.
        if (origin := top.text("adopted_from")) and top.text("version") != "1":
            raise BadEntry("a later version of Trotline wrote it")
        if not origin:
            return _load(top, file, environment)
        found = _load(top, current_origin(Path(origin), file), environment)
        return replace(found, entries=tuple(replace(entry, adopted=True) for entry in found.entries))
    except BadEntry as error:
        raise SettingsError(f"the server file {file} cannot be used: {error}.") from None


def _load(top: Fields, file: Path, environment: Mapping[str, str]) -> ServerFile:
    if misplaced := [key for key, value in top.every(*DENY).items() if isinstance(value, list) and value]:
        raise BadEntry(f"{misplaced[0]} belongs in a server's entry")
    timeout = top.seconds("timeout", milliseconds_above=LONGEST_TIMEOUT)
    dialect = _dialect(top, file)
    rules = tool_rules(top) if dialect == "opencode" else []
    allowed, excluded = _server_names(top, "allowed"), _server_names(top, "excluded")
    listed = list(_listed(top, dialect))
    counts = Counter(name for name, _ in listed)
    project = project_in(top.get("projects"))
    tables = dict(listed) | dict(_named(project.get("mcpServers") or {}, "mcpServers"))
    turned_off = project.get("disabledMcpServers")
    entries: list[Entry] = []
    problems: dict[str, str] = {}
    for name, table in tables.items():
        if isinstance(turned_off, list) and name in turned_off:
            continue
        if name in excluded or (allowed and name not in allowed):
            continue
        try:
            if counts[name] > 1:
                raise BadEntry("two entries have this name")
            if not name.strip():
                raise BadEntry("the entry has no name")
            if entry := read_entry(name, table, Variables(environment, file, dialect)):
                entries.append(with_rules(replace(entry, timeout=entry.timeout or timeout), rules))
        except BadEntry as error:
            problems[name] = str(error)
    return ServerFile(tuple(entries), problems, top.switch("enable_builtin_servers", True))


def _dialect(top: Fields, file: Path) -> Dialect:
    mcp = Fields(top.get("mcp") or {}, "mcp")
    if file.suffix.lower() == ".toml":
        return "codex"
    is_named = file.stem == "opencode" or "opencode.ai" in str(top.given.get("$schema"))
    if (is_named and not top.every(*_SECTIONS)) or any(map(_is_entry, mcp.given.values())):
        return "opencode"
    if (
        file.parent.name == ".gemini"
        or file.name == "gemini-extension.json"
        or mcp.every("allowed", "excluded")
    ):
        return "gemini"
    return "common"


def _server_names(top: Fields, key: str) -> list[str]:
    """This reads Gemini CLI's `mcp.allowed` or `mcp.excluded`. To it, an empty list restricts nothing."""
    names = Fields(top.get("mcp") or {}, "mcp").get(key) or []
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise BadEntry(f"mcp.{key} must be a list of servers' names")
    return names


def _listed(top: Fields, dialect: Dialect) -> Iterator[tuple[str, object]]:
    if dialect == "opencode":
        mcp = Fields(servers := top.get("mcp") or {}, "mcp")
        nested = mcp.given.get("servers")  # Version 2 keeps them here.
        yield from _named(servers if nested is None or _is_entry(nested) else nested, "mcp")
        return
    sections = top.every(*_SECTIONS)
    for holder in (top, *(Fields(each, "settings") for each in top.every("settings").values())):
        mcp = Fields(holder.get("mcp") or {}, "mcp")
        sections |= {f"mcp: {key}": each for key, each in mcp.every("servers").items()}
    if not sections and any(map(_is_entry, top.given.values())):
        sections = {"the file": top.given}
    if not sections and top.given and not top.every(*_SIGNS_OF_A_SERVER_FILE):
        raise BadEntry("it has no mcpServers or servers")
    for label, section in sections.items():
        yield from _named(section, label)


def _named(section: object, label: str) -> Iterator[tuple[str, object]]:
    if isinstance(section, dict):
        for name in (*section, *getattr(section, "repeated", ())):
            # JSON has no comments, so people write them as keys.
            if not (name.startswith(("//", "_", "$")) and isinstance(section[name], str)):
                yield name, section[name]
    elif isinstance(section, list):
        for number, table in enumerate(section, 1):
            name = table.get("name") if isinstance(table, dict) else None
            yield (name if isinstance(name, str) else f"server{number}"), table
    else:
        raise BadEntry(f"{label} must be an object or a list")


def _is_entry(table: object) -> bool:
    return isinstance(table, dict) and any(key in table for key in ("command", *URL_KEYS))


def project_in(projects: object) -> Fields:
    """This finds what Claude Code keeps for the project that we were started in."""
    if isinstance(projects, dict):
        by_folder = {Path(folder): table for folder, table in projects.items()}
        for folder in (Path.cwd(), *Path.cwd().parents):
            if folder in by_folder:
                return Fields(by_folder[folder], "the project")
    return Fields({}, "the project")
