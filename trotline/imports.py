"""Imports a large module on first use, without holding up the event loop."""

from importlib import import_module

import trio

_imported: set[str] = set()


async def preload(module: str) -> None:
    """After this, an `import` statement for it costs nothing."""
    if module not in _imported:
        await trio.to_thread.run_sync(import_module, module)
        _imported.add(module)
