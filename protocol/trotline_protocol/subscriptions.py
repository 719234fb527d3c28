"""How a client asks for change notices: by `resources/subscribe`, or by `subscriptions/listen`."""

import msgspec
import trio

from trotline_actors.failure import Failure
from trotline_protocol.call import Call
from trotline_protocol.changes import LISTS, Changes, Listener
from trotline_protocol.jsonrpc import Json, RpcError, encode_notification
from trotline_protocol.methods import ResourceParams, parse_params
from trotline_protocol.revisions import SUBSCRIPTION_KEY
from trotline_protocol.service import Service

LISTEN = "subscriptions/listen"


class _Filter(msgspec.Struct, rename="camel"):
    tools_list_changed: bool = False
    prompts_list_changed: bool = False
    resources_list_changed: bool = False
    resource_subscriptions: list[str] = []


class _Listen(msgspec.Struct):
    notifications: _Filter


async def set_subscription(call: Call, service: Service, listener: Listener) -> Json:
    uri = parse_params(call.request.params, ResourceParams).uri
    if call.request.method == "resources/unsubscribe":
        listener.uris.discard(uri)
        return {}
    listener.watch(uri)
    try:
        await service.subscribe(uri)
    except BaseException:
        listener.uris.discard(uri)
        raise
    return {}


async def listen(call: Call, service: Service, changes: Changes) -> Json:
    """Runs until it is cancelled."""
    wanted = parse_params(call.request.params, _Listen).notifications
    lists = tuple(kind for kind in LISTS if getattr(wanted, f"{kind}_list_changed"))
    meta = {SUBSCRIPTION_KEY: call.request.id}
    uris = []
    for uri in dict.fromkeys(wanted.resource_subscriptions[:1000]):
        try:
            await service.subscribe(uri)
        except (Failure, RpcError):
            continue  # the acknowledgement leaves out what is not honoured
        uris.append(uri)
    honoured: Json = {f"{kind}ListChanged": True for kind in lists} | (
        {"resourceSubscriptions": uris} if uris else {}
    )
    acknowledgement = {"_meta": meta, "notifications": honoured}
    await call.outlet.relay(encode_notification("notifications/subscriptions/acknowledged", acknowledgement))
    async with trio.open_nursery() as nursery:
        listener = Listener(call.outlet, nursery, lists, call.request.principal, meta)
        listener.uris.update(uris)
        changes.add(listener)
        try:
            await trio.sleep_forever()
        finally:
            changes.remove(listener)
    raise AssertionError("unreachable")
