import pypdfium2 as pdfium
import pytest

from tests.support.pages import anchors_of, each_written
from tests.support.pdfs import pdf, text
from trotline.document.blocks import Code, Heading, PageBreak
from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.extract.pdf.geometry import Recognised, Word
from trotline.extract.pdf.pages import read_pages
from trotline.failures import UnsupportedType


def read(body, content_type="application/pdf"):
    return extract(body, content_type, "https://example.org/paper", Options())


def blocks(*pages, **options):
    return each_written(
        each for each in read(pdf(pages, **options)).blocks if not isinstance(each, PageBreak)
    )


PROSE = [
    (20, 720, "Tides"),
    (10, 690, "The moon raises a well-known bulge whose gravi-"),
    (10, 678, "tational cause was long disputed, although well-"),
    (10, 666, "known to sailors."),
    (10, 640, "Spring tides follow the new moon."),
]


def column(name, x, top=680, size=10, step=12):
    lines = [f"{name} tide comes in over the", "sand and covers all the low", "rocks before it turns again."]
    return [text(line, x, top - step * n, size) for n, line in enumerate(lines)]


def said(name):
    return f"{name} tide comes in over the sand and covers all the low rocks before it turns again."


@pytest.mark.parametrize("content_type", ["application/pdf", "text/html", "application/octet-stream", ""])
def test_lines_become_paragraphs_under_page_markers(content_type):
    document = read(pdf([PROSE, [(10, 700, "Neap tides do not.")]]), content_type)
    assert each_written(document.blocks) == [
        "[Page 1]",
        "# Tides",
        "The moon raises a well-known bulge whose gravitational cause was long disputed, "
        "although well-known to sailors.",
        "Spring tides follow the new moon.",
        "[Page 2]",
        "Neap tides do not.",
    ]
    assert anchors_of(document.blocks[4]) == ["page=2"]
    metadata = document.metadata
    assert (metadata.title, metadata.author, metadata.published) == ("Tide tables", "Zoë", "2024-02-29")
    assert not document.warnings


def test_a_bookmark_makes_a_heading_and_rows_stay_apart():
    lines = [(10, 700, "2 Heights"), (10, 688, "Dover 6.7"), (10, 676, "Brest 7.1")]
    assert blocks(lines, bookmarks=[(1, "Heights")]) == ["## 2 Heights", "Dover 6.7\nBrest 7.1"]


def test_pages_without_text_are_named():
    assert "pages 2-3, 5 " in read(pdf([PROSE, [], [], PROSE, []])).warnings[0]


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"


@pytest.mark.parametrize(
    ("body", "cause"),
    [(pdf([PROSE], trailer=LOCK), "locked"), (pdf([PROSE])[:60], "damaged")],
    ids=["locked", "damaged"],
)
def test_an_unreadable_pdf_says_why(body, cause):
    with pytest.raises(UnsupportedType, match=cause):
        read(body)


def test_short_lines_keep_their_breaks_and_leaders_shrink():
    lines = [*PROSE, (10, 600, "import tides"), (10, 588, "print"), (14, 500, "Index . . . . . . . . 9")]
    assert blocks(lines)[-2:] == ["import tides\nprint", "Index … 9"]


def test_columns_are_read_in_turn_between_spanning_lines():
    across = "This line runs across all of the columns, from one margin of the page to the other one."
    page = [
        *column("Fifth", 230, 560),
        *column("Third", 390),
        text(across, y=600),
        *column("Second", 230, 676),
        *column("Fourth", 72, 560),
        *column("First", 72),
        text("A title that spans two columns", y=720, size=20),
    ]
    assert blocks(page) == [
        "# A title that spans two columns",
        *map(said, ["First", "Second", "Third"]),
        across,
        *map(said, ["Fourth", "Fifth"]),
    ]


def test_footnotes_follow_a_paragraph_that_changes_column():
    page = [
        text("1 At springs.", y=630, size=8),
        text("The tide.) Tj /F 0.7 Tf 0.4 Ts (1) Tj /F 1 Tf 0 Ts ( It comes over", y=680),
        text("the sand and covers all of the", y=668),
        *column("next", 260),
    ]
    assert blocks(page) == [
        f"The tide.^{{1}} It comes over the sand and covers all of the {said('next')}",
        "1 At springs.",
    ]


def test_running_heads_go_but_a_repeated_sentence_stays():
    pages = [
        [
            text("Harbour rules", y=760, size=8),
            *column(name, 72),
            text("If in doubt, ask.", y=90),
            text(f"Page {number + 10} of 20", 280, 40, 8),
        ]
        for number, name in enumerate(["One", "Two", "Three"])
    ]
    assert blocks(*pages) == [
        "Harbour rules",
        *(part for name in ["One", "Two", "Three"] for part in (said(name), "If in doubt, ask.")),
    ]
    alone = read_pages(pdfium.PdfDocument(pdf(pages)), [3], {}).blocks
    assert each_written(alone) == ["[Page 3]", said("Three"), "If in doubt, ask."]


def test_heading_levels_do_not_depend_on_the_pages_read():
    pages = [[text("Neaps", size=14 if n else 20), *column("A", 72, 600 - 9 * n)] for n in range(12)]
    pages[11].append(text("3.1 Ranges", y=300, font="Bold"))
    document = pdfium.PdfDocument(pdf(pages))
    alone, whole = (read_pages(document, numbers, {}).blocks for numbers in ([12], range(1, 13)))
    assert each_written(each for each in alone if isinstance(each, Heading)) == ["## Neaps", "### 3.1 Ranges"]
    assert whole[-len(alone) :] == alone


def test_lists_code_and_text_that_looks_like_markdown():
    page = [
        *column("The", 72, 740),
        text("\x95 Ebb", y=680),
        text("\x95 Slack", 90, 668),
        text("\x95 Flood", y=656),
        text("if ebb:", y=620, font="Code"),
        text("wait(*all)", 96, 608, font="Code"),
        text("# of *boats*", y=570),
        text("[Page 9]", y=540),
    ]
    assert blocks(page)[1:] == [
        "- Ebb\n  - Slack\n- Flood",
        "```\nif ebb:\n    wait(*all)\n```",
        r"\# of \*boats\*",
        r"\[Page 9]",
    ]


def test_links_keep_their_targets():
    def link(url, left, right):
        return f"<</Subtype/Link/Rect[{left} 697 {right} 710]/A<</S/URI/URI({url})>>>>"

    page = [
        text("See the tables, or run."),
        link("https://a.example/a b", 92, 137),
        link("javascript:go", 152, 172),
    ]
    assert blocks(page) == ["See [the tables](https://a.example/a%20b), or run."]


def test_form_values_follow_their_labels():
    def field(name, left, y, keys):
        return f"<</Type/Annot/Subtype/Widget/T({name})/Rect[{left} {y - 3} {left + 14} {y + 11}]{keys}>>"

    page = [
        text("Boat:"),
        field("boat", 150, 700, "/FT/Tx/V(Petrel)"),
        text("Code:", y=670),
        field("code", 150, 670, "/FT/Tx/Ff 8192/V(secret)"),
        text("Sail", 92, 640),
        field("sail", 72, 640, "/FT/Btn/V/Yes/AS/Yes"),
        text("Motor", 92, 610),
        field("motor", 72, 610, "/FT/Btn/AS/Off"),
    ]
    assert blocks(page, catalog_keys="/AcroForm<</Fields[]>>") == [
        "Boat: Petrel",
        "Code:",
        "[x] Sail",
        "[ ] Motor",
    ]


def test_unseen_text_goes_and_turned_text_is_kept_apart():
    page = [
        *column("The", 72),
        *column("The", 72.4),
        text("Off the page", 700),
        f"q 3 Tr {text('Invisible', y=500)} Q",
        "BT /F 1 Tf 0 10 -10 0 30 650 Tm (Draft copy) Tj ET",
    ]
    assert blocks(page) == [said("The"), "Draft copy"]


def test_the_text_layer_of_a_scan_is_read():
    scan = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
    assert blocks([scan, "3 Tr", *column("The", 72)]) == [said("The")]


def test_a_raised_word_that_stands_alone_is_marked():
    page = [text("carbon", 72), text("14", 106, 704, 6), text("and CO", 116), text("2", 150.5, 698, 6)]
    assert blocks(page) == ["carbon ^{14} and CO_{2}"]


def test_right_to_left_text_is_in_logical_order():
    page = [text(",GFE 12.5% \\(DCBA\\) new york CBA GFE", font="Other")]
    assert blocks(page, alphabet="אבגדהוז") == ["הוז אבג new york (אבגד) 12.5% הוז,"]


def test_right_to_left_columns_start_at_the_right():
    page = [
        text(" ".join([letter * 4] * 5), x, y, font="Other")
        for letter, x in [("A", 72), ("B", 300)]
        for y in (700, 688, 676)
    ]
    assert "".join(blocks(page, alphabet="אב")).replace(" ", "") == "ב" * 60 + "א" * 60


def test_chinese_lines_join_without_spaces():
    page = [text("AB" * 10, font="Other"), text("BA", y=688, font="Other")]
    assert blocks(page, alphabet="潮汐") == ["潮汐" * 10 + "汐潮"]


def grid(rows, top):
    rules = [f"72 {top - 20 * n} m 372 {top - 20 * n} l S" for n in range(len(rows) + 1)]
    rules += [f"{x} {top} m {x} {top - 20 * len(rows)} l S" for x in (72, 222, 372)]
    cells = [
        text(cell, 76 + 150 * c, top - 14 - 20 * r)
        for r, row in enumerate(rows)
        for c, cell in enumerate(row)
    ]
    return rules + cells


FIRST_PART = grid([("Port", "Range"), ("Dover", "6.7"), ("A|B", "7.1")], 130)


@pytest.mark.parametrize("header", [[("Port", "Range")], []])
def test_a_table_goes_on_over_the_page(header):
    assert blocks(FIRST_PART, grid([*header, ("Cork", "4.1"), ("Oban", "3.9")], 740)) == [
        "| Port | Range |\n| --- | --- |\n| Dover | 6.7 |\n| A\\|B | 7.1 |",
        "| Port | Range |\n| --- | --- |\n| Cork | 4.1 |\n| Oban | 3.9 |",
    ]


@pytest.mark.parametrize(("caption", "header"), [([], "Depth"), ([text("Table 2. Neaps", y=750)], "Range")])
def test_a_table_with_its_own_header_or_caption_stays_apart(caption, header):
    second = [*caption, *grid([("Port", header), ("Cork", "4.1"), ("Oban", "3.9")], 740)]
    assert sum(block.startswith("| Port") for block in blocks(FIRST_PART, second)) == 2


def test_recognised_lines_are_laid_out_in_place_of_the_page():
    lines = [
        Word("comes in twice a day.", 72, 180, 114, 9),
        Word("The tide of the outer harbour", 72, 220, 100, 11),
    ]
    found = read_pages(
        pdfium.PdfDocument(pdf([[text("stamp")], []])), [1, 2], {1: Recognised(612, 792, lines)}
    )
    assert each_written(found.blocks) == [
        "[Page 1]",
        "[Text recognised by OCR; it may have errors]",
        "The tide of the outer harbour comes in twice a day.",
        "[Page 2]",
    ]
    assert found.blank == (2,)


def test_a_drawn_bullet_starts_an_item():
    page = [text("Ebb", 84), text("Flood", 84, 688), "74 701 3 3 re f 74 689 3 3 re f"]
    assert blocks(page) == ["- Ebb\n- Flood"]


def test_a_full_stop_follows_the_number_that_ends_a_right_to_left_sentence():
    assert blocks([text(".2020 CBA", font="Other")], alphabet="אבג") == ["אבג 2020."]


def test_a_numbered_item_is_no_footnote():
    raised = text("Area in m) Tj /F 0.7 Tf 0.4 Ts (2) Tj /F 1 Tf 0 Ts ( today", size=8)
    page = [raised, text("2. Measure it", y=680, size=8), *column("The", 72, 600)]
    assert blocks(page) == ["Area in m^{2} today", "2. Measure it", said("The")]


def unruled(rows, top):
    return [
        text(words, 72 + 120 * across, top - 18 * down)
        for down, row in enumerate(rows)
        for across, words in enumerate(row)
    ]


PORTS = [("Port", "Range", "Berths"), ("Dover", "6.7", "12"), ("Leith", "----", "9"), ("Wick", "2.9", "3")]


@pytest.mark.parametrize("header", [[], PORTS[:1]])
def test_a_single_row_goes_on_over_the_page(header):
    second = [*unruled([*header, ("Cork", "4.1", "7")], 720), text("Tides vary.", y=660)]
    _, table, after = blocks(unruled(PORTS, 160), second)
    assert (
        table == "| Port | Range | Berths |\n| --- | --- | --- |\n| Cork | 4.1 | 7 |"
        and after == "Tides vary."
    )


def test_prose_after_a_table_is_not_taken_for_a_row():
    prose = "The range is the height between low and high water, and it is 12 metres at the very most."
    assert blocks(unruled(PORTS, 160), [text(prose, y=720)])[1:] == [prose]


def test_typed_rules_are_in_no_cell():
    [table] = blocks(unruled([PORTS[0], ["------"] * 3, *PORTS[1:], ["======"] * 3, ("All", "5", "24")], 600))
    assert table.startswith("| Port | Range | Berths |\n") and "| Leith | ---- | 9 |" in table


@pytest.mark.parametrize("font", [b"SFTT100", b"CMSLTT9", b"t1xtt  "])
def test_the_typewriter_fonts_of_tex_are_code(font):
    body = pdf([[text("tide --port Dover", font="Code")]]).replace(b"Courier", font)
    assert isinstance(read(body).blocks[-1], Code)
