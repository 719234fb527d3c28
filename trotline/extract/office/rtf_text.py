"""Makes RTF into what Word shows with every change accepted, before the converter reads it.

The converter keeps hidden and deleted text, and lacks symbol fonts, raised text and some code pages.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from trotline.extract.office.compound import codec_of, paired
from trotline.extract.office.conversion import LOWERED, RAISED
from trotline.extract.symbol_fonts import symbol_table
from trotline.failures import TooLarge

_SIGNS = {
    "~": "\xa0", "_": "-", "-": "", "emdash": "—", "endash": "–", "lquote": "‘", "rquote": "’",
    "ldblquote": "“", "rdblquote": "”", "bullet": "•", "tab": "\t", "emspace": " ", "enspace": " ",
}  # fmt: skip
_PIECE = re.compile(
    r"\\u(-?\d{1,9}) ?|((?:\\'[0-9a-fA-F]{2})++)"
    rf"|\\({'|'.join(filter(str.isalpha, _SIGNS))})(?![a-zA-Z0-9]) ?"
    r"|\\([\\{}~_-])|([^\\{}\r\n]+)|[\r\n]"
)
_TOKEN = re.compile(
    rf"(?P<text>(?:{re.sub(r'[(](?![?])', '(?:', _PIECE.pattern)})++)"
    r"|\\(?P<word>[a-zA-Z]+|.)(?:(?<=[a-zA-Z])(?P<number>-?\d{1,10})? ?)?|[{}\\]",
    re.S,
)
_FONT = re.compile(r"\\f(\d{1,9})((?:\\[a-z]+-?\d* ?|\s|\{\\\*[^{}]*\})*+)([^;{}]*)")
_SYMBOL_FIELD = re.compile(
    r'\{\\\*\\fldinst[^{}]{0,200}(?:\{[^{}]{0,200})?SYMBOL (\d{1,5}) \\\\f "([^"]{1,50})"[^{}]{0,50}\}+'
    r"\s*\{\\fldrslt(?:\\[a-z]+\d* ?)*(?=\})"
)
_CHARSETS = {
    77: 10000, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258,
    177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850,
}  # fmt: skip
_CODE_PAGES = {"mac": 10000, "pc": 437, "pca": 850}
_CONVERTER_CODE_PAGES = frozenset([874, 932, 936, 949, 950, *range(1250, 1259)])
_POSITIONS = {"super": RAISED, "sub": LOWERED, "nosupersub": ""}
_BREAKS = frozenset(["par", "line", "\n", "\r", "cell"])
_ASIDE = {
    **{f"{edge}{side}": "margin" for edge in ("header", "footer") for side in ("", "l", "r", "f")},
    **{name: name for name in ("annotation", "atnauthor", "title", "author")},
}
"""The converter skips these groups, so their words are gathered here."""
_NOT_TEXT = frozenset(
    """fonttbl colortbl stylesheet info pict object listtable listoverridetable revtbl fldinst sp nonshppict
    shprslt listtext pntext mmath *""".split()  # noqa: SIM905
)
_TEXT_AGAIN = frozenset(["shptxt", "result", "footnote", "htmltag", "ud"])
_DEEPEST = 1000


class _State(NamedTuple):
    font: int | None = None
    fallback: int = 1
    """So many characters follow each Unicode one, for older programs."""
    position: str = ""
    hiding: frozenset[str] = frozenset()
    is_text: bool = True
    aside: list[str] | None = None


class Corrected:
    def __init__(self, data: bytes) -> None:
        self.asides: defaultdict[str, list[list[str]]] = defaultdict(list)
        self.words: list[str] = []
        """These are the visible words of the body, with its breaks."""
        self._source = _SYMBOL_FIELD.sub(_with_symbol, data[data.find(b"{") :].decode("latin-1"))
        self._code_page, self._default_font = 1252, 0
        self._fonts = _fonts(self._source)
        self._state, self._outer = _State(), list[_State]()
        self._box: dict[str, int] = {}
        self.data = "".join(self._tokens()).encode("latin-1")
        self.is_cut = bool(self._outer)

    def aside(self, name: str) -> list[str]:
        return [" ".join(paired("".join(pieces)).split()) for pieces in self.asides[name]]

    def _tokens(self) -> Iterator[str]:
        at = 0
        while token := _TOKEN.match(self._source, at):
            at, written, was_aside = token.end(), token[0], self._state.aside is not None
            if token["text"]:
                written = self._text(written)
            elif token["word"] == "bin":
                at += max(int(token["number"] or 0), 0)
                written = "{}" if self._state.is_text else " 00"  # Only a picture's presence matters.
            elif token["word"] == "*" and not self._source[at - 5 : at - 2].rstrip().endswith("{"):
                written = "{}"  # OpenOffice writes this before styles, and the converter would skip the text.
            elif token["word"]:
                written = self._control(token["word"], int(token["number"] or 1), written)
            elif written == "{":
                self._outer.append(self._state)
                if len(self._outer) > _DEEPEST:
                    raise TooLarge("the document nests its content too deeply", "Try another copy")
            elif written == "}" and self._outer:
                self._state = self._outer.pop()
            if not was_aside or token[0] in "{}":
                yield written

    def _control(self, word: str, number: int, written: str) -> str:
        state = self._state
        if word == "f":
            state = state._replace(font=number)
        elif word == "plain":
            state = state._replace(font=None, position="", hiding=state.hiding & {"htmlrtf"})
            written += f"\\f{self._default_font} "  # The converter would keep the last font.
        elif word in ("v", "deleted", "htmlrtf"):
            state = state._replace(hiding=state.hiding | {word} if number else state.hiding - {word})
        elif word in _POSITIONS:
            state = state._replace(position=_POSITIONS[word] if number else "")
        elif word == "uc":
            state = state._replace(fallback=number)
        elif word in _NOT_TEXT:
            state = state._replace(is_text=False)
        elif word in _ASIDE:
            self.asides[_ASIDE[word]].append(pieces := list[str]())
            state = state._replace(is_text=True, aside=pieces, position="", hiding=frozenset())
        elif word in _TEXT_AGAIN:
            state = state._replace(is_text=True, position="")
            state = state._replace(hiding=frozenset(), font=None) if word == "htmltag" else state
        elif word in _BREAKS and state.is_text:
            if not state.hiding:
                (self.words if state.aside is None else state.aside).append("\n")
            elif word != "cell" and ("deleted" in state.hiding or word == "line"):
                return "{}"
        elif word == "ansicpg" or word in _CODE_PAGES:
            self._code_page = _CODE_PAGES.get(word, number)
        elif word == "deff":
            self._default_font = number
            written += f"\\f{number} "
        elif word in ("fftype", "ffres", "ffdefres"):
            self._box[word] = number
        elif word == "fldrslt" and self._box:
            box, self._box = self._box, {}
            if box.get("fftype") == 1 and not state.hiding:
                is_ticked = box.get("ffdefres") if box.get("ffres", 25) == 25 else box["ffres"]
                return written + _escaped("☒" if is_ticked else "☐")
        self._state = state
        return written

    def _text(self, written: str) -> str:
        state = self._state
        if not state.is_text or not written.strip("\r\n"):
            return written
        if "htmlrtf" in state.hiding:
            return written
        if state.hiding:
            return "{}"
        code_page, symbols = self._fonts.get(
            self._default_font if state.font is None else state.font, (0, None)
        )
        words = _decoded(written, codec_of(code_page or self._code_page) or "cp1252", state.fallback, symbols)
        (self.words if state.aside is None else state.aside).append(words)
        if state.position:
            return _escaped(state.position.format(words))
        # The converter is slow on Unicode escapes, so it decodes what it can.
        is_known = not symbols and (code_page or self._code_page) in _CONVERTER_CODE_PAGES
        return written if is_known or words == written else _escaped(words)


def wrapped_html(data: bytes) -> str:
    """Outlook keeps an HTML body as RTF, whose words, outside its own additions, are the HTML."""
    return paired("".join(Corrected(data).words))


def _fonts(source: str) -> dict[int, tuple[int, dict[int, str] | None]]:
    """Each font's code page, or its symbols."""
    start = source.find("\\fonttbl")
    end = re.compile(r";\s*\}\s*\}|\}\s*\}\s*(?=\{\\(?!f))|\{\\(?:colortbl|stylesheet)|\\pard|$").search(
        source, start
    )
    fonts: dict[int, tuple[int, dict[int, str] | None]] = {}
    for number, controls, name in _FONT.findall(source, start, end.end()) if start > 0 and end else ():
        charset = re.search(r"\\fcharset(\d{1,3})", controls)
        code_page = _CHARSETS.get(int(charset[1]), 0) if charset else 0
        fonts.setdefault(int(number), (code_page, symbol_table(name)))
    return fonts


def _decoded(written: str, codec: str, fallback: int, symbols: dict[int, str] | None) -> str:
    if not symbols and written.isascii() and written.isprintable() and "\\" not in written:
        return written
    words, pending, skip = [], bytearray(), 0

    def flush() -> None:
        words.append(
            pending.decode("latin-1").translate(symbols) if symbols else pending.decode(codec, "replace")
        )
        pending.clear()

    for code, escapes, name, sign, plain in _PIECE.findall(written):
        if code:
            flush()
            unit, skip = int(code) & 0xFFFF, fallback
            words.append(symbols.get(unit, chr(unit)) if symbols and unit >= 0xF000 else chr(unit))
        elif (name or sign) in _SIGNS:
            flush()
            words.append("" if skip > 0 else _SIGNS[name or sign])
            skip -= 1
        else:
            data = bytes.fromhex(escapes.replace("\\'", "")) or (sign or plain).encode("latin-1")
            pending += data[max(skip, 0) :]
            skip -= len(data)
    flush()
    return "".join(words)


def _escaped(words: str) -> str:
    def escapes(run: re.Match[str]) -> str:
        return "".join(
            f"\\u{unit} " for unit in memoryview(run[0].encode("utf-16", "surrogatepass")[2:]).cast("h")
        )

    return "{\\uc0 " + re.sub(r"[^ -\[\]-z]+", escapes, words) + "}"


def _with_symbol(field: re.Match[str]) -> str:
    """Word stores such a field with no result."""
    code = int(field[1])
    return field[0] + _escaped((symbol_table(field[2]) or {}).get(code, chr(code & 0x7FFF)))
