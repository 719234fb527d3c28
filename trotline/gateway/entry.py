"""One server of the user's, as a server file describes it."""

import os
import shlex
import subprocess
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Literal

import msgspec

from trotline_protocol.jsonrpc import Json

Transport = Literal["stdio", "http", "sse", "websocket", "memory"]


class OAuthOptions(msgspec.Struct, frozen=True, kw_only=True):
    """Most servers need none of these."""

    client_id: str = ""
    client_secret: str = ""
    client_metadata_url: str = ""
    scopes: tuple[str, ...] = ()
    redirect_uri: str = ""
    grant: str = "authorization_code"
    auth_method: str = ""
    private_key: str = ""
    algorithm: str = ""
    key_id: str = ""
    issuer: str = ""
    metadata_url: str = ""
    authorization_url: str = ""
    token_url: str = ""

    @property
    def unattended(self) -> bool:
        return self.grant == "client_credentials"


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    """Variables and `~` are already expanded."""

    name: str
    transport: Transport
    description: str = ""
    command: tuple[str, ...] = ()
    """The program and its arguments, for stdio."""
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    oauth: OAuthOptions | None = None
    """None if it has a token of its own, is not reached by HTTP, or turns OAuth off."""
    timeout: float | None = None
    """Seconds that a request may go without progress."""
    idle_timeout: float | None = None
    allow: tuple[str, ...] | None = None
    """Names or `*` patterns of the only tools that may be used."""
    deny: tuple[str, ...] = ()
    confirm: tuple[str, ...] = ()
    """Patterns of the tools that always need approval."""
    read_only_tools: tuple[str, ...] | None = None
    """Patterns of the only tools that count as read-only, whatever the server says."""
    secrets: tuple[str, ...] = ()
    """Values that may be secret, and are hidden in errors."""
    credentials: tuple[str, ...] = ()
    """Those of them that plainly are, and are hidden even in results."""
    file: str = ""
    """The server file that it came from."""
    adopted: bool = False
    """Whether `config --adopt` moved it there from a client's file."""
    shared: bool = False
    """Whether all owners use one instance of it, and one login."""
    roots: bool | None = None
    """Whether it gets the client's roots. By default it does, unless its command names its folders."""
    identity: str = ""
    configuration: str = ""
    """The gateway fills these in with digests of what it is, and of all that its entry gives it."""
    owner: str = ""
    """The owner whose instance this is. It is empty for the user at this machine, and where it is shared."""

    def terminal_command(self, verb: str) -> str:
        """What the user must type. Their shell does not know which file their client gave us."""
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        flags = ["--servers", self.file] * bool(self.file) + ["--owner", self.owner] * bool(self.owner)
        return join(["trotline", verb, self.name, *flags])

    def permits(self, tool: str) -> bool:
        return not _restricts(tool, self.deny) and (self.allow is None or _among(tool, self.allow))

    def must_confirm(self, tool: str) -> bool:
        return bool(self.confirm) and _restricts(tool, self.confirm)

    def with_hints(self, tool: Json) -> Json:
        if self.read_only_tools is None:
            return tool
        hints = given if isinstance(given := tool.get("annotations"), dict) else {}
        is_read_only = _among(tool["name"], self.read_only_tools)
        ours = {"readOnlyHint": is_read_only} | ({"destructiveHint": False} if is_read_only else {})
        return tool | {"annotations": hints | ours}

    def unmatched(self, tools: list[str]) -> list[str]:
        """A misspelt name denies nothing, or allows nothing, so each gets a sentence."""
        problems = []
        for key in ("allow", "deny", "confirm", "read_only_tools"):
            patterns = getattr(self, key) or ()
            matches = _restricts if key in ("deny", "confirm") else _among
            for pattern in patterns:
                # A name that was given with its server's prefix is listed without it as well.
                prefixed = any(pattern.endswith((f"__{other}", f"::{other}")) for other in patterns)
                if not prefixed and not any(matches(tool, (pattern,)) for tool in tools):
                    by_lower = {tool.lower(): tool for tool in tools}
                    hint = "".join(
                        f" Did you mean {by_lower[each]!r}?"
                        for each in get_close_matches(pattern.lower(), by_lower, 1)
                    )
                    problems.append(
                        f"{pattern!r} in the {key} list of {self.name} matches none of its tools.{hint}"
                    )
        return problems

    def redact(self, text: str) -> str:
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = text.replace(secret, "[key]")
        return text


def _among(tool: str, patterns: tuple[str, ...]) -> bool:
    return any(tool == pattern or fnmatchcase(tool, pattern) for pattern in patterns)


def _restricts(tool: str, patterns: tuple[str, ...]) -> bool:
    """A slip of letter case must not leave a tool open."""
    return _among(tool.casefold(), tuple(map(str.casefold, patterns)))


class ServerFile(msgspec.Struct, frozen=True):
    entries: tuple[Entry, ...] = ()
    problems: dict[str, str] = {}
    """Why an entry cannot be used, by its name. Entries that are turned off are simply absent."""
    with_builtins: bool = True
