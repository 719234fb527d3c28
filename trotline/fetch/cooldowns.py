"""The origins that have asked us to wait, whether they told a fetcher or the browser."""

import trio

from trotline.failures import Blocked, HttpError
from trotline.fetch.messages import Response
from trotline.fetch.urls import Origin

_LONGEST_WAIT = 5.0
"""A `Retry-After` up to this long is waited out. A longer one is reported."""
_LONGEST_COOLDOWN = 3600.0


class Cooldowns:
    def __init__(self, most: int) -> None:
        self._most = most
        self._until: dict[Origin, tuple[float, int]] = {}
        """Each has the time at which it may be asked again, and the status with which it told us to wait."""

    def note(self, origin: Origin, response: Response) -> bool:
        """Says whether the response asks us to wait."""
        if (seconds := response.retry_after() if response.status in (429, 503) else None) is None:
            return False
        self._until[origin] = (trio.current_time() + min(seconds, _LONGEST_COOLDOWN), response.status)
        if len(self._until) > self._most:
            del self._until[min(self._until, key=self._until.__getitem__)]
        return True

    async def wait_for(self, origin: Origin) -> None:
        until, status = self._until.get(origin, (0.0, 0))
        if (wait := until - trio.current_time()) <= 0:
            return
        if wait > _LONGEST_WAIT or until >= trio.current_effective_deadline():
            kind = Blocked if status == 429 else HttpError
            raise kind(f"{origin} answered HTTP {status} and asked us to wait", f"Try again in {wait:.0f} s")
        await trio.sleep_until(until)
