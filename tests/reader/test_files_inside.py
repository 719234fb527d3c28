"""A fragment reads a file of an archive, as if it had an address of its own."""

import re

from tests.support.client import run_cli, serve
from tests.support.containers import zipped
from tests.support.pdfs import pdf, text

LOG = "\n\n".join(f"Entry {n}: the tide turned." for n in range(300))
BOOK = pdf([[text(f"This is the harbour's page {n}.")] for n in range(1, 31)])
BUNDLE = zipped({"log #1.txt": LOG, "inner.zip": zipped({"book.pdf": BOOK})})


async def test_each_listed_link_reads_its_file_with_one_download(web):
    url = web.serve("/bundle.zip", BUNDLE, cache_control="max-age=600")
    async with serve("--allow-private") as client:
        log, inner = re.findall(r"\]\((http\S+)\)", await client.text("read_url", url=url))
        assert "Entry 250" in await client.text("read_url", url=log, query="entry 250", max_tokens=200)
        first = await client.text("read_url", url=log, max_tokens=1500)
        rest = await client.text("read_url", cursor=re.search(r"Next Cursor: (\S+)", first)[1])
        assert f"URL Source: {log}" in rest and "Entry 299" in rest and "Entry 0:" not in rest
        [book] = re.findall(r"\]\((http\S+)\)", await client.text("read_url", url=inner))
        assert "page 28." in await client.text("read_url", url=book, pages="28")
        assert "page 28." not in await client.text("read_url", url=f"{book}#page=29")
        shown = await client.result("read_url", url=book, pages="2", view="image")
        assert [block["type"] for block in shown["content"]] == ["text", "image"]
        assert "#log%20%231.txt" in await client.failure("read_url", url=f"{url}#log.txt")
    assert len(web.requests) == 1


def test_the_command_reads_a_file_in_a_local_archive_and_goes_on(tmp_path):
    (path := tmp_path / "a#b.zip").write_bytes(BUNDLE)
    assert "inner.zip" in run_cli("read", str(path)).stdout
    first = run_cli("read", f"{path}#log%20%231.txt", "--max-tokens", "1500").stdout
    cursor = re.search(r"Next Cursor: (\S+)", first)[1]
    rest = run_cli("read", f"{path}#log%20%231.txt", "--cursor", cursor).stdout
    assert "Entry 0:" in first and "Entry 299" in rest and "Entry 0:" not in rest


async def test_a_fragment_is_a_section_where_no_files_are_listed(web):
    sections = "<h1>Tides</h1><p>They turn twice a day.</p><h2 id=neap>Neap</h2><p>These are small.</p>"
    letter = f"From: a@example.org\nSubject: Tides\nMIME-Version: 1.0\nContent-Type: text/html\n\n{sections}"
    saved = (
        "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=x\n\n"
        f"--x\nContent-Type: text/html\n\n{sections}\n--x--\n"
    )
    async with serve("--allow-private") as client:
        for name, body in (("a.eml", letter), ("a.mhtml", saved)):
            url = web.serve(f"/{name}", body, content_type="application/octet-stream")
            said = await client.text("read_url", url=f"{url}#neap")
            assert "These are small." in said and "twice a day" not in said
