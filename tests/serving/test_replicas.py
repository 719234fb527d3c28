"""Two replicas on one Redis, behind nginx."""

import re
from types import SimpleNamespace

import httpx
import pytest
import trio

from tests.support.client import MODERN, Client, eventually
from tests.support.network import connect, http_client, serve_http
from tests.support.programs import Redis, nginx
from tests.support.web import article
from trotline_protocol.headers import for_request


@pytest.fixture
def fleet(tmp_path, internet):
    with Redis() as redis:
        env = redis.env | {
            "TROTLINE_TOKENS": "team=secret,guest=other",
            "TROTLINE_TOKEN_RATE_LIMITS": "guest=2",
            "TROTLINE_PER_HOST_REQUESTS": "32",
            "TROTLINE_REDIS_PRIVATE_RESULTS": "true",
        }
        with (
            serve_http(env=env) as one,
            serve_http(env=env) as other,
            nginx(tmp_path, one.port, other.port) as url,
        ):
            yield SimpleNamespace(redis=redis, one=one, other=other, url=url)


async def post(http, tool, **arguments):
    request = Client(MODERN, None).envelope("tools/call", {"name": tool, "arguments": arguments})
    return await http.post("/mcp", json=request, headers=for_request("tools/call", request["params"]))


async def test_replicas_act_as_one(fleet, internet):
    text = "</p><p>".join(f"Paragraph {n} is about the tide and the moon, at length." for n in range(200))
    url = internet.serve("example.com/long", article(text=text), cache_control="no-store")
    internet.serve("en.wikipedia.org/*", "Slow down", 429, retry_after=600)
    async with (
        connect(fleet.one.url, revision=MODERN, token="secret") as one,
        connect(fleet.other.url, revision=MODERN, token="secret") as other,
    ):
        with trio.fail_after(60):  # on a busy machine, the first connection to Redis can be too slow
            for client in (one, other):
                while (await client.json("cache_stats"))["type"] != "redis":  # noqa: ASYNC110
                    await trio.sleep(0.5)
        first = await one.text("read_url", url=url, max_tokens=500)
        rest = await other.text("read_url", url=url, cursor=re.search(r"Next Cursor: (\S+)", first)[1])
        assert re.findall(r"Paragraph (\d+)", first + rest) == [str(n) for n in range(200)]
        assert len(internet.seen("example.com/long")) == 1

        await one.json("compare_engines", query="tides", engines=["wikipedia"])
        asked = len(internet.requests)
        refused = await other.json("compare_engines", query="moon", engines=["wikipedia"])
        assert "cooling down" in refused["results"]["wikipedia"]["error"]
        assert len(internet.requests) == asked

    statuses = []
    for replica in (fleet.one, fleet.other, fleet.one, fleet.other):
        async with http_client(replica.url, "other") as http:
            statuses.append((await post(http, "cache_stats")).status_code)
    assert statuses == [200, 200, 429, 429]

    for transport in ("http", "sse", "ws"):
        async with connect(fleet.url, transport, token="secret") as legacy:
            assert {(await legacy.json("cache_stats"))["type"] for _ in range(8)} == {"redis"}

    fleet.redis.stop()
    async with http_client(fleet.one.url, "secret") as http:
        again = await post(http, "read_url", url=url, cursor=re.search(r"Next Cursor: (\S+)", first)[1])
        assert "Paragraph 199" in again.text
        assert (await http.get("/healthz")).json() == {"status": "degraded", "problems": ["redis"]}


async def test_a_killed_replica_fails_only_its_requests_in_flight(fleet, internet):
    internet.serve("example.com/*", article())
    callers, statuses, started_after_kill = 8, [], []

    async def keep_reading(http, caller):
        while len(started_after_kill) < 60:
            late = fleet.one.process.returncode is not None
            try:
                reply = await post(http, "read_url", url=f"https://example.com/{caller}/{len(statuses)}")
                succeeded = reply.status_code == 200 and "two high tides" in reply.text
            except httpx.RemoteProtocolError:  # the kill came between a response's head and its body
                succeeded = False
            (started_after_kill if late else statuses).append(succeeded)

    async with http_client(fleet.url, "secret") as http, trio.open_nursery() as nursery:
        for caller in range(callers):
            nursery.start_soon(keep_reading, http, caller)
        await eventually(lambda: len(statuses) > 60, 60)
        async with http_client(fleet.one.url, "secret") as direct:
            metrics = (await direct.get("/metrics")).text
        assert re.search(r'actor="cache",outcome="replied"\} [1-9]', metrics), "it had no share of the load"
        fleet.one.process.kill()
        fleet.one.process.wait()
    assert all(statuses[:60]) and statuses.count(False) <= callers
    assert all(started_after_kill)
