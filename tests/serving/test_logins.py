"""People log in to a remote child as themselves, from their own clients."""

import json
import re
import sys
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, urlsplit

import httpx
import httpx2
import pytest
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from tests.serving.issuer import Issuer
from tests.support.app import app
from tests.support.client import MODERN, eventually, serve
from tests.support.gateway import servers
from tests.support.network import bearer, listening
from tests.support.team import team, tokens
from trotline.failures import Busy, Timeout
from trotline.gateway.pending_logins import PendingLogins
from trotline.serving.http import _public_url
from trotline.settings.model import Settings, SettingsError
from trotline_protocol.changes import Changes

ASKS = {"elicitation": {"form": {}, "url": {}}}
CODE = re.compile(r"Your code is ([A-Z2-9]{4}-[A-Z2-9]{4})")
LINK = re.compile(r"https?://\S+/login\?id=[\w-]+")


class Tracker(Issuer):
    """A server that is its own issuer. `write` needs that scope, and `slow` loses its token as it runs."""

    def __init__(self, web):
        super().__init__(web, "")
        self.accounts, self.ran, self.codes = {}, [], []
        self.entry = {"url": web.serve("/mcp", self._mcp)}
        about = web.serve("/about", {"resource": self.entry["url"], "authorization_servers": [self.url]})
        self._challenge = f'Bearer resource_metadata="{about}", scope="read"'

    def _exchange(self, visit):
        self.codes.append(visit.seen.form["code"])
        asked = self._grants.pop(self.codes[-1])
        self.accounts[token := self.token(sub=asked["person"])] = asked["person"], asked["scope"].split()
        visit.reply({"access_token": token, "token_type": "Bearer"})

    def _mcp(self, visit):
        account = self.accounts.get(visit.seen.headers.get("authorization", "").removeprefix("Bearer "))
        if not account:
            return visit.reply(status=401, www_authenticate=self._challenge)
        if "id" not in (message := visit.seen.json if visit.seen.body else {}):
            return visit.reply(status=202)
        tool = message.get("params", {}).get("name")
        if tool == "write" and "write" not in account[1]:
            return visit.reply(status=403, www_authenticate='Bearer error="insufficient_scope", scope=write')
        self.ran += [(tool, account[0])] * bool(tool)
        if tool == "slow":
            self.accounts.clear()
            return visit.reply("id: 1\nretry: 10\ndata:\n\n", content_type="text/event-stream")
        result = {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "tools": [{"name": name} for name in ("whoami", "write", "slow")],
        }
        result = {"content": [{"type": "text", "text": account[0]}]} if tool else result
        return visit.reply({"jsonrpc": "2.0", "id": message["id"], "result": result}, mcp_session_id="one")


@pytest.fixture
def tracker(web):
    return Tracker(web)


@pytest.fixture
def office(tmp_path, tracker):
    def office(**settings):
        entries = {"tracker": tracker.entry, "common": tracker.entry | {"shared": True}}
        settings = {"tokens": tokens("ada", "bob", "<mallory>"), "confirm": "none"} | settings
        return team(tmp_path, entries, {"TROTLINE_LOG_LEVEL": "debug"}, **settings)

    return office


def browser():
    return httpx.AsyncClient(trust_env=False, timeout=60)


async def consent(tab, address, person):
    """Gives the address that the issuer sends the browser back to."""
    return (await tab.get(f"{address}&person={person}")).headers["location"]


async def go_through(link, person):
    """Gives the code on the last page."""
    async with browser() as tab:
        assert "Continue" in (await tab.get(link)).text
        back = await consent(tab, (await tab.post(link)).headers["location"], person)
        return CODE.search((await tab.get(back)).text)[1]


async def link_for(client, tool="tracker__whoami"):
    failure = await client.failure(tool)
    assert failure.startswith("needs_key: ") and "trotline login" not in failure
    return LINK.search(failure)[0]


async def asked(client):
    return await client.next(lambda message: message.get("method") == "elicitation/create")


async def answer(client, question, action="accept", **content):
    result = {"action": action} | ({"content": content} if content else {})
    await client.send({"jsonrpc": "2.0", "id": question["id"], "result": result})


async def start(client, tool="tracker__whoami"):
    return await client.start("tools/call", {"name": tool, "arguments": {}})


async def text_of(client, request):
    return (await client.reply_to(request))["result"]["content"][0]["text"]


@asynccontextmanager
async def sdk_client(url, token, person, mode):
    """Its person opens each link, and types each code."""
    codes = []

    async def respond(context, params):
        if params.mode == "url":
            codes.append(await go_through(params.url, person))
            return types.ElicitResult(action="accept")
        return types.ElicitResult(action="accept", content={"code": codes[-1].lower()})

    async with httpx2.AsyncClient(headers=bearer(token), trust_env=False, timeout=60) as http:
        link = streamable_http_client(f"{url}/mcp", http_client=http)
        async with Client(link, mode=mode, elicitation_callback=respond) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            yield call, codes


@pytest.mark.parametrize("mode", ["legacy", MODERN])
async def test_a_token_and_a_subject_each_log_in_with_the_official_client(mode, office, tracker):
    with office(oauth_issuer=tracker.url, oauth_audience="http://127.0.0.1/mcp") as it:
        port = it.server.port  # The audience must name the port, so the server starts again on it.
    tracker.audience = f"http://127.0.0.1:{port}/mcp"
    it.settings["oauth_audience"], it.command[it.command.index("--http") + 1] = tracker.audience, str(port)
    it.write()
    with listening(it.command, {"TROTLINE_LOG_LEVEL": "debug"}) as server:
        async with (
            sdk_client(server.url, "ada", "Ada", mode) as (ada, adas_codes),
            sdk_client(server.url, tracker.token(sub="u-17"), "Bob", mode) as (bob, bobs_codes),
        ):
            assert await ada("mcp_call", name="tracker__whoami") == "Ada"  # The server's start needs it.
            assert await bob("mcp_call", name="tracker__write") == "Bob"  # Then more scope is needed.
            assert await ada("mcp_call", name="tracker__whoami") == "Ada"
            tracker.accounts.clear()
            assert await ada("mcp_call", name="tracker__whoami") == "Ada"  # It has run out.
    assert (len(adas_codes), len(bobs_codes)) == (2, 2)
    assert tracker.ran == [("whoami", "Ada"), ("write", "Bob"), ("whoami", "Ada"), ("whoami", "Ada")]
    assert "/login/callback" in server.last_words
    for secret in (*adas_codes, *bobs_codes, *tracker.codes, *tracker.issued):
        assert secret not in server.last_words


async def test_a_child_on_the_official_sdk(tmp_path):
    with (
        listening([sys.executable, "tests/gateway/sdk_oauth_child.py"]) as sdk,
        team(tmp_path, {"sdk": {"url": f"{sdk.url}/mcp"}}, tokens=tokens("ada"), confirm="destructive") as it,
    ):
        async with sdk_client(it.server.url, "ada", "Ada", MODERN) as (ada, _):
            assert await ada("mcp_call", name="sdk__whoami") == "[key], number 1"
            assert await ada("mcp_call", name="sdk__whoami") == "[key], number 1"


async def test_a_login_in_the_middle_of_a_modern_call_does_not_start_it_again(office, tracker):
    form = {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}
    question = {"sure": {"method": "elicitation/create", "params": form}}
    firsts = {
        "ask": {"resultType": "input_required", "requestState": "asked", "inputRequests": question},
        "job": {"resultType": "task", "taskId": "1", "status": "working", "pollIntervalMs": 10},
    }

    def modern(visit):
        if visit.seen.headers.get("authorization", "").removeprefix("Bearer ") not in tracker.accounts:
            return tracker._mcp(visit)
        params = visit.seen.json["params"]
        result = {"supportedVersions": [MODERN], "tools": [{"name": name} for name in firsts]}
        result["capabilities"] = {"tools": {}, "extensions": {"io.modelcontextprotocol/tasks": {}}}
        if params.get("requestState") == "asked":
            result = {"content": [{"type": "text", "text": " ".join(params["inputResponses"])}]}
        elif tool := params.get("name"):
            tracker.ran.append(tool)
            tracker.accounts.clear()
            result = firsts[tool]
        return visit.reply({"jsonrpc": "2.0", "id": visit.seen.json["id"], "result": result})

    tracker.web.serve("/mcp", modern)
    with office() as it:
        async with sdk_client(it.server.url, "ada", "Ada", MODERN) as (ada, codes):
            assert await ada("mcp_call", name="tracker__ask") == "sure"
            assert "check whether the call took effect" in await ada("mcp_call", name="tracker__job")
    assert tracker.ran == ["ask", "job"] and len(codes) == 2


async def test_calls_share_one_login_and_only_their_owner_is_told(office, tracker):
    with office() as it:
        async with it.connect("ada", capabilities=ASKS) as ada, it.connect("bob") as bob:
            calls = [await start(ada) for _ in range(3)]
            await answer(ada, opening := await asked(ada))
            code = await go_through(opening["params"]["url"], "Ada")
            done = await ada.next(lambda each: each.get("method") == "notifications/elicitation/complete")
            assert done["params"] == {"elicitationId": opening["params"]["elicitationId"]}
            await answer(ada, await asked(ada), code="AAAA-AAAA")
            second = await asked(ada)
            assert "not the code" in second["params"]["message"] and not tracker.ran
            await answer(ada, second, code=code)
            assert [await text_of(ada, each) for each in calls] == ["Ada"] * 3 and len(tracker.ran) == 3
            await ada.next(lambda each: each.get("method") == "notifications/tools/list_changed")
            assert await link_for(bob) and not bob.unclaimed

            # The server took this call before it refused to go on with it.
            assert "check whether the call took effect" in await ada.failure("tracker__slow")
            assert tracker.ran.count(("slow", "Ada")) == 1
            assert not [each for each in ada.unclaimed if each.get("method") == "elicitation/create"]


@pytest.mark.parametrize("revision", ["2025-03-26", MODERN])
async def test_discovery_leads_a_client_that_cannot_ask_to_a_link(revision, office):
    with office(access={"ada": {"allow": ["mcp_call", "mcp_discover", "tracker__*"]}}) as it:
        async with it.connect("ada", revision=revision) as ada:
            note = " ".join(await ada.texts("mcp_discover", jsonpath="$.tool_names"))
            assert 'Call mcp_login with {"server": "tracker"}' in note and "trotline login" not in note
            failure = await ada.failure("mcp_call", name="mcp_login", arguments={"server": "tracker"})
            link = LINK.search(failure)[0]
            assert link == await link_for(ada)
            given = {"server": "tracker", "code": await go_through(link, "Ada")}
            assert "for the code that they got" in await ada.failure("tracker__whoami")
            assert await ada.text("mcp_call", name="mcp_login", arguments=given) == "Logged in to tracker."
            assert await ada.text("tracker__whoami") == "Ada"
            assert "no login to tracker is waiting" in await ada.failure("mcp_login", **given)


async def test_a_link_that_is_passed_on_gives_its_sender_nothing(office, tracker):
    with office() as it:
        async with it.connect("<mallory>") as mallory, it.connect("ada") as ada, browser() as tab:
            page = await tab.get(link := await link_for(mallory))
            assert "&lt;mallory&gt;" in page.text and "<mallory>" not in page.text and "mallory" not in link
            code = await go_through(link, "Ada")
            assert await link_for(mallory)
            assert "made for somebody else" in await ada.failure("mcp_login", server="tracker", code=code)
            assert "no login" in await mallory.failure("mcp_login", server="tracker", code=code)

            code = await go_through(await link_for(mallory), "Ada")
            guesses = [await mallory.failure("mcp_login", server="tracker", code="é") for _ in range(3)]
            assert "not the code" in guesses[1] and "wrong 3 times" in guesses[2]
            assert "no login" in await mallory.failure("mcp_login", server="tracker", code=code)

            # She passes on the issuer's address, to spare Ada the page that names her.
            address = (await tab.post(await link_for(mallory))).headers["location"]
            async with browser() as adas_tab:
                back = await consent(adas_tab, address, "Ada")
                assert "begun in another browser" in (await adas_tab.get(back)).text
            assert (await tab.get(back)).status_code == 404
            assert await link_for(mallory) and await link_for(ada) and not tracker.ran


async def test_pages_work_once_and_ignore_the_host_header(office, tracker):
    with office(public_url="https://mcp.example.com/team/") as it:
        async with it.connect("ada") as ada, browser() as tab:
            link = await link_for(ada)
            assert link.startswith("https://mcp.example.com/team/login?id=")
            link = link.replace("https://mcp.example.com", it.server.url)
            assert (await tab.post(link, headers={"sec-fetch-site": "cross-site"})).status_code == 200
            assert (await tab.put(link)).status_code == 405
            sent_on = await tab.post(link.replace("/team", ""), headers={"host": "other.example"})
            asked_for = dict(parse_qsl(urlsplit(sent_on.headers["location"]).query))
            assert asked_for["redirect_uri"] == "https://mcp.example.com/team/login/callback"
            assert tracker.web.seen("/register")[-1].json["application_type"] == "web"
            cookie, *flags = sent_on.headers["set-cookie"].split("; ")
            assert {"Secure", "HttpOnly", "Path=/team/login/callback"} <= set(flags)
            for path in (link, f"{it.server.url}/login", f"{it.server.url}/login/callback?state=%C3%A9"):
                assert (await tab.get(path)).status_code == 404
            back = f"{it.server.url}/login/callback?state={asked_for['state']}&error=<b>no"
            refused = await tab.get(back, headers={"cookie": cookie})
            assert "was refused (&lt;b&gt;no)" in refused.text
            assert (await tab.get(back, headers={"cookie": cookie})).status_code == 404
            for reply in (sent_on, refused):
                assert reply.headers["referrer-policy"] == "no-referrer"
                assert reply.headers["cache-control"] == "no-store"


async def test_who_may_not_log_in(office):
    with office(access={"bob": {"allow": ["mcp_*"]}, "ada": {}, "<mallory>": {}}) as it:
        async with it.connect("ada", capabilities=ASKS) as ada, it.connect("bob", capabilities=ASKS) as bob:
            assert (await bob.failure("mcp_login", server="tracker")).startswith("not_found: there is no")
            assert "error" in await bob.request("tools/call", {"name": "tracker__whoami"})
            for failure in (
                await ada.failure("common__whoami"),
                await ada.failure("mcp_login", server="common"),
            ):
                assert "Trotline's operator to run `trotline login common" in failure
        async with it.connect("<mallory>") as mallory, browser() as tab:
            address = (await tab.post(await link_for(mallory))).headers["location"]
            link = await link_for(mallory)
        del it.settings["tokens"]["<mallory>"]
        it.write()
        await it.until_logged("reloaded the settings")
        async with browser() as tab:
            assert (await tab.get(link)).status_code == 404
            assert (await tab.get(await consent(tab, address, "Mallory"))).status_code == 404


async def test_declining_and_call_timeout(office, tracker):
    with office(call_timeout=5) as it:
        async with it.connect("ada", capabilities=ASKS) as ada, browser() as tab:
            call = await start(ada)
            await answer(ada, question := await asked(ada), "decline")
            assert (await text_of(ada, call)).startswith(
                "not_allowed: the user declined the login to tracker"
            )
            assert (await tab.get(question["params"]["url"])).status_code == 404

            call = await start(ada)
            await answer(ada, question := await asked(ada))
            assert re.match("timeout: the login to tracker .* did not run", await text_of(ada, call))
            code = await go_through(question["params"]["url"], "Ada")
            call = await start(ada)
            await answer(ada, await asked(ada), code=code)
            assert await text_of(ada, call) == "Ada" and len(tracker.ran) == 1


async def test_over_stdio_the_callback_is_on_loopback(tmp_path, tracker):
    flags = servers(tmp_path, tracker=tracker.entry)
    async with serve(*flags, capabilities=ASKS) as client, browser() as tab:
        call = await start(client)
        await answer(client, await asked(client), "cancel")
        assert "dismissed the login" in await text_of(client, call)
        call = await start(client)
        await answer(client, question := await asked(client))
        await tab.get(await consent(tab, question["params"]["url"], "Ada"))
        assert await text_of(client, call) == "Ada" and len(tracker.ran) == 1
        await eventually(lambda: "tools/list_changed" in json.dumps(client.unclaimed))


async def test_pending_logins_are_bounded_and_expire(tmp_path, mock_clock):
    _, file = servers(tmp_path, **{f"s{n}": {"url": "http://127.0.0.1/mcp"} for n in range(21)})
    async with app(servers=file) as services:
        logins, (*children, last) = PendingLogins(Changes()), services.gateways.of("ada").servers
        first, *_ = map(logins.begin, children)
        with pytest.raises(Busy):
            logins.begin(last)
        assert logins.begin(children[0]) is first and logins.begin(services.gateways.of("bob").servers[0])
        mock_clock.jump(600)
        with pytest.raises(Timeout, match="not finished within 10 minutes"):
            await first.until(lambda: False)
        assert logins.begin(last) and not logins.of(children[1])


def test_the_public_url():
    assert _public_url(Settings(oauth_audience="https://example.com/a/mcp")) == "https://example.com/a"
    assert _public_url(Settings(oauth_audience="http://example.com")) == ""
    for url in ("http://example.com", "https://me@example.com", "https://example.com/a;b", "https://[x"):
        with pytest.raises(SettingsError, match="public_url is not valid"):
            _public_url(Settings(public_url=url))
