"""`follow` reads a listing's next pages, and says how many it read and where it stopped."""

import json

import pytest

from tests.programs.test_run_code import needs_interpreter
from tests.support.asking import html_table

COUNT = "SELECT count(*), sum(n) FROM t1"


def listing(web, last=4, *, ends=True):
    """Each page has two rows of its own, and a table that all of them share."""
    for page in range(last, 0, -1):
        rows = html_table("<th>Ship<th>n", *(f"<td>Ship {n}<td>{n}" for n in (2 * page - 1, 2 * page)))[:-7]
        same = html_table("<th>Office<th>Phone", "<td>Kiel<td>none")[6:-7]
        onward = f'<a rel="next" href="/ships/page/{page + 1}">Next page</a>' * (page < last or not ends)
        url = web.serve(f"/ships/page/{page}", f"<html><title>Ships</title>{rows}{same}{onward}</main>")
    return url


async def test_tables_with_the_same_header_are_one(web, shared):
    url = listing(web)
    async with shared("--allow-private") as client:
        text = await client.text("read_url", url=url, follow=9, sql=COUNT)
        assert (
            text.endswith("| 8 | 36 |")
            and "Warning: Read 4 pages, and found no link to a further one.\n" in text
        )
        assert "Next Page" not in text
        assert (await client.text("read_url", url=url, follow=9, sql="SELECT count(*) FROM t2")).endswith(
            "| 1 |"
        )
        text = await client.text("read_url", url=url, follow=9)
        assert text.index("[Page 4]") < text.index("| Ship 8 | 8 |")


async def test_a_total_over_some_pages_says_so(web, shared):
    url = listing(web)
    async with shared("--allow-private") as client:
        for follow, answer in ((0, "| 2 | 3 |"), (2, "| 6 | 21 |")):
            text = await client.text("read_url", url=url, follow=follow, sql=COUNT)
            assert text.endswith(answer) and "its later pages are not counted" in text
            assert f"Next Page: {web.base}/ships/page/{follow + 2}\n" in text
        assert "Read 3 pages, as many as follow allows" in text


@pytest.mark.parametrize(
    ("third", "said"),
    [
        (lambda visit: visit.reply("Broken", 500), "stopped at Next Page, which gave http_error"),
        (lambda visit: visit.reply("a,b\n1,2\n", content_type="text/csv"), "another kind of document"),
        (lambda visit: visit.reply("", 302, location="/ships/page/1"), "repeats an earlier one"),
    ],
)
async def test_the_pages_in_hand_are_given_with_the_cause_of_stopping(web, shared, third, said):
    url = listing(web, 2, ends=False)
    web.serve("/ships/page/3", third)
    async with shared("--allow-private") as client:
        text = await client.text("read_url", url=url, follow=9, sql=COUNT)
    assert text.endswith("| 4 | 10 |") and "Read 2 pages" in text and said in text


async def test_a_page_without_the_table_or_with_earlier_rows_is_named(web, shared):
    url = listing(web, 2, ends=False)
    web.serve("/ships/page/3", "<html><title>Ships</title><main><p>No more ships sail today.</p></main>")
    first = web.serve("/api/1", {"rows": [{"n": 1}, {"n": 2}], "kinds": [{"n": 9}], "next": "/api/2"})
    web.serve("/api/2", {"rows": [{"n": 2}, {"n": 3}], "kinds": [{"n": 9}]})
    async with shared("--allow-private") as client:
        assert "rows from only 2 of the 3 pages" in await client.text(
            "read_url", url=url, follow=9, sql=COUNT
        )
        assert "1 row that an earlier page has" in await client.text(
            "read_url", url=first, follow=9, sql=COUNT
        )
        text = await client.text("read_url", url=first, follow=9, sql="SELECT sum(n) FROM kinds")
        assert text.endswith("| 9 |")


@pytest.mark.parametrize("header", [{"x_total_count": "50"}, {"link": "<https://else.example/2>; rel=next"}])
async def test_more_rows_that_cannot_be_followed_get_a_warning(web, shared, header):
    url = web.serve("/rows", '[{"n": 1}]', content_type="application/json", **header)
    async with shared("--allow-private") as client:
        text = await client.text("read_url", url=url, sql=COUNT)
    assert "Warning: Th" in text and "Next Page" not in text


@needs_interpreter
async def test_a_program_gets_every_page_or_none(web, shared):
    code = f"await call('read_url', url={listing(web, 2, ends=False)!r}, follow=9, sql={COUNT!r})"
    async with shared("--allow-private") as client:
        assert "every page that it asks for, or none" in await client.failure("run_code", code=code)


@pytest.mark.parametrize("way", ["header", "next", "links"])
async def test_a_services_pages_are_followed(web, shared, way):
    def page(visit):
        number = int(visit.seen.query.get("page", 1))
        onward, body, headers = f"/api?page={number + 1}", {"results": [{"n": number}]}, {}
        if number < 3 and way == "header":
            headers = {"link": f'</api?page=1>; rel="first", <{onward}>; rel="next"'}
        elif number < 3:
            body |= {"next": web.base + onward} if way == "next" else {"_links": {"next": {"href": onward}}}
        visit.reply(json.dumps(body), content_type="application/json", **headers)

    asked = {"url": web.serve("/api", page), "follow": 5}
    async with shared("--allow-private") as client:
        text = await client.text("read_url", **asked, sql=COUNT)
        assert text.endswith("| 3 | 6 |") and "only a part" not in text
        assert "[1,2,3]" in await client.text("read_url", **asked, jsonpath="$.results[*].n")
        assert "[Page 3]" in await client.text("read_url", **asked)
