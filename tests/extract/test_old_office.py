"""Word's and PowerPoint's binary formats, and RTF."""

import struct
from itertools import accumulate

import pytest

from tests.support.compound_files import compound_file
from tests.support.containers import read
from trotline.failures import TooLarge, UnsupportedType

pytest.importorskip("anydoc")

DELETED, HIDDEN, BOLD = b"\x00\x08\x01\x63\x48\0\0", b"\x3c\x08\x81", b"\x35\x08\x01"
RAISED, STRUCK = b"\x48\x2a\x01", b"\x37\x08\x01"


def rtf(source, header=r"\ansi"):
    fonts = r"{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}"
    fonts += r"{\f2\fcharset2{\*\panose 05}Symbol;}{\f3\fcharset128 M;}}"
    return read(rf"{{\rtf1{header}\deff0{fonts}{source}\par}}".encode("latin-1"))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"Fee {\ltrch\deleted\revauthdel1 900 }{\revised 450 }pounds", "Fee 450 pounds"),
        (r"One {\deleted two\par }three", "One three"),
        (r"Seen {\v obey \u8364? \}}too", "Seen too"),
        (r"10{\super 3} H{\f0\sub 2}O", "10^{3} H_{2}O"),
        (r"{\f1 \'cc\'ee\'f0\'e5} caf\'e9 {\f3 \'92\'aa}", "Море café 潮"),
        (r"10{\super \u8722\'3f3} m{\up6 2} {\f2\u-3987\'6d}g", "10^{−3} m^{2} μg"),
        (r"{\f2 a\'b3\u-3998?}", "α≥β"),
        (r"{\b0\*\cs7 Kept}{\*\unknown dropped}", "Kept"),
        (r"Tide{\super\chftn{\footnote Neap}}", "Tide[^1]\n\n[^1]: Neap"),
    ],
)
def test_rtf_reads_as_word_shows_it(source, text):
    document = rtf(source)
    assert (document.markdown, document.warnings) == (text, ())


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (r"Seen \v obey \v0 too", "hidden or deleted text is given"),
        (r"H\sub 2\nosupersub O", "raised and lowered"),
        (r"{\header Draft\par}Noon", "headers and footers"),
        (r"Noon{\*\annotation Check}", "comments"),
        (r"Noon{\object\objemb}", "embedded objects"),
    ],
)
def test_rtf_names_what_could_not_be_corrected(source, fault):
    assert fault in rtf(source).warnings[0]


def test_rtf_that_is_cut_short_or_nested_deeply():
    assert "no proper end" in read(rb"{\rtf1 High wa").warnings[0]
    with pytest.raises((TooLarge, UnsupportedType)):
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
def test_a_word_document_is_read_without_its_hidden_and_deleted_text(encoding):
    runs = ["Fee ", ("900 ", DELETED), ("450", BOLD), (" obey", HIDDEN), "\r"]
    document = read(doc(*runs, encoding=encoding))
    assert (document.markdown, document.warnings) == ("Fee **450**", ())


def test_deleted_text_is_struck_out_where_it_cannot_be_told_from_struck_text():
    document = read(doc(("Old", STRUCK), " fee ", ("900", DELETED), " 450\r"))
    assert document.markdown == "~~Old~~ fee ~~900~~ 450" and "given as struck out" in document.warnings[0]


def test_a_word_document_names_what_was_not_read():
    runs = ["10", ("3", RAISED), "\x13 EMBED Equation.3 \x14\x01\x15\r"]
    file = doc(
        *runs, margins="The draft of Monday\r", comment="\x05Check\r", boxes="Ebb\r", styles=bytes(6) + HIDDEN
    )
    [warning] = read(file).warnings
    for fault in (
        "raised",
        "embedded objects",
        "headers and footers",
        "comments",
        "text boxes",
        "a style hides",
    ):
        assert fault in warning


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


def test_slides_come_in_order_with_their_notes():
    slides = [slide(shape("Tides", kind=0), shape("Twice a day")), slide(shape("Ebb", kind=0), shape("Low"))]
    document = read(ppt(slides, notes=[(2, "Speak up")]))
    assert document.markdown == "## Tides\n\nTwice a day\n\n## Ebb\n\nLow\n\n> Speaker notes:\n>\n> Speak up"
    assert "hidden" not in document.warnings[0]


def test_slides_name_what_was_not_read():
    extra = record(0xF011, [record(0x0BC1, bytes(4)), record(0x0FF3, bytes(16))])
    [warning] = read(ppt([slide(is_hidden=True), slide(shape("To \uf0e0", extra=extra))])).warnings
    for fault in ("hidden slides", "embedded objects", "addresses of links", "symbols", "103"):
        assert fault in warning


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
