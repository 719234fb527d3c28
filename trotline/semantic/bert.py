"""Converts the safetensors of a BERT or a RoBERTa to ONNX with 8-bit weights, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from safetensors.numpy import load_file

from trotline.failures import Unavailable
from trotline.semantic.files import CONFIG
from trotline.semantic.onnx_graph import Graph

_LARGEST_WEIGHT = 63
"""With 127, AVX2's sums of two products of bytes would overflow."""
_BERT_HEAD = ("pooler.dense", "classifier")
_ROBERTA_HEAD = ("classifier.dense", "classifier.out_proj")


def cross_encoder(path: Path) -> bytes:
    """The model maps one sequence's `ids`, `types` and `positions` to its logit, so nothing is padded."""
    bert = _Bert(path)
    if not bert.is_plain or not bert.has_one_score:
        raise Unavailable(
            "the cross-encoder is not a BERT or RoBERTa model with one score",
            "Set rerank_model to one that is, such as the default, or to none",
        )
    return bert.scoring()


def sentence_model(path: Path) -> bytes:
    """The model maps a padded batch to the last state of each token."""
    bert = _Bert(path)
    if not bert.is_plain:
        raise Unavailable(
            "the sentence model is not a BERT or RoBERTa model, and has no ONNX file",
            "Set embedding_model to another, such as the default, or to none",
        )
    return bert.encoding()


class _Bert:
    def __init__(self, path: Path) -> None:
        self._config = config = json.loads(path.with_name(CONFIG).read_bytes())
        self._weights: dict[str, NDArray[Any]] = {
            name.removeprefix("bert.").removeprefix("roberta."): array
            for name, array in load_file(path).items()
        }
        self._graph = Graph()
        self._is_roberta = config.get("model_type") in ("roberta", "xlm-roberta")
        self._head = _ROBERTA_HEAD if self._is_roberta else _BERT_HEAD
        self.is_plain = (self._is_roberta or config.get("model_type") == "bert") and (
            config.get("hidden_act") == "gelu"
        )
        self.has_one_score = len(self._weights.get(f"{self._head[1]}.bias", ())) == 1

    def encoding(self) -> bytes:
        graph = self._graph
        states = self._embeddings("input_ids", "token_type_ids", "position_ids")
        mask = graph.node("Cast", [graph.input("attention_mask", TensorProto.INT64)], to=TensorProto.INT32)
        for n in range(self._config["num_hidden_layers"]):
            states = self._layer(states, states, f"encoder.layer.{n}", mask)
        return graph.model(states, TensorProto.FLOAT)

    def scoring(self) -> bytes:
        node, layers = self._graph.node, self._config["num_hidden_layers"]
        states = self._embeddings("ids", "types", "positions")
        first = self._graph.constant(np.zeros(1, np.int64))
        for n in range(layers):
            # Only the first token's last state is scored, which saves most of the last layer's work.
            wanted = states if n < layers - 1 else node("Gather", [states, first], axis=1)
            states = self._layer(wanted, states, f"encoder.layer.{n}")
        pooled = node("Tanh", [self._exact_dense(states, self._head[0])])
        return self._graph.model(self._exact_dense(pooled, self._head[1]), TensorProto.FLOAT)

    def _embeddings(self, ids: str, types: str, positions: str) -> str:
        """Callers count positions from 0, but RoBERTa's begin after the id of its padding."""
        first = self._config["pad_token_id"] + 1 if self._is_roberta else 0
        words = self._graph.node("Add", [self._embedding(ids, "word"), self._embedding(types, "token_type")])
        return self._add_and_normalize(words, self._embedding(positions, "position", first), "embeddings")

    def _embedding(self, given: str, name: str, first: int = 0) -> str:
        graph, weights = self._graph, self._weights.pop(f"embeddings.{name}_embeddings.weight")
        table = graph.constant(weights[first:].astype(np.float16))
        rows = graph.node("Gather", [table, graph.input(given, TensorProto.INT64)])
        return graph.node("Cast", [rows], to=TensorProto.FLOAT)

    def _layer(self, wanted: str, states: str, name: str, mask: str = "") -> str:
        node, heads = self._graph.node, self._config["num_attention_heads"]
        sources = {"query": wanted, "key": states, "value": states}
        projected = [self._dense(source, f"{name}.attention.self.{part}") for part, source in sources.items()]
        projected += ["", mask] if mask else []
        attended = node("com.microsoft.MultiHeadAttention", projected, num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        attended = self._add_and_normalize(attended, wanted, f"{name}.attention.output")
        wide = node("com.microsoft.Gelu", [self._dense(attended, f"{name}.intermediate.dense")])
        return self._add_and_normalize(self._dense(wide, f"{name}.output.dense"), attended, f"{name}.output")

    def _add_and_normalize(self, one: str, other: str, name: str) -> str:
        scale, bias = (self._constant(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total, epsilon = self._graph.node("Add", [one, other]), float(self._config["layer_norm_eps"])
        return self._graph.node("LayerNormalization", [total, scale, bias], epsilon=epsilon)

    def _dense(self, states: str, name: str) -> str:
        graph, weight = self._graph, self._weights[f"{name}.weight"].astype(np.float32).T
        scales = np.maximum(abs(weight).max(axis=0) / _LARGEST_WEIGHT, 1e-12, dtype=np.float32)
        rounded = graph.constant((weight / scales).round().astype(np.int8))
        inputs = [states, rounded, graph.constant(scales), "", self._constant(f"{name}.bias")]
        return graph.node("com.microsoft.DynamicQuantizeMatMul", inputs)

    def _exact_dense(self, states: str, name: str) -> str:
        weight = self._graph.constant(self._weights[f"{name}.weight"].astype(np.float32).T)
        product = self._graph.node("MatMul", [states, weight])
        return self._graph.node("Add", [product, self._constant(f"{name}.bias")])

    def _constant(self, name: str) -> str:
        return self._graph.constant(self._weights[name].astype(np.float32))
