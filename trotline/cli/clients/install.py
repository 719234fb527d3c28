"""This module puts our entry in a client's file, moves the client's servers behind it, and undoes both."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from trotline.cli.clients import disk
from trotline.cli.clients.adoption import Adoption
from trotline.cli.clients.config_text import ConfigText, syntax_of
from trotline.cli.clients.limits import CALL_TIMEOUT, CONFIRM, RESULT_TOKENS, Limits, chosen_in
from trotline.cli.clients.own_entry import (
    Table,
    flags_of,
    merged,
    option,
    values_in,
    with_values,
    without_servers,
)
from trotline.cli.clients.places import OURS, Place, entry_for, section_of
from trotline.cli.clients.records import LastWrite, Records
from trotline.cli.clients.remote import VSCODE_INPUT, Remote, waits_of
from trotline.gateway.files.origin import recorded_origin
from trotline.settings.model import Settings, SettingsError
from trotline.settings.part import Folders
from trotline.settings.sources import load_settings

_WAS_SET_TO_ASK = ("claude-code", "cursor", "vscode")
"""Version 1 of the record gave these clients `destructive` unasked."""


class ClientFile:
    """This is a client's file as last read, seen from one entry of ours. Edits return what they did."""

    def __init__(self, place: Place, settings: Settings, environment: Mapping[str, str]) -> None:
        self.place, self._name, self._settings = place, place.name, settings
        self.path = Path(os.path.realpath(place.path))  # A link into a folder of dotfiles stays a link.
        self._adoption = Adoption(place.client, place.path, environment)
        self._empty = ConfigText("", syntax_of(place.path.suffix), section_of(place.client))
        with self._explaining("Correct it, or edit it by hand"):
            self._load()

    def _load(self) -> None:
        self._current = disk.read(self.path)
        self.text = self._text(self._current)
        servers, others = self.text.split()
        self.entry: Any = servers.get(self._name)
        self._limits = Limits(self.place.client, self.place.path.suffix, others)
        self._records = Records(self.place, self.entry, Folders(home=self._settings.home))
        self._record, self._stored = self._records.last_write(), disk.read(self._records.source)

    @property
    def own_entry(self) -> Table | None:
        """This is the user's part of our entry. Once they edit it, that is all but the adopted file."""
        if self.entry is None:
            return None
        if not isinstance(self.entry, dict):
            raise ValueError(f"its {self._name} entry is not an object")
        if self._record and self.entry == self._record.entry:
            return self._record.theirs
        return self.plain_entry

    @property
    def plain_entry(self) -> Table:
        return without_servers(self.entry, self._records.source)

    @property
    def written_flags(self) -> list[str]:
        """The list is empty for an entry that the user has edited, which keeps its own options anyway."""
        is_as_written = self._record and self.entry == self._record.entry
        return flags_of(self.plain_entry) if is_as_written else []

    def outdated(self) -> dict[str, tuple[object, object]]:
        """This returns the limits that `write` would mend, each with its present value and its right one."""
        with self._explaining("Correct it"):
            present, chosen = values_in(self.entry, self._limits.names), self._chosen()
            wanted = chosen | self._limits.fitted(chosen, self._text(self._stored).servers.values())
            ours = self._our_values()
        names = (name for name in self._limits.names if name in ours or name not in chosen)
        pairs = {name: (present.get(name), wanted.get(name)) for name in names}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}

    def movable(self) -> tuple[bool, list[str]]:
        """This tells whether adoption would move any server, and what it would say."""
        with self._explaining("Correct it"):
            text, _, notes = self._adopt(None, self._chosen())
        return text != self.text, notes

    def write(self, words: list[str] | None, *, adopt: bool = False) -> str:
        """With no `words`, the entry keeps its command, and only its limits are mended."""
        with self._editing("Without --write or --adopt, the entry is printed for you to add"):
            current, text, records = self._current, self.text, self._records
            if self._stored is None and self._lost_servers():
                raise SettingsError(f"{records.source} is missing. Run --undo to get its servers back.")
            self._check_allowed()
            theirs, chosen, adopted = self.own_entry, self._chosen(), self._adopted_here()
            notes: list[str] = []
            if adopt:
                text, adopted, notes = self._adopt(adopted, chosen)
            entry = self.entry if words is None else self._new_entry(words, adopted, theirs)
            fitted = self._limits.fitted(chosen, adopted.servers.values() if adopted else ())
            entry = with_values(entry, dict.fromkeys(self._limits.names) | chosen | fitted)
            after, moved = text.with_entry(self._name, entry).text, adopted.text if adopted else None
            if (after, moved) == (current, self._stored):
                return "\n".join([f"{self.path} already has this entry.", *notes])
            record = LastWrite(self._restored(self._stored), after, entry, moved, theirs, fitted)
            backup = self._back_up()
            stored = self._stored if records.adopted == records.source else None
            disk.replace(records.adopted, stored, moved)  # This is first, so a failure loses no server.
            try:
                disk.replace(self.path, current, after)
            except (OSError, ValueError):
                disk.replace(records.adopted, moved, stored)
                raise
            records.save(record)
        if theirs is not None:
            notes.insert(0, f"Your own options and variables in the {self._name} entry are kept.")
        if adopted and os.path.exists(usual := Folders(self._settings.home).server_file):
            notes.append(f"This entry reads the adopted servers, so the client gets none from {usual}.")
        return "\n".join([self._done + backup, *notes])

    def write_remote(self, remote: Remote) -> str:
        with self._editing("Without --write, the entry is printed for you to add"):
            if self._stored is not None or self._lost_servers():
                raise SettingsError(
                    f"the {self._name} entry in {self.path} runs adopted servers, which a remote Trotline "
                    "would not have. Run --undo first, to give them back to the client."
                )
            self._check_allowed()
            theirs, waits = self.own_entry, waits_of(self._limits)
            ours = remote.entry(self.place) | waits
            entry = remote.extending(theirs, ours)
            text = self.text.with_entry(self._name, entry)
            after = (text.with_input(VSCODE_INPUT) if remote.needs_input(self.place) else text).text
            notes = list(remote.notes(self.place, self._limits))
            if after == self._current:
                return "\n".join([f"{self.path} already has this entry.", *notes])
            record, backup = (
                LastWrite(self._restored(None), after, entry, None, theirs, waits),
                self._back_up(),
            )
            disk.replace(self.path, self._current, after)
            self._records.save(record)
        if theirs is not None and entry is ours:
            notes.insert(0, f"Your own {self._name} entry is replaced, and --undo brings it back.")
        return "\n".join([self._done + backup, *notes])

    @property
    def _done(self) -> str:
        done = "Added Trotline to" if self.entry is None else f"Updated the {self._name} entry in"
        return f"{done} {self.path}. Restart the client."

    def _check_allowed(self) -> None:
        if (allowed := _allowed_servers(self.text)) and self._name not in allowed:
            raise ValueError("its mcp.allowed list would keep Trotline out; add trotline to that first")

    @property
    def is_only_ours(self) -> bool:
        """A file is only ours if undoing our changes would delete it."""
        record = self._record
        return bool(record and record.before is None and record.after == self._current)

    @property
    def can_undo(self) -> bool:
        return self.entry is not None or self._stored is not None

    def undo(self) -> str:
        with self._editing("Remove the entry by hand, and run --undo again"):
            if not self.can_undo:
                return f"{self.path} has no {self._name} entry."
            stored, records = self._stored or self._lost_servers(), self._records
            restored = self._restored(stored)
            notes = [self._back_up()]
            disk.replace(self.path, self._current, restored)
            if stored is not None:
                copy = records.keep_copy(stored, f"adopted-{self.place.path.name}")
                if records.adopted == records.source:
                    records.adopted.unlink(missing_ok=True)
                notes.append(f" The file of adopted servers is kept at {copy}.")
        if (theirs := self._text(restored).servers.get(self._name)) is None:
            returned = "" if stored is None else ", and put its servers back"
            return f"Removed Trotline from {self.path}{returned}. Restart the client.{''.join(notes)}"
        if servers := option(theirs, "servers"):
            notes.insert(0, f" It still runs the servers in {servers}.")
        returned = "" if stored is None else f"Put the servers back in {self.path}. Restart the client. "
        stays = f"The {self._name} entry stays in {self.path}, since you wrote or edited it."
        return f"{returned}{stays}{''.join(notes)}"

    @contextmanager
    def _editing(self, next_step: str) -> Iterator[None]:
        with (
            self._explaining(next_step),
            disk.locked(self.place.path) if self.place.has_lock else nullcontext(),
        ):
            self._load()
            yield

    @contextmanager
    def _explaining(self, next_step: str) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise SettingsError(f"cannot edit {self.path}: it is not UTF-8. Save it as UTF-8.") from None
        except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
            raise SettingsError(f"cannot edit {self.path}: {error}. {next_step}.") from None

    def _text(self, text: str | None) -> ConfigText:
        return replace(self._empty, text=text or "")

    def _new_entry(self, words: list[str], adopted: ConfigText | None, theirs: Table | None) -> Table:
        if adopted and (other := self._settings.servers or _server_file_in(words)):
            raise SettingsError(
                f"Trotline reads one server file, so it cannot have both {other} and adopted "
                "servers. Leave out the servers setting, or copy the client's entries into that file."
            )
        if adopted:
            words = [*words, "--servers", str(self._records.adopted)]
        entry = entry_for(self.place, words, self._adoption.variables(adopted) if adopted else [])
        return entry if theirs is None else merged(theirs, entry)

    def _our_values(self) -> set[str]:
        """This names the entry's limits that Trotline wrote, and that the user has not changed."""
        present, record = values_in(self.entry, self._limits.names), self._record
        ours = dict(record.fitted) if record else {}
        if CALL_TIMEOUT not in present:  # The entry is from before limits were fitted to the client.
            ours[RESULT_TOKENS] = "20000"
            unasked = record and self.place.client in _WAS_SET_TO_ASK
            if record and unasked and not values_in(record.theirs, [CONFIRM]):
                ours[CONFIRM] = "destructive"
        elif not (record and record.fitted):  # It may be the printed entry, pasted by hand.
            ours = self._limits.fitted({})
        return {name for name, value in present.items() if name in ours and str(ours[name]) == str(value)}

    def _chosen(self) -> Table:
        """These are the user's own limits. Those typed into the entry come before their settings."""
        names, ours, in_file = self._limits.names, self._our_values(), dict[str, object]()
        if self.entry and isinstance(self.entry, dict) and (config := option(self.entry, "config")):
            with suppress(SettingsError):  # The server reports this when it starts.
                in_file = chosen_in(load_settings({}, {}, config))
        kept = {name: value for name, value in values_in(self.entry, names).items() if name not in ours}
        typed = {name: kept[name] for name in values_in(self.own_entry, names) if name in kept}
        return in_file | kept | chosen_in(self._settings) | typed

    def _adopted_here(self) -> ConfigText | None:
        """This returns the adopted servers, marked with where their project is now."""
        if self._stored is None:
            return None
        old, new = recorded_origin(self._records.source), Path(os.path.abspath(self.place.path))
        if not old or os.path.realpath(old) == str(self.path):
            return self._text(self._stored)
        was, now = (json.dumps(str(each), ensure_ascii=False) for each in (old, new))
        return self._text(self._stored.replace(was, now))

    def _adopt(
        self, adopted: ConfigText | None, chosen: Table
    ) -> tuple[ConfigText, ConfigText | None, list[str]]:
        text, moved, notes = self.text, [], []
        for name in (each for each in text.servers if each not in (OURS, self._name)):
            try:
                self._adoption.check(name, text)
                if shorter := self._limits.cuts_short(text.servers[name], chosen):
                    raise ValueError(f"the {shorter} that you set for Trotline would give it less time")
                text, adopted = text.move(name, adopted or self._adoption.new_file(text))
                moved.append(name)
            except ValueError as reason:
                notes.append(f"{name} stays in the client: {reason}.")
        if not (moved and adopted):
            return text, adopted, [f"No server was moved from {self.path}.", *notes]
        notes[:0] = [
            f"Moved behind Trotline: {', '.join(moved)}. They are now in {self._records.adopted}.",
            "To check them, run: trotline doctor servers",
            "They no longer inherit your shell's variables. Name any that one needs in its entry.",
        ]
        if remote := [name for name in self._adoption.remote(adopted) if name in moved]:
            names = " or ".join(remote)
            notes.append(f"The client's logins do not move. If {names} needs one, run: trotline login NAME")
        return text, adopted, notes

    def _lost_servers(self) -> str | None:
        """This returns the adopted file as we last wrote it, if the entry still depends on it."""
        is_used = isinstance(self.entry, dict) and option(self.entry, "servers") == str(self._records.source)
        return self._record.adopted if self._record and is_used else None

    def _restored(self, stored: str | None) -> str | None:
        """This returns the client's file with all our changes undone, and the user's kept."""
        if (record := self._record) and (self._current, stored) == (record.after, record.adopted):
            return record.before
        text, adopted = self.text, self._text(stored)
        if (theirs := self.own_entry) is not None:
            text = text.with_entry(self._name, theirs)
        elif self._name in text.servers:
            text = text.without_entry(self._name)
        try:
            for name in adopted.servers:
                adopted, text = adopted.move(name, text)
        except ValueError as error:
            raise SettingsError(f"cannot take the servers from {self._records.source}: {error}.") from None
        return None if self._current is None and not text.text else text.text

    def _back_up(self) -> str:
        """This returns a sentence on the backup, if there is one."""
        if self._current is None:
            return ""
        if not os.access(self.path, os.W_OK):
            raise ValueError("it is read-only")
        return (
            f" The file as it was is kept at {self._records.keep_copy(self._current, self.place.path.name)}."
        )


def _server_file_in(words: list[str]) -> str:
    servers, config = (option({"command": words}, name) for name in ("servers", "config"))
    return servers or (config and load_settings({}, {}, config).servers)


def _allowed_servers(text: ConfigText) -> Any:
    """Gemini CLI runs only the servers in this list, if there is one."""
    limits = text.split()[1].get("mcp")
    return limits.get("allowed") if isinstance(limits, dict) else None
