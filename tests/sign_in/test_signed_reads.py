"""Reading with a sign-in, through the real server and commands."""

import json
import re
from base64 import b64encode
from html import escape
from urllib.parse import quote

import pytest
import trio

from tests.support.accounts import ADA, BOB, LOGIN_PAGE, Club, cli, cookies_of
from tests.support.app import app
from tests.support.client import serve
from tests.support.network import connect, serve_http
from tests.support.programs import Redis, program
from tests.support.web import Web, article
from trotline.failures import Blocked, NeedsKey
from trotline.fetch.messages import Request
from trotline.fetch.sign_in import Cookie, SignIn
from trotline.fetch.urls import parse_url
from trotline.reader.source import Source

LONG = article(text="</p><p>".join(f"Entry {n} in the logbook of {{name}}." for n in range(300)))


async def signed(services, url, *cookies, owner="", **more):
    origin = parse_url(url).origin
    await services.sign_ins.keep(owner, SignIn("", origin, cookies, **more))
    return await services.sign_ins.ticket(owner, origin)


async def test_a_running_server_sees_a_login_and_a_logout(web, home):
    club = Club(web)
    url, long = club.page("/log"), club.page("/long", LONG)
    async with serve("--allow-private") as client:
        failure = await client.failure("read_url", url=url)
        assert failure.startswith("blocked: ") and f"`trotline login {web.base}`" in failure
        assert await club.log_in() == f"Signed in to {web.base} with 1 cookie.\n"
        assert "logbook of Ada" in await client.text("read_url", url=url)
        assert "Cached:" in await client.text("read_url", url=url)
        assert "logbook of Ada" in (await client.json("scrape", url=url))["content"]
        assert "logbook of Ada" in await client.text("read_urls", urls=[url])
        assert "logbook of Ada" in await cli("read", url)
        cursor = (await client.json("scrape", url=long, max_tokens=400))["next_cursor"]
        assert "logbook of Ada" in await client.text("read_url", cursor=cursor)
        assert await cli("login", "--list") == f"{web.base}: 1 cookie\n"
        await club.log_in(BOB)
        assert "Ada" not in await client.text("read_url", url=url, changes=True)
        assert "sign-in that has ended" in await client.failure("read_url", cursor=cursor)
        assert "Forgot the sign-in" in await cli("logout", web.base)
        assert (await client.failure("read_url", url=url)).startswith("blocked: ")
        web.serve("/log", article(text="Nothing but the public notices are left here."))
        assert "No earlier read" in await client.text("read_url", url=url, changes=True)
    assert "There was no sign-in" in await cli("logout", web.base)
    files = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    assert not any(secret.encode() in data for data in files for secret in (ADA, BOB))


async def test_owners_share_neither_pages_nor_cookies(web):
    club = Club(web)
    url = club.page("/log")
    await club.log_in(ADA, "--owner", "ada")
    await club.log_in(BOB, "--owner", "bob")
    tokens = {name: name * 8 for name in ("ada", "bob", "eve")}
    with serve_http(
        "--allow-private", env={"TROTLINE_TOKENS": ",".join(map("=".join, tokens.items()))}
    ) as server:
        for name, expected in [
            ("ada", "of Ada"),
            ("bob", "of Bob"),
            ("eve", "--owner eve"),
            ("ada", "of Ada"),
        ]:
            async with connect(server.url, "ws", token=tokens[name]) as client:
                assert expected in (await client.texts("read_url", url=url))[0]
    assert await cli("login", "--list") == "No site is signed in to.\n"


async def test_the_same_cookie_of_two_owners_is_two_requests(web):
    def slowly(visit):
        visit.hang(0.3)
        visit.reply("Hello", cache_control="public, max-age=60")

    url, cookie = web.serve("/", slowly), Cookie("team", "blue", "127.0.0.1")
    async with app(allow_private=True) as services:
        tickets = [None, *[await signed(services, url, cookie, owner=name) for name in ("ada", "bob")]]
        async with trio.open_nursery() as nursery:
            for ticket in tickets:
                nursery.start_soon(services.fetcher.fetch, Request(url, sign_in=ticket))
    assert sorted(each.headers.get("cookie", "") for each in web.requests) == ["", "team=blue", "team=blue"]


async def test_it_goes_only_to_its_own_site(internet):
    cookies = [
        Cookie("own", "1", "app.club.example"),
        Cookie("wide", "2", ".club.example"),
        Cookie("deep", "3", "app.club.example", "/deep"),
        Cookie("old", "4", "app.club.example", expires=5),
    ]
    expected = {
        "https://app.club.example/deep/a": ("deep=3; own=1; wide=2", "key"),
        "https://app.club.example/deeper": ("own=1; wide=2", "key"),
        "https://www.app.club.example/": ("wide=2", None),
        "https://files.app.club.example/": ("wide=2", None),
        "http://app.club.example/plain": (None, None),
        "https://app.club.example:8443/port": (None, None),
        "https://blog.club.example/": (None, None),
        "https://notapp.club.example/": (None, None),
        "https://elsewhere.example/": (None, None),
    }
    for host in ("app.club.example", "elsewhere.example"):
        internet.serve(f"{host}/go", lambda visit: visit.reply("", 302, location=visit.seen.query["to"]))
    async with app() as services:
        ticket = await signed(services, "app.club.example", *cookies, headers={"X-Key": "key"})

        async def sent(url):
            await services.fetcher.fetch(Request(url, sign_in=ticket))
            return tuple(map(internet.requests[-1].headers.get, ("cookie", "x-key")))

        for url, headers in expected.items():
            assert await sent(url) == await sent(f"https://app.club.example/go?to={url}") == headers, url
            assert await sent(f"https://elsewhere.example/go?to={url}") == (None, None)
        found = {url: bool(await services.sign_ins.find("", parse_url(url).origin)) for url in expected}
    assert [*found.values()] == [True] * 5 + [False] * 4


async def test_another_port_of_this_machine_gets_nothing(web, tmp_path):
    with Web(tmp_path) as other:
        url = web.serve("/away", "", 302, location=other.serve("/", article()))
        async with app(allow_private=True) as services:
            ticket = await signed(
                services, url, Cookie("sessionid", ADA, "127.0.0.1"), headers={"X-Key": BOB}
            )
            await services.fetcher.fetch(Request(url, sign_in=ticket))
            assert not await services.sign_ins.find("", parse_url(other.base).origin)
        assert cookies_of(web.requests[0]) and not {"cookie", "x-key"} & other.requests[0].headers.keys()


async def test_renewed_cookies_are_kept_for_other_processes(web):
    club, new = Club(web), "n5e8w2s7e1s4s9i3o6n0x2y7"
    club.page("/renew", "", 302, location="/log", set_cookie=f"sessionid={new}; Path=/; Max-Age=600")
    club.page("/log", article(text=f"You were {ADA}, and now you are {{session}}."))
    club.members[new] = "Ada"
    await club.log_in()
    assert "You were [key], and now you are [key]." in (await cli("read", f"{web.base}/renew")).replace(
        "\\", ""
    )
    del club.members[ADA]
    assert "logbook of Ada" in await cli("read", club.page("/later"))


async def test_frames_and_next_pages_are_signed_in_but_not_from_another_site(web, tmp_path):
    club = Club(web)
    club.page("/inner", article("Inner", "The frame of {name} has the tide tables for the whole year."))
    framed = club.page(
        "/framed", "<title>Framed</title><main><h1>Tables</h1><iframe src=/inner></iframe></main>"
    )
    first = club.page("/list/1", article(text="Page one. <a rel=next href='/list/2'>Next page</a>"))
    club.page("/list/2", article(text="Page two of {name}. <a rel=next href='/list/3'>Next page</a>"))
    club.page("/list/3", "", 302, location="/logout")
    await club.log_in()
    async with serve("--allow-private") as client:
        assert "The frame of Ada" in await client.text("read_url", url=framed)
        text = await client.text("read_url", url=first, follow=5)
        assert "Page two of Ada" in text and "not_allowed" in text and not web.seen("/logout")
        with Web(tmp_path) as other:
            short = other.serve("/short", "", 302, location=first)
            assert (await client.failure("read_url", url=short)).startswith("blocked: ")


async def test_what_we_pick_ourselves_is_read_signed_out(web):
    club = Club(web)
    url = club.page("/log")
    await club.log_in()
    async with app(allow_private=True, obey_robots=True) as services:
        page = await services.reader.load(await services.reader.signed_in(Source(url), ""))
        assert page.is_private and "logbook of Ada" in page.document.markdown
        with pytest.raises(Blocked, match=r"Try another source\.$"):
            await services.reader.load(Source(url), our_choice=True)
    assert [cookies_of(each) for each in web.seen("/robots.txt")] == [{}]


async def test_a_jina_reader_is_not_told_of_a_signed_page(web, tmp_path):
    club = Club(web)
    await club.log_in()
    with Web(tmp_path) as jina:
        assert "logbook of Ada" in await cli("read", club.page("/log"), env={"READER_BASE_URL": jina.base})
        assert not jina.requests


async def test_nothing_that_was_read_signed_in_goes_to_redis(web):
    club = Club(web)
    url = club.page("/", LONG)
    await club.log_in()
    with Redis() as redis:
        async with serve(
            "--allow-private", env=redis.env | {"TROTLINE_REDIS_PRIVATE_RESULTS": "true"}
        ) as client:
            cursor = (await client.json("scrape", url=url, max_tokens=400, changes=True))["next_cursor"]
            assert "logbook of Ada" in await client.text("read_url", cursor=cursor)
            found = await client.json("search_site", url=url, query="logbook", max_tokens=300)
            assert found["next_cursor"]
        command = [program("redis-cli"), "-p", str(redis.port), "-a", redis.PASSWORD, "keys", "*"]
        keys = (await trio.run_process(command, capture_stdout=True)).stdout.decode().splitlines()
    assert {key.split(":")[2] for key in keys} == {"robots", "fresh read"}


async def test_an_expired_sign_in_names_the_command(internet):
    club = Club(internet, "club.example")
    internet.serve("club.example/api", {"error": "who?"}, 401)
    internet.serve("club.example/wall", LOGIN_PAGE)
    internet.serve("club.example/sso", "", 302, location="https://id.example/oauth2/authorize?redirect_uri=x")
    internet.serve(
        "club.example/team", "", 302, location="https://id.example/oauth2/authorize?redirect_uri=x"
    )
    internet.serve("club.example/moved", "", 301, location="/docs/accounts/login")
    internet.serve("club.example/docs/accounts/login", article("How logins work"))
    internet.serve("club.example/password", "<a href=/logout>Log out</a>" + LOGIN_PAGE)
    internet.serve("club.example/end", article(), set_cookie="sessionid=; Max-Age=0")
    async with app(browser_path="none") as services:
        await signed(services, club.url, Cookie("sessionid", "gone", club.host), owner="ada b")

        async def read(path):
            source = await services.reader.signed_in(Source(club.url + path), "ada b")
            return await services.reader.load(source, owner="ada b")

        club.page("/log")
        command = r"Ask the user to run `trotline login https://club.example --owner .ada b.`"
        for path in ("/log", "/api", "/wall", "/team"):
            with pytest.raises(NeedsKey, match=command):
                await read(path)
        assert not internet.seen("id.example/oauth2/authorize")
        assert "How logins work" in (await read("/moved")).document.markdown
        with pytest.raises(Blocked, match="only a form for a password"):
            await read("/password")
        await read("/end")
        with pytest.raises(NeedsKey, match=f"has expired. {command}"):
            await read("/moved")


async def test_echoed_secrets_are_masked_and_ordinary_values_are_not(web, tmp_path, home):
    signed_id, token = "s:Zk3Jd8Lq0Pw7Xn2Vb5Mc9Rt4.Yh6/Gf1+Ks8Ua3Ie0Ob7Wz", "tok_live_ABCDEFGHIJKLMNOP"
    space = "8f14e45f-ceea-467f-a0e6-3b1c2d4e5f60"
    ordinary = {"lang": "en-US", "auth_user": "ada.lovelace.byron", "space": space, "seen": "1767225600000"}
    cookies = {"connect.sid": quote(signed_id, safe=""), "sessionid": ADA, "_x": BOB} | ordinary
    lines = (f"127.0.0.1\tFALSE\t/\tFALSE\t0\t{name}\t{value}\n" for name, value in cookies.items())
    (file := tmp_path / "cookies.txt").write_text("".join(lines))
    await cli("login", web.base, "--cookies", str(file), "--header", "Authorization", input=f"Bearer {token}")

    def echo(visit):
        text = f"{escape(json.dumps(visit.seen.headers))} {signed_id} {b64encode(token.encode()).decode()}"
        visit.reply(article(text=f"{text} <a href='/w/{space}/plans'>Plans</a>"), cache_control="max-age=60")

    web.serve("/echo", echo)
    web.serve("/json", lambda visit: visit.reply(visit.seen.headers))
    web.serve("/carry", "", 302, location=f"/echo?s={ADA}")
    async with serve("--allow-private", env={"TROTLINE_LOG_LEVEL": "debug"}) as client:
        page = await client.text("read_url", url=f"{web.base}/carry")
        value = await client.text("read_url", url=f"{web.base}/json", jsonpath="$.authorization")
        assert "Bearer [key]" in value
        assert all(each in page for each in ordinary.values()) and f"/w/{space}/plans" in page
        kept = b"".join(path.read_bytes() for path in home.glob("*.db*")).decode("latin-1")
        assert not re.search(f"{ADA}|{BOB}|Zk3Jd8|Ks8Ua3|ABCDEFGH|dG9rX2xp", page + kept + client.stderr())
