"""Finds a server for each subscription whose own has been restarted, renamed or removed."""

from collections.abc import Callable

import trio

from trotline.gateway.gateway import Gateway
from trotline.gateway.resources import Resources
from trotline_protocol.changes import Changes, Listener

GatewayOf = Callable[[str, frozenset[str]], Gateway]
"""It gives what a principal with these roles may use."""


async def renew_subscriptions(changes: Changes, gateway_of: GatewayOf) -> None:
    """Each goes to the server that a read of its URI would reach now, or waits until there is one."""

    async def renew(listener: Listener) -> None:
        for uri in [*listener.adrift]:
            if found := await Resources(gateway_of(listener.principal, listener.roles)).find(uri):
                listener.adrift.discard(uri)
                found[0].subscriptions.resume(found[1], uri)

    while True:
        listeners = await changes.next_adrift()
        async with trio.open_nursery() as nursery:
            for listener in listeners:
                nursery.start_soon(renew, listener)
