"""MCP Apps: how a client declares the extension, and what a tool's `_meta` says of its app."""

from trotline_protocol.extensions import declared
from trotline_protocol.jsonrpc import Json

NAME = "io.modelcontextprotocol/ui"
DECLARED: Json = {NAME: {"mimeTypes": ["text/html;profile=mcp-app"]}}
SCHEME = "ui://"

_FLAT_URI = "ui/resourceUri"
"""The extension has deprecated this key, but its SDK still writes it."""


def declared_in(capabilities: Json) -> Json:
    """This extension's entry among a client's, or nothing."""
    return {} if (settings := declared(NAME, capabilities)) is None else {NAME: settings}


def page_of(tool: Json) -> str:
    """The URI of the resource that shows the tool's results. It is empty if there is none."""
    uri = _ui(tool).get("resourceUri") or _meta(tool).get(_FLAT_URI)
    return uri if isinstance(uri, str) and uri.startswith(SCHEME) else ""


def is_for(audience: str, tool: Json) -> bool:
    """The audience is `model` or `app`. A tool is for both unless it says otherwise."""
    visibility = _ui(tool).get("visibility")
    return not isinstance(visibility, list) or audience in visibility


def with_page(tool: Json, uri: str) -> Json:
    flat = {_FLAT_URI: uri} if _FLAT_URI in _meta(tool) else {}
    return tool | {"_meta": _meta(tool) | flat | {"ui": _ui(tool) | {"resourceUri": uri}}}


def only_for_app(tool: Json) -> Json:
    return tool | {"_meta": _meta(tool) | {"ui": _ui(tool) | {"visibility": ["app"]}}}


def without_app(tool: Json) -> Json:
    meta = _meta(tool)
    kept = {key: value for key, value in meta.items() if key not in ("ui", _FLAT_URI)}
    if len(kept) == len(meta):
        return tool
    return tool | {"_meta": kept} if kept else {key: tool[key] for key in tool if key != "_meta"}


def _meta(tool: Json) -> Json:
    return meta if isinstance(meta := tool.get("_meta"), dict) else {}


def _ui(tool: Json) -> Json:
    return ui if isinstance(ui := _meta(tool).get("ui"), dict) else {}
