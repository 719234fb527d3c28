"""The rules that are in force, and which of them match a caller."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from trotline.access.patterns import Item
from trotline.access.rights import Rights
from trotline.settings.model import Rule

SCOPE, GROUP = "scope:", "group:"
"""A role is one of these and a name from an OAuth token."""

_REMEMBERED_COMBINATIONS = 1024


class Rules:
    def __init__(
        self, by_name: Mapping[str, Rule], listed: Sequence[str], *, cuts_results: bool = False
    ) -> None:
        self._cuts_results = cuts_results
        self.replace(by_name, listed)

    def replace(self, by_name: Mapping[str, Rule], listed: Sequence[str]) -> None:
        """Calls that have begun keep the rights that they had."""

        @lru_cache(_REMEMBERED_COMBINATIONS)
        def combined(names: frozenset[str]) -> Rights:
            rules = [rule for name, rule in by_name.items() if name in names]
            return Rights(rules, listed, cuts_results=self._cuts_results)

        self._names, self._combined = frozenset(by_name), combined
        self.unlimited = Rights([Rule(metrics=True)], listed)
        self.scopes = [name.removeprefix(SCOPE) for name in by_name if name.startswith(SCOPE)]

    def of(self, owner: str, roles: frozenset[str] = frozenset()) -> Rights:
        """No rule applies to the user at this machine, who has no name."""
        return self._combined(self.matching(owner, roles)) if owner and self._names else self.unlimited

    def permit_resources(self, owner: str, roles: frozenset[str], server: str) -> bool:
        return self.of(owner, roles).permits(Item.resources_of(server))

    def matching(self, owner: str, roles: frozenset[str]) -> frozenset[str]:
        return self._names & (roles | {owner})
