import os
import socket
import sys
from contextlib import suppress

import trio

from trotline.workers.programs import Programs

HOLDS_A_SOCKET = "import socket, sys; socket.create_connection(('127.0.0.1', int(sys.argv[1]))).recv(1)"
STARTS_IT_AND_EXITS = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', *sys.argv[1:]])"


async def test_a_descendant_is_ended_though_its_parent_has_gone():
    programs = Programs(os.environ)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        command = [sys.executable, "-c", STARTS_IT_AND_EXITS, HOLDS_A_SOCKET, str(listener.getsockname()[1])]
        async with programs.run(command) as process:
            connection, _ = await trio.to_thread.run_sync(listener.accept)
            assert await process.wait() == 0
    await programs.aclose()
    with connection, suppress(ConnectionResetError):  # That is how Windows closes a killed process's socket.
        connection.settimeout(20)
        assert await trio.to_thread.run_sync(connection.recv, 1) == b""
