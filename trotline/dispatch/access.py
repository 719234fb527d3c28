"""The step that keeps each caller to what the rules allow."""

from collections.abc import Awaitable

from trotline.access.rights import Rights, current_rights
from trotline.access.rules import Rules
from trotline.dispatch.call import ToolCall
from trotline.dispatch.dispatcher import Proceed
from trotline.failures import NotAllowed
from trotline_protocol.jsonrpc import Json


class Forbidden(NotAllowed):
    """This is what the log gets. The caller of a tool is told only that there is no such tool."""


def keep_to_access(rules: Rules, proceed: Proceed, call: ToolCall) -> Awaitable[Json]:
    caller, item = call.caller, call.target.item
    if (rights := rules.of(caller.owner, caller.roles)) is rules.unlimited:
        return proceed(call)
    if item and not rights.permits(item):
        raise Forbidden("no access rule allows this", "Only the server's operator can change that")
    return _with_rights(rights, proceed, call)


async def _with_rights(rights: Rights, proceed: Proceed, call: ToolCall) -> Json:
    """Folders and sign-ins are looked up deep inside a tool, and by other actors."""
    with current_rights.set(rights):
        return await proceed(call)
