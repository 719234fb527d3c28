"""Fills Wine's gaps. Every Python in the scratch folder loads it as `sitecustomize`."""

import sys
from importlib.machinery import PathFinder

sys.modules["_wmi"] = None  # Wine aborts in a query, and `platform` can do without.


class _TrioFinder:
    """Trio asks for a socket's handle under any layered provider. Wine has none, and refuses the question."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != "trio._core._io_windows":
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_patch(module):
            execute(module)
            ask = module._get_underlying_socket
            module._get_underlying_socket = lambda sock, which=None: ask(sock)

        spec.loader.exec_module = execute_and_patch
        return spec


def _keep_to_loopback(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect":
        host = arguments[1][0]
    else:
        return
    if host not in (None, "127.0.0.1", b"127.0.0.1"):
        raise RuntimeError(f"a check tried to reach {host!r}")


sys.meta_path.insert(0, _TrioFinder)
sys.addaudithook(_keep_to_loopback)
