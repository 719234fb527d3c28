"""A crawl reaches every real page, whatever its address looks like, and ends on those that are not."""

import calendar
import json
from itertools import count
from secrets import token_hex

import pytest

from tests.browser.test_render import needs_chromium
from tests.sites.test_search_site import ask, counts, fetched, page, sitemap
from tests.support.app import app


def word(number):
    return "".join("klpqrstvwx"[int(digit)] for digit in str(number))


def story(number, links=()):
    return page(f"Story {number}", f"<p>The boat {word(number)}z sailed.</p>", links)


async def crawl(url, **arguments):
    async with app(allow_private=True, site_timeout=200, read_timeout=100) as services:
        return await ask(services, url=url, max_pages=1000, max_tokens=20_000, **arguments)


def paths(answer):
    return ["/" + each["url"].split("/", 3)[3] for each in answer["pages"]]


@pytest.mark.parametrize("name", ["ref", "sid", "session_id", "highlight"])
async def test_a_parameter_that_names_the_page_is_kept(name, web):
    web.serve("/", page("Front", links=[f"/view?{name}=J{n}" for n in range(20)]))
    web.serve("/view", lambda visit: visit.reply(page(f"Job {visit.seen.query[name]}")))
    assert counts(await crawl(web.base)) == (21, 21, True)


@pytest.mark.parametrize("control", [None, "no-store"])
@pytest.mark.parametrize("place", ["/p{}?", "/topic?t={}&"])
async def test_a_session_in_every_link_is_learned(place, control, web):
    def serve(visit):
        number, token = visit.seen.query.get("t") or visit.seen.place[2:] or 99, token_hex(16)
        links = [f"{place.format(n)}visitor={token}" for n in range(20)]
        visit.reply(story(number, links), cache_control=control)

    for each in ("/", "/p*", "/topic"):
        web.serve(each, serve)
    assert counts(await crawl(web.base)) == (21, 21, True) and len(fetched(web)) < 70


async def test_a_name_may_track_on_most_paths_and_name_the_page_on_one(web):
    def serve(visit):
        own = visit.seen.place[2:] or 99
        visit.reply(story(own, [*(f"/p{n}?ref=from{own}" for n in range(15)), "/deep/1"]))

    for each in ("/", "/p*"):
        web.serve(each, serve)
    for n in range(1, 9):
        links = [f"/deep/{n + 1}"] if n < 8 else [f"/view?ref={job}" for job in range(200, 220)]
        web.serve(f"/deep/{n}", story(100 + n, links))
    web.serve("/view", lambda visit: visit.reply(story(visit.seen.query["ref"])))
    answer = await crawl(web.base)
    assert counts(answer) == (44, 44, False) and len(fetched(web)) < 100
    assert "probably copies" in answer["notes"][0]


@pytest.mark.parametrize("shape", ["{}", "5f0c9a7e3b1d{:012x}", "Senior-Engineer-{}"])
async def test_a_site_is_not_complete_while_a_page_may_hide_among_unread_values(shape, web):
    def serve(visit):
        visit.reply(story(7) if visit.seen.query["job"] == shape.format(150) else page("This job has gone"))

    web.serve("/", page("Front", links=[f"/view?job={shape.format(n)}" for n in range(200)]))
    web.serve("/view", serve)
    answer = await crawl(web.base)
    assert f"/view?job={shape.format(150)}" not in paths(answer) and not answer["complete"]
    assert "/view?job=" in answer["notes"][0] and "read_url" in answer["notes"][0]


async def test_a_first_page_under_two_names_says_nothing_of_the_later_ones(web):
    def serve(visit):
        number, own = int(visit.seen.place[2:]), int(visit.seen.query.get("page", 1))
        visit.reply(story(number * 10 + own, [f"?page={n}" for n in range(1, 6 if number == 19 else 2)]))

    web.serve("/", page("Front", links=[f"/p{n}" for n in range(20)]))
    web.serve("/p*", serve)
    assert counts(await crawl(web.base)) == (25, 25, True)


async def test_pages_named_like_files_are_read_and_files_are_not(web):
    def endless(visit):
        visit.begin(content_type="application/zip", content_length=1 << 40)
        visit.hang()

    names = [f"/wiki/{word(n)}.js" for n in range(12)]
    files = [f"/posts/{word(n)}/a.png" for n in range(200)] + [f"/static/{n}.js" for n in range(30)]
    gone = [f"/wiki/gone{n}.js" for n in range(4)]
    web.serve("/", page("Front", links=[*files, "/all.zip", *gone, *names]))
    web.serve("/posts/*", b"\x89PNG", content_type="image/png")
    web.serve("/static/*", "let a = 1", content_type="text/javascript")
    web.serve("/all.zip", endless)
    for n, name in enumerate(names):
        web.serve(name, story(n))
    answer = await crawl(web.base)
    assert counts(answer) == (13, 13, True) and paths(answer) == ["/", *names]
    assert max(map(fetched(web).index, names)) < 40 and "notes" not in answer


@pytest.mark.parametrize(
    ("address", "length"),
    [
        (lambda n: f"/list?page={n}", 120),
        (lambda n: f"/list?f=2&t=7&start={n * 15}", 40),
        (lambda n: f"/list/{2010 + n // 12}/{n % 12 + 1:02}/", 60),
    ],
    ids=["pages", "forum", "dated"],
)
async def test_a_series_goes_on_while_its_pages_say_something_new(address, length, web):
    numbers = {address(n).partition("?")[0] + address(n).rpartition("=")[2]: n for n in range(length)}

    def serve(visit):
        query = visit.seen.query
        n = numbers[visit.seen.place + (query.get("page") or query.get("start") or visit.seen.place)]
        visit.reply(story(n, [address(n + 1)] * (n + 1 < length)))

    web.serve("/", page("Front", links=[address(0)]))
    web.serve("/list*", serve)
    assert counts(await crawl(web.base)) == (length + 1, length + 1, True)


async def test_a_series_of_tables_that_differ_only_in_figures_goes_on(web):
    def serve(visit):
        n = int(visit.seen.query["page"])
        rows = "".join(f"<tr><td>Fare<td>{3000 + n * 101 + row * 7}" for row in range(10))
        visit.reply(page("Fares", f"<table>{rows}</table>", [f"?page={n + 1}"] * (n < 40)))

    web.serve("/", page("Front", links=["/fares?page=1"]))
    web.serve("/fares", serve)
    assert counts(await crawl(web.base)) == (41, 41, True)


async def test_a_calendar_ends_after_its_events_and_the_answer_says_that_more_may_follow(web):
    def serve(visit):
        year, month = map(int, visit.seen.query["month"].split("-"))
        event = f"<p>Regatta of {word(month)}z.</p>" * (year == 2020 and month % 4 == 0)
        motto = f"<p>Mind the {word((year + month) % 3)}z.</p>"
        steps = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
        links = [f"?month={y}-{m + 1}" for y, m in steps]
        visit.reply(page("Events", calendar.HTMLCalendar().formatmonth(year, month) + event + motto, links))

    web.serve("/", page("Front", links=["/events?month=2020-1"]))
    web.serve("/events", serve)
    answer = await crawl(web.base)
    assert "/events?month=2020-12" in paths(answer) and len(fetched(web)) < 35
    assert not answer["complete"] and "Any number of pages may lie beyond" in answer["notes"][0]
    assert f"{web.base}/events?month=2021-" in answer["notes"][0]


async def test_filters_that_deal_out_the_same_lines_end(web):
    def serve(visit):
        chosen = set(visit.seen.query)
        boats = "".join(
            f"<p>The boat {word(n)}z is for hire.</p>" for n in range(12) if f"f{n}" not in chosen
        )
        links = ["?" + "&".join(f"{each}=on" for each in {*chosen, f"f{n}"}) for n in range(12)]
        visit.reply(page("Boats", boats, links))

    web.serve("/", serve)
    assert not (await crawl(web.base))["complete"] and len(fetched(web)) < 300


async def test_a_page_that_answers_in_every_folder_leaves_nothing_unread(web):
    web.serve("/*", story(1, ["more/"]))
    answer = await crawl(web.base)
    assert counts(answer) == (1, 1, True) and len(fetched(web)) < 10
    assert f"{web.base}/more/more/" in answer["notes"][0]


async def test_a_run_of_copies_ends_and_the_answer_says_that_more_may_follow(web):
    def serve(visit):
        n = int(visit.seen.query.get("page", 0))
        visit.reply(story(n if n == 40 else min(n, 5), [f"/?page={n + 1}", "more/"]))

    web.serve("/*", serve)
    answer = await crawl(web.base)
    assert (answer["pages_indexed"], answer["complete"]) == (6, False) and len(fetched(web)) < 20
    assert "Any number of pages may lie beyond" in answer["notes"][0]


async def test_endless_redirects_end(web):
    numbers = count()
    web.serve("/", page("Front", links=["/go"]))
    web.serve("/go", lambda visit: visit.reply("", 302, location=f"/go?n={next(numbers)}"))
    assert not (await crawl(web.base))["complete"] and len(fetched(web)) < 40


@pytest.fixture
def routed(web):
    """Its shell has text enough to pass for the page."""
    menu = ["#/", "#/ropes", "#/ropes?id=bow", "#/boat?id=7", "#/gone"]
    views = {
        "": page("Front", links=menu[:2] + menu[3:]),
        "/ropes": page("Ropes", "<h2 id=bow>Bowline</h2><p>Its loop never slips.</p>", menu),
        "/boat?id=7": story(7),
    }
    script = f"""const route = location.hash.slice(1).replace(/^.$/, '')
        root.innerHTML = {json.dumps(views)}[route] ?? '<h1>404 - Not found</h1>'"""
    return web.serve("/", f"<div id=root>{views['']}</div><script>{script}</script>")


@needs_chromium
async def test_each_route_is_a_page(routed, web):
    async with app(allow_private=True, site_timeout=200, read_timeout=100) as services:
        answer = await ask(services, url=routed)
        assert counts(answer) == (3, 3, True) and paths(answer) == ["/", "/#/ropes", "/#/boat?id=7"]
        [found] = (await ask(services, url=routed, query="loop slips", max_pages=0))["results"]
        assert found["url"] == f"{routed}#/ropes"
        text = str(await ask(services, tool="read_url", url=f"{routed}#/ropes"))
    assert f"URL Source: {routed}#/ropes" in text and "never slips" in text


async def test_routes_without_a_browser_leave_a_site_incomplete(routed):
    async with app(allow_private=True, browser_path="none") as services:
        answer = await ask(services, url=routed)
    assert counts(answer) == (1, 4, False) and f"{routed}#/ropes" in answer["notes"][0]


async def test_a_fragment_is_no_route_where_no_script_reads_it(web):
    web.serve("/", page("Front", links=["#!", "#/top", "/data.json#/boats/0"]))
    web.serve("/data.json", {"boats": ["Puffin"]})
    answer = await crawl(web.base)
    assert counts(answer) == (2, 2, True) and paths(answer) == ["/", "/data.json"]


def serve_manual(web, top="/docs/"):
    menu = [f"{top}{name}/" for name in ("intro", "guide/ropes", "guide/knots", "api")]
    header = '<nav><a href="/">Home</a><a href="/blog/">Blog</a><a href="/shop/">Shop</a></nav>'
    for n, place in enumerate(menu):
        web.serve(place, header * (top != "/") + story(n, menu))
    return menu


@pytest.mark.parametrize("top", ["/docs/", "/en/v2/", "/"])
@pytest.mark.parametrize("start", ["intro/", "guide/ropes/"])
async def test_a_page_alone_in_its_folder_leads_to_its_manual(top, start, web):
    menu = serve_manual(web, top)
    async with app(allow_private=True) as services:
        for _ in range(2):
            answer = await ask(services, url=web.base + top + start)
            assert (answer["site"], *counts(answer)) == (web.base + top, 4, 4, True)
            assert f"{top}{start} has no other pages" in answer["notes"][0]
    assert sorted(fetched(web)) == sorted(menu)


@pytest.mark.parametrize("is_linked", [True, False])
async def test_a_folder_with_pages_of_its_own_is_not_widened(is_linked, web):
    menu = serve_manual(web)
    own = web.serve("/docs/api/boats", story(9))
    if is_linked:
        web.serve("/docs/api/", story(3, [*menu, "boats"]))
    else:
        web.serve("/sitemap.xml", sitemap([own]))
    answer = await crawl(f"{web.base}/docs/api/")
    assert paths(answer) == ["/docs/api/", "/docs/api/boats"] and "notes" not in answer


@pytest.mark.parametrize("is_named", [True, False])
async def test_a_feed_gives_its_posts(is_named, web):
    web.serve("/robots.txt", f"Sitemap: {web.base}/feed.xml" * is_named)
    web.serve("/", page("Front", links=["feed.xml"] * (not is_named)))
    item = f"<item><title>Storm</title><link>{web.serve('/storm', story(1))}</link></item>"
    web.serve("/feed.xml", f"<rss><channel>{item}</channel></rss>", content_type="application/rss+xml")
    assert "/storm" in paths(await crawl(web.base))


async def test_the_map_has_the_order_of_the_menus(web):
    web.serve("/", page("Front", links=["start/", "guide/", "api"], head="<link rel=next href=api>"))
    web.serve("/start/", story(1, ["/guide/b", "zinc", "iron"]))
    web.serve("/guide/", story(2, ["c", "b", "a"]))
    order = [
        "/",
        "/start/",
        "/start/zinc",
        "/start/iron",
        "/guide/",
        "/guide/c",
        "/guide/b",
        "/guide/a",
        "/api",
    ]
    order += ["/unlinked", "/also-unlinked"]
    for n, place in enumerate(order):
        if not place.endswith("/"):
            web.serve(place, story(10 + n))
    web.serve("/sitemap.xml", sitemap(web.base + place for place in sorted(order, reverse=True)))
    async with app(allow_private=True) as services:
        found = paths(answer := await ask(services, url=web.base, max_tokens=200))
        assert len(found) < len(order)
        while "next_cursor" in answer:
            found += paths(answer := await ask(services, cursor=answer["next_cursor"], max_tokens=200))
    assert found == order


async def test_a_cursor_keeps_its_order_while_a_crawl_changes_the_sites(web):
    places = [f"/{word(n)}" for n in range(30)]
    web.serve("/", page("Front", links=["menu"]))
    web.serve("/menu", page("Menu", links=places[::-1]))
    web.serve("/sitemap.xml", sitemap(web.serve(place, story(n)) for n, place in enumerate(places)))
    async with app(allow_private=True) as services:
        found = paths(answer := await ask(services, url=web.base, max_pages=1, max_tokens=300))
        assert paths(await ask(services, url=web.base)) == ["/", "/menu", *places[::-1]]
        while "next_cursor" in answer:
            found += paths(answer := await ask(services, cursor=answer["next_cursor"], max_tokens=300))
    assert found == ["/", "/menu", *places]
