"""Text in the system's keyring. Its calls block, and may wait for a person to unlock it."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import trio

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

Result = TypeVar("Result")

log = logging.getLogger(__name__)

_SECONDS = 20
_PART = 1000
"""Windows keeps at most 2,560 bytes in an item, as UTF-16."""
_ACCOUNT = "login"


def default_backend() -> "KeyringBackend":
    import keyring

    return keyring.get_keyring()


class Keyring:
    def __init__(self, backend: Callable[[], "KeyringBackend"] = default_backend) -> None:
        self._backend = backend

    async def write(self, label: str, text: str) -> list[str] | None:
        """The names of the items that now hold it, or None if there is no keyring that works."""
        starts = range(0, len(text), _PART)
        parts = {f"trotline/{label}/{at // _PART}": text[at : at + _PART] for at in starts}

        def write(backend: "KeyringBackend") -> list[str] | None:
            for item, part in parts.items():
                backend.set_password(item, _ACCOUNT, part)
            # One that is turned off accepts everything and keeps nothing.
            return list(parts) if _joined(backend, list(parts)) == text else None

        return await self._attempt(write)

    async def read(self, items: list[str]) -> str | None:
        return await self._attempt(lambda backend: _joined(backend, items))

    async def delete(self, items: list[str]) -> None:
        def delete(backend: "KeyringBackend") -> None:
            for item in items:
                backend.delete_password(item, _ACCOUNT)

        await self._attempt(delete)

    async def _attempt(self, work: Callable[["KeyringBackend"], Result]) -> Result | None:
        with trio.move_on_after(_SECONDS):
            try:
                return await trio.to_thread.run_sync(lambda: work(self._backend()), abandon_on_cancel=True)
            except Exception as error:  # noqa: BLE001 - each back end lets its own system's errors through
                log.debug("the keyring failed: %s", type(error).__name__)
        return None


def _joined(backend: "KeyringBackend", items: list[str]) -> str | None:
    parts = [backend.get_password(item, _ACCOUNT) for item in items]
    return "".join(filter(None, parts)) if all(parts) else None
