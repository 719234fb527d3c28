"""The value of a call agrees with its signature, and an error shows the value's shape."""

import json
import sys

import pytest

from tests.programs.test_run_code import needs_interpreter
from tests.support.client import serve
from tests.support.gateway import entry, plain, servers
from tests.support.isolation import ROOT
from trotline.dispatch.program_value import value_result
from trotline.gateway.signatures import signature
from trotline.programs.results import value_of
from trotline_protocol.results import text_block, with_warning


def record(**fields):
    return {"type": "object", "properties": fields, "required": [*fields]}


def result(*texts, structured=None):
    return {"content": [*map(text_block, texts)], "structuredContent": structured}


TEXT, ROWS = record(content={"type": "string"}), record(result={"type": "array"})


@pytest.mark.parametrize(
    ("schema", "given", "declared", "value", "is_noted"),
    [
        (TEXT, result("[1]", structured={"content": "[1]"}), "str", "[1]", False),
        (TEXT, result("a", structured={"content": "a", "is_cut": True}), "str", "a", True),
        (TEXT, result("[1]"), "str", "[1]", True),
        (ROWS, result(structured={"result": []}), "list", [], False),
        (ROWS, result('{"a":1}', structured={"result": [{"a": 1}]}), "list", [{"a": 1}], False),
        (ROWS, result('{"a":1}'), "list", [{"a": 1}], True),
        (record(result={"type": "null"}), result(structured={"result": None}), "None", None, False),
        (record(n={"type": "integer"}), result("3", structured={"n": 3}), "{n: int}", {"n": 3}, False),
        (TEXT | {"required": []}, result(structured={}), "{content?: str}", {}, False),
        (None, result("[1]", structured={"content": "[1]"}), "", "[1]", False),
        (None, result("1", "2", structured={"result": [1, 2]}), "", [1, 2], False),
        (None, result('{"result":1}', structured={"result": 1}), "", {"result": 1}, False),
        (None, result('{"a":1}', '{"a":2}'), "", [{"a": 1}, {"a": 2}], False),
        (None, result('{"a":1}'), "", {"a": 1}, False),
        (None, result(), "", [], False),
        (None, result(""), "", "", False),
        (None, result("Found:", "[1]"), "", "Found:\n[1]", False),
        (None, result("Infinity"), "", "Infinity", False),
        (None, result('[-Infinity, "NaN"]'), "", [float("-inf"), "NaN"], False),
    ],
)
def test_the_value_and_the_signature(schema, given, declared, value, is_noted):
    assert signature({"name": "t", "outputSchema": schema}).split("\n")[0].partition(" -> ")[2] == declared
    got = value_of("t", given, schema)
    assert (got.value, bool(got.notes)) == (value, is_noted)


@pytest.mark.parametrize("value", [[{"a": 1}], [], {"result": 1}, "[1]", "NaN", "", 0, 10**30, None])
def test_our_own_value_arrives_exactly(value):
    marked = value_result(json.dumps(value), ["Totals were left out."])
    assert value_of("t", marked, None)[:2] == (value, ("Totals were left out.",))
    for is_relayed in (False, True):
        warned = value_of("t", with_warning(marked, "Ignored.", is_relayed=is_relayed), None)
        assert warned[:2] == (value, ("Totals were left out.", "Warning: Ignored."))


@needs_interpreter
async def test_values_and_errors_through_the_official_sdk(tmp_path):
    shop = entry([sys.executable, str(ROOT / "bench/peers/sdk_shop.py")])
    async with serve(*servers(tmp_path, shop=shop)) as client:
        code = (
            "[len(await call('list_orders', user_id=n)) for n in (1, 2, 3)], len(await call('list_users')), "
            "await call('mcp_call', name='shop__count_stock', arguments={'sku': 'A1'})"
        )
        assert await client.text("run_code", code=code) == "[[2,1,0],3,3]"
        failure = await client.failure("run_code", code="(await call('count_stock', sku='A1'))['result']")
        assert "count_stock gave int (the value itself, with no ['result'] around it)" in failure
        code = "users = await call('list_users')\n"
        for slip in ("users[0]['town']", "users[9]", "users.items()", "json.loads(users)"):
            failure = await client.failure("run_code", code=code + slip)
            assert "list_users gave list[{id: int, name: str, city: str, joined: str}]." in failure
        assert "Recent" not in await client.failure("run_code", code=code + "1 / 0")


@needs_interpreter
async def test_notes_come_first_once_each_and_are_bounded(tmp_path):
    async def output(*results, then="print('done')"):
        calls = []
        for n, each in enumerate(results):
            (path := tmp_path / f"{n}.json").write_text(json.dumps(each))
            calls.append(f"await call('plain__result', file={str(path)!r})")
        return (await client.texts("run_code", code="\n".join([*calls, then])))[0]

    async with serve(*servers(tmp_path, plain=plain("extras"))) as client:
        noted = value_result("1", ["A.", "B."]), value_result("2", ["B.", "C."])
        assert await output(*noted) == "[Note: A.]\n[Note: B.]\n[Note: C.]\ndone"
        assert "[Note: C.]" in await output(*noted, then="1 / 0")
        flood = await output(value_result("1", [f"{n} " * 900 for n in range(100)]))
        assert len(flood) < 2600 and "More notes were left out" in flood
        assert "that row and not a list" in await output(result("{}", "{}"), result("{}"))
