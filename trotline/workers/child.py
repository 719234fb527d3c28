"""A worker's main loop. It imports only what its jobs need, and never Trio."""

import faulthandler
import os
import pickle
import signal
import sys
import traceback
from importlib import import_module

from trotline.failures import Failure, LayoutChanged
from trotline.workers.wire import JOB_HEADER, OUT_OF_MEMORY, REPLY_HEADER, PackedFailure, pack


def main(memory_limit: int, time_limit: float, preload: list[str]) -> None:
    jobs, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    if sys.platform == "linux" and memory_limit:
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        if hard == resource.RLIM_INFINITY or hard > memory_limit:
            resource.setrlimit(resource.RLIMIT_AS, (memory_limit, memory_limit))
    for module in preload:
        import_module(module)

    def reply(payload: bytes, failed: bool) -> None:
        replies.writelines([REPLY_HEADER.pack(len(payload), failed), payload])
        replies.flush()

    reply(pack(None), False)
    while len(header := jobs.read(JOB_HEADER.size)) == JOB_HEADER.size:
        length, time_factor = JOB_HEADER.unpack(header)
        # The server kills a slow job. This ends one whose server was itself killed.
        faulthandler.dump_traceback_later(time_limit * time_factor + 5, exit=True)
        reply(*_run(jobs.read(length)))
        faulthandler.cancel_dump_traceback_later()


def _run(payload: bytes) -> tuple[bytes, bool]:
    try:
        function, arguments = pickle.loads(payload)
        del payload  # A large document would be held twice.
        return pack(function(*arguments)), False
    except Failure as failure:
        return pack(PackedFailure.of(failure)), True
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    except Exception as error:  # noqa: BLE001 - a parser's bug costs one document, not the actor
        traceback.print_tb(error.__traceback__, limit=-5)
        cause = f"the content could not be parsed ({type(error).__name__})"
        return pack(
            PackedFailure.of(LayoutChanged(cause, "Try another source, and please report this one"))
        ), True


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:])
