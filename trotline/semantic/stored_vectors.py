"""Keeps a catalogue's vectors in the cache, so that they outlast the model's worker and the server."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b

import trio

from trotline.cache.cache import Cache, Namespace
from trotline.semantic.files import ModelFiles

_VECTORS = Namespace("vectors", dict[bytes, bytes], version=1)
_LIFETIME = 90 * 86_400
_MOST_KEPT = 4000
"""A larger catalogue is still kept whole. Several can share the entry, and the oldest vectors go first."""


class StoredVectors:
    """Each model has one cache entry. An empty vector marks a text that is still to be embedded."""

    def __init__(self, cache: Cache, files: ModelFiles) -> None:
        self._cache = cache
        self._files = files
        self._model = ""

    async def read(self, texts: Sequence[str]) -> dict[str, bytes]:
        identity, keys = await trio.to_thread.run_sync(self._keys, texts)
        entry = await self._entry(identity)
        return {text: entry[key] for text, key in zip(texts, keys, strict=True) if key in entry}

    async def write(self, vectors: Mapping[str, bytes]) -> bool:
        """The result is whether they will outlast this process."""
        identity, keys = await trio.to_thread.run_sync(self._keys, list(vectors))
        entry = await self._entry(identity)
        for key, vector in zip(keys, vectors.values(), strict=True):
            earlier = entry.pop(key, b"")
            entry[key] = vector or earlier
        newest = dict(list(entry.items())[-max(_MOST_KEPT, len(keys)) :])
        return await self._cache.put(_VECTORS, identity, newest, fresh_for=_LIFETIME) == "store"

    async def _entry(self, identity: str) -> dict[bytes, bytes]:
        found = await self._cache.get(_VECTORS, identity)
        return found.value if found else {}

    def _keys(self, texts: Sequence[str]) -> tuple[str, list[bytes]]:
        """The model's key is made only once, as its file may be replaced during a job."""
        self._model = self._model or ascii(str(self._files.weights)) + self._files.stamp()
        keys = [blake2b(text.encode(errors="replace"), digest_size=12).digest() for text in texts]
        return self._model, keys
