"""Copies a screen window's text as a person would, since only copy mode keeps what is not ASCII."""

import os
import sys
from contextlib import AsyncExitStack, suppress

import trio

from trotline.builtin.terminals import Session, Terminals
from trotline.workers.process import DETACHED

_SELECT_ALL = b"g0 G$ "


async def copy_window(screen: Terminals, session: Session) -> bool:
    """Attach for a moment, and leave the window with its history in screen's buffer. Says if that worked."""
    if sys.platform == "win32":
        return False
    with suppress(OSError, EOFError, trio.BrokenResourceError), trio.move_on_after(5, shield=True):
        async with AsyncExitStack() as stack:  # shielded, since a window left in copy mode is frozen
            ours, theirs = os.openpty()
            stack.callback(os.close, theirs)
            terminal = await stack.enter_async_context(trio.lowlevel.FdStream(ours))
            viewer = await trio.lowlevel.open_process(
                await screen.located("-U", "-c", os.devnull, "-p", "0", "-x", session.target),
                stdin=theirs,
                stdout=theirs,
                stderr=theirs,
                env=screen.environment | {"TERM": "vt100"},
                **DETACHED,
            )
            stack.push_async_callback(_leave, viewer)
            await _until(terminal, b"\x1b[H")
            # screen gives a command to the display on the sender's terminal, so nobody else's is disturbed.
            await screen.run("-S", session.target, "-X", "copy", keys=theirs)
            await _until(terminal, b"Copy mode - Column")  # or else the keys would reach the shell
            await terminal.send_all(_SELECT_ALL)
            await _until(terminal, b"Copied")
            return True
    return False


async def _until(terminal: trio.abc.ReceiveStream, sign: bytes) -> None:
    seen = b""
    async for chunk in terminal:
        if sign in (seen := seen[-len(sign) :] + chunk):
            return
    raise EOFError


async def _leave(viewer: trio.Process) -> None:
    viewer.send_signal(1)  # a hang-up, on which it detaches
    with trio.move_on_after(2, shield=True):
        await viewer.wait()
    viewer.kill()
