"""Says which clients an edit of a server file reaches. A Trotline reads only one such file."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from trotline.cli.clients.install import ClientFile
from trotline.cli.clients.own_entry import Table, option, starts_trotline
from trotline.cli.clients.places import other_places, place_of
from trotline.cli.parser import CLIENTS
from trotline.cli.servers.running import same_file
from trotline.settings.model import Settings, SettingsError
from trotline.settings.part import Folders
from trotline.settings.sources import load_settings


def who_gets(name: str, path: Path, settings: Settings, environment: Mapping[str, str]) -> Iterator[str]:
    """This yields a sentence for each entry of ours in a client's files. It reads the disk."""
    sentences = []
    for client in CLIENTS:
        for place in (place_of(client, environment), *other_places(client, environment)):
            if same_file(place.path, path):
                yield f"That file is {client}'s own, so {client} will also run {name} itself."
            if os.path.isfile(place.path):
                who = f"{client} ({place.path})" if client == "claude-code" else client
                try:
                    if isinstance(entry := ClientFile(place, settings, environment).entry, dict):
                        sentences.append(_verdict(who, entry, name, path, settings))
                except SettingsError:
                    sentences.append(f"Whether {who} gets it is not known, as its settings cannot be read.")
    yield from sentences or ["No client was found with a Trotline entry. See `trotline config --help`."]


def _verdict(who: str, entry: Table, name: str, path: Path, settings: Settings) -> str:
    if not starts_trotline(entry):
        return f"{who} gets {name} only if the Trotline that its entry leads to reads this file."
    if entry.get("disabled") or entry.get("enabled") is False:
        return f"{who} will not get {name}, as its Trotline entry is turned off."
    given = {key: value for key in ("servers", "home") if (value := option(entry, key))}
    theirs = load_settings({"home": settings.home or None} | given, {}, option(entry, "config") or None)
    file = theirs.servers or theirs.part(Folders).server_file
    if not same_file(file, path):
        return f'{who} will not get {name}, as it reads another file. Add it there with --servers "{file}"'
    if settings.home and not given:
        return f"{who} gets {name} if it starts Trotline with the same TROTLINE_HOME as this shell has."
    return f"{who} gets {name}."
