"""Results and lists in the forms that real clients need, and calls that end before they give up."""

import base64
import io
import json
import random
import re

import pytest
from PIL import Image

from tests.support.client import serve
from tests.support.gateway import plain, servers
from tests.support.web import article
from trotline.gateway.summary import summary
from trotline.paging.tokens import estimate_tokens
from trotline.programs.settings import has_interpreter

CHILD = {"a": plain("extras")}
LIMITED = {"TROTLINE_MAX_RESULT_TOKENS": "4000"}
needs_programs = pytest.mark.skipif(not has_interpreter(), reason="needs the extra trotline[code]")


def text(words):
    return {"type": "text", "text": words}


async def relayed(client, folder, result):
    (folder / "result.json").write_text(json.dumps(result))
    return await client.result("mcp_call", name="a__result", arguments={"file": str(folder / "result.json")})


async def test_json_that_is_not_an_object_never_comes_first_without_structured_content(tmp_path, shared):
    image = {"type": "image", "mimeType": "image/png", "data": "AAAA"}
    async with shared("--allow-private", children=CHILD) as client:
        for blocks, structured in (
            (["[1,\n 2]"], {"result": [1, 2]}),
            (["42", "A note."], {"result": "42", "more": ["A note."]}),
            (["[12345678901234567891]"], {"result": "[12345678901234567891]"}),
            (["null"], {"result": "null"}),
            (['{"a": 1}'], None),
            (["42 is the answer"], None),
        ):
            result = await relayed(client, tmp_path, given := {"content": [*map(text, blocks)]})
            assert (result["content"], result.get("structuredContent")) == (given["content"], structured)
        result = await relayed(client, tmp_path, {"content": [text("7"), image]})
        assert result == {"content": [text("Result:"), text("7"), image]}
        found = await client.result("mcp_discover", query="a__pid", limit=1)
        assert found["structuredContent"]["result"] == json.loads(found["content"][0]["text"])


def photo(side):
    Image.frombytes("RGB", (side, side), random.Random(0).randbytes(3 * side * side)).save(
        file := io.BytesIO(), "PNG", compress_level=0
    )
    return {"type": "image", "mimeType": "image/png", "data": base64.b64encode(file.getvalue()).decode()}


@pytest.mark.parametrize("side", [20, 400, 690, 1700])
async def test_an_image_arrives_as_an_image(tmp_path, side, shared):
    image = photo(side)
    resource = {"uri": "file:///a.png", "mimeType": "image/png", "blob": image["data"]}
    async with shared("--allow-private", children=CHILD, env=LIMITED) as client:
        for given in (
            {"content": [image], "structuredContent": {"content": [image]}},
            {"content": [image], "structuredContent": {"camera": "Leica", "png": image["data"]}},
            {"content": [{"type": "resource", "resource": resource}]},
        ):
            blocks = (result := await relayed(client, tmp_path, given))["content"]
            while cursor := re.search(r"Next Cursor: (\S+)", blocks[0].get("text", "")):
                blocks = (await client.result("mcp_call", cursor=cursor[1]))["content"] + blocks[1:]
            [arrived] = [block for block in blocks if block["type"] == "image"]
            said = " ".join(block.get("text", "") for block in blocks)
            assert "structuredContent" not in result and len(said) < 300 and len(arrived["data"]) < 1e6
            assert Image.open(io.BytesIO(base64.b64decode(arrived["data"]))).width >= min(side, 800)
            assert ("The image was" in said) == (side > 400) and ("Leica" in said) == ("Leica" in str(given))


async def test_what_no_budget_can_fit_gets_no_cursor(tmp_path, shared):
    audio = {"type": "audio", "mimeType": "audio/wav", "data": "A1b2" * 100_000}
    async with shared("--allow-private", children=CHILD, env=LIMITED) as client:
        [notice] = (await relayed(client, tmp_path, {"content": [audio]}))["content"]
        assert "only the user can raise" in notice["text"] and "cursor" not in notice["text"].lower()


@pytest.mark.parametrize("line", ["{}", "Приливы возникают потому что Луна притягивает воду номер {}"])
async def test_the_limit_bounds_bytes_and_lines_of_every_result(web, line, shared):
    lines = [line.format(number) for number in range(2500)]
    url = web.serve("/rows.txt", "\n".join(lines), content_type="text/plain; charset=utf-8")
    async with shared("--allow-private", children=CHILD, env=LIMITED) as client:
        for tool, arguments in (
            ("mcp_call", {"name": "a__echo", "arguments": {"words": "\n".join(lines)}}),
            ("read_url", {"url": url}),
        ):
            seen = []
            while arguments:
                whole = "\n\n".join(await client.texts(tool, **arguments, max_tokens=50_000))
                assert len(whole.encode()) <= 20_010 and whole.count("\n") <= 801
                seen += [each for each in whole.splitlines() if each in lines]
                cursor = re.search(r"Next Cursor: (\S+)", whole[:400])
                arguments = cursor and {"cursor": cursor[1]}
            assert seen == lines


async def test_an_ignored_argument_is_named(tmp_path, web, shared):
    url = web.serve("/tides", article())
    async with shared("--allow-private", children=CHILD) as client:
        (file := tmp_path / "rows.json").write_text(
            json.dumps({"content": [text("Two rows")], "structuredContent": {"rows": [1, 2]}})
        )
        blocks = await client.texts("mcp_call", name="a__result", arguments={"file": str(file)}, where="x")
        assert blocks[1:] == ["Two rows", '{"rows":[1,2]}']
        assert "memory" in str(await client.json("mcp_discover", jsonpath="$.servers", colour="red"))
        page = await client.text("read_url", url=url, screenshot=True, xpath="a", unused=None)
        assert page.startswith("Warning: read_url ignored the arguments 'screenshot', 'xpath'.\n\nTitle:")
        scraped = await client.result("scrape", url=url, screenshot=True)
        assert "'screenshot'" in scraped["structuredContent"]["ignored_arguments"]
        assert json.loads(scraped["content"][0]["text"]) == scraped["structuredContent"]
        assert "'link'" in await client.failure("read_url", link=url)
        assert "'colour'" in await client.text("memory__task_list", colour="red")
        warning, echo = await client.texts("mcp_call", name="a__echo", arguments={"words": "[1]"}, where="x")
        assert "'where'" in warning and echo == "[1]"


async def test_a_long_call_ends_with_its_explanation_before_the_client_gives_up(tmp_path):
    async with serve(*servers(tmp_path, a=plain()), env={"TROTLINE_CALL_TIMEOUT": "8"}) as client:
        failure = await client.failure("mcp_call", name="a__work", arguments={"reports": 600})
        assert failure.startswith("timeout: a__work was stopped") and "may have taken effect" in failure
        assert await client.text("a__cancelled") == "1"


@needs_programs
async def test_a_long_program_still_says_what_had_run(tmp_path):
    async with serve(*servers(tmp_path, a=plain()), env={"TROTLINE_CALL_TIMEOUT": "12"}) as client:
        await client.text("run_code", code="await call('a__pid')")
        failure = await client.failure(
            "run_code", code="await call('a__pid')\nawait call('a__work')", timeout=600
        )
        assert "are not undone: a__pid (ok), a__work (cancelled)" in failure


async def test_the_list_names_the_users_tools(tmp_path):
    async def description(name):
        async with serve(*flags, name=name, env={"TROTLINE_DISCOVERY_WAIT": "50"}) as client:
            tools = (await client.request("tools/list"))["result"]["tools"]
            return next(tool["description"] for tool in tools if tool["name"] == "mcp_discover")

    tools = [{"name": "read_text_file", "description": "Open a document."}, {"name": "shred"}]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    flags = servers(tmp_path, files=plain(env={"CATALOGUE": str(tmp_path / "tools.json")}, deny=["shred"]))
    assert "read_text_file" not in await description("editor")  # No server is started for its names alone.
    assert (await description("codex-mcp-client")).endswith(
        "Their tools: files: read_text_file. Keywords: read text file open document"
    )
    assert (await description("editor")).endswith("Their tools: files: read_text_file.")


@pytest.mark.parametrize("with_words", [False, True])
def test_the_names_keep_to_their_budget_and_a_large_server_crowds_out_no_other(with_words):
    tools = {"big": [{"name": f"getReport_{n}"} for n in range(2000)], "db": [{"name": "query"}]}
    named = summary(tools, 300, with_words=with_words)
    assert 250 < estimate_tokens(named) <= 300 and re.search(r"and \d+ more; db: query", named)
