"""`sql`, `jsonpath`, pointers and queries on JSON, through the server and the command."""

import io
import json
import re
import zipfile

import pytest

from tests.programs.test_run_code import needs_interpreter
from tests.support.app import app
from tests.support.asking import as_csv, html_table
from tests.support.client import run_cli, serve
from tests.support.gateway import plain, servers
from trotline.dispatch.call import Caller
from trotline.paging.tokens import estimate_tokens
from trotline.workers.pool import Workers

SHIPS = [{"id": n, "port": ("Kiel", "Dover")[n % 2], "fare": n + 0.5} for n in range(1, 401)]
CSV = as_csv([("id", "port", "fare"), *(each.values() for each in SHIPS)])
JSON = json.dumps({"ships": SHIPS, "owner": "Ada"})
BY_PORT = "SELECT port, sum(fare) AS fares FROM t1 GROUP BY 1"
ANSWER = "| port | fares |\n| --- | --- |\n| Dover | 40100 |\n| Kiel | 40300 |"
ENDLESS = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT {} FROM c"
CHILD = {"a": plain("extras")}


def cursor_in(text):
    return (found := re.search(r"^Next Cursor: (\S+)", text, re.M)) and found[1]


def json_in(text):
    return json.loads(text.partition("```json\n")[2].removesuffix("\n```"))


def zipped(name, text):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return file.getvalue()


@pytest.mark.parametrize(
    ("path", "body", "fragment"),
    [
        ("/a.csv", CSV, ""),
        ("/export", CSV, ""),
        ("/a.json", JSON, ""),
        ("/a.json", JSON, "#/ships"),
        ("/a.jsonl", "\n".join(map(json.dumps, SHIPS)), ""),
        (
            "/a.yaml",
            "".join(f"- id: {s['id']}\n  port: {s['port']}\n  fare: {s['fare']}\n" for s in SHIPS),
            "",
        ),
        (
            "/a.html",
            "<html>" + html_table("<th>port<th>fare", *(f"<td>{s['port']}<td>{s['fare']}" for s in SHIPS)),
            "",
        ),
        ("/a.zip", zipped("in/a.csv", CSV), "#in/a.csv"),
    ],
    ids=lambda each: each if len(each) < 20 else "",
)
async def test_each_kind_of_document_gives_the_same_answer(web, shared, path, body, fragment):
    url = web.serve(path, body, content_type="text/plain") + fragment
    async with shared("--allow-private") as client:
        text = await client.text("read_url", url=url, sql=BY_PORT)
        assert text.endswith(f"Matches: 2 rows; all shown\n\nMarkdown Content:\n{ANSWER}")
        assert (await client.json("scrape", url=url, sql=BY_PORT))["content"] == ANSWER


async def test_a_cut_table_names_itself_and_its_cursor_takes_sql(web, shared):
    async with shared("--allow-private") as client:
        for url in (web.serve("/a.csv", CSV, content_type="text/csv"), web.serve("/a.json", JSON)):
            first = await client.text("read_url", url=url, max_tokens=500)
            assert re.search(r"Warning: .*Table t1 (\S+ )?has 400 rows\. sql", first)
            assert (await client.text("read_url", cursor=cursor_in(first), sql=BY_PORT)).endswith(ANSWER)
        found = await client.text("read_url", url=web.base + "/a.csv", query="Kiel", max_tokens=500)
        assert "Table t1 has 400 rows" in found


async def test_a_long_answer_comes_in_parts(web, shared):
    asked, seen = {"sql": "SELECT id FROM t1", "max_tokens": 300}, []
    async with shared("--allow-private") as client:
        text = await client.text("read_url", url=web.serve("/a.csv", CSV, content_type="text/csv"), **asked)
        other = await client.failure("read_url", cursor=cursor_in(text), sql=BY_PORT)
        assert "the answer to another question" in other
        while text:
            seen += (own := re.findall(r"^\| (\d+) \|$", text, re.M))
            assert f"Matches: 400 rows; {len(own)} shown" in text and estimate_tokens(text) <= 300
            text = cursor_in(text) and await client.text("read_url", cursor=cursor_in(text), **asked)
    assert seen == [str(n) for n in range(1, 401)]


@pytest.mark.parametrize("asked", [{}, {"jsonpath": "$"}])
async def test_each_part_of_json_is_json(web, shared, asked):
    async with shared("--allow-private") as client:
        text, ships = (
            await client.text("read_url", url=web.serve("/a.json", JSON), max_tokens=700, **asked),
            [],
        )
        assert json_in(text)["owner"] == "Ada"
        while text:
            ships += json_in(text)["ships"]
            assert estimate_tokens(text) <= 700
            text = cursor_in(text) and await client.text("read_url", cursor=cursor_in(text), max_tokens=700)
    assert ships == SHIPS


async def test_paths_pointers_and_queries_select_from_json(web, shared):
    url = web.serve("/ships", JSON, content_type="application/json")
    async with shared("--allow-private") as client:
        text = await client.text("read_url", url=url, jsonpath="$.ships[?@.id < 3].port")
        assert json_in(text) == ["Dover", "Kiel"] and "Matches: 2 values; all shown" in text
        assert json_in(await client.text("read_url", url=f"{url}#/ships/4")) == SHIPS[4]
        text = await client.text("read_url", url=url, query="399.5")
        assert text.endswith('Content:\n$.ships[398]: {"id":399,"port":"Dover","fare":399.5}')
        text = await client.text("read_url", url=url, query="Kiel", max_tokens=300)
        shown = text.count("$.ships[")
        assert f"Matches: 200 values; {shown} shown" in text
        rest = await client.text("read_url", cursor=cursor_in(text), query="Kiel")
        assert rest.count("$.ships[") == 200 - shown
        assert "$.ships has 400 rows" in await client.text("read_url", url=url, jsonpath="$.ships[?@.x]")
        assert "keys id, port, fare" in await client.failure("read_url", url=url, jsonpath="$.ships[0].name")
        assert "keys ships, owner" in await client.failure("read_url", url=f"{url}#/boats")
        page = web.serve("/page", "<html><p>Only some words about the tides.</p>")
        assert (await client.failure("read_url", url=page, jsonpath="$")).startswith("unsupported_type")
        assert "no table" in await client.failure("read_url", url=page, sql="SELECT 1")


@pytest.mark.parametrize("control", ["no-cache", "no-store", "max-age=60"])
async def test_a_second_question_parses_nothing_again_unless_the_file_changed(web, monkeypatch, control):
    jobs, run = [], Workers.run
    monkeypatch.setattr(
        Workers, "run", lambda self, job, *given: jobs.append(job.__name__) or run(self, job, *given)
    )
    url = web.serve("/a.csv", CSV, content_type="text/csv", cache_control=control)
    async with app(allow_private=True) as running:

        async def count(**more):
            arguments = {"url": url, "sql": f"SELECT count(*) AS n{len(jobs)} FROM t1", **more}
            return (await running.catalogue.call(Caller(), "read_url", arguments))["content"][0]["text"]

        assert (await count()).endswith("| 400 |") and (await count()).endswith("| 400 |")
        assert jobs == ["parse", "prepare", "answer_page", "answer_page"]
        web.serve("/a.csv", f"{CSV}401,Kiel,1\n", content_type="text/csv", cache_control=control)
        assert (await count(fresh=control == "max-age=60")).endswith("| 401 |")


async def test_queries_without_end_hold_up_no_other_call(web):
    url = web.serve("/a.csv", CSV, content_type="text/csv")
    async with serve(
        "--allow-private", env={"TROTLINE_SQL_TIMEOUT": "100", "TROTLINE_WORKERS": "1"}
    ) as client:
        assert (await client.text("read_url", url=url, sql=BY_PORT)).endswith(ANSWER)
        call = {"name": "read_url", "arguments": {"url": url, "sql": ENDLESS.format("count(*)")}}
        endless = await client.start("tools/call", call)
        assert "Kiel" in await client.text("read_url", url=url, query="Kiel")
        await client.cancel(endless)
        assert (await client.text("read_url", url=url, sql=BY_PORT)).endswith(ANSWER)


async def test_time_and_memory_have_limits(web):
    url, env = web.serve("/a.csv", CSV, content_type="text/csv"), {"TROTLINE_SQL_TIMEOUT": "0.2"}
    async with serve("--allow-private", env=env) as client:
        for sql in (ENDLESS.format("count(*)"), f"SELECT '{'a' * 60}' REGEXP '(a*)*b'"):
            assert (await client.failure("read_url", url=url, sql=sql)).startswith("timeout: the query took")
    env = {"TROTLINE_SQL_TIMEOUT": "100", "TROTLINE_PARSE_MEMORY_BYTES": str(300 << 20)}
    async with serve("--allow-private", env=env) as client:
        hungry = ENDLESS.format("x, zeroblob(1000000) || x") + " ORDER BY 2"
        assert (await client.failure("read_url", url=url, sql=hungry)).startswith("too_large")
        assert (await client.text("read_url", url=url, sql=BY_PORT)).endswith(ANSWER)


@pytest.mark.parametrize("words", [JSON, CSV, repr(SHIPS), json.dumps({"content": CSV})], ids=len)
async def test_a_childs_rows_take_sql(shared, words):
    async with shared("--allow-private", children=CHILD) as client:
        note, table = await client.texts("mcp_call", name="a__echo", arguments={"words": words}, sql=BY_PORT)
        assert table == ANSWER and note.startswith("[The sql gave 2 rows.")


@pytest.mark.parametrize(
    ("texts", "structured"),
    [
        (['[{"n":1},{"n":2}]', "Done, 2 rows returned."], None),
        (['[{"n":1},{"n":2}]'], {"status": "ok", "rowCount": 2}),
        (["| k | n |\n| --- | --- |\n| a | 1 |\n| b | 2 |"], None),
        (["[('Ann', 'Paris'), ('Bo', 'Rome')]"], None),
    ],
)
async def test_only_a_childs_rows_are_counted(shared, tmp_path, texts, structured):
    result = {"content": [{"type": "text", "text": text} for text in texts]}
    (file := tmp_path / "result.json").write_text(json.dumps(result | {"structuredContent": structured}))
    async with shared("--allow-private", children=CHILD) as client:
        asked = {"name": "a__result", "arguments": {"file": str(file)}, "sql": "SELECT count(*) FROM t1"}
        assert (await client.texts("mcp_call", **asked))[1].endswith("| 2 |")


async def test_a_childs_other_text_is_quoted_and_its_numbers_kept(shared):
    async with shared("--allow-private", children=CHILD) as client:
        echo = {"name": "a__echo", "arguments": {"words": "Error: no such table, nope"}}
        assert "It begins: Error: no such table" in await client.failure("mcp_call", **echo, sql=BY_PORT)
        echo = {"name": "a__echo", "arguments": {"words": "[1.10]"}}
        assert (await client.texts("mcp_call", **echo, jsonpath="$[*]"))[1] == "[1.10]"


async def test_each_part_of_an_answer_has_its_warnings_or_says_that_they_were_cut(web, shared):
    rows = [("a", "b", "c"), *[("1,234", "03/04/2026", "(5)")] * 99]
    asked = {"url": web.serve("/a.csv", as_csv(rows), content_type="text/csv"), "sql": "SELECT * FROM t1"}
    async with shared("--allow-private") as client:
        first = await client.text("read_url", **asked, max_tokens=150)
        assert "Warning: Raise max_tokens to see every warning." in first
        assert "b is ambiguous" in await client.text("read_url", cursor=cursor_in(first), max_tokens=500)


async def test_a_wrong_query_costs_no_second_call_to_the_child(web, shared):
    async with shared("--allow-private", children=CHILD) as client:
        echo = {"name": "a__echo", "arguments": {"words": JSON}}
        failure = await client.failure("mcp_call", **echo, sql="SELECT cost FROM t1")
        assert "t1 or ships (400 rows): id INTEGER, port TEXT, fare REAL" in failure
        cursor = re.search(r"cursor (r[\d-]+)", failure)[1]
        assert (await client.texts("mcp_read", cursor=cursor, sql=BY_PORT))[1] == ANSWER
        own = {"name": "read_url", "arguments": {"url": web.serve("/a.json", JSON), "max_tokens": 200}}
        assert (await client.text("mcp_read", **own, sql=BY_PORT)).endswith(ANSWER)


@needs_interpreter
async def test_a_program_gets_values_and_the_agent_their_notes(web, tmp_path):
    table = web.serve("/a.csv", "k,n\na,10\nb,25\nTotal,35\n", content_type="text/csv")
    code = f"""
url, echo = {web.serve("/a.json", JSON)!r}, {{"name": "a__echo", "arguments": {{"words": {JSON!r}}}}}
[
    await call("read_url", url={table!r}, sql="SELECT sum(n) AS n FROM t1"),
    await call("read_url", url=url, jsonpath="$.owner"),
    len(await call("scrape", url=url, sql="SELECT * FROM ships", max_tokens=100)),
    len(await call("mcp_call", **echo, sql="SELECT * FROM t1")),
    len(await call("mcp_call", **echo, jsonpath="$.ships")),
    len((await call("mcp_call", **echo))["ships"]),
]"""
    flags, env = servers(tmp_path, **CHILD), {"TROTLINE_MAX_RESULT_TOKENS": "300"}
    async with serve("--allow-private", *flags, env=env) as client:
        text = await client.text("run_code", code=code)
    assert text.endswith('[[{"n":35}],"Ada",400,400,400,400]') and "leaves out 1 row ('Total')" in text


def test_the_command_asks_a_local_file(tmp_path):
    (file := tmp_path / "a.csv").write_text(CSV + "Total,,80400\n")
    done = run_cli("read", str(file), "--sql", BY_PORT, "--csv")
    assert done.stdout == "port,fares\nDover,40100\nKiel,40300\n" and "leaves out 1 row" in done.stderr
    first = run_cli("read", str(file), "--sql", "SELECT -id FROM t1", "--max-tokens", "300").stdout
    rest = run_cli("read", str(file), "--cursor", cursor_in(first)).stdout
    assert re.findall(r"^\| -(\d+) \|$", first + rest, re.M) == [str(n) for n in range(1, 401)]
    (file := tmp_path / "a.yaml").write_text("ports: [Kiel, NO]\n")
    assert json_in(run_cli("read", f"{file}#/ports/1").stdout.strip()) == "NO"
    assert "needs --sql" in run_cli("read", str(file), "--csv").stderr
