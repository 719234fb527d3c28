import os
import sqlite3
from contextlib import closing

import pytest
import trio

from tests.support.app import app
from tests.support.client import serve
from tests.support.web import article
from trotline.cache.cache import Namespace

NOTES = Namespace("note", bytes, version=1)


async def counts(client):
    stats = await client.json("cache_stats")
    return stats["hit_count"], stats["miss_count"]


@pytest.mark.parametrize("kind", ["sqlite", "memory"])
async def test_a_second_read_is_a_hit(kind, web, home):
    url = web.serve("/", article(), cache_control="max-age=600")
    async with serve("--allow-private", env={"JIRO_CACHE_TYPE": kind}) as client:
        first, second = [await client.text("read_url", url=url) for _ in range(2)]
        assert second.endswith(first.partition("Markdown Content:")[2])
        assert await counts(client) == (1, 1)
        assert (await client.json("cache_stats"))["type"] == kind
    assert len(web.requests) == 1
    assert (home / "cache.db").exists() == (kind == "sqlite")


@pytest.mark.parametrize(
    ("header", "asked", "value"),
    [
        ("etag", "if-none-match", '"v1"'),
        ("last_modified", "if-modified-since", "Tue, 01 Dec 2026 00:00:00 GMT"),
    ],
)
async def test_a_stale_page_is_revalidated(header, asked, value, web, shared):
    def page(visit):
        if visit.seen.headers.get(asked) == value:
            visit.begin(304)
        else:
            visit.reply(article(), cache_control="max-age=0", **{header: value})

    async with shared("--allow-private") as client:
        before = (await client.json("cache_stats"))["revalidated_count"]
        assert len({await client.text("read_url", url=web.serve("/", page)) for _ in range(3)}) == 1
        assert [asked in request.headers for request in web.requests] == [False, True, True]
        assert (await client.json("cache_stats"))["revalidated_count"] == before + 2


@pytest.mark.parametrize(
    "headers", [{"cache_control": "no-store"}, {"expires": "0"}, {"cache_control": "max-age=9", "age": 9}]
)
async def test_what_may_not_be_reused_is_not_stored(headers, web):
    url = web.serve("/", article(), **headers)
    async with serve("--allow-private") as client:
        for _ in range(2):
            await client.text("read_url", url=url)
        # The one entry is the copy that `changes` would compare with.
        assert (len(web.requests), (await client.json("cache_stats"))["entries"]) == (2, 1)


async def test_servers_share_one_file_but_a_strict_one_never_sees_a_private_page(web):
    web.serve("/*", article(), cache_control="max-age=600")

    async def read_some(name):
        async with serve("--allow-private") as client:
            for number in range(10):
                await client.text("read_url", url=f"{web.base}/{name}{number}")
            assert client.stderr() == ""

    async with trio.open_nursery() as nursery:
        for name in "abc":
            nursery.start_soon(read_some, name)
    await read_some("a")
    assert len(web.requests) == 30
    async with serve() as client:
        assert (await client.failure("read_url", url=f"{web.base}/a0")).startswith("refused_address: ")


@pytest.mark.parametrize("kind", ["sqlite", "memory"])
async def test_the_size_cap_drops_the_oldest_and_expired_entries_are_gone(kind, home):
    async with app(cache_type=kind, cache_max_bytes=500_000, cache_memory_bytes=500_000) as services:
        cache = services.cache
        for number in range(40):
            await cache.put(NOTES, number, os.urandom(50_000), fresh_for=60)
        await cache.put(NOTES, "stale", b"x", fresh_for=0, keep_for=60)
        await cache.put(NOTES, "expired", b"x", fresh_for=0)
        assert (await cache.status()).usage.size <= 500_000
        assert [await cache.get(NOTES, key) for key in (0, "expired")] == [None, None]
        assert [(await cache.get(NOTES, key)).fresh for key in (39, "stale")] == [True, False]
    assert sum(file.stat().st_size for file in home.glob("*")) <= 520_000


async def test_a_damaged_cache_costs_a_warning_and_is_rebuilt(web, home):
    home.mkdir()
    (home / "cache.db").write_bytes(b"not a database" * 1000)
    async with serve("--allow-private") as client:
        for _ in range(2):
            assert "two high tides" in await client.text(
                "read_url", url=web.serve("/", article(), cache_control="max-age=600")
            )
        assert await counts(client) == (1, 1)
    assert (home / "cache.db").read_bytes().startswith(b"SQLite")


async def test_a_full_disk_costs_a_warning_and_memory_stands_in(caplog, monkeypatch):
    connect = sqlite3.connect

    def connect_to_small_disk(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 20")  # SQLite then fails exactly as on a full disk
        return database

    monkeypatch.setattr(sqlite3, "connect", connect_to_small_disk)
    async with app() as services:
        await services.cache.put(NOTES, 1, bytes(500_000), fresh_for=60)
        assert len((await services.cache.get(NOTES, 1)).value) == 500_000
        assert "disk is full" in (await services.cache.status()).problem
    assert "disk is full" in caplog.text


async def test_a_database_that_jiro_left_is_not_touched(web, tmp_path):
    path = tmp_path / "jiro.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE entries (key, value); INSERT INTO entries VALUES ('a', 'b')")
    before = path.read_bytes()
    for expected in ((0, 1), (1, 0)):
        async with serve("--allow-private", env={"JIRO_DB_PATH": str(path)}) as client:
            await client.text("read_url", url=web.serve("/", article(), cache_control="max-age=600"))
            assert await counts(client) == expected
    assert path.read_bytes() == before
    assert (tmp_path / "jiro.trotline.db").exists()


async def test_a_free_jiro_path_is_used_as_it_is_and_again_after_a_restart(tmp_path):
    path = tmp_path / "new" / "jiro.db"
    async with app({"JIRO_DB_PATH": str(path)}) as services:
        await services.cache.put(NOTES, 1, b"kept", fresh_for=60)
    async with app({"JIRO_DB_PATH": str(path)}) as services:
        assert (await services.cache.get(NOTES, 1)).value == b"kept"
    assert [file.name for file in path.parent.iterdir()] == ["jiro.db"]


async def test_text_that_cannot_be_stored_costs_only_a_warning(caplog):
    async with app() as services:
        await services.cache.put(NOTES, "\udcff", b"note", fresh_for=60)
        await services.cache.put(Namespace("text", str, version=1), "key", "\udcff", fresh_for=60)
    assert caplog.text.count("could not write to the cache") == 2


async def test_the_cache_answers_while_slow_look_ups_hold_every_shared_thread():
    limiter = trio.to_thread.current_default_thread_limiter()
    limiter.total_tokens = 1
    async with app() as services, limiter:
        await services.cache.put(NOTES, "key", b"note", fresh_for=60)
        assert (await services.cache.get(NOTES, "key")).value == b"note"
