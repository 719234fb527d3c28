"""Word 97 to 2003. The text is first made into what Word shows with every change accepted."""

import re
import struct
from html import escape

from trotline.extract.document import Body, Document, Options
from trotline.extract.office.compound import CompoundFile, paired, reading_records
from trotline.extract.office.conversion import (
    Writer,
    appendix,
    bounded_nesting,
    document_of,
    parsed,
    unread_warnings,
)
from trotline.extract.office.doc_text import DocText
from trotline.extract.symbol_fonts import symbol_table

_DELETED, _HIDDEN, _POSITION, _FONT, _SYMBOL, _DATA = 0x0800, 0x083C, 0x2A48, 0x4A4F, 0x6A09, 0x6A03
_STYLES, _COMMENT_MARKS, _COMMENT_TEXTS, _FONTS, _COMMENTERS = 0xA2, 0xBA, 0xC2, 0x112, 0x1BA
_ON = (b"\x01", b"\x81")
_TAGS = {b"\x01": "sup", b"\x02": "sub"}
_NOTHING = "\x1f"
"""The converter drops this optional hyphen."""
_STRUCTURE = "\x07\x13\x14\x15"
"""These end a cell, and begin, divide and end a field."""
_CHECK_BOX = re.compile("\x13 ?FORMCHECKBOX ?(\x01)\x14?\x15")
_SYMBOL_FIELD = re.compile('\x13 ?SYMBOL (\\d{1,3}) \\\\f "([^"]{1,50})"[^\x13-\x15]*\x14?\x15')
_ARGUMENT = r"([^()\x13-\x15]*)\)"
_RUBY = re.compile(rf"\x13 ?EQ [^\x13-\x15]{{,200}}\\s\\up ?\d+\({_ARGUMENT}[,;]{_ARGUMENT} ?\x14?\x15")
_DRAWINGS = re.compile("\x08+")
_SEAM = re.compile(r"</(su[bp])><\1>")
_OBJECT, _CHOICE = re.compile("\x13 ?(?:EMBED|EQ) "), re.compile("\x13 ?FORMDROPDOWN")


@bounded_nesting()
def read_doc(body: Body, options: Options) -> Document:
    file = CompoundFile(body.data)
    with reading_records():
        text = DocText(file)
        view = _View(text)
        streams = [text.repacked(view.shown, story) for story in ("body", "boxes") if view.has_text(story)]
        comments = _comments(text, view)
    html, *boxes = (view.restored(Writer(parsed(stream, "doc")).html()) for stream in streams)
    html += "".join(f"<h2>Text boxes</h2>{each}" for each in boxes) + appendix("Comments", comments)
    margins = (line for story in ("margins", "margin boxes") for line in view.lines(*text.stories[story]))
    html += appendix(
        "Headers and footers", [each for each in dict.fromkeys(margins) if any(map(str.isalpha, each))]
    )
    warnings = unread_warnings(
        has_objects=bool(_OBJECT.search(view.shown)), has_choices=bool(_CHOICE.search(view.shown))
    )
    if text.is_fast_saved or re.search(rb"\x3c\x08[\x01\x81]", text.table(_STYLES)):
        warnings.append(
            "The file may hide or delete text in a way that could not be checked, so some text here may not "
            "show in Word. Try a copy as DOCX or PDF to be sure."
        )
    return document_of(html, file.metadata(), warnings, body, options)


class _View:
    """Positions must not shift, so one private character stands for each that needs more than one."""

    def __init__(self, text: DocText) -> None:
        self._text = text
        self._shown = list(text.characters)
        self._is_code = _field_codes(text.characters)
        self._free = sorted(set(map(chr, range(0xE000, 0xF000))) - set(text.characters))
        self._carriers: dict[tuple[str, str], str] = {}
        self._fonts = _symbol_fonts(text.table(_FONTS))
        self._boxes = {box.start(1): box for box in _CHECK_BOX.finditer(text.characters)}
        for field in _SYMBOL_FIELD.finditer(text.characters):
            self._replace(field, (symbol_table(field[2]) or {}).get(int(field[1]), chr(int(field[1]))))
        for field in _RUBY.finditer(text.characters):
            self._replace(field, f"{field[2]}({field[1]})")
        for anchors in _DRAWINGS.finditer(text.characters, *text.stories["body"]):
            self._replace(anchors, " (Drawing) ")
        for start, end, form in text.runs():
            self._apply(start, end, form)
        self.shown = "".join(self._shown)

    def has_text(self, story: str) -> bool:
        return story == "body" or any(self.lines(*self._text.stories[story]))

    def lines(self, start: int, end: int) -> list[str]:
        words = "".join(each for at, each in enumerate(self.shown[start:end], start) if not self._is_code[at])
        words = words.translate({ord(carrier): sign for (sign, _), carrier in self._carriers.items()})
        words = paired(words).replace("\x1e", "-")
        words = re.sub("[\x00-\x06\x08\x0e-\x1f]", "", words).replace("\x07", " ")
        return [" ".join(line.split()) for line in words.split("\r")]

    def restored(self, html: str) -> str:
        markup = {
            ord(carrier): f"<{tag}>{escape(sign)}</{tag}>" if tag else escape(sign)
            for (sign, tag), carrier in self._carriers.items()
        }
        return _SEAM.sub("", html.translate(markup)) if markup else html

    def _apply(self, start: int, end: int, form: dict[int, bytes]) -> None:
        is_deleted, tag = form.get(_DELETED) in _ON, _TAGS.get(form.get(_POSITION, b""), "")
        symbols = self._fonts.get(form.get(_FONT, b""))
        if is_deleted or form.get(_HIDDEN) in _ON:
            # A hidden end of a paragraph is how Word runs a heading into its text.
            kept = _STRUCTURE if is_deleted else f"{_STRUCTURE}\r"
            self._shown[start:end] = [each if each in kept else _NOTHING for each in self._shown[start:end]]
        elif start in self._boxes and _DATA in form:
            is_ticked = _is_ticked(self._text.data, int.from_bytes(form[_DATA], "little"))
            self._replace(self._boxes[start], "☒" if is_ticked else "☐")
        elif tag or symbols or _SYMBOL in form:
            for at in range(start, end):
                if (sign := self._shown[at]) < " " or self._is_code[at] or "\ud800" <= sign < "\uf000":
                    continue
                if symbol := form.get(_SYMBOL):
                    sign = chr(int.from_bytes(symbol[2:], "little")).translate(
                        self._fonts.get(symbol[:2], {})
                    )
                elif symbols:
                    sign = sign.translate(symbols)
                self._shown[at] = self._carrier(sign, tag)

    def _replace(self, found: re.Match[str], words: str) -> None:
        start, end = found.span()
        is_fitting = len(words) <= end - start and max(words) <= "\uffff"
        self._shown[start:end] = (words if is_fitting else self._carrier(words, "")).ljust(
            end - start, _NOTHING
        )
        self._is_code[start:end] = bytes(end - start)

    def _carrier(self, sign: str, tag: str) -> str:
        if not tag and len(sign) == 1 and sign <= "\uffff":
            return sign
        if (sign, tag) not in self._carriers and self._free:
            self._carriers[sign, tag] = self._free.pop()
        return self._carriers.get((sign, tag), "\ufffd")


def _field_codes(characters: str) -> bytearray:
    """Marks the positions that hold a field's instructions, and not its result."""
    marks, starts = bytearray(len(characters)), list[int | None]()
    for mark in re.finditer("[\x13-\x15]", characters):
        if mark[0] == "\x13":
            starts.append(mark.start())
        elif starts:
            if (start := starts.pop()) is not None:
                marks[start : mark.start()] = b"\1" * (mark.start() - start)
            if mark[0] == "\x14":
                starts.append(None)
    return marks


def _symbol_fonts(table: bytes) -> dict[bytes, dict[int, str]]:
    """By the number that a run's format has for the font."""
    fonts, at, number = {}, 4, 0
    while at < len(table) and number <= 0xFFFF:
        name = table[at + 40 : at + 1 + table[at]].decode("utf-16-le", "replace").partition("\0")[0]
        if symbols := symbol_table(name):
            fonts[number.to_bytes(2, "little")] = symbols
        at, number = at + 1 + table[at], number + 1
    return fonts


def _is_ticked(data: bytes, offset: int) -> bool:
    """The state is in the field's FFData, where 25 stands for the default that follows its name."""
    bits, name_length = struct.unpack_from("<H4xH", data, offset + 72)
    state = bits >> 2 & 31
    return bool(data[offset + 82 + 2 * name_length] if state == 25 else state)


def _comments(text: DocText, view: _View) -> list[str]:
    names, authors = text.table(_COMMENTERS), []
    while names:
        end = 2 + 2 * int.from_bytes(names[:2], "little")
        authors.append(names[2:end].decode("utf-16-le", "replace"))
        names = names[end:]
    marks, first, comments = text.table(_COMMENT_MARKS), text.stories["comments"][0], []
    count, bounds = (len(marks) - 4) // 34, text.table(_COMMENT_TEXTS)
    for number in range(min(count, len(bounds) // 4 - 1)):
        start, end = struct.unpack_from("<II", bounds, 4 * number)
        author = struct.unpack_from("<H", marks, 4 * count + 24 + 30 * number)[0]
        if words := " ".join(filter(None, view.lines(first + start, first + end))):
            comments.append(f"{authors[author] if author < len(authors) else 'Unnamed'}: {words}")
    return comments
