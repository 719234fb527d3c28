"""`trotline config`. The entry goes to standard output, and where to put it to standard error."""

import json
import os
import shlex
import subprocess
import sys
import textwrap
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import trio

from trotline.app import App
from trotline.cli.clients import toml_text, yaml_text
from trotline.cli.clients.config_text import ConfigText, syntax_of
from trotline.cli.clients.limits import Limits, chosen_in
from trotline.cli.clients.own_entry import Table, with_values
from trotline.cli.clients.places import CAN_ASK, OURS, Place, entry_for, file_of, section_of
from trotline.cli.clients.remote import VSCODE_INPUT, Remote, remote_for, waits_of
from trotline.cli.clients.setup import add_remote_to, add_to, remove_from
from trotline.cli.output import print_json, print_note, print_text
from trotline.settings.model import Settings, SettingsError

_PLACES = {
    "claude-desktop": "claude_desktop_config.json (Settings, Developer, Edit Config)",
    "claude-code": ".mcp.json in your project",
}


async def run(app: App, options: Namespace) -> None:
    await trio.to_thread.run_sync(configure, app.settings, options)


def configure(settings: Settings, options: Namespace) -> None:
    client = options.client
    # Clients start servers with a bare PATH. The link is not resolved: it is what selects the environment.
    words = [sys.executable, "-P", "-m", "trotline", "serve", *_flags(options)]
    place, remote = Place(client, file_of(client, os.environ)), _remote(options)
    if options.undo:
        notes = remove_from(client, settings, os.environ)
    elif remote and options.write:
        notes = add_remote_to(client, remote, settings, os.environ)
    elif remote:
        limits = _limits(place)
        inputs = {"inputs": [VSCODE_INPUT]} if remote.needs_input(place) else {}
        _print_entry(place, remote.entry(place) | waits_of(limits), inputs)
        notes = remote.notes(place, limits)
    elif options.write or options.adopt:
        notes = add_to(client, words, settings, os.environ, adopt=options.adopt)
    else:
        chosen = chosen_in(settings)
        _print_entry(
            place, with_values(entry_for(place, words, []), chosen | _limits(place).fitted(chosen)), {}
        )
        return
    for note in notes:
        print_note(note)
    if options.adopt and client not in CAN_ASK:
        print_note(
            "This client is not known to show a server's questions, so its own prompt is the approval. "
            "If you tell it always to allow mcp_call or run_code, that allows every moved tool."
        )


def _remote(options: Namespace) -> Remote | None:
    if options.undo:
        return None
    if options.url is None:
        if options.no_token:
            raise SettingsError("--no-token goes with --url.")
        return None
    if local := ["--adopt"] * options.adopt + _flags(options):
        raise SettingsError(
            f"{local[0]} is for a Trotline that the client starts, so it cannot go with --url."
        )
    return remote_for(options.client, options.url, has_token=not options.no_token)


def _limits(place: Place) -> Limits:
    client, suffix, section, others = place.client, place.path.suffix, section_of(place.client), {}
    with suppress(
        OSError, ValueError, RecursionError
    ):  # The entry is needed most if we cannot edit the file.
        others = ConfigText(place.path.read_text("utf-8"), syntax_of(suffix), section).split()[1]
    return Limits(client, suffix, others)


def _print_entry(place: Place, entry: Table, beside: Table) -> None:
    client, suffix, section = place.client, place.path.suffix, section_of(place.client)
    print_note(f"Add this to {_PLACES.get(client) or place.path}:")
    if suffix == ".yaml":
        print_text(f"{section}:\n" + textwrap.indent(yaml_text.render("", section, OURS, entry), "  "))
    elif suffix == ".toml":
        print_text(toml_text.render("", section, OURS, entry))
    else:
        print_json(beside | {section: {OURS: entry}})
    if client == "claude-code":
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        adding = ["claude", "mcp", "add-json", "--scope", "user", OURS, json.dumps(entry)]
        print_note(f"Or, for every project: {join(adding)}")


def _flags(options: Namespace) -> list[str]:
    """The options given to this command, for the server to get as well."""
    flags: list[str] = []
    for name, value in vars(options).items():
        if name in ("command", "client", "write", "adopt", "undo", "url", "no_token"):
            continue
        flag = f"--{name.replace('_', '-')}"
        if name in ("config", "servers"):
            flags += [flag, str(Path(value).expanduser().absolute())]
        elif name == "allow_folder":
            flags += [word for each in value for word in (flag, os.path.abspath(os.path.expanduser(each)))]
        elif value is True:
            flags.append(flag)
        else:
            flags += [
                word for each in (value if isinstance(value, list) else [value]) for word in (flag, each)
            ]
    return flags
