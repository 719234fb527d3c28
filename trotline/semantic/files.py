"""Finds a model's files. Hugging Face's library is slow to import, so look for them in a thread."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from trotline.semantic.pins import MULTILINGUAL_MODEL, MULTILINGUAL_RERANK_MODEL, PINS, sha256_of
from trotline.settings.model import DEFAULT_MODEL, DEFAULT_RERANK_MODEL
from trotline.settings.part import Folders

TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
SAFETENSORS = "model.safetensors"


class Kind(NamedTuple):
    noun: str
    setting: str
    default: str
    multilingual: str
    needs: tuple[str, ...]
    """The model needs these files, apart from its weights."""
    weights: tuple[str, ...]
    """The first of these that exists is used."""

    @property
    def usual_weights(self) -> str:
        return min(self.weights, key=len)

    def files_with(self, weights: str) -> tuple[str, ...]:
        """Safetensors do not say how they are wired, so they need the configuration too."""
        return tuple(dict.fromkeys([*self.needs, *[CONFIG] * (weights == SAFETENSORS), weights]))


SENTENCE_MODEL = Kind(
    "sentence model",
    "embedding_model",
    DEFAULT_MODEL,
    MULTILINGUAL_MODEL,
    (TOKENIZER,),
    ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx", SAFETENSORS),
)
CROSS_ENCODER = Kind(
    "cross-encoder",
    "rerank_model",
    DEFAULT_RERANK_MODEL,
    MULTILINGUAL_RERANK_MODEL,
    (TOKENIZER, CONFIG),
    (SAFETENSORS,),
)


class ModelSettings(Folders, frozen=True):
    embedding_model: str
    rerank_model: str
    multilingual: bool
    model_download: bool

    def name_of(self, kind: Kind) -> str:
        """Turning the sentence model off turns both off. A model that the user names is always used."""
        name = "none" if self.embedding_model == "none" else str(getattr(self, kind.setting))
        return kind.multilingual if self.multilingual and name == kind.default else name


class ModelFiles(NamedTuple):
    tokenizer: Path
    weights: Path
    checksums: tuple[tuple[Path, str], ...] = ()
    """Each file of a pinned model must have its SHA-256."""

    def mismatched(self) -> Path | None:
        """The result is the first file that fails its checksum."""
        return next((path for path, wanted in self.checksums if sha256_of(path) != wanted), None)

    def stamp(self) -> str:
        """The stamp changes if another model is put in the folder, and is empty if the file has gone."""
        try:
            status = self.weights.stat()
        except OSError:
            return ""
        return f" {status.st_size} {status.st_mtime_ns}"


def find_model(settings: ModelSettings, kind: Kind = SENTENCE_MODEL) -> ModelFiles | None:
    return next((files for files in copies_of(settings, kind) if not files.mismatched()), None)


def copies_of(settings: ModelSettings, kind: Kind) -> Iterator[ModelFiles]:
    """This yields every complete copy, best first, whether or not it passes its checksums."""
    name = settings.name_of(kind)
    if name not in PINS:
        yield from _copies_at(Path(os.path.expanduser(name)), kind, name)
    for cache in (download_folder(settings), standard_cache()):
        yield from copies_in(cache, kind, name)


def copies_in(cache: Path, kind: Kind, name: str) -> Iterator[ModelFiles]:
    """Any revision will do for a pinned model, since most leave its files as they were."""
    from huggingface_hub import try_to_load_from_cache

    revisions = ["main"]
    with suppress(OSError, ValueError):  # The cache may be unreadable, or the name may be a folder's.
        if pin := PINS.get(name):
            # The library lists revisions only by scanning every file of every model in the cache.
            found = (each.name for each in cache.glob(f"models--{name.replace('/', '--')}/snapshots/*"))
            revisions = sorted(found, key=lambda each: (each != pin.revision, each))
        for revision in revisions:
            if isinstance(tokenizer := try_to_load_from_cache(name, TOKENIZER, cache, revision), str):
                yield from _copies_at(Path(tokenizer).parent, kind, name)


def _copies_at(folder: Path, kind: Kind, name: str) -> Iterator[ModelFiles]:
    pin = PINS.get(name)
    for weights in kind.weights:
        names = kind.files_with(weights)
        if all(os.path.isfile(folder / each) and (not pin or each in pin.sha256) for each in names):
            checksums = tuple((folder / each, pin.sha256[each]) for each in names) if pin else ()
            yield ModelFiles(folder / TOKENIZER, folder / weights, checksums)


def is_folder(name: str) -> bool:
    """A pinned model's name is never a folder's, or the working folder could replace that model."""
    path = os.path.expanduser(name)
    return name not in PINS and (os.path.isabs(path) or path.startswith(".") or os.path.isdir(path))


def download_folder(settings: ModelSettings) -> Path:
    return settings.folder("cache") / "models" if settings.home else standard_cache()


def standard_cache() -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE)
