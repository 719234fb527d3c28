"""What was read only in part, added later, claimed by another server, removed for room or stored before."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
import trio

from tests.released.state import SITE, play_the_site
from tests.sites.test_reach import story, word
from tests.sites.test_search_site import FILLER, ask, counts, fetched, many, page, sitemap
from tests.support.app import app
from tests.support.client import eventually, run_cli, serve
from tests.support.pdfs import pdf
from tests.support.web import Web
from trotline.reader import pdfs
from trotline.sites import claims


def change_index(home, statement, *values):
    with closing(sqlite3.connect(home / "sites.db")) as index, index:
        return index.execute(statement, values).fetchall()


def tagged(body, **headers):
    def serve(visit):
        is_same = "if-none-match" in visit.seen.headers
        visit.reply("" if is_same else body, 304 if is_same else 200, etag='"1"', **headers)

    return serve


@pytest.mark.parametrize("control", ["max-age=600", "no-store"])
async def test_a_pdf_that_time_cut_is_named_and_then_finished(control, web, monkeypatch):
    long = pdf([[(10, 600, "The walrus sleeps." if n == 89 else FILLER)] for n in range(90)])
    web.serve("/", page("Front", links=["a.pdf"]))
    url = web.serve("/a.pdf", tagged(long, content_type="application/pdf", cache_control=control))
    async with app(allow_private=True) as services:
        with monkeypatch.context() as patch:
            patch.setattr(pdfs, "_SHARE_TO_BEGIN", 0)  # It is late at once.
            answer = await ask(services, url=web.base)
        assert counts(answer) == (2, 2, False) and f"time ran out: 1 page ({url})" in answer["notes"][0]
        answer = await ask(services, url=web.base, query="walrus")
    assert answer["complete"] and answer["results"][0]["url"] == f"{url}#page=90"


async def test_pages_beyond_a_limit_are_named(web):
    web.serve("/", page("Front", links=["long.md", "large"]))
    long = web.serve("/long.md", "## A\n\nB.\n\n" * 4100, content_type="text/markdown")
    large = web.serve("/large", "x" * 200_000)
    async with app(allow_private=True, max_download_bytes=100_000, parse_timeout=60) as services:
        answer = await ask(services, url=web.base)
        assert large in answer["notes"][0] and long in answer["notes"][1]
        web.serve("/large", "", 404)
        assert counts(await ask(services, url=web.base)) == (2, 2, False)


@pytest.mark.parametrize("status", [403, 500])
async def test_a_sitemap_that_the_site_names_must_be_read(status, web):
    web.serve("/", page("Front"))
    web.serve("/robots.txt", f"Sitemap: {web.serve('/map.xml', '', status)}")
    async with app(allow_private=True) as services:
        for _ in range(3):
            answer = await ask(services, url=web.base)
    assert not answer["complete"] and "1 sitemap" in answer["notes"][0]


async def test_a_list_is_looked_at_again_whatever_the_sitemap_says_of_it(web, home):
    places = ("/", "/news/", "/news/old")
    dated = (f"<url><loc>{web.base}{place}</loc><lastmod>2026-03-01</lastmod></url>" for place in places)
    web.serve("/sitemap.xml", sitemap(dated))
    for n, place in enumerate(places):
        web.serve(place, story(n, ["/news/old"] * (n == 1)))
    async with app(allow_private=True) as services:
        await ask(services, url=web.base)
        web.serve("/news/", story(1, ["old", "new"]))
        web.serve("/news/new", story(3))
        change_index(home, "UPDATE pages SET due = 1")
        change_index(home, "UPDATE folders SET listed_at = 1")
        assert counts(await ask(services, url=web.base)) == (4, 4, True)
    assert len(web.seen("/news/old")) == 1


async def test_fresh_looks_at_the_lists_before_the_other_pages(web):
    many(web, 20)
    web.serve("/", page("Front", links=["bap"]))
    async with app(allow_private=True) as services:
        await ask(services, url=web.base)
        for n in range(2):
            web.serve("/", page("Front", links=[f"new{n}"]))
            web.serve(f"/new{n}", story(n))
            assert (await ask(services, url=web.base, fresh=True, max_pages=8))["pages_known"] == 22 + n


async def test_servers_on_one_index_share_the_crawl(web):
    names, answers = many(web, 60), []

    async def search(services):
        answers.append(await ask(services, url=web.base))

    async def search_at_once(*servers):
        async with trio.open_nursery() as nursery:
            for services in servers:
                nursery.start_soon(search, services)

    settings = {"allow_private": True, "site_timeout": 200}
    async with app(**settings) as one, app(**settings) as two, app(**settings) as three:
        await search_at_once(one, two, three)
    assert [counts(each) for each in answers] == [(61, 61, True)] * 3
    assert Counter(place for place in fetched(web) if place != "/") == {f"/{name}": 1 for name in names}
    assert len(web.seen("/sitemap.xml")) == 1


async def test_a_claim_holds_while_its_server_lives_and_is_taken_up_once_it_expires(web, home, monkeypatch):
    monkeypatch.setattr(claims, "LIFETIME", 1000)
    web.serve("/", page("Front", links=["slow"]))
    web.serve("/slow", lambda visit: visit.hang())
    async with app(allow_private=True, site_timeout=100) as one, trio.open_nursery() as nursery:
        nursery.start_soon(lambda: ask(one, url=web.base))
        await eventually(lambda: web.seen("/slow"), 60)
        web.serve("/slow", story(1))
        async with app(allow_private=True, site_timeout=1) as other:
            assert counts(await ask(other, url=web.base)) == (1, 2, False) and len(web.seen("/slow")) == 1
        change_index(home, "UPDATE claims SET until = 1")
        async with app(allow_private=True) as other:
            assert counts(await ask(other, url=web.base)) == (2, 2, True)
        nursery.cancel_scope.cancel()


async def test_an_index_built_on_purpose_stays_and_any_other_that_goes_is_named(web, tmp_path):
    with Web(tmp_path) as kept, Web(tmp_path) as casual:
        for each in (kept, casual):
            each.serve("/", story(1))
        for name in many(web, 60):
            web.serve(f"/{name}", page(name, f"<p>{' '.join(map(word, range(3000)))}</p>"))
        assert run_cli("index", kept.base).returncode == 0
        async with app(allow_private=True, sites_max_bytes=600_000) as services:
            await ask(services, url=casual.base)
            await ask(services, "ann", url=kept.base)
            answer = await ask(services, url=web.base)
            listed = {each["site"] for each in (await ask(services, tool="site_list"))["sites"]}
    assert not answer["complete"] and listed == {f"{kept.base}/", f"{web.base}/"}
    assert f"not removed for room: {kept.base}/." in answer["notes"][0]
    assert (
        answer["notes"][1] == f"Removed to stay within sites_max_bytes: {casual.base}/, another user's index."
    )


async def test_a_released_index_is_searched_at_once_and_then_read_again_in_full(internet, home):
    home.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).parents[1] / "released/7f477a7/sites.db", home)
    change_index(
        home,
        """UPDATE pages SET validators = '{"If-None-Match": "1"}', lastmod = '2026', read_lastmod = '2026',
               due = 1e12, fresh_until = 1e12, fetched_at = 1e12""",
    )
    change_index(home, "UPDATE pieces SET section = 'As stored before'")
    play_the_site(internet)
    dated = (f"<url><loc>{SITE}{name}</loc><lastmod>2026</lastmod></url>" for name in ("", "luggage"))
    internet.serve("ferry.example/sitemap.xml", sitemap(dated))
    async with serve() as client:
        old = await client.json("search_site", url=SITE, query="bicycles", max_pages=0)
        assert old["pages_indexed"] == 2 and old["results"][0]["section"] == "As stored before"
        await client.json("search_site", url=SITE)
        new = await client.json("search_site", url=SITE, query="bicycles", max_pages=0)
    assert counts(new) == (2, 2, True) and new["results"][0]["section"] == "Luggage"
    assert sorted(fetched(internet)) == ["ferry.example/", "ferry.example/luggage"]
    assert not any("if-none-match" in each.headers for each in internet.requests)
