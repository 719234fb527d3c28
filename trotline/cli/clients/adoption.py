"""A client's server is adopted only if it would work the same behind Trotline, and under the same rules."""

import os
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from trotline.cli.clients.config_text import ConfigText
from trotline.cli.clients.places import CAN_ASK, literal_references
from trotline.cli.clients.rules import Rules
from trotline.gateway.entry import Entry, ServerFile
from trotline.gateway.files.document import parse_document
from trotline.gateway.files.fields import plain
from trotline.gateway.files.load import servers_in
from trotline.gateway.files.origin import is_project_file
from trotline.gateway.files.tool_lists import KNOWN_KEYS
from trotline.settings.model import SettingsError

_SAFE_KEYS = KNOWN_KEYS | {
    *("auth", "scopes", "envvars", "bearertokenenvvar", "tooltimeoutsec", "defaulttoolsapprovalmode"),
    *("trust", "source", "required", "gallery", "version", "icon", "faviconurl", "comment", "note"),
    *("startuptimeoutsec", "startuptimeoutms", "connectiontimeout", "supportsparalleltoolcalls"),
}
"""Trotline reads these keys, or a server works without them. Any other may be how it signs in."""


class _AnyVariable(dict[str, str]):
    """This environment notes what is asked of it. The client may have variables that this shell lacks."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        self.asked: set[str] = set()

    def get(self, name: str, default: object = None, /) -> str:
        if name.isidentifier() and name not in ("HOME", "USERPROFILE"):
            self.asked.add(name)
        return super().get(name) or "http://unset"  # The variable may hold a whole URL.


class Adoption:
    def __init__(self, client: str, path: Path, environment: Mapping[str, str]) -> None:
        self._client, self._path, self._environment = client, Path(os.path.abspath(path)), environment
        self._rules = Rules(client, self._path, environment)

    def new_file(self, like: ConfigText) -> ConfigText:
        heading = like.syntax.settings({"version": 1, "adopted_from": str(self._path)})
        return ConfigText(heading, like.syntax, like.section)

    def variables(self, text: ConfigText) -> list[str]:
        """The client must pass on these variables, for the servers to work."""
        return sorted(self._load(text)[1])

    def remote(self, text: ConfigText) -> list[str]:
        """This names the servers that may want a login."""
        return [entry.name for entry in self._load(text)[0].entries if entry.oauth]

    def check(self, name: str, text: ConfigText) -> None:
        """If that server must stay in the client, this raises `ValueError` with the reason."""
        table = text.servers[name]
        alone = self._load(text.move(name, self.new_file(text))[1])[0]
        if alone.problems:
            raise ValueError(next(iter(alone.problems.values())))
        if not alone.entries:
            raise ValueError("it is turned off, or is Trotline")
        if re.search(literal_references(self._client), str(table)):
            raise ValueError("the client leaves its ${...} as it is, and Trotline would fill that in")
        if alone.entries[0].confirm and self._client not in CAN_ASK:
            raise ValueError("its tools need approval, and the client is not known to show our questions")
        if unread := _unread_keys(table):
            raise ValueError(f"Trotline does not read its {unread[0]}")
        if variable := _inherited(alone.entries[0]):
            raise ValueError(f"it inherits the variable {variable}; name that in its entry")
        if self._rules.namesake(name):
            raise ValueError("the client has another server of this name, and runs only one of the two")
        if self._rules.turn_off(name):
            raise ValueError("you have turned it off in the client, or some of its tools")
        if self._follows_project(table):
            raise ValueError("it depends on which project is open")
        unchanged = replace(alone.entries[0], adopted=False) in self._load(text)[0].entries
        if not unchanged or self._rules.mention(name, text.split()[1]):
            raise ValueError("the client has rules for it, which would not apply behind Trotline")

    def _load(self, text: ConfigText) -> tuple[ServerFile, set[str]]:
        environment = _AnyVariable(self._environment)
        document = parse_document(text.text.removeprefix("\ufeff"), self._path.suffix)
        try:
            return servers_in(document, self._path, environment), environment.asked
        except SettingsError as error:
            raise ValueError(str(error).rstrip(".")) from None

    def _follows_project(self, table: dict[str, Any]) -> bool:
        folder = str(table.get("cwd") or "~")
        if not (folder.startswith(("~", "$", "{")) or os.path.isabs(folder)):
            return True
        return not is_project_file(self._path) and "${workspace" in str(table)


def _unread_keys(table: dict[str, Any]) -> list[str]:
    keys = [key for key, value in table.items() if value and plain(str(key)) not in _SAFE_KEYS]
    if isinstance(options := table.get("requestOptions"), dict):
        keys += [f"requestOptions.{key}" for key in options if key not in ("headers", "timeout")]
    if table.get("auth") not in (None, "oauth") and not isinstance(table["auth"], dict):
        keys.append("auth")
    return [key for key in keys if not str(key).startswith(("//", "_", "$"))]


def _inherited(entry: Entry) -> str:
    """This finds a variable that `docker run -e NAME` takes from the client's environment."""
    if not (entry.command and re.search("docker|podman", entry.command[0])):
        return ""
    names = (name for flag, name in pairwise(entry.command) if flag in ("-e", "--env"))
    return next((name for name in names if name.isidentifier() and name not in entry.env), "")
