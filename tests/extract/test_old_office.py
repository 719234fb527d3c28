"""Word's and PowerPoint's binary formats, and RTF."""

import struct
from itertools import accumulate

import pytest

from tests.support.compound_files import compound_file
from tests.support.containers import read
from trotline.failures import TooLarge, UnsupportedType

pytest.importorskip("anydoc")

DELETED, HIDDEN, BOLD = b"\x00\x08\x01", b"\x3c\x08\x81", b"\x35\x08\x01"
RAISED, LOWERED, IN_SYMBOL = b"\x48\x2a\x01", b"\x48\x2a\x02", b"\x4f\x4a\x00\x00"


def rtf(source, header=r"\ansi"):
    fonts = r"{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}"
    fonts += r"{\f2\fcharset2{\*\panose 05}Symbol;}{\f3\fcharset128 M;}}"
    return read(rf"{{\rtf1{header}\deff0{fonts}{source}\par}}".encode("latin-1"))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"Fee {\deleted 900 }{\revised 450 }pounds", "Fee 450 pounds"),
        (r"One {\deleted two\par }three", "One three"),
        (r"Seen \v obey \u8364? \v0 too \v obey\plain  and", "Seen too and"),
        (r"10{\super 3} H\sub 2\nosupersub O", "10^{3} H_{2}O"),
        (r"{\f1 \'cc\'ee\'f0\'e5} \f1\plain caf\'e9 {\f3 \'92\'aa}", "Море café 潮"),
        (r"{\f2 a\'b3\u-3998?}", "α≥β"),
        (r"\u-10188?{\u-8930?} \uc2\u8364 xx5 \{a\\b\}", "𝄞 €5 {a\\b}"),
        ("\\uc0\\u8364\r\n5\\emdash\r\nsi\r\nx", "€5—six"),
        (r"{\b0\*\cs7 Kept}{\*\unknown dropped}", "Kept"),
        (r"{\pict\pngblip\bin3 }}}} after", "(Image) after"),
        (r'{\field{\*\fldinst SYMBOL 97 \\f "Symbol" \\s 10}{\fldrslt\f2}}', "α"),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}}", "☒"),
        (r'\super{\field{\*\fldinst HYPERLINK "https://a.test/"}{\fldrslt a}}', "[[a]](https://a.test/)"),
        (r"Tide{\footnote Neap}", "Tide[^1]\n\n[^1]: Neap"),
    ],
)  # fmt: skip
def test_rtf_reads_as_word_shows_it(source, text):
    assert rtf(source).markdown == text


@pytest.mark.parametrize(("header", "byte"), [(r"\mac", "8e"), (r"\pc", "82"), (r"\ansi\ansicpg850", "82")])
def test_the_older_code_pages_of_rtf(header, byte):
    assert rtf(rf"caf\'{byte}", header).markdown == "café"


def test_rtf_gives_its_title_comments_and_margins():
    document = rtf(
        r"{\info{\title Mar\'e9e}}{\header Draft{\v  obey}\par}{\footer 3}Noon"
        r"{\*\atnauthor Ann}{\*\annotation Check}{\object\objemb}"
    )
    assert document.metadata.title == "Marée"
    assert document.markdown == "Noon\n\n## Comments\n\n- Ann: Check\n\n## Headers and footers\n\n- Draft"
    assert "Embedded objects" in document.warnings[0]


def test_rtf_that_is_cut_short_or_nested_deeply():
    assert "no proper end" in read(rb"{\rtf1 High wa").warnings[0]
    with pytest.raises(TooLarge, match="too deeply"):
        read(rb"{\rtf1" + b"{" * 2000)


def doc(
    *runs, margins="", comment="", boxes="", encoding="utf-16-le", magic=0xA5EC, flags=0, styles=b"", data=b""
):
    """Each run is its text, or its text and its format. The language is Russian."""
    runs = [(run, b"") if isinstance(run, str) else run for run in runs]
    body, width = "".join(text for text, _ in runs), len("a".encode(encoding))
    text = body + margins + comment + boxes
    main, table = bytearray(1536), b""
    struct.pack_into("<H4xH2xH", main, 0, magic, 0x0419, flags)
    struct.pack_into("<8I", main, 0x4C, len(body), 0, len(margins), 0, len(comment), 0, len(boxes), 0)
    bounds = list(accumulate((len(text) * width for text, _ in runs), initial=len(main)))
    places = [128 + 8 * number if form else 0 for number, (_, form) in enumerate(runs)]
    page = struct.pack(f"<{len(bounds)}I{len(runs)}B", *bounds, *places).ljust(256, b"\0")
    page += b"".join(struct.pack("16p", form) for _, form in runs)
    main[1024:] = page.ljust(511, b"\0") + bytes([len(runs)])
    tables = {
        0xA2: styles,
        0xFA: struct.pack("<3I", bounds[0], bounds[-1], 2),
        0x112: struct.pack("<IB39x14s", 1, 53, "Symbol".encode("utf-16-le")),
        0x1A2: struct.pack("<B3I2xI2x", 2, 16, 0, len(text), 1536 if width == 2 else 3072 | 1 << 30),
    }
    if comment:
        tables |= {0xBA: bytes(38), 0xC2: struct.pack("<2I", 0, len(comment)), 0x1BA: b"\2\0B\0o\0"}
    for pointer, content in tables.items():
        struct.pack_into("<2I", main, pointer, len(table), len(content))
        table += content
    return compound_file({"WordDocument": bytes(main) + text.encode(encoding), "0Table": table, "Data": data})


@pytest.mark.parametrize("encoding", ["utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["Café fee ", ("900 ", DELETED), ("450", BOLD), (" obey", HIDDEN), "\r"], "Café fee **450**"),
        (["One ", ("two\r", DELETED), "three", ("\r", HIDDEN), "Four\r"], "One three\n\nFour"),
        (["10", ("-3", RAISED), " H", ("2", LOWERED), "O\r"], "10^{-3} H_{2}O"),
        ([("a³", IN_SYMBOL), ("(", b"\x09\x6a\0\0\x62\xf0"), "\r"], "α≥β"),
        ([('\x13 HYPERLINK "https://a.example/" \x14a\x15', RAISED), "\r"], "[[a]](https://a.example/)"),
        (["\x13EQ \\* jc2 \\o\\ad(\\s\\up 9(shio),Tide)\x15\r"], "Tide(shio)"),
    ],
)
def test_a_word_document_reads_as_word_shows_it(runs, text, encoding):
    document = read(doc(*runs, encoding=encoding))
    assert (document.markdown, document.warnings) == (text, ())


@pytest.mark.parametrize(("state", "default", "sign"), [(1, 0, "☒"), (0, 1, "☐"), (25, 1, "☒")])
def test_a_word_form_shows_which_boxes_are_ticked(state, default, sign):
    data = bytes(72) + struct.pack("<H4xH4xH", 1 | state << 2, 1, default)
    file = doc("\x13 FORMCHECKBOX ", ("\x01", b"\x03\x6a\0\0\0\0"), "\x15 Yes\r", data=data)
    assert read(file).markdown == f"{sign} Yes"


def test_a_word_document_gives_its_boxes_comments_and_margins():
    file = doc("Noon\x08\r", margins="Draft \x13 PAGE \x141\x15\r2\r", comment="\x05Check\r", boxes="Ebb\r")
    assert read(file).markdown.split("\n\n") == [
        *("Noon (Drawing)", "## Text boxes", "Ebb", "## Comments", "- Bo: Check"),
        *("## Headers and footers", "- Draft 1"),
    ]


def test_a_word_document_warns_of_what_is_not_read_or_checked():
    warnings = read(doc("Sum \x13 EMBED Equation.3 \x14\x01\x15\r", styles=bytes(6) + HIDDEN)).warnings
    assert ["Embedded objects" in warnings[0], "may not show in Word" in warnings[1]] == [True, True]


def record(kind, *content, instance=0):
    """A container is made of a list of records, and an atom of bytes."""
    is_container = not content or isinstance(content[0], list)
    data = b"".join(content[0] if content and is_container else content)
    return struct.pack("<HHI", instance << 4 | 0xF * is_container, kind, len(data)) + data


def words(text, kind=4):
    return record(0x0F9F, struct.pack("<I", kind)) + record(0x0FA0, text.encode("utf-16-le"))


def shape(text, left=0, top=0, *, width=10, kind=4, properties=(), extra=b""):
    table = record(0xF00B, b"", *(struct.pack("<HI", *each) for each in properties), instance=len(properties))
    anchor = record(0xF010, struct.pack("<4h", top, left, left + width, top + 10))
    return record(
        0xF004, [record(0xF00A, bytes(8)), table, anchor, extra, record(0xF00D, [words(text, kind)])]
    )


def slide(*shapes, is_hidden=False):
    settings = record(0x03F9, struct.pack("<10xB5x", 4 * is_hidden))
    drawing = record(0x040C, [record(0xF002, [record(0xF003, [shape(""), *shapes])])])
    return record(0x03EE, [settings, drawing, record(0x07F0, bytes(32))])


def ppt(slides, outlines=(), notes=(), font="Arial"):
    """Outlines and notes go by the number of their slide."""
    pages = [record(0x03F0, [record(0x03F1, struct.pack("<I4x", n)), words(text)]) for n, text in notes]
    entries = [
        record(0x03F3, struct.pack("<I8xI4x", number + 1, number)) + dict(outlines).get(number, b"")
        for number in range(1, len(slides) + len(pages) + 1)
    ]
    lists = [record(0x0FF0, entries[: len(slides)]), record(0x0FF0, entries[len(slides) :], instance=2)]
    fonts = record(0x0FB7, font.encode("utf-16-le").ljust(68, b"\0"))
    parts = [record(0x03E8, [fonts, *lists]), *slides, *pages]
    *offsets, end = accumulate(map(len, parts), initial=0)
    directory = record(0x1772, struct.pack(f"<{len(parts) + 1}I", 1 | len(parts) << 20, *offsets))
    stream = b"".join(parts) + directory + record(0x0FF5, struct.pack("<12xII8x", end, 1))
    user = struct.pack("<16xI", end + len(directory))
    return compound_file({"Current User": user, "PowerPoint Document": stream})


def test_slides_have_numbered_headings_their_shapes_in_order_and_their_notes():
    slides = [
        slide(
            shape("Lower", top=50),
            shape("Upper \uf0b3", top=20),
            shape("Obey", properties=[(0x3BF, 0x20002)]),
        ),
        slide(shape("Secret"), is_hidden=True),
        slide(
            shape("Body"), shape("Ebb\rand flow", top=90, kind=0), shape("", top=30, properties=[(0x104, 1)])
        ),
        slide(),
    ]
    outlines = {1: words("Tides", 0) + words("Outline"), 2: words("Secret", 0)}
    document = read(ppt(slides, outlines, [(2, "Secret"), (3, "Speak up\r*")], "Symbol"))
    assert document.markdown.split("\n\n") == [
        *("## Slide 1: Tides", "Outline", "Upper ≥", "Lower", "## Slide 3: Ebb and flow", "Body", "(Image)"),
        *("> Speaker notes:\n>\n> Speak up", "## Slide 4"),
    ]
    assert document.warnings[:2] == (
        "Hidden slides were left out: 2.",
        "Hidden shapes were left out of these slides: 1.",
    )


def test_a_table_on_a_slide_keeps_its_empty_cells():
    rows = [("Day", "High", "Low"), ("Mon", "", "0.4")]
    cells = [shape(text, 10 * x, 10 * y) for y, row in enumerate(rows) for x, text in enumerate(row)]
    table = record(0xF003, [shape("", properties=[(0x39F, 1)]), *cells[::-1], shape("", 5, width=0)])
    expected = "## Slide 1\n\n| Day | High | Low |\n| --- | --- | --- |\n| Mon |  | 0.4 |"
    assert read(ppt([slide(table)])).markdown == expected


def test_slides_name_what_was_not_read():
    extra = record(0xF011, [record(0x0BC1, bytes(4)), record(0x0FF3, bytes(16))])
    warnings = " ".join(read(ppt([slide(), slide(shape("\uf0e0", extra=extra))])).warnings)
    for loss in ("objects were not read on these slides: 2", "addresses of links", "symbols", "raised text"):
        assert loss in warnings


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (doc("a\r", flags=0x0100), "password"),
        (doc("a\r", magic=0xA5DC), "Word 95 or earlier"),
        (doc("a\r")[:-4096], "damaged"),
        (compound_file({"WordDocument": b"\xec\xa5"}), "damaged"),
        (compound_file({"EncryptedPackage": b"x"}), "password"),
        (compound_file({"PowerPoint Document": b"x", "Current User": b"\xdf\xc4\xd1\xf3" * 4}), "password"),
        (compound_file({"PowerPoint Document": b"x", "Header": b"x"}), "PowerPoint 95 or earlier"),
        (compound_file({"VisioDocument": b"x"}), "not one of Word"),
        (b"\xdb\xa5-\x00" + bytes(99), "Word 2"),
        (b"\x09\x04\x06\x00\x00\x00\x10\x00", "Excel 4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_a_file_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises(UnsupportedType, match=cause):
        read(data)
