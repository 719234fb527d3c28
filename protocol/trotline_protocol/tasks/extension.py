"""The extension's names, and how a client declares it."""

from trotline_protocol.extensions import declared
from trotline_protocol.jsonrpc import Json, RpcError
from trotline_protocol.revisions import MISSING_CAPABILITY

NAME = "io.modelcontextprotocol/tasks"
CAPABILITY: Json = {"extensions": {NAME: {}}}
GET, UPDATE, CANCEL = METHODS = ("tasks/get", "tasks/update", "tasks/cancel")


def is_declared(capabilities: Json) -> bool:
    return declared(NAME, capabilities) is not None


def require(capabilities: Json) -> None:
    if not is_declared(capabilities):
        message = f"The client has not declared the extension {NAME}"
        raise RpcError(MISSING_CAPABILITY, message, {"requiredCapabilities": CAPABILITY})
