"""Pages as pictures, and pages by their printed labels."""

import base64
import io
import shutil

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.support.client import serve
from tests.support.pdfs import pdf, text
from tests.support.web import article
from trotline.extract.pdf.parts import has_ocr
from trotline.failures import InvalidArgument
from trotline.reader.page_ranges import pages_in

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
LABELS = "/PageLabels<</Nums[0<</S/r>> 2<</S/D>> 5<</S/D/P(A-)>>]>>"
BOOK = pdf(
    [[f"{n / 8} g 0 0 612 300 re f 0 g", text(f"The tide turned {n} times.")] for n in range(1, 8)],
    catalog_keys=LABELS,
)


async def shown(client, **arguments):
    first, *images = (await client.result("read_url", view="image", **arguments))["content"]
    opened = [Image.open(io.BytesIO(base64.b64decode(image["data"]))) for image in images]
    assert [image["mimeType"] for image in images] == [each.get_format_mimetype() for each in opened]
    assert sum(len(image["data"]) for image in images) < 1_000_000
    return first["text"], [each.convert("RGB") for each in opened]


async def test_the_pages_of_a_pdf_are_shown_as_far_as_the_budget_goes(web):
    url = web.serve("/book", BOOK, cache_control="max-age=600")
    async with serve("--allow-private") as client:
        said, images = await shown(client, url=url)
        assert 'pages="5-7"' in said and "[Page 3, printed 1] is image 3." in said
        assert [image.size for image in images] == [(1212, 1568)] * 4
        said, [image] = await shown(client, url=url, pages="A-1", query="tide")
        assert abs(image.getpixel((600, 1500))[0] - 255 * 6 / 8) < 5
        assert "query was ignored" in said and "For more" not in said
        said, [_] = await shown(client, url=f"{url}#page=2", max_tokens=500)
        assert "[Page 2, printed ii]" in said and 'pages="3-7"' in said
    assert len(web.requests) == 1


async def test_a_pdf_with_no_text_is_refused_but_can_be_shown(web):
    url = web.serve("/plan", pdf([["0 0 m 600 700 l S"]]))
    async with serve("--allow-private") as client:
        failure = await client.failure("read_url", url=url)
        assert "the PDF has no text" in failure and 'Pass view="image"' in failure
        assert len((await shown(client, url=url))[1]) == 1


async def test_what_cannot_be_shown_is_read(web):
    url = web.serve("/fares.csv", "port,fare\nLeith,9\n", content_type="text/csv")
    async with serve("--allow-private") as client:
        said, images = await shown(client, url=url)
    assert "view was ignored" in said and "| Leith | 9 |" in said and not images


async def test_pages_are_found_by_their_labels(web):
    url = web.serve("/book", BOOK)
    async with serve("--allow-private") as client:
        said = await client.text("read_url", url=url, pages="ii, printed 3")
        assert "[Page 2, printed ii]\n\nThe tide turned 2" in said and "[Page 5, printed 3]" in said
        assert said.count("[Page") == 2
        assert '"printed i"' in await client.failure("read_url", url=url, pages="xx")


@pytest.mark.parametrize(
    ("asked", "numbers"),
    [
        ("1", [1]),
        ("I-ii", [1, 2]),
        ("A-1", [5]),
        ("A-1-A-2", [5, 6]),
        ("208-209", [3, 4]),
        ("printed 209-", [4, 5, 6]),
    ],
)
def test_labels_and_numbers(asked, numbers):
    assert pages_in(asked, 6, ["i", "ii", "208", "209", "A-1", "A-2"]) == numbers


def test_a_page_past_the_end_is_refused():
    with pytest.raises(InvalidArgument, match="only 2 pages"):
        pages_in("7", 2, ["i", "ii"])


@needs_chromium
async def test_a_web_page_is_shown_a_screen_at_a_time_with_its_pictures(web):
    Image.new("RGB", (9, 9), "blue").save(blue := io.BytesIO(), "PNG")
    web.serve("/blue.png", blue.getvalue(), content_type="image/png")
    url = web.serve(
        "/",
        "<title>Chart</title><body style='margin:0'><div style='height:5000px;background:red'></div>"
        "<img id=end loading=lazy src=/blue.png style='display:block;width:100%;height:1100px'>",
    )
    async with serve("--allow-private") as client:
        said, images = await shown(client, url=url, max_tokens=4000)
        assert said.startswith("Title: Chart") and 'pages="3-7"' in said and "had not loaded" not in said
        assert [image.getpixel((600, 600)) for image in images] == [(255, 0, 0)] * 2
        for how in ({"url": url, "pages": "7"}, {"url": f"{url}#end"}):
            said, [image] = await shown(client, **how)
            assert image.getpixel((600, 600)) == (0, 0, 255) and "[Page 7] is image 1." in said


@needs_chromium
async def test_a_picture_loads_nothing_that_a_read_may_not(web):
    other = web.serve("/secret.png", b"", content_type="image/png")
    url = web.serve("/", article() + f"<img src='{other}'>").replace("127.0.0.1", "localhost")
    async with serve("--allow-host", "localhost") as client:
        assert len((await shown(client, url=url))[1]) == 1
        assert (await client.failure("read_url", url=f"{url}gone", view="image")).startswith("not_found")
    assert not web.seen("/secret.png")


async def test_a_web_page_needs_a_browser_to_be_shown(web):
    async with serve("--allow-private", env={"TROTLINE_BROWSER_PATH": "none"}) as client:
        failure = await client.failure("read_url", url=web.serve("/", article()), view="image")
    assert failure.startswith("needs_browser")


@pytest.mark.slow
@pytest.mark.skipif(not has_ocr(), reason="needs the extra trotline[ocr]")
@pytest.mark.parametrize("angle", [90, 180, 270])
async def test_a_scan_is_turned_upright(web, angle):
    image = Image.new("L", (1200, 900), 255)
    lines = ["First the ferry leaves the quay", "Then it passes the lighthouse", "Last it reaches the island"]
    for at, line in enumerate(lines):
        ImageDraw.Draw(image).text((100, 200 + 150 * at), line, font=ImageFont.load_default(44))
    image.rotate(angle, expand=True).save(file := io.BytesIO(), "PDF")
    async with serve("--allow-private", env={"TROTLINE_OCR_TIMEOUT": "100"}) as client:
        said = await client.text("read_url", url=web.serve("/scan", file.getvalue()), timeout=110)
    assert " ".join(said.split()).endswith(" ".join(lines))


@needs_chromium
async def test_a_page_that_only_a_script_paints_can_be_shown(web):
    paint = "c.getContext('2d').fillRect(0, 0, 300, 150)"
    url = web.serve("/", f"<div id=root></div><canvas id=c></canvas><script>{paint}</script>")
    async with serve("--allow-private") as client:
        assert 'view="image"' in await client.failure("read_url", url=url)
        assert (await shown(client, url=url))[1][0].getpixel((50, 50)) == (0, 0, 0)


def test_the_numbers_of_one_call_are_all_labels_or_all_places():
    labels = [str(number) for number in range(21, 51)]
    assert (pages_in("25,35", 30, labels), pages_in("25,26", 30, labels)) == ([5, 15], [25, 26])
