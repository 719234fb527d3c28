"""The sentence model itself, and the vectors that it has made. This runs only in the model's worker."""

import math
import os
import time
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from trotline.failures import Unavailable

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_CHARACTERS = 2000
"""More than the model reads of a text."""
_MAX_TOKENS = 256
_BATCH_TOKENS = 256
_SORTED_TOGETHER = 24
_KEPT_VECTORS = 20_000
_SLICE_SECONDS = 0.08
# The id of "the" in the vocabularies of BERT and MPNet, on which English sentence models are built.
ENGLISH_THE = ([1996], [2000])


def open_session(model: str | bytes, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def cannot_load(model: str, path: str, error: Exception) -> Unavailable:
    return Unavailable(
        f"{model} cannot be loaded ({type(error).__name__})",
        "Reinstall onnxruntime and tokenizers"
        if isinstance(error, ImportError)
        else f"Replace the damaged or unsuitable model at {path}",
    )


class Encoder:
    def __init__(self, tokenizer: str, weights: str) -> None:
        from tokenizers import Tokenizer

        self._session = open_session(weights, threads=max(1, min((os.cpu_count() or 2) // 2, 4)))
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._vectors: OrderedDict[int, NDArray[Any]] = OrderedDict()
        self.english_only = self._tokens("the")[1:-1] in ENGLISH_THE

    def vectors(self, texts: Sequence[str], seconds: float) -> "list[NDArray[Any] | None]":
        """None for the later texts, if time runs out. Each call makes some progress."""
        deadline = time.monotonic() + seconds
        for batch in self._batches([t for t in dict.fromkeys(texts) if not self._recall(t)]):
            self._vectors.update(zip(map(hash, batch), self._embed(list(batch.values())), strict=True))
            if time.monotonic() > deadline:
                break
        found = [self._vectors.get(hash(text)) for text in texts]
        while len(self._vectors) > _KEPT_VECTORS:
            self._vectors.popitem(last=False)
        return found

    def quantized(self, texts: Sequence[str], seconds: float) -> list[bytes | None]:
        """The same for a caller that stores them: a signed byte a dimension, and none is kept here."""
        deadline = time.monotonic() + seconds
        found: dict[str, bytes] = {}
        for batch in self._batches(list(dict.fromkeys(texts))):
            for text, vector in zip(batch, self._embed(list(batch.values())), strict=True):
                found[text] = _as_bytes(vector)
            if time.monotonic() > deadline:
                break
        return [found.get(text) for text in texts]

    def export(self, texts: Sequence[str]) -> list[bytes]:
        """The vectors that are kept here, quantized. Empty for the other texts."""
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

    def _tokens(self, text: str) -> list[int]:
        text = text.encode(errors="replace").decode()  # the tokenizer refuses lone surrogates
        ids = list(self._tokenizer.encode(text, padding=None, truncation=None).ids)
        return ids if len(ids) <= _MAX_TOKENS else [*ids[: _MAX_TOKENS - 1], ids[-1]]

    def _batches(self, texts: list[str]) -> Iterator[dict[str, list[int]]]:
        """Texts of like length go together, and earlier ones still go before much later ones."""
        for start in range(0, len(texts), _SORTED_TOGETHER):
            tokens = {text: self._tokens(text) for text in texts[start : start + _SORTED_TOGETHER]}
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
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        pooled = states if states.ndim == 2 else (states * mask[:, :, None]).sum(axis=1, dtype=np.float32)
        return [vector / (np.linalg.norm(vector) or 1) for vector in pooled]


def _as_bytes(vector: "NDArray[Any]") -> bytes:
    return bytes((vector * (127 / (abs(vector).max() or 1))).round().astype("int8").tobytes())


_encoder: Encoder


def load(tokenizer: str, weights: str) -> bool:
    """Whether the model knows only English."""
    global _encoder
    try:
        _encoder = Encoder(tokenizer, weights)
        _encoder.vectors(["A first run shows that the model works."], 0)
    except Exception as error:  # noqa: BLE001 - onnxruntime's errors share no narrower class
        raise cannot_load("the sentence model", weights, error) from None
    return _encoder.english_only


def cosines(subjects: Mapping[str, float], texts: Sequence[str]) -> list[float | None]:
    """Each text's weighted cosine with the subjects. One short slice of work: None for texts not reached."""
    vectors = zip(_encoder.vectors(list(subjects), math.inf), subjects.values(), strict=True)
    wanted = sum(vector * weight for vector, weight in vectors if vector is not None)
    found = _encoder.vectors(texts, _SLICE_SECONDS)
    return [None if each is None else float(each.dot(wanted)) for each in found]


def pairwise(texts: Sequence[str]) -> list[list[float]]:
    """The cosines of a few texts with each other."""
    import numpy as np

    vectors = np.array(_encoder.vectors(texts, math.inf))
    return list((vectors @ vectors.T).tolist())


def quantized(texts: Sequence[str]) -> list[bytes | None]:
    """One short slice of work: None for texts not reached."""
    return _encoder.quantized(texts, _SLICE_SECONDS)


def export(texts: Sequence[str]) -> list[bytes]:
    return _encoder.export(texts)


def restore(exported: Mapping[str, bytes]) -> None:
    _encoder.restore(exported)
