"""Finds the access rules that match nothing. A misspelt one would leave a tool open, or a person shut out."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from trotline.access.patterns import Item, matches, may_match
from trotline.access.rights import Rights
from trotline.access.rules import GROUP, SCOPE
from trotline.failures import Failure
from trotline.gateway.child import Child
from trotline.gateway.gateway import item_of
from trotline.settings.model import Rule, Settings
from trotline.tool_names import listed_name
from trotline_actors.tasks import fan_out, time_limit

_SCOPE_NAME = re.compile(r"[!#-\[\]-~]+")
_AT_ONCE = 16
_LISTING_SECONDS = 20


class Key(NamedTuple):
    """An owner's name, or one of its patterns, and where that stands in the settings."""

    name: str
    field: str
    pattern: str = ""

    @property
    def owner(self) -> "Key":
        return Key(self.name, "access")

    def __str__(self) -> str:
        return f"{self.pattern!r} in {self.field} of [access.{self.name}]"


class Verdict(NamedTuple):
    """Each of these is a sentence about one pattern."""

    unmatched: list[str]
    unchecked: list[str]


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
    tokens, subject = _token_names(settings), f"{settings.oauth_issuer}#"
    for name, field, _ in sorted(key for key in keys if not key.pattern):
        prefixes = (subject, *(SCOPE, GROUP) * (field == "access")) if settings.oauth_issuer else ()
        is_bad_scope = name.startswith(SCOPE) and not _SCOPE_NAME.fullmatch(name.removeprefix(SCOPE))
        if name not in tokens and (not name.startswith(prefixes) or name in prefixes or is_bad_scope):
            valid = [*tokens, *(each + ("SUBJECT" if each == subject else "NAME") for each in prefixes)]
            yield f"{field} names {name!r}. Valid values: {', '.join(valid) or 'none'}."


def gaps(settings: Settings, before: Settings | None) -> Iterator[str]:
    """These may be meant, so they stop nothing. This reads the disk."""
    if before and before.access and not settings.access:
        yield "no access rule is left, so every token may use everything"
    for name in _token_names(settings) if settings.access else ():
        if name not in settings.access:
            yield f"the token {name!r} has no access rule, so it gets nothing"
    for name, rule in settings.access.items():
        for folder in (each for each in rule.folders if not os.path.isdir(os.path.expanduser(each))):
            yield f"the folder {folder} in [access.{name}] does not exist, or is no folder"


def _token_names(settings: Settings) -> list[str]:
    return [*settings.tokens, *["default"] * bool(settings.token)]


async def check_patterns(
    keys: Collection[Key],
    own: Collection[Item],
    children: Sequence[Child],
    others: Sequence[Child],
    problems: Mapping[str, str],
    *,
    may_start: bool,
) -> Verdict:
    """One of the `children` is started only if no known catalogue settles the matter.

    The `others` are only looked at. A server may list its tools only for an owner who has logged in.
    """
    doubtful, unlistable = sorted(key for key in keys if key.pattern), dict(problems)

    async def list_anew(child: Child) -> None:
        try:
            if may_start:
                with time_limit(_LISTING_SECONDS, f"the start of {child.name}"):
                    await child.refresh(always=True)
            elif not any(each.listing for each in others if each.name == child.name):
                unlistable[child.name] = "it has not been needed yet"
        except Failure as failure:
            unlistable[child.name] = failure.cause

    for fetch in (None, _recall, list_anew):
        if fetch:
            wanted = [each for each in children if any(may_match(key.pattern, each.name) for key in doubtful)]
            await fan_out(fetch, wanted, limit=_AT_ONCE)
        items = {*own, *_items([*children, *others])}
        doubtful = [key for key in doubtful if not _is_matched(key, items)]
    if doubtful:  # Any server's catalogue may hold what was meant.
        await fan_out(_recall, children, limit=_AT_ONCE)
        items = {*own, *_items([*children, *others])}
    verdict = Verdict([], [])
    for key in doubtful:
        if server := next((each for each in unlistable if may_match(key.pattern, each)), None):
            verdict.unchecked.append(
                f"{key} was not checked, since {server} cannot be listed: {unlistable[server]}"
            )
        else:
            verdict.unmatched.append(f"{key} matches no tool.{_hint(key.pattern, items)}")
    return verdict


async def _recall(child: Child) -> None:
    await child.load(may_start=child.builtin)


def _items(children: Iterable[Child]) -> Iterator[Item]:
    for child in children:
        yield Item.resources_of(child.name)
        yield from (item_of(child, "tools", tool) for tool in child.offered.tools)
        yield from (item_of(child, "prompts", prompt) for prompt in child.offered.prompts)


def _is_matched(key: Key, items: Collection[Item]) -> bool:
    _, field, pattern = key
    if field == "deny":
        return any(map(Rights([Rule(deny=(pattern,))]).denies, items))
    return any(matches(pattern, item) for item in items)


def _hint(pattern: str, items: Collection[Item]) -> str:
    names = {
        listed_name(item.server, item.name) if item.server else item.name: item.name for item in sorted(items)
    }
    close = [name for name, bare in names.items() if pattern in (bare, name.replace("__", "_"))]
    close += [f"{item.server}__*" for item in items if pattern.rstrip("*_") == item.server]
    close = close or get_close_matches(pattern, names, 1)
    return f" Did you mean {close[0]!r}?" if close else ""
