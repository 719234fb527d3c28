"""Cutting and filtering a result, without a server."""

import json
import random
import re

import msgspec
import pytest
from msgspec import Raw

from trotline.dispatch.shaping import Filter, later_part, shape_reply
from trotline.failures import InvalidArgument
from trotline.paging.cursors import Cursor
from trotline.paging.json_parts import take_json
from trotline.paging.results import Paging
from trotline.paging.sections import Section, Snapshot
from trotline.paging.tokens import estimate_tokens

ID, SOURCE = "1" * 18, "2" * 18
ROWS = [{"id": n, "title": f"Tide {n} 潮", "state": "closed" if n % 100 else "open"} for n in range(300)]


def text(value):
    return {"type": "text", "text": value if isinstance(value, str) else json.dumps(value, indent=2)}


def parts(*content, budget=400, wanted=None, **more):
    reply = Raw(json.dumps({"result": {"content": content, **more}}).encode())
    paging = Paging(budget, ID, "mcp_read")
    shaped = shape_reply(reply, paging, wanted, SOURCE, True, "")
    found = [json.loads(shaped.with_cursor)["result"]["content"]]
    while cursor := re.search(r"Next Cursor: (\S+)", found[-1][0].get("text", "")):
        found.append(later_part(shaped.snapshots[ID], Cursor.parse(cursor[1]), paging)["content"])
    assert all(sum(estimate_tokens(block.get("text", "")) for block in part) <= budget for part in found)
    return found


@pytest.mark.parametrize("form", ["text", "structured", "both"])
def test_nested_rows_are_valid_json_in_every_part(form):
    whole = {"data": {"items": ROWS}, "total": 300}
    content = [] if form == "structured" else [text(whole)]
    found = parts(*content, **({} if form == "text" else {"structuredContent": whole}))
    values = [json.loads(part[1]["text"]) for part in found]
    assert [row for value in values for row in value["data"]["items"]] == ROWS
    assert values[0]["total"] == 300
    assert f"Rows 1-{len(values[0]['data']['items'])} of 300 in $.data.items" in found[0][0]["text"]
    assert "-300 of 300" in found[-1][0]["text"]


def test_a_block_for_each_row_and_a_summary_beside_structured_content():
    found = parts(*map(text, ROWS), structuredContent={"result": ROWS})
    assert [row for part in found for row in json.loads(part[-1]["text"])] == ROWS
    found = parts(text("Found 300."), structuredContent={"rows": ROWS})
    assert found[0][1]["text"] == "Found 300."
    assert [row for part in found for row in json.loads(part[-1]["text"])["rows"]] == ROWS


def leaves(value):
    if isinstance(value, dict | list) and value:
        return [
            leaf for each in (value.values() if isinstance(value, dict) else value) for leaf in leaves(each)
        ]
    return list(value) if isinstance(value, str) and value else [repr(value)]


def test_any_json_loses_nothing_under_changing_budgets():
    chance = random.Random(0)

    def value(depth):
        members = range(chance.randrange(6))
        match chance.randrange(5) if depth else 4:
            case 0 | 1:
                return [value(depth - 1) for _ in members]
            case 2 | 3:
                return {f"k {n}": value(depth - 1) for n in members}
        return chance.choice([None, 10**30, "", 'a "潮"\n\\' * chance.randrange(60)])

    for _ in range(60):
        whole, offset, seen = [value(4)], 0, []
        compact = msgspec.json.encode(whole).decode()
        while offset is not None:
            part, offset, _ = take_json(compact, offset, chance.choice([10, 60, 300]))
            seen += leaves(json.loads(part))
        assert sorted(seen) == sorted(leaves(whole))


def test_a_huge_image_is_named_and_can_be_had():
    small, huge = ({"type": "image", "mimeType": "image/png", "data": "A" * n} for n in (40, 500_000))
    assert small in parts(text("tide " * 2000), small)[0]
    [[said, notice]] = parts(text("A chart"), huge)
    assert said["text"] == "A chart" and "Left out: image" in notice["text"]
    reply = Raw(json.dumps({"result": {"content": [text("A chart"), huge]}}).encode())
    kept = shape_reply(reply, Paging(400, ID, "mcp_read"), None, SOURCE, True, "").snapshots[ID]
    cursor = Cursor.parse(re.search(r"cursor (\S+)", notice["text"])[1])
    assert later_part(kept, cursor, Paging(20_000, ID, "mcp_read"))["content"] == [huge]


def test_a_cursor_that_has_lost_part_of_its_place_is_refused():
    kept, paging = Raw(msgspec.msgpack.encode(Snapshot([Section("text", "old text")]))), Paging(100, ID, "")
    assert later_part(kept, Cursor.parse(f"r{ID}-0-4"), paging)["content"] == [text("text")]
    with pytest.raises(InvalidArgument, match="not a cursor of ours"):
        later_part(kept, Cursor.parse(f"r{ID}-4"), paging)


LOG = "".join(f"Line {n}: {'disk failure' if n == 70 else 'disk fine'}\n" for n in range(200))


@pytest.mark.parametrize(
    ("whole", "wanted", "matches", "said"),
    [
        ({"n": 3, "items": ROWS}, Filter("open"), {"n": 3, "items": ROWS[::100]}, "3 of 300 rows in $.items"),
        (ROWS, Filter("xyzzy"), [], "0 of 300 rows"),
        (LOG, Filter("disk failures"), "71: Line 70: disk failure", "1 of 200 passages"),
        ({"log": LOG}, Filter("failure"), {"log": "71: Line 70: disk failure"}, "passages in $.log"),
        (ROWS, Filter(jsonpath="$[?(@.state == 'open')].id"), [0, 100, 200], "3 values"),
        (ROWS, Filter(jsonpath="$[?(@.id == 7)].id"), [7], "1 value"),
        ({"items": ROWS}, Filter("open", "$.items"), ROWS[::100], "3 of 300"),
        ({"items": ROWS}, Filter(jsonpath="$.rows"), [], "has the keys items"),
        ("Done", Filter(jsonpath="$.id"), "Done", "not JSON"),
    ],
    ids=range(9),
)
def test_filters(whole, wanted, matches, said):
    [[note, found]] = parts(text(whole), wanted=wanted)
    assert (found["text"] if isinstance(matches, str) else json.loads(found["text"])) == matches
    assert said in note["text"] and f"r{SOURCE}" in note["text"]


@pytest.mark.parametrize(("query", "is_exact"), [("open tide", True), ("open harbour", False)])
def test_rows_that_are_only_the_closest_are_called_so(query, is_exact):
    [part] = parts(text(ROWS), wanted=Filter(query, ""))
    assert [row["id"] for row in json.loads(part[1]["text"])] == [0, 100, 200]
    assert ("only the closest" in part[0]["text"]) != is_exact


def test_a_long_failure_begins_with_its_cause_and_loses_nothing():
    found = parts(text(f"The disk is full.\n{LOG}"), isError=True)
    assert found[0][0]["text"].startswith("The disk is full.\n[Cut.")
    assert "".join(part[-1]["text"] for part in found) == f"\n{LOG}"


def test_json_that_the_structured_content_repeats_as_text_comes_once():
    found = parts(rows := text(ROWS), structuredContent={"content": rows["text"]})
    assert [row for part in found for row in json.loads(part[-1]["text"])] == ROWS
