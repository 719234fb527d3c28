from contextlib import asynccontextmanager

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from trotline_actors.actor import Actor, Message, Policy, handles
from trotline_actors.failure import Busy, Crashed, Failure, Timeout, Unavailable
from trotline_actors.progress import progress_sink, report_progress
from trotline_actors.supervisor import open_supervisor
from trotline_actors.tasks import fan_out


class Nap(Message[float], frozen=True):
    seconds: float
    together: bool = False

    @property
    def shared(self):
        return self.together


class Raise(Message[None], frozen=True):
    error: Exception


class Sleeper(Actor):
    def __init__(self, events, name="sleeper"):
        self.events, self.name = events, name

    @asynccontextmanager
    async def running(self):
        self.events.append(f"start {self.name}")
        try:
            yield
        finally:
            self.events.append(f"stop {self.name}")

    @handles(Nap)
    async def nap(self, message):
        self.events.append("nap")
        deadline = trio.current_effective_deadline()
        try:
            await trio.sleep(message.seconds)
        except trio.Cancelled:
            self.events.append("woken")
            raise
        report_progress("rested")
        return deadline

    @handles(Raise)
    async def fail(self, message):
        await trio.sleep(1)
        raise message.error


@asynccontextmanager
async def sleeper(**policy):
    events = []
    async with open_supervisor() as supervisor:
        yield supervisor.spawn("sleeper", lambda: Sleeper(events), Policy(**policy)), events


async def outcomes(ref, *messages):
    """What became of asks that were made at once, in this order."""
    found = [None] * len(messages)

    async def ask(index):
        try:
            await ref.ask(messages[index])
        except Failure as failure:
            found[index] = type(failure)

    async with trio.open_nursery() as nursery:
        for index in range(len(messages)):
            nursery.start_soon(ask, index)
            await wait_all_tasks_blocked()
    return found


async def test_a_full_mailbox_answers_busy_at_once(autojump_clock):
    async with sleeper(workers=2, mailbox=1) as (ref, _):
        assert await outcomes(ref, *[Nap(1)] * 4) == [None, None, None, Busy]
        assert trio.current_time() == 2
        counts = ref.snapshot().counts
        assert (counts.replied, counts.refused) == (3, 1)


async def test_abandoned_asks_take_no_room_and_never_run(autojump_clock):
    async with sleeper(mailbox=1) as (ref, events), trio.open_nursery() as nursery:
        nursery.start_soon(ref.ask, Nap(20))
        await wait_all_tasks_blocked()
        for _ in range(10):
            with trio.move_on_after(1):
                await ref.ask(Nap(0))
        await ref.ask(Nap(0))
        assert events.count("nap") == 2


async def test_live_asks_keep_their_order_among_abandoned_ones(autojump_clock):
    answered = []

    async def ask(number):
        await ref.ask(Nap(1))
        answered.append(number)

    async with sleeper(mailbox=3) as (ref, _), trio.open_nursery() as nursery:
        nursery.start_soon(ref.ask, Nap(20))
        for number in range(3):
            await wait_all_tasks_blocked()
            for _ in range(5):
                with trio.move_on_after(1):
                    await ref.ask(Nap(0))
            nursery.start_soon(ask, number)
    assert answered == [0, 1, 2]


async def test_a_told_message_is_handled_though_its_sender_is_cancelled(autojump_clock):
    async with sleeper(mailbox=0) as (ref, events):
        with trio.CancelScope() as scope:
            scope.cancel()
            ref.tell(Nap(1))
            await trio.sleep_forever()
        with pytest.raises(Busy):
            ref.tell(Nap(1))
        await trio.sleep(2)
        assert (events, ref.idle) == (["start sleeper", "nap"], True)


async def test_cancelling_the_caller_cancels_the_handler(autojump_clock):
    async with sleeper() as (ref, events):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(ref.ask, Nap(10))
            await wait_all_tasks_blocked()
            nursery.cancel_scope.cancel()
        await wait_all_tasks_blocked()
        assert events[-1] == "woken"
        assert (trio.current_time(), ref.snapshot().in_flight) == (0, 0)


async def test_the_deadline_and_the_progress_sink_travel_with_the_message(autojump_clock):
    reports = []
    progress_sink.set(reports.append)
    async with sleeper() as (ref, _):
        with trio.move_on_at(7):
            assert await ref.ask(Nap(1)) == 7
        with pytest.raises(Timeout, match="sleeper did not answer within 2 s"):
            await ref.ask(Nap(5), timeout=2)
    assert [report.message for report in reports] == ["rested"]


async def test_an_expected_failure_is_a_reply_not_a_crash(autojump_clock):
    async with sleeper() as (ref, events):
        assert await outcomes(ref, Raise(Busy("later")), Nap(0)) == [Busy, None]
        assert events.count("start sleeper") == 1


async def test_a_crash_fails_asks_in_flight_and_keeps_the_mailbox(autojump_clock):
    async with sleeper(workers=2, backoff=3) as (ref, events):
        assert await outcomes(ref, Nap(10), Raise(KeyError("secret")), Nap(0)) == [Crashed, Crashed, None]
        assert events == ["start sleeper", "nap", "woken", "stop sleeper", "start sleeper", "nap"]
        assert trio.current_time() == 1 + 3
        assert ref.snapshot().last_crash == "KeyError"


async def test_past_the_restart_limit_it_is_unavailable_until_a_probe_succeeds(autojump_clock):
    crash = Raise(KeyError())
    async with sleeper(max_restarts=2, backoff=1, probe_after=100) as (ref, _):
        assert await outcomes(ref, crash, crash, crash, Nap(0)) == [Crashed, Crashed, Crashed, Unavailable]
        assert trio.current_time() == 3 + (1 + 2)
        assert await outcomes(ref, Nap(0)) == [Unavailable]
        await trio.sleep(101)
        assert await outcomes(ref, crash, Nap(0)) == [Crashed, Unavailable]
        await trio.sleep(101)
        assert await outcomes(ref, Nap(0), crash, Nap(0)) == [None, Crashed, None]


async def test_an_actor_that_cannot_start_fails_its_asks_at_once(autojump_clock):
    def broken():
        raise Unavailable("no browser")

    async with open_supervisor() as supervisor:
        with pytest.raises(Unavailable, match="no browser"):
            await supervisor.spawn("broken", broken, Policy()).ask(Nap(0))
        assert trio.current_time() == 0


async def test_shared_work_outlives_its_first_waiter_but_not_its_last(autojump_clock):
    async with sleeper(workers=4) as (ref, events):

        async def wait(seconds, nap):
            with trio.move_on_after(seconds):
                await ref.ask(Nap(nap, together=True))
                events.append("answered")

        for nap, expected in ((5, ["nap", "answered"]), (20, ["nap", "woken"])):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(wait, 1, nap)
                await wait_all_tasks_blocked()
                events[:] = events[-1:]
                nursery.start_soon(wait, 10, nap)
            await wait_all_tasks_blocked()
            assert events == expected


async def test_an_idle_actor_stops_and_starts_again_on_need(autojump_clock):
    async with sleeper(idle_after=5) as (ref, events):
        assert events == []
        await ref.ask(Nap(12))
        await trio.sleep(4)
        assert ref.snapshot().state == "running"
        await trio.sleep(2)
        assert ref.snapshot().state == "dormant"
        await ref.ask(Nap(0))
        assert events.count("start sleeper") == 2


async def test_a_family_is_capped_and_its_idle_members_make_way(autojump_clock):
    events = []
    async with open_supervisor() as supervisor:
        family = supervisor.spawn_family("host", lambda key: Sleeper(events, key), Policy(), limit=2)
        results = await fan_out(lambda key: family.ask(key, Nap(1)), "abc", limit=3)
        assert sum(isinstance(result, Busy) for result in results) == 1
        await family.ask("d", Nap(1))
        assert sum(event.startswith("stop") for event in events) == 1
        assert family.snapshot().counts.replied == 3


async def test_actors_stop_in_reverse_order_even_when_cancelled_and_within_their_limit(autojump_clock):
    class Stubborn(Sleeper):
        @asynccontextmanager
        async def running(self):
            yield
            await trio.sleep_forever()

    events = []
    with trio.CancelScope() as scope:
        async with open_supervisor() as supervisor:
            for name, kind in (("first", Sleeper), ("stubborn", Stubborn), ("last", Sleeper)):
                ref = supervisor.spawn(name, lambda k=kind, n=name: k(events, n), Policy(stop_timeout=2))
                await ref.ask(Nap(0))
            scope.cancel()
    assert events[-2:] == ["stop last", "stop first"]
    assert trio.current_time() == 2
    with pytest.raises(Unavailable, match="stopped"):
        await ref.ask(Nap(0))


class Relay(Actor):
    def __init__(self, onward):
        self.onward = onward

    @handles(Nap)
    async def nap(self, message):
        return await self.onward.ask(Nap(message.seconds))


@pytest.mark.parametrize(("patience", "outcome"), [(20, None), (2, Timeout)])
async def test_joining_shared_work_extends_the_asks_that_it_has_made(patience, outcome, autojump_clock):
    found, start = [], trio.current_time()

    async def ask(delay, timeout):
        await trio.sleep(delay)
        try:
            await top.ask(Nap(5, together=True), timeout=timeout)
            found.append(None)
        except Timeout:
            found.append(Timeout)

    async with open_supervisor() as supervisor:
        bottom = supervisor.spawn("bottom", lambda: Sleeper([]), Policy())
        middle = supervisor.spawn("middle", lambda: Relay(bottom), Policy())
        top = supervisor.spawn("top", lambda: Relay(middle), Policy())
        async with trio.open_nursery() as nursery:
            nursery.start_soon(ask, 0, 1)
            nursery.start_soon(ask, 0.5, patience)
    assert found == [Timeout, outcome]
    assert trio.current_time() - start == min(5, 0.5 + patience)


async def test_an_interrupt_inside_a_handler_does_not_wedge_the_supervisor(autojump_clock):
    with pytest.RaisesGroup(KeyboardInterrupt, flatten_subgroups=True, allow_unwrapped=True):
        async with sleeper() as (ref, _):
            await ref.ask(Raise(KeyboardInterrupt()))


@pytest.mark.parametrize("starts", [True, False])
async def test_each_ask_gives_up_at_its_own_time_whether_or_not_it_has_a_worker(starts, autojump_clock):
    class Hung(Sleeper):
        @asynccontextmanager
        async def running(self):
            yield await trio.sleep_forever()

    async def ask(timeout, together):
        with pytest.raises(Timeout):
            await ref.ask(Nap(100, together), timeout=timeout)
        waited.append(trio.current_time())

    waited = []
    async with open_supervisor() as supervisor, trio.open_nursery() as nursery:
        ref = supervisor.spawn("sleeper", lambda: (Sleeper if starts else Hung)([]), Policy())
        for timeout, together in [(9, False), (2, True), (2, True), (5, True), (1, False)]:
            nursery.start_soon(ask, timeout, together)
            await wait_all_tasks_blocked()
    assert waited == [1, 2, 2, 5, 9]
