"""The server uses the models through these classes, which find or download, load and feed them."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import trio

from trotline.failures import Failure, Unavailable
from trotline.semantic.actor import Load, Method, Run
from trotline.semantic.cross_encoder import CrossEncoder
from trotline.semantic.downloads import Download
from trotline.semantic.encoder import Encoder
from trotline.semantic.files import (
    CROSS_ENCODER,
    SENTENCE_MODEL,
    Kind,
    ModelFiles,
    ModelSettings,
    copies_of,
    find_model,
    is_folder,
)
from trotline.semantic.inputs import Excerpt, Question
from trotline.semantic.pins import mismatch
from trotline_actors.ref import Ref

_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_TEXTS_A_SLICE = 512


class Downloading(Unavailable):
    pass


class Model:
    kind: Kind

    def __init__(self, model: Ref, downloads: Ref, settings: ModelSettings) -> None:
        self.name = settings.name_of(self.kind)
        self.is_multilingual = settings.multilingual and self.name != "none"
        self._model = model
        self._downloads = downloads
        self._settings = settings
        self._files: ModelFiles | None = None
        self._english_only = self.name == self.kind.default

    async def describe(self) -> str:
        """Download and load the model as needed, and say which it is. A `Failure` gives the remedy."""
        if self.name == "none":
            return "none"
        files = await self.load(wait_for_download=True)
        languages = ", for English" if self._english_only else ""
        return f"{self.name}{languages} ({files.weights})"

    def may_read(self, foreign: bool) -> bool:
        return not (foreign and self._english_only)

    def check_language(self, foreign: bool) -> None:
        if not self.may_read(foreign):
            raise Unavailable(f"the {self.kind.noun} knows only English")

    async def load_for(self, foreign: bool) -> ModelFiles:
        self.check_language(foreign)
        files = await self.load()
        self.check_language(foreign)  # Only loading tells which languages another model knows.
        return files

    async def find(self, *, wait_for_download: bool = False) -> ModelFiles:
        files = self._files = self._files or await self._obtain(wait_for_download)
        return files

    async def load(self, *, wait_for_download: bool = False) -> ModelFiles:
        files = await self.find(wait_for_download=wait_for_download)
        try:
            self._english_only = await self._model.ask(Load(files))
        except Failure:
            self._files = None  # They may have been removed.
            raise
        return files

    async def _obtain(self, wait: bool) -> ModelFiles:
        settings, kind = self._settings, self.kind
        if self.name == "none":
            raise Unavailable(f"the {kind.noun} is turned off")
        if files := await trio.to_thread.run_sync(_look, settings, kind, abandon_on_cancel=True):
            return files
        if not settings.model_download:
            raise Unavailable(
                f"the {kind.noun} is missing, and model_download is off",
                f"Turn that on, or set {kind.setting} to a folder that holds the model",
            )
        if await self._downloads.ask(Download(wait), timeout=1000):
            raise Downloading(
                f"the {kind.noun} is missing, and Hugging Face has not answered yet",
                "Check the connection to it, or try again in a minute",
            )
        if wait and (files := await trio.to_thread.run_sync(_look, settings, kind, abandon_on_cancel=True)):
            return files
        raise Downloading(f"the {kind.noun} is still downloading", "Try again in a minute")

    async def _fill(
        self, into: list[Any], inputs: Mapping[int, object], files: ModelFiles, method: Method, *first: object
    ) -> None:
        """Results go into their places slice by slice, so that what is done counts if it is cut short."""
        while pending := [n for n in inputs if into[n] is None][:_TEXTS_A_SLICE]:
            results = await self._model.ask(Run(files, method, (*first, [inputs[n] for n in pending])))
            for n, result in zip(pending, results, strict=True):
                into[n] = result


class Embedder(Model):
    kind = SENTENCE_MODEL

    async def compare(
        self, files: ModelFiles, subjects: dict[str, float], texts: dict[int, str], into: list[float | None]
    ) -> None:
        await self._fill(into, texts, files, Encoder.cosines, subjects)

    async def embed(self, texts: Sequence[str]) -> None:
        files = await self.load()
        if texts:
            await self.compare(files, {texts[0]: 1}, dict(enumerate(texts)), [None] * len(texts))

    async def pairwise(self, texts: Sequence[str]) -> list[list[float]]:
        return list(await self._model.ask(Run(await self.find(), Encoder.pairwise, (texts,))))

    async def export(self, files: ModelFiles, texts: Sequence[str]) -> dict[str, bytes]:
        """Each text gets the vector that the worker has made, or empty bytes if it has none yet."""
        return dict(zip(texts, await self._model.ask(Run(files, Encoder.export, (texts,))), strict=True))

    async def restore(self, files: ModelFiles, exported: dict[str, bytes]) -> None:
        await self._model.ask(Run(files, Encoder.restore, (exported,)))

    async def vectors(self, files: ModelFiles, texts: Sequence[str]) -> list[bytes]:
        found: list[Any] = [None] * len(texts)
        await self._fill(found, dict(enumerate(texts)), files, Encoder.quantized)
        return found


class Reranker(Model):
    kind = CROSS_ENCODER

    async def judge(
        self, files: ModelFiles, question: Question, passages: dict[int, Excerpt], into: list[float | None]
    ) -> None:
        await self._fill(into, passages, files, CrossEncoder.logits, question)


def _look(settings: ModelSettings, kind: Kind) -> ModelFiles | None:
    """The result is None if a download could supply the model."""
    if missing := [name for name in _LIBRARIES if not find_spec(name)]:
        raise Unavailable(
            f"the {kind.noun} needs {missing[0]}, which is not installed",
            f"Install {', '.join(_LIBRARIES)} if this system can, or set {kind.setting} to none",
        )
    if files := find_model(settings, kind):
        return files
    if is_folder(settings.name_of(kind)):
        raise Unavailable(
            f"the folder in {kind.setting} holds no {kind.noun}",
            f"Put {', '.join(kind.needs)} and {kind.usual_weights} in it",
        )
    if not settings.model_download:
        for copy in copies_of(settings, kind):
            if damaged := copy.mismatched():
                raise mismatch(kind.noun, damaged)
    return None
