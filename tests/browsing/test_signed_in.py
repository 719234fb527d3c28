"""`browse` on a site where its owner is signed in."""

import re

import pytest

from tests.browser.test_render import needs_chromium
from tests.support.accounts import ADA, BOB, Club, cli, cookies_of
from tests.support.browsing import agent
from tests.support.folders import call
from tests.support.web import Web
from trotline.dispatch.call import Caller
from trotline.failures import NotFound
from trotline.fetch.sign_in import Cookie, SignIn
from trotline.fetch.urls import parse_url

pytestmark = needs_chromium

DESK = """<p>Hello {name}, your cookie is {session}.</p>
    <button onclick="fetch('/resign', {method: 'POST'}); console.error(this.dataset.key)" data-key={session}>
    Resign</button>"""


async def sign_in(me, url, session=ADA, owner="", **more):
    origin = parse_url(url).origin
    cookies = (Cookie("sessionid", session, origin.host, http_only=True),)
    await me.services.sign_ins.keep(owner, SignIn("", origin, cookies, **more))


def person(*answers, **about):
    """Gives a caller whose client shows questions, and the list of their messages."""
    asked, left = [], [*answers]

    async def ask(requests):
        asked.extend(each["params"]["message"] for each in requests.values())
        return {key: {"action": left.pop(0)} for key in requests}

    return Caller(ask=ask, **about), asked


async def test_steps_need_approval_once_for_each_site_and_session(web, tmp_path):
    with Web(tmp_path) as other, Web(tmp_path) as public:
        desk, second = (Club(each).page("/", DESK) for each in (web, other))
        start = public.serve(
            "/", f"""<button onclick="fetch('/like')">Like</button><a href={desk}>Desk</a>"""
        )
        async with agent(web, other, public) as me:
            await sign_in(me, desk), await sign_in(me, second)
            caller, asked = person("decline", "accept", "accept", "accept", session="1")
            mine = me.other(caller)
            assert "Log in" in await mine.open(start, ("click", "Like"), ("click", "Desk"))
            assert "Hello Ada" in await mine.open(desk, ("wait", "", "Hello")) and not asked

            refused = await mine.fails(("click", "Like"), ("click", "Desk"), ("click", "Resign"), url=start)
            assert re.match(r"not_allowed: step 3 \(click Resign\) failed: .* Steps 1 to 2 ran\.", refused)
            assert (len(public.seen("/like")), web.seen("/resign")) == (2, [])
            assert f"act as you on 127.0.0.1:{web.server_port}" in asked[0] and '"on": "Resign"' in asked[0]

            await mine.open(start, ("click", "Like"), ("click", "Desk"), ("click", "Resign"))
            await mine.do(("click", "Resign"))
            assert (len(asked), len(public.seen("/like")), len(web.seen("/resign"))) == (2, 3, 2)
            await mine.open(second, ("click", "Resign"))
            await me.other(Caller(ask=caller.ask, session="2")).open(desk, ("click", "Resign"))
            assert len(asked) == 4
            # This client cannot ask, so its own prompt is the approval.
            await me.open(desk, ("click", "Resign"))
        async with agent(web, confirm="destructive") as me:
            assert "there is no way to ask here" in await me.fails(("click", "Resign"), url=desk)
        assert len(web.seen("/resign")) == 4


async def test_a_sign_in_is_its_owners_alone_is_never_shown_and_ends_with_a_logout(web):
    desk = (club := Club(web)).page("/", DESK + "<p>The tide turns twice a day. " * 100)
    async with agent(web) as me:
        await sign_in(me, desk, ADA, "ada"), await sign_in(me, desk, BOB, "bob")
        ada, bob = me.other(Caller("ada")), me.other(Caller("bob"))
        text = await ada.open(desk, ("click", "Resign"), max_tokens=300)
        assert (
            "Hello Ada, your cookie is [key]." in text and "Console error: [key]" in text and ADA not in text
        )
        assert [each["type"] for each in (await ada.call(view="image"))["content"]] == ["text"]
        assert "Hello Bob" in await bob.open(desk)
        assert "Log in" in await me.open(desk)

        await cli("logout", desk, "--owner", "ada")
        assert "the page was lost, since the sign-in to" in await ada.fails(("click", "Resign"))
        assert "sign-in that has ended" in await ada.fails(cursor=re.search(r"Next Cursor: (\S+)", text)[1])
        assert "Log in" in await ada.open(desk)

        del club.members[BOB]
        expired = await bob.fails(("click", "Resign"), url=desk + "?again")
        assert expired.startswith("needs_key: ") and f"trotline login {web.base} --owner bob" in expired
        assert len(web.seen("/resign")) == 1


async def test_a_session_and_a_reader_share_a_cookie_that_each_request_replaces(web):
    issued = [ADA]

    def rotate(visit):
        if cookies_of(visit.seen).get("sessionid") != issued[-1]:
            return visit.reply("Stale", 401)
        issued.append(f"{BOB}{len(issued)}")
        page = "<p>The logbook of the harbour office is here for its members to read."
        return visit.reply(page, set_cookie=f"sessionid={issued[-1]}; HttpOnly", cache_control="no-store")

    url = web.serve("/", rotate)
    async with agent(web) as me:
        await sign_in(me, url)
        for _ in range(2):
            assert "logbook" in await me.open(url)
            assert "logbook" in await call(me.services, "read_url", url=url)


async def test_a_header_goes_only_with_the_sites_own_requests(web, tmp_path):
    with Web(tmp_path) as other:
        web.serve("/away", status=302, location=other.serve("/there", "<p>Elsewhere"))
        url = web.serve("/", f"<a href=/away>Away</a><img src=/own><img src={other.base}/foreign>")
        forged = other.serve(
            "/forged", f"<img src={url}asked><form method=post action={url}sent><button>Go</button>"
        )
        async with agent(web, other) as me:
            await sign_in(me, url, headers={"Authorization": f"Bearer {BOB}"})
            await me.open(url, ("click", "Away"))
            await me.open(forged, ("click", "Go"))
        signed = {each.place for each in web.requests if "authorization" in each.headers}
        assert (
            signed - {"/favicon.ico"} == {"/", "/own", "/away"} and web.seen("/asked") and web.seen("/sent")
        )
        assert not any(each.headers.keys() & {"authorization", "cookie"} for each in other.requests)


async def test_no_start_of_a_secret_is_left_where_a_name_is_cut(web):
    url = Club(web).page(
        "/",
        f"""<button id="{"a" * 30}{{session}}" style="padding: 1em"></button>
        <button aria-label="{"b" * 290}{{session}}">Go</button>
        <input placeholder="{"c" * 290}{{session}}">""",
    )
    async with agent(web) as me:
        await sign_in(me, url)
        text = await me.open(url)
    assert ADA[:8] not in text and all(f"{each * 20}[key]" in text for each in "abc")


async def test_a_secret_is_in_no_failure_picture_or_download(web):
    club = Club(web)
    club.page("/file", "session {session}", content_type="text/plain", content_disposition="attachment")
    url = club.page(
        "/",
        """<a href=/file>Export</a><select aria-label=Key><option>{session}</select><div id=host></div>
        <div style="position: relative"><button>Under</button>
        <div style="position: absolute; inset: 0">"""
        + "Word " * 14
        + "{session}</div></div>",
    )
    shadow = club.page("/shadow", "<p><template shadowrootmode=closed>{session}</template>")
    async with agent(web) as me:
        await sign_in(me, url)
        answers = [await me.fails(("click", "Under"), url=url), await me.fails(("select", "Key", "other"))]
        assert ADA[:8] not in str(answers) and 'options are "[key]"' in answers[1]
        file = re.search(r"Downloaded (\S+),", await me.do(("click", "Export")))[1]
        assert (await call(me.services, "read_url", url=file)).endswith("session [key]")
        assert len((await me.call(shadow, view="image"))["content"]) == 1
        assert "Removed the download file" in await cli("logout", url)
        with pytest.raises(NotFound):
            await call(me.services, "read_url", url=file)


async def test_steps_that_waited_for_approval_do_not_run_on_another_page(web):
    async def ask(requests):
        await me.open(club.page("/other", DESK))
        return {key: {"action": "accept"} for key in requests}

    desk = (club := Club(web)).page("/", DESK)
    async with agent(web) as me:
        await sign_in(me, desk)
        refused = await me.other(Caller(ask=ask)).fails(("click", "Resign"), url=desk)
    assert "the page changed while the user was being asked. No step ran" in refused and not web.seen(
        "/resign"
    )
