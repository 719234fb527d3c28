"""`serve --http` as an OAuth resource server."""

import base64
import json
import sys
import time
from contextlib import asynccontextmanager

import httpx
import httpx2
import pytest
import trio.testing
from cryptography.hazmat.primitives.asymmetric import ec
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from tests.serving.issuer import KEYS, Issuer
from tests.support.app import app
from tests.support.client import MODERN, TROTLINE, eventually
from tests.support.gateway import plain, servers
from tests.support.network import bearer, connect, http_client, listening, serve_http
from tests.support.programs import free_port
from tests.support.web import Web
from tests.transports.raw import PING, UPGRADE, dial, open_session, read_until, request_bytes, status_of
from trotline.serving.http import open_http
from trotline.serving.issuer import IssuerKeys
from trotline.serving.oauth import LEEWAY, ResourceServer
from trotline.settings.model import SettingsError
from trotline_actors.failure import Unavailable
from trotline_actors.tasks import open_plain_nursery
from trotline_transports.server.options import InvalidToken

WELL_KNOWN = "/.well-known/oauth-protected-resource"
AUDIENCE = "https://mcp.example/team/mcp"


def remote_child(visit):
    message = visit.seen.json if visit.seen.body else {}
    results = {
        "initialize": {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "remote", "version": "0"},
        },
        "tools/list": {"tools": [{"name": "hello", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "hello"}]},
    }
    if "id" not in message:
        return visit.reply(status=202 if message else 405)
    result, unknown = results.get(message["method"]), {"error": {"code": -32601, "message": "Unknown"}}
    return visit.reply({"jsonrpc": "2.0", "id": message["id"]} | ({"result": result} if result else unknown))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("oauth"), free_port()
    with Web(folder) as web:
        issuer = Issuer(web, f"http://127.0.0.1:{port}")
        env = {
            "TROTLINE_OAUTH_ISSUER": issuer.url,
            "TROTLINE_OAUTH_AUDIENCE": issuer.audience,
            "TROTLINE_TOKENS": "ada=static-secret",
            "TROTLINE_ORIGINS": "https://app.example",
            "TROTLINE_LOG_LEVEL": "debug",
            "TROTLINE_CALL_LOG_ARGUMENTS": "true",
        }
        flags = servers(folder, local=plain(), remote={"url": web.serve("/child", remote_child)})
        with serve_http(*flags, env=env, port=port) as server:
            server.issuer = issuer
            yield server
    assert "error" not in {json.loads(line)["level"].lower() for line in server.last_words.splitlines()}
    assert not [token for token in issuer.issued if token.split(".")[1] in server.last_words]


@pytest.mark.parametrize(("path", "mode"), [("/mcp", "auto"), ("/mcp", "legacy"), ("/sse", "legacy")])
async def test_the_python_sdk_signs_in(server, path, mode):
    async def browse(url):
        async with httpx.AsyncClient(follow_redirects=True, trust_env=False, verify=False) as browser:
            await browser.get(url)

    async def open_url(url):
        nursery.start_soon(browse, url)

    auth, url, before = BrowserAuth("test", open_url=open_url), server.url + path, len(server.issuer.issued)
    async with open_plain_nursery() as nursery, httpx2.AsyncClient(auth=auth, trust_env=False) as http:
        link = sse_client(url, auth=auth) if path == "/sse" else streamable_http_client(url, http_client=http)
        async with Client(link, mode=mode) as client:
            assert not (await client.call_tool("cache_stats")).is_error
    assert len(server.issuer.issued) == before + 1


async def test_a_client_is_told_where_to_get_a_token(server):
    async with http_client(server.url) as http:
        refusal = await http.post("/mcp", json=PING, headers={"origin": "https://app.example"})
        assert refusal.status_code == 401
        assert refusal.headers["www-authenticate"] == f'Bearer resource_metadata="{server.url}{WELL_KNOWN}"'
        assert "www-authenticate" in refusal.headers["access-control-expose-headers"]
        for path in (WELL_KNOWN, f"{WELL_KNOWN}/mcp"):
            for method in ("OPTIONS", "GET"):
                reply = await http.request(method, path, headers={"origin": "https://any.example"})
                assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (200, "*")
            assert reply.json()["resource"] == server.url
            assert reply.json()["authorization_servers"] == [server.issuer.url]


async def test_bad_tokens_are_refused_on_every_way_in(server):
    token = server.issuer.token
    head, _, signature = token().split(".")
    nested = base64.urlsafe_b64encode(b'{"x":' + b"[" * 5000).decode()
    bad = [
        (token(exp=time.time() - LEEWAY - 1), "expired"),
        (token(nbf=time.time() + 600), "not valid yet"),
        (token(aud="https://other.example"), "audience"),
        (token(aud=[f"{server.url}0", f"{server.url}/other"]), "audience"),
        (token(iss="https://other.example"), "issuer is not"),
        (token("none"), "must be signed"),
        (token("HS256", "sss" * 11, {"kid": "shared"}), "must be signed"),
        (token().rpartition(".")[0] + ".", "signature"),
        (token(key=ec.generate_private_key(ec.SECP256R1())), "signature"),
        (token(header={"kid": "RS256"}), "signature"),
        (f"{head}.{token(sub='bob').split('.')[1]}.{signature}", "signature"),
        *((token(**{claim: None}), "JWT with") for claim in ("exp", "iss", "aud", "sub")),
        (token(sub=""), "JWT with"),
        (token(exp=float("inf")), "JWT with"),
        *((text, "JWT with") for text in ("guess", "a.b.c", f"{nested}.{nested}.")),
    ]
    async with http_client(server.url) as http:
        for each, cause in bad:
            for route in ("POST /mcp", "GET /mcp", "GET /sse", "POST /messages", "GET /metrics", "GET /ws"):
                reply = await http.request(*route.split(), headers=bearer(each))
                challenge = reply.headers.get("www-authenticate", "")
                assert (reply.status_code, cause in challenge) == (401, True), (route, cause, challenge)
                assert 'error="invalid_token"' in challenge and WELL_KNOWN in challenge
            upgrade = request_bytes("GET /ws", UPGRADE | bearer(each))
            assert await status_of(server, upgrade) == 401
        async with await dial(server, request_bytes("GET /healthz")) as used:
            await read_until(used, b"}")
            await used.send_all(request_bytes("GET /ws", UPGRADE | bearer(bad[0][0])))
            assert b"expired" in await read_until(used, b"\r\n\r\n")


async def test_tokens_as_issuers_make_them_are_accepted(server):
    token = server.issuer.token
    good = [
        *map(token, KEYS),
        token(aud=["account", f"{server.url}/"]),
        token(header={}),
        token(header={"kid": "ES256", "typ": "at+jwt", "nonce": "n", "x5c": ["A" * 2000]}),
        token(nbf=time.time() + LEEWAY / 2),
        "static-secret",
    ]
    async with http_client(server.url) as http:
        assert [(await http.get("/metrics", headers=bearer(each))).status_code for each in good] == [200] * 8


async def test_the_subject_owns_its_data_and_sessions(server):
    token = server.issuer.token
    async with connect(server.url, token=token(), revision=MODERN) as ada:
        await ada.text("memory__task_add", content="Mend nets")
    others = [("http", token(sub="bob")), ("http", "static-secret")]  # the static token is named ada too
    for transport, each in [("sse", token("RS256")), ("ws", token("EdDSA")), *others]:
        async with connect(server.url, transport, token=each) as client:
            assert ("Mend nets" in await client.text("memory__task_list")) == (transport != "http")
    async with http_client(server.url, token()) as http:
        session = await open_session(http)
        for each, status in ((token("RS256"), 200), (token(sub="bob"), 404), ("static-secret", 404)):
            assert (await http.post("/mcp", json=PING, headers=session | bearer(each))).status_code == status


async def test_a_token_reaches_no_child(server):
    token = server.issuer.token()
    async with connect(server.url, token=token) as client:
        assert await client.text("remote__hello") == "hello"
        seen = await client.text("local__surroundings")
    requests = server.issuer.web.seen("/child")
    assert token.split(".")[1] not in seen + repr(requests)
    assert requests and not any("authorization" in request.headers for request in requests)


@asynccontextmanager
async def in_process(issuer, **settings):
    port = free_port()
    settings |= {"oauth_issuer": issuer.url, "oauth_audience": issuer.audience, "http": f"127.0.0.1:{port}"}
    async with app(**settings) as services, open_http(services.app):
        yield f"http://127.0.0.1:{port}"


async def test_nothing_new_is_served_once_a_token_expires(web, monkeypatch):
    issuer, now = Issuer(web, AUDIENCE), time.time
    token = issuer.token(exp=now() + 600)
    async with in_process(issuer, require_token=True) as url:
        monkeypatch.setattr(time, "time", lambda: now() + 590)  # so the verdict would outlast the token
        async with (
            connect(url, "ws", token=token) as socket,
            connect(url, "sse", token=token) as sse,
            connect(url, token=token) as streamable,
        ):
            monkeypatch.setattr(time, "time", lambda: now() + 601 + LEEWAY)
            assert "token has expired" in json.dumps(await socket.request("tools/list"))
            for client, path, headers in ((sse, sse.endpoint, {}), (streamable, "/mcp", streamable.session)):
                assert (await client.http.post(path, json=PING, headers=headers)).status_code == 401
                client.http.headers.update(bearer(issuer.token()))
                assert "result" in await client.request("tools/list")


async def test_it_starts_without_its_issuer_and_says_503(web):
    issuer = Issuer(web, AUDIENCE)
    web.serve("/keys", "Down", 500)
    async with in_process(issuer, token="static") as url, http_client(url) as http:
        reply = await http.get("/metrics", headers=bearer(issuer.token()))
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "5")
        assert (await http.get("/metrics", headers=bearer(issuer.token(exp=1)))).status_code == 401
        assert (await http.get("/metrics", headers=bearer("static") | {"host": "mcp.example"})).is_success
        assert "oauth" in (await http.get("/healthz")).json()["problems"]
        challenge = (await http.get("/mcp")).headers["www-authenticate"]
        assert f'"https://mcp.example{WELL_KNOWN}/team/mcp"' in challenge
        assert (await http.get(f"{WELL_KNOWN}/team/mcp")).json()["resource"] == AUDIENCE


async def test_many_subjects_share_a_bounded_number_of_sessions(web):
    issuer = Issuer(web, AUDIENCE)
    limits = {f"{issuer.url}#slow": 1}
    async with in_process(issuer, max_sessions=2, token_rate_limits=limits) as url, http_client(url) as http:
        for subject in [*range(20), "slow"]:
            http.headers.update(bearer(issuer.token(sub=str(subject))))
            session = await open_session(http)
        metrics = (await http.get("/metrics")).text
        assert "trotline_sessions 8.0" in metrics and "slow" not in metrics
        assert (await http.post("/mcp", json=PING, headers=session)).status_code == 429
    assert len(web.seen("/keys")) == 1


@asynccontextmanager
async def resource_server(issuer, pause=0.01):
    async with app() as services, open_plain_nursery() as nursery:
        oauth = ResourceServer(issuer.url, issuer.audience, services.fetcher, services.rules, "groups")
        oauth.keys = IssuerKeys(issuer.url, services.fetcher, pause)
        nursery.start_soon(oauth.keys.run)
        yield oauth
        nursery.cancel_scope.cancel()


@pytest.mark.parametrize(
    ("path", "place"),
    [
        ("/", "/.well-known/openid-configuration"),
        ("/team", "/.well-known/oauth-authorization-server/team"),
        ("/team", "/.well-known/openid-configuration/team"),
        ("/team/", "/team/.well-known/openid-configuration"),
    ],
)
async def test_keys_are_found_from_any_form_of_metadata(web, path, place):
    issuer = Issuer(web, AUDIENCE, path, place)
    web.serve("/*", "<p>A page for every other address")
    async with resource_server(issuer) as oauth:
        assert (await oauth.verify(issuer.token())).principal == f"{issuer.url}#ada"


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"issuer": "https://other.example"}, "names the issuer"),
        ({"jwks_uri": "http://id.example/k"}, "not https"),
    ],
)
async def test_unsafe_metadata_is_not_followed(internet, change, problem):
    issuer = Issuer(internet, AUDIENCE)
    issuer.metadata |= change
    async with resource_server(issuer) as oauth:
        with pytest.raises(Unavailable):
            await oauth.verify(issuer.token())
        assert problem in oauth.keys.problem


@pytest.mark.filterwarnings("ignore:EdDSA")
@pytest.mark.quick
async def test_keys_follow_rotation_and_outlast_an_outage(web):
    issuer = Issuer(web, AUDIENCE)
    issuer.publish("RS256")
    async with resource_server(issuer) as oauth:
        await oauth.verify(issuer.token("RS256"))
        issuer.publish("ES256")
        await oauth.verify(issuer.token("ES256"))
        with pytest.raises(InvalidToken):
            await oauth.verify(issuer.token("RS256"))
        web.serve("/keys", "Down", 502)
        with pytest.raises(Unavailable):
            await oauth.verify(issuer.token("EdDSA"))
        await oauth.verify(issuer.token("ES256"))
        issuer.publish("EdDSA")
        with pytest.raises(Unavailable):  # it is not kept waiting, but it prompts a fetch
            await oauth.verify(issuer.token("EdDSA"))
        await eventually(lambda: not oauth.keys.problem)
        await oauth.verify(issuer.token("EdDSA"))


async def test_unknown_keys_cannot_hurry_the_next_fetch(web):
    issuer = Issuer(web, AUDIENCE)
    async with resource_server(issuer, pause=600) as oauth, open_plain_nursery() as nursery:
        await oauth.verify(issuer.token())
        for number in range(50):
            nursery.start_soon(oauth.verify, issuer.token(header={"kid": str(number)}))
        await trio.testing.wait_all_tasks_blocked(0.1)
        await oauth.verify(issuer.token())
        assert (len(web.seen("/keys")), len(nursery.child_tasks)) == (1, 50)
        nursery.cancel_scope.cancel()


BOTH = {"oauth_issuer": "https://id.example", "oauth_audience": AUDIENCE}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"oauth_issuer": "https://id.example"}, "needs oauth_audience"),
        ({"oauth_audience": AUDIENCE}, "needs oauth_issuer"),
        (BOTH | {"oauth_issuer": "http://id.example"}, "must be https"),
        (BOTH | {"oauth_audience": "https://[mcp"}, "oauth_audience is not valid"),
        (BOTH | {"tokens": {"https://id.example#ada": "secret"}}, "names an OAuth subject"),
    ],
)
async def test_it_refuses_to_start(internet, settings, message):
    async with app(http="127.0.0.1:0", **settings) as services:
        with pytest.raises(SettingsError, match=message):
            async with open_http(services.app):
                pass


async def test_a_missing_library_is_named(internet, monkeypatch):
    monkeypatch.delitem(sys.modules, "trotline.serving.oauth")
    monkeypatch.setitem(sys.modules, "joserfc", None)
    async with app(http="127.0.0.1:0", **BOTH) as services:
        with pytest.raises(SettingsError, match="Install joserfc"):
            async with open_http(services.app):
                pass


def test_with_oauth_no_token_is_made(home):
    env = {
        f"TROTLINE_{name.upper()}": f"http://127.0.0.1:{free_port()}"
        for name in ("oauth_issuer", "oauth_audience")
    }
    with listening([*TROTLINE, "serve", "--http", "127.0.0.1:0"], env):
        assert not (home / "token").exists()
