"""Writes discovery's answers: a JSON array of tools first, and then notes, names and instructions."""

from collections.abc import Sequence

from trotline.gateway.discovery import Found
from trotline.gateway.selection import within_budget
from trotline.gateway.summary import names_by_server, outline
from trotline.paging.tokens import estimate_tokens
from trotline_protocol.jsonrpc import Json, encode

UNSURE = "Choose from these tools, if any fits."

_HOW_TO_USE = "A full name is SERVER__TOOL. Pass names as query for their schemas."
_SHOWN = ("name", "description", "inputSchema")
_SURE_SCHEMA_TOKENS = 1100
_UNSURE_SCHEMA_TOKENS = 600
_NAME_TOKENS = 1000
_SIBLING_TOKENS = 200


def definition(tool: Json) -> Json:
    hints = {"annotations": tool["annotations"]} if "annotations" in tool else {}
    return {key: tool.get(key, "") for key in _SHOWN} | hints


def worth_showing(found: Found) -> list[Json]:
    """The best tools, as far as their schemas are worth their tokens. A guess is worth few."""
    room = _SURE_SCHEMA_TOKENS if found.is_sure else _UNSURE_SCHEMA_TOKENS
    for count, tool in enumerate(found.best):
        room -= estimate_tokens(encode(definition(tool)).decode())
        if room < 0 and count >= max(found.named, found.is_sure):
            return found.best[:count]
    return found.best


def other_names(found: Found, shown: Sequence[Json], max_tokens: int) -> str:
    """Every tool's name if the ranking is unsure. Otherwise, the other tools of the best one's server."""
    rest = ", ".join(tool["name"] for tool in found.best[len(shown) :])
    lead = f"{'Next closest' if shown else 'Closest'}: {rest}. " if rest else ""
    if not found.is_sure:
        tools, room, lead = found.ranked, _NAME_TOKENS, f"{lead}{UNSURE} {_HOW_TO_USE}"
    else:
        server = None if found.named else found.best[0].get("_server")
        given = {tool["name"] for tool in found.best}
        tools = [
            tool
            for tool in found.ranked
            if server and tool.get("_server") == server and tool["name"] not in given
        ]
        room, lead = (
            _SIBLING_TOKENS,
            f"{lead}The first one's server has more. {_HOW_TO_USE}" if tools else lead,
        )
    names = names_by_server(tools, min(room, max_tokens - estimate_tokens(lead)))
    text = f"{lead}\n{names}".strip()
    if estimate_tokens(text) <= max_tokens:
        return text
    return "A larger max_tokens gives other tools' names."


def outlines_within(tools: Sequence[Json], notes: str, max_tokens: int) -> list[str]:
    """If the outlines do not all fit, the names alone are worth more than some of them."""
    outlines = [*map(outline, tools)]
    notes = f"{notes} Pass names as query for their schemas.".strip() if tools else notes
    if estimate_tokens(encode(outlines).decode()) + estimate_tokens(notes) > max_tokens:
        outlines = [{"name": tool["name"]} for tool in tools]
        notes = f"The descriptions need a larger max_tokens. {notes}"
    return within_budget(outlines, notes, max_tokens)
