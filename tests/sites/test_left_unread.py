"""A page is not passed over as a copy, a repeat or a move when it is none."""

from itertools import count
from secrets import token_hex

import pytest

from tests.sites.test_completeness import change_index
from tests.sites.test_reach import crawl, paths, story, word
from tests.sites.test_search_site import ask, counts, fetched, page
from tests.support.app import app

stored_or_not = pytest.mark.parametrize("control", [None, "no-store"])


@stored_or_not
@pytest.mark.parametrize("order", [("", "v1/", "v2/"), ("v1/", "v2/", "")], ids=["wide", "narrow"])
async def test_each_version_has_the_pages_that_it_shares_with_another(order, control, web):
    names = [word(n) for n in range(10)]
    web.serve("/docs/", page("Docs", links=["v1/", "v2/"]))
    for version in ("v1", "v2"):
        web.serve(f"/docs/{version}/", page(version, links=names))
        for n, name in enumerate(names):
            web.serve(f"/docs/{version}/{name}", story(n), cache_control=control)
    async with app(allow_private=True, site_timeout=200) as services:
        for folder in order:
            answer = await ask(services, url=f"{web.base}/docs/{folder}", fresh=not folder)
            assert answer["complete"]
        for folder in ("v1/", "v2/"):
            answer = await ask(services, url=f"{web.base}/docs/{folder}", query=f"{word(4)}z", max_pages=0)
            assert counts(answer) == (11, 11, True)
            assert answer["results"][0]["url"].startswith(f"{web.base}/docs/{folder}{word(4)}")


@stored_or_not
@pytest.mark.parametrize("fate", ["changes", "goes", "becomes a copy"])
async def test_a_copy_is_read_again_when_its_original_is_no_longer_like_it(fate, control, web, home):
    web.serve("/", page("Front", links=["first", "other"]))
    web.serve("/first", story(1, ["second"]), cache_control=control)
    web.serve("/second", story(1), cache_control=control)
    web.serve("/other", story(2), cache_control=control)
    async with app(allow_private=True) as services:
        assert paths(await ask(services, url=web.base)) == ["/", "/first", "/other"]
        web.serve(
            "/first", story(2 + (fate == "changes")), 404 if fate == "goes" else 200, cache_control=control
        )
        change_index(home, "UPDATE pages SET due = 1 WHERE path = '/first'")
        answer = await ask(services, url=web.base)
    assert answer["complete"] and "/second" in paths(answer)


@pytest.mark.parametrize("fresh", [True, False])
@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ('<p>Get <a href="https://example.org/tool-{}.tgz">the release</a> now.</p>', "tool-new.tgz"),
        ('<h2 id="{}">The release</h2><p>Get the release and unpack it.</p>', "/#new"),
        ('<pre><code class="language-{}">get the release</code></pre>', "```new"),
    ],
    ids=["link", "anchor", "code"],
)
async def test_a_change_that_leaves_the_words_alone_is_shown(markup, shown, fresh, web):
    async with app(allow_private=True) as services:
        for value in ("old", "new"):
            web.serve("/", page("Install", markup.format(value)), cache_control="no-cache")
            answer = await ask(services, url=web.base, query="release", fresh=fresh)
    assert shown in str(answer["results"])


async def test_pages_that_differ_in_a_session_in_their_links_are_copies(web):
    def serve(visit):
        visit.reply(page("Front", f'<p>See <a href="/?sid={token_hex(16)}">the front</a> again.</p>'))

    web.serve("/", serve)
    assert counts(await crawl(web.base)) == (1, 1, True)


@stored_or_not
@pytest.mark.parametrize(
    ("listing", "card"), [("/?page={}", "/work/{}"), ("/page/{}/", "/work/{}"), ("/?page={}", "/work?id={}")]
)
async def test_a_gallery_whose_pages_have_the_same_words_is_followed(listing, card, control, web):
    def gallery(visit):
        n = int(visit.seen.query.get("page") or visit.seen.place[6:-1] or 1)
        cards = "".join(f'<a href="{card.format(n * 3 + k)}"><img src="/a.png" alt=""></a>' for k in range(3))
        visit.reply(page("Gallery", cards, [listing.format(n + 1)] * (n < 15)), cache_control=control)

    web.serve("/", gallery)
    web.serve("/page/*", gallery)
    web.serve("/work*", lambda visit: visit.reply(story(visit.seen.query.get("id") or visit.seen.place[6:])))
    assert counts(await crawl(web.base)) == (46, 46, True)


async def test_a_gallery_that_is_cut_as_endless_is_not_complete(web):
    def gallery(visit):
        n = int(visit.seen.query.get("page", 1))
        visit.reply(page("Gallery", links=[f"/work?name={word(n)}", f"?page={n + 1}"]))

    web.serve("/", gallery)
    web.serve("/work", lambda visit: visit.reply(page(visit.seen.query["name"])))
    answer = await crawl(web.base)
    assert not answer["complete"] and "Any number of pages may lie beyond" in answer["notes"][0]


async def test_a_calendar_of_copies_ends_though_each_links_to_a_new_address(web):
    def serve(visit):
        year = int(visit.seen.query["year"])
        visit.reply(page("Events", links=[f"?year={year + 1}", f"/print/{year}"]))

    web.serve("/", page("Front", links=["/events?year=2020"]))
    web.serve("/events", serve)
    assert not (await crawl(web.base))["complete"] and len(fetched(web)) < 25


@pytest.mark.parametrize(
    "target", ["/login?next={}", "/porte?suite={}", "/porte", "https://id.example/oauth2/authorize?state=1"]
)
async def test_pages_behind_a_login_are_named_and_those_that_moved_are_not(target, web):
    closed = [f"/docs/{word(n)}" for n in range(8)]
    web.serve("/docs/", page("Docs", links=[*closed, "moved", "away", "renamed"]))
    for place in closed:
        web.serve(place, "", 302, location=target.format(place))
    web.serve("/porte", "<title>Porte</title><form><input name=u><input type=password></form>")
    web.serve("/docs/moved", "", 301, location="/guides/sso?from=docs")
    web.serve("/docs/away", "", 302, location=web.serve("/blog/away", story(1)))
    web.serve("/docs/renamed", "", 302, location=web.serve("/docs/login", story(2)))
    answer = await crawl(f"{web.base}/docs/")
    note, step = answer["notes"]
    assert "`trotline login URL`" in step
    assert counts(answer) == (2, 10, False) and "login" in note
    assert all(web.base + place in note for place in closed)


@pytest.mark.parametrize(
    "values", [("en", "de", "es", "fr"), ("release-2024-01-15", "release-2025-01-15")], ids=["short", "long"]
)
@pytest.mark.parametrize("translated", [range(6, 12), [11]], ids=["half", "last"])
async def test_a_choice_is_read_on_every_page_though_most_ignore_it(values, translated, web):
    def serve(visit):
        n = int(visit.seen.place[2:])
        is_own = n in translated and visit.seen.query.get("v") == values[-1]
        visit.reply(story(n + 100 * is_own, [f"?v={each}" for each in values]))

    web.serve("/", page("Front", links=[f"/p{n}" for n in range(12)]))
    web.serve("/p*", serve)
    async with app(allow_private=True, site_timeout=200) as services:
        while not (answer := await ask(services, url=web.base, max_pages=9))["complete"]:
            assert "Not read yet" in answer["notes"][0] and len(fetched(web)) < 70
    assert answer["pages_indexed"] == 13 + len(translated)


async def test_a_parameter_with_many_values_is_read_everywhere_once_one_has_mattered(web):
    def serve(visit):
        n, value = int(visit.seen.place[2:]), visit.seen.query.get("v")
        is_own = (n, value) in [(0, word(0)), (3, word(31))]
        visit.reply(story(n + 100 * is_own, [f"?v={word(each)}" for each in range(32)]))

    web.serve("/", page("Front", links=[f"/p{n}" for n in range(4)]))
    web.serve("/p*", serve)
    assert counts(await crawl(web.base)) == (7, 7, True)


async def test_a_language_that_links_pass_on_is_followed_through_untranslated_pages(web):
    def serve(visit):
        n, is_french = int(visit.seen.place[2:]), "lang" in visit.seen.query
        links = [f"/p{n + 1}?lang=fr"] * (is_french and n < 9) or ["/p0?lang=fr"]
        visit.reply(story(n + 100 * (is_french and n == 9), links))

    web.serve("/", page("Front", links=[f"/p{n}" for n in range(10)]))
    web.serve("/p*", serve)
    assert counts(await crawl(web.base)) == (12, 12, True)


async def test_a_site_is_not_complete_while_a_page_may_hide_among_files(web, home):
    files = [f"/docs/{word(n)}.js" for n in range(100)]
    web.serve("/docs/*", "let a = 1", content_type="text/javascript")
    web.serve("/docs/", page("Front", links=[*files, web.serve("/docs/zNode.js", story(1)), "p0"]))
    for n in range(20):
        web.serve(f"/docs/p{n}", story(10 + n, [f"p{n + 1}"] * (n < 19)))
    async with app(allow_private=True, site_timeout=200) as services:
        answer = await ask(services, url=f"{web.base}/docs/", max_pages=45)
        assert counts(answer) == (21, 21, False) and "Not checked yet" in answer["notes"][0]
        assert counts(await ask(services, url=f"{web.base}/docs/")) == (22, 22, True)
        assert {len(web.seen(place)) for place in files} == {1}
        change_index(home, "UPDATE pages SET due = 1, asked_at = state = 'read'")
        await ask(services, url=f"{web.base}/docs/", max_pages=22)
    assert {len(web.seen(place)) for place in files} == {1} and len(web.seen("/docs/p19")) == 2


async def test_a_download_is_not_fetched_whole_where_it_redirects_to(web):
    def endless(visit):
        visit.begin(content_type="application/zip", content_length=1 << 40)
        visit.hang()

    numbers = count()
    web.serve("/", page("Front", links=["all.zip", "Node.js"]))
    web.serve("/all.zip", "", 302, location=web.serve("/blob", endless))
    web.serve("/Node.js", "", 301, location=web.serve("/node", story(1)))
    assert counts(await crawl(web.base)) == (2, 2, True)
    web.serve("/blob", lambda visit: visit.reply("", 302, location=f"/blob?n={next(numbers)}"))
    assert not (await crawl(web.base, fresh=True))["complete"] and next(numbers) < 10


async def test_a_page_that_is_named_like_a_file_and_refuses_once_is_kept(web):
    web.serve("/", page("Front", links=[web.serve("/Node.js", story(1))]))
    assert counts(await crawl(web.base)) == (2, 2, True)
    web.serve("/Node.js", "", 403)
    assert counts(await crawl(web.base, fresh=True)) == (2, 2, False)


@pytest.mark.parametrize("status", [200, 404])
async def test_files_and_refreshes_do_not_starve_each_other(status, web, home):
    web.serve("/", page("Front", links=[*(f"p{n}" for n in range(30)), *(f"f/{n}.png" for n in range(40))]))
    web.serve("/p*", lambda visit: visit.reply(story(visit.seen.place[2:])))
    web.serve("/f/*", b"\x89PNG", status, content_type="image/png")
    async with app(allow_private=True, site_timeout=200) as services:
        for _ in range(9):
            answer = await ask(services, url=web.base, max_pages=31)
            change_index(home, "UPDATE pages SET due = 1 WHERE state != 'left'")
        assert counts(answer) == (31, 31, True)
        before = len(fetched(web))
        await ask(services, url=web.base, max_pages=31)
    assert len({place for place in fetched(web)[before:] if not place.endswith(".png")}) == 31


@pytest.mark.parametrize("first_copy", [0, 3])
async def test_a_run_of_copies_with_a_cursor_like_a_token_is_not_complete(first_copy, web):
    def serve(visit):
        n = int(visit.seen.query["after"][-4:])
        visit.reply(story(n if n > 40 else min(n, first_copy), [f"/log?after=5f0c9a7e3b1d{n + 1:04}"]))

    web.serve("/", page("Front", links=["/log?after=5f0c9a7e3b1d0000"]))
    web.serve("/log", serve)
    assert not (await crawl(web.base))["complete"]


def serve_feed(web, place, posts):
    entries = (f'<entry><link href="{web.serve(f"/blog/{n}", story(n))}"/></entry>' for n in range(posts))
    web.serve(place, f"<feed>{''.join(entries)}</feed>", content_type="application/atom+xml")
    return {f"/blog/{n}" for n in range(posts)}


def announcing(place):
    return page("Blog", head=f'<link rel=alternate type="application/rss+xml" href="{place}">')


@pytest.mark.parametrize("place", ["/blog/feed.atom", "/blog/index.rss"])
async def test_a_linked_feed_gives_its_posts_whatever_its_name(place, web):
    web.serve("/blog/", page("Blog", links=[place]))
    assert serve_feed(web, place, 3) <= set(paths(await crawl(f"{web.base}/blog/")))


@pytest.mark.parametrize("place", ["/blog/feed", "/feed.atom"])
@pytest.mark.parametrize("announcer", ["/blog/", "/blog/about"])
async def test_an_announced_feed_gives_its_posts_and_later_ones(place, announcer, web):
    web.serve("/blog/", page("Front", links=["about"]))
    web.serve(announcer, announcing(place))
    for total in (2, 3):
        posts = serve_feed(web, place, total)
        answer = await crawl(f"{web.base}/blog/", fresh=True)
        assert answer["complete"] and posts <= set(paths(answer))


async def test_an_announced_feed_that_robots_may_not_read_is_left(web):
    web.serve("/robots.txt", "User-agent: *\nDisallow: /feed")
    web.serve("/blog/", announcing("/feed"))
    serve_feed(web, "/feed", 2)
    assert counts(await crawl(f"{web.base}/blog/")) == (1, 1, True) and not web.seen("/feed")
