"""Commands that are given no server file use the default one and the adopted servers."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from trotline.builtin.registry import DESCRIPTIONS
from trotline.gateway.entry import Entry, ServerFile
from trotline.gateway.files.document import read_document
from trotline.gateway.files.origin import adopted_folder, current_origin, project_of, recorded_origin, runs
from trotline.gateway.gateway import read_servers
from trotline.settings.model import Settings
from trotline.settings.part import Folders

AMBIGUOUS = "several files have a server of this name"
ELSEWHERE = "its paths are relative to its project"


def servers_for_commands(settings: Settings, environment: Mapping[str, str], *, by_file: bool) -> ServerFile:
    """This gathers the default file's servers, and the adopted ones of every client and of this project.

    A name that could mean two servers means neither. With `by_file`, even identical entries are two
    servers, since each file has its own logins and approvals.
    """
    found: dict[str, list[tuple[str, Path, Entry | str]]] = {}
    with_builtins = True
    for path, project, file in _files(settings, environment):
        with_builtins &= file.with_builtins
        usable = {entry.name: _misplaced(entry, project) or entry for entry in file.entries}
        for name, entry in {**usable, **file.problems}.items():
            found.setdefault(prefix_of(name), []).append((name, path, entry))
    entries, problems = list[Entry](), dict[str, str]()
    for namesakes in found.values():
        name, _, first = namesakes[0]
        if len(namesakes) > 1 and (by_file or not all(_same(first, each) for *_, each in namesakes)):
            choices = " or ".join(
                f'--servers "{path}" ({recorded_origin(path) or "the default"})' for _, path, _ in namesakes
            )
            problems |= {each: f"{AMBIGUOUS}; choose with {choices}" for each, *_ in namesakes}
        elif isinstance(first, str):
            problems[name] = first
        else:
            entries.append(first)
    # A call to a user's `memory` that is left out must not reach our own.
    return ServerFile(tuple(entries), problems, with_builtins and problems.keys().isdisjoint(DESCRIPTIONS))


def files_with(name: str, settings: Settings, environment: Mapping[str, str]) -> list[Path]:
    """Of the files that commands use, these have a server of that name."""
    return [
        path
        for path, _, file in _files(settings, environment)
        if prefix_of(name) in map(prefix_of, (*file.problems, *(entry.name for entry in file.entries)))
    ]


def prefix_of(name: str) -> str:
    """A tool's name has _ for other punctuation, so a.b and a_b clash."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _files(
    settings: Settings, environment: Mapping[str, str]
) -> Iterator[tuple[Path, Path | None, ServerFile]]:
    """This yields each file once, with its project. The default one may be a link to an adopted one."""
    folders = Folders(settings.home)
    adopted, usual = list(_in_use(adopted_folder(folders))), folders.server_file.absolute()
    if os.path.exists(usual) and not any(usual.samefile(path) for path, *_ in adopted):
        yield usual, None, read_servers(str(usual), environment, may_be_empty=True)
    for path, origin, variables in adopted:
        yield path, project_of(origin), read_servers(str(path), {**environment, **variables})


def _in_use(folder: Path) -> Iterator[tuple[Path, Path, dict[str, str]]]:
    """This yields each file that a client's entry names, with the client's file and the entry's variables."""
    for path in sorted(folder.glob("*")):
        if not re.fullmatch(r"[0-9a-f]{8}-.*\.(jsonc?|toml|yaml)", path.name):
            continue
        read_document(path)  # If a damaged file were skipped, its names could reach another client's servers.
        if not (recorded := recorded_origin(path)):
            continue
        origin = current_origin(recorded, path)
        if project := project_of(origin):
            # A folder that merely names another project's servers must not get them run on its own files.
            is_a_copy = origin.resolve() != recorded.resolve() and runs(recorded, path)
            if is_a_copy or not Path.cwd().is_relative_to(project):
                continue
        if origin.is_file() and (entry := _entry_with(str(path), read_document(origin))):
            given = entry.get("env") or entry.get("environment")
            pairs = given.items() if isinstance(given, dict) else ()
            yield path, origin, {name: str(each) for name, each in pairs if not re.search(r"\$|{", str(each))}


def _entry_with(word: str, value: object) -> dict[str, object] | None:
    """Each client nests its entries in its own way."""
    if isinstance(value, dict):
        if any(isinstance(words := value.get(key), list) and word in words for key in ("command", "args")):
            return value
        value = list(value.values())
    found = (_entry_with(word, each) for each in value) if isinstance(value, list) else ()
    return next(filter(None, found), None)


def _misplaced(entry: Entry, project: Path | None) -> str:
    """In a subfolder, `./server.js` would be another program."""
    if not project or entry.cwd or project == Path.cwd():
        return ""
    words = (word.rpartition("=")[2] for word in entry.command)
    relative = any(word and not os.path.isabs(word) and os.path.exists(project / word) for word in words)
    return f"{ELSEWHERE}; run this in {project}" if relative else ""


def _same(one: Entry | str, other: Entry | str) -> bool:
    """Two entries for one address may be signed in to different accounts."""
    if isinstance(one, str) or isinstance(other, str) or one.oauth:
        return False
    return one == replace(other, file=one.file)
