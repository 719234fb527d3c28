"""Holds the one model of a worker process, and what both kinds of model need there."""

import os
from collections.abc import Callable
from typing import Any

from trotline.failures import Unavailable

# The id of "the" in the vocabularies of BERT and MPNet, on which English models are built.
_ENGLISH_THE = ([1996], [2000])


class LoadedModel:
    def __init__(self, tokenizer: str, weights: str) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self.english_only = self._tokens("the") in _ENGLISH_THE

    def _tokens(self, text: str, *, special: bool = False) -> list[int]:
        text = text.encode(errors="replace").decode()  # The tokenizer refuses lone surrogates.
        encoded = self._tokenizer.encode(text, add_special_tokens=special, padding=None, truncation=None)
        return list(encoded.ids)


def open_session(model: str | bytes, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


_model: LoadedModel


def load(model: type[LoadedModel], noun: str, tokenizer: str, weights: str) -> bool:
    """The result is whether the model knows only English."""
    global _model
    try:
        _model = model(tokenizer, weights)
    except Unavailable:
        raise
    except Exception as error:  # noqa: BLE001 - onnxruntime's errors share no narrower class
        raise Unavailable(
            f"the {noun} cannot be loaded ({type(error).__name__})",
            "Reinstall onnxruntime, tokenizers, onnx and safetensors"
            if isinstance(error, ImportError)
            else f"Replace the damaged or unsuitable model at {os.path.dirname(tokenizer)}",
        ) from None
    return _model.english_only


def call(method: Callable[..., object], *arguments: object) -> object:
    return method(_model, *arguments)
