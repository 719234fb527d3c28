"""The legacy sessions that outlive an HTTP request. Each belongs to the token that opened it."""

import secrets
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import trio

from trotline_protocol.outlet import Outbox
from trotline_protocol.session import Session
from trotline_transports.server.access import Refusal


@dataclass
class StoredSession:
    session: Session
    standing: Outbox
    """Frames for the session's own event stream."""
    route: str
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    last_used: float = field(default_factory=trio.current_time)
    stream: trio.CancelScope | None = None

    @property
    def idle(self) -> bool:
        return self.session.idle and self.stream is None


class Sessions:
    def __init__(self, limit: int, total: int, idle_after: float) -> None:
        """`limit` is for each principal, and `total` for all together."""
        self._limit = limit
        self.total = total
        self._idle_after = idle_after
        self._stored: dict[str, StoredSession] = {}
        self._counts: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._stored)

    def add(self, stored: StoredSession) -> None:
        """At a limit, the idle session that was used longest ago makes way.

        It is the token's own or, at the limit for all, one of the token that has the most.
        """
        principal = stored.session.principal
        at_own_limit = self._counts[principal] >= self._limit
        if at_own_limit or len(self._stored) >= self.total:
            owner = principal if at_own_limit else self._counts.most_common(1)[0][0]
            idle = (each for each in self._stored.values() if each.session.principal == owner and each.idle)
            if not (oldest := next(idle, None)):
                stored.session.close()
                raise Refusal(
                    503, "Too many sessions are open (max_sessions). Close one", {"retry-after": "5"}
                )
            self.end(oldest)
        self._stored[stored.id] = stored
        self._counts[principal] += 1

    def find(self, session_id: str, principal: str, route: str) -> StoredSession:
        stored = self._stored.get(session_id)
        if not stored or (stored.session.principal, stored.route) != (principal, route):
            raise Refusal(404, "There is no such session. It may have expired: initialize again")
        self._stored[session_id] = self._stored.pop(session_id)  # the dictionary stays in order of use
        stored.last_used = trio.current_time()
        return stored

    def end(self, stored: StoredSession) -> None:
        if self._stored.pop(stored.id, None):
            principal = stored.session.principal
            self._counts[principal] -= 1
            if not self._counts[principal]:
                del self._counts[principal]
            stored.session.close()
            stored.standing.close()

    def end_all_of(self, principals: Collection[str]) -> None:
        for stored in [each for each in self._stored.values() if each.session.principal in principals]:
            self.end(stored)

    def abort_all(self) -> None:
        for stored in self._stored.values():
            stored.session.abort()
            stored.standing.close()

    async def expire_idle(self) -> None:
        while True:
            await trio.sleep(min(self._idle_after / 2, 30))
            now = trio.current_time()
            for stored in list(self._stored.values()):
                if not stored.idle:
                    stored.last_used = now
                elif now - stored.last_used > self._idle_after:
                    self.end(stored)
