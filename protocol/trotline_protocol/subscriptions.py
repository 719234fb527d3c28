"""How a client asks for change notices: by `resources/subscribe`, or by `subscriptions/listen`."""

from contextlib import suppress

import msgspec
import trio

from trotline_actors.failure import Failure
from trotline_actors.tasks import open_plain_nursery
from trotline_protocol.call import Call, Request
from trotline_protocol.changes import LISTS, Changes, Listener
from trotline_protocol.jsonrpc import Json, RpcError, encode_notification
from trotline_protocol.methods import ResourceParams, parse_params
from trotline_protocol.revisions import SUBSCRIPTION_KEY
from trotline_protocol.service import Service

LISTEN = "subscriptions/listen"
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
SUBSCRIBE, UNSUBSCRIBE = "resources/subscribe", "resources/unsubscribe"


class _Filter(msgspec.Struct, rename="camel"):
    tools_list_changed: bool = False
    prompts_list_changed: bool = False
    resources_list_changed: bool = False
    resource_subscriptions: list[str] = []


class _Listen(msgspec.Struct):
    notifications: _Filter


def note_interest(request: Request, listener: Listener) -> None:
    """This is done as a request arrives, since requests' tasks start in any order."""
    uri = parse_params(request.params, ResourceParams).uri
    if request.method == SUBSCRIBE:
        listener.watch(uri)
    else:
        listener.uris.discard(uri)


async def set_subscription(request: Request, service: Service, listener: Listener) -> Json:
    if request.method == SUBSCRIBE:
        await _subscribe(parse_params(request.params, ResourceParams).uri, service, listener)
    return {}


async def listen(call: Call, service: Service, changes: Changes) -> Json:
    """Runs until it is cancelled."""
    wanted = parse_params(call.request.params, _Listen).notifications
    lists = tuple(kind for kind in LISTS if getattr(wanted, f"{kind}_list_changed"))
    meta, uris = {SUBSCRIPTION_KEY: call.request.id}, [*dict.fromkeys(wanted.resource_subscriptions[:1000])]
    async with open_plain_nursery() as nursery:
        listener = Listener(call.outlet, nursery, lists, call.request.principal, meta)
        listener.roles, listener.uris = call.request.roles, set(uris)
        # It must count as a subscriber while a slow one is set up, but the acknowledgement comes first.
        listener.hold()
        changes.add(listener)
        try:
            for uri in uris:
                with suppress(Failure, RpcError):  # The acknowledgement leaves out what is not honoured.
                    await _subscribe(uri, service, listener)
            honoured: Json = {f"{kind}ListChanged": True for kind in lists}
            if listener.uris:
                honoured["resourceSubscriptions"] = [uri for uri in uris if uri in listener.uris]
            params = {"_meta": meta, "notifications": honoured}
            await call.outlet.relay(encode_notification(ACKNOWLEDGED, params))
            listener.release()
            await trio.sleep_forever()
        finally:
            changes.remove(listener)
    raise AssertionError("unreachable")


async def _subscribe(uri: str, service: Service, listener: Listener) -> None:
    try:
        await service.subscribe(uri)
    except BaseException:
        listener.uris.discard(uri)
        raise
