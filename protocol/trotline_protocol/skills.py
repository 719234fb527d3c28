"""The skills extension's names, and how a server declares it."""

from trotline_protocol.extensions import declared
from trotline_protocol.jsonrpc import Json

NAME = "io.modelcontextprotocol/skills"
DECLARED: Json = {NAME: {"directoryRead": True}}
LIST, GET, READ_DIRECTORY = METHODS = ("skills/list", "skills/get", "resources/directory/read")


def settings_in(capabilities: Json) -> Json | None:
    """It is None unless the server has declared the extension."""
    settings = declared(NAME, capabilities)
    return settings if isinstance(settings, dict) else None
