"""`changes: true`"""

import json
import re

import pytest

from tests.support.app import app
from tests.support.client import run_cli
from tests.support.containers import zipped
from tests.support.folders import call, make
from tests.support.pdfs import pdf, text
from tests.support.web import article
from trotline_protocol.arguments import BadArguments

INTRO = "This page tells the crews of the ferries how the harbour's services are doing, all day and night."
STATUS = f"""# Status

{INTRO}

## Services

| Name | State |
| --- | --- |
| Cranes | Up |
| Locks | Up |
| Lights | Up |

## Prices

Day berth

$12

Night berth

$20

## Log

1. Dredging began.
2. The café opened.
"""


@pytest.fixture
def changed(web):
    """Gives the warning and the body for the change from one text to another."""

    async def changed(before, after, name="/page.md", **arguments):
        async with app(allow_private=True) as services:
            url = web.serve(name, before, content_type="text/plain", cache_control="max-age=600")
            await call(services, "read_url", url=url)
            web.serve(name, after, content_type="text/plain")
            return parts(await call(services, "read_url", url=url, changes=True, **arguments))

    return changed


def parts(result):
    header, _, body = result.partition("Markdown Content:\n")
    return re.sub(r"\d+ s ago", "then", header.partition("Warning: ")[2].split("\n")[0]), body


async def test_only_the_changes_are_given_under_their_headings(changed):
    after = STATUS.replace("Locks | Up", "Locks | Down").replace("$20", "$25")
    after = after.replace("1. Dredging began.\n2.", "1. A storm is due.\n2. Dredging began.\n3.")
    warning, body = await changed(STATUS, after)
    assert warning == "This is what differs (2 changed, 1 added) from the copy read then."
    assert body.split("\n\n") == [
        "# Status",
        "## Services",
        "> [!BEFORE]\n> | Name | State |\n> | --- | --- |\n> | Locks | Up |",
        "> [!NOW]\n> | Name | State |\n> | --- | --- |\n> | Locks | Down |",
        "## Prices",
        "[After: Night berth]",
        "> [!BEFORE]\n> $20",
        "> [!NOW]\n> $25",
        "## Log",
        "> [!ADDED]\n> 1. A storm is due.",
    ]


@pytest.mark.parametrize(
    ("before", "after", "shown", "unshown"),
    [
        ("## Up\n\n- Cranes\n- Locks\n\n## Down\n\n- Lights",
         "## Up\n\n- Cranes\n\n## Down\n\n- Locks\n- Lights",
         "## Up\n\n[After: Cranes]\n\n> [!REMOVED]\n> - Locks\n\n## Down\n\n> [!ADDED]\n> - Locks", "Lights"),
        ("# 2 alerts\n\nAll piers are open.", "# 3 alerts\n\nAll piers are open.",
         "[!NOW]\n> # 3 alerts", "piers"),
        ("[Get it](https://a.example/1)", "[Get it](https://a.example/2)", "example/2", "Nothing"),
        ("```\none\ntwo\nthree\nfour\n```", "```\none\ntwo\n3\nfour\n```", "> ```\n> 3\n> ```", "four"),
        ("- [ ] Paint\n- [ ] Sand", "- [x] Paint\n- [ ] Sand", "[x] Paint", "Sand"),
        ("API\n\nUp\n\nDB\n\nDown\n\nWeb\n\nUp", "API\n\nDown\n\nDB\n\nUp\n\nWeb\n\nUp",
         "[After: DB]\n\n> [!BEFORE]\n> Down\n\n> [!NOW]\n> Up", "REMOVED"),
        ("3. Cast off", "7. Cast off", "> 7. Cast off", "No changes"),
        ("- Sails\n  - Jib", "- Sails\n- Jib", "> - Jib", "No changes"),
        ("Fee: 10", "Fee: ~~10~~", "~~10~~", "Nothing"),
        ("# A\n\nOld\n\n## B\n\nKept", "# A\n\n## B\n\nKept", "# A\n\n> [!REMOVED]\n> Old", "Kept"),
    ],
)  # fmt: skip
async def test_each_kind_of_change(changed, before, after, shown, unshown):
    body = (await changed(before, after))[1]
    assert shown in body and unshown not in body


async def test_a_value_of_json_comes_with_its_record_and_its_path(changed):
    parts = [{"name": f"Pier {n}", "up": True, "depth": 1.5} for n in range(9)]
    after = [{"name": "New", "up": True}, *parts[:4], parts[4] | {"up": False}, *parts[5:]]
    warning, body = await changed(json.dumps({"parts": parts}), json.dumps({"parts": after}), "/status.json")
    assert "(1 added, 1 changed)" in warning and "Pier 3" not in body
    assert '$.parts[5] = {"name":"Pier 4","up":false,"depth":1.5}' in body


async def test_nested_json_names_its_parent_and_sees_a_value_move(changed):
    before = '[{"name": "db", "status": {"s": "up"}}, {"name": "web", "status": {"s": "up"}}]'
    body = (await changed(before, before.replace('"up"}}]', '"down"}}]'), "/a.json"))[1]
    assert body.startswith('[In: {"name":"web"}]')
    body = (await changed('[["ann", "bob"], ["cy"]]', '[["ann"], ["bob", "cy"]]', "/b.json"))[1]
    assert '$[1][0] = "bob"' in body


async def test_what_a_page_shows_outside_its_main_content_is_compared_too(changed):
    banner = "<body><header><div role=alert>{}</div><p hidden>{}</p></header>"
    before, after = (
        article().replace("<body>", banner.format(*each))
        for each in (["All is well", "a"], ["Major outage", "secret"])
    )
    body = (await changed(before, after, "/a.html"))[1]
    assert "Outside the main content" in body and "[!NOW]\n> Major outage" in body and "secret" not in body


async def test_a_file_that_differs_in_what_is_not_shown_is_not_called_the_same(changed):
    warning, _ = await changed(zipped({"a.txt": b"open"}), zipped({"a.txt": b"shut"}), "/a.zip")
    assert warning.startswith("The file has changed, but not in the text")


@pytest.mark.parametrize(
    "part", [{"query": "cranes"}, {"query": "cranes", "changes": True}, {"max_tokens": 100}]
)
async def test_a_read_of_a_part_does_not_use_up_the_changes_elsewhere(web, part):
    async with app(allow_private=True) as services:
        url = web.serve("/page.md", STATUS, content_type="text/plain")
        await call(services, "read_url", url=url, query="locks")
        web.serve("/page.md", STATUS.replace("$20", "$25"), content_type="text/plain")
        await call(services, "read_url", url=url, fresh=True, **part)
        assert "$25" in parts(await call(services, "read_url", url=url, changes=True))[1]
        web.serve("/page.md", STATUS, content_type="text/plain")
        await call(services, "read_url", url=url, fresh=True)
        assert "Nothing has changed" in await call(services, "read_url", url=url, changes=True)


async def test_a_change_on_a_late_page_of_a_pdf_is_found(web):
    async with app(allow_private=True) as services:
        for fee in (10, 12):
            url = web.serve(
                "/a.pdf",
                pdf([[text(f"The fee is {fee * (n == 58)} here.", y=200 + 7 * n)] for n in range(60)]),
            )
            result = await call(services, "read_url", url=url, changes=True, max_tokens=300)
        assert "1 changed" in result and "The fee is 12" in result and "[Page 59]" in result


async def test_it_says_when_there_is_nothing_to_compare_or_nothing_new(web):
    url = web.serve("/page.md", STATUS, content_type="text/plain")
    async with app(allow_private=True) as services:
        for owner in ("ann", "bob"):
            warning, body = parts(await call(services, "read_url", owner, url=url, changes=True))
            assert warning.startswith("No earlier read") and INTRO in body
        web.serve("/page.md", STATUS + "3. It rained.", content_type="text/plain")
        assert "It rained" in await call(services, "read_url", "ann", url=url, changes=True)
        again = parts(await call(services, "read_url", "ann", url=url, changes=True))
        assert again == ("Nothing has changed since the copy read then.", "[No changes in the text.]")
        assert "1 added" in await call(services, "read_url", "bob", url=url, changes=True)
        with pytest.raises(BadArguments):
            await call(services, "read_url", url=url, changes=True, sql="SELECT 1")


async def test_many_changes_go_on_by_cursor(web):
    async with app(allow_private=True) as services:
        for state in ("open", "shut"):
            url = web.serve(
                "/a.csv",
                "\n".join(["pier,state", *(f"P{n},{state}" for n in range(300))]),
                content_type="text/csv",
            )
            result = await call(services, "read_url", url=url, changes=True, max_tokens=300)
        rest = await call(services, "read_url", cursor=re.search(r"Next Cursor: (\S+)", result)[1])
        assert "300 changed" in result and len(re.findall(r"P\d+ \| shut", result + rest)) == 300


async def test_a_no_store_page_reaches_the_disk_only_if_its_changes_are_asked_for(web, home):
    url = web.serve("/page.md", "The kestrel is in.", content_type="text/plain", cache_control="no-store")
    async with app(allow_private=True) as services:
        await call(services, "read_url", url=url)
    assert not any(b"kestrel" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    for expected in ("No earlier read", "Nothing has changed"):
        async with app(allow_private=True) as services:
            assert expected in await call(services, "read_url", url=url, changes=True)


def test_the_command_compares_a_local_file(tmp_path):
    path = str(make(tmp_path, {"a.md": STATUS}) / "a.md")
    assert "No earlier read" in run_cli("read", path, "--changes").stdout
    make(tmp_path, {"a.md": STATUS.replace("$12", "$13")})
    assert "> [!NOW]\n> $13" in run_cli("read", path, "--changes").stdout
