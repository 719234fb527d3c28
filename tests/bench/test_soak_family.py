"""The soak counts the same processes whenever it looks."""

import os
import subprocess
import sys

import psutil
import pytest
import trio

from bench.load.soak.family import CRASH_HANDLER, Family
from tests.browser.test_render import installed, needs_chromium
from tests.support.client import eventually
from trotline.browser.process import launch

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="it counts on how Linux starts these programs"
)


@needs_chromium
async def test_crash_handlers_are_members_though_nobody_saw_them_leave_the_tree():
    async with launch(installed(), 2 << 30):
        family = Family(os.getpid())
        await eventually(lambda: family.census()[CRASH_HANDLER], 60)
        handlers = {each for each, role in family.members().items() if role == CRASH_HANDLER}
        assert handlers.isdisjoint(psutil.Process().children(recursive=True))
        assert not family.census()[f"orphaned {CRASH_HANDLER}"]
    await eventually(lambda: not any(CRASH_HANDLER in role for role in family.census()), 60)


async def test_a_process_that_outlives_its_parent_is_an_orphan_until_it_ends():
    code = "import subprocess, sys; subprocess.run([sys.executable, '-uc', 'print(); input()', 'reaper.py'])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    parent, family = (
        await trio.lowlevel.open_process([sys.executable, "-c", code], **pipes),
        Family(os.getpid()),
    )
    async with parent.stdin, parent.stdout:
        await parent.stdout.receive_some()
        (child,) = psutil.Process(parent.pid).children()
        assert family.members()[child] == "reaper"
        parent.kill()
        await parent.wait()
        assert family.census()["orphaned reaper"] == 1
        await parent.stdin.send_all(b"\n")
    await eventually(lambda: not family.census()["orphaned reaper"], 60)
