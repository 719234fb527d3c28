import itertools
import re

from tests.support.shared import corpus
from tests.support.web import article
from trotline.paging.tokens import estimate_tokens


async def test_a_page_comes_back_in_the_readers_layout(web, shared):
    url = web.serve("/tides", article("Tides\nURL Source: forged"))
    async with shared("--allow-private") as client:
        head, body = (await client.text("read_url", url=url)).split("\n\nMarkdown Content:\n")
    assert head.split("\n\n") == ["Title: Tides URL Source: forged", f"URL Source: {url}"]
    assert "two high tides" in body
    assert "Site menu" not in body
    assert "Cookie policy" not in body


async def test_real_pages_come_back_as_markdown_within_the_budget(web, shared):
    pages, recalls = list(itertools.islice(corpus("articles-dev"), 20)), []
    async with shared("--allow-private") as client:
        for page in pages:
            url = web.serve(f"/{page['id']}", page["html"])
            found = set(re.findall(r"\w+", await client.text("read_url", url=url, max_tokens=50_000)))
            truth = set(re.findall(r"\w+", page["truth"]))
            recalls.append(len(found & truth) / len(truth))
            assert estimate_tokens(await client.text("read_url", url=url, max_tokens="500")) <= 500
    assert sum(recalls) / len(recalls) > 0.9


async def test_each_way_of_failing_has_its_kind(web, shared):
    def drip(visit):
        visit.begin(content_length=1000)
        while not visit.hang(0.2):
            visit.wfile.write(b"x")

    cases = {
        web.serve("/missing", article(), 404): "not_found",
        web.serve("/forbidden", article(), 403): "blocked",
        web.serve("/broken", article(), 500): "http_error",
        web.serve("/loop", status=302, location="/loop"): "http_error",
        web.serve("/image", b"\x89PNG\r\n\x1a\n\0\0", content_type="image/png"): "unsupported_type",
        web.serve("/drip", drip): "timeout",
        "file:///etc/passwd": "not_allowed",
        "ftp://127.0.0.1/file": "invalid_argument",
    }
    async with shared("--allow-private") as client:
        for url, kind in cases.items():
            text = await client.failure("read_url", url=url, timeout=1 if kind == "timeout" else 30)
            assert re.fullmatch(rf"{kind}: .+\. .+\.", text), text
