"""Named engines, the system tools, resources, prompts, plugins and the doctor."""

import json
import os

from docs.generate import DOCS
from tests.support.client import run_cli, serve
from trotline.paging.tokens import estimate_tokens
from trotline.search.plan import ENGINES

SERPER, TAVILY = "google.serper.dev/search", "api.tavily.com/search"
ENV = {"TROTLINE_BROWSER_PATH": "none", "TROTLINE_DISABLED_ROUTES": "parallel,exa,keenable,duckduckgo"}
PROSE = (
    "Solar energy is light and heat from the sun, which people gather with panels, mirrors and much else. "
)


def serper_page(visit):
    page = visit.seen.json.get("page", 1)
    if page == 3:
        return visit.reply("", 500)
    items = [
        {"title": "Solar energy", "link": f"https://a.example/{page}/{n}", "snippet": PROSE}
        for n in range(10)
    ]
    return visit.reply({"organic": items})


def tavily_page(count=10):
    title, link = "Solar energy explained: how panels work and what they cost", "https://a.example/1/{}"
    return {"results": [{"title": title, "url": link.format(n), "content": PROSE * 20} for n in range(count)]}


async def test_a_substitute_is_named_with_the_reason_and_ten_results_cost_about_a_thousand_tokens(internet):
    internet.serve(TAVILY, tavily_page())
    async with serve(env=ENV) as client:
        text = await client.text("search", q="solar energy", engine="Google", safe="active")
        assert "Use one of auto, google" in await client.failure("search", q="x", engine="altavista")
    metadata = json.loads(text)["search_metadata"]
    assert (metadata["engine"], metadata["engine_requested"]) == ("tavily", "google")
    assert (metadata["engine_substituted"], metadata["status"]) == (True, "partial")
    assert "Set SERPER_API_KEY" in json.dumps(metadata["skipped_engines"])
    assert estimate_tokens(json.dumps(json.loads(text)["organic_results"], separators=(",", ":"))) < 1150


async def test_a_key_gets_its_engine_and_a_failed_page_keeps_the_earlier_ones(internet):
    internet.serve(SERPER, serper_page)
    async with serve(env=ENV | {"SERPER_API_KEY": "hunter2"}) as client:
        serp = await client.json("search", q="solar energy", engine="google", num=50)
    assert [hit["position"] for hit in serp["organic_results"]] == list(range(1, 21))
    assert (serp["search_metadata"]["route"], serp["search_metadata"]["status"]) == ("serper", "partial")
    assert "the next page failed" in serp["search_metadata"]["notes"][0]


async def test_comparison_never_substitutes_and_health_comes_from_what_happened(internet):
    internet.serve(SERPER, serper_page)
    internet.serve(TAVILY, tavily_page(4))
    internet.serve("search.brave.com/*", "slow down", 429)
    async with serve(env=ENV | {"SERPER_API_KEY": "hunter2"}) as client:
        before = await client.json("health_check")
        assert (before["status"], before["reachable_engines"], internet.requests) == ("healthy", [], [])
        compared = await client.json("compare_engines", query="solar energy", engines="google, tavily,brave")
        assert (compared["results"]["google"]["total"], compared["results"]["brave"]["error_code"]) == (
            10,
            "blocked",
        )
        assert compared["overlap"] == [{"engines": ["google", "tavily"], "shared": 4}]
        after = await client.json("health_check")
        assert (after["status"], after["unreachable_engines"]) == ("degraded", ["brave"])
        status = await client.json("monitor_status")
        assert (status["health"]["brave"], status["routes"]["serper"]["outcomes"]) == (
            "resting",
            {"results": 1},
        )
        assert next(each for each in status["actors"] if each["name"] == "fetcher")["counts"]["replied"] == 3
        live = await client.json("health_check", live=True)
        assert live["reachable_engines"] == ["google", "tavily"]


async def test_every_type_has_a_keyless_route_and_resources_prompts_and_completion_work(shared):
    async with shared("--tools", "sparse") as client:
        assert all((await client.json("list_engines"))["type_matrix"].values())
        for listed in (await client.request("resources/list"))["result"]["resources"]:
            uris = [listed["uri"], listed["uri"].replace("trotline", "jiro")]
            ours, jiros = [(await client.request("resources/read", {"uri": uri}))["result"] for uri in uris]
            assert len(ours["contents"][0]["text"]) == len(jiros["contents"][0]["text"])
        read = await client.request("resources/read", {"uri": "jiro://compliance"})
        engines = json.loads(read["result"]["contents"][0]["text"])["engines"]
        assert engines["bing"]["robots_url"] == "https://www.bing.com/robots.txt"
        assert all(engines[name]["tos_url"].startswith("https://") for name in ENGINES)
        tools = await client.json("mcp_discover", jsonpath="$.tool_names")
        for listed in (await client.request("prompts/list"))["result"]["prompts"]:
            arguments = {each["name"]: '{"a": {}}' for each in listed["arguments"] if each["required"]}
            got = await client.request("prompts/get", {"name": listed["name"], "arguments": arguments})
            calls = got["result"]["messages"][0]["content"]["text"].split("`mcp_call` with ")[1:]
            assert calls
            assert all(json.JSONDecoder().raw_decode(call)[0]["name"] in tools for call in calls)
        for tool, name in (("search", "engine"), ("compare_engines", "engines")):
            asked = {"ref": {"type": "ref/tool", "name": tool}, "argument": {"name": name, "value": "b"}}
            values = (await client.request("completion/complete", asked))["result"]["completion"]["values"]
            assert values == ["bing", "brave", "baidu"]


async def test_the_example_plugin_works_and_a_broken_one_is_left_out(internet, tmp_path):
    info = tmp_path / "plugin-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[trotline.engines]\nmwmbl = trotline_mwmbl:Mwmbl\nbroken = absent:X\n"
    )
    path = os.pathsep.join([os.environ["PYTHONPATH"], str(tmp_path), str(DOCS / "examples")])
    item = {"url": "https://a.example/", "title": [{"value": "Ti"}, {"value": "des"}], "extract": []}
    internet.serve("api.mwmbl.org/api/v1/search/", [item])
    async with serve(env={"PYTHONPATH": path}) as client:
        assert (await client.json("search", q="tides", engine="mwmbl"))["organic_results"][0][
            "title"
        ] == "Tides"


def test_the_doctor_gives_a_line_for_each_route_and_saves_what_it_misunderstood(internet, tmp_path):
    internet.serve(TAVILY, tavily_page())
    internet.serve(
        SERPER, "<html>Hello hunter2 at 203.0.113.9. Or 2001:db8::7</html>", set_cookie="session=abc"
    )
    env = ENV | {"SERPER_API_KEY": "hunter2"}
    done = run_cli("doctor", "tavily", "serper", "exa", "--save", str(tmp_path / "report"), env=env)
    outcomes = dict(line.split()[:2] for line in done.stdout.splitlines()[2:-2])
    assert outcomes == {
        "tavily": "results",
        "tavily-api": "off",
        "serper": "layout_changed",
        "exa": "off",
        "exa-api": "off",
    }
    assert done.stdout.startswith("Search works in part: 1 of 2 routes gave results.\n\nserper ")
    assert done.returncode == 1
    saved = (tmp_path / "report" / "serper.txt").read_text()
    assert "Hello [key] at [address]. Or [address]<" in saved
    assert "abc" not in saved
    assert "SSL_CERT_FILE" in run_cli("doctor", "tavily", env={"SSL_CERT_FILE": ""}).stdout


def test_the_doctor_tries_both_models(web, tmp_path):
    def findings(**env):
        done = run_cli("doctor", "Model", "--json", env=env)
        return done.returncode, {each["name"]: each for each in json.loads(done.stdout)}

    code, found = findings()
    assert (code, found["sentence-model"]["outcome"], found["language-model"]["outcome"]) == (0, "off", "off")
    web.serve("/chat/completions", {"choices": [{"message": {"content": "OK"}}]})
    code, found = findings(
        TROTLINE_LLM_MODEL="small", TROTLINE_LLM_BASE_URL=web.base, TROTLINE_EMBEDDING_MODEL=str(tmp_path)
    )
    assert (code, found["sentence-model"]["ok"], found["language-model"]["ok"]) == (1, False, True)
    assert "embedding_model" in str(found["sentence-model"])
    assert [request.json["model"] for request in web.requests] == ["small"]
