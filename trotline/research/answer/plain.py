"""Our Markdown back to the words that a visitor sees, so that a quotation can be found in its page."""

import re

BREAK = "\x1e"
"""This stands where part of the page is left out. It counts as a space, and no quotation runs across it."""

_TARGET = r"\((?:[^\s()]|\([^\s()]*\))*+(?: \"[^\"\n]*\")?\)"
_LABEL = r"(?:\\.|[^\\\[\]]++|\[(?:\\.|[^\\\[\]]){0,300}+\]){0,1000}+"
_INLINE = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|(?<!`)(?P<ticks>`++)(?P<code>.{1,1000}?)(?<!`)(?P=ticks)(?!`)"
    rf"|(?P<note>\[\^[^\]\s]{{1,40}}\]:?|\[\\?\[[^\[\]]{{1,20}}\]\]{_TARGET})"
    rf"|(?P<image>(?:\[!\[{_LABEL}\]{_TARGET}\]|!\[{_LABEL}\]){_TARGET})"
    rf"|\[(?P<label>{_LABEL})\]{_TARGET}"
    r"|(?<=\d)\^\{(?P<power>[-+\u2212]?\d+)\}|[\^_]\{(?P<small>[^{}]{1,100})\}"
    r"|(?P<formula>\$\$[^$]+\$\$|\$(?=[^\s$])(?=[^$]*[\\^_=])[^$]{1,500}(?<=\S)\$(?!\d))"
    r"|(?P<star>(?<=\s)\*(?=\s)|(?<=\d)\*++(?=\d))|\*++"
)
_STRUCK = re.compile(r"(?<!\\)~~[^~\n]{1,1000}~~")
_RAISED = str.maketrans("0123456789+-\u2212", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LINE_MARKS = re.compile(r"(?:\s*+(?:>|(?:[-+*:]|\d{1,9}[.)]|#{1,6}) (?:\[[ x]\] )?))*+\s*")
_FENCE = re.compile(r"(?:`{3,}|~{3,})[^`]*")
_CALLOUT = re.compile(r"\[![A-Z]+\]")
_RULE = re.compile(r"[-:| ]+")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


def plain_text(markdown: str) -> str:
    """Lines of prose, list items and table rows have a `BREAK` between them. Cells have a tab."""
    runs: list[str] = []
    code: list[str] | None = None
    for line in markdown.split("\n"):
        bare = _LINE_MARKS.sub("", line, count=1)
        if _FENCE.fullmatch(bare):
            runs.append("\n".join(code or ()))
            code = [] if code is None else None
        elif code is not None:
            code.append(line)
        elif bare.startswith("|"):
            if not _RULE.fullmatch(bare):
                cells = (_inline(cell.replace("<br>", " ")).strip(" ") for cell in _CELL_BORDER.split(bare))
                runs.append("\t".join(filter(None, cells)))
        elif not _CALLOUT.fullmatch(bare):
            runs.append(_inline(bare))
    return BREAK.join(filter(None, [*runs, "\n".join(code or ())]))


def without_targets(markdown: str) -> str:
    """Returns Markdown in which a link is only its label, and images and notes are gone."""

    def kept(match: re.Match[str]) -> str:
        if match["note"] or match["image"] or match["formula"]:
            return BREAK
        return without_targets(match["label"]) if match["label"] is not None else match[0]

    return _INLINE.sub(kept, markdown)


def link_share(markdown: str) -> float:
    """How much of what a visitor reads is the labels of links."""
    if "](" not in markdown:
        return 0
    labels = " ".join(match["label"] or "" for match in _INLINE.finditer(markdown))
    return sum(map(str.isalpha, _inline(labels))) / (sum(map(str.isalpha, plain_text(markdown))) or 1)


def runs_of(text: str) -> list[str]:
    """The stretches that stand unbroken in the page."""
    return [run.strip() for run in text.split(BREAK) if any(map(str.isalnum, run))]


def _inline(markdown: str) -> str:
    # Without its line, struck-out text would be quoted as if it held.
    return _INLINE.sub(_shown, _STRUCK.sub(BREAK, markdown))


def _shown(match: re.Match[str]) -> str:
    if match["note"] or match["image"] or match["formula"]:
        return BREAK
    if inner := match["label"] or match["small"]:
        return _inline(inner)
    if match["power"]:
        return match["power"].translate(_RAISED)
    return match["escaped"] or (match["code"] or "").strip() or match["star"] or ""
