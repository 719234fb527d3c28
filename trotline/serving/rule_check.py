"""Finds the access rules that match nothing. A misspelt one would leave a tool open, or a person shut out."""

import logging
import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from trotline.access.patterns import Item, matches, may_match
from trotline.access.rights import Rights
from trotline.access.rules import GROUP, SCOPE
from trotline.failures import Failure
from trotline.gateway.child import Child
from trotline.gateway.gateway import Gateway, item_of
from trotline.settings.model import Rule, Settings
from trotline.tool_names import listed_name
from trotline_actors.tasks import fan_out

log = logging.getLogger(__name__)

_SCOPE_NAME = re.compile(r"[!#-\[\]-~]+")
_AT_ONCE = 16


class Key(NamedTuple):
    """An owner's name, or one of its patterns, and where that stands in the settings."""

    name: str
    field: str
    pattern: str = ""


def keys_of(settings: Settings) -> set[Key]:
    owners = {
        Key(name, field) for field in ("access", "token_rate_limits") for name in getattr(settings, field)
    }
    return owners | {
        Key(name, field, pattern)
        for name, rule in settings.access.items()
        for field in ("allow", "deny", "listed")
        for pattern in getattr(rule, field) or ()
    }


def unmatched_owners(keys: Collection[Key], settings: Settings) -> Iterator[str]:
    tokens, subject = [*settings.tokens, *["default"] * bool(settings.token)], f"{settings.oauth_issuer}#"
    for name, field, _ in sorted(key for key in keys if not key.pattern):
        prefixes = (subject, *(SCOPE, GROUP) * (field == "access")) if settings.oauth_issuer else ()
        is_bad_scope = name.startswith(SCOPE) and not _SCOPE_NAME.fullmatch(name.removeprefix(SCOPE))
        if name not in tokens and (not name.startswith(prefixes) or name in prefixes or is_bad_scope):
            valid = [*tokens, *(each + ("SUBJECT" if each == subject else "NAME") for each in prefixes)]
            yield f"{field} names {name!r}. Valid values: {', '.join(valid) or 'none'}."


async def unmatched_patterns(
    keys: Collection[Key], own: Collection[Item], gateway: Gateway, *, may_start: bool
) -> list[str]:
    """A server is started only if its cached catalogue does not settle the matter."""
    doubtful, unlistable = sorted(key for key in keys if key.pattern), dict(gateway.problems)

    async def list_anew(child: Child) -> None:
        try:
            if may_start:
                await child.refresh(always=True)
            elif not child.listing:
                unlistable[child.name] = ""
        except Failure as failure:
            unlistable[child.name] = failure.cause

    with gateway.held():
        for fetch in (None, _recall, list_anew):
            wanted = [
                each
                for each in gateway.children
                if any(may_match(key.pattern, each.name) for key in doubtful)
            ]
            if fetch:
                await fan_out(fetch, wanted, limit=_AT_ONCE)
            items = [*own, *_items(gateway)]
            doubtful = [key for key in doubtful if not _is_matched(key, items)]
    found = []
    for name, field, pattern in doubtful:
        where = f"{pattern!r} in {field} of [access.{name}]"
        if not (server := next((each for each in unlistable if may_match(pattern, each)), None)):
            found.append(f"{where} matches no tool.{_hint(pattern, items)}")
        elif may_start:
            log.warning(
                "%s was not checked, since %s cannot be listed: %s", where, server, unlistable[server]
            )
    return found


async def _recall(child: Child) -> None:
    await child.load(may_start=child.builtin)


def _items(gateway: Gateway) -> Iterator[Item]:
    for child in gateway.children:
        yield Item.resources_of(child.name)
        yield from (item_of(child, "tools", tool) for tool in child.offered.tools)
        yield from (item_of(child, "prompts", prompt) for prompt in child.offered.prompts)


def _is_matched(key: Key, items: Collection[Item]) -> bool:
    _, field, pattern = key
    if field == "deny":
        return any(map(Rights([Rule(deny=(pattern,))]).denies, items))
    return any(matches(pattern, item) for item in items)


def _hint(pattern: str, items: Collection[Item]) -> str:
    names = {listed_name(item.server, item.name) if item.server else item.name: item.name for item in items}
    close = [name for name, bare in names.items() if bare == pattern] or get_close_matches(pattern, names, 1)
    return f" Did you mean {close[0]!r}?" if close else ""
