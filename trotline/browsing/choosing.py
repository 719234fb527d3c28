"""Finds the one control that a step names, or says why there is none. Pure."""

import re
from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches
from itertools import dropwhile, takewhile

from trotline.browsing.controls import Control, quoted
from trotline.browsing.looking import Seen, comparable
from trotline.failures import InvalidArgument, NotFound

_REF = re.compile(r"\[?e(\d{1,9})(?:\]|\s.*\]|)", re.DOTALL)
_MOST_NAMED = 8
LISTS = ("combobox", "listbox")
OPTIONS = ("option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem")
LOOK_AGAIN = 'Use a ref from the page as it is now; view="page" gives all of it'


def ref_in(on: str) -> int:
    return int(found[1]) if (found := _REF.fullmatch(on.strip())) else 0


def by_ref(seen: Seen, ref: int) -> Control | None:
    return next((each for each in seen.controls if each.ref == ref), None)


def choose(seen: Seen, on: str, roles: Collection[str] = ()) -> Control:
    """Of several with one name, those that have one of the roles are meant, and those in an open dialog."""
    if ref := ref_in(on):
        if control := by_ref(seen, ref):
            return control
        if any(ref == each for _, each in seen.refs):
            raise NotFound(f"e{ref} is hidden now", "Open what holds it first")
        raise NotFound(
            f"e{ref} {'has gone from' if ref < seen.next_ref else 'was never on'} this page", LOOK_AGAIN
        )
    if not (found := named(seen.controls, on, roles)):
        raise NotFound(f"nothing on the page is named {quoted(on[:100])}", _nearest(seen, on))
    if len(found) == 1 or _lead_to_one_page(found):
        return found[0]
    if not found[0].ref:
        raise InvalidArgument(f"the page has the words {quoted(on)} in {len(found)} places", LOOK_AGAIN)
    raise InvalidArgument(f"{quoted(on)} fits {len(found)} controls: {listed(found)}", "Give the ref of one")


def named(controls: Sequence[Control], name: str, roles: Collection[str] = ()) -> list[Control]:
    wanted = _bare(name)
    places = [n for n, each in enumerate(controls) if wanted in map(_bare, each.names)]
    found = [controls[n] for n in places]
    if roles and not any(each.role in roles for each in found):  # Words before a field are its label.
        following = (controls[n + 1] for n in places if not controls[n].ref and n + 1 < len(controls))
        found += [each for each in following if each.role in roles]
    preferences: list[Callable[[Control], object]] = [
        lambda each: each.role in roles,
        lambda each: each.ref,
        lambda each: each.is_in_dialog,
        lambda each: name.strip() in each.names,
    ]
    for is_preferred in preferences:
        found = [*filter(is_preferred, found)] or found
    return found


def options_of(owner: Control, now: Sequence[Control], before: Sequence[Control]) -> list[Control]:
    """Another list may have an option of the same name, and so may a link or a heading.

    `before` are the controls from before the list was opened.
    """
    if owner.role == "listbox":
        after = [*dropwhile(lambda each: each.ref != owner.ref, now)][1:]
        return [
            each for each in takewhile(lambda each: each.role not in LISTS, after) if each.role in OPTIONS
        ]
    earlier = {each.place for each in before}
    new = [each for each in now if each.place not in earlier and each.role != "listbox"]
    return (
        [each for each in new if each.role in OPTIONS]
        or new
        or [each for each in now if each.role in OPTIONS]
    )


def listed(controls: Sequence[Control]) -> str:
    more = f" and {len(controls) - _MOST_NAMED} more" * (len(controls) > _MOST_NAMED)
    return " ".join(map(str, controls[:_MOST_NAMED])) + more


def _bare(name: str) -> str:
    """A label's colon and its mark for a required field are no part of the name."""
    return comparable(name).rstrip(" :*") or name.strip()


def _lead_to_one_page(links: Sequence[Control]) -> bool:
    places = {(each.role, each.address, each.place.frame) for each in links}
    return (
        len(places) == 1
        and links[0].address[:1] not in "#"
        and not links[0].address.startswith("javascript:")
    )


def _nearest(seen: Seen, on: str) -> str:
    wanted, names = (
        _bare(on),
        {_bare(name): each for each in seen.controls if each.ref for name in each.names},
    )
    close = [name for name in names if wanted in name] or get_close_matches(wanted, [*names][:2000], 3)
    return (
        f"The nearest are {listed([*{names[n].ref: names[n] for n in close}.values()])}"
        if close
        else LOOK_AGAIN
    )
