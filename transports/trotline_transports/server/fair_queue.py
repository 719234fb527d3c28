"""Shares the event loop among clients.

Trio runs every task that is ready before it looks for new input. So with hundreds of one client's requests
under way, each step of another's would wait for a step of them all.
"""

from weakref import WeakValueDictionary

import trio

_STARTS_PER_TICK = 2


class FairQueue:
    def __init__(self) -> None:
        self._gates: WeakValueDictionary[str, trio.Semaphore] = WeakValueDictionary()

    async def admit(self, client: str) -> None:
        """Return once this client may start another request. The cap on connections bounds the queue."""
        gate = self._gates.get(client)
        if gate is None:
            gate = self._gates[client] = trio.Semaphore(_STARTS_PER_TICK)
        async with gate:  # acquiring it takes one turn of the scheduler
            pass

    def waiting(self, client: str) -> int:
        return gate.statistics().tasks_waiting if (gate := self._gates.get(client)) else 0
