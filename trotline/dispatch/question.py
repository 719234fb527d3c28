"""The question that a person is asked about a call, and what their answer means."""

import json
from collections.abc import Sequence

from trotline.dispatch.call import ToolCall
from trotline_protocol.jsonrpc import Json

FIELD = "allow"
ONCE, SESSION, ALWAYS = "once", "for this session", "always"

_SHOWN_CHARACTERS = 6000
_SHORTEST_VALUE = 200
_SHOWN_STEPS = 10
_CHOICE = {"type": "string", "title": "Allow this tool", "enum": [ONCE, SESSION, ALWAYS], "default": ONCE}


def question_about(call: ToolCall, with_choice: bool = True) -> Json:
    return _form(_message(call), {FIELD: _CHOICE} if with_choice else {})


def question_about_site(site: str, steps: Sequence[object]) -> Json:
    lines = [f"  {_shown(step, _SHORTEST_VALUE)}" for step in steps[:_SHOWN_STEPS]]
    lines += [f"  and {len(steps) - _SHOWN_STEPS} more"] * (len(steps) > _SHOWN_STEPS)
    lead = f"Let the agent act as you on {site}, where you are signed in, for this session? It begins with:"
    return _form("\n".join([lead, *lines]), {})


def _form(message: str, fields: Json) -> Json:
    form = {"type": "object", "properties": fields}
    return {"method": "elicitation/create", "params": {"message": message, "requestedSchema": form}}


def action_of(answer: object) -> object:
    return answer.get("action") if isinstance(answer, dict) else None


def extent_of(answer: object) -> str | None:
    """None unless the person accepted. An answer that makes no choice allows the one call."""
    match answer:
        case {"action": "accept", "content": {"allow": choice}} if choice in (SESSION, ALWAYS):
            return str(choice)
        case {"action": "accept"}:
            return ONCE
    return None


def _message(call: ToolCall) -> str:
    tool, server = (_visible(text[:200]) for text in (call.target.definition["name"], call.target.server))
    # One long value must not push the others out of sight.
    most = max(_SHOWN_CHARACTERS // (len(call.arguments) or 1), _SHORTEST_VALUE)
    lines = [
        f"  {_shown(name, _SHORTEST_VALUE)}: {_shown(value, most)}" for name, value in call.arguments.items()
    ]
    arguments = "\n".join(["with these arguments?", *lines]) if lines else "with no arguments?"
    return f"Run the tool {tool} of the server {server}, {arguments}"


def _shown(value: object, most: int) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if len(text) > most:
        text = f"{text[: most // 2]} [{len(text) - most:,} characters are not shown] {text[-(most // 2) :]}"
    return _visible(text)


def _visible(text: str) -> str:
    """Line breaks, and marks that reorder or hide text, could make a call look like another."""
    return "".join(each if each.isprintable() else f"\\u{ord(each):04x}" for each in text)
