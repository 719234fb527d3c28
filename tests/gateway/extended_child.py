"""A stdio server with an app, skills and a tool that requires a task. It is legacy unless told otherwise."""

import hashlib
import json
import os
import sys

LABEL, *HABITS = sys.argv[1:]
APPS, RELATED = "io.modelcontextprotocol/ui", "io.modelcontextprotocol/related-task"
PAGE = "ui://chart/page.html"
FILES = {
    "skill://tides/SKILL.md": f"---\nname: tides\ndescription: Read tide tables\n---\nBy {LABEL}.",
    "skill://tides/ports/oban.md": f"Oban, by {LABEL}",
}
PAGES = {PAGE: f"<html>{LABEL}</html>", "ui://other": "<html>other</html>"}
CAPABILITIES = {
    "tools": {},
    "resources": {},
    "tasks": {"cancel": {}, "requests": {"tools": {"call": {}}}},
    "extensions": {"io.modelcontextprotocol/skills": {"directoryRead": "directories" in HABITS}},
}
DECLARED, TASKS, CANCELLED, WAITING = {}, {}, [], {}


class Refusal(Exception):
    pass


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


def tools(declared):
    has_apps = APPS in declared.get("extensions", {}) and not os.path.exists(os.environ.get("NO_APPS", ""))
    ui = {
        "chart": {"resourceUri": PAGE},
        "refresh": {"visibility": ["app"]},
        "erase": {"visibility": ["app"]},
        "think": {"visibility": ["model"]},
    }
    names = ["chart", "think", "meta", "cancelled", "slow", *["refresh", "erase"] * has_apps]
    return [
        {"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
        | ({"_meta": {"ui": ui[name]}} if has_apps and name in ui else {})
        | ({"execution": {"taskSupport": "required"}} if name == "slow" else {})
        for name in names + ["search"] * ("search" in HABITS)
    ]


def skill():
    files = [
        {"uri": uri, "digest": f"sha256:{hashlib.sha256(body.encode()).hexdigest()}", "size": len(body)}
        for uri, body in FILES.items()
    ]
    frontmatter = {"name": "tides", "description": "Read tide tables"}
    return {"uri": files[0]["uri"], "frontmatter": frontmatter, "resources": files}


def call(params):
    name, arguments = params["name"], params.get("arguments", {})
    if name == "slow":
        if "task" not in params:
            raise Refusal(-32601, "It requires a task")
        TASKS[task_id := f"task-{len(TASKS)}"] = arguments | {"token": params["_meta"]["progressToken"]}
        return {"task": {"taskId": task_id, "status": "working", "pollInterval": 50}}
    if name in ("meta", "cancelled"):
        return text(params["_meta"] if name == "meta" else CANCELLED)
    if rows := list(range(arguments.get("rows", 0))):
        return text(rows) | ({} if arguments.get("bare") else {"structuredContent": {"rows": rows}})
    return text(f"{name} of {LABEL}")


def answer(request_id, method, params):
    """It is None if the reply comes later."""
    task, uri = TASKS.get(task_id := params.get("taskId")), params.get("uri")
    match method:
        case "server/discover" if "modern" in HABITS:
            return {"supportedVersions": ["2026-07-28"], "capabilities": CAPABILITIES}
        case "initialize":
            DECLARED.update(params["capabilities"])
            return {"protocolVersion": "2025-11-25", "capabilities": CAPABILITIES}
        case "tools/list":
            meta = params.get("_meta", {})
            return {"tools": tools(meta.get("io.modelcontextprotocol/clientCapabilities", DECLARED))}
        case "tools/call":
            return call(params)
        case "resources/list":
            return {"resources": [{"uri": each, "name": "page"} for each in PAGES]}
        case "resources/read" if uri in FILES | PAGES:
            return {
                "contents": [
                    {"uri": uri, "text": (FILES | PAGES)[uri], "_meta": {"ui": {"prefersBorder": True}}}
                ]
            }
        case "skills/list" if "no_skills" not in HABITS:
            return {"skills": [skill()]} if "cursor" in params else {"skills": [], "nextCursor": "more"}
        case "skills/get" if uri == skill()["uri"]:
            return {"skill": skill(), "cacheScope": "public"}
        case "resources/directory/read" if "directories" in HABITS:
            return {"resources": [{"uri": f"{uri}/live.md", "name": "live.md"}]}
        case "tasks/get":
            send(method="notifications/progress", params={"progressToken": task["token"], "progress": 7})
            return {
                "taskId": task_id,
                "status": task["status"],
                "statusMessage": task.get("says"),
                "pollInterval": 50,
            }
        case "tasks/cancel":
            CANCELLED.append(task_id)
            return {"taskId": task_id, "status": "cancelled"}
        case "tasks/result" if task["status"] == "input_required":
            WAITING[task_id] = request_id
            form = {"message": task["says"], "requestedSchema": {"type": "object", "properties": {}}}
            send(
                id=task_id,
                method="elicitation/create",
                params=form | {"_meta": {RELATED: {"taskId": task_id}}},
            )
            return None
        case "tasks/result" if task["status"] == "completed":
            return text("done") | {"_meta": {RELATED: {"taskId": task_id}}}
    raise Refusal(-32602, "There is none")


for line in sys.stdin:
    message = json.loads(line)
    if "method" not in message:
        send(id=WAITING.pop(message["id"]), result=text(message.get("result") or message["error"]))
    elif "id" in message:
        try:
            if (result := answer(message["id"], message["method"], message.get("params", {}))) is not None:
                send(id=message["id"], result=result)
        except Refusal as refusal:
            send(id=message["id"], error=dict(zip(("code", "message"), refusal.args, strict=True)))
