"""Searching a folder, and all indexes at once."""

import io
import json
import os
import re
from email.message import EmailMessage

import openpyxl
import pytest
import trio
from PIL import Image

from tests.sites.test_search_site import counts, page
from tests.support.app import app
from tests.support.client import run_cli, serve
from tests.support.containers import zipped
from tests.support.folders import call, make
from tests.support.pdfs import pdf, text
from trotline.failures import NotFound
from trotline.sites.folders import records

PROSE = "The harbour office keeps this record for the crews, and revises it every spring. " * 6


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book.save)


def message():
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "ann@example.com", "bob@example.com", "Minutes"
    mail.set_content("They are attached.")
    mail.add_attachment("We agreed to buy a dredger.", filename="minutes.txt")
    return mail.as_bytes()


def places(answer, folder):
    return [each["url"].removeprefix(f"{folder.as_uri()}/") for each in answer["results"]]


@pytest.fixture
def folder(tmp_path):
    return make(tmp_path / "work", {"tides.md": "# Tides\n\nHigh water is at noon."})


async def test_each_format_is_found_with_its_page_or_line_and_opens_there(folder):
    code = [f"def berth_{n}():\n    return {n}\n" for n in range(200)]
    rows = [f"{n},Pier {n},open" for n in range(300)]
    files = {
        "guide.md": f"---\ntitle: Guide\n---\n# Guide\n\n{PROSE}\n\n"
        "<!-- a\nnote -->\n## Birds\n\nThe **puffin** nests.",
        "log.txt": f"{PROSE}\r\n\r\n{PROSE}\r\n\r\n{PROSE}\r\n\r\n\r\n{PROSE} A walrus came by.".encode(
            "utf-16"
        ),
        "src/app.py": "\n".join([*code, "def cormorant():\n    pass\n"]),
        "Clock.svelte": "<script>\nlet twite = 1\n</script>\n<h1>Hello</h1>",
        "wrap.md": "# A\n\nRun `sail\nhome` for the skua.\n\n"
        + "[a]: https://a.example\n" * 250
        + "## B\n\nA tern.",
        "piers.csv": "\n".join(["id,name,state", *rows, "300,Albatross,shut"]),
        "long.pdf": pdf(
            [[text(f"It is about {'oysters' if n == 47 else 'boats'}.", y=200 + 7 * n)] for n in range(1, 61)]
        ),
        "stock.xlsx": workbook(["Item", "Count"], ["Shackle", 12]),
        "page.html": f"<h1>Rules</h1><p>{PROSE}</p><h2 id='speed'>Speed</h2><p>Keep under five knots.</p>",
        "old.zip": zipped({"plans/dock.md": b"# Dock\n\nThe pontoon is of oak.", "a.bin": b"\0" * 99}),
        "mail.eml": message(),
        "photo.png": saved(lambda file: Image.new("RGB", (9, 9)).save(file, "PNG")),
        "film.mp4": b"\0\0\0\x18ftypmp42" + b"\0" * 300_000,
        "empty.txt": "",
    }
    wanted = {
        "puffin": r"guide.md#L12",
        "twite": r"Clock.svelte#L2",
        "skua": r"wrap.md#L3",
        "tern": r"wrap.md#L258",
        "walrus": r"log.txt#L[58]",
        "cormorant": r"src/app.py#L601",
        "Albatross": r"piers.csv#L[23]\d\d",
        "oysters": r"long.pdf#page=47",
        "Shackle": r"stock.xlsx.*",
        "knots": r"page.html#speed",
        "pontoon": r"old.zip#plans/dock.md#dock",
        "dredger": r"mail.eml#minutes.txt",
    }
    before = {path: path.stat().st_mtime_ns for path in make(folder, files).rglob("*")}
    async with app(allow_folder=[str(folder)]) as services:
        for word, place in wanted.items():
            answer = await call(services, "search_site", url=str(folder), query=word)
            assert re.fullmatch(place, places(answer, folder)[0]), answer
            best = answer["results"][0]
            body = (await call(services, "read_url", url=best["url"])).partition("Markdown Content:\n")[2]
            assert word in best["text"] and word in body
            if line := re.search(r"#L(\d+)", best["url"]):
                assert body.startswith("\n".join(best["text"].split("\n")[:3]))
                if word == "Albatross":
                    assert f"\n| {int(line[1]) - 2} |" in body and f"\n| {int(line[1]) - 3} |" not in body
        assert counts(answer) == (12, 12, True) and "cached" not in answer
        assert answer["notes"] == [
            "Files or folders left out: 3 with no text that can be read (.txt .mp4 .png)."
        ]
        assert (
            places(await call(services, "search_site", url=str(folder), query="stock"), folder)[0][:5]
            == "stock"
        )
    assert before == {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


async def test_a_search_sees_each_edit_at_once_and_reads_nothing_else_again(folder, monkeypatch):
    make(folder, {f"n{n}.txt": f"Note {n}." for n in range(50)} | {"gone.txt": "water", "moved.txt": "water"})
    await trio.sleep(0.06)  # The files are then older than a tick of the clock.
    async with app(allow_folder=[str(folder)]) as services:

        async def search():
            answer = await call(services, "search_site", url=str(folder), query="water")
            return {
                place: each["text"]
                for place, each in zip(places(answer, folder), answer["results"], strict=True)
            }

        assert len(await search()) == 3
        record, read = records.record, []
        monkeypatch.setattr(records, "record", lambda *given: read.extend(given[2]) or record(*given))
        status = (folder / "tides.md").stat()
        make(folder, {"tides.md": "# Tides\n\nHigh water is at nine."})
        os.utime(folder / "tides.md", ns=(status.st_atime_ns, status.st_mtime_ns + (os.name == "nt") * 10**6))
        (folder / "gone.txt").unlink()
        (folder / "moved.txt").rename(folder / "here.txt")
        assert await search() == {"tides.md#L3": "High water is at nine.", "here.txt#L1": "water"}
        assert {listed.path for listed, _ in read} == {"/tides.md", "/here.txt"}
        make(folder, {".gitignore": "here.txt"})
        assert [*await search()] == ["tides.md#L3"]


async def test_old_text_is_never_given_even_if_the_new_is_not_read(folder):
    async with app(allow_folder=[str(folder)]) as services:
        await call(services, "search_site", url=str(folder), query="water")
        make(folder, {"tides.md": "Low water is at six."})
        answer = await call(services, "search_site", url=str(folder), query="water", max_pages=0)
        assert (answer["results"], counts(answer)) == ([], (0, 1, False))
        assert answer["notes"][0].startswith("Not read yet: 1 file.")


async def test_files_that_cannot_be_read_whole_are_named(folder):
    make(folder, {"bad.pdf": b"%PDF-1.4 torn", "big.txt": "word " * 300_000, "ok.md": "water"})
    make(folder, {"many.md": "".join(f"# Part {n}\n\nText {n}.\n\n" for n in range(4200))})
    async with app(allow_folder=[str(folder)], max_download_bytes=1 << 20, max_pdf_bytes=1 << 20) as services:
        answer = await call(services, "search_site", url=str(folder), query="water")
        assert counts(answer) == (3, 5, False)
        assert answer["notes"][0].startswith(
            "Could not be read: bad.pdf (unsupported_type), big.txt (too_large)."
        )
        assert re.match("Indexed only in part.*: many.md", answer["notes"][1])
        for name in ("bad.pdf", "big.txt", "many.md"):
            (folder / name).unlink()
        assert counts(await call(services, "search_site", url=str(folder), query="water")) == (2, 2, True)


async def test_a_folder_inside_is_searched_alone_and_a_map_lists_its_files(folder):
    make(folder, {"a/one.md": "water one", "a/b/two.md": "water two", "ab/three.md": "water three"})
    async with app(allow_folder=[str(folder)]) as services:
        await call(services, "search_site", url=str(folder), query="water")
        answer = await call(services, "search_site", url=(folder / "a").as_uri(), query="water")
        assert sorted(places(answer, folder)) == ["a/b/two.md#L1", "a/one.md#L1"]
        listed = await call(services, "search_site", url=str(folder / "a"))
        assert [each["title"] for each in listed["pages"]] == ["two.md", "one.md"]


async def test_files_with_the_same_text_are_all_found(folder):
    make(folder, dict.fromkeys(("a/config.py", "b/config.py"), "HARBOUR_DUES = 12\n"))
    async with app(allow_folder=[str(folder)]) as services:
        answer = await call(services, "search_site", url=str(folder), query="HARBOUR_DUES")
    assert sorted(places(answer, folder)) == ["a/config.py#L1", "b/config.py#L1"]


async def test_searches_at_once_agree(folder):
    make(folder, {f"n{n}.txt": f"Note {n}." for n in range(100)})
    async with app(allow_folder=[str(folder)]) as services, trio.open_nursery() as nursery:

        async def search():
            answer = await call(services, "search_site", url=str(folder), query="water")
            assert (counts(answer), len(answer["results"])) == ((101, 101, True), 1)

        for _ in range(4):
            nursery.start_soon(search)


async def test_with_no_url_every_index_of_the_caller_is_searched(folder, web):
    web.serve("/docs/", page("Ferries", f"<p>Ferries wait for high water. {PROSE}</p>", ["/docs/fares"]))
    web.serve("/docs/fares", page("Fares"))
    async with app(allow_folder=[str(folder)], allow_private=True) as services:
        await call(services, "search_site", url=f"{web.base}/docs/", query="ferries", max_pages=1)
        answer = await call(services, "search_site", query="high water")
        assert {each["url"].partition("#")[0] for each in answer["results"]} == {
            f"{web.base}/docs/",
            (folder / "tides.md").as_uri(),
        }
        assert (answer["sites"], counts(answer), web.seen("/docs/fares")) == (2, (2, 3, False), [])
        assert answer["notes"][0].startswith(f"Incomplete: {web.base}/docs/.")
        first = await call(services, "search_site", query="high water", max_tokens=200)
        assert (await call(services, "search_site", cursor=first["next_cursor"]))["results"]
        listed = await call(services, "search_site")
        assert [each["site"] for each in listed["sites"]] == [f"{folder.as_uri()}/", f"{web.base}/docs/"]
        with pytest.raises(NotFound):
            await call(services, "search_site", "bob", query="high water")
    async with app(allow_folder=[str(folder), str(folder.parent / "unplugged")]) as services:
        answer = await call(services, "search_site", query="high water")
        assert (places(answer, folder), answer["complete"]) == (["tides.md#L3"], False)
        assert re.search(r"unplugged \(not_found\), .*/docs/ \(refused_address\)", answer["notes"][0])


async def test_the_command_indexes_a_folder_for_a_server_and_removes_it_once_it_is_gone(folder):
    done = run_cli("index", "./work", "--json", cwd=folder.parent)
    assert counts(json.loads(done.stdout)) == (1, 1, True)
    async with serve("--allow-folder", str(folder)) as client:
        assert (await client.json("search_site", url=str(folder), query="water", max_pages=0))["results"]
    (folder / "tides.md").unlink()
    folder.rmdir()
    assert run_cli("index", "--list").stdout.startswith(f"{folder.as_uri()}/: 1 of 1")
    assert run_cli("index", "--remove", str(folder)).returncode == 0
    assert run_cli("index", "--list").stdout == "No site is indexed.\n"


async def test_a_file_is_read_like_any_document(folder, home):
    make(folder, {"sales.csv": "item,price\nrope,12\nsail,30", "plan.pdf": pdf([[text("Moorings")]])})
    make(folder, {"long.txt": "\n\n".join(f"Entry {n} of the kestrel log." for n in range(500))})
    async with app(allow_folder=[str(folder)]) as services:
        assert "| 42 |" in await call(
            services, "read_url", url=f"{folder}/sales.csv", sql="SELECT sum(price) FROM t1"
        )
        assert "is image 1" in await call(services, "read_url", url=f"{folder}/plan.pdf", view="image")
        first = await call(services, "read_url", url=f"{folder}/long.txt", max_tokens=200)
        cursor = re.search(r"Next Cursor: (\S+)", first)[1]
        assert "Entry 499" in await call(services, "read_url", cursor=cursor)
        assert "No text was found from line 5000 on" in await call(
            services, "read_url", url=f"{folder}/long.txt#L5000"
        )
        both = await call(services, "read_urls", urls=[f"{folder}/tides.md", f"{folder.parent}/other.md"])
        assert "High water" in both["results"][0]["content"] and "not_allowed" in both["results"][1]["error"]
    assert not any(b"kestrel" in path.read_bytes() for path in home.rglob("*") if path.is_file())
