"""This module reads one entry of a server file, in any client's spelling."""

import io
import re
from urllib.parse import urlsplit

from msgspec.structs import replace

from trotline.gateway.entry import Entry, Transport
from trotline.gateway.files.codex import forwarded_variables, headers_from_variables, prompted_tools
from trotline.gateway.files.commands import command_words, is_trotline
from trotline.gateway.files.fields import BadEntry, Fields, file_text, plain
from trotline.gateway.files.oauth import oauth_options
from trotline.gateway.files.secrets import find_credentials, find_secrets
from trotline.gateway.files.tool_lists import confirmed_tools, read_only_tools, tool_lists
from trotline.gateway.files.variables import Variables

LONGEST_TIMEOUT = 3600
"""A larger number is taken for milliseconds, which some clients count under the same key."""
URL_KEYS = ("url", "serverUrl", "httpUrl")
_TRANSPORTS: dict[str, Transport | None] = {
    "": None,
    "remote": None,
    "stdio": "stdio",
    "local": "stdio",
    "http": "http",
    "https": "http",
    "streamable": "http",
    "streamablehttp": "http",
    "httpstream": "http",
    "sse": "sse",
    "ws": "websocket",
    "wss": "websocket",
    "websocket": "websocket",
}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def read_entry(name: str, table: object, variables: Variables) -> Entry | None:
    """The result is None for an entry that is turned off, or that is Trotline itself."""
    fields = Fields(table, "the entry")
    if fields.switch("disabled", False) or not fields.switch("enabled", True):
        return None
    if isinstance(nested := fields.get("transport"), dict):
        fields = Fields({**fields.given, "transport": None, **nested}, "transport")
    words, url = command_words(fields, variables), fields.text(*URL_KEYS)
    if is_trotline(words) or (name == "builtin-only" and not words and not url):
        return None
    if fields.switch("sandboxEnabled", False):
        raise BadEntry("Trotline has no sandbox to run it in; remove sandboxEnabled to run it without one")
    transport = _stated_transport(fields)
    if words and url and not transport:
        raise BadEntry("it has both command and url; keep one, or give type")
    if not words and not url:
        raise BadEntry("it has neither command nor url")
    variables.own = env = _environment(fields, variables)
    if transport == "stdio" or (words and not transport):
        command = tuple(map(variables.expand, words))
        if not command or not command[0]:
            raise BadEntry("its type is stdio, but it has no command")
        if is_trotline(command):
            return None
        cwd = fields.text("cwd")
        entry = Entry(name=name, transport="stdio", command=command, env=env, cwd=cwd and variables.path(cwd))
    else:
        url = variables.substitute(url).strip()
        transport = _remote_transport(url, transport or ("http" if fields.get("httpUrl") else None))
        entry = Entry(name=name, transport=transport, url=url, headers=_headers(fields, variables))
        entry = replace(entry, oauth=oauth_options(entry, fields, variables))
    allow, deny = tool_lists(name, fields)
    return replace(
        entry,
        description=fields.text("description"),
        timeout=_timeout(fields, variables),
        idle_timeout=fields.seconds("idle_timeout"),
        allow=allow,
        deny=deny,
        confirm=confirmed_tools(name, fields) + prompted_tools(fields),
        read_only_tools=read_only_tools(name, fields),
        shared=fields.switch("shared", False),
        roots=None if fields.get("roots") is None else fields.switch("roots", True),
        secrets=find_secrets(entry, variables.used),
        credentials=find_credentials(entry, variables.used),
    )


def _timeout(fields: Fields, variables: Variables) -> float | None:
    if variables.dialect != "opencode":
        return fields.seconds("tool_timeout_sec") or fields.seconds(
            "timeout", milliseconds_above=LONGEST_TIMEOUT
        )
    if isinstance(stages := fields.get("timeout"), dict):
        return Fields(stages, "timeout").seconds("request", milliseconds_above=0)
    return fields.seconds("timeout", milliseconds_above=0)


def _stated_transport(fields: Fields) -> Transport | None:
    spellings = {plain(fields.text(key)) for key in ("type", "transport", "transportType")}
    if not spellings <= _TRANSPORTS.keys():
        raise BadEntry("type must be stdio, http, sse or websocket")
    stated = {_TRANSPORTS[each] for each in spellings} - {None}
    if len(stated) > 1:
        raise BadEntry("type and transport differ; keep one of them")
    return next(iter(stated), None)


def _remote_transport(url: str, stated: Transport | None) -> Transport:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https", "ws", "wss") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable():
        raise BadEntry("url must be a whole address that begins with http://, https://, ws:// or wss://")
    if parts.scheme.startswith("ws"):
        return "websocket"
    if stated == "websocket":
        raise BadEntry("the url of a WebSocket must begin with ws:// or wss://")
    return stated or ("sse" if parts.path.rstrip("/").endswith("/sse") else "http")


def _headers(fields: Fields, variables: Variables) -> dict[str, str]:
    options = Fields(fields.get("requestOptions") or {}, "requestOptions")
    given = options.pairs("headers", ":") | fields.pairs("http_headers", ":") | fields.pairs("headers", ":")
    headers = {name: variables.substitute(value).strip() for name, value in given.items()}
    for name, value in headers_from_variables(fields, variables).items():
        headers = {key: each for key, each in headers.items() if key.lower() != name.lower()} | {name: value}
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise BadEntry(f"the header {name} holds a line break, or a character that is not ASCII")
    return headers


def _environment(fields: Fields, variables: Variables) -> dict[str, str]:
    env = variables.own = _env_file(variables.path(file)) if (file := fields.text("envFile")) else {}
    given = fields.pairs("environment", "=") if isinstance(fields.get("environment"), dict) else {}
    given |= fields.pairs("env", "=")
    return (
        forwarded_variables(fields, variables)
        | env
        | {name: variables.expand(value) for name, value in given.items()}
    )


def _env_file(path: str) -> dict[str, str]:
    from dotenv.parser import parse_stream

    lines = list(parse_stream(io.StringIO(file_text(path, "envFile"))))
    for line in lines:
        if line.error or "\0" in line.original.string:
            raise BadEntry(f"the envFile {path} is not NAME=value at line {line.original.line}")
    return {line.key: line.value for line in lines if line.key and line.value is not None}
