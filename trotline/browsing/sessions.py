"""Each owner's sessions: which there are, how many there may be, and what became of those that are gone."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

import trio

from trotline.browser.pipe import Disconnected
from trotline.browsing.reporting import Shown, View
from trotline.browsing.session import HANG_SECONDS, Act, Outcome
from trotline.browsing.state import Progress, Record, Using
from trotline.browsing.steps import Step
from trotline.failures import Busy, Failure, InvalidArgument, Unavailable
from trotline.fetch.urls import Url
from trotline_actors.family import Family

_MOST_RECORDS = 1000
_LOOKING_SECONDS = HANG_SECONDS + 10


class Key(NamedTuple):
    owner: str
    name: str
    connection: str
    """Only a session with no name belongs to one."""

    def __str__(self) -> str:
        return "of a caller"  # This goes into logs and errors, where no owner's name belongs.


class Visit(NamedTuple):
    url: Url | None
    steps: Sequence[Step]
    view: View
    seconds: float
    approve: Callable[[str, Sequence[Step]], Awaitable[None]]
    """It raises unless the person allows steps on that site."""


class Result(NamedTuple):
    shown: Shown | None
    failure: Failure | None
    progress: Progress


class Sessions:
    def __init__(
        self, using: Using, actors: Family[Key], records: dict[Key, Record], most: int, most_each: int
    ) -> None:
        """`records` is kept in order of use."""
        self._using, self._actors, self._records = using, actors, records
        self._most, self._most_each = most, most_each

    async def visit(self, key: Key, visit: Visit) -> Result:
        await self._using.browser.require()
        await self._end_if_signed_out(key)
        record, lost = self._admit(key, has_url=bool(visit.url))
        record.calls += 1
        progress = Progress()
        try:
            shown, failure, _ = await self._act(key, visit, progress)
        except Failure as ended:
            shown, failure = None, ended
            if isinstance(ended, Disconnected):  # Its actor has yet to hear of it.
                record.is_open = False
            if progress.has_opened and not record.is_open:
                failure, record.lost = _lost(record.lost or ended.cause), ""
        finally:
            record.calls -= 1
            if not record.is_living and self._records.get(key) is record:
                self._end(key, record.lost)
        if record.is_open:  # It may have stopped for idleness just as the call came.
            lost, record.lost = lost or record.lost, ""
        if lost and shown:
            shown.lines.insert(0, f"The earlier page and its cookies were lost, since {lost}.")
        return Result(shown, failure, progress)

    def revoke(self, owner: str) -> None:
        """A page must not go on running, or be signed in, for a token that has gone."""
        for key in [key for key, each in self._records.items() if key.owner == owner and each.is_living]:
            self._end(key, "the token that opened it was withdrawn")

    def _admit(self, key: Key, *, has_url: bool) -> tuple[Record, str]:
        """Gives the session's record, and why its last page was lost if nobody has been told."""
        record = self._records.get(key, Record(key.owner))
        lost, record.lost = record.lost, ""
        if not record.is_living:
            if not has_url:
                raise (
                    _lost(f"{lost}. No step ran") if lost else InvalidArgument("no page is open", "Pass url")
                )
            self._make_room(key.owner)
        record = self._records[key] = self._records.pop(key, record)
        return record, lost

    async def _act(self, key: Key, visit: Visit, progress: Progress) -> Outcome:
        """The time that a person takes to answer does not count, and nothing is done twice."""
        approved, seconds = frozenset[str](), visit.seconds
        while True:
            began = trio.current_time()
            deadline = min(began + seconds, max(trio.current_effective_deadline() - 5, began + 1))
            act = Act(visit.url, visit.steps, visit.view, approved, deadline, progress)
            outcome = await self._actors.ask(key, act, timeout=seconds + _LOOKING_SECONDS)
            if not outcome.unapproved:
                return outcome
            seconds = max(seconds - (trio.current_time() - began), 1)
            await visit.approve(outcome.unapproved, visit.steps[progress.done :])
            approved |= {outcome.unapproved}

    async def _end_if_signed_out(self, key: Key) -> None:
        """The browser has its own copy of a sign-in, which must not outlast `trotline logout`."""
        for ticket in [*record.tickets] if (record := self._records.get(key)) else ():
            if not await self._using.sign_ins.is_current(ticket):
                self._end(key, f"the sign-in to {ticket.origin} was ended or replaced")

    def _make_room(self, owner: str) -> None:
        """An owner's new session may take the place of its own oldest, but never of another owner's."""
        for key in [key for key, each in self._records.items() if not each.is_living]:
            if key in self._actors:
                self._end(key, self._records[key].lost)
            if len(self._records) > _MOST_RECORDS:
                del self._records[key]
        living = [key for key, each in self._records.items() if each.is_living]
        own = [key for key in living if key.owner == owner]
        if len(living) >= self._most or len(own) >= self._most_each:
            if not (idle := [key for key in own if not self._records[key].calls]):
                raise Busy(
                    "the browser has no room for another session",
                    "Try again later, or raise browser_sessions",
                )
            self._end(idle[0], "a newer session took its place")

    def _end(self, key: Key, reason: str) -> None:
        """The actor that is stopping keeps the old record, so that it cannot touch its successor's."""
        self._actors.retire(key)
        self._records[key] = Record(key.owner, self._records[key].next_ref, lost=reason)


def _lost(reason: str) -> Unavailable:
    return Unavailable(f"the page was lost, since {reason}", "Pass url to start again")
