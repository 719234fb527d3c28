"""How old an index's answers are, and what it may keep on disk."""

import sqlite3
import sys
from contextlib import closing

import pytest

from tests.browser.test_render import needs_chromium
from tests.cli.test_local_files import stored
from tests.sites.test_search_site import ask, counts, fetched, page, sitemap
from tests.support.app import app
from tests.support.client import run_cli


def fares(price):
    return page("Fares", f"<p>A bicycle costs {price} pounds.</p>")


async def test_a_passage_says_its_age_and_fresh_finds_changed_and_new_pages(web):
    dated = f"<url><loc>{web.base}/fares</loc><lastmod>2026-03-01</lastmod></url>"
    web.serve("/", page("Front"), cache_control="max-age=600")
    web.serve("/fares", fares(2), cache_control="max-age=600")
    web.serve("/sitemap.xml", sitemap([dated]))
    async with app(allow_private=True) as services:
        first = await ask(services, url=web.base, query="bicycle")
        assert "cached" not in first and "cached" not in first["results"][0]
        web.serve("/fares", fares(3))
        web.serve("/racks", page("Racks", "<p>Each bicycle needs a rack.</p>"))
        web.serve("/sitemap.xml", sitemap([dated, f"{web.base}/racks"]))
        old = await ask(services, url=web.base, query="bicycle")
        assert old["cached"].startswith("up to ") and old["results"][0]["cached"].endswith(" ago")
        await ask(services, url=web.base, fresh=True)
        new = await ask(services, url=web.base, query="bicycle", max_pages=0)
        assert "3 pounds" in str(new) and "needs a rack" in str(new)
        assert "cached" not in str(await ask(services, url=web.base, query="bicycle", fresh=True))


async def test_a_page_is_not_called_unchanged_when_only_its_frame_changed(web):
    def shell(visit):
        is_same = "if-none-match" in visit.seen.headers
        body = '<title>Fares</title><frameset><frame name="main" src="/inner/fares"></frameset>'
        visit.reply("" if is_same else body, 304 if is_same else 200, etag='"1"')

    web.serve("/docs/", shell)
    async with app(allow_private=True, browser_path="none") as services:
        for price in (2, 3):
            web.serve("/inner/fares", fares(price))
            assert f"{price} pounds" in str(await ask(services, url=f"{web.base}/docs/", query="bicycle"))


@pytest.mark.parametrize("control", ["max-age=86400", "no-store"])
async def test_the_age_counts_the_time_in_other_caches(control, web):
    web.serve("/", fares(2), cache_control=control, age=7200)
    async with app(allow_private=True) as services:
        for max_pages in (10, 0):
            answer = await ask(services, url=web.base, query="bicycle", max_pages=max_pages)
            assert (answer["cached"], answer["results"][0]["cached"]) == ("up to 2 hours ago", "2 hours ago")
    assert fetched(web) == ["/"]


async def test_every_request_of_a_first_fresh_search_passes_other_caches(web):
    web.serve("/", page("Front", links=["fares"]))
    web.serve("/fares", fares(2))
    async with app(allow_private=True) as services:
        await ask(services, url=web.base, fresh=True)
    assert fetched(web) == ["/", "/fares"]
    assert {each.headers.get("cache-control") for each in web.requests} == {"no-cache"}


async def test_fresh_searches_give_each_page_its_turn(web):
    kinds = {"plain": {}, "aged": {"age": 7200}, "secret": {"cache_control": "no-store"}}
    kinds |= {"gone": {"status": 404}, "broken": {"status": 500}}
    web.serve("/", page("Front", links=kinds))
    for name, how in kinds.items():
        web.serve(f"/{name}", page(name), **how)
    async with app(allow_private=True) as services:
        await ask(services, url=web.base)
        for _ in range(2):
            web.requests.clear()
            for _ in range(3):
                await ask(services, url=web.base, fresh=True, max_pages=2)
            assert sorted(fetched(web)) == sorted(["/", *(f"/{name}" for name in kinds)])


@pytest.mark.parametrize("control", [None, "no-store"])
async def test_a_result_whose_check_failed_is_named_until_one_works(control, web):
    web.serve("/", page("Front", links=["fares"]))
    url = web.serve("/fares", fares(2), cache_control=control)
    async with app(allow_private=True) as services:
        await ask(services, url=web.base)
        web.serve("/fares", "", 500)
        for more in ({}, {"fresh": True}, {"max_pages": 0}):
            answer = await ask(services, url=web.base, query="bicycle", **more)
            assert counts(answer) == (2, 2, False) and "2 pounds" in answer["results"][0]["text"]
            assert f"{url} could not be checked" in str(answer["notes"])
        web.serve("/fares", fares(3))
        answer = await ask(services, url=web.base, query="bicycle", fresh=True)
        assert answer["complete"] and "notes" not in answer and "3 pounds" in str(answer)


async def test_a_result_whose_check_was_put_off_is_named(web):
    url = web.serve("/", fares(2))
    async with app(allow_private=True) as services:
        await ask(services, url=url)
        web.serve("/", "", 429, retry_after=600)
        assert f"{url} could not be checked" in str((await ask(services, url=url, query="bicycle"))["notes"])


@needs_chromium
async def test_a_page_whose_data_failed_is_named_and_read_again(web):
    script = f"""fetch('/data').then(r => r.ok ? r.text() : 'No bicycle fares.')
        .then(text => root.innerHTML = `{page("Fares", "<p>${text}</p>")}`)"""
    url = web.serve("/", f"<div id=root></div><script>{script}</script>", cache_control="max-age=600")
    web.serve("/data", "", 503)
    async with app(allow_private=True, read_timeout=100, site_timeout=100) as services:
        answer = await ask(services, url=url, query="bicycle")
        assert not answer["complete"] and f"{url} could not be checked" in str(answer["notes"])
        web.serve("/data", "A bicycle costs 2 pounds.")
        answer = await ask(services, url=url, query="bicycle")
        assert answer["complete"] and "2 pounds" in str(answer)


@pytest.fixture
def scripted(web):
    script = """<fare-box></fare-box><script>customElements.define('fare-box', class extends HTMLElement {
        connectedCallback() { this.innerHTML = '<p>A bicycle costs 2 pounds.</p>' }})</script>"""
    return web.serve("/", page("Bicycle fares", script), cache_control="max-age=600")


@needs_chromium
async def test_a_page_whose_scripts_ran_is_complete(scripted):
    async with app(allow_private=True, read_timeout=100, site_timeout=100) as services:
        answer = await ask(services, url=scripted, query="bicycle")
    assert counts(answer) == (1, 1, True) and "2 pounds" in str(answer)


async def test_a_page_whose_scripts_did_not_run_is_not_called_complete(scripted):
    async with app(allow_private=True, browser_path="none") as services:
        answer = await ask(services, url=scripted, query="bicycle")
    assert counts(answer) == (1, 1, False) and "may be old or incomplete" in str(answer["notes"])


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in browser is a shell script")
async def test_a_page_whose_browser_hangs_is_not_called_complete(scripted, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text("#!/bin/sh\nexec sleep 100\n")
    browser.chmod(0o700)
    async with app(allow_private=True, browser_path=str(browser), read_timeout=5) as services:
        answer = await ask(services, url=scripted, query="bicycle")
    assert counts(answer) == (1, 1, False) and "may be old or incomplete" in str(answer["notes"])


@needs_chromium
async def test_a_page_that_scrolls_without_end_is_said_to_be_indexed_in_part(web):
    script = """<div id=root></div><div id=end></div><script>let n = 0
        const add = () => root.insertAdjacentHTML('beforeend', `<p style='height: 3000px'>Bicycle rack
            number ${n++} stands on the car deck, and is free for all who travel with us.</p>`)
        add(); new IntersectionObserver(([seen]) => seen.isIntersecting && add()).observe(end)</script>"""
    url = web.serve("/", script)
    async with app(allow_private=True, read_timeout=100, site_timeout=100) as services:
        answer = await ask(services, url=url, query="bicycle")
    assert answer["results"] and "Indexed only in part" in str(answer.get("notes")) and not answer["complete"]


@pytest.fixture
def secretive(web):
    web.serve("/", page("Front", "<p>Otters swim.</p>", links=["a"]))
    text = '<p>The walrus sleeps. See the <a href="/b">narwhal</a>.</p>'
    web.serve("/a", page("Beluga", text), cache_control="no-store")
    web.serve("/b", page("Tusks", "<p>They are long.</p>"), cache_control="no-store")
    return web.base


async def test_a_no_store_page_is_searched_but_never_written(secretive, home):
    for _ in range(2):
        async with app(allow_private=True) as services:
            assert counts(await ask(services, url=secretive, max_pages=0))[2] is False
            for _ in range(2):
                answer = await ask(services, url=secretive, query="walrus")
                assert counts(answer) == (3, 3, True) and "walrus" in answer["results"][0]["text"]
            assert "no-store: 2 pages" in answer["notes"][0]
            assert "next_cursor" in await ask(services, url=secretive, query="harbour office", max_tokens=200)
            assert "Beluga" in str((await ask(services, url=secretive))["pages"])
            written = stored(home).lower()  # The write-ahead logs are still there.
            assert b"otters" in written
            assert not any(word in written for word in (b"beluga", b"narwhal", b"tusks", b"sleep"))


async def test_a_no_store_page_that_is_gone_is_no_result(secretive, web):
    async with app(allow_private=True) as services:
        await ask(services, url=secretive)
        web.serve("/a", "", 404)
        assert "walrus" not in str((await ask(services, url=secretive, query="walrus"))["results"])


async def test_no_store_pages_that_do_not_fit_in_memory_are_named(secretive, web):
    web.serve("/b", page("Tusks", "<p>They are long.</p>" * 200), cache_control="no-store")
    async with app(allow_private=True, cache_memory_bytes=2048) as services:
        answer = await ask(services, url=secretive)
    assert counts(answer) == (2, 3, False) and "cache_memory_bytes: 1 page" in str(answer["notes"])


async def test_the_command_keeps_no_store_pages_and_a_search_leaves_them_there(secretive):
    assert run_cli("index", secretive).returncode == 0
    for max_pages in (200, 0):
        async with app(allow_private=True) as services:
            answer = await ask(services, url=secretive, query="walrus", max_pages=max_pages)
            assert counts(answer) == (3, 3, True) and "walrus" in answer["results"][0]["text"]


async def test_an_index_in_the_first_format_is_migrated_whole_but_for_its_lifetimes(secretive, web, home):
    assert run_cli("index", secretive).returncode == 0
    with closing(sqlite3.connect(home / "sites.db")) as index:
        index.executescript(
            """DROP TABLE parameters; DROP TABLE links; DROP TABLE claims; DROP INDEX pages_by_kin;
               DROP INDEX pages_by_hub; ALTER TABLE pages DROP kin; ALTER TABLE pages DROP is_hub;
               ALTER TABLE listings DROP is_guess; ALTER TABLE listings DROP is_feed;
               DROP INDEX pages_by_original; ALTER TABLE pages DROP copy_of; ALTER TABLE pages DROP edition;
               DROP TRIGGER packages_go; DROP TABLE packages;
               DROP INDEX pages_by_check; DROP INDEX pages_by_turn; DROP INDEX pages_by_failure;
               ALTER TABLE folders DROP keeps_all; ALTER TABLE pages DROP headers;
               ALTER TABLE pages DROP is_private; ALTER TABLE pages DROP asked_at;
               UPDATE pieces SET text = 'The *walrus* sleeps.'; ALTER TABLE pieces DROP leaves;
               UPDATE pages SET fresh_until = fetched_at + 3600; PRAGMA user_version = 1"""
        )
    async with app(allow_private=True) as services:
        old = await ask(services, url=secretive, query="walrus", max_pages=0)
        assert counts(old) == (3, 3, True) and "cached" in old["results"][0]
        web.serve("/a", page("Beluga", "<p>The walrus wakes.</p>"), cache_control="no-store")
        new = str(await ask(services, url=secretive, query="walrus"))
        assert "walrus wakes" in new and "no-store" not in new
