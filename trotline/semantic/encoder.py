"""The sentence model turns texts into vectors, and keeps them. It runs only in its own worker."""

import math
import os
import time
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from trotline.semantic.conversion import as_onnx
from trotline.semantic.runtime import LoadedModel, open_session

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_CHARACTERS = 2000
"""This is more than the model reads of a text."""
_MAX_TOKENS = 256
_BATCH_TOKENS = 256
_SORTED_TOGETHER = 24
_KEPT_VECTORS = 20_000
_SLICE_SECONDS = 0.08


class Encoder(LoadedModel):
    def __init__(self, tokenizer: str, weights: str) -> None:
        super().__init__(tokenizer, weights)
        threads = max(1, min((os.cpu_count() or 2) // 2, 4))
        self._session = open_session(as_onnx(weights, "sentence_model"), threads)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._vectors: OrderedDict[int, NDArray[Any]] = OrderedDict()
        self.vectors(["A first run shows that the model works."], 0)

    def vectors(self, texts: Sequence[str], seconds: float) -> "list[NDArray[Any] | None]":
        """The later texts get None if time runs out, but each call makes some progress."""
        made = self._embed_for(seconds, [text for text in texts if not self._recall(text)])
        self._vectors.update((hash(text), vector) for text, vector in made.items())
        found = [self._vectors.get(hash(text)) for text in texts]
        while len(self._vectors) > _KEPT_VECTORS:
            self._vectors.popitem(last=False)
        return found

    def cosines(self, subjects: Mapping[str, float], texts: Sequence[str]) -> list[float | None]:
        """Each text gets its weighted cosine with the subjects, or None if this slice did not reach it."""
        vectors = zip(self.vectors(list(subjects), math.inf), subjects.values(), strict=True)
        wanted = sum(vector * weight for vector, weight in vectors if vector is not None)
        found = self.vectors(texts, _SLICE_SECONDS)
        return [None if each is None else float(each.dot(wanted)) for each in found]

    def pairwise(self, texts: Sequence[str]) -> list[list[float]]:
        """Each of a few texts gets its cosines with all of them."""
        import numpy as np

        vectors = np.array(self.vectors(texts, math.inf))
        return list((vectors @ vectors.T).tolist())

    def quantized(self, texts: Sequence[str]) -> list[bytes | None]:
        """Each text that this slice reaches gets a signed byte a dimension. Only the caller keeps them."""
        made = self._embed_for(_SLICE_SECONDS, texts)
        return [_as_bytes(made[text]) if text in made else None for text in texts]

    def export(self, texts: Sequence[str]) -> list[bytes]:
        """Each text gets the vector that is kept here, quantized, or else empty bytes."""
        found = (self._vectors.get(hash(text)) for text in texts)
        return [b"" if vector is None else _as_bytes(vector) for vector in found]

    def restore(self, exported: Mapping[str, bytes]) -> None:
        import numpy as np

        for text, data in exported.items():
            if data and not self._recall(text):
                vector = np.frombuffer(data, np.int8).astype(np.float32)
                self._vectors[hash(text)] = vector / (np.linalg.norm(vector) or 1)

    def _recall(self, text: str) -> bool:
        if known := hash(text) in self._vectors:
            self._vectors.move_to_end(hash(text))
        return known

    def _embed_for(self, seconds: float, texts: Sequence[str]) -> "dict[str, NDArray[Any]]":
        deadline = time.monotonic() + seconds
        made: dict[str, NDArray[Any]] = {}
        for batch in self._batches(list(dict.fromkeys(texts))):
            made.update(zip(batch, self._embed(list(batch.values())), strict=True))
            if time.monotonic() > deadline:
                break
        return made

    def _input(self, text: str) -> list[int]:
        ids = self._tokens(text, special=True)
        return ids if len(ids) <= _MAX_TOKENS else [*ids[: _MAX_TOKENS - 1], ids[-1]]

    def _batches(self, texts: list[str]) -> Iterator[dict[str, list[int]]]:
        """Texts of like length go together, and earlier ones still go before much later ones."""
        for start in range(0, len(texts), _SORTED_TOGETHER):
            tokens = {text: self._input(text) for text in texts[start : start + _SORTED_TOGETHER]}
            batch: dict[str, list[int]] = {}
            for text in sorted(tokens, key=lambda text: len(tokens[text])):
                if (len(batch) + 1) * len(tokens[text]) > _BATCH_TOKENS:
                    yield batch
                    batch = {}
                batch[text] = tokens[text]
            yield batch

    def _embed(self, batch: list[list[int]]) -> "list[NDArray[Any]]":
        import numpy as np

        ids, mask, types = np.zeros((3, len(batch), max(map(len, batch))), np.int64)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        given["position_ids"] = types + np.arange(ids.shape[1])
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        pooled = states if states.ndim == 2 else (states * mask[:, :, None]).sum(axis=1, dtype=np.float32)
        return [vector / (np.linalg.norm(vector) or 1) for vector in pooled]


def _as_bytes(vector: "NDArray[Any]") -> bytes:
    return bytes((vector * (127 / (abs(vector).max() or 1))).round().astype("int8").tobytes())
