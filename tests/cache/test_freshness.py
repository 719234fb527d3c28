"""When a page is reused, who sees it, and how a reused copy says its age."""

import json
import os
import re
import sqlite3
import threading
import time
from contextlib import closing
from email.utils import formatdate
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import pytest
import trio
import trio.testing

from tests.browser.test_render import needs_chromium
from tests.cli.test_local_files import stored as on_disk
from tests.released.surface import PAGE, THREAD, play_the_web
from tests.support.app import app
from tests.support.client import eventually, run_cli
from tests.support.programs import Redis
from tests.support.web import article
from trotline.dispatch.call import Caller
from trotline.failures import NotFound
from trotline.fetch import freshness
from trotline.fetch.messages import Request, Response
from trotline_actors.tasks import fan_out

DAY = 86400
LONG = "</p><p>".join(f"Paragraph {n}: the walrus sleeps on the ice." for n in range(200))
FOOTNOTE = f"<p>{'All times are local, and all heights are in metres. ' * 5}</p>"
"""The browser waits five times as long for a page with little text, in case more is coming."""


async def call(services, tool="read_url", owner="", **arguments):
    return (await services.catalogue.call(Caller(owner), tool, arguments))["content"][0]["text"]


def cached(text):
    line = re.search(r"^Cached: (.*)", text.partition("Markdown Content:")[0], re.M)
    return line and line[1]


def dated(headers):
    """A number in a date's place is so many seconds from now."""
    is_date = ("date", "expires", "last-modified")
    return {
        name: formatdate(time.time() + value, usegmt=True) if name in is_date and value != "0" else value
        for name, value in headers.items()
    }


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, 0),
        ({"last-modified": -10_000}, 1000),
        ({"last-modified": -100 * DAY}, 3600),
        ({"last-modified": 10_000}, 0),
        ({"last-modified": -10_000, "age": "400"}, 600),
        ({"last-modified": -10_000, "expires": "0"}, 0),
        ({"last-modified": -10_000, "cache-control": "max-age=soon"}, 0),
        ({"last-modified": -10_000, "pragma": "no-cache"}, 0),
        ({"expires": 1000}, 1000),
        ({"expires": 1000, "age": "400"}, 600),
        ({"expires": 1000, "cache-control": "max-age=0"}, 0),
        ({"cache-control": "max-age=1000", "age": "400, 5"}, 600),
        ({"cache-control": "max-age=1000", "date": -700}, 300),
        ({"cache-control": 'Max-Age="500", max-age=900'}, 500),
        ({"cache-control": "max-age=1000, no-cache"}, 0),
        ({"cache-control": 'max-age=1000, note="no-cache, no-store"'}, 1000),
        ({"cache-control": "max-age=1000, s-maxage=200"}, 200),
        ({"cache-control": "max-age=1000, s-maxage=0, private"}, 1000),
        ({"cache-control": "max-age=0, s-maxage=1000"}, 0),
        ({"cache-control": "max-age=1000", "vary": "Accept, Cookie"}, 1000),
        ({"cache-control": "max-age=1000", "vary": "Accept, *"}, 0),
    ],
)
def test_a_lifetime_follows_the_headers(headers, seconds, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0)
    response = Response("https://example.com/", 200, dated({"date": 0} | headers), b"")
    assert freshness.fresh_for(response, 3600) == pytest.approx(seconds)


@pytest.mark.parametrize("hours_old", [0, 1000])
async def test_a_file_on_a_development_server_is_never_stale(hours_old, tmp_path):
    """Each version has the same time as the last, or an older one, for which the server would answer 304."""
    file, modified = tmp_path / "index.html", time.time() - hours_old * 3600
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        async with app(allow_private=True) as services:
            for version, earlier in enumerate((0, 0, 60)):
                file.write_text(article(text=f"This is version {version} of the tide tables."))
                os.utime(file, (modified - earlier,) * 2)
                text = await call(services, url=url)
                assert f"version {version}" in text and not cached(text)
                found = await call(services, "search_site", url=url, query="version of the tide tables")
                assert f"version {version}" in found
        server.shutdown()


async def test_no_validator_is_trusted_in_the_second_of_a_change(internet):
    def page(visit):
        visit.reply(article(), etag='"1"', last_modified=formatdate(time.time() + 0.9, usegmt=True))

    async with app() as services:
        for _ in range(2):
            await call(services, url=internet.serve("example.com/", page))
    assert {"if-none-match", "if-modified-since"}.isdisjoint(internet.requests[1].headers)


@pytest.mark.parametrize(("host", "requests"), [("example.com", 1), ("wiki.internal", 2), ("10.1.2.3", 2)])
async def test_only_a_public_host_gets_a_guessed_lifetime(host, requests, internet):
    internet.serve(f"{host}/", article(), last_modified=formatdate(time.time() - DAY, usegmt=True))
    async with app(allow_private=True) as services:
        texts = [await call(services, url=f"http://{host}/") for _ in range(2)]
    assert len(internet.requests) == requests
    assert [bool(cached(text)) for text in texts] == [False, requests == 1]


async def test_a_public_name_that_leads_to_loopback_is_not_public(web, monkeypatch):
    async def look_up(host, port, **options):
        return [(0, 0, 0, "", ("127.0.0.1", port))]

    monkeypatch.setattr(trio.socket, "getaddrinfo", look_up)
    web.serve("/", article())
    async with app(allow_private=True) as services:
        response = await services.fetcher.fetch(Request(f"http://dev.example.com:{web.server_port}/"))
    assert (response.status, response.is_public) == (200, False)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read_url", {"url": PAGE}),
        ("read_urls", {"urls": [PAGE]}),
        ("scrape", {"url": PAGE}),
        ("read_url", {"url": THREAD}),
        ("scrape", {"url": THREAD}),
        ("social_scrape", {"url": THREAD}),
        ("social_scrape", {"url": THREAD, "format": "markdown"}),
        ("social_batch", {"urls": [THREAD]}),
        ("social_search", {"query": "tides", "platforms": ["hackernews"]}),
    ],
)
async def test_a_reused_copy_says_its_age_and_fresh_asks_again(tool, arguments, internet):
    play_the_web(internet)
    async with app() as services:
        seen = []
        for fresh in (False, False, True):
            internet.requests.clear()
            text = await call(services, tool, **arguments, fresh=fresh)
            seen.append((bool(internet.requests), bool(re.search(r'(Cached: |"cached":")\d+ s ago', text))))
    assert seen == [(True, False), (False, True), (True, False)]


@pytest.mark.parametrize(
    ("tool", "more"), [("ai_search", {}), ("search_structured", {"schema": {"name": {}}})]
)
async def test_research_says_which_sources_were_reused(tool, more, internet):
    play_the_web(internet)
    async with app() as services:
        first, second = [json.loads(await call(services, tool, query="Tides", **more)) for _ in range(2)]
    assert ["cached" in each["sources_used"][0] for each in (first, second)] == [False, True]


async def test_the_age_counts_the_time_in_other_caches(web):
    url = web.serve("/", article(), cache_control="max-age=86400", age=7200)
    async with app(allow_private=True) as services:
        assert [cached(await call(services, url=url)) for _ in range(2)] == [None, "2 hours ago"]


async def test_the_old_copy_does_not_come_back_after_a_fresh_read(web):
    url = web.serve("/", article("Old"), cache_control="max-age=600", etag='"1"')
    assert "# Old" in run_cli("read", url).stdout
    web.serve("/", article("New"), cache_control="no-store")
    assert "cached" in json.loads(run_cli("read", url, "--json").stdout)
    assert "# New" in run_cli("read", url, "--fresh").stdout
    assert web.requests[1].headers["cache-control"] == "no-cache"
    assert "# New" in run_cli("read", url).stdout


async def test_a_fresh_read_outdates_every_variant_of_the_page(web):
    url = web.serve("/page", article("Old"), cache_control="max-age=600")
    moved = web.serve("/moved", "", 301, location=url, cache_control="max-age=600")
    variants = [("scrape", {"url": url}), ("read_url", {"url": url, "target_selector": "article"})]
    variants += [("read_url", {"url": moved}), ("read_url", {"url": url, "engine": "curl"})]
    async with app(allow_private=True) as services:
        for title, asked in (("Old", url), ("New", url), ("Newer", moved)):
            web.serve("/page", article(title), cache_control="max-age=6000", age=600)
            await call(services, url=asked, fresh=True)
            for is_reused in (False, True):
                web.requests.clear()
                for tool, arguments in variants:
                    assert re.search(rf"# {title}\b", await call(services, tool, **arguments))
                assert is_reused == (not web.requests)
        web.serve("/page", "", 404)
        for tool, arguments in [("read_url", {"url": url, "fresh": True}), *variants]:
            with pytest.raises(NotFound):
                await call(services, tool, **arguments)


@pytest.mark.parametrize(
    ("update", "conditional"),
    [
        ({}, ['"1"', '"1"']),
        ({"etag": '"2"'}, ['"1"', '"2"']),
        ({"cache_control": "max-age=600"}, ['"1"']),
        ({"cache_control": "no-store"}, ['"1"', None]),
    ],
)
async def test_a_304_updates_the_stored_headers(update, conditional, internet):
    def page(visit):
        long_ago = {"last_modified": "Tue, 01 Dec 2020 00:00:00 GMT"}
        if "if-none-match" in visit.seen.headers:
            visit.begin(304, **long_ago, **update)
        else:
            visit.reply(article(), cache_control="no-cache", etag='"1"', **long_ago)

    async with app() as services:
        for _ in range(3):
            assert "two high tides" in await call(services, url=internet.serve("example.com/", page))
    assert [each.headers.get("if-none-match") for each in internet.requests[1:]] == conditional


@pytest.mark.parametrize(("control", "title"), [(None, "New"), ("max-age=600", "Old")])
async def test_a_redirect_has_a_lifetime_of_its_own(control, title, web):
    def page(name, visit):
        if "if-none-match" in visit.seen.headers:
            visit.begin(304)
        else:
            visit.reply(article(name), cache_control="max-age=600", etag='"1"')

    async with app(allow_private=True) as services:
        for name in ("Old", "New"):
            target = web.serve(f"/{name}", partial(page, name))
            text = await call(
                services, url=web.serve("/latest", "", 302, location=target, cache_control=control)
            )
    assert f"# {title}" in text


async def test_a_page_that_varies_by_a_cookie_set_on_the_way_is_asked_for_again(web):
    target = web.serve("/page", article(), cache_control="max-age=600", vary="Cookie")
    url = web.serve("/", "", 302, location=target, cache_control="max-age=600", set_cookie="group=b")
    async with app(allow_private=True) as services:
        assert [cached(await call(services, url=url)) for _ in range(2)] == [None, None]


def numbered(web, wait=lambda: None):
    def page(visit):
        number = len(web.requests) - 1
        wait()
        visit.reply(article(f"Visitor {number}", LONG), cache_control="private, max-age=600")

    return web.serve("/", page)


async def test_a_private_page_is_reused_only_for_its_owner(web):
    url = numbered(web)
    async with app(allow_private=True) as services:
        texts = [await call(services, owner=owner, url=url) for owner in ("ann", "ann", "bob", "")]
    assert [re.search(r"Visitor (\d)", text)[1] for text in texts] == ["0", "0", "1", "2"]


async def test_a_private_page_is_not_shared_in_flight(web):
    both_wait = threading.Event()
    url = numbered(web, lambda: both_wait.wait(60))

    async def release():
        await eventually(lambda: any(s.name == "reader" and s.in_flight == 2 for s in snapshots()))
        await eventually(lambda: web.requests)
        await trio.testing.wait_all_tasks_blocked()
        both_wait.set()

    async with app(allow_private=True) as services, trio.open_nursery() as nursery:
        snapshots = services.supervisor.snapshots
        nursery.start_soon(release)
        texts = await fan_out(lambda owner: call(services, owner=owner, url=url), ["ann", "bob"], limit=2)
    assert {re.search(r"Visitor (\d)", text)[1] for text in texts} == {"0", "1"}


async def test_a_private_page_and_its_cursor_stay_out_of_redis(web):
    url = numbered(web)
    with Redis() as redis:
        async with app(redis.env, allow_private=True) as one, app(redis.env) as other:
            text = await call(one, owner="ann", url=url, max_tokens=200)
            assert "walrus" in await call(one, owner="ann", cursor=re.search(r"Next Cursor: (\S+)", text)[1])
            assert cached(await call(one, owner="ann", url=url))
            status = await other.cache.status()
    assert (status.problem, status.usage.entries) == ("", 0)


async def test_a_page_that_an_earlier_release_stored_says_its_age_and_has_no_owner(web, home):
    url = web.serve("/", article(), cache_control="max-age=600")
    async with app(allow_private=True) as services:
        await call(services, url=url)
    with closing(sqlite3.connect(home / "cache.db")) as cache, cache:
        stored = msgspec.msgpack.decode(cache.execute("SELECT value FROM entries").fetchone()[0])
        del stored["page"]["checked_at"]
        earlier = {"page": stored["page"], "validators": {}, "lifetime": 3600, "extraction": 2}
        values = msgspec.msgpack.encode(earlier), time.time() + 1800
        cache.execute("UPDATE entries SET value = ?1, fresh_until = ?2, keep_until = ?2", values)
    async with app(allow_private=True) as services:
        assert re.fullmatch(r"3\d minutes ago", cached(await call(services, url=url)))
        assert not cached(await call(services, owner="ann", url=url))


async def test_a_cursor_says_the_age_of_an_old_snapshot(web, monkeypatch):
    url = web.serve("/", article(text=LONG))
    async with app(allow_private=True) as services:
        cursor = re.search(r"Next Cursor: (\S+)", await call(services, url=url, max_tokens=200))[1]
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 1800)
        assert re.fullmatch(r"3\d minutes ago", cached(await call(services, cursor=cursor)))


async def test_a_jina_reader_is_told_not_to_use_its_cache(web):
    web.serve("/", "Title: Tides\n\nMarkdown Content:\nTwo a day.")
    async with app(reader_base_url=web.base) as services:
        for _ in range(2):
            await call(services, url=PAGE)
    assert [each.headers["x-no-cache"] for each in web.requests] == ["true", "true"]


@needs_chromium
async def test_a_rendered_page_lasts_no_longer_than_its_data(web):
    script = "fetch('/data').then(r => r.text()).then(t => document.querySelector('p').textContent = t)"
    url = web.serve("/", article() + FOOTNOTE + f"<script>{script}</script>", cache_control="max-age=600")
    async with app(allow_private=True, read_timeout=100) as services:
        for fare, control in (("2 pounds", "no-cache"), ("3 pounds", "max-age=600")):
            web.serve("/data", f"A bicycle costs {fare}.", cache_control=control)
            assert fare in await call(services, url=url, engine="browser")
        assert cached(await call(services, url=url, engine="browser"))


def application(data):
    """The page shows what the address gives, or a fallback."""
    script = f"""fetch('{data}', {{headers: {{'Cache-Control': 'max-age=60'}}}})
        .then(r => r.ok ? r.text() : '').catch(() => '')
        .then(t => document.querySelector('p').textContent = t || 'No orders found.')"""
    return article() + FOOTNOTE + f"<script>{script}</script>"


def hang_up(visit):
    visit.close_connection = True


@needs_chromium
async def test_a_fresh_render_passes_other_caches(web):
    url = web.serve("/", application("/data") + "<script src=/app.js></script>")
    async with app(allow_private=True, read_timeout=100) as services:
        for fresh in (False, True):
            web.requests.clear()
            await call(services, url=url, engine="browser", fresh=fresh)
            controls = [
                web.seen(place)[0].headers.get("cache-control") for place in ("/", "/app.js", "/data")
            ]
            assert controls == (["no-cache"] * 3 if fresh else [None, None, "max-age=60"])


@needs_chromium
async def test_a_rendered_page_whose_data_failed_or_was_empty_is_not_reused(web):
    cases = {"503": (("", 503), "HTTP 503"), "lost": ((hang_up,), "127.0.0.1")}
    cases |= {str(status): (("", status), "") for status in (200, 204, 404)}
    async with app(allow_private=True, read_timeout=100) as services:
        for name, (reply, cause) in cases.items():
            url = web.serve(f"/{name}", application(web.serve("/data", *reply)), cache_control="max-age=600")
            text = await call(services, url=url, engine="browser")
            warning = "".join(re.findall(r"Warning: .*requests failed.*", text))
            assert "No orders found." in text and cause in warning and bool(warning) == bool(cause), name
            web.serve("/data", "Three orders.")
            text = await call(services, url=url, engine="browser")
            assert "Three orders." in text and "Warning" not in text, name


@needs_chromium
async def test_the_scripts_of_a_pages_site_limit_its_reuse_and_others_do_not(internet, home):
    def script(host, word, control):
        code = f"document.querySelector('p').append(' {word}'); fetch('//{host}/beacon', {{method: 'POST'}})"
        internet.serve(f"{host}/beacon", "", 503 if host == "stats.co.uk" else 204, cache_control="no-store")
        source = internet.serve(f"{host}/a.js", code, content_type="text/javascript", cache_control=control)
        page = article() + f"<script src={source}></script>"
        return {"url": internet.serve(f"www.shop.co.uk/{word}", page, cache_control="max-age=600")}

    async with app(read_timeout=100) as services:
        for host, word, control, is_shared in (
            ("api.shop.co.uk", "bilby", "no-store", False),
            ("stats.co.uk", "quoll", "no-store", True),
        ):
            arguments = script(host, word, control) | {"engine": "browser"}
            texts = [await call(services, owner=owner, **arguments) for owner in ("ann", "bob")]
            assert f"day. {word}" in texts[0] and "Warning" not in texts[0]
            assert (bool(cached(texts[1])), word.encode() in on_disk(home)) == (is_shared, is_shared)
        arguments = script("api.shop.co.uk", "numbat", "private, max-age=600") | {"engine": "browser"}
        internet.serve("api.shop.co.uk/beacon", "", 204, cache_control="max-age=600")
        texts = [await call(services, owner=owner, **arguments) for owner in ("ann", "ann", "bob")]
        assert [bool(cached(text)) for text in texts] == [False, True, False]
