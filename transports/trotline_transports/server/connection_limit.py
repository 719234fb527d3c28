"""The cap on connections, and each token's share of it."""

from collections import Counter

from trotline_transports.server.access import Refusal
from trotline_transports.server.stream import ClientStream

_COME_BACK = {"retry-after": "1", "connection": "close"}
_SPARE = 64
"""Beyond the limit, this many at a time are read, to be told so or to show their token."""


class ConnectionLimit:
    """Where there are tokens, only connections that have shown one count, and the others make way."""

    def __init__(self, limit: int, tokens: int, *, open_ended: bool = False) -> None:
        """`open_ended` says that there may be any number of principals beside the `tokens`."""
        self.streams: set[ClientStream] = set()
        self._limit = limit
        self._has_tokens = open_ended
        self.share_among(tokens)
        self._open_ended = open_ended
        self._owners: dict[ClientStream, str] = {}
        self._counts: Counter[str] = Counter()
        self._anonymous: dict[ClientStream, None] = {}
        """Oldest first."""

    def share_among(self, tokens: int) -> None:
        self._tokens = tokens
        self._has_tokens |= tokens > 0

    def add(self, stream: ClientStream) -> bool:
        """False if there is no room even to refuse it."""
        if len(self.streams) >= self._limit + _SPARE:
            if not self._anonymous:
                return False
            self.remove(oldest := next(iter(self._anonymous)))
            oldest.abort()
        self.streams.add(stream)
        if self._has_tokens:
            self._anonymous[stream] = None
        return True

    def check(self, connections: int) -> None:
        if not self._has_tokens and connections > self._limit:
            raise _full()

    def claim(self, stream: ClientStream, principal: str) -> None:
        """The last quarter of the connections is kept for tokens that hold less than an equal share."""
        if stream not in self._anonymous:
            return
        if len(self._owners) >= self._limit:
            raise _full()
        # Where they cannot be listed, those that are here share with one that may come.
        sharers = max(self._tokens, len(self._counts)) + self._open_ended
        share = max(1, self._limit // max(sharers, 1))
        if len(self._owners) + 1 > self._limit * 3 / 4 and self._counts[principal] >= share:
            raise Refusal(503, "This token has its share of max_connections. Close some", _COME_BACK)
        del self._anonymous[stream]
        self._owners[stream] = principal
        self._counts[principal] += 1

    def release(self, stream: ClientStream) -> None:
        if stream in self._owners:
            principal = self._owners.pop(stream)
            self._counts[principal] -= 1
            if not self._counts[principal]:
                del self._counts[principal]

    def remove(self, stream: ClientStream) -> None:
        self.streams.discard(stream)
        self._anonymous.pop(stream, None)


def _full() -> Refusal:
    return Refusal(503, "The server has too many connections (max_connections)", _COME_BACK)
