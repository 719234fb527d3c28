"""Converts a model's safetensors once, and keeps the result beside them. This runs in the model's worker."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

from trotline.storage.files import staged

_FORMAT = 1
"""Raise this when the graphs of `bert` change."""


def as_onnx(path: str, use: Literal["cross_encoder", "sentence_model"]) -> str | bytes:
    """The result is the ONNX model's path, or the model itself if it could not be kept."""
    weights = Path(path)
    if weights.suffix == ".onnx":
        return path
    status, ending = weights.stat(), ".onnx" if use == "cross_encoder" else "-states.onnx"
    kept = weights.with_name(f"trotline-{_FORMAT}-{status.st_size}-{int(status.st_mtime)}{ending}")
    if kept.is_file():
        return str(kept)
    from trotline.semantic import bert

    model = (bert.cross_encoder if use == "cross_encoder" else bert.sentence_model)(weights)
    # A read-only or full disk only means converting again next time.
    with suppress(OSError), staged(kept, model) as temporary:
        shutil.copymode(weights, temporary)  # Users who share the cache must be able to read it too.
        os.replace(temporary, kept)
        return str(kept)
    return model
