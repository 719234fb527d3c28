"""Scores texts against a query, by keywords and by meaning."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import msgspec
import trio
from msgspec.structs import replace

from trotline.cache.cache import Cache
from trotline.failures import Failure
from trotline.ranking.gap import Gap, language_gap
from trotline.ranking.languages import is_foreign, topic_of
from trotline.ranking.mixing import (
    WEIGHTS,
    Keywords,
    Weights,
    contenders,
    fuse,
    fuse_multilingual,
    leaders,
    match_keywords,
    mix,
    mix_with_pages,
    sample_of,
    smooth,
)
from trotline.ranking.passages import Candidate, as_excerpts, as_question, as_texts
from trotline.semantic.encoder import MAX_CHARACTERS
from trotline.semantic.files import SENTENCE_MODEL, ModelFiles
from trotline.semantic.models import Downloading, Embedder, Reranker
from trotline.semantic.stored_vectors import StoredVectors
from trotline.semantic.warm_up import Begin
from trotline.workers.pool import Workers
from trotline_actors.ref import Ref

BY_PASSAGE = " by passage"
"""This ends `Ranker.model_name` if an index needs a vector for each passage."""
_SLOWNESS = 4
_FEWEST_COMPARED = 16
_FEW_NEW = 16
"""So many of a catalogue's texts are embedded in a moment."""
_STORED_TOGETHER = 128
_MOST_IN_A_THREAD = 500_000
"""Matching this many characters takes less time than a worker needs to start."""
_CATALOGUE_WEIGHTS = Weights(echo=0.3)
"""A task often needs tools that are unlike each other."""
_SHORTLIST = 400
_MOST_JUDGED = 16
_JUDGED_CHARACTERS = 6000
_JUDGING_SECONDS = 0.5
"""The sentence model leaves the cross-encoder this much of the wait, or a third if that is less."""
_UNATTENDED = 300_000
"""At most so many characters are embedded with nobody waiting, which is some seconds of work."""


class Ranking(msgspec.Struct, frozen=True):
    """Each list has one score for each text."""

    scores: list[float]
    """The mix gives 0 to a text that does not match at all, and 1 to the best."""
    keyword: list[float]
    semantic: list[float | None]
    """A text has a cosine if the model was used on it."""
    note: str = ""
    """This tells the caller if ranking was by keywords alone, or if time ran out for some texts."""
    provisional: bool = False
    """This says whether the model was only late, so that asking again may rank better."""
    judged: list[float | None] = []
    """A passage has a logit if the cross-encoder read it. Only `rank_passages` fills this in."""
    gap: Gap | None = None
    """The query is in another language than the passages. Only `rank_passages` looks for that."""
    is_barred: bool = False
    """No model could cross the gap. The note says so, and chance matches have lost their scores."""


class Ranker:
    def __init__(
        self, embedder: Embedder, warm_up: Ref, reranker: Reranker, reranker_warm_up: Ref, workers: Workers
    ) -> None:
        self.describe = embedder.describe
        self.is_multilingual = embedder.is_multilingual
        self.model_name = embedder.name + BY_PASSAGE * self.is_multilingual
        """Stored vectors are kept under this name."""
        self.slowness = _SLOWNESS if self.is_multilingual else 1
        """The models need so many times as long as the default ones, to load and to run."""
        self.describe_reranker = reranker.describe
        self._embedder = embedder
        self._reranker = reranker
        self._reranker_warm_up = reranker_warm_up
        self._warm_up = warm_up
        self._workers = workers

    async def prepare(self, texts: Sequence[str] = ()) -> None:
        """Begin to download and load the model, and to embed a modest set of texts, without waiting."""
        if self._embedder.name != "none":
            texts = [text[:MAX_CHARACTERS] for text in texts]
            with suppress(Failure):
                await self._warm_up.ask(Begin(texts if sum(map(len, texts)) <= _UNATTENDED else ()))

    async def prepare_reranker(self) -> None:
        """Begin to download and load the cross-encoder, without waiting."""
        if self._reranker.name != "none":
            with suppress(Failure):
                await self._reranker_warm_up.ask(Begin())

    async def barrier(self, gap: Gap, *, compared: bool) -> str:
        """The note says why the gap was not crossed, and is empty if it was. `compared` means by meaning."""
        remedy = "the user can turn on the multilingual setting"
        remedy += " and unset embedding_model" * (self._embedder.name != SENTENCE_MODEL.default)
        if self._embedder.name != "none" and self._embedder.may_read(foreign=True):
            if compared:
                return ""
            remedy = "ask again in a minute, when the texts have been compared by meaning"
            try:
                await self._embedder.find()
            except Failure as failure:
                remedy = remedy if isinstance(failure, Downloading) else f"tell the user that {failure.cause}"
        outcome = "only the names in it were matched" if gap.shares_names else "no passages are given"
        return (
            f"The query is in {gap.asked} but the text is in {gap.written}, so {outcome}. "
            f"Ask in the text's language, or {remedy}."
        )

    async def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Each vector has a signed byte a dimension. Their lengths differ: divide by them for a cosine.

        It fails if there is no model yet, or if a lone text is in a language that the model does not know.
        """
        texts = [text[:MAX_CHARACTERS] for text in texts]
        files = await self._embedder.load_for(len(texts) == 1 and is_foreign(texts[0]))
        return await self._embedder.vectors(files, texts)

    async def rank_passages(
        self,
        query: str,
        passages: Sequence[Candidate],
        *,
        keyword: Sequence[float],
        semantic: Sequence[float | None] | None = None,
        shortlist: int = _SHORTLIST,
        wait: float,
    ) -> Ranking:
        """The cross-encoder reorders the best few of a first ranking. It never fails for want of a model.

        With `semantic`, their pages' cosines, nothing is embedded. `wait` is for both models together, and
        is multiplied by `slowness`. A caller that gives `semantic` has more texts, so it asks for `barrier`.
        """
        ranking = await self._ask_both_models(query, passages, keyword, semantic, shortlist, wait)
        order = sorted(range(len(passages)), key=lambda n: -keyword[n])
        gap = language_gap(query, [passages[n].text for n in order])
        nothing = [0.0] * len(passages)
        by_chance = gap and not gap.shares_names
        if self.is_multilingual and any(ranking.judged):
            telling = nothing if by_chance else keyword
            scores = fuse_multilingual(ranking.scores, ranking.semantic, ranking.judged, telling)
        else:
            scores = fuse(ranking.scores, ranking.semantic, ranking.judged)
        if gap and semantic is None and (note := await self.barrier(gap, compared=any(ranking.semantic))):
            return replace(
                ranking, scores=nothing if by_chance else scores, note=note, gap=gap, is_barred=True
            )
        return replace(ranking, scores=scores, gap=gap)

    async def _ask_both_models(
        self,
        query: str,
        passages: Sequence[Candidate],
        keyword: Sequence[float],
        semantic: Sequence[float | None] | None,
        shortlist: int,
        wait: float,
    ) -> Ranking:
        """The scores are the first ranking's, and the logits are still to be added."""
        deadline = trio.current_time() + (wait := wait * self.slowness)
        passages = [each.cut(_JUDGED_CHARACTERS) for each in passages]
        foreign = is_foreign(query) or is_foreign(sample_of([each.text for each in passages]))
        judging = self._reranker.name != "none" and self._reranker.may_read(foreign)
        if semantic is not None or not passages:
            mixer = mix if self.is_multilingual else mix_with_pages
            first = Ranking(mixer(keyword, semantic or ()), list(keyword), list(semantic or ()))
        else:
            if judging:
                await self.prepare_reranker()
                wait -= min(wait / 3, _JUDGING_SECONDS * self.slowness)
            texts = await self._workers.run(as_texts, passages)
            first = await self.rank(
                query, texts, keyword=keyword, shortlist=shortlist, wait=wait, smoothed=False
            )
        logits: list[float | None] = [None] * len(passages)
        order = sorted(range(len(passages)), key=lambda n: -first.scores[n])
        wanted = {n: passages[n] for n in order[:_MOST_JUDGED] if first.scores[n]}
        if not (judging and wanted):
            return replace(first, judged=logits)
        reason, late = "the cross-encoder was not ready in time", True
        try:
            with trio.move_on_at(deadline):
                files = await self._reranker.load_for(foreign)
                excerpts = await trio.to_thread.run_sync(as_excerpts, wanted)
                await self._reranker.judge(files, as_question(query[:MAX_CHARACTERS]), excerpts, logits)
        except Failure as failure:
            reason, late = failure.cause, isinstance(failure, Downloading)
        reached = len(logits) - logits.count(None)
        if reached == len(wanted):
            note, late = "", False
        elif reached:
            note = f"Only {reached} of the best {len(wanted)} passages were reranked in time."
        else:
            note = f"The passages were not reranked: {reason}."
            if late:
                await self.prepare_reranker()
        note = f"{first.note} {note}".strip()
        return replace(first, note=note, provisional=first.provisional or late, judged=logits)

    async def rank(
        self,
        query: str,
        texts: Sequence[str],
        *,
        keyword: Sequence[float] | None = None,
        shortlist: int | None = None,
        wait: float = 3,
        smoothed: bool = True,
    ) -> Ranking:
        """Keywords and meaning are mixed. It never fails for want of the model.

        `keyword` gives scores in place of BM25's. With `shortlist`, only that many texts are embedded. `wait`
        is how long the model may take before keywords alone must do. `smoothed` suits whole documents,
        where those on one subject are relevant together.
        """
        if not texts:
            return Ranking([], [], [])
        keywords = await self._workers.run(match_keywords, query, texts, keyword)
        wanted = _best_first(texts, keywords, shortlist)
        deadline = trio.current_time() + wait
        ranking = await self._compare([query], keywords, wanted, wait)
        if ranking.provisional:
            await self.prepare(list(wanted.values()))
        elif smoothed and (best := contenders(ranking.scores, ranking.semantic)):
            with trio.move_on_at(deadline), suppress(Failure):
                pairs = await self._embedder.pairwise([wanted[n] for n in best])
                return replace(ranking, scores=smooth(ranking.scores, best, pairs))
        return ranking

    async def rank_catalogue(
        self, query: str, texts: Sequence[str], cache: Cache, *, wait: float, patient: bool = False
    ) -> Ranking:
        """This ranks texts that seldom change. They are embedded once, and `cache` keeps their vectors.

        The query that first meets many new texts leaves them to the background, unless it is `patient`.
        """
        if not texts:
            return Ranking([], [], [])
        run = trio.to_thread.run_sync if sum(map(len, texts)) <= _MOST_IN_A_THREAD else self._workers.run
        topic = topic_of(query)
        keywords = await run(match_keywords, query, texts, None, topic)
        wanted = _best_first(texts, keywords, None)
        ordered = list(wanted.values())
        try:
            self._embedder.check_language(keywords.foreign)
            files = await self._embedder.find()
            store = StoredVectors(cache, files)
            known = await store.read(ordered)
            new = [n for n, text in wanted.items() if text not in known]
            # Without this mark, every query would take itself for the first. One in memory may not last.
            hurried = len(new) > _FEW_NEW and not patient and await store.write(dict.fromkeys(ordered, b""))
        except Failure as failure:
            return _by_keywords(keywords, failure.cause, late=isinstance(failure, Downloading))
        known = {text: vector for text, vector in known.items() if vector}
        if hurried and len(known) < len(new):
            reason = "the vectors for ranking by meaning are being made, and a later query will use them"
            ranking = _by_keywords(keywords, reason, late=True)
        else:
            if hurried:
                wanted = {n: text for n, text in wanted.items() if text in known or n in new[:_FEW_NEW]}
            ranking = await self._compare(
                [query, topic], keywords, wanted, wait, known, len(texts), _CATALOGUE_WEIGHTS
            )
        if len(known) < len(set(ordered)):
            with suppress(Failure):
                if any(ranking.semantic):  # A command may end before the background has stored anything.
                    await store.write(await self._embedder.export(files, ordered))
                await self._warm_up.ask(Begin(job=partial(self._embed_all, files, ordered, store)))
        return ranking

    async def _embed_all(self, files: ModelFiles, texts: list[str], store: StoredVectors) -> None:
        known = await store.read(texts)
        missing = [text for text in texts if not known.get(text)]
        for start in range(0, len(missing), _STORED_TOGETHER):
            await self._embedder.embed(missing[start : start + _STORED_TOGETHER])
            await store.write(await self._embedder.export(files, texts))

    async def _compare(
        self,
        wordings: Sequence[str],
        keywords: Keywords,
        wanted: dict[int, str],
        wait: float,
        known: dict[str, bytes] | None = None,
        expected: int = 0,
        weights: Weights = WEIGHTS,
    ) -> Ranking:
        """Adds the mean cosine with the query's `wordings`. Fewer than `expected` make it provisional."""
        distinct = {each[:MAX_CHARACTERS]: None for each in wordings}
        subjects = dict.fromkeys(distinct, 1 / len(distinct))
        found = keywords.scores
        cosines: list[float | None] = [None] * len(found)
        echoes: list[float | None] = []
        reason, late = "the sentence model was not ready in time", True
        try:
            with trio.move_on_after(wait):
                files = await self._embedder.load_for(keywords.foreign)
                if known:
                    await self._embedder.restore(files, known)
                await self._embedder.compare(files, subjects, wanted, cosines)
                best = {wanted[n]: weight for n, weight in leaders(found, cosines, weights).items()}
                likeness: list[float | None] = [None] * len(found)
                await self._embedder.compare(files, best, wanted if best else {}, likeness)
                echoes = likeness
        except Failure as failure:
            reason, late = failure.cause, isinstance(failure, Downloading)
        reached = len(cosines) - cosines.count(None)
        if reached >= max(len(wanted), expected):
            note, late = "", False
        elif reached >= _FEWEST_COMPARED:
            note = f"Only {reached} of {len(found)} texts were compared by meaning in time."
        else:
            return _by_keywords(keywords, reason, late=late)
        return Ranking(mix(found, cosines, echoes, weights), found, cosines, note, late)


def _best_first(texts: Sequence[str], keywords: Keywords, most: int | None) -> dict[int, str]:
    order = sorted(range(len(texts)), key=lambda n: -keywords.scores[n])
    return {n: texts[n][:MAX_CHARACTERS] for n in order[:most]}


def _by_keywords(keywords: Keywords, reason: str, *, late: bool) -> Ranking:
    cosines: list[float | None] = [None] * len(keywords.scores)
    note = f"Ranked by keywords alone: {reason}."
    return Ranking(mix(keywords.scores, cosines), keywords.scores, cosines, note, late)
