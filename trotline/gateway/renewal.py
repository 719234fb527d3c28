"""Finds a server for each subscription whose own has been restarted, renamed or removed."""

from collections.abc import Callable

import trio

from trotline.gateway.gateway import Gateway
from trotline.gateway.resources import Resources
from trotline_protocol.changes import Changes, Listener

GatewayOf = Callable[[str, frozenset[str]], Gateway]
"""It gives what a principal with these roles may use."""


async def renew_subscriptions(changes: Changes, gateway_of: GatewayOf) -> None:
    while True:
        listeners = await changes.next_adrift()
        async with trio.open_nursery() as nursery:
            for listener in listeners:
                nursery.start_soon(_renew, listener, gateway_of)


async def _renew(listener: Listener, gateway_of: GatewayOf) -> None:
    """Each goes to the server of the same name, or else to the one that a read would reach."""
    for uri, (server, own_uri) in [*listener.adrift.items()]:
        resources = Resources(gateway_of(listener.principal, listener.roles))
        successor = resources.server_named(server)
        if found := (successor, own_uri) if successor else await resources.find(uri, may_guess=False):
            del listener.adrift[uri]
            await found[0].subscriptions.resume(found[1], uri)
        elif guess := await resources.find(uri):  # It stays adrift, since a better server may come.
            await guess[0].subscriptions.resume(guess[1], uri, is_guess=True)
