"""The doctor checks our entry in each client's file, which an earlier version may have written."""

import os
from collections.abc import Iterator
from functools import partial

import trio

from trotline.app import App
from trotline.cli.checks.finding import Check, Finding
from trotline.cli.checks.report import Report
from trotline.cli.clients.install import ClientFile
from trotline.cli.clients.own_entry import starts_trotline
from trotline.cli.clients.places import other_places, place_of
from trotline.cli.clients.setup import hides_settings, how_to_unhide
from trotline.cli.parser import CLIENTS
from trotline.settings.model import Settings, SettingsError


async def client_checks(app: App, report: Report | None) -> list[Check]:
    async def given(finding: Finding) -> Finding:
        return finding

    found = await trio.to_thread.run_sync(list, _findings(app.settings))
    return [Check({"clients", client}, partial(given, finding)) for client, finding in found]


def _findings(settings: Settings) -> Iterator[tuple[str, Finding]]:
    for client in CLIENTS:
        for place in (place_of(client, os.environ), *other_places(client, os.environ)):
            try:
                if os.path.isfile(place.path):
                    file = ClientFile(place, settings, os.environ)
                    if isinstance(file.entry, dict) and "command" in file.entry:
                        yield client, _finding(file)
            except SettingsError as error:
                yield client, Finding(f"client {client}", "unread", None, detail=str(error).rstrip("."))


def _finding(file: ClientFile) -> Finding:
    client, changes = file.place.client, file.outdated()
    name, where = f"client {client}", f"The {file.place.name} entry in {file.path}"
    faults = [f"no {key}" if now is None else f"{key}={now}" for key, (now, _) in changes.items()]
    if hides_settings(file):
        detail = f"{file.path} hides your settings in {file.place.hides}"
        if not file.is_only_ours:
            return Finding(name, "outdated", False, detail=detail, remedy=how_to_unhide(file))
    elif faults:
        detail = f"{where} has {', '.join(faults)}"
    else:
        return Finding(name, "ok", True, detail=f"{where} is up to date")
    if starts_trotline(file.entry):
        remedy = f"Run: trotline config {client} --write"
    else:  # A wrapper or a container may not pass the variables on, so its owner must decide.
        wanted = (f"{key}={value}" for key, (_, value) in changes.items() if value is not None)
        return Finding(name, "unread", None, detail=detail, remedy=f"See that it gets {', '.join(wanted)}")
    return Finding(name, "outdated", False, detail=detail, remedy=remedy)
