"""Where a client or a server declares an extension of MCP."""

from trotline_protocol.jsonrpc import Json


def declared(name: str, capabilities: Json) -> object:
    """Gives the extension's settings as they were sent, or None."""
    extensions = capabilities.get("extensions")
    return extensions.get(name) if isinstance(extensions, dict) else None
