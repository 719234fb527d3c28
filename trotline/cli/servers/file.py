"""Adds a server to a server file, or removes one. Each edit is proved by loading the file as we would."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import filelock
from msgspec.structs import replace

from trotline.cli.adopted import prefix_of
from trotline.cli.clients import disk
from trotline.cli.clients.config_text import ConfigText, syntax_of
from trotline.cli.clients.own_entry import Table
from trotline.failures import InvalidArgument
from trotline.gateway.entry import Entry, ServerFile
from trotline.gateway.files.document import parse_document
from trotline.gateway.files.load import servers_in
from trotline.settings.model import Settings, SettingsError
from trotline.settings.part import Folders

_SECTIONS = ("mcpServers", "mcp_servers", "servers", "context_servers", "mcp")
_LOCK_SECONDS = 20


class NewServer(NamedTuple):
    """It holds the user's words as they were typed."""

    name: str
    words: list[str]
    url: str
    env: dict[str, str]
    passed_on: list[str]
    headers: dict[str, str]
    cwd: str


class FileInForce:
    """Every method reads the disk."""

    def __init__(self, settings: Settings, environment: Mapping[str, str]) -> None:
        folders = settings.part(Folders)
        self.path = Path(os.path.abspath(os.path.expanduser(settings.servers or folders.server_file)))
        self._target = Path(os.path.realpath(self.path))  # A link into a folder of dotfiles stays a link.
        self._lock = folders.folder("data").absolute() / "servers.lock"
        self._suffix, self._environment = self.path.suffix.lower().replace(".yml", ".yaml"), environment

    def entry_for(self, server: NewServer) -> Entry:
        """This gives the server as it would be loaded, or raises what `add` would. It changes nothing."""
        with self._explaining():
            text = self._with(server, self._text(disk.read(self._target)))
            (entry,) = (each for each in self._load(text.text).entries if each.name == server.name)
        return replace(entry, file=str(self.path))

    def add(self, server: NewServer) -> None:
        self._edit(lambda text: self._with(server, text))

    def remove(self, name: str) -> bool:
        """It is false if the file has no such server."""
        return self._target.exists() and self._edit(lambda text: self._without(name, text))

    def _edit(self, change: Callable[[ConfigText], ConfigText]) -> bool:
        with self._explaining():
            self._lock.parent.mkdir(0o700, parents=True, exist_ok=True)
            with filelock.FileLock(self._lock, timeout=_LOCK_SECONDS, mode=0o600):
                before = disk.read(self._target)
                after = change(self._text(before)).text
                disk.replace(self._target, before, after)
        return after != before

    def _with(self, server: NewServer, text: ConfigText) -> ConfigText:
        name, before = server.name, self._load(text.text)
        taken = (*text.servers, *before.problems, *(each.name for each in before.entries))
        if other := next((each for each in taken if prefix_of(each) == prefix_of(name)), None):
            cause = f"{self.path} already has a server named {other}"
            raise InvalidArgument(cause, "Choose another name, or remove that one first")
        edited = text.with_entry(name, self._table(server, text.section))
        after = self._checked(before, edited, name)
        if name in after.problems:
            raise InvalidArgument(f"{name} could not be used: {after.problems[name]}", "Nothing was added")
        if all(each.name != name for each in after.entries):
            cause = f"{name} would be skipped, as it is Trotline itself or the file leaves it out"
            raise InvalidArgument(cause, "Nothing was added")
        return edited

    def _without(self, name: str, text: ConfigText) -> ConfigText:
        before = self._load(text.text)
        if name not in (*text.servers, *before.problems, *(each.name for each in before.entries)):
            return text
        if name not in text.servers:
            raise ValueError(f"{name} is not under its {text.section}")
        edited = text.leaving_comments_of(name)
        after = self._checked(before, edited, name)
        if name in (*after.problems, *(each.name for each in after.entries)):
            raise ValueError(f"it has {name} twice")
        return edited

    def _checked(self, before: ServerFile, edited: ConfigText, name: str) -> ServerFile:
        def others(file: ServerFile) -> list[Entry]:
            return [each for each in file.entries if each.name != name]

        if others(after := self._load(edited.text)) != others(before):
            raise ValueError("it is laid out so that the edit would change its other servers")
        if self._target.exists() and not os.access(self._target, os.W_OK):
            raise ValueError("it is read-only")
        return after

    def _table(self, server: NewServer, section: str) -> Table:
        """The file may be a client's, so the entry has that client's shape."""
        is_codex = self._suffix == ".toml"
        env = server.env | {name: f"${{env:{name}}}" for name in server.passed_on if not is_codex}
        table: Table = {"name": server.name} if self._suffix == ".yaml" else {}
        if server.url:
            table |= {"type": "remote"} if section == "mcp" else {}
            table |= {"url": server.url, "http_headers" if is_codex else "headers": server.headers}
        elif section == "mcp":
            table |= {"type": "local", "command": server.words, "environment": env}
        else:
            program, *arguments = server.words
            # Text with a space or a quote in it would be split like a command line.
            is_one_word = re.fullmatch(r"[^\s'\"]+", program) or (
                os.path.isabs(program) and os.path.isfile(program)
            )
            table |= {"command": program if is_one_word else [program], "args": arguments, "env": env}
            table |= {"env_vars": server.passed_on} if is_codex else {}
        return {key: value for key, value in (table | {"cwd": server.cwd}).items() if value}

    def _text(self, text: str | None) -> ConfigText:
        document = self._parse(text or "")
        usual = "mcp_servers" if self._suffix == ".toml" else "mcpServers"
        section = next((each for each in _SECTIONS if isinstance(document, dict) and each in document), usual)
        return ConfigText(text or "", syntax_of(self._suffix), section)

    def _parse(self, text: str) -> object:
        try:
            return parse_document(text.removeprefix("\ufeff"), self._suffix)
        except ValueError as error:
            raise ValueError(f"it {error}") from None

    def _load(self, text: str) -> ServerFile:
        return servers_in(self._parse(text), self.path, self._environment)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise SettingsError(f"cannot edit {self.path}: it, or what you typed, is not UTF-8.") from None
        except (OSError, ValueError, RecursionError) as error:
            raise SettingsError(f"cannot edit {self.path}: {error}. Edit it by hand.") from None
