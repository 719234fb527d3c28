"""What discovery shows: the document that a JSONPath runs on, and which servers are missing."""

import os
import time
from collections.abc import Collection, Sequence
from urllib.parse import urlsplit

from trotline.gateway.child import Child
from trotline.gateway.gateway import Gateway
from trotline.gateway.summary import some_of
from trotline_protocol.jsonrpc import Json

_LONGEST_PROBLEM = 160
_OLD = 86400
_NAME_TOKENS = 60


def overview(gateway: Gateway, own_tools: Sequence[Json], hidden: Collection[str] = ()) -> Json:
    """In MCP Browser's shape, without the `hidden` servers."""
    tools = [
        *own_tools,
        *(
            offer.listed
            | {
                "_server": offer.child.name,
                "_original_name": offer.definition["name"],
                "_server_description": offer.child.entry.description,
            }
            for offer in gateway.offers("tools")
            if offer.child.name not in hidden
        ),
    ]
    children = [child for child in gateway.known if child.name not in hidden]
    servers = {child.name: _describe(child, gateway.instructions_of(child)) for child in children} | {
        name: {"name": name, "available": False, "error": problem}
        for name, problem in gateway.problems.items()
    }
    names = [tool["name"] for tool in tools]
    return {"tools": tools, "tool_names": names, "servers": servers, "metadata": {"servers": servers}}


def shown(root: Json) -> Json:
    """Without what only ranking needs."""
    tools = [
        {key: value for key, value in tool.items() if key != "_server_description"} for tool in root["tools"]
    ]
    return root | {"tools": tools}


def _describe(child: Child, instructions: str) -> Json:
    """Arguments and paths often hold keys, so only the program or the host is shown."""
    entry = child.entry
    place = (
        os.path.basename(entry.command[0]) if entry.command else urlsplit(entry.url).netloc.rpartition("@")[2]
    )
    return {
        "name": child.name,
        "description": entry.description,
        "command": [place] if place else None,
        "available": child.listing is not None and not child.problem,
        **({"instructions": instructions} if instructions else {}),
    } | ({"error": child.problem} if child.problem else {})


def missing_note(gateway: Gateway, among: Collection[str] | None = None) -> str:
    """No word of what is withheld is shown, since its text is what cannot be trusted."""
    missing = {name: why for name, why in gateway.missing().items() if among is None or name in among}
    changed = [
        f"What changed in {child.name} is withheld until the user, and not you, runs "
        f"`{child.entry.terminal_command('trust')}`."
        for child in gateway.known
        if child.withheld and (among is None or child.name in among)
    ]
    return " ".join(filter(None, [_missing_servers(missing), *changed]))


def is_old(child: Child) -> bool:
    return child.listing is not None and not child.builtin and time.time() - child.listed_at > _OLD


def stale_note(children: Sequence[Child], step: str) -> str:
    """Which of these servers may have other tools by now than their catalogues show."""
    silent = [child.name for child in children if child.is_unconfirmed]
    old = [child.name for child in children if is_old(child) and not child.is_unconfirmed]
    notes = {
        "These servers have not confirmed their tools, which may have changed: {}.": silent,
        "These servers last listed their tools over a day ago: {}. " + step: old,
    }
    return " ".join(note.format(some_of(names, _NAME_TOKENS)) for note, names in notes.items() if names)


def _missing_servers(missing: dict[str, str]) -> str:
    if len(missing) > 8:
        return f"These servers' tools are missing, and $.servers says why: {', '.join(missing)}."
    reasons = [f"{name} ({_brief(why)})" for name, why in missing.items()]
    return f"These servers' tools are missing: {'; '.join(reasons)}." if missing else ""


def _brief(text: str) -> str:
    text, half = " ".join(text.split()), _LONGEST_PROBLEM // 2
    return text if len(text) <= _LONGEST_PROBLEM else f"{text[:half]} … {text[-half:]}"
