"""What a release offered and stored still works. Each folder here was recorded by that release."""

import json
import re
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from tests.released.surface import declared, observed
from tests.support.client import serve
from tests.support.isolation import ROOT

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))
CHANGED = set(Path(__file__).with_name("changed.txt").read_text(encoding="utf-8").splitlines())
"""The lines of a released surface that were changed on purpose."""
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@each_release
async def test_nothing_is_gone_from_the_surface(release, internet):
    released = set((release / "surface.txt").read_text(encoding="utf-8").splitlines())
    assert len(released) > 1000
    assert sorted(released - {*declared(), *await observed(internet)}) == sorted(released & CHANGED)


def test_each_change_of_the_surface_is_in_the_changelog():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert [line for line in CHANGED if "`" + re.split(r"[ =]", line)[1] not in changelog] == []


def without_age(answer):
    """A reused copy now says its age, and the members of an object may come in any order."""
    if answer.startswith("{"):
        return {name: value for name, value in json.loads(answer).items() if name != "cached"}
    return re.sub(r"(?m)^Cached: .*\n\n", "", answer, count=1)


@each_release
async def test_what_it_stored_opens_whole(release, home, internet):
    home.mkdir()
    for name in ("data.db", "cache.db"):
        shutil.copy(release / name, home)
    with closing(sqlite3.connect(home / "cache.db")) as cache, cache:  # as if it had only just been written
        cache.execute("UPDATE entries SET fresh_until = ?1, keep_until = ?1", (time.time() + 600,))
        [(key, packed)] = cache.execute("SELECT key, value FROM entries WHERE key LIKE 'rest:%'")
        cooldown = msgspec.msgpack.decode(packed) | {"until": time.time() + 600}
        cache.execute("UPDATE entries SET value = ? WHERE key = ?", (msgspec.msgpack.encode(cooldown), key))
    async with serve() as client:
        for tool, arguments, answer in json.loads((release / "answers.json").read_text()):
            if "cursor" in arguments and release.name == "b3f8e28":  # its cursors named no owner
                assert "Make the first call again" in await client.failure(tool, **arguments)
                continue
            assert without_age(await client.text(tool, **arguments)) == without_age(answer)
        assert (await client.json("search", q="tides"))["search_metadata"]["cached"]
        assert not internet.requests
        cooling = (await client.json("monitor_status"))["routes"]["wikipedia"]
        assert "too many requests" in json.dumps(cooling)
        await client.text("memory__task_add", content="Tar the hull")
        assert (await client.text("memory__task_list")).count("\n") == 1
