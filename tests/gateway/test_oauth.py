"""OAuth towards a server and an issuer that a test can make misbehave."""

import json
import queue
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import trio
from msgspec.structs import replace

from tests.support.app import app
from tests.support.gateway import servers
from trotline.failures import Failure, NeedsKey, RefusedAddress, Unavailable
from trotline.fetch.urls import parse_url
from trotline.gateway.entry import OAuthOptions
from trotline.gateway.files.load import load_server_file
from trotline.gateway.oauth.authorizer import NeedsLogin
from trotline.gateway.oauth.challenge import Challenge, read_challenge
from trotline.gateway.oauth.discovery import covers
from trotline.gateway.oauth.login import log_in, log_out
from trotline.gateway.oauth.masking import masked
from trotline.gateway.oauth.records import Issuer, Login, Registration
from trotline.gateway.oauth.store import Store
from trotline.storage.system_keyring import Keyring

URL, ISSUER = "https://mcp.example.com/mcp", "https://id.example.com"


class Remote:
    """Its tool `write` needs the scope of that name."""

    def __init__(self, web):
        self.web, self.tokens, self.asked, self.events = web, {}, [], queue.Queue()
        self.resource = {"resource": "https://mcp.example.com", "authorization_servers": [ISSUER]}
        self.metadata = {f"{name}_endpoint": f"{ISSUER}/{name}" for name in ("authorization", "token")}
        self.metadata |= {"issuer": ISSUER, "code_challenge_methods_supported": ["S256"]}
        web.serve("mcp.example.com/about", self.resource)
        web.serve("id.example.com/.well-known/openid-configuration", self.metadata)
        web.serve("id.example.com/token", self.token)
        web.serve("mcp.example.com/mcp", self.mcp)
        web.serve("mcp.example.com/sse", self.stream)

    def token(self, visit):
        token = f"access-token-{len(self.web.seen('id.example.com/token'))}"
        self.tokens[token] = visit.seen.form.get("scope") or self.asked[-1].get("scope", "")
        refresh = {"refresh_token": "refresh-token"} if "code" in visit.seen.form else {}
        visit.reply({"access_token": token, "token_type": "bearer", "expires_in": "3600", **refresh})

    def mcp(self, visit):
        message = visit.seen.json if visit.seen.body else {}
        scope = self.tokens.get(visit.seen.headers.get("authorization", "").removeprefix("Bearer "))
        if scope is None:
            about = 'Bearer resource_metadata="https://mcp.example.com/about", scope="read"'
            return visit.reply(status=401, www_authenticate=about)
        if message.get("params", {}).get("name") == "write" and "write" not in scope:
            return visit.reply(status=403, www_authenticate='Bearer error="insufficient_scope", scope=write')
        if "id" not in message:
            return visit.reply(status=202)
        result = {"protocolVersion": "2025-11-25", "tools": [{"name": "write"}], "content": []}
        reply = {"jsonrpc": "2.0", "id": message["id"], "result": result}
        if "sse" in visit.seen.query:
            self.events.put(f"data: {json.dumps(reply)}\n\n")
        return visit.reply(reply)

    def stream(self, visit):
        if "authorization" not in visit.seen.headers:
            return self.mcp(visit)
        visit.begin(content_type="text/event-stream", connection="close")
        visit.wfile.write(b"event: endpoint\ndata: /mcp?sse\n\n")
        for event in iter(self.events.get, None):
            visit.wfile.write(event.encode())
        return None

    async def consent(self, address, callback):
        self.asked.append(dict(parse_qsl(urlsplit(address).query)))
        assert not callback.offer(f"{callback.uri}?code=forged&state=other")
        assert callback.offer(f"{callback.uri}?{urlencode({'code': 'c', 'state': self.asked[-1]['state']})}")


@pytest.fixture
def remote(internet):
    remote = Remote(internet)
    yield remote
    remote.events.put(None)


@pytest.fixture
def opened(tmp_path):
    @asynccontextmanager
    async def opened(url=URL, **oauth):
        _, file = servers(tmp_path, it={"url": url, "oauth": {"clientId": "us", **oauth}})
        async with app(servers=file) as services:
            yield services.gateway.named("it")

    return opened


async def call(child, tool="read"):
    return await child.request("tools/call", {"name": tool, "arguments": {}}, None)


async def logged_in(child, remote, tool="read"):
    with pytest.raises(NeedsLogin, match=r"`trotline login it --servers .*servers\.json"):
        await call(child, tool)
    await log_in(child.account(), remote.consent)


@pytest.mark.parametrize("url", [URL, "https://mcp.example.com/sse"])
async def test_more_scope_is_asked_for_at_the_next_login(url, remote, opened):
    async with opened(url) as child:
        await logged_in(child, remote)
        for _ in range(8):
            with pytest.raises(NeedsLogin, match="more scope for this: write"):
                await call(child, "write")
        await logged_in(child, remote, "write")
        await call(child, "write")
        assert [each["scope"] for each in remote.asked] == ["read", "read write"]
        remote.tokens["access-token-2"] = "read"
        with pytest.raises(NeedsKey, match="more scope than it granted") as refusal:
            await call(child, "write")
        assert not isinstance(refusal.value, NeedsLogin)


@pytest.mark.parametrize(
    ("status", "expired", "outcome", "kept"),
    [
        (200, False, None, True),
        (503, False, None, True),
        (503, True, Unavailable, True),
        (400, True, NeedsLogin, False),
    ],
)
async def test_renewal_before_expiry(status, expired, outcome, kept, remote, opened):
    async with opened() as child:
        await logged_in(child, remote)
        store = child.account().store
        login = replace(await store.load(), renew_at=0)
        await store.save(replace(login, expires_at=0) if expired else login)
    if status != 200:
        remote.web.serve("id.example.com/token", {"error": "invalid_grant"}, status)
    async with opened() as child:
        if outcome:
            with pytest.raises(outcome):
                await call(child)
        else:
            await call(child)
            assert (
                remote.web.seen("mcp.example.com/mcp")[-1].headers["authorization"][-1] == "12"[status == 200]
            )
    renewal = remote.web.seen("id.example.com/token")[1]
    assert renewal.form["resource"] == "https://mcp.example.com"
    assert (await store.load()).refresh_token == ("refresh-token" if kept else "")


async def test_a_token_goes_to_no_other_url_or_issuer(remote, opened):
    async with opened(clientSecret="hush-hush") as child:
        await logged_in(child, remote)
        remote.resource["authorization_servers"] = ["https://new.example.com"]
        moved = {
            key: json.loads(json.dumps(value).replace("id.", "new."))
            for key, value in remote.metadata.items()
        }
        remote.web.serve("new.example.com/.well-known/oauth-authorization-server", moved)
        with pytest.raises(Failure, match="its clientId belongs to another"):
            await log_in(child.account(), remote.consent)
    async with opened(f"{URL}?tenant=2", clientSecret="hush-hush") as child:
        with pytest.raises(NeedsLogin):
            await call(child)
        assert await log_out(child.account()) == "absent"


async def test_client_credentials_need_no_person(remote, opened):
    async with opened(grantType="client_credentials", clientSecret="hush-hush") as child:
        await call(child)
        await call(child, "write")
        remote.tokens.clear()
        await call(child)
        asked = [each.form["scope"] for each in remote.web.seen("id.example.com/token")]
        assert asked == ["read", "read write", "read write"]
        remote.tokens.clear()
        remote.web.serve("id.example.com/token", {"error": "x", "error_description": "not hush-hush"}, 401)
        with pytest.raises(NeedsKey, match=r"gave no token \(x: not \[key\]\)"):
            await call(child)


async def test_addresses_that_a_server_supplies_are_checked(remote, opened):
    here = remote.web.base.replace("http:", "https:")
    async with opened() as child:
        await logged_in(child, remote)
        good, account = dict(remote.metadata), child.account()
        for address in (
            f"{here}/x",
            "http://id.example.com/x",
            "file:///x",
            "https://a.example\\@b.example/x",
        ):
            for key in ("authorization_endpoint", "token_endpoint"):
                remote.metadata |= good | {key: address}
                remote.asked.clear()
                with pytest.raises(RefusedAddress):
                    await log_in(account, remote.consent)
                assert bool(remote.asked) == (key == "token_endpoint")
        remote.resource["authorization_servers"] = [here]
        with pytest.raises(RefusedAddress):
            await log_in(account, remote.consent)
        remote.web.serve("mcp.example.com/about", status=302, location=f"{remote.web.base}/x")
        with pytest.raises(RefusedAddress):
            await log_in(account, remote.consent)
    assert not [each for each in remote.web.requests if each.place.endswith("/x")]


async def test_an_issuer_without_pkce_is_refused(remote, opened):
    del remote.metadata["code_challenge_methods_supported"]
    async with opened() as child:
        with pytest.raises(Failure, match="PKCE"):
            await logged_in(child, remote)


class Vault(dict):
    """A keyring with the size limit of Windows."""

    def set_password(self, service, user, text):
        assert len(text.encode("utf-16-le")) <= 2560
        self[service] = text

    def get_password(self, service, user):
        return self.get(service)

    def delete_password(self, service, user):
        del self[service]


LOGIN = Login(Issuer(ISSUER, ISSUER), URL, Registration("é" * 900), (), "secret" * 900)


async def test_the_keyring_holds_a_long_login(tmp_path):
    vault, path = Vault(), tmp_path / "it.json"
    writer, reader = (Store("it", path, Keyring(lambda: vault), "login") for _ in range(2))
    for login in (LOGIN, replace(LOGIN, access_token="secret", client=Registration("us"))):
        assert await writer.save(login) and await reader.load() == login
        assert b"secret" not in path.read_bytes()
    assert len(vault) == 1
    with pytest.raises(NeedsKey, match="keyring, which cannot be read"):
        await Store("it", path, Keyring(object), "login").load()
    await writer.forget()
    assert not vault and await reader.load() is None


async def test_the_file_stands_in_for_a_keyring_that_fails(tmp_path):
    store = Store("it", tmp_path / "it.json", Keyring(object), "login")
    assert not await store.save(LOGIN) and await store.load() == LOGIN
    store.path.write_text('{"version": 1, "log')
    assert await store.load() is None
    store.path.write_text('{"version": 2, "login": 1}')
    with pytest.raises(Unavailable, match="a newer Trotline"):
        await store.save(LOGIN)


async def test_a_token_is_masked_wherever_the_chunks_end():
    body = b'data: "a-token-of-ours, a-a-token-of-ours"\n\na-tok'
    for size in range(1, len(body)):
        send, chunks = trio.open_memory_channel(len(body))
        with send:
            for at in range(0, len(body), size):
                send.send_nowait(body[at : at + size])
        parts = [part async for part in masked(chunks, "a-token-of-ours")]
        assert (b"".join(parts[:-1]), parts[-1]) == (b'data: "[key], a-[key]"\n\n', b"a-tok")


@pytest.mark.parametrize(
    ("status", "header", "expected"),
    [
        (401, "", Challenge()),
        (403, 'Bearer error="invalid_token"', None),
        (
            401,
            'Basic scope="no", bearer realm="a, scope=\\"b\\"", Scope = "c d", DPoP scope=e',
            Challenge("", ("c", "d")),
        ),
        (401, "Bearer resource_metadata=https://a.example/b?c=d", Challenge("https://a.example/b?c=d")),
        (403, 'Bearer error=insufficient_scope,scope="a \x1b a"', Challenge(more_scopes=("a",))),
    ],
)
def test_challenges(status, header, expected):
    assert read_challenge(status, header) == expected


def test_a_resource_covers_only_its_own_addresses():
    assert all(covers(each, parse_url(URL)) for each in (URL, f"{URL}/", "https://MCP.example.com:443"))
    others = (URL[:-1], f"{URL}/more", URL.replace("https", "http"), ISSUER, "urn:x")
    assert not any(covers(each, parse_url(URL)) for each in others)


GIVEN = OAuthOptions(client_id="us", client_secret="hush-hush", scopes=("a", "b"))
LOCAL = OAuthOptions(client_id="us", redirect_uri="http://localhost:8080/callback")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, OAuthOptions()),
        ({"oauth": {"clientId": "us", "callbackPort": 8080}}, LOCAL),
        ({"oauth": {"enabled": True, "client_id": "us", "redirectUri": LOCAL.redirect_uri}}, LOCAL),
        ({"auth": {"CLIENT_ID": "us", "CLIENT_SECRET": "${env:HUSH}", "scopes": ["a", "b"]}}, GIVEN),
        ({"oauth": {"clientId": "us", "clientSecret": "hush-hush", "scope": "a b"}}, GIVEN),
        ({"oauth": False}, None),
        ({"oauth": {"enabled": False}}, None),
        ({"headers": {"authorization": "Bearer x"}, "oauth": {"clientId": "us"}}, None),
        ({"url": "https://me:word@example.com/mcp"}, None),
        ({"oauth": {"callbackPort": 70000}}, "callbackPort must be"),
        ({"oauth": {"tokenUrl": "example.com"}}, "tokenUrl must be"),
        ({"oauth": {"grantType": "client_credentials"}}, "needs a clientId"),
    ],
)
def test_the_clients_spellings(keys, expected, tmp_path):
    file = load_server_file(servers(tmp_path, it={"url": URL, **keys})[1], {"HUSH": "hush-hush"})
    if isinstance(expected, str):
        assert expected in file.problems["it"]
    else:
        assert file.entries[0].oauth == expected
        assert expected != GIVEN or file.entries[0].redact("hush-hush") == "[key]"
