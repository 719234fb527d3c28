"""Rich Text Format. The converter keeps hidden and deleted text, and lacks raised text and symbols.

Word processors give each run of text a group of its own, so a pattern can correct those runs first.
"""

import re
from functools import partial

from trotline.extract.document import Body, Document, Metadata, Options
from trotline.extract.office.conversion import LOWERED, RAISED, bounded_nesting, of_old_format, written
from trotline.extract.symbol_fonts import symbol_table

_RUN = re.compile(rb"(?<!\\)\{((?:\\(?!u-?\d)[a-z]++-?\d*+ ?|[\r\n])++)((?:[^{}\\]|\\.)*+)\}", re.S)
_UNSEEN = re.compile(rb"\\(?:deleted|v)1?(?![a-z\d])")
_SHIFTED = re.compile(rb"\\(?:(super|up[1-9]\d*)|sub|dn[1-9]\d*)(?![a-z\d]) ?")
_MORE_THAN_TEXT = re.compile(rb"\\(?:cell|row|plain|pard|v0|deleted0|nosupersub|chftn)(?![a-z])")
_FONT = re.compile(
    rb"\\f(\d{1,9})\\f[a-z](?:[^;{}]|\{[^{}]*\}){0,200}?(?<=[ }])((?:Symbol|Wingdings|Webdings)[ \d]*)[;{]"
)
_FONT_USED = re.compile(rb"\\f(\d+)")
_CODE = re.compile(rb"\\u(-?\d{1,5}) ?(?:\\'[0-9a-f]{2}|\?)?|\\'([0-9a-f]{2})|[^\\\r\n]")
_STYLES = re.compile(rb"\{\\stylesheet.*?;\s*\}\s*\}|\{\\(?:\*\\)?(?:xe|tc)\b[^}]*", re.S)
_FAULTS = {
    _UNSEEN.pattern: "hidden or deleted text is given as if it stood",
    rb"\\(?:super|sub)(?![a-z\d])(?![^{}]*\\chftn)(?:\\[a-z]++-?\d*+)* [^\\{}]": (
        "some raised and lowered text reads as plain (10³ as 103)"
    ),
    rb"\\objemb\b|[ {]EQ \\\\": "equations and embedded objects are missing",
    rb"\\fftype[12]": "a form's ticks and choices are missing",
    rb"\\listtext[^}]{0,300}(?:\\u(?:-384[23]|6169[34]|974[56])|\\'f[de])": (
        "bullets that are ticked boxes read as plain ones"
    ),
    rb"[ {]SYMBOL \d": "some symbols are missing",
    rb"\\annotation\b": "comments are missing",
    rb"\{\\(?:header|footer)[lrf]?\b": "headers and footers are missing",
}


@bounded_nesting()
def read_rtf(body: Body, options: Options) -> Document:
    fonts = {
        number: table for number, name in _FONT.findall(body.data) if (table := symbol_table(name.decode()))
    }
    data = _RUN.sub(partial(_corrected, fonts), body.data[body.data.find(b"{") :])
    # OpenOffice writes this sign before a style, and the converter would skip the run.
    data = re.sub(rb"(?<![{\r\n])\\\*(?=\\cs\d)", b"", data)
    text = _STYLES.sub(b"", data)
    faults = [fault for sign, fault in _FAULTS.items() if re.search(sign, text)]
    faults += ["the file has no proper end, so some of it may be missing"] * (b"}" not in data[-20:])
    return of_old_format(written(data, "rtf"), faults, Metadata(), body, options)


def _corrected(symbol_fonts: dict[bytes, dict[int, str]], run: re.Match[bytes]) -> bytes:
    controls, words = run.groups()
    table = symbol_fonts.get(next(reversed(_FONT_USED.findall(controls)), b""))
    if table and not words.endswith(b";") and not _CODE.sub(b"", words).strip():
        words = _escaped("".join(map(_code_of, _CODE.finditer(words))).translate(table))
    found = _UNSEEN.search(controls) or _SHIFTED.search(controls)
    if not found or _MORE_THAN_TEXT.search(run[0], found.end() + 1):
        return b"{" + controls + words + b"}"
    if found.re is _UNSEEN:
        return b"{}"
    before, after = map(_escaped, (RAISED if found[1] else LOWERED).split("{}"))
    return b"{" + _SHIFTED.sub(b"", controls) + before + words + after + b"}"


def _code_of(code: re.Match[bytes]) -> str:
    return chr(int(code[1]) & 0xFFFF if code[1] else int(code[2], 16) if code[2] else code[0][0])


def _escaped(signs: str) -> bytes:
    units = memoryview(signs.encode("utf-16", "replace")[2:]).cast("h")
    return b"{\\uc0" + b"".join(b"\\u%d" % unit for unit in units) + b"}"
