"""A legacy stdio server on the standard library, with the bad habits named in its arguments."""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time

HABITS = sys.argv[1:]
WRONG = "It went wrong" + os.environ.get("API_KEY", "")
TOOLS, ANSWERS, CANCELLED, IDS, WRITING = {}, {}, [], itertools.count(), threading.Lock()


def send(**message):
    with WRITING:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def tool(function):
    TOOLS[function.__name__] = function
    return function


@tool
def echo(call, words):
    return words


@tool
def raw(call, line, padding=0):
    """Writes the line ahead of its proper reply."""
    line = line.replace("ID", str(call["_meta"]["progressToken"])).replace("PAD", "x" * padding)
    with WRITING:
        print(line, flush=True)
    return "proper"


@tool
def pid(call):
    return os.getpid()


@tool
def surroundings(call):
    return {"env": dict(os.environ), "cwd": os.getcwd()}


@tool
def crash(call):
    print(f"fatal: the key {os.environ.get('API_KEY')} is not valid", file=sys.stderr, flush=True)
    os._exit(3)


@tool
def work(call, seconds=60, reports=0):
    for done in range(reports):
        time.sleep(seconds / reports)
        send(method="notifications/progress", params={**call["_meta"], "progress": done})
    time.sleep(0 if reports else seconds)
    return "done"


@tool
def wedge(call):
    """Nothing is ever written again."""
    WRITING.acquire()


@tool
def lines(call, count):
    return "".join(f"Line {number} of the log.\n" for number in range(count))


@tool
def cancelled(call):
    return len(CANCELLED)


@tool
def ask(call, question):
    request_id = next(IDS)
    ANSWERS[request_id] = threading.Event(), []
    form = {"message": question, "requestedSchema": {"type": "object", "properties": {}}}
    send(id=request_id, method="elicitation/create", params=form)
    ANSWERS[request_id][0].wait()
    return ANSWERS[request_id][1][0]


@tool
def grow(call, name, quietly=False):
    TOOLS[name] = echo
    if not quietly:
        send(method="notifications/tools/list_changed")
    return "grown"


@tool
def breed(call):
    """One grandchild stays in our group, and one leaves it."""
    sleeper = [sys.executable, "-c", "import time; time.sleep(100)"]
    return [os.getpid(), *(subprocess.Popen(sleeper, start_new_session=new).pid for new in (False, True))]


if "extras" in HABITS:

    @tool
    def result(call, file):
        """The file holds the whole result."""
        with open(file, encoding="utf-8") as opened:
            return json.load(opened)

    @tool
    def note(call, mark):
        with open(os.environ["JOURNAL"], "a") as journal:
            journal.write(f"{mark}\n")
        time.sleep(0.005)
        return [mark, os.environ["VERSION"]]

    @tool
    def kill(call, pid):
        os.kill(pid, signal.SIGKILL)


def definition(name):
    required = ["words"] if TOOLS[name] is echo else []
    return {"name": name, "inputSchema": {"type": "object", "properties": {}, "required": required}}


def answer(method, params):
    if method == "initialize":
        return {
            "protocolVersion": "2024-11-05",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "plain"},
        } | ({"instructions": "Count lines first."} if "instructions" in HABITS else {})
    if method == "tools/list":
        if path := os.environ.get("CATALOGUE"):
            with open(path, encoding="utf-8") as file:
                return {"tools": json.load(file)}
        start, odd = (
            int(params.get("cursor", 0)),
            [{"title": "nameless"}, {"name": "bare", "description": None}],
        )
        names = list(TOOLS)[start : start + 4]
        return {"tools": [*map(definition, names)], "nextCursor": str(start + 4)} if names else {"tools": odd}
    value = TOOLS[params["name"]](params, **params["arguments"])
    if params["name"] == "result":
        return value
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


def handle(request):
    try:
        send(id=request["id"], result=answer(request["method"], request["params"]))
    except (KeyError, TypeError):
        send(id=request["id"], error={"code": -32603, "message": WRONG, "data": {"own": True}})


def flood(stream):
    while True:
        with WRITING:
            stream.write("noise\n" * 2000)
            stream.flush()
        time.sleep(0.001)


if log := os.environ.get("STARTS"):
    with open(log, "a") as starts:
        starts.write("x")
if "slow" in HABITS:
    time.sleep(1.5)
if "banner" in HABITS:
    print('Welcome!\n{"level": "info", "id": 1}\nStarting... ', end="", flush=True)
if "stubborn" in HABITS:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
for name in {"stdout", "stderr"} & set(HABITS):
    threading.Thread(target=flood, args=(getattr(sys, name),), daemon=True).start()
for line in () if "hang" in HABITS else sys.stdin:
    message = json.loads(line)
    if message.get("method") == "server/discover" and {"exit_on_probe", "ignore_probe"} & set(HABITS):
        if "exit_on_probe" in HABITS:
            sys.exit(1)
    elif message.get("method") == "ping" and "ignore_ping" in HABITS:
        pass
    elif "method" not in message:
        ANSWERS[message["id"]][1].append(message.get("result") or message["error"])
        ANSWERS[message["id"]][0].set()
    elif "id" in message:
        threading.Thread(target=handle, args=(message,), daemon=True).start()
    elif message["method"] == "notifications/cancelled":
        CANCELLED.append(message["params"]["requestId"])
if {"stubborn", "hang"} & set(HABITS):
    time.sleep(100)
