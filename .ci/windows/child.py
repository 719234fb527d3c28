"""An MCP server that tells what it was given. As real ones do, it can leave a process running."""

import json
import os
import subprocess
import sys
import time

SLEEPER = [sys.executable, "-c", "import time; time.sleep(600)"]


def call(name, arguments):
    if name == "spawn":
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return {"pid": subprocess.Popen(SLEEPER, **quiet).pid}
    if name == "crash":
        os._exit(3)
    return {"arguments": arguments, "argv": sys.argv[1:], "env": dict(os.environ), "pid": os.getpid()}


def answer(method, params):
    if method == "initialize":
        about = {"name": "child", "version": "1"}
        return {
            "result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}
        }
    if method == "tools/list":
        shape = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
        return {"result": {"tools": [{"name": name, **shape} for name in ("echo", "spawn", "crash")]}}
    if method == "tools/call":
        text = json.dumps(call(params["name"], params.get("arguments")), ensure_ascii=False)
        return {"result": {"content": [{"type": "text", "text": text}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
sys.stderr.reconfigure(encoding="utf-8")
print("The child is up: 潮汐", file=sys.stderr)
for message in map(json.loads, sys.stdin.buffer):
    if "id" in message:
        reply = {"jsonrpc": "2.0", "id": message["id"], **answer(message["method"], message.get("params"))}
        print(json.dumps(reply, ensure_ascii=False))
if "--linger" in sys.argv:
    time.sleep(600)
