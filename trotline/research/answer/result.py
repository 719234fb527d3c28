"""The result, under Jiro's field names, and how it is kept within a budget. This runs in a worker."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeVar
from urllib.parse import quote, urldefrag

import msgspec
from msgspec.structs import replace

from trotline.fetch.urls import route_in
from trotline.paging.tokens import estimate_tokens, fit
from trotline.ranking.terms import terms
from trotline.research.answer.checking import Claim
from trotline.research.answer.evidence import Evidence
from trotline.research.answer.plain import runs_of
from trotline.research.answer.quoting import Quotation, lines_of, sections_of

QUOTED = "Verbatim quotations from the sources:"
UNANSWERED = "The sources that were read do not seem to answer the question."
_CLOSEST = f"{UNANSWERED} The closest passages, verbatim:"
_TOO_SMALL = "Nothing that was found fits within max_tokens. Raise it."
_PARTLY = "The sources that were read seem to answer only part of the question. Verbatim quotations:"
_PART_LEFT_OUT = "A part's answer does not fit within max_tokens. Raise it."

Item = TypeVar("Item")
Step = dict[str, str | int]


class SourceLink(msgspec.Struct, frozen=True, omit_defaults=True):
    title: str
    url: str
    snippet: str = ""
    cached: str = ""
    """The page was this old, if a copy was reused."""


class Part(msgspec.Struct, frozen=True):
    question: str
    answered: bool


class Finding(msgspec.Struct, frozen=True):
    question: str
    answered: bool
    evidence: list[Evidence]
    """The best evidence comes first."""
    worth_quoting: list[Evidence]


class Answer(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The fields that qualify the answer come before it, since clients cut a long result."""

    answered: bool
    deadline_exceeded: bool
    notes: list[str] = []
    parts: list[Part] = []
    """There are parts only if the question was split."""
    answer: str
    mode: Literal["quotations", "model"]
    citations: list[SourceLink]
    """The mark [1] in the answer stands for the first citation."""
    sources_used: list[SourceLink] | None = None
    """These pages were read. Like the steps, they are left out of a small budget."""
    search_results: list[SourceLink]
    """The other hits are listed as far as there is room."""
    reasoning_steps: list[Step] | None = None
    provider: str
    model: str | None


def with_quotations(
    base: Answer, pages: Sequence[SourceLink], findings: Sequence[Finding], budget: int
) -> Answer:
    """`base` has all the hits, steps and notes that are wanted."""
    partly = not base.answered and any(part.answered for part in base.parts)
    label = QUOTED if base.answered else _PARTLY if partly else _CLOSEST
    quotations: list[Quotation] = []
    for rank in range(max((len(each.worth_quoting) for each in findings), default=0)):
        # Each part gets its best passage before any gets more.
        row = [(n, e) for n, each in enumerate(findings) for e in each.worth_quoting[rank : rank + 1]]
        quotations += (Quotation(n, e.source, e.pieces) for n, e in row)
        quotations += (Quotation(n, e.source, e.whole) for n, e in row if findings[n].answered)

    def build(frame: Answer, chosen: Sequence[Quotation]) -> Answer:
        lines, citations = [label], dict[str, SourceLink]()
        sections = list(sections_of(chosen))
        for n, finding in enumerate(findings):
            own = [section for section in sections if section.part == n]
            if len(findings) > 1 and (own or not finding.answered):
                lines.append(f"# {'' if finding.answered else 'No answer found: '}{_label(finding.question)}")
            above = None
            for section in own:
                if any(section.headings) and above != (section.source, section.headings):
                    lines.append(f"## {' > '.join(filter(None, section.headings))}")
                above = section.source, section.headings
                link = _cited(pages[section.source], section.anchor, section.pieces[0].text, 12)
                citations.setdefault(link.url, link)
                lines += lines_of(section, list(citations).index(link.url) + 1)
        answer = replace(frame, answer="\n".join(lines), citations=list(citations.values()))
        if {n for n, each in enumerate(findings) if each.answered} - {each.part for each in chosen}:
            return replace(answer, notes=[_PART_LEFT_OUT, *answer.notes])
        return answer

    return _within(base, quotations, build, budget)


def with_claims(
    base: Answer,
    pages: Sequence[SourceLink],
    evidence: Sequence[Evidence],
    claims: Sequence[Claim],
    budget: int,
) -> Answer:
    """A claim's sources are indexes of `pages`, plus one."""
    words = [set(terms(each.text)) for each in evidence]
    cited = {}
    for claim in reversed(claims):
        said = set(terms(claim.text))
        for number in claim.sources:
            own = [n for n, each in enumerate(evidence) if each.source == number - 1]
            shared = [len(said & words[n]) for n in own]
            best = evidence[own[shared.index(max(shared))]]
            cited[number] = _cited(pages[best.source], best.pieces[0].anchor, best.text, 50)

    def build(frame: Answer, chosen: Sequence[Claim]) -> Answer:
        order = list(dict.fromkeys(number for claim in chosen for number in claim.sources))
        text = " ".join(
            f"{claim.text} {''.join(f'[{order.index(n) + 1}]' for n in claim.sources)}" for claim in chosen
        )
        citations = [cited[n] for n in order]
        return replace(frame, answer=text + " […]" * (len(chosen) < len(claims)), citations=citations)

    return _within(base, claims, build, budget, in_order=True)


def shortened(text: str, max_tokens: int) -> str:
    """Cuts the text between words, where there are any."""
    if (length := fit(text[: max_tokens * 20], max_tokens)) == len(text):
        return text
    return text[:length].rpartition(" ")[0] or text[:length]


def _within(
    base: Answer,
    items: Sequence[Item],
    build: Callable[[Answer, Sequence[Item]], Answer],
    budget: int,
    *,
    in_order: bool = False,
) -> Answer:
    """The notes have first call on the budget, then the answer, then the steps, and last the other hits."""

    def fits(answer: Answer, limit: int = budget) -> bool:
        return estimate_tokens(msgspec.json.encode(answer).decode()) <= limit

    frame = replace(base, search_results=[], reasoning_steps=None, sources_used=None)
    while frame.notes and not fits(frame, budget * 2 // 3):
        frame = replace(frame, notes=frame.notes[:-1])
    records = {"sources_used": base.sources_used, "reasoning_steps": base.reasoning_steps}
    for name, value in records.items():
        if fits(longer := replace(frame, **{name: value}), budget * 2 // 5):
            frame = longer
    chosen: list[Item] = []
    for item in items:
        if fits(build(frame, [*chosen, item])):
            chosen.append(item)
        elif in_order:
            break
    answer = build(frame, chosen) if chosen else replace(frame, answered=False)
    if not chosen and base.answered:
        answer = replace(answer, answer=_TOO_SMALL)
    for name, value in records.items():
        if fits(longer := replace(answer, **{name: value})):
            answer = longer
    named = {urldefrag(link.url).url for link in [*answer.citations, *(answer.sources_used or ())]}
    for hit in [hit for hit in base.search_results if hit.url not in named][:5]:
        link = replace(hit, snippet="") if chosen else hit
        if fits(longer := replace(answer, search_results=[*answer.search_results, link])):
            answer = longer
    return answer


def _label(question: str) -> str:
    return shortened(" ".join(question.split()), 30)


def _cited(page: SourceLink, anchor: str, text: str, max_tokens: int) -> SourceLink:
    fragment = quote(anchor, safe="%/?:@!$&'()*+,;=")
    url = f"{urldefrag(page.url).url}#{fragment}" if anchor and not route_in(page.url) else page.url
    return SourceLink(
        page.title, url, shortened(max(runs_of(text), key=len, default=""), max_tokens), page.cached
    )
