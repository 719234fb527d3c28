"""`trotline servers add` and `trotline servers remove`."""

import logging
import os
import re
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import chdir, nullcontext, suppress
from pathlib import Path

import trio

from trotline.app import App
from trotline.cli.adopted import files_with
from trotline.cli.output import print_json, print_note, print_text
from trotline.cli.servers.audience import who_gets
from trotline.cli.servers.file import FileInForce, NewServer
from trotline.cli.servers.running import Trotline, ask_all, find_trotlines, same_file
from trotline.cli.servers.showing import use_servers
from trotline.data.wording import counted
from trotline.failures import Failure, InvalidArgument, NeedsKey, NotFound, Timeout
from trotline.gateway.entry import Entry, ServerFile
from trotline.gateway.folders import needs_our_folder
from trotline.gateway.overview import missing_note
from trotline.settings.model import Settings, SettingsError

_RELOAD_SECONDS = 3
_NAMES_SHOWN = 20


async def add(app: App, options: Namespace) -> int:
    file, server = FileInForce(app.settings, os.environ), await trio.to_thread.run_sync(_typed, options)
    entry, name = await trio.to_thread.run_sync(file.entry_for, server), server.name
    outcome: list[str] | Failure | None = None
    if not options.no_start:
        print_note(f"Trying {name}…")
        logging.getLogger("trotline_actors").setLevel(logging.CRITICAL)  # The failure is reported below.
        outcome = await _try(app, entry)
        if server.words and not server.cwd and isinstance(outcome, Failure) and type(outcome) is not Timeout:
            # A launcher may look for its project in the folder, although no word names a path.
            here = server._replace(cwd=os.getcwd())
            if isinstance(
                tools := await _try(app, await trio.to_thread.run_sync(file.entry_for, here)), list
            ):
                server, outcome = here, tools
    await trio.to_thread.run_sync(file.add, server)
    notes = await trio.to_thread.run_sync(list, _notes(server, file.path, app.settings))
    notes += await _in_running(app.settings, file.path, name, is_wanted=True)
    error = entry.redact(str(outcome)) if isinstance(outcome, Failure) else None
    if options.json:
        found = outcome if isinstance(outcome, list) else None
        print_json({"name": name, "server_file": str(file.path), "tools": found, "error": error})
    else:
        print_text(f"Added {name} to {file.path}.")
        if isinstance(outcome, list):
            names = ", ".join(outcome[:_NAMES_SHOWN]) + ", …" * (len(outcome) > _NAMES_SHOWN)
            print_text(f"It has {counted(len(outcome), 'tool')}{': ' * bool(names)}{names}")
        elif error:
            print_note(f"It does not work yet. {error}")
    for note in notes:
        print_note(note)
    return int(bool(error) and not isinstance(outcome, NeedsKey))


async def remove(app: App, options: Namespace) -> int:
    file, name = FileInForce(app.settings, os.environ), options.name
    if not await trio.to_thread.run_sync(file.remove, name):
        others = await trio.to_thread.run_sync(_other_files, name, file.path, app.settings)
        step = f"To remove the adopted one, add {others}" if others else "See `trotline servers`"
        raise NotFound(f"{file.path} has no server {name!r}", step)
    if options.json:
        print_json({"name": name, "server_file": str(file.path)})
    else:
        print_text(f"Removed {name} from {file.path}.")
    for note in await _in_running(app.settings, file.path, name, is_wanted=False):
        print_note(note)
    return 0


def _typed(options: Namespace) -> NewServer:
    """No complaint repeats a value, which may be a key."""
    name, words, url = options.name, options.words, options.url or ""
    if not re.fullmatch(r"[^\W_][\w.-]*", name) or "__" in name:
        raise InvalidArgument("the name is not valid", "Use letters and digits, with ., - or one _ between")
    if bool(words) == bool(url) or not (words or re.match(r"\w+://|\$\{", url)):
        raise InvalidArgument(
            "a server needs either a command or a URL", "Give NAME -- COMMAND…, or NAME URL"
        )
    if (options.env or options.cwd) if url else options.header:
        raise InvalidArgument("--env and --cwd are for a command, and --header is for a URL", "Leave it out")
    variables = [each.partition("=") for each in options.env]
    headers = [each.partition(":") for each in options.header]
    if not all(re.fullmatch(r"[^\s:]+", key) for key, _, _ in variables):
        raise InvalidArgument("--env is not valid", "Give NAME=VALUE, or NAME to pass that variable on")
    if not all(key.strip() and colon for key, colon, _ in headers):
        raise InvalidArgument("--header is not valid", "Give it as 'NAME: VALUE'")
    env = {key: value for key, equals, value in variables if equals}
    cwd = options.cwd and os.path.abspath(os.path.expanduser(options.cwd))
    return NewServer(
        name,
        words,
        url,
        env,
        [key for key, equals, _ in variables if not equals],
        {key.strip(): value.strip() for key, _, value in headers},
        cwd or (os.getcwd() if _has_relative_path(words, env) else ""),
    )


def _has_relative_path(words: list[str], env: dict[str, str]) -> bool:
    """The entry then gets this folder as its `cwd`, so that the words can stay as they were typed."""
    texts = (*words, *(word.partition("=")[2] for word in words), *env.values())
    # A file that the server will create is not there yet.
    if any(re.match(r"\.\.?[/\\]|[\w-]+\.(db|sqlite3?|jsonl?|log)$", text) for text in texts):
        return True
    folders = (os.path.dirname(text) for text in texts)
    return needs_our_folder(Entry(name="", transport="stdio", command=(*texts, *folders)))


async def _try(app: App, entry: Entry) -> list[str] | Failure:
    """It is started in another folder, as a client would start it, unless our own paths need this one."""
    child = (gateway := use_servers(app, ServerFile((entry,)))).named(entry.name)
    ours = filter(None, (app.settings.home, app.settings.cache_path))
    may_leave = all(os.path.isabs(each) or each.startswith("~") for each in ours)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as elsewhere,
        chdir(elsewhere) if may_leave else nullcontext(),
    ):
        try:
            await child.refresh()
        except Failure as failure:
            return failure
    assert child.listing
    if child.withheld:
        print_note(missing_note(gateway))
    return [tool["name"] for tool in child.listing.tools]


def _notes(server: NewServer, path: Path, settings: Settings) -> Iterator[str]:
    name = server.name
    if server.cwd:
        yield f"It runs in {server.cwd}."
    typed = " ".join([server.url, *server.words, *server.env.values(), *server.headers.values()])
    references = re.findall(r"\$\{(?:env:)?(\w+)", typed) if path.suffix != ".toml" else []
    if variables := ", ".join(dict.fromkeys([*server.passed_on, *references])):
        yield f"Trotline fills in {variables} when it reads the file, so each client must give it the same."
    if not settings.servers and (others := _other_files(name, path, settings)):
        yield f"An adopted server has this name too. If they differ, commands need {others} for that one."
    yield from who_gets(name, path, settings, os.environ)


def _other_files(name: str, path: Path, settings: Settings) -> str:
    """This gives the option for each adopted file that has the name."""
    with suppress(SettingsError):  # The commands that use a damaged file report it.
        others = (each for each in files_with(name, settings, os.environ) if not same_file(each, path))
        return " or ".join(f'--servers "{each}"' for each in others)
    return ""


async def _in_running(settings: Settings, path: Path, name: str, *, is_wanted: bool) -> list[str]:
    def has_applied(trotline: Trotline) -> bool:
        return bool(trotline.instances(name)) == is_wanted

    running = [each for each in await find_trotlines(settings, of_any_file=True) if each.is_running]
    readers = [each for each in running if each.reads(path)]
    notes = [
        f"{each.label} is not changed, as it reads {each.status.server_file}."
        for each in running
        if each not in readers and (is_wanted or each.instances(name))
    ]
    for each in await ask_all(readers, until=has_applied, patience=_RELOAD_SECONDS):
        if each.is_running and has_applied(each):
            notes.append(f"{each.label} has applied the change.")
        elif each.is_running:
            why = "; ".join(each.status.edit_problems) or "see `trotline servers` in a moment."
            notes.append(f"{each.label} has not applied the change: {why}")
    return notes
