"""What of a result matches a JSONPath, SQL or a query. It must run in a worker."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from trotline.data.json_path import find_all
from trotline.data.limits import Limits
from trotline.data.wording import counted
from trotline.dispatch.program_value import value_result
from trotline.document.leaves import leaves_of
from trotline.document.text import Text
from trotline.document.writers.markdown import MARKDOWN
from trotline.extract.values import dump, load
from trotline.failures import UnsupportedType
from trotline.paging.json_parts import member_path
from trotline.paging.sections import Section, Snapshot, parsed
from trotline.paging.splitting import split_text
from trotline.paging.text import brief
from trotline.ranking.records import Records
from trotline_protocol.jsonrpc import Json, encode

_PASSAGE = 800
_PASSAGE_TOKENS = 300
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_MANY_KEYS = 20
_DEEPEST = 12


class Filter(NamedTuple):
    """The path selects first, SQL is put to what it selects, and the query to what is then left."""

    query: str = ""
    jsonpath: str = ""
    sql: str = ""
    limits: Limits | None = None
    """SQL needs these."""
    is_for_program: bool = False

    @property
    def gives_a_value(self) -> bool:
        return self.is_for_program and bool(self.sql or self.jsonpath) and not self.query


def filtered_value(whole: Snapshot, wanted: Filter) -> Json:
    """A program would take anything else for the value, so a filter that cannot apply is a failure."""
    if wanted.sql and wanted.limits:
        from trotline.dispatch.rows import answer_from

        found = answer_from(whole, wanted.sql, wanted.jsonpath, wanted.limits)
        return value_result(
            dump(found.records() if found.columns else found.schema), _caveats(whole) + found.notes
        )
    sections, summary = _by_path(whole, wanted.jsonpath)
    if sections is whole.sections:
        raise UnsupportedType("the result is not JSON, so jsonpath cannot select from it", "Leave it out")
    return value_result(sections[0].text, _caveats(whole) + [summary] * (sections[0].text == "[]"))


def filtered(whole: Snapshot, wanted: Filter) -> tuple[list[Section], str]:
    """Gives the matches, and a sentence on how many there are."""
    sections, summaries, query = whole.sections, _caveats(whole), wanted.query
    if wanted.sql and wanted.limits:
        from trotline.data.writing import as_blocks
        from trotline.dispatch.rows import answer_from

        found = answer_from(whole, wanted.sql, wanted.jsonpath, wanted.limits)
        sections = [Section("text", MARKDOWN.write(leaves_of(as_blocks(found))))]
        summaries += [f"The sql gave {counted(len(found.rows), 'row')}."] * bool(found.columns) + found.notes
    elif wanted.jsonpath:
        sections, summary = _by_path(whole, wanted.jsonpath)
        summaries.append(summary)
    if query:
        sections, summary = _by_query(sections, query)
        summaries.append(summary)
    return sections, " ".join(summaries)


def _caveats(whole: Snapshot) -> list[str]:
    return [whole.caveat.strip("[]")] if whole.caveat else []


def _by_path(whole: Snapshot, jsonpath: str) -> tuple[list[Section], str]:
    texts = [each.text for each in whole.sections if each.kind != "block"]
    if not (roots := [load(text, "json") for text in texts if parsed(text) is not None]):
        return whole.sections, "The result is not JSON, so jsonpath was not applied. Use query or sql."
    for root in _roots(roots, whole.wrapper):
        found, _, singular = find_all(jsonpath, root)
        if found:
            count = f"{len(found)} values" if len(found) > 1 else "1 value"
            return [Section("json", dump(found[0] if singular else found))], f"The jsonpath matched {count}."
    root = roots[0]
    shape = f"has the keys {brief(', '.join(root))}" if isinstance(root, dict) else f"has {len(root)} rows"
    return [_json([])], f"The jsonpath matched nothing. $ {shape}."


def _roots(roots: list[Any], wrapper: str | None) -> Iterator[Any]:
    """The text, then the structured content, then the JSON that a resource holds as its text."""
    yield from roots
    if wrapper is not None:
        yield {wrapper: roots[0]}
    match roots[0]:
        case {"contents": [{"text": str(text)}]} if (inner := parsed(text)) is not None:
            yield inner


def _by_query(sections: list[Section], query: str) -> tuple[list[Section], str]:
    kept, counts = [], []
    for section in sections:
        if section.kind == "block":
            continue
        found: list[str] = []
        if (value := parsed(section.text)) is None:
            kept.append(Section("text", _passages(section.text, query, "", found)))
        else:
            kept.append(_json(_rows(value, query, "$", len(section.text) // 10, 0, found)))
        counts += found
    kept = [each for each in kept if each.text] or [Section("text", "No matches found")]
    others = sum(each.kind == "block" for each in sections)
    left_out = f" Left out: {others} blocks that are not text." if others else ""
    return kept, f"The query matched {'; '.join(counts[:10]) or 'nothing'}.{left_out}"


def _rows(value: Any, query: str, path: str, large: int, depth: int, counts: list[str]) -> Any:
    """The same shape, with only the matching rows. Small members, such as a table's columns, stay whole."""
    where = f" in {brief(path, 60)}"
    if isinstance(value, str):
        inner = parsed(value)
        if inner is None:
            return _passages(value, query, where, counts)
        value = inner
    members = list(value.items() if isinstance(value, dict) else enumerate(value))
    texts = [encode(member).decode() for _, member in members]
    is_frame = len(members) <= _MANY_KEYS if isinstance(value, dict) else len(members) == 1
    holders = {
        n
        for n, (_, member) in enumerate(members if is_frame and depth < _DEEPEST else ())
        if len(texts[n]) >= large
        and (len(texts[n]) > _PASSAGE or (isinstance(member, list) and isinstance(value, dict)))
        and isinstance(member, str | list | dict)
    }
    if holders:
        for n in sorted(holders):
            key, member = members[n]
            members[n] = key, _rows(member, query, member_path(path, key), large, depth + 1, counts)
    else:
        if isinstance(value, dict):
            texts = [f"{key} {text}" for (key, _), text in zip(members, texts, strict=True)]
        numbers, caveat = _matching([_ESCAPED_SPACE.sub(" ", text) for text in texts], query)
        members, unit = [members[n] for n in numbers], "keys" if isinstance(value, dict) else "rows"
        counts.append(f"{len(members)} of {len(texts)} {unit}{where}{caveat}")
    return dict(members) if isinstance(value, dict) else [member for _, member in members]


def _passages(text: str, query: str, where: str, counts: list[str]) -> str:
    """Short paragraphs stay whole, and long ones, such as logs, go line by line. Each has its line number."""
    passages, number = [], 1
    for paragraph in text.replace("\r\n", "\n").split("\n\n"):
        lines = paragraph.split("\n")
        if len(paragraph) <= _PASSAGE and len(paragraph) < len(text) // 2:
            passages.append((number + len(paragraph) - len(paragraph.lstrip("\n")), paragraph.strip("\n")))
        else:
            passages += [(n, piece) for n, line in enumerate(lines, number) for piece in _pieces(line)]
        number += len(lines) + 1
    passages = [each for each in passages if each[1].strip()]
    numbers, caveat = _matching([passage for _, passage in passages], query)
    found = [passages[n] for n in numbers]
    counts.append(f"{len(found)} of {len(passages)} passages{where}{caveat}")
    return "\n".join(f"{n}: {passage}" for n, passage in found)


def _pieces(line: str) -> list[str]:
    if len(line) <= _PASSAGE:
        return [line]
    return [line[start:end] for start, end in split_text(Text(line), _PASSAGE_TOKENS)]


def _matching(texts: list[str], query: str) -> tuple[list[int], str]:
    """Those with every word, in order. Failing that, those with the query inside a word, or the closest."""
    records = Records(texts, query)
    if found := records.with_every_word() or records.with_the_letters():
        return found, ""
    closest = records.closest()
    return closest, " (only the closest, since none has every word)" if closest else ""


def _json(value: object) -> Section:
    return Section("json", encode(value).decode())
