"""Converts a BERT cross-encoder's safetensors to ONNX with 8-bit weights, without PyTorch."""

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


def convert(path: Path) -> bytes:
    """The model maps one sequence's `ids`, `types` and `positions` to its logit, so nothing is padded."""
    config = json.loads(path.with_name(CONFIG).read_bytes())
    weights = {name.removeprefix("bert."): array for name, array in load_file(path).items()}
    is_plain_bert = (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu")
    if not is_plain_bert or len(weights.get("classifier.bias", ())) != 1:
        raise Unavailable(
            "the cross-encoder is not a BERT model with one score",
            "Set rerank_model to one that is, such as the default, or to none",
        )
    return _Bert(config, weights).model()


class _Bert:
    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self._config = config
        self._weights = weights
        self._graph = Graph()

    def model(self) -> bytes:
        node, layers = self._graph.node, self._config["num_hidden_layers"]
        words = node("Add", [self._embedding("ids", "word"), self._embedding("types", "token_type")])
        states = self._add_and_normalize(words, self._embedding("positions", "position"), "embeddings")
        first = self._graph.constant(np.zeros(1, np.int64))
        for n in range(layers):
            # Only the first token's last state is scored, which saves most of the last layer's work.
            wanted = states if n < layers - 1 else node("Gather", [states, first], axis=1)
            states = self._layer(wanted, states, f"encoder.layer.{n}")
        pooled = node("Tanh", [self._exact_dense(states, "pooler.dense")])
        return self._graph.model(self._exact_dense(pooled, "classifier"), TensorProto.FLOAT)

    def _embedding(self, given: str, name: str) -> str:
        graph = self._graph
        table = graph.constant(self._weights[f"embeddings.{name}_embeddings.weight"].astype(np.float16))
        rows = graph.node("Gather", [table, graph.input(given, TensorProto.INT64)])
        return graph.node("Cast", [rows], to=TensorProto.FLOAT)

    def _layer(self, wanted: str, states: str, name: str) -> str:
        node, heads = self._graph.node, self._config["num_attention_heads"]
        sources = {"query": wanted, "key": states, "value": states}
        projected = [self._dense(source, f"{name}.attention.self.{part}") for part, source in sources.items()]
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
