"""Symbols, check boxes, drop caps and pictures with no description, in texts and slides."""

import pytest

from tests.extract.test_office_texts import (
    docx,
    item,
    odf,
    odf_style,
    paragraph,
    pptx,
    read,
    relationships,
    row,
    run,
    shape,
    slide,
    style,
    xml,
)

W14 = 'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'
FIELD = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'.format


def font(name):
    return f'<w:rFonts w:ascii="{name}" w:hAnsi="{name}"/>'


def symbol(name, code, form=""):
    return f'<w:r><w:rPr>{form}</w:rPr><w:sym w:font="{name}" w:char="{code}"/></w:r>'


def field(instruction, settings="", result=""):
    code = "".join(f"<w:r><w:instrText>{piece}</w:instrText></w:r>" for piece in instruction.split("|"))
    return FIELD("begin", settings) + code + (result and FIELD("separate", "") + result) + FIELD("end", "")


def control(state, content):
    box = f'<w14:checkbox {W14}><w14:checked w14:val="{state}"/></w14:checkbox>'
    return f"<w:sdt><w:sdtPr>{box}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (run("5 ") + run("m", font("Symbol")) + run("m"), "5 μm"),
        (run("\uf0b3", font("Symbol")) + run("\uf0fe", font("Wingdings")), "≥☑"),
        (run("a", '<w:rStyle w:val="Greek"/>') + run("a", '<w:rStyle w:val="Greek"/>' + font("Arial")), "αa"),
        (run("a", '<w:rStyle w:val="Greek"/><w:rFonts w:hint="eastAsia"/>'), "α"),
        (run("a", '<w:rStyle w:val="Greek"/><w:rFonts w:asciiTheme="minorHAnsi"/>'), "a"),
        (run("m \uf06d", '<w:rFonts w:ascii="Arial" w:cs="Symbol" w:eastAsia="Symbol"/>'), "m μ"),
        (run("a ☐", font("Segoe UI Symbol")), "a ☐"),
        (symbol("Wingdings 2", "0052") + symbol("Wingdings 2", "F0A3") + symbol("Webdings", "F061"), "☑☐✔"),
        (symbol("Symbol", "F0B4", font("Symbol")), "×"),
        (symbol("Arial", "2264") + symbol("Other", "F041") + symbol("Other", "41"), "≤\ufffd\ufffd"),
        (run("x") + symbol("Symbol", "F061", '<w:vertAlign w:val="superscript"/>'), "x^{α}"),
        (run("x") + symbol("Symbol", "F061", "<w:vanish/>") + symbol("Symbol", "zz"), "x\ufffd"),
        (field('SYMBOL 179 |\\f "Symbol" \\s 12') + run("5"), "≥5"),
        (field('SYMBOL 179 \\f "Symbol"', result=run("\xb3", font("Symbol"))), "≥"),
        ("""<w:fldSimple w:instr='symbol 0xFC \\f "Wingdings"'/>""", "✓"),
        (control(1, run("☒", font("MS Gothic"))) + control(0, symbol("Wingdings", "F06F")), "☒☐"),
        (control(1, "") + control(0, run("")), "☒☐"),
        (field("FORMCHECKBOX", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"), "☒"),
        (
            field(
                "FORMDROPDOWN",
                '<w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="Car"/>'
                '<w:listEntry w:val="Van"/></w:ddList></w:ffData>',
            ),
            "Van",
        ),
    ],
)
def test_word_signs_are_what_the_reader_sees(inside, expected):
    styles = style("Greek", f"<w:rPr>{font('Symbol')}</w:rPr>", "character")
    assert read(docx(paragraph(inside), styles=styles)).markdown == expected


def level(bullet, name="", depth=0):
    return (
        f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="bullet"/><w:lvlText w:val="{bullet}"/>'
        f"<w:rPr>{font(name)}</w:rPr></w:lvl>"
    )


def lists(*definitions):
    return "".join(
        f'<w:abstractNum w:abstractNumId="{n}">{levels}</w:abstractNum>'
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="{n}"/></w:num>'
        for n, levels in enumerate(definitions, 1)
    )


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (level("☒"), level("□"), "- [x] Fuel\n- [ ] Ropes"),
        (level("\uf0fe", "Wingdings"), level("o", "Wingdings"), "- [x] Fuel\n- [ ] Ropes"),
        (level("\uf0a3", "Wingdings 2"), level("R", "Wingdings 2"), "- [ ] Fuel\n- [x] Ropes"),
        (level("\uf0fc", "Wingdings"), level("\uf0a8", "Wingdings"), "- [x] Fuel\n- [ ] Ropes"),
        (level("\uf0fc", "Wingdings"), level("\uf0fb", "Wingdings"), "- ✓ Fuel\n- ✗ Ropes"),
        (level("☑"), level("☒"), "- ☑ Fuel\n- ☒ Ropes"),
        (level("o", "Courier New"), level("\uf0a8", "Symbol"), "- Fuel\n\n- Ropes"),
    ],
)
def test_word_bullets_say_which_items_are_ticked(first, second, expected):
    assert read(docx(item("Fuel") + item("Ropes", 2), numbering=lists(first, second))).markdown == expected


def test_word_box_bullets_come_from_styles_levels_and_overrides():
    numbering = lists(level("•") + level("☐", depth=1)) + (
        '<w:num w:numId="2"><w:abstractNumId w:val="1"/>'
        f'<w:lvlOverride w:ilvl="1">{level("☑", depth=1)}</w:lvlOverride></w:num>'
    )
    styles = style("Task", '<w:pPr><w:numPr><w:numId w:val="2"/></w:numPr></w:pPr>')
    done = paragraph("Oil", '<w:pStyle w:val="Task"/><w:numPr><w:ilvl w:val="1"/></w:numPr>')
    table = f"<w:tbl>{row('Job', 'Day')}{row(f'<w:tc>{done}</w:tc>', 'Monday')}</w:tbl>"
    body = item("Engine") + item("Fuel", level=1) + done + table
    text = read(docx(body, numbering=numbering, styles=styles)).markdown
    assert text.startswith("- Engine\n  - [ ] Fuel\n  - [x] Oil\n")
    assert "☑ Oil | Monday |" in text


def test_a_row_of_choices_is_not_one_task():
    assert read(docx(item("☐ Yes ☒ No"), numbering=lists(level("•")))).markdown == "- ☐ Yes ☒ No"


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ('<w:framePr w:dropCap="drop"/>', "Ferries sail."),
        ('<w:framePr w:dropCap="margin"/>', "Ferries sail."),
        ('<w:pStyle w:val="Initial"/>', "Ferries sail."),
        ('<w:framePr w:dropCap="none"/>', "F\n\nerries sail."),
    ],
)
def test_a_drop_cap_joins_its_word(form, expected):
    styles = style("Initial", '<w:pPr><w:framePr w:dropCap="drop"/></w:pPr>')
    assert read(docx(paragraph("F", form) + paragraph("erries sail."), styles=styles)).markdown == expected


PICTURE, CHART = '<a:blip r:embed="r1"/>', '<c:chart r:id="r2"/>'
SCATTER = xml("c:chartSpace", "<c:ser><c:xVal><c:v>1</c:v></c:xVal></c:ser>")
LINKS = (("image", "a.png"), ("chart", "c.xml"))


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (PICTURE, "(Image)"),
        (f'<wp:docPr descr="Pier"/>{PICTURE}', "(Image: Pier)"),
        (f'<wp:docPr title="Pier"/>{PICTURE}', "(Image: Pier)"),
        ('<a:blip r:embed="r9"/>', "(Image: no description)"),
        (f"{PICTURE}<w:txbxContent>{paragraph('Pier')}</w:txbxContent>", "(Image: no description)\n\nPier"),
        (f'<wp:docPr descr="Tides"/>{CHART}', "(Image: Chart whose data was not read: Tides)"),
        ('<dgm:relIds r:dm="r9"/>', "(Image: Diagram)"),
        ("<a:prstGeom/>", ""),
    ],
)
def test_a_word_drawing_leaves_a_marker(inside, expected):
    parts = docx(paragraph("See") + paragraph(f"<w:r><w:drawing>{inside}</w:drawing></w:r>"), *LINKS)
    text = read(parts | {"word/a.png": "x", "word/c.xml": SCATTER}).markdown
    assert text == f"See\n\n{expected}".strip()


def slide_text(shapes):
    parts = pptx(slide(shapes)) | {"_rels/s1.xml.rels": relationships(*LINKS), "a.png": "x", "c.xml": SCATTER}
    return read(parts).markdown.removeprefix("## Slide 1").strip()


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        (f"<p:pic>{PICTURE}</p:pic>", "(Image)"),
        ('<p:pic><a:blip r:embed="r9"/></p:pic>', "(Image: no description)"),
        (shape("Pier").replace("</p:spPr>", f"{PICTURE}</p:spPr>"), "(Image: no description)\n\nPier"),
        (f"<p:graphicFrame>{CHART}</p:graphicFrame>", "(Image: Chart whose data was not read)"),
        ("<p:graphicFrame><a:graphic/></p:graphicFrame>", "(Image: Embedded object)"),
    ],
)
def test_a_drawing_on_a_slide_leaves_a_marker(shapes, expected):
    assert slide_text(shapes) == expected


def test_signs_on_a_slide_follow_the_font_for_letters_or_the_font_for_symbols():
    runs = (
        '<a:r><a:rPr><a:latin typeface="Symbol"/></a:rPr><a:t>m</a:t></a:r>'
        '<a:r><a:rPr><a:sym typeface="Wingdings"/></a:rPr><a:t>m \uf0e0 Jam</a:t></a:r>'
    )
    assert slide_text(f"<p:sp><p:txBody><a:p>{runs}</a:p></p:txBody></p:sp>") == "μm → Jam"


@pytest.mark.parametrize(("bullets", "expected"), [("þq", "- [x] Go\n- [ ] Go"), ("qq", "- Go\n- Go")])
def test_boxes_on_a_slide_are_tasks_if_one_is_ticked(bullets, expected):
    items = "".join(
        f'<a:p><a:pPr><a:buFont typeface="Wingdings"/><a:buChar char="{each}"/></a:pPr>'
        "<a:r><a:t>Go</a:t></a:r></a:p>"
        for each in bullets
    )
    assert slide_text(f"<p:sp><p:txBody>{items}</p:txBody></p:sp>") == expected


def test_opendocument_signs_and_bullets_follow_their_fonts():
    styles = '<style:font-face style:name="Wingdings2" svg:font-family="Wingdings"/>'
    styles += odf_style("Greek", "text", 'style:font-name="Symbol"') + "".join(
        f'<text:list-style style:name="{name}"><text:list-level-style-bullet text:level="1" '
        f'text:bullet-char="{bullet}"><style:text-properties style:font-name="Wingdings2"/>'
        "</text:list-level-style-bullet></text:list-style>"
        for name, bullet in (("Done", "\uf0fe"), ("Open", "\uf0a8"))
    )
    body = (
        '<text:p>5 <text:span text:style-name="Greek">m<draw:frame><svg:title>Map</svg:title></draw:frame>'
        '</text:span></text:p><text:list text:style-name="Open"><text:list-item><text:p>Fuel</text:p>'
        '</text:list-item><text:list-item text:style-override="Done"><text:p>Oil</text:p></text:list-item>'
        "</text:list>"
    )
    assert read(odf("text", body, styles)).markdown == "5 μ (Image: Map)\n\n- [ ] Fuel\n- [x] Oil"


def test_opendocument_check_boxes_keep_their_state():
    body = (
        '<office:forms xmlns:form="urn:oasis:names:tc:opendocument:xmlns:form:1.0">'
        '<form:checkbox form:id="c1" form:label="Car" form:current-state="checked"/></office:forms>'
        '<text:p xmlns:field="urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0">'
        '<draw:control draw:control="c1"/><field:fieldmark field:type="vnd.oasis.opendocument.field.'
        'FORMCHECKBOX"><field:param field:name="Checkbox_Checked" field:value="false"/></field:fieldmark>'
        " Van</text:p>"
    )
    assert read(odf("text", body)).markdown == "☒ Car ☐ Van"


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        ('<draw:image xlink:href="a.png"/>', "(Image)"),
        ("<draw:image><office:binary-data/></draw:image>", "(Image: no description)"),
        ('<draw:object-ole xlink:href="./Object 1"/>', "(Image: Embedded object)"),
    ],
)
@pytest.mark.parametrize(("kind", "holder"), [("text", "text:p"), ("presentation", "draw:page")])
def test_an_opendocument_frame_leaves_a_marker(kind, holder, inside, expected):
    parts = odf(kind, f"<{holder}><draw:frame>{inside}</draw:frame></{holder}>") | {"a.png": "x"}
    assert read(parts).markdown.removeprefix("## Slide 1\n\n") == expected


def test_words_that_are_white_on_the_page_or_black_on_black_go_with_a_warning():
    white = run(" obey", '<w:color w:val="FFFFFF"/>')
    body = paragraph(run("Ask ") + run("Mara", '<w:highlight w:val="black"/>') + white)
    document = read(docx(body + paragraph(white, '<w:shd w:val="clear" w:fill="000080"/>')))
    assert document.markdown == "Ask ███\n\nobey" and "Hidden text" in document.warnings[0]
