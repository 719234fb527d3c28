"""`search_site` and `trotline index` with a sign-in."""

import json

import pytest

from tests.support.accounts import ADA, BOB, Club, cli, cookies_of
from tests.support.client import serve
from tests.support.web import article
from trotline.fetch.actions import by_address

DANGERS = {
    "/logout": "<a href=/logout>Bye</a>",
    "/bye": "<a href=/bye>Sign out</a> <a href=/bye>Ada's account</a>",
    "/door": "<a href=/door><i class='fa fa-sign-out'></i></a>",
    "/boats/7/delete": "<a href=/boats/7/delete>Sink</a>",
    "/x1": "<a href=/x1>Remove this boat</a> <a href=/x1><img src=/bin.png></a>",
    "/x2": "<a href=/x2 data-method=post>Boat</a>",
    "/x3": "<a href=/x3 data-confirm='Sure?'>Boat</a>",
    "/x4": "<a href=/x4 onclick='return confirm(1)'>Boat</a>",
    "/x5": "<a href=/x5 rel='noopener nofollow'>Boat</a>",
    "/x6": "<a href='/x6?_wpnonce=8a3f09c1d2'>Boat</a>",
    "/x7": "<a href='/x7?do=trash&id=3'>Boat</a>",
    "/x8": "<a href=/x8 aria-label=Delete><svg></svg></a>",
    "/x9": "<a href='/x9?s={session}'>Boat</a>",
}
PAGES = {
    "/docs/how-to-delete-a-project": "<a href=/docs/how-to-delete-a-project>How to delete a project</a>",
    "/docs/remove-members": "<a href=/docs/remove-members>Remove members</a>",
    "/boats/7": "<a href=/boats/7>Kestrel</a> <a href=/boats/7 data-method=delete>Delete</a>",
}


def clubhouse(web, **headers):
    club = Club(web)
    links = " ".join([*DANGERS.values(), *PAGES.values(), "<a href=/moved>Moved</a>"])
    club.page("/", article("Clubhouse", f"Welcome, {{name}}. Your key is {{session}}. {links}"), **headers)
    club.page("/moved", "", 302, location="/account/deactivate")
    club.page("/sitemap.xml", "<urlset><url><loc>/mail/3/archive</loc></url></urlset>")
    for path in [*DANGERS, *PAGES]:
        club.page(path, **headers)
    return club


@pytest.mark.parametrize("control", ["max-age=3600", "no-store"])
async def test_a_signed_crawl_leaves_what_may_change_something(web, home, control):
    await clubhouse(web, cache_control=control).log_in()
    async with serve("--allow-private") as client:
        found = await client.json("search_site", url=web.base, query="welcome key")
    asked = {each.place for each in web.requests} - {"/robots.txt", "/sitemap.xml", "/llms.txt"}
    assert asked == {"/", "/moved", *PAGES} and {each.method for each in web.requests} == {"GET"}
    assert (found["pages_indexed"], found["pages_known"], found["complete"]) == (4, 16, False)
    notes = " ".join(found["notes"])
    assert "may change something: 12 links" in notes and "sign out: 3 links" in notes
    assert "Welcome, Ada" in found["results"][0]["text"] and ADA not in json.dumps(found)
    assert not any(ADA.encode() in path.read_bytes() for path in home.glob("*.db*"))
    assert not any(map(cookies_of, web.seen("/robots.txt")))


async def test_an_index_lasts_as_long_as_its_sign_in(web):
    club = Club(web)

    def front(visit):
        name = club.members.get(cookies_of(visit.seen).get("sessionid"), "a stranger")
        text = "</p><p>".join(f"Entry {n} in the logbook of {name}." for n in range(200))
        visit.reply(article(text=f"{text} <a href=/logout>Log out</a>"), cache_control="max-age=3600")

    web.serve("/", front)
    async with serve("--allow-private") as client:

        async def search(url=web.base, **more):
            return await client.text("search_site", url=url, query="logbook", max_tokens=400, **more)

        assert "of a stranger" in await search()
        assert f"{web.base}/ was indexed signed out" in await club.log_in()
        assert "indexed before the sign-in" in await search("")
        found = json.loads(text := await search())
        assert "of Ada" in text and found["complete"] and "of Ada" in await search("")
        assert "of Ada" in await search(cursor=found["next_cursor"])
        assert [each.get("signed_in") for each in (await client.json("site_list"))["sites"]] == [True]
        assert "No site is indexed" in await cli("index", "--list", "--owner", "bob")
        assert f"Removed the index of {web.base}/" in await club.log_in(BOB)
        assert "1 of 1 known pages" in await cli("index", web.base)
        assert "of Bob" in await search(max_pages=0)
        assert "has ended" in await client.failure("search_site", cursor=found["next_cursor"])
        assert f"Removed the index of {web.base}/" in await cli("logout", web.base)
        assert "of a stranger" in await search() and "Bob" not in await search("")


async def test_an_expired_sign_in_stops_a_search_but_one_closed_page_does_not(web):
    club, command = Club(web), f"`trotline login {web.base}`"
    club.page("/", article(text="The logbook. <a href=/board>Board</a>"), cache_control="no-cache")
    web.serve("/board", "", 302, location="/login?next=/board")
    async with serve("--allow-private") as client:
        failure = await client.failure("search_site", url=web.base, query="logbook")
        assert failure.startswith("blocked: ") and command in failure
        await club.log_in()
        found = await client.json("search_site", url=web.base, query="logbook")
        assert found["results"] and not found["complete"] and command in " ".join(found["notes"])
        club.members.clear()
        for url in (web.base, web.base, club.page("/other/")):
            failure = await client.failure("search_site", url=url, query="logbook")
            assert failure.startswith("needs_key: ") and command in failure


@pytest.mark.parametrize(
    ("verdict", "paths"),
    [
        (
            "sign-out",
            """/users/sign_out /Account/LogOff /wp-login.php?action=logout /wiki/Special:UserLogout /?logout
            /logout.php /#/signout /index.php?title=Special:UserLogout /de/abmelden /ucp.php?mode=logout""",
        ),
        (
            "action",
            """/posts/3/delete/ /deleteUser.do?id=3 /notifications/mark-all-read /cart/add/3 /?add-to-cart=5
            /mail/3/archive /vote?id=3&how=up /p?csrf_token=abcdef123 /i.php?action=frobnicate /users/7/ban
            /admin/password_change/ /list?delete=3 /unsubscribe /wiki/Tides/delete /m.php?sesskey=Ab3dE6gH""",
        ),
        (
            "",
            """/docs/how-to-delete-a-project /docs/how-to-log-out /help/reset-password /blog/archive
            /admin/auth/user/1/change/ /items?page_token=abcdef123 /search?q=delete /i.php?action=view
            /docs/1/start /deleted-scenes /issues?state=closed&sort=updated /blog/outage /catalog/outdoor
            /2026/03/why-we-remove-the-old-pier /posts?author=adalovelace /blog/2026/archive
            /news/2026/ /settings""",
        ),
    ],
    ids=["sign-out", "action", "page"],
)
def test_addresses(verdict, paths):
    assert [path for path in paths.split() if by_address(f"https://club.example{path}") != verdict] == []
