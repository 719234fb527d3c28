"""`--write`, `--adopt` and `--undo` go over all of one client's files, and yield what to tell the user."""

from collections.abc import Iterator, Mapping

from trotline.cli.clients.install import ClientFile
from trotline.cli.clients.own_entry import starts_trotline
from trotline.cli.clients.places import USER_LEVEL, other_places, place_of
from trotline.cli.clients.remote import Remote
from trotline.cli.clients.rules import local_servers
from trotline.settings.model import Settings, SettingsError


def add_to(
    client: str, words: list[str], settings: Settings, environment: Mapping[str, str], *, adopt: bool
) -> Iterator[str]:
    main = ClientFile(place_of(client, environment), settings, environment)
    for_main = _with_kept_flags(main, words)
    if hides_settings(main) and main.is_only_ours:
        yield main.undo()
        yield f"That file was hiding {main.place.hides}, which the client now reads again."
        main = ClientFile(place_of(client, environment), settings, environment)
    elif hides_settings(main):
        yield f"{main.path} hides your settings in {main.place.hides}. {how_to_unhide(main)}."
    others, problems = _other_files(client, settings, environment)
    yield from problems
    everywhere = False
    for file in others:
        moves = False
        if adopt and file.place.name == USER_LEVEL:
            moves, notes = file.movable()
            yield from notes[1:] if not moves else ()
            yield from _local_servers(file)
        if moves:
            yield file.write(_with_kept_flags(file, words), adopt=True)
        elif starts_trotline(file.entry):
            yield file.write(None)
        everywhere |= client == "claude-code" and (moves or starts_trotline(file.entry))
    moves, notes = main.movable() if adopt and everywhere else (False, [])
    if everywhere and not (moves or main.can_undo or words[-1] != "serve"):
        yield from notes[1:]
        yield f"Trotline runs in every project, so {main.place.path} needs no entry."
    else:
        yield main.write(for_main, adopt=adopt)


def add_remote_to(
    client: str, remote: Remote, settings: Settings, environment: Mapping[str, str]
) -> Iterator[str]:
    yield ClientFile(place_of(client, environment), settings, environment).write_remote(remote)
    for file in _other_files(client, settings, environment)[0]:
        if starts_trotline(file.entry):
            yield f"{file.path} still has a {file.place.name} entry, which starts a Trotline on this machine."


def remove_from(client: str, settings: Settings, environment: Mapping[str, str]) -> Iterator[str]:
    main = ClientFile(place_of(client, environment), settings, environment)
    others, problems = _other_files(client, settings, environment)
    yield from problems
    for file in [each for each in (main, *others) if each.can_undo] or [main]:
        yield file.undo()


def hides_settings(file: ClientFile) -> bool:
    """A file hides the user's settings if it has our entry and no models, and is read in their place."""
    hidden = file.place.hides
    return bool(hidden and hidden.exists() and file.entry and not file.text.split()[1].get("models"))


def how_to_unhide(file: ClientFile) -> str:
    return (
        f"Rename {file.path}, run `trotline config {file.place.client} --write`, "
        "and copy your own edits to the new entry"
    )


def _other_files(
    client: str, settings: Settings, environment: Mapping[str, str]
) -> tuple[list[ClientFile], list[str]]:
    files, problems = [], []
    for place in other_places(client, environment):
        try:
            files.append(ClientFile(place, settings, environment))
        except SettingsError as error:
            problems.append(f"One file is left as it is: {error}")
    return files, problems


def _with_kept_flags(file: ClientFile, words: list[str]) -> list[str]:
    """A command that gives no options keeps those that an earlier one gave."""
    return [*words, *file.written_flags] if words[-1] == "serve" else words


def _local_servers(file: ClientFile) -> Iterator[str]:
    for name in local_servers(file.text.split()[1]):
        yield f"{name} stays in the client: it is yours alone, and for this project alone."
