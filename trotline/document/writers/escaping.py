"""Keeps words from being read as Markdown, or as our header, with as few backslashes as will do."""

import re
from urllib.parse import quote

HEADER_LABELS = (
    "Title", "URL Source", "Published Time", "Cached", "Matches", "Next Page", "Warning", "Next Cursor",
    "Browser", "Markdown Content",
)  # fmt: skip
HEADER_LINE = re.compile(rf"^({'|'.join(HEADER_LABELS)}):", re.M)
_REF = r"\[(?=\s*e\d+\s)"
"""A control begins so in the text that `browse` gives."""
SUSPECT = re.compile(r"[\\`*_\[\]<&~]")
_INLINE = re.compile(
    r"\\(?=[!-/:-@\[-`{-~]|\s*$|\n)|`|\*(?:(?<!\s\*)|(?!\s))|<(?=[a-zA-Z/!?]|[^\s<>@]{1,64}@|$)"
    r"|&(?=#?\w{1,32};)|~(?=~)|\](?=\()|\[(?=\^)|" + _REF
)
_UNDERSCORES = re.compile(r"_+")
_LINE_START = re.compile(r"#{1,6}(?:\s|$)|>|[-+*](?:\s|$)|[-=_*:| \t]+$|\[[^\]]+\]:|\[Page \d+\]$|\|")
_NUMBERED = re.compile(r"\d{1,9}(?=[.)](?:\s|$))")
_BACKTICKS = re.compile(r"`+")
_UNSAFE_IN_ADDRESS = re.compile(r"[\s<>\\|]")


def escape(words: str) -> str:
    if not SUSPECT.search(words):
        return words
    words = _INLINE.sub(r"\\\g<0>", words)
    return _UNDERSCORES.sub(_underscores, words) if "_" in words else words


def without_refs(words: str) -> str:
    """This is for words that are otherwise written as they are."""
    return re.sub(_REF, r"\\[", words) if "[" in words else words


def _underscores(match: re.Match[str]) -> str:
    """Emphasis opens only at the start of a word, so `snake_case` and `trailing_` are left alone."""
    before, after = (
        match.string[match.start() - 1 : match.start()],
        match.string[match.end() : match.end() + 1],
    )
    return match[0] if before.isalnum() or after.isspace() else r"\_" * len(match[0])


def escape_line_start(line: str) -> str:
    line = line.strip()
    if line[:1].isalpha():
        return HEADER_LINE.sub(r"\1\\:", line) if line.startswith(HEADER_LABELS) else line
    if number := _NUMBERED.match(line):
        return f"{number[0]}\\{line[number.end() :]}"
    return f"\\{line}" if _LINE_START.match(line) else line


def has_paired_brackets(words: str) -> bool:
    depth = 0
    for bracket in re.findall(r"[\[\]]", words):
        if (depth := depth + (1 if bracket == "[" else -1)) < 0:
            return False
    return not depth


def destination(address: str) -> str:
    if ")" in address or "(" in address:
        inner = address.partition("(")[2]
        if not address.count("(") == address.count(")") == inner.count(")") == 1:
            address = address.replace("(", "%28").replace(")", "%29")
    return _UNSAFE_IN_ADDRESS.sub(lambda match: quote(match[0]), address)


def backticks_around(code: str, at_least: int) -> str:
    return "`" * max(at_least, max(map(len, _BACKTICKS.findall(code)), default=0) + 1)


def code_span(code: str) -> str:
    ticks = backticks_around(code, 1)
    padding = (
        " " if code[0] == "`" or code[-1] == "`" or (code[0] == code[-1] == " " and code.strip()) else ""
    )
    return f"{ticks}{padding}{code}{padding}{ticks}"


def fenced(code: str, language: str) -> str:
    fence = backticks_around(code, 3)
    return f"{fence}{language}\n{code}\n{fence}"
