"""VS Code and Cursor keep in SQLite files what the user has turned off in their windows."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import unquote

from trotline.cli.clients.places import application_folder

_EDITORS = {"vscode": ("Code", "Code - Insiders"), "cursor": ("Cursor",)}
_CHOICES = """SELECT key, value FROM ItemTable
              WHERE key IN ('chat/selectedTools', 'mcp.enablement') OR key LIKE '%disabled%mcp%'"""


def turned_off(client: str, environment: Mapping[str, str]) -> Iterator[str]:
    """This yields the ids of those servers and tools. An unreadable file raises `ValueError`."""
    for editor in _EDITORS.get(client, ()):
        user = application_folder(environment) / editor / "User"
        workspaces = user.glob("workspaceStorage/*/state.vscdb")
        for path in (
            *user.glob("globalStorage/state.vscdb"),
            *user.glob("profiles/*/globalStorage/state.vscdb"),
            *(each for each in workspaces if client == "cursor" or _is_current(each.parent)),
        ):
            for key, value in _choices_in(path):
                with suppress(ValueError, TypeError):  # It is then no choice that the editor could read.
                    yield from _ids({key: json.loads(value)}, is_off=False)


def _choices_in(path: Path) -> list[tuple[str, str | bytes]]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            has_table = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'ItemTable'").fetchone()
            return database.execute(_CHOICES).fetchall() if has_table else []
    except sqlite3.Error as error:
        raise ValueError(f"{path} may turn its tools off, and cannot be read ({error})") from None


def _is_current(workspace: Path) -> bool:
    """A workspace of several folders may hold the current one."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        folder = unquote(json.loads((workspace / "workspace.json").read_bytes())["folder"])
        return folder.casefold().endswith(f"/{Path.cwd().name.casefold()}")
    return True


def _ids(value: object, *, is_off: bool) -> Iterator[str]:
    """An id is either paired with false, or listed under a key that says that it is disabled."""
    match value:
        case [str(name), False]:
            yield name
        case str(name) if is_off:
            yield name
        case list():
            for each in value:
                yield from _ids(each, is_off=is_off)
        case dict():
            for key, each in value.items():
                yield from _ids(each, is_off=is_off or "disabled" in key)
