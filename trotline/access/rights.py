"""What one caller may use, by all the rules that match it."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from trotline.access.patterns import Item, covers, matches, may_match, spells_out
from trotline.settings.model import Rule
from trotline.tool_names import BUILTIN
from trotline_actors.baggage import Carried

_REMEMBERED_VERDICTS = 4096
_ONBOARDING = (Item("", "onboarding", False), Item(f"{BUILTIN}onboarding", "onboarding", False))
"""These are two names of one tool."""


class Rights:
    """Each `allow` adds to the others, and any `deny` wins. A rule with no `allow` limits them all."""

    def __init__(
        self, rules: Sequence[Rule], listed: Sequence[str] = (), *, cuts_results: bool = False
    ) -> None:
        limits = [rule for rule in rules if rule.allow is None]
        grants = [rule for rule in rules if rule.allow is not None] or [Rule(allow=("*",))] * bool(rules)
        only_reads = any(rule.read_only for rule in limits)
        self._allow = [(each, only_reads or rule.read_only) for rule in grants for each in rule.allow or ()]
        """Each pattern comes with whether it gives only what is read-only."""
        self._deny = [pattern for rule in rules for pattern in rule.deny]
        sites = [rule.sign_ins for rule in rules if rule.sign_ins is not None] or [("*",)] * bool(rules)
        self._sites = [pattern.casefold() for patterns in sites for pattern in patterns]
        self.listed = (*listed, *(pattern for rule in rules for pattern in rule.listed))
        self.folders = tuple(folder for rule in rules for folder in rule.folders)
        self.metrics = any(rule.metrics for rule in rules)
        self.has_every_tool = ("*", False) in self._allow and not self._deny
        # The rest of a cut result must be within reach. This tool calls nothing that is not permitted.
        if cuts_results and self._allow and not self._permits(Item("", "mcp_call")):
            self._allow.append(("mcp_read", True))
        self.permits = lru_cache(_REMEMBERED_VERDICTS)(self._permits)

    def _permits(self, item: Item) -> bool:
        allowed = any(
            matches(pattern, item) and (item.read_only or not only_reads)
            for pattern, only_reads in self._allow
        )
        return allowed and not self.denies(item)

    def denies(self, item: Item) -> bool:
        """A slip of letter case must not leave a tool open."""
        same = _ONBOARDING if item._replace(read_only=False) in _ONBOARDING else (item,)
        return any(
            matches(pattern, each) or matches(pattern.casefold(), each.folded())
            for pattern in self._deny
            for each in same
        )

    def lacks_hints(self, tools: Sequence[Item]) -> bool:
        """Whether a server gives nothing only because it marks none of its tools as read-only."""
        if any(item.read_only or self.permits(item) for item in tools):
            return False
        return any(self.permits(item._replace(read_only=True)) for item in tools)

    def lists(self, item: Item) -> bool:
        return any(matches(pattern, item) for pattern in self.listed)

    def may_reach(self, server: str) -> bool:
        """Whether anything of the server's could be permitted, so that its catalogue is needed."""
        is_denied = any(covers(pattern.casefold(), server.casefold()) for pattern in self._deny)
        return not is_denied and any(may_match(pattern, server) for pattern, _ in self._allow)

    def knows_of(self, server: str) -> bool:
        """Whether the server may be named, whatever its catalogue holds."""
        return self.may_reach(server) and any(
            spells_out(pattern, server) or (covers(pattern, server) and not only_reads)
            for pattern, only_reads in self._allow
        )

    def may_sign_in(self, host: str) -> bool:
        return any(fnmatchcase(host, pattern) for pattern in self._sites)


EVERYTHING = Rights([Rule(metrics=True)])

current_rights = Carried[Rights]()
"""These are the rights of the call in hand. There are none for the user at this machine."""
