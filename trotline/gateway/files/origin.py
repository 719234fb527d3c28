"""This module finds the client's file that adopted servers came from, wherever its project is now."""

import json
from contextlib import suppress
from pathlib import Path

from trotline.gateway.files.document import read_document
from trotline.settings.model import SettingsError
from trotline.settings.part import Folders

_PROJECT_FILES = (".mcp.json", ".vscode/mcp.json")


def adopted_folder(folders: Folders) -> Path:
    return folders.folder("config").absolute() / "adopted"


def is_project_file(file: Path) -> bool:
    return project_of(file) is not None


def project_of(file: Path) -> Path | None:
    """This finds the project of a client's file. A file for all of the user's projects has none."""
    return next((file.parents[name.count("/")] for name in _PROJECT_FILES if file.match(name)), None)


def recorded_origin(adopted: Path) -> Path | None:
    with suppress(SettingsError):
        document = read_document(adopted)
        if isinstance(document, dict) and isinstance(origin := document.get("adopted_from"), str):
            return Path(origin)
    return None


def runs(file: Path, adopted: Path) -> bool:
    """This tells whether a project's file has an entry that names these adopted servers."""
    with suppress(SettingsError):
        return json.dumps(str(adopted)) in json.dumps(read_document(file))
    return False


def current_origin(recorded: Path, adopted: Path) -> Path:
    """Clients start us inside the project, which may have been moved or copied since the adoption."""
    if (project := project_of(recorded)) is None:
        return recorded
    nearby = (folder / recorded.relative_to(project) for folder in (Path.cwd(), *Path.cwd().parents))
    return next((file for file in nearby if runs(file, adopted)), recorded)
