"""The cross-encoder reads a query and a passage together. It runs only in its own worker."""

import math
import os
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from trotline.semantic.conversion import as_onnx
from trotline.semantic.inputs import Excerpt, Question
from trotline.semantic.runtime import LoadedModel, open_session

_PASSAGE_TOKENS = 144
"""The headings count too. Longer windows took more time and ranked no better."""
_MULTILINGUAL_TOKENS = 256
"""Across languages, the query's words cannot choose the window."""
_QUERY_TOKENS = 64
_HEADING_TOKENS = 40
_WINDOW_STEP = 16
_SLICE_SECONDS = 0.1
_KEPT_LOGITS = 1000


class CrossEncoder(LoadedModel):
    def __init__(self, tokenizer: str, weights: str) -> None:
        super().__init__(tokenizer, weights)
        # A passage to each core is faster than all cores on each passage.
        self._session = open_session(as_onnx(weights, "cross_encoder"), threads=1)
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        # Unlike BERT, RoBERTa has two separators between the texts, and gives both texts one type.
        pair = self._tokenizer.encode(("", ""), padding=None, truncation=None)
        self._start, *self._between, self._end = pair.ids
        self._passage_type = pair.type_ids[-1]
        self._logit = lru_cache(_KEPT_LOGITS)(self._run)
        self.logits(Question("Does it work?", "work"), [Excerpt("", "A first run shows that it does.")])

    def logits(
        self, question: Question, passages: Sequence[Excerpt], seconds: float = _SLICE_SECONDS
    ) -> list[float | None]:
        """The later passages get None if time runs out, but each call makes some progress."""
        deadline, asked = time.monotonic() + seconds, tuple(self._tokens(question.text)[:_QUERY_TOKENS])
        telling = self._tokens(question.keywords)

        def judge(n: int) -> float | None:
            if n and time.monotonic() > deadline:
                return None
            heading = self._tokens(passages[n].heading)
            if len(heading) > _HEADING_TOKENS:  # The title and the innermost heading say the most.
                heading = heading[: _HEADING_TOKENS // 2] + heading[-_HEADING_TOKENS // 2 :]
            room = (_PASSAGE_TOKENS if self.english_only else _MULTILINGUAL_TOKENS) - len(heading)
            text = best_window(telling, self._tokens(passages[n].text), room)
            return self._logit(asked, (*heading, *text))

        return list(self._threads.map(judge, range(len(passages))))

    def _run(self, query: tuple[int, ...], passage: tuple[int, ...]) -> float:
        import numpy as np

        ids = np.array([[self._start, *query, *self._between, *passage, self._end]], np.int64)
        positions = np.arange(ids.size, dtype=np.int64)[None]
        types = (positions > len(query) + len(self._between)) * self._passage_type
        given = {"ids": ids, "types": types.astype(np.int64), "positions": positions}
        return float(self._session.run(None, given)[0].item())


def best_window(query: Sequence[int], tokens: list[int], size: int) -> list[int]:
    """The earliest stretch with the most of the query wins. A token that is repeated counts for less."""
    counts = Counter(tokens)
    weights = {token: 1 / counts[token] for token in query if token in counts}
    last = max(len(tokens) - size, 0)

    def worth(start: int) -> float:
        return math.fsum(weights[token] for token in weights.keys() & tokens[start : start + size])

    start = max([*range(0, last, _WINDOW_STEP), last], key=worth)
    if start:  # Its last match has only just come in, and the answer may follow that.
        held = weights.keys() & tokens[start : start + size]
        first = min(tokens.index(token, start) for token in held)
        start = min(max(start, first - 2 * _WINDOW_STEP), last)
    return tokens[start : start + size]
