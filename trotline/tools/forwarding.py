"""Sends a call to a child's tool, and adds what the agent should know to its result."""

from functools import partial

from trotline.dispatch.call import Caller, Target, ToolCall
from trotline.gateway.child import Child
from trotline.gateway.gateway import Gateway, Offer
from trotline.gateway.oauth.needs_login import NeedsLogin
from trotline.gateway.resources import Resources
from trotline.tools.logins import Logins
from trotline_protocol.client.metadata import with_own_meta
from trotline_protocol.jsonrpc import Json, encode
from trotline_protocol.results import as_blocks, text_block

_HIDDEN = "[A secret of this server's is shown as [key]. Do not write that in place of the secret.]"
_RESTARTED = "[{} was stopped while it was idle, so it has lost any state from earlier calls.]"


def target_of(logins: Logins, gateway: Gateway, offer: Offer) -> Target:
    child = offer.child
    return Target(
        offer.name,
        offer.definition,
        partial(forward, logins, gateway, offer),
        server=child.name,
        external=not child.builtin,
        always_confirm=child.entry.must_confirm(offer.definition["name"]),
        identity=child.entry.identity,
        configuration=child.entry.configuration,
        item=offer.item,
    )


def with_meta(params: Json, child: Child, caller: Caller) -> Json:
    """A program's `_meta` is about the program, and would be wrong for each of the calls that it makes."""
    if not (caller.request and (meta := caller.request.request.meta)) or caller.in_program or child.builtin:
        return params
    return with_own_meta(params, meta)


async def forward(logins: Logins, gateway: Gateway, offer: Offer, call: ToolCall) -> Json:
    child, params = offer.child, {"name": offer.definition["name"], "arguments": call.arguments}
    params = with_meta(params, child, call.caller)
    schema = offer.definition["inputSchema"]
    redactions = child.redactions
    try:
        result = await child.request("tools/call", params, call.caller.request, schema, call.shrink)
    except NeedsLogin as refusal:
        again = partial(child.request, "tools/call", params, call.caller.request, schema, call.shrink)
        result = await logins.recover(call.caller, gateway, refusal, again)
    Resources(gateway).note_links(child, result)
    if not result.keys() & {"content", "structuredContent", "resultType", "task"}:
        # A client would reject it, so what the server did send becomes the text.
        members = {key: value for key, value in result.items() if key not in ("_meta", "isError")}
        result = {key: result[key] for key in result.keys() - members.keys()}
        result["content"] = [text_block(encode(members).decode())] if members else []
    if "content" not in result or call.caller.in_program:  # A note would become part of a program's value.
        return result
    notes = [_HIDDEN] * (child.redactions > redactions and b"[key]" in encode(result))
    if child.has_lost_state and child.entry.owner:
        child.has_lost_state = False
        notes.append(_RESTARTED.format(child.name))
    if notes and call.unlisted:  # A client that has seen the tool's schema insists on structured content.
        result = as_blocks(result)
    return result | {"content": [*result["content"], *map(text_block, notes)]} if notes else result
