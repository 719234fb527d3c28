"""Finding, reading and searching whole sites, through the real application and a web server on loopback."""

import gzip
import json
import threading

import pytest
import trio

from tests.browser.test_render import needs_chromium
from tests.support.app import app
from tests.support.client import eventually
from tests.support.pdfs import pdf
from tests.support.web import Web
from trotline.dispatch.call import Caller
from trotline.failures import NotFound
from trotline.paging.tokens import estimate_tokens

FILLER = "The harbour office keeps this page for the crews of the ferries, and revises it every spring."


def page(title, text="", links=(), head=""):
    menu = "".join(f'<a href="{link}">{link.strip("/")}</a> ' for link in links)
    return f"{head}<title>{title}</title><nav>{menu}</nav><main><h1>{title}</h1><p>{FILLER}</p>{text}</main>"


def sitemap(urls, kind="url"):
    items = "".join(f"<{kind}><loc>{url}</loc></{kind}>" if "<" not in url else url for url in urls)
    return (
        f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</urlset>'
    )


async def ask(services, owner="", tool="search_site", progress=None, **arguments):
    result = await services.catalogue.call(Caller(owner, progress=progress), tool, arguments)
    return json.loads(result["content"][0]["text"]) if "structuredContent" in result else result


def counts(answer):
    return answer["pages_indexed"], answer["pages_known"], answer["complete"]


def fetched(web):
    return [each.place for each in web.requests if not each.place.endswith((".txt", ".xml", ".gz"))]


def many(web, count):
    names = [f"{a}{b}{c}" for a in "bcdfghjklm" for b in "aeiou" for c in "pqrst"][:count]
    for name in names:
        web.serve(f"/{name}", page(f"Pier {name}", f"<p>Boats for {name} leave at noon.</p>"))
    web.serve("/sitemap.xml", sitemap(f"{web.base}/{name}" for name in names))
    web.serve("/", page("Piers"))
    return names


async def test_a_site_is_found_by_every_means_and_each_page_counts_once(web):
    web.serve("/robots.txt", f"User-agent: *\nDisallow: /docs/secret\nSitemap: {web.base}/maps.xml")
    web.serve("/maps.xml", sitemap([f"{web.base}/more.xml.gz"], "sitemap"))
    web.serve(
        "/more.xml.gz", gzip.compress(sitemap([f"{web.base}/docs/mapped", f"{web.base}/shop"]).encode())
    )
    web.serve("/llms.txt", "# Ferries\n- [Told](/docs/told.md): for models\n- [Mapped](/docs/mapped.md)")
    links = [
        "knots",
        "knots?utm_source=x#top",
        "index.html",
        "old",
        "secret",
        "gone",
        "/shop",
        "a.pdf",
        "a.png",
    ]
    for place in ("/docs/", "/docs/index.html"):
        web.serve(place, page("Manual", links=[*links, "unlisted"]))
    web.serve("/docs", "", 301, location="/docs/")
    web.serve("/docs/old", "", 301, location="/docs/secret/new")
    sections = (
        "<h2 id=k>Knots</h2><p>Many.</p><h3 id=bow>Bowline</h3><p>Its loop never slips:</p><pre>tie()</pre>"
    )
    web.serve("/docs/knots", page("Ropes", sections))
    web.serve("/docs/mapped", page("Mapped"))
    web.serve("/docs/unlisted", page("Unlisted", head='<meta name="robots" content="noindex">'))
    web.serve("/docs/told.md", "# Told\n\nGulls follow the boat.", content_type="text/markdown")
    long = pdf([[(10, 600, f"The walrus of pier {n} sleeps." if n == 30 else FILLER)] for n in range(1, 32)])
    web.serve("/docs/a.pdf", long, content_type="application/pdf")
    async with app(allow_private=True) as services:
        answer = await ask(services, url=f"{web.base}/docs", query="which loop never slips?")
        assert (answer["site"], *counts(answer)) == (f"{web.base}/docs/", 5, 5, True)
        assert answer["results"][0] == {
            "url": f"{web.base}/docs/knots#bow",
            "title": "Ropes",
            "section": "Ropes > Knots > Bowline",
            "text": "Its loop never slips:\n\n```\ntie()\n```",
        }
        assert "Left out as robots.txt asks: 2 pages." in answer["notes"]
        requested = fetched(web)
        assert len(requested) == len(set(requested))
        assert not [
            place for place in requested if "secret" in place or place.endswith(("shop", "mapped.md"))
        ]

        [found] = (await ask(services, url=f"{web.base}/docs/knots.html", query="walrus", max_pages=0))[
            "results"
        ]
        assert found["url"] == f"{web.base}/docs/a.pdf#page=30"
        pages = (await ask(services, url=f"{web.base}/docs/", max_pages=0))["pages"]
        assert {"url": f"{web.base}/docs/told.md", "title": "Told"} in pages
        nothing = await ask(services, url=f"{web.base}/docs/", query='zebra "passport OR NEAR(', max_pages=0)
        assert nothing["results"] == [] and "Nothing in the pages read" in nothing["notes"][-1]
        assert fetched(web) == requested


async def test_a_cold_call_reads_what_matches_first_and_a_later_one_carries_on(web):
    names, reports = many(web, 60), []
    async with app(allow_private=True) as services:
        first = await ask(services, url=web.base, query=names[-1], max_pages=8, progress=reports.append)
        assert first["results"][0]["url"].startswith(f"{web.base}/{names[-1]}")
        assert counts(first) == (8, 61, False) and len(fetched(web)) == 8
        assert "max_pages" in first["notes"][0] and reports[0].total == 8
        answer, urls = await ask(services, url=web.base, max_tokens=400), []
        assert counts(answer) == (61, 61, True) and len(fetched(web)) == 61
        while True:
            assert estimate_tokens(json.dumps(answer, separators=",:")) <= 400
            urls += [each["url"] for each in answer["pages"]]
            if "next_cursor" not in answer:
                break
            with pytest.raises(NotFound):
                await ask(services, "another", cursor=answer["next_cursor"])
            answer = await ask(services, cursor=answer["next_cursor"], max_tokens=400)
        assert urls == [f"{web.base}/{name}" for name in ["", *names]]


async def test_the_best_passages_come_first_and_the_cursor_loses_none(web):
    sections = "".join(
        f"<h2>Part {n}</h2><p>{f'An anchor of kind {n} holds in mud. ' * 25}</p>" for n in range(3)
    )
    web.serve("/", page("Anchors", sections, ["b"]))
    web.serve("/b", page("Chains", "<p>A chain joins the anchor to the boat.</p>"))
    async with app(allow_private=True) as services:
        whole = (await ask(services, url=web.base, query="anchor"))["results"]
        assert [each["title"] for each in whole] == [*["Anchors"] * 4, "Chains"]
        answer = await ask(services, url=web.base, query="anchor", max_tokens=250)
        parts = answer["results"]
        while "next_cursor" in answer:
            parts += (answer := await ask(services, cursor=answer["next_cursor"], max_tokens=250))["results"]
        assert len(parts) > len(whole)
        assert " ".join(each["text"] for each in parts) == " ".join(each["text"] for each in whole)


async def test_calendars_and_endless_parameters_end_but_a_long_book_does_not(web):
    def calendar(visit):
        year = int(visit.seen.place.split("/")[2])
        visit.reply(page(f"Sailings in {year}", links=[f"/when/{year + step}/1" for step in (-1, 1)]))

    def variants(visit):
        n = int(visit.seen.query["n"])
        visit.reply(page(f"List {n}", links=[f"?n={n + 1}", f"?n={n}&sort={n}", "deeper/list?n=0"]))

    web.serve("/", page("Front", links=["/when/2026/1", "/list?n=0", "/book/1"]))
    web.serve("/when/*", calendar)
    web.serve("/list", variants)
    for n in range(1, 41):
        web.serve(f"/book/{n}", page(f"Chapter {n}", links=[str(n + 1)] * (n < 40)))
    async with app(allow_private=True) as services:
        answer = await ask(services, url=web.base, max_pages=1000)
    assert not answer["complete"] and "calendar" in answer["notes"][0]
    assert "/book/40" in fetched(web) and len(fetched(web)) < 120


async def test_at_most_six_requests_at_once_and_cancelling_keeps_what_was_read(web):
    names, hanging = many(web, 20), []

    def hang(visit):
        hanging.append(visit)
        if visit.hang():
            hanging.remove(visit)

    for name in names[4:]:
        web.serve(f"/{name}", hang)
    async with app(allow_private=True, per_host_requests=20) as services:
        async with trio.open_nursery() as nursery:
            for _ in range(2):
                nursery.start_soon(lambda: ask(services, url=web.base))
                await eventually(lambda: len(hanging) >= 6)
            while counts(await ask(services, url=web.base, max_pages=0))[0] < 5:
                assert len(hanging) == 6
            nursery.cancel_scope.cancel()
        await eventually(lambda: not hanging)
        assert counts(await ask(services, url=web.base, max_pages=0)) == (5, 21, False)
        assert len(fetched(web)) == 5 + 6


async def test_the_deadline_gives_what_there_is(web):
    names = many(web, 3)
    async with app(allow_private=True) as services:
        await ask(services, url=web.base, max_pages=3)
    web.serve(f"/{names[2]}", lambda visit: visit.hang())
    async with app(allow_private=True, site_timeout=1) as services:
        answer = await ask(services, url=web.base, query="noon")
    assert counts(answer) == (3, 4, False) and len(answer["results"]) == 2


async def test_a_refusal_is_waited_out_and_a_long_one_or_a_failure_is_reported(web):
    names, once = many(web, 3), threading.Event()

    def refuse_once(visit):
        visit.reply(page("Late") if once.is_set() else "", 200 if once.is_set() else 429)
        once.set()

    web.serve(f"/{names[0]}", refuse_once)
    web.serve(f"/{names[1]}", "", 500)
    async with app(allow_private=True) as services:
        answer = await ask(services, url=web.base)
        assert counts(answer) == (3, 4, False) and "http_error" in answer["notes"][0]
        web.serve(f"/{names[1]}", "", 429, retry_after=600)
        answer, asked = await ask(services, url=web.base), len(web.requests)
        assert "again in" in answer["notes"][0] and not answer["complete"]
        await ask(services, url=web.base)
        assert len(web.requests) == asked


async def test_a_sitemap_that_keeps_failing_is_given_up_and_reported(web):
    web.serve("/", page("Front"))
    web.serve("/sitemap.xml", "", 500)
    async with app(allow_private=True) as services:
        answers = [await ask(services, url=web.base) for _ in range(3)]
    assert [each["complete"] for each in answers] == [False, True, True]
    assert "1 sitemap" in answers[2]["notes"][0] and len(web.seen("/sitemap.xml")) == 2


@pytest.mark.quick
async def test_a_definition_has_its_term_in_its_section(web):
    web.serve("/", page("Ropes", "<dl><dt id=tie>tie(rope)</dt><dd><p>Makes a knot.</p></dd></dl>"))
    async with app(allow_private=True) as services:
        [found] = (await ask(services, url=web.base, query="tie"))["results"]
    assert (found["url"], found["section"]) == (f"{web.base}/#tie", "Ropes > tie(rope)")


async def test_a_redirect_to_another_host_gives_only_its_folder_and_a_missing_page_its_folder(web, tmp_path):
    web.serve("/project/", page("Project", links=["/others/"]))
    web.serve("/guide/", page("Guide"))
    with Web(tmp_path) as old:
        old.serve("/", "", 301, location=f"{web.base}/project/")
        async with app(allow_private=True) as services:
            assert (await ask(services, url=old.base))["site"] == f"{web.base}/project/"
            assert counts(await ask(services, url=f"{web.base}/guide")) == (1, 1, True)
    assert not web.seen("/others/")


async def test_calls_at_once_each_wait_for_the_pages_that_the_other_is_reading(web):
    names, answers = many(web, 10), []

    async def search(name):
        answers.append(await ask(services, url=web.base, query=name))

    async with app(allow_private=True) as services, trio.open_nursery() as nursery:
        for name in names[-3:]:
            nursery.start_soon(search, name)
    assert [counts(each) for each in answers] == [(11, 11, True)] * 3


@needs_chromium
async def test_a_site_that_scripts_build_is_read_in_the_browser(web):
    content = json.dumps(page("Front", "<p>Made by a script.</p>", ["plain"]))
    web.serve("/", f"<div id=root></div><script>root.innerHTML = {content}</script>")
    web.serve("/plain", page("Plain"))
    async with app(allow_private=True) as services:
        answer = await ask(services, url=web.base, query="script")
    assert counts(answer) == (2, 2, True) and "Made by a script." in answer["results"][0]["text"]
