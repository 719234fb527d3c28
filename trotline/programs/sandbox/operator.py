"""The getters of `operator`. They live in the sandbox, since a sort's key cannot wait for the worker."""

from typing import Any


def itemgetter(key: Any, *others: Any) -> Any:
    if others:
        return lambda owner: tuple([owner[each] for each in (key, *others)])
    return lambda owner: owner[key]


def attrgetter(path: str, *others: str) -> Any:
    if others:
        return lambda owner: tuple([_attribute(owner, each) for each in (path, *others)])
    return lambda owner: _attribute(owner, path)


def _attribute(owner: Any, path: str) -> Any:
    for name in path.split("."):
        owner = getattr(owner, name)
    return owner
