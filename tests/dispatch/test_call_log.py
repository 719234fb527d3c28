"""The log loses no record to a cancellation, a locked file or a crash of its actor."""

import sqlite3
from contextlib import closing

import pytest
import trio

from tests.support.app import app
from tests.support.client import eventually
from trotline.dispatch import call_log
from trotline.dispatch.call import Caller, Target, ToolCall


def write(name, run):
    return ToolCall(Caller(), Target(name, {"name": name}, run), {})


async def done(call):
    return {"content": []}


async def logged():
    async with app() as services:
        return [(each.tool, each.outcome) for each in await services.call_log.newest(lambda each: True, 0)]


async def test_a_write_is_in_the_file_before_it_runs_and_its_end_survives_a_cancelled_server():
    async def hang(call):
        assert await logged() == [("wipe", "started")]
        scope.cancel()
        await trio.sleep_forever()

    with trio.CancelScope() as scope:
        async with app() as services:
            await services.dispatcher.run(write("wipe", hang))
    assert await logged() == [("wipe", "cancelled")]


async def test_records_wait_for_a_locked_file_and_are_then_written_once(home, caplog):
    async with app() as services:
        await services.dispatcher.run(write("first", done))
        await services.call_log.flush()
        with closing(sqlite3.connect(home / "calls.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            await services.dispatcher.run(write("second", done))
            await eventually(lambda: "locked" in caplog.text)
            await services.dispatcher.run(write("third", done))
    assert await logged() == [("first", "ok"), ("second", "ok"), ("third", "ok")]
    assert caplog.text.count("calls are not being logged") == 1


async def test_records_outlive_a_crash_of_the_actor():
    async with app() as services:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(call_log, "_insert", lambda *_: 1 / 0)
            await services.dispatcher.run(write("first", done))
        [actor] = [each for each in services.supervisor.snapshots() if each.name == "call log"]
        assert actor.counts.crashes == 1
    assert await logged() == [("first", "ok")]
