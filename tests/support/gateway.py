"""Server files, and the children that tests put in them."""

import json
import sys

from tests.support.isolation import ROOT

FIXTURES = {"command": sys.executable, "args": ["-m", "tests.conformance_server", "stdio"], "cwd": str(ROOT)}


def entry(command, **more):
    return {"command": command[0], "args": list(command[1:]), **more}


def plain(*habits, **more):
    return entry([sys.executable, "-S", str(ROOT / "tests/gateway/plain_child.py"), *habits], **more)


def extended(label, *habits, **more):
    """A server with an app, skills and a tool that requires a task. It signs what it gives with `label`."""
    script = str(ROOT / "tests/gateway/extended_child.py")
    return entry([sys.executable, "-S", script, label, *habits], **more)


def servers(folder, **entries):
    """The flags that put these behind the gateway."""
    path = folder / "servers.json"
    path.write_text(json.dumps({"mcpServers": entries}), encoding="utf-8")
    return "--servers", str(path)
