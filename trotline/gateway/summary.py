"""Names the user's tools in few tokens, for a client or a model that looks for a tool by its words."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest

from trotline.gateway.signatures import argument_names
from trotline.paging.tokens import estimate_tokens, fit
from trotline.tool_names import BUILTIN
from trotline_protocol.jsonrpc import Json

_WORD = re.compile(r"[A-Z]{2,20}(?![a-z])|[A-Z]?[a-z]{3,20}|[^\W\d_A-Za-z]{2,20}")
_PLAIN_NAME = re.compile(r"[\w.-]{1,64}", re.ASCII)
_DESCRIPTION_CHARACTERS = 200
_OUTLINE_CHARACTERS = 100
_NO_PREFIX = "With no prefix"
_NAMES_LEFT_OUT = "Names left out: {}, of {} servers. Pass server for one's tools, or jsonpath $.tool_names."


def summary(tools: Mapping[str, Sequence[Json]], max_tokens: int, *, with_words: bool) -> str:
    """`tools` are by server. A search does not split `read_file` into words, so it needs those as well."""
    words = _words(tools.values()) if with_words else []
    room = max_tokens - min(estimate_tokens(" ".join(words)), max_tokens // 2)
    lines: dict[str, str] = {}
    # The smallest servers go first, and leave what they do not use to the others.
    waiting = sorted((name for name in tools if tools[name]), key=lambda name: -len(tools[name]))
    while waiting:
        share, server = room // len(waiting), waiting.pop()
        names = [tool["name"] for tool in tools[server] if _PLAIN_NAME.fullmatch(tool["name"])]
        line = f"{server}: {some_of(names, share - estimate_tokens(f'{server}: and 1000 more; '))}"
        if (cost := estimate_tokens(f"{line}; ")) <= share:
            lines[server], room = line, room - cost
    text = f" Their tools: {'; '.join(lines[name] for name in tools if name in lines)}." if lines else ""
    if words:
        listed = f"{text} Keywords: {' '.join(words)} "
        text = listed[: max(fit(listed, max_tokens), len(text))].rpartition(" ")[0] or text
    return text


def names_by_server(tools: Sequence[Json], max_tokens: int) -> str:
    """A line of names for each prefix. The servers take turns at the budget, each with its first tools."""
    groups: dict[str, list[str]] = {}
    for tool in tools:
        prefix = tool.get("_server", "").removeprefix(BUILTIN)
        label = prefix if prefix and tool["name"].startswith(f"{prefix}__") else _NO_PREFIX
        groups.setdefault(label, []).append(tool["name"].removeprefix(f"{label}__"))
    if estimate_tokens(text := _lines(groups, groups)) <= max_tokens:
        return text
    room = max_tokens - estimate_tokens(_NAMES_LEFT_OUT.format(len(tools), len(groups)))
    kept: dict[str, list[str]] = {}
    turns = zip_longest(*([(label, name) for name in names] for label, names in groups.items()))
    for label, name in filter(None, chain.from_iterable(turns)):
        room -= estimate_tokens(f" {name}" if label in kept else f"\n{label}: {name} (+1000 more)")
        if room < 0:
            break
        kept.setdefault(label, []).append(name)
    short = sum(len(kept.get(label, ())) < len(names) for label, names in groups.items())
    left_out = _NAMES_LEFT_OUT.format(len(tools) - sum(map(len, kept.values())), short)
    return f"{left_out}\n{_lines(kept, groups)}".rstrip()


def _lines(kept: Mapping[str, Sequence[str]], groups: Mapping[str, Sequence[str]]) -> str:
    """Spaces part the names, since commas would cost a third more."""
    return "\n".join(
        f"{label}: {' '.join(names)}"
        + (f" (+{more} more)" if (more := len(groups[label]) - len(names)) else "")
        for label, names in kept.items()
    )


def outline(tool: Json) -> Json:
    """A tool's name, the start of its description, and its arguments with `?` after the optional ones."""
    about = " ".join(str(tool.get("description") or "").split()).partition(". ")[0]
    about = about if len(about) <= _OUTLINE_CHARACTERS else f"{about[:_OUTLINE_CHARACTERS]}…"
    return {"name": tool["name"], "description": about, "arguments": argument_names(tool)}


def some_of(names: Sequence[str], max_tokens: int) -> str:
    text = ", ".join(names)
    if (end := fit(text, max_tokens)) == len(text):
        return text
    shown = text[: max(end, 0)].split(", ")[:-1]
    return f"{', '.join(shown)} and {len(names) - len(shown)} more".lstrip()


def _words(servers: Iterable[Sequence[Json]]) -> list[str]:
    """The words of names come before those of descriptions, and the servers take turns."""
    tools = [tool for tool in chain.from_iterable(zip_longest(*servers)) if tool]
    texts = [tool["name"] for tool in tools]
    texts += [tool.get("description", "")[:_DESCRIPTION_CHARACTERS].partition(". ")[0] for tool in tools]
    return list(dict.fromkeys(word.lower() for text in texts for word in _WORD.findall(text)))
