"""Long PDFs, scans, images and archives, as an agent reads them."""

import base64
import io
import json
import re
import zipfile

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.support.app import app
from tests.support.client import run_cli
from tests.support.pdfs import pdf
from trotline.dispatch.call import Caller
from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.extract.pdf import opening, parts
from trotline.failures import InvalidArgument, TooLarge, UnsupportedType
from trotline.fetch.messages import Response
from trotline.reader import pdfs
from trotline.reader.page_ranges import pages_in
from trotline.reader.parsing import parse
from trotline.reader.reading import WHOLE, Reading, as_text
from trotline.reader.source import Source

SENTENCE = "On day {} the ferry left at dawn, and the crew hauled in line {} with care."


def long_pdf(count):
    pages = [
        [(10, 640 - 30 * n, SENTENCE.format(page, n)) for n in range(12)] for page in range(1, count + 1)
    ]
    pages[count - 5].append((10, 250, "The walrus came aboard at Stromness."))
    return pdf(pages, bookmarks=[(1, "Spring"), (count - 9, "Winter")])


async def read(services, tool="read_url", progress=None, **arguments):
    result = await services.catalogue.call(Caller(progress=progress), tool, arguments)
    return result["content"][0]["text"]


def pages_of(text):
    return [int(number) for number in re.findall(r"^\[Page (\d+)\]$", text, re.M)]


async def test_a_long_pdf_is_read_only_as_far_as_it_is_wanted(web):
    url, reports = (
        web.serve("/log.pdf", long_pdf(120), content_type="application/pdf", cache_control="max-age=600"),
        [],
    )
    async with app(allow_private=True) as services:
        text = await read(services, url=url, max_tokens=1500, progress=reports.append)
        assert [each.message for each in reports if each.total] == ["Reading pages 1-24"]
        assert "to 120 (#page=N)" in text and "Winter (#page=111)" in text
        whole = text.partition("\n---\nCut here")[0]
        while cursor := re.search(r"^Next Cursor: (\S+)", text, re.M):
            whole += "\n" + (text := await read(services, cursor=cursor[1], max_tokens=7000))
        assert pages_of(whole) == [*range(1, 121)]
        assert all(whole.count(SENTENCE.format(page, 11)) == 1 for page in range(1, 121))

        assert pages_of(await read(services, url=url, pages="3, 50-52,119-")) == [3, 50, 51, 52, 119, 120]
        assert pages_of(await read(services, url=f"{url}#page=118&zoom=50")) == [118, 119, 120]
        found = await read(services, url=url, query="walrus")
        assert pages_of(found) == [116] and "came aboard" in found
        assert "walrus" not in await read(services, url=url, query="walrus", pages="1-3")
        assert "no section" in await read(services, url=f"{url}#page=121", max_tokens=500)
        with pytest.raises(InvalidArgument, match="only 120 pages"):
            await read(services, url=url, pages="121")
        assert pages_of(json.loads(await read(services, "scrape", url=url, pages=7))["content"]) == [7]
        [entry] = json.loads(await read(services, "read_urls", urls=[url], pages="200"))["results"]
        assert entry["error"].startswith("invalid_argument")
        page = await services.reader.with_text(await services.reader.load(Source(url)), "walrus")
        assert "came aboard" in page.document.markdown
        assert "pages was ignored" in await read(services, url=web.serve("/", "<p>Tides turn."), pages="2")
    assert len(web.seen("/log.pdf")) == 2  # scrape's is cached apart


def test_the_command_prints_a_long_pdf_whole(tmp_path):
    (path := tmp_path / "log.pdf").write_bytes(long_pdf(60))
    assert pages_of(run_cli("read", str(path)).stdout) == [*range(1, 61)]
    assert pages_of(run_cli("read", str(path), "--pages", "59-70").stdout) == [59, 60]


@pytest.mark.parametrize(
    ("text", "numbers"), [("3", [3]), (" 2 – 4 ", [2, 3, 4]), ("8-", [8, 9]), ("-2,2,9", [1, 2, 9])]
)
def test_ranges_of_pages(text, numbers):
    assert pages_in(text, 9) == numbers


@pytest.mark.parametrize("text", ["0", "5-3", "ii", "-", "1 2", "3-0"])
def test_what_is_no_range_is_refused(text):
    with pytest.raises(InvalidArgument, match="pages cannot be"):
        pages_in(text, 9)


def scan(*lines):
    image = Image.new("L", (1275, 1650), "white")
    for n, line in enumerate(lines):
        ImageDraw.Draw(image).text((150, 300 + 60 * n), line, font=ImageFont.load_default(36))
    image.save(file := io.BytesIO(), "PDF", resolution=150)
    return file.getvalue()


def text_then_scan():
    import pypdfium2

    both = pypdfium2.PdfDocument(pdf([[(10, 600, SENTENCE.format(1, 1))]]))
    both.import_pages(pypdfium2.PdfDocument(scan("No sailings on Sunday")))
    both.save(file := io.BytesIO())
    return file.getvalue()


def test_without_ocr_the_scans_are_named_with_the_way_to_add_it(monkeypatch):
    monkeypatch.setattr("trotline.extract.pdf.opening.has_ocr", lambda: False)
    document = extract(text_then_scan(), "", "https://example.com/", Options())
    assert SENTENCE.format(1, 1) in document.markdown
    [warning] = document.warnings
    assert "page 2 (scanned)" in warning and "trotline[ocr]" in warning
    with pytest.raises(UnsupportedType, match=r"scanned images.*uv tool install"):
        unread = extract(scan("No sailings"), "", "https://example.com/", Options())
        parts.with_part(unread, opening.read_part(scan("No sailings"), [1], {}))


@pytest.mark.skipif(not parts.has_ocr(), reason="needs the extra trotline[ocr]")
async def test_only_the_scanned_page_is_recognised_and_it_says_so(web, monkeypatch):
    monkeypatch.setattr(pdfs, "_SHARE_TO_BEGIN", 1)
    url, reports = web.serve("/notice", text_then_scan(), cache_control="max-age=0"), []
    async with app(allow_private=True, ocr_timeout=100) as services:
        text = await read(services, url=url, timeout=110, progress=reports.append)
        first, second = text.split("[Page 2]")
        assert SENTENCE.format(1, 1) in first and "OCR" not in first
        assert "OCR" in second and "No sailings on Sunday" in second
        assert await read(services, url=url, progress=reports.append) == text
    assert [each.message for each in reports if each.total] == ["Recognising the text of page 2"]


def image_file(form, size, mode="RGB", **options):
    Image.new(mode, size).save(file := io.BytesIO(), form, **options)
    return file.getvalue()


async def test_an_image_comes_as_an_image_with_its_size(web):
    url = web.serve("/chart", image_file("WEBP", (3136, 1000)), content_type="application/octet-stream")
    async with app(allow_private=True) as services:
        text, image = (await services.catalogue.call(Caller(), "read_url", {"url": url}))["content"]
    assert "3136 x 1000" in text["text"] and "1568 x 500" in text["text"]
    shown = Image.open(io.BytesIO(base64.b64decode(image["data"])))
    assert (image["type"], image["mimeType"], shown.size) == (
        "image",
        shown.get_format_mimetype(),
        (1568, 500),
    )


def picture_of(data):
    return Image.open(io.BytesIO(extract(data, "", "https://example.com/", Options()).picture.data))


def test_an_image_is_upright_on_white_and_within_its_bytes():
    (turned := Image.Exif())[0x0112] = 6
    assert picture_of(image_file("JPEG", (40, 20), exif=turned)).size == (20, 40)
    assert picture_of(image_file("PNG", (4, 4), "RGBA")).getpixel((0, 0)) == (255, 255, 255)
    Image.effect_noise((1500, 1500), 100).save(noise := io.BytesIO(), "PNG")
    assert len(extract(noise.getvalue(), "", "", Options()).picture.data) <= 700_000


def test_a_broken_or_huge_image_is_refused():
    with pytest.raises(UnsupportedType, match="damaged"):
        picture_of(image_file("PNG", (400, 400))[:60])
    with pytest.raises(TooLarge, match="pixels"):
        picture_of(image_file("PNG", (10_000, 10_000), "1"))


def archive(method=zipfile.ZIP_DEFLATED, stated_size=None, **parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as writer:
        for name, content in parts.items():
            writer.writestr(name, content)
        if stated_size:
            writer.infolist()[-1].file_size = stated_size
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "failure", "cause"),
    [
        (archive(mimetype="application/epub+zip", text=bytes(2 << 20)), TooLarge, "max_unpacked_bytes"),
        (archive(stated_size=9, mimetype="application/epub+zip", text=bytes(2 << 20)), TooLarge, "unpacks"),
        (archive(mimetype="application/epub+zip")[:-30], UnsupportedType, "damaged or incomplete"),
        (b"\xd0\xcf\x11\xe0" + bytes(512), UnsupportedType, "damaged or incomplete"),
    ],
    ids=["bomb", "false size", "truncated", "compound"],
)
def test_an_archive_that_cannot_be_read_names_the_cause(data, failure, cause):
    with pytest.raises(failure, match=cause):
        extract(data, "application/octet-stream", "https://example.com/", Options(), 1 << 20)


async def test_a_program_is_refused_a_pdf_whose_scan_was_not_read(monkeypatch):
    for module in (opening, pdfs):
        monkeypatch.setattr(module, "has_ocr", lambda: False)
    page = parse(Response("https://example.com/", 200, {}, text_then_scan()), Options(), 1 << 20)
    async with app() as services:
        with pytest.raises(UnsupportedType, match="only OCR could read page 2"):
            await services.reader.present(Reading(page, must_be_whole=True), as_text, WHOLE, "")
        first = Reading(page, must_be_whole=True, pages="1")
        assert SENTENCE.format(1, 1) in await services.reader.present(first, as_text, WHOLE, "")
