"""Word and PowerPoint 97 to 2003, as the converter reads them.

Little in these files can be corrected first without parsing them. So we look for the signs of what the
converter gets wrong, and name each in a warning. The signs are those of [MS-DOC] and [MS-PPT].
"""

import re
import struct

from trotline.extract.document import Body, Document, Options
from trotline.extract.office.compound import CompoundFile, reading_records
from trotline.extract.office.conversion import bounded_nesting, of_old_format, written
from trotline.extract.office.package import damaged, locked, too_old

_WORD_97, _ENCRYPTED_TEXT, _ENCRYPTED_SLIDES = 0xA5EC, 0x0100, b"\xdf\xc4\xd1\xf3"
_STRUCK = b"\x37\x08"
_UNSEEN = re.compile(rb"\x3c\x08(?=[\x01\x81])|\x00\x08(?=[\x01\x81].{0,60}?(?:\x63\x48|\x64\x68))", re.S)
"""These codes format text as hidden, and as deleted by someone at some time."""
_TEXT_FAULTS = {
    rb"\x48\x2a[\x01\x02]": "raised and lowered text reads as plain (10³ as 103)",
    rb"\x4f\x4a\x01\x00": "letters in the font Symbol read as Latin ones (μg as mg)",
    rb"\x09\x6a..[\x20-\xff]\xf0|\x13[\0 ]*S\0?Y\0?M\0?B\0?O\0?L": "some symbols are missing or wrong",
    rb"\x13[\0 ]*E\0?(?:M\0?B\0?E\0?D|Q)\0? ": "equations and embedded objects are missing",
    rb"F\0?O\0?R\0?M\0?(?:C\0?H\0?E\0?C\0?K|D\0?R\0?O\0?P)": "a form's ticks and choices are missing",
}
_STYLE_FAULTS = {
    _UNSEEN.pattern: "text that a style hides may be given",
    rb"\x01\0(?:[\x52\xfd\xfe]\xf0|[\x11\x12]\x26)": "bullets that are ticked boxes read as plain ones",
}
_STORIES = {2: "any headers and footers", 4: "comments", 6: "text boxes"}
"""The file's header counts the characters of each, at these places in a list."""
_EMPTY_MARGINS = 14
"""Word counts the lines that it draws above notes among the headers, as so many characters."""
_SLIDE_FAULTS = {
    rb"\xf9\x03\x10\0\0\0.{10}[\x04-\x07\x14-\x17\x44-\x47\x54-\x57]": "hidden slides are given too",
    rb"\xc1\x0b\x04\0\0\0": "charts and embedded objects are missing",
    rb"\xf3\x0f\x10\0\0\0": "the addresses of links are missing",
    rb"\xe0\x2e..\0\0..\xba\x0f": "comments are missing",
    rb"": "slides are not numbered, pictures are not marked, tables lose their rows, and 10³ reads as 103",
}


@bounded_nesting()
def read_doc(body: Body, options: Options) -> Document:
    file = CompoundFile(body.data)
    main = file.read("worddocument")
    with reading_records():
        magic, flags, *counts = struct.unpack_from("<H8xH64x8I", main)
    if flags & _ENCRYPTED_TEXT:
        raise locked()
    if magic != _WORD_97:
        raise too_old("Word 95", "DOCX") if magic >> 8 in (0xA5, 0xA6) else damaged()
    counts[2] = max(counts[2] - _EMPTY_MARGINS, 0)
    faults = _found(_TEXT_FAULTS, main) + [
        f"{name} are missing" for at, name in _STORIES.items() if counts[at]
    ]
    faults += _found(_STYLE_FAULTS, file.read("0table") + file.read("1table"))
    # The converter knows struck text, but neither hidden nor deleted text, so these are made struck.
    data = _UNSEEN.sub(_as_struck, body.data)
    html = written(data, "doc")
    if data != body.data and "<s>" in html:
        if "<s>" in written(body.data, "doc"):
            faults.insert(0, "hidden and deleted text is given as struck out")
        else:
            html = re.sub("(?s)<s>.*?</s>", "", html)
    return of_old_format(html, faults, file.metadata(), body, options)


def _as_struck(code: re.Match[bytes]) -> bytes:
    """The same bytes may begin an offset, which is aligned and ends in a zero."""
    is_offset = code.start() % 4 == 0 and code.string[code.end() : code.end() + 2] == b"\1\0"
    return code[0] if is_offset else _STRUCK


@bounded_nesting()
def read_ppt(body: Body, options: Options) -> Document:
    file = CompoundFile(body.data)
    if file.read("current user")[12:16] == _ENCRYPTED_SLIDES:
        raise locked()
    # A star stands for the number of a slide, or of a page of notes.
    html = (
        written(body.data, "ppt")
        .replace("<p>*</p>", "")
        .replace("<blockquote>Speaker notes:</blockquote>", "")
    )
    faults = _found(_SLIDE_FAULTS, file.read("powerpoint document"))
    return of_old_format(html, faults, file.metadata(), body, options)


def _found(faults: dict[bytes, str], stream: bytes) -> list[str]:
    return [fault for sign, fault in faults.items() if re.search(sign, stream, re.S)]
