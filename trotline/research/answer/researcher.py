"""One piece of research: search, read, choose passages and answer, under one deadline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, zip_longest
from typing import TypeVar

import trio
from msgspec.structs import replace

from trotline.cache.age import ago
from trotline.failures import Failure
from trotline.ranking.passages import Candidate
from trotline.ranking.ranker import Ranker
from trotline.reader.passages import passage_size
from trotline.reader.reader import Reader
from trotline.research.answer.checking import check
from trotline.research.answer.evidence import find_evidence
from trotline.research.answer.plain import runs_of
from trotline.research.answer.result import (
    UNANSWERED,
    Answer,
    Finding,
    Part,
    SourceLink,
    Step,
    shortened,
    with_claims,
    with_quotations,
)
from trotline.research.answer.splitting import split_question
from trotline.research.answer.verdict import missing_words, seems_answered, worth_quoting
from trotline.research.answer.writing import NO_ANSWER, SYSTEM, prompt_for, source_texts, to_show
from trotline.research.language_model import LanguageModel
from trotline.research.sources import Gathered, gather_pages, without_progress
from trotline.search.model import Hit, Query
from trotline.search.searcher import Searcher
from trotline.workers.pool import Workers
from trotline_actors.progress import Progress, progress_sink, report_progress
from trotline_actors.tasks import open_plain_nursery, time_limit

_NEARLY_ALL = 0.9

Item = TypeVar("Item")


@dataclass
class Research:
    searcher: Searcher
    reader: Reader
    ranker: Ranker
    workers: Workers
    model: LanguageModel
    query: Query
    max_sources: int
    max_tokens: int
    timeout: float
    owner: str

    async def run(self) -> Answer:
        self._sink = progress_sink.get()
        self._deadline = trio.current_time() + self.timeout
        self._late = False
        self._steps: list[Step] = []
        self._notes: list[str] = []
        self._split = split_question(self.query.text)
        self._parts: list[Part] = []
        with without_progress():
            await self.ranker.prepare()
            await self.ranker.prepare_reranker()
            self._report("Searching", 1)
            hits = await self._search()
            gathered = await self._read(hits)
            answer = await self._answer(hits, gathered)
        report_progress("Done", self.max_sources + 5, self.max_sources + 5)
        return answer

    def _report(self, message: str, done: float) -> None:
        if self._sink:
            self._sink(Progress(message, done, self.max_sources + 5))

    @property
    def _left(self) -> float:
        return max(self._deadline - trio.current_time(), 0)

    async def _search(self) -> list[Hit]:
        """Takes the searches' hits in turn, so that each search gets its share of the pages."""
        texts = self._split.searches
        found: dict[str, list[Hit]] = {}
        failures: dict[str, Failure] = {}

        async def search(text: str) -> None:
            try:
                serp = await self.searcher.search(replace(self.query, text=text))
            except Failure as failure:
                failures[text] = failure
                return
            found[text], metadata = serp.organic_results, serp.search_metadata
            step: Step = {"step": "search", "engine": metadata.engine, "results": len(found[text])}
            if metadata.cached:
                step["cached"] = ago(datetime.fromisoformat(metadata.created_at).timestamp())
            self._steps.append(step | {"query": shortened(text, 30)} if len(texts) > 1 else step)
            self._notes += metadata.notes
            if found[text]:  # A slow search must leave time to read what another found.
                scope.deadline = min(scope.deadline, self._deadline - self._left / 2)

        with trio.move_on_at(self._deadline) as scope:
            async with open_plain_nursery() as nursery:
                for text in texts:
                    nursery.start_soon(search, text)
        self._late = len(found) + len(failures) < len(set(texts))
        if failures and not found:
            raise next(iter(failures.values()))
        for text in texts:
            if found and text not in found:
                why = shortened(str(failures.get(text, "It did not finish in time.")), 30)
                self._notes.append(f"The search for “{shortened(text, 20)}” failed. {why}")
        hits: dict[str, Hit] = {}
        for hit in _in_turn(found.get(text, []) for text in texts):
            hits.setdefault(hit.link, hit)
        return list(hits.values())

    async def _read(self, hits: list[Hit]) -> Gathered:
        self._report("Reading pages", 2)
        kept_back = self._left / 2 if self.model.model else min(self._left / 8, 1)
        token = progress_sink.set(lambda page: self._report(page.message, 2 + (page.done or 0)))
        try:
            gathered = await gather_pages(
                self.reader,
                hits,
                query=self.query.text,
                wanted=self.max_sources,
                deadline=self._deadline - kept_back,
                owner=self.owner,
            )
        finally:
            progress_sink.reset(token)
        self._late |= gathered.deadline_exceeded and bool(hits)
        self._steps.append({"step": "scrape", "read": len(gathered.pages), "failed": len(gathered.failures)})
        self._steps += (
            {"step": "scrape", "url": hit.link, "status": "failed", "error": shortened(str(failure), 40)}
            for hit, failure in gathered.failures[:3]
        )
        return gathered

    async def _answer(self, hits: list[Hit], gathered: Gathered) -> Answer:
        pages = [
            SourceLink(shortened(page.summary.metadata.title or hit.title, 25), page.url, cached=page.cached)
            for hit, page in gathered.pages
        ]
        findings = await self._findings(gathered) if pages else []
        answered = bool(findings) and all(each.answered for each in findings)
        if len(self._split.parts) > 1:
            self._parts = [Part(shortened(each.question, 30), each.answered) for each in findings]
        best = _in_turn(each.evidence for each in findings)
        evidence = list({(each.source, each.pieces[0].index): each for each in best}.values())
        if evidence and self.model.model:
            self._report("Asking the model", self.max_sources + 4)
            shown = to_show(evidence)
            sources = source_texts(pages, shown)
            reply = await self._ask_model(sources)
            if NO_ANSWER in reply:
                answered, self._parts = False, [replace(each, answered=False) for each in self._parts]
                findings = [replace(each, answered=False) for each in findings]
                self._notes.insert(0, "The model found no answer in the sources.")
            elif reply:
                claims, removed = await self.workers.run(check, reply, sources, self.query.text)
                if claims:
                    if removed:
                        self._notes.insert(0, f"Sentences removed as unsupported by their source: {removed}.")
                    base = replace(
                        self._base(hits, pages, all(part.answered for part in self._parts)),
                        mode="model",
                        provider=self.model.provider,
                        model=self.model.model,
                    )
                    return await self.workers.run(with_claims, base, pages, shown, claims, self.max_tokens)
                self._notes.insert(0, "The sources did not support what the model wrote, so they are quoted.")
        for finding in findings:
            if absent := missing_words(finding.evidence):
                self._notes.append(f"The best pages never mention: {shortened(', '.join(absent), 20)}.")
        base = self._base(hits, pages, answered)
        return await self.workers.run(with_quotations, base, pages, findings, self.max_tokens)

    async def _findings(self, gathered: Gathered) -> list[Finding]:
        """Each part gets a finding. Before them comes one for a whole comparison, if a page makes it."""
        self._report("Choosing passages", self.max_sources + 3)
        found: dict[str, Finding] = {}

        async def find(question: str) -> None:
            found[question] = await self._find(question, gathered)

        async with open_plain_nursery() as nursery:
            for question in self._split.searches:
                nursery.start_soon(find, question)
        parts = [found[question] for question in self._split.parts]
        if self._split.compares and (whole := found[self.query.text]).answered:
            both = [each for each in whole.worth_quoting if each.overlap.own > _NEARLY_ALL]
            if both:
                briefly = (replace(each, worth_quoting=each.worth_quoting[:1]) for each in parts)
                return [replace(whole, worth_quoting=both), *briefly]
        return parts

    async def _find(self, question: str, gathered: Gathered) -> Finding:
        pages = [page for _, page in gathered.pages]
        found, cut = await self.workers.run(
            find_evidence, question, pages, passage_size(self.max_tokens // 3), self.ranker.is_multilingual
        )
        self._notes += (f"Only the start of {pages[n].url[:80]} was searched." for n in cut)
        if not found:
            return Finding(question, False, [], [])
        candidates = [
            Candidate(
                pages[each.source].summary.metadata.title,
                " > ".join(filter(None, [*each.pieces[0].section, each.term])),
                " ".join(runs_of(each.text)),
            )
            for each in found
        ]
        keyword, wait = [each.score for each in found], min(self._left / 2 / self.ranker.slowness, 3)
        ranking = await self.ranker.rank_passages(question, candidates, keyword=keyword, wait=wait)
        self._notes += [ranking.note] if ranking.note else []
        if ranking.is_barred and not any(ranking.scores):
            return Finding(question, False, [], [])
        if ranking.gap:  # The pages would lack nearly every word.
            found = [replace(each, absent=()) for each in found]
        evidence = [
            replace(found[n], score=ranking.scores[n], cosine=ranking.semantic[n], judged=ranking.judged[n])
            for n in sorted(range(len(found)), key=lambda n: -ranking.scores[n])
        ]
        answered = seems_answered(
            question, evidence, multilingual=self.ranker.is_multilingual, across_languages=bool(ranking.gap)
        )
        # Beside another part's answer, the closest passages would only be padding.
        quoted = (
            worth_quoting(question, evidence, answered) if answered or len(self._split.parts) == 1 else []
        )
        return Finding(question, answered, evidence, quoted)

    async def _ask_model(self, sources: dict[int, str]) -> str:
        """The reply is empty if the model failed."""
        try:
            with time_limit(round(self._left * 0.95, 1), "the model", "Raise research_timeout"):
                prompt = prompt_for(self.query.text, sources)
                reply = await self.model.complete(SYSTEM, prompt, max_tokens=min(self.max_tokens // 2, 1500))
                return reply[:20_000]
        except Failure as failure:
            self._late |= failure.kind == "timeout"
            self._notes.insert(0, f"The model failed, so the sources are quoted. {failure}")
            return ""

    def _base(self, hits: Sequence[Hit], pages: Sequence[SourceLink], answered: bool) -> Answer:
        nothing = "None of the pages could be read." if hits else "The search found nothing."
        if self._late and not hits:
            nothing = "The search did not finish in time."
        late = ["Time ran out, so this is what there was by then."] if self._late else []
        unanswered = [
            f"No answer was found for: {part.question}" for part in self._parts if not part.answered
        ]
        return Answer(
            answer=UNANSWERED if pages else nothing,
            answered=answered,
            mode="quotations",
            citations=[],
            sources_used=list(pages),
            search_results=[
                SourceLink(shortened(h.title, 25), h.link, shortened(h.snippet, 60)) for h in hits[:10]
            ],
            reasoning_steps=self._steps,
            provider="extractive-fallback",
            model=None,
            deadline_exceeded=self._late,
            parts=self._parts,
            notes=list(dict.fromkeys(late + unanswered + self._notes)),
        )


def _in_turn(lists: Iterable[Sequence[Item]]) -> Iterator[Item]:
    return (each for each in chain.from_iterable(zip_longest(*lists)) if each is not None)
