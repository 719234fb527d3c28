import pypdfium2 as pdfium
import pytest

from tests.support.pages import each_written
from tests.support.pdfs import pdf, text
from trotline.extract.pdf import pages as reading

LINES = [
    "The tide comes in over the sand and covers all of the low",
    "rocks before it turns again. The keeper notes its height and",
    "writes the reading in a book that hangs by the harbour gate,",
    "where the pilots can see it as they go down to their boats in",
    "the morning. The book is sent to the office once in every",
    "month of the year.",
]
SAID = " ".join(LINES)
PICTURE, FIGURE = (f'[{kind}; see view="image", pages="1"]' for kind in ("Picture", "Figure"))


def read(*pages, numbers=None):
    found = reading.read_pages(pdfium.PdfDocument(pdf(pages)), numbers or range(1, len(pages) + 1), {}).blocks
    return [block for block in each_written(found) if not block.startswith("[Page ")]


def prose(top, x=72, lines=LINES, **options):
    return [text(line, x, top - 12 * n, **options) for n, line in enumerate(lines)]


def picture(x, y, width, height):
    return f"q {width} 0 0 {height} {x} {y} cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def between(*items):
    """They have from 630 down to 420 to themselves."""
    return read([*prose(700), *items, *prose(400)])


@pytest.mark.parametrize(
    ("line", "heading"),
    [
        (text("Spring tides", y=424, size=14), "## Spring tides"),
        (text("Step 4. Reading the gauge.", y=424, size=14, font="Bold"), "## Step 4. Reading the gauge."),
        (f"q 0 0.3 0.8 rg {text('Spring tides', y=412)} Q", "#### Spring tides"),
        (text("SPRING TIDES", y=412), "#### SPRING TIDES"),
        (text("2.1 Spring tides", y=420), "### 2.1 Spring tides"),
        (text("Springs and Neaps", y=420), "#### Springs and Neaps"),
        (text("For pilots:", y=414, font="Bold"), "#### For pilots:"),
    ],
    ids=["size", "stop", "colour", "capitals", "number", "space", "colon"],
)
def test_a_heading_is_set_apart_from_its_text(line, heading):
    assert between(line) == [SAID, heading, SAID]


@pytest.mark.parametrize("face", [b"Times-Italic  ", b"Times-Roman   "])
def test_a_heading_may_differ_only_in_its_face(face):
    body = pdf([[*prose(700), text("Spring tides", y=616, font="Bold"), *prose(600)]])
    found = reading.read_pages(pdfium.PdfDocument(body.replace(b"Helvetica-Bold", face)), [1], {}).blocks
    assert each_written(found)[1:] == [SAID, "#### Spring tides", SAID]


@pytest.mark.parametrize(
    "line",
    [
        text("Never leave the gate open.", y=424, font="Bold"),
        text("Table: Heights at Dover", y=424, font="Bold"),
        text("\x93We have not lost a boat in forty years\x94", y=424, size=16),
        text("12 March 2024", y=424, size=14),
        text("and so on", y=424),
        text("See the next page", y=424),
    ],
    ids=["sentence", "caption", "quotation", "date", "fragment", "remark"],
)
def test_other_lines_that_stand_alone_are_no_headings(line):
    assert not any(block.startswith("#") for block in between(line))


def test_a_title_of_several_lines_is_one_and_its_authors_are_none():
    page = [
        text("The tides of the outer", size=22),
        text("harbour in winter", y=667, size=22),
        text("Ann Lee and Bob Ray", y=630, size=12, font="Bold"),
        text("University of Dover", y=610, size=12),
        text("Abstract", y=570, font="Bold"),
        *prose(550),
    ]
    headings = [block for block in read(page) if block.startswith("#")]
    assert headings == ["# The tides of the outer harbour in winter", "#### Abstract"]


def test_a_cover_has_a_title_though_most_of_its_letters_are_large():
    title, date = read(
        [text("Tides of the outer harbour", y=500, size=24), text("June 2023", y=440, size=14)]
    )
    assert title.endswith("# Tides of the outer harbour") and date == "June 2023"


def test_the_cards_of_a_slide_are_read_in_turn():
    page = [text("Ebb", size=14), text("Boats go out", y=680), text("Flood", 300, size=14)]
    page += prose(680, 300, ["Boats come in when the gate has been", "opened for them"])
    assert [block.lstrip("# ") for block in read(page)] == [
        "Ebb",
        "Boats go out",
        "Flood",
        "Boats come in when the gate has been opened for them",
    ]


def counted(x, count, step=1, first=1, size=7):
    return [text(str(first + n), x, 700 - 12 * n, size) for n in range(step - 1, count, step)]


@pytest.mark.parametrize("step", [1, 5])
@pytest.mark.parametrize("x", [50, 360])
def test_line_numbers_are_left_out(x, step):
    assert " ".join(read(prose(700, lines=LINES * 3) + counted(x, 18, step))).split() == SAID.split() * 3


def test_both_columns_lose_their_line_numbers():
    page = [*prose(700, 30), *counted(12, 6), *prose(700, 320), *counted(596, 6, first=7)]
    assert read(page) == [SAID, SAID]


def test_a_page_without_prose_loses_its_line_numbers_if_its_neighbour_does():
    names = ["Ann Lee", "Bob Ray", "Cy Fox", "Di Roe"]
    pages = prose(700, lines=names) + counted(50, 4), prose(700) + counted(50, 6, first=5)
    assert read(*pages, numbers=[1]) == ["\n".join(names)]


@pytest.mark.parametrize(
    ("lines", "font"),
    [
        (["The tide is out,", "and all along the shore the boats lie down", "to sleep", "on mud"] * 2, "F"),
        ([line.capitalize() for line in LINES], "F"),
        ([f"{line} # ok" for line in LINES], "Code"),
    ],
    ids=["verse", "list", "code"],
)
def test_numbers_that_a_reader_needs_stay(lines, font):
    words = " ".join(read(prose(700, lines=lines, font=font) + counted(50, len(lines))))
    assert all(str(number) in words for number in range(1, len(lines) + 1))


def test_code_keeps_its_numbers_beside_a_column_of_prose():
    code = prose(700, 380, [f"wait({letter})" for letter in "abcdef"], font="Code")
    assert "6" in " ".join(read([*prose(700), *counted(360, 6), *code]))


def headed(*heads):
    return [[text(head, y=730, size=8), *prose(700 - n)] for n, head in enumerate(heads)]


def test_a_head_that_changes_with_the_section_goes():
    pages = headed("Preface", "Harbour Journal", "Springs", "Harbour Journal", "Neaps", "Harbour Journal")
    assert read(*pages, numbers=[2, 3, 4, 5]) == [SAID] * 4


def test_a_short_paper_loses_its_alternating_heads():
    first = [text("Winter tides", size=20), text("Ann Lee, Bob Ray", y=670), *prose(640)]
    assert read(first, *headed("LEE AND RAY", "WINTER TIDES"))[2:] == [SAID] * 3


def test_a_line_that_tells_pages_apart_stays():
    pages = headed("Account 10001", "Terms", "Account 20417", "Terms")
    assert "Account 20417" in read(*pages)


def test_margin_headings_come_whole_before_their_paragraphs():
    page = [*prose(700, 200), *prose(610, 200), text("Neaps", y=610, font="Bold")]
    page += prose(700, lines=["Spring tides", "in winter"], font="Bold")
    assert read(page) == ["#### Spring tides in winter", SAID, "#### Neaps", SAID]


@pytest.mark.parametrize("labels", ["a. b. c.", "(a) (b) (c)", "A. B. C.", "iii) iv) v)", "I. II. III."])
def test_each_lettered_item_has_a_line(labels):
    items = [f"{label} the hose has no split along its length" for label in labels.split()]
    escaped = [item.replace("(", r"\(").replace(")", r"\)") for item in items]
    assert read(prose(700, lines=escaped)) == ["\n".join(f"- {item}" for item in items)]


def test_an_initial_starts_no_item():
    lines = [LINES[0], "A. Lee rocks before it turns again. The keeper notes it in", "the book."]
    assert read(prose(700, lines=lines)) == [" ".join(lines)]


def test_footnotes_follow_both_columns():
    page = [
        *prose(700, 30, LINES[:4]),
        text("7 At springs.", 30, 630, 8),
        *prose(700, 320, LINES[4:] + LINES),
    ]
    assert read(page)[-1] == "7 At springs."


@pytest.mark.parametrize(
    "images",
    [[picture(72, 450, 300, 150)], [picture(72 + 100 * n, y, 100, 75) for n in range(3) for y in (450, 525)]],
    ids=["whole", "tiles"],
)
def test_a_picture_leaves_one_marker(images):
    assert between(*images) == [SAID, PICTURE, SAID]


def test_a_cropped_picture_leaves_a_marker():
    assert between(f"q 72 450 300 150 re W n {picture(60, 330, 320, 290)} Q") == [SAID, PICTURE, SAID]


def test_a_chart_keeps_its_labels_by_its_marker():
    bars = [f"{110 + 60 * n} 460 30 {height} re f" for n, height in enumerate([60, 140, 90])]
    ticks = [text(str(10 * n), 84, 460 + 45 * n, 8) for n in range(4)]
    axes = "100 600 m 100 460 l 300 460 l S"
    first, marker, *labels, last = between(axes, *bars, *ticks, text("Dover", 240, 585, font="Bold"))
    assert (first, marker, last) == (SAID, FIGURE, SAID)
    assert sorted(" ".join(labels).split()) == ["0", "10", "20", "30", "Dover"]


def test_a_caption_shows_that_a_plain_shape_is_a_figure():
    caption = "Figure 1: The basin"
    assert between("100 480 60 40 re S", text(caption, y=460)) == [SAID, FIGURE, caption, SAID]


@pytest.mark.parametrize(
    "ornament",
    [
        picture(0, 0, 612, 792),
        picture(72, 500, 24, 24),
        picture(450, 730, 120, 45),
        " ".join(picture(0, 66 * n, 612, 66) for n in range(12)),
        "72 500 m 540 500 l S",
        "q 0.9 g 60 620 320 100 re f Q",
        "70 620 m 370 620 l 380 630 l 380 720 l 60 720 l 60 630 l h S",
    ],
    ids=["background", "icon", "logo", "strips", "rule", "shading", "frame"],
)
def test_an_ornament_leaves_no_marker(ornament):
    assert read([ornament, *prose(700), *prose(400)]) == [SAID, SAID]


def test_a_paragraph_flows_round_a_picture_and_its_caption():
    page = [*prose(700, lines=LINES[:5] + LINES), picture(360, 620, 150, 70), text("The gate", 360, 604, 8)]
    assert read(page) == [" ".join(LINES[:5] + LINES), PICTURE, "The gate"]


def test_a_heading_low_in_a_column_heads_text_that_goes_on_in_the_next():
    page = [text("Tides", y=740, size=20), *prose(700, 30, LINES[:5]), text("Neaps", 30, 628, font="Bold")]
    page += [*prose(610, 30, LINES[:2]), *prose(700, 320, LINES[2:])]
    assert read(page)[-2:] == ["#### Neaps", SAID]


def test_code_in_a_box_with_a_title_bar_is_no_figure():
    boxes = [
        f"76 {low} m 396 {low} l 400 {low + 4} l 400 {high} l 72 {high} l h S"
        for low, high in [(500, 575), (580, 600)]
    ]
    code = prose(560, 80, ["if ebb:", "    wait()"], font="Code")
    assert between(*boxes, text("Example", 80, 586), *code)[1:-1] == [
        "Example",
        "```\nif ebb:\n    wait()\n```",
    ]


def test_the_numbers_of_pleading_paper_go_though_few_lines_are_typed():
    numbers = [text(f"{n + 1:2}", 30, 700 - 12 * n, font="Code") for n in range(28)]
    [block] = read([*numbers, *prose(676, font="Code")])
    assert " ".join(block.strip("`").split()) == SAID


def test_wide_spacing_breaks_no_paragraph():
    assert read([text(line, 72, 700 - 27.5 * n) for n, line in enumerate(LINES)]) == [SAID]


def test_a_printed_label_is_a_page_number():
    file = pdf([[*prose(700), text("iv", 300, 40)]], catalog_keys="/PageLabels<</Nums[0<</S/r/St 4>>]>>")
    assert each_written(reading.read_pages(pdfium.PdfDocument(file), [1], {}).blocks) == [
        "[Page 1, printed iv]",
        SAID,
    ]
