"""OpenCode's rules for tools stand outside the entries, and call a tool `SERVER_TOOL`."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from msgspec.structs import replace

from trotline.gateway.entry import Entry
from trotline.gateway.files.fields import BadEntry, Fields

Rule = tuple[str, str]
"""A rule is a pattern, and `allow`, `ask` or `deny`."""


def tool_rules(top: Fields) -> list[Rule]:
    """The rules come in rising order of precedence."""
    tools = Fields(top.get("tools") or {}, "tools")
    rules = [(key, "allow" if tools.switch(key, True) else "deny") for key in tools.given]
    permission = top.get("permission") or {}
    given = {"*": permission} if isinstance(permission, str) else Fields(permission, "permission").given
    for key, value in given.items():
        # A table tells a built-in tool's arguments apart. Only its `*` can apply to a server's tool.
        rules.append((key, str(value.get("*", "") if isinstance(value, dict) else value)))
    if not isinstance(listed := top.get("permissions") or [], list):
        raise BadEntry("permissions must be a list")
    for rule in (Fields(each, "each of permissions") for each in listed):
        if rule.text("resource") in ("", "*"):
            rules.append((rule.text("action"), rule.text("effect")))
    if unknown := [key for key, effect in rules if effect not in ("", "allow", "ask", "deny")]:
        raise BadEntry(f"the permission for {unknown[0]} must be allow, ask or deny")
    return [(key, effect) for key, effect in rules if effect]


def with_rules(entry: Entry, rules: list[Rule]) -> Entry:
    prefix = re.sub(r"[^\w-]", "_", entry.name, flags=re.ASCII) + "_"
    effects: dict[str, str] = {}
    for pattern, effect in rules:
        for tools in _after_prefix(pattern, prefix):
            effects = ({} if tools == "*" else effects) | {tools: effect}
    allow = entry.allow
    if effects.get("*") == "deny" and (kept := tuple(key for key, each in effects.items() if each != "deny")):
        if allow is not None:
            raise BadEntry("both it and the file's rules list allowed tools; keep one of them")
        allow = kept
        del effects["*"]
    return replace(
        entry,
        allow=allow,
        deny=entry.deny + tuple(key for key, effect in effects.items() if effect == "deny"),
        confirm=entry.confirm + tuple(key for key, effect in effects.items() if effect == "ask"),
    )


def _after_prefix(pattern: str, prefix: str) -> Iterator[str]:
    """A tool's own name must match one of these for `pattern` to match it with the prefix."""
    for end in range(1, len(pattern) + 1):
        if fnmatchcase(prefix, pattern[:end]) and (rest := pattern[end - (pattern[end - 1] == "*") :]):
            yield rest
