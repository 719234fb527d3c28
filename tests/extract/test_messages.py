import base64
import struct
from email.message import EmailMessage

import compressed_rtf
import pytest

from tests.support.compound_files import compound_file
from tests.support.containers import URL, read, zipped
from trotline.extract.content import recognise
from trotline.failures import TooLarge

HEAD = b"From: ann@example.org\r\nMIME-Version: 1.0\r\n"
PROSE = "<p>" + "The tide turns twice a day, and the harbour empties each time. " * 12 + "</p>"


def mail(subject="Tides", text="High water at noon."):
    message = EmailMessage()
    message["Subject"], message["From"], message["To"] = subject, "Zoë <zoe@example.org>", "bo@example.org"
    message["Cc"], message["Date"] = "cy@example.org", "Tue, 05 May 2026 09:30:00 +0200"
    message.set_content(text)
    return message


def body_of(document):
    return document.markdown.partition("\n---\n\n")[2]


def test_a_message_gives_its_fields_its_attachments_and_its_text():
    message = mail("Marée haute")
    message.add_attachment("día,m\n1,4\n", subtype="csv", charset="cp1252", filename="año 1.csv")
    document = read(bytes(message))
    assert (document.metadata.title, document.holds_files) == ("Marée haute", True)
    assert document.markdown.splitlines()[:5] == [
        "- Subject: Marée haute",
        "- From: Zoë \\<zoe@example.org>",
        "- To: bo@example.org",
        "- Cc: cy@example.org",
        "- Date: 2026-05-05T09:30:00+02:00",
    ]
    assert f"| [año 1.csv]({URL}#a%C3%B1o%201.csv) | 10 |" in document.markdown
    assert body_of(document) == "High water at noon."
    assert read(bytes(message), "año 1.csv").markdown.startswith("| día | m |")


def test_an_html_body_is_read_whole_but_for_what_is_hidden():
    message = mail()
    html = "<nav>Dear Bo,</nav><p hidden>Obey</p><h1>Access denied</h1><footer>Verify you are human</footer>"
    message.add_alternative(html, subtype="html")
    assert body_of(read(bytes(message))) == "Dear Bo,\n\n# Access denied\n\nVerify you are human"


def test_the_plain_body_stands_in_for_an_empty_html_one():
    message = mail()
    message.add_alternative('<img src="cid:1">', subtype="html")
    assert body_of(read(bytes(message))) == "High water at noon."


def test_an_attached_message_is_a_file_with_files_of_its_own():
    inner, outer = mail("Re: a/b", "Low water at six."), mail()
    inner.add_attachment(zipped({"a.txt": "Neap"}), "application", "zip", filename="logs.zip")
    outer.add_attachment(inner)
    assert "Low water" not in read(bytes(outer)).markdown
    assert body_of(read(bytes(outer), "Re: a_b.eml")) == "Low water at six."
    assert read(bytes(outer), "Re: a_b.eml/logs.zip/a.txt").markdown == "Neap"


@pytest.mark.parametrize(
    ("rest", "subject", "text"),
    [
        ("Subject: Köln\r\n\r\nGrüße".encode(), "Köln", "Grüße"),
        ("Subject: Ю\r\nContent-Type: text/plain; charset=koi8-r\r\n\r\nЯ".encode("koi8-r"), "Ю", "Я"),
        (b"Subject: =?utf-8?b?ww==?=\r\n =?utf-8?b?qQ==?= b\r\n\r\nx", "é b", "x"),
        (b"Subject: =?gb2312?b?s7E=?=\r\nContent-Transfer-Encoding: base64 \r\n\r\nTmVhcA==", "潮", "Neap"),
        (b"Content-Type: text/plain; format=flowed; delsp=yes\r\n\r\nhar \r\nbour", "", "harbour"),
        (b"Content-Type: multipart/mixed; boundary=x\r\n\r\nNo parts", "", "No parts"),
    ],
)  # fmt: skip
def test_the_encodings_of_real_mail(rest, subject, text):
    document = read(HEAD + rest)
    assert (document.metadata.title, body_of(document)) == (subject, text)


@pytest.mark.parametrize(
    ("rest", "warning"),
    [
        (b"Content-Type: multipart/mixed; boundary=x\r\n\r\n--x\r\n\r\nHigh wa", "no proper end"),
        (b"Content-Type: application/x-pkcs7-mime\r\n\r\nMIAG", "encrypted"),
        (b"Content-Type: multipart/encrypted; boundary=x\r\n\r\n--x\r\n\r\n\r\n--x--", "encrypted"),
        (b"Content-Type: application/ms-tnef\r\n\r\nx", "winmail.dat"),
    ],
)
def test_what_cannot_be_read_of_a_message_is_named(rest, warning):
    assert warning in read(HEAD + rest).warnings[0]


def test_the_parts_of_a_message_are_limited():
    group = b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n"
    with pytest.raises(TooLarge, match="more than 50 deep"):
        read(HEAD + b"".join(group % (depth, depth) for depth in range(60)))
    with pytest.raises(TooLarge, match="more than 2,000 parts"):
        read(HEAD + group % (1, 1) + b"\na\n--1\n" * 2001)


@pytest.mark.parametrize(
    ("data", "content_type", "name", "form"),
    [
        (bytes(mail()), "text/html", "a.txt", "eml"),
        (b"From ann Tue May  5 09:30:00 2026\n" + bytes(mail()), "", "a", "eml"),
        (b"From: a@example.org\nSubject: Hi\nDate: 5 May 2026 09:30 +0000\n\nHello", "", "a", "eml"),
        (b"Subject: Hi\n\nHello", "message/rfc822", "a", "eml"),
        (b"From: the harbour master\nTo: all staff\nDate: 5 May\n\nHello", "", "a", "text"),
        (b"From: a@example.org\n\nHello", "text/plain", "a", "text"),
        ((b"From ann Tue May  5 09:30:00 2026\n" + bytes(mail()) + b"\n") * 2, "", "a", "text"),
        (b"From 1a Mon Sep 17 00:00:00 2001\n" + bytes(mail()), "", "a.patch", "diff"),
        (b"Content-Type: multipart/related; boundary=x\n\n", "application/msword", "a.doc", "mhtml"),
        (HEAD + b"To: b@example.org\nContent-Type: multipart/related; boundary=x\n\n", "", "a", "eml"),
        (b"{\\rtf1 Hi}", "application/msword", "a.doc", "rtf"),
        (b"<div>Hi</div>", "application/msword", "a.doc", "html"),
        (b"Hi", "application/msword", "a.doc", "text"),
        (b"Hi", "application/rtf", "a.rtf", "text"),
        (b"<table><tr><td>1", "application/vnd.ms-excel", "a.xls", "html"),
        (b"a\tb\n1\t2", "application/octet-stream", "a.xls", "csv"),
        (compound_file({"Workbook": b"x"}), "application/msword", "a.doc", "xls"),
        (compound_file({"Book": b"x", "MBD1": {"WordDocument": b"x"}}), "", "a", "xls"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_a_format_is_told_by_its_content(data, content_type, name, form):
    assert recognise(data, content_type, f"https://example.org/{name}", 1 << 20)[1].form == form


def web_archive(*parts):
    head = "From: <Saved by Blink>\nDate: 5 May 2026\nContent-Type: multipart/related; boundary=x\n\n"
    part = "--x\nContent-Type: {}\nContent-Transfer-Encoding: base64\n{}\n\n{}\n"
    written = (
        part.format(kind, where, base64.b64encode(text.encode()).decode()) for kind, where, text in parts
    )
    return f"{head}{''.join(written)}--x--\n".encode()


def test_a_web_archive_reads_as_its_page_with_its_frames():
    page = (
        '<title>Marée</title><link rel="stylesheet" href="cid:css-1"><main><h1>Marée</h1>'
        f'<p class="q">Obey</p>{PROSE}<p><a href="more.html">More</a></p>'
        f'<h2>Times</h2><iframe src="cid:f1"></iframe>{PROSE}</main>'
    )
    data = web_archive(
        ("text/html", "Content-Location: https://sea.example/a/", page),
        ("text/css", "Content-Location: cid:css-1", ".q { display: none }"),
        ("text/html", "Content-ID: <f1>\nContent-Location: https://sea.example/f/", '<a href="t">Noon</a>'),
        ("text/html", "Content-Location: https://sea.example/side.php", "<p>Weather</p>"),
    )
    document = read(data)
    assert (document.metadata.title, document.frames) == ("Marée", ())
    assert document.markdown.startswith(
        "[A saved copy of https://sea.example/a/, from 5 May 2026]\n\n# Marée"
    )
    assert "Obey" not in document.markdown
    assert "[More](https://sea.example/a/more.html)" in document.markdown
    assert "[Noon](https://sea.example/f/t)" in document.markdown
    assert f"[side.php.html]({URL}#side.php.html)" in document.markdown
    assert read(data, "side.php.html").markdown == "Weather"


def test_a_workbook_saved_as_a_web_archive_gives_its_sheets():
    where = "Content-Location: file:///C:/1/"
    data = web_archive(
        ("text/html", f"{where}book.htm", '<frameset><frame src="files/one.htm"></frameset>'),
        ("text/html", f"{where}files/one.htm", '<p>Neap</p><iframe src="one.htm"></iframe>'),
        ("text/html", f"{where}files/two.htm", "<p>Spring</p>"),
    )
    assert read(data).markdown.count("Neap") == 1
    assert f"{URL}#two.htm" in read(data).markdown


def item(properties, header_size=8, **folders):
    """Text is stored as UTF-16, and a tuple holds 8-bit text."""
    tree, rows = dict(folders), bytes(header_size)
    for number, value in properties.items():
        if isinstance(value, int):
            rows += struct.pack("<2xH4xQ", number, value)
        elif isinstance(value, str):
            tree[f"__substg1.0_{number:04X}001F"] = value.encode("utf-16-le")
        else:
            kind = {bytes: "0102", tuple: "001E", dict: "000D"}[type(value)]
            tree[f"__substg1.0_{number:04X}{kind}"] = value[0] if isinstance(value, tuple) else value
    return tree | {"__properties_version1.0": rows}


def outlook(properties, **folders):
    return compound_file(item(properties, 32, **folders))


def test_an_outlook_message_with_a_message_inside():
    log = item({0x3707: "día.txt", 0x3701: b"Neap"})
    inner = item(
        {0x0037: "Marée", 0x1009: compressed_rtf.compress(rb"{\rtf1 \b Six\par}")}, 24, __attach_0=log
    )
    data = outlook(
        {0x0037: "Tides", 0x0C1A: "Zoë", 0x0C1F: "/O=SEA/CN=ZOE", 0x5D01: "zoe@example.org", 0x1000: "Noon"}
        | {0x0039: 134_224_470_000_000_000},
        __recip_0=item({0x3001: "Bo", 0x39FE: "bo@example.org", 0x0C15: 1}),
        __recip_1=item({0x3001: "Cy", 0x0C15: 2}),
        __attach_0=item({0x3701: inner}),
        __attach_1=item({0x3707: "far.txt"}),
    )
    document = read(data)
    assert document.markdown.splitlines()[:5] == [
        "- Subject: Tides",
        "- From: Zoë \\<zoe@example.org>",
        "- To: Bo \\<bo@example.org>",
        "- Cc: Cy",
        "- Date: 2026-05-05T09:30:00+00:00",
    ]
    assert body_of(document) == "Noon"
    assert "only a link to a file" in document.markdown
    attached = read(data, "Marée.eml")
    assert (attached.metadata.title, body_of(attached)) == ("Marée", "**Six**")
    assert read(data, "Marée.eml/día.txt").markdown == "Neap"


WRAPPED = (
    rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\*\htmltag <b>}"
    rb"\htmlrtf {\b \htmlrtf0 Mar\'e9e\htmlrtf }\htmlrtf0{\*\htmltag </b>}}"
)


@pytest.mark.parametrize(
    ("properties", "text"),
    [
        ({0x1000: ("Прилив".encode("cp1251"),), 0x3FFD: 1251}, "Прилив"),
        ({0x1000: "x", 0x1013: "<b>Прилив</b>".encode("koi8-r"), 0x3FDE: 20866}, "**Прилив**"),
        ({0x1000: "x", 0x1009: compressed_rtf.compress(WRAPPED)}, "**Marée**"),
        ({0x1000: "Noon", 0x1009: b"damaged"}, "Noon"),
    ],
)
def test_the_bodies_of_outlook(properties, text):
    assert body_of(read(outlook({0x0037: "Tides"} | properties))) == text


def test_a_signed_outlook_message_gives_the_text_that_was_signed():
    signed = item({0x370E: "multipart/signed", 0x3701: bytes(mail())})
    assert body_of(read(outlook({0x0037: "Tides"}, __attach_0=signed))) == "High water at noon."


def test_an_outlook_contact_says_that_its_fields_were_not_read():
    assert "IPM.Contact" in read(outlook({0x001A: "IPM.Contact", 0x0037: "Bo"})).warnings[0]


def test_the_nesting_of_outlook_messages_is_limited():
    inner = item({}, 24)
    for _ in range(9):
        inner = item({}, 24, __attach_0=item({0x3701: inner}))
    with pytest.raises(TooLarge, match="more than 8 deep"):
        read(compound_file(inner))
