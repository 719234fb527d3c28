"""Which names source code defines, told by the shape and the indentation of its lines. Pure."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trotline.document.blocks import Code
from trotline.sites.names import Claim, Name, parts_of

_LONGEST_LINE = 300
_DEEPEST = 8
_NO_PROGRAM = ("", "json", "xml", "jsonl", "yaml", "toml", "ini", "css", "diff", "tex")
_SCRIPTS = ("javascript", "typescript", "jsx", "tsx")
"""In these, `#` begins a private name and no comment."""
_NO_CODE = re.compile(
    r'""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z)|/\*(?<![^\s;,(){}]..).*?(?:\*/|\Z)|#[^\n]*|//[^\n]*'
    r'|"(?:[^"\\\n]|\\.)*+"?|\'(?:[^\'\\\n]|\\[^\n]){0,80}+\'(?!\w)|`(?<![^\s=(,\w].)[^`]*+`(?!\w)',
    re.S,
)
_NAME = r"(?P<name>[^\W\d][\w$]*+(?:(?:\.|::?)~?[^\W\d]\w*+)*+)"
_MODIFIERS = (
    r"(?:(?:export|default|declare|pub(?:\([\w ]+\))?|public|private|protected|internal|static|final|abstract"
    r"|sealed|open|override|async|unsafe|extern|inline|data|case|partial|suspend|local|typedef|readonly"
    r"|(?:const|enum)(?= (?:fn|unsafe|enum|class|struct) )|@\w+) +)*+"
)
_ANGLES = r"(?:<(?:[^<>]|<[^<>]*+>)*+>)?"
_FUNCTION = re.compile(
    rf"{_MODIFIERS}(?:def|fn|func?|function\*?|macro_rules!) +{_ANGLES} ?"
    rf"(?:\((?:\w+ )?\*?(?P<owner>\w+)[^()]*+\) )?(?:self\.)?{_NAME}(?=[?!]? *(?:[(<\[{{=:,]|do\b|$))"
)
_TYPE = re.compile(
    rf"{_MODIFIERS}(?:class|struct|enum|union|interface|trait|type|record|object|protocol|module|mod"
    rf"|namespace|(?P<addition>extension|impl{_ANGLES}(?: .+? for)?)) +"
    rf"(?:[A-Z\d]+_[A-Z_]+ +(?=[A-Z]))?{_NAME}"
    r"(?! *(?:[*&,]|;|\w+ *[;,=)\[]|(?!extends|implements)\w+\())"
)
_VALUE = re.compile(
    rf"{_MODIFIERS}(?:(?:const|let|var|val) +(?:mut )?|(?=(?:[\w<>\[\]]+ +\*?){{0,3}}_*[A-Z]\w* *[:=])"
    rf"(?:[\w<>\[\]]+ +\*?){{0,3}}){_NAME}(?: *:[^=]*+| [\w.*\[\]]+)? *=(?!=| *(?:require|await import)\()"
)
_ALIAS = re.compile(rf"(?:#\s*define +|typedef [^(]*\(\*|(?:typedef [^(]*[ *]|\}} *)(?=\w+;)){_NAME}")
_SIGNATURE = re.compile(rf"(?P<type>(?:[\w:.@]++{_ANGLES}[\[\]?]*+[ *&]++){{0,6}}){_NAME}{_ANGLES} ?\(")
_ARROW = re.compile(rf"{_MODIFIERS}{_NAME} = (?:async )?(?:function\b|\(.*\).*=>)")
_STATEMENT = re.compile(
    r"(?:if|else|elif|for|foreach|while|switch|catch|return|throw|raise|new|await|yield|assert|with|from"
    r"|import|using|not|del|except|match|when|go|defer|func|function|var|const|type|print)\b"
)
_GOES_ON = re.compile(r"[){\]>]|where\b|(?:public|private|protected):?$")
_GROUP = re.compile(r"(?:const|var|type) \($")
_GROUPED = re.compile(_NAME)
_LEAD = re.compile(r"\s*(?:[@*]|#(?!include|define|endif)|/[/*]|--|template\b)")


class Symbol(NamedTuple):
    line: int
    """The first is 0."""
    name: Name
    claim: Claim


def symbols_in(code: Code) -> list[Symbol]:
    """Data and markup define nothing, and neither does a web page's listing, which has links or anchors."""
    if code.language in _NO_PROGRAM or code.text.spans:
        return []
    return [*_symbols(code.text.words.replace("#", "") if code.language in _SCRIPTS else code.text.words)]


def _symbols(code: str) -> Iterator[Symbol]:
    """What a comment, a string or a function's body holds defines nothing."""
    lines = _NO_CODE.sub(_blanked, code).split("\n")
    group = -1
    around = list[tuple[int, Name | None]]()  # A function has no name here.
    for number, line in enumerate(lines):
        if not (text := line.lstrip()) or _GOES_ON.match(text):
            continue
        indent, text = len(line) - len(text), text[:_LONGEST_LINE].rstrip()
        if not text.startswith("#"):
            while around and around[-1][0] >= indent:
                around.pop()
        if (owner := around[-1][1] if around else ()) is None or len(owner) > _DEEPEST:
            continue
        if found := _FUNCTION.match(text):
            around.append((indent, None))
            yield Symbol(number, (*owner, *filter(None, [found["owner"]]), *_parts(found)), Claim.CODE)
        elif found := _TYPE.match(text):
            around.append((indent, name := (*owner, *_parts(found))))
            if not found["addition"]:
                yield Symbol(number, name, Claim.CODE)
        elif _GROUP.match(text):
            around.append((indent, owner))
            group = indent
        elif indent and not owner:
            if around and around[-1][0] == group and (found := _GROUPED.match(text)):
                around.append((indent, None))
                yield Symbol(number, _parts(found), Claim.CODE)
        elif (found := _ALIAS.match(text)) and not (indent and text.startswith("}")):
            yield Symbol(number, _parts(found), Claim.CODE)
        elif _STATEMENT.match(text) and not _VALUE.match(text):
            continue
        elif found := _VALUE.match(text) or _ARROW.match(text):
            around.append((indent, None))
            yield Symbol(number, (*owner, *_parts(found)), Claim.CODE)
        elif (found := _SIGNATURE.match(text)) and (claim := _claim_of(found, lines[number : number + 12])):
            around.append((indent, None))
            yield Symbol(number, (*owner, *_parts(found)), claim)


def lead_of(lines: Sequence[str], line: int, earliest: int = 0) -> int:
    """Gives the line on which the comments and the decorators just above a definition begin."""
    while line > earliest and _LEAD.match(lines[line - 1]):
        line -= 1
    return line


def _blanked(found: re.Match[str]) -> str:
    return found[0] if found[0].startswith("#define") else "\n" * found[0].count("\n")


def _parts(found: re.Match[str]) -> Name:
    return parts_of(found["name"].replace(":", "."))


def _claim_of(signature: re.Match[str], lines: Sequence[str]) -> Claim | None:
    """A body makes a definition. With none, a type makes a prototype, and otherwise it is a call."""
    text, depth = " ".join(line[:_LONGEST_LINE].strip() for line in lines), 0
    for bracket in re.finditer(r"[()]", text):
        if not (depth := depth + (1 if bracket[0] == "(" else -1)):
            if re.match(
                r" *(?:(?::|->|const|throws|noexcept|override|where)[^;{]*)?(?:\{|=>)", text[bracket.end() :]
            ):
                return Claim.CODE
            return Claim.PLAIN if signature["type"] and re.match(r"[\w =]*;", text[bracket.end() :]) else None
    return None
