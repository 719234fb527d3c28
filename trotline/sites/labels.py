"""Which names a page defines, by its headings, terms, anchors and title. Pure."""

import re
from collections.abc import Iterable, Iterator, Sequence

from trotline.document.blocks import Cell, Code, Table
from trotline.document.leaves import Leaf
from trotline.document.tables import words_of
from trotline.document.text import ANCHORS, Text
from trotline.reader.names import NUMBERING, as_name, leading_terms
from trotline.sites.asides import is_entry
from trotline.sites.names import NAME, Claim, Name, endings, looks_like_code, owned_terms, parts_of, terms_of

_LONGEST_LABEL = 400
_MOST_WORDS = 12
_FEW_WORDS = 6
_MOST_OWNERS = 4
_SHORTEST_KIND = 2
_PARAMETERS = re.compile(r"<[^<>]*>")
_KIND = re.compile(r"^(?:[^\W\d_]+ ?){1,3}: ")
_CALL = re.compile(rf"({NAME.pattern})!?( ?)\((\)?)")
_RETURNING = re.compile(rf"({NAME.pattern})( ?)\([^()]*\) → ")
_CONSTANT = re.compile(r"[A-Z][A-Z\d]*(?:[-_][A-Z\d]+)+")
_TAIL = re.compile(rf"(?:^|-)({_CONSTANT.pattern}|[^\W\d]\w*(?:(?:\.|::)[^\W\d]\w*)*)$")
_TITLE_BREAK = re.compile(" [-|\u00b7\u2013\u2014] ")

Claims = dict[Name, Claim]


def defined_in(leaves: Sequence[Leaf], title: str) -> dict[int, list[str]]:
    """Gives the index's terms for each leaf that defines a name."""
    subject = _TITLE_BREAK.split(title)[0]
    page = _written(Text(subject))
    found, headings = dict[int, Claims](), list[int]()
    terms = {0: [*_terms(page, [])]}
    for number, leaf in enumerate(leaves):
        if leaf.level:
            headings = [each for each in headings if leaves[each].level < leaf.level]
        elif not (leaf.within or leaf.text.spans) or is_entry(leaf):
            continue
        is_label = bool(leaf.level) or any(number < scope.body for scope in leaf.definitions)
        claims = _written(leaf.text) if is_label else {}
        claims |= _declared(leaf, claims)
        if leaf.level and not headings:
            claims |= _confirmed(leaf.text.words, subject)
        around = [*headings, *(scope.start for scope in leaf.definitions if scope.body <= number)]
        headings += [number] * bool(leaf.level)
        if claims:
            outer = [page, *(found.get(each, {}) for each in sorted(around))]
            # A constructor, say, repeats the name of the class that it is under.
            own = {
                name: claim
                for name, claim in claims.items()
                if all(each.get(name, Claim.MENTION + 1) > claim for each in outer[1:])
            }
            found[number] = claims
            terms.setdefault(number, []).extend(_terms(own, outer))
    return terms


def begun_in(leaves: Iterable[Leaf]) -> Iterator[str]:
    """Gives the terms for names that begin a row or a line. One that is a link is defined elsewhere."""
    for leaf in leaves:
        if any(span.kind == "link" and not span.start for span in leaf.text.spans):
            continue
        if isinstance(table := leaf.block, Table):  # A first row may have been taken for a header.
            header = [words for words in map(words_of, table.header[:1]) if looks_like_code(words)]
            firsts = [*header, *(words_of(row[0]) for row in table.rows if row)]
            for cell in (row[0] for row in table.rows if row):
                for name in _signed(cell) if isinstance(cell, Cell) else ():
                    yield from terms_of(parts_of(name), Claim.PLAIN)
        else:
            firsts = leading_terms(leaf, 0)
        for name in filter(NAME.fullmatch, map(_leading_name, firsts)):
            yield from terms_of(parts_of(name), Claim.MENTION)


def own_anchor(leaves: Iterable[Leaf], name: str) -> str:
    """The row or the line that defines the name may have a closer anchor than its piece has."""
    for leaf in leaves:
        if isinstance(table := leaf.block, Table):
            for row in filter(None, (table.header, *table.rows)):
                if _leading_name(words_of(row[0])) == name:
                    spans = (span for cell in row if isinstance(cell, Cell) for span in cell.spans)
                    return next((s.target for s in spans if s.kind in ANCHORS and " " not in s.target), "")
        elif not isinstance(leaf.block, Code):
            for _, anchor in leaf.anchors():
                if anchor.target.endswith(f".{name}") and NAME.fullmatch(anchor.target):
                    return anchor.target
    return ""


def is_signature(leaf: Leaf) -> bool:
    """It is little but a name, and its anchor has that name too."""
    text = leaf.text
    if not text.spans or text.spans[0].kind != "anchor" or text.words.endswith("."):
        return False
    names, is_short = _written(text), len(text.words.split()) <= _FEW_WORDS // 2
    ends = {name[-1] for name, claim in names.items() if claim < Claim.MENTION or is_short}
    return any(name[-1] in ends for name in _declared(leaf, names))


def is_name(text: Text) -> bool:
    return any(span.kind == "code" for span in text.spans) or any(
        map(looks_like_code, text.words[:_LONGEST_LABEL].split())
    )


def short_label(words: str) -> str:
    """A signature loses its parameters."""
    bare = _bare(words)
    return bare[: bare.find("(")].rstrip() if _called(bare) else bare


def _signed(cell: Cell) -> list[str]:
    """Gives the functions whose signatures, in code and with what they return, begin the cell.

    A later one has a space before its brackets, which an example lacks.
    """
    starts = {span.start for span in cell.spans if span.kind == "code"}
    starts -= {span.start for span in cell.spans if span.kind == "link"}
    found = _RETURNING.finditer(cell.words[:_LONGEST_LABEL]) if 0 in starts else ()
    return [each[1] for each in found if each.start() in starts and (each[2] or not each.start())]


def _leading_name(words: str) -> str:
    return _called(bare := _bare(words)) or bare


def _terms(claims: Claims, outer: Sequence[Claims]) -> Iterator[str]:
    owners = [name for each in outer for name, claim in each.items() if claim < Claim.MENTION]
    owners = [*dict.fromkeys(name for name in owners if " " not in name[-1])]
    coded = [name for each in outer[1:] for name, claim in each.items() if claim <= Claim.CODE]
    for name, claim in claims.items():
        if claim < Claim.PLAIN:
            yield from owned_terms(name if name[1:] or not coded else (*coded[-1], *name))
        for ending in endings(name):
            yield from terms_of(ending, claim if ending == name else _as_ending(name, ending, claims))
        if claim < Claim.PLAIN or (claim == Claim.PLAIN and name[-1][0].islower() and " " not in name[-1]):
            for owner in {*owners[:_MOST_OWNERS], *owners[-_MOST_OWNERS:]}:
                for ending in endings((*owner, name[-1]))[:-1]:
                    yield from terms_of(ending, Claim.MEMBER)


def _as_ending(name: Name, ending: Name, claims: Claims) -> Claim:
    """A module's class or function is known by its own name. A member is less so."""
    if claims[name] > Claim.DECLARED or name[-len(ending) - 1][0].isupper():
        return max(claims[name], Claim.MEMBER)
    is_word = len(ending) == 1 and ending[0].isalpha() and ending[0].islower()
    return Claim.CODE if is_word and ending not in claims else Claim.DECLARED


def _written(text: Text) -> Claims:
    """Gives what a label such as `class a.B(c)`, `-f, --force` or `Event: 'close'` is called."""
    words = _bare(text.words)
    code = [as_name(text.words[span.start : span.end]) for span in text.spans if span.kind == "code"]
    if code and code[0] and (rest := _KIND.sub("", words)).strip("'\"").startswith(code[0]):
        words = words if words.startswith(code[0]) else as_name(rest)
    if called := _called(words):
        is_prose = f"{called}()" in words and words.split()[0].istitle() and not words.startswith(called)
        return {parts_of(called): Claim.MENTION if is_prose and not _begins_with_code(text) else Claim.CODE}
    claims: Claims = {}
    names = NAME.findall(words)
    if len(names) <= _FEW_WORDS:
        claims = {parts_of(name): Claim.MENTION for name in names if looks_like_code(name) or name in code}
    if (
        code and " " in code[0] and code[0].isupper() and _begins_with_code(text)
    ):  # It is a clause of SQL, say.
        claims[code[0],] = Claim.PLAIN
    if parts_of(words) and len(words.split()) <= _MOST_WORDS:
        claims[parts_of(words)] = Claim.PLAIN
    alternatives = [re.split(r" ?[=\[]|: ", each)[0].strip() for each in re.split(r", | \| | / ", words)]
    for each in alternatives:
        name = each.split(" ")[0] if each.startswith("-") else each
        if NAME.fullmatch(name) and (_begins_with_code(text) or name in code or looks_like_code(name)):
            is_plain = not code and name[0].isupper() and "." in name  # It may be a product, as Node.js is.
            claims[parts_of(name)] = Claim.PLAIN if is_plain else Claim.CODE
    return claims


def _begins_with_code(text: Text) -> bool:
    return any(span.kind == "code" and not span.start for span in text.spans)


def _bare(words: str) -> str:
    """The label loses its number, and the type parameters or placeholders in angle brackets."""
    words = NUMBERING.sub("", " ".join(words[:_LONGEST_LABEL].split())).replace(" -> ", " → ")
    while (shorter := _PARAMETERS.sub("", words)) != words and shorter:
        words = shorter
    return words.strip("`'\" ").rstrip("?:")


def _called(words: str) -> str:
    """Types and keywords may come before a function's name.

    A remark in brackets has a space before it, but none inside it, and no arrow after it.
    """
    found = _CALL.search(words.partition(" = ")[0])
    if not found or len(words[: found.start()].split()) >= _FEW_WORDS:
        return ""
    name, space, closed = found.groups()
    rest = words[found.end() :]
    is_spaced_call = looks_like_code(name) or rest.startswith(" ") or (not found.start() and ") → " in rest)
    is_call = closed or (is_spaced_call if space else not rest.startswith("s)"))
    return name if is_call else ""


def _declared(leaf: Leaf, written: Claims) -> Claims:
    """An anchor such as `a.B.c` or `setting-DEBUG` gives a name. The mere slug of a heading does not."""
    claims: Claims = {}
    for _, anchor in () if isinstance(leaf.block, Code | Table) else leaf.anchors():
        if anchor.kind != "anchor" or not (tail := _TAIL.search(anchor.target[:_LONGEST_LABEL])):
            continue
        name, words = parts_of(tail[1]), NAME.findall(leaf.text.words[:_LONGEST_LABEL])
        is_written = written.get(name, Claim.MENTION) < Claim.MENTION
        if leaf.level:
            is_word = anchor.target in words and not anchor.target[1:].islower() and len(words) <= 2
            kind = anchor.target[: tail.start()].rpartition("-")[2]
            has_kind = len(kind) > _SHORTEST_KIND and kind not in map(str.lower, words)
            is_own = is_word or (is_written and has_kind)
        else:
            is_own = is_written or (tail[1] in words and looks_like_code(tail[1]))
        is_title = leaf.level and not leaf.text.words[:1].islower()
        shown = [*written, *(() if is_title else map(parts_of, words))]
        if is_own or (len(name) > 1 and any(each[-1] == name[-1] for each in shown)):
            claims[name] = Claim.DECLARED
        elif len(name) > 1:  # It may only be a path of topics, so it has no shorter forms.
            claims[".".join(name),] = Claim.DECLARED
        elif _CONSTANT.fullmatch(tail[1]) and any(map(tail[1].endswith, words)):
            claims.setdefault(name, Claim.DECLARED if leaf.level else Claim.MENTION)
    return claims


def _confirmed(heading: str, subject: str) -> Claims:
    """A page's main heading may have other words around the name that its title begins with."""
    first, *others = subject.split() or [""]
    if not NAME.fullmatch(first) or heading.strip() == subject:
        return {}
    return {
        parts_of(name): Claim.DECLARED
        for name in NAME.findall(_bare(heading))
        if parts_of(name)[-1] == parts_of(first)[-1] and (not others or (name != first and "::" in name))
    }
