"""`urllib.parse`. The worker runs the real one, and this gives its named tuples their methods again."""

from typing import Any

import worker_urllib as _real  # type: ignore[import-not-found]

quote, quote_plus, unquote, unquote_plus = _real.quote, _real.quote_plus, _real.unquote, _real.unquote_plus
urljoin, parse_qs, parse_qsl = _real.urljoin, _real.parse_qs, _real.parse_qsl


class _Parts:
    def __init__(self, description: Any) -> None:
        self._kind, self._values, self._url, self._repr, attributes = description
        for name, value in attributes.items():
            setattr(self, name, value)

    def geturl(self) -> Any:
        return self._url

    def _asdict(self) -> dict[str, Any]:
        return dict(self._values)

    def _replace(self, **changes: Any) -> Any:
        return _Parts(_real.replace(self._kind, self._values, changes))

    def __getitem__(self, place: Any) -> Any:
        return tuple(self._values.values())[place]

    def __iter__(self) -> Any:
        return iter(self[:])

    def __contains__(self, value: object) -> bool:
        return value in self[:]

    def __eq__(self, other: object) -> Any:
        return self[:] == (other[:] if isinstance(other, _Parts) else other)

    def __hash__(self) -> int:
        return hash(self[:])

    def __repr__(self) -> Any:
        return self._repr


def urlparse(*arguments: Any, **options: Any) -> Any:
    return _Parts(_real.urlparse(*arguments, **options))


def urlsplit(*arguments: Any, **options: Any) -> Any:
    return _Parts(_real.urlsplit(*arguments, **options))


def urldefrag(url: str) -> Any:
    return _Parts(_real.urldefrag(url))


def urlunparse(components: Any) -> Any:
    return _real.urlunparse(list(components))


def urlunsplit(components: Any) -> Any:
    return _real.urlunsplit(list(components))


def urlencode(query: Any, doseq: bool = False, *options: Any, quote_via: Any = None, **named: Any) -> Any:
    """Values become text here, since not every kind can leave the sandbox."""
    if quote_via not in (None, quote, quote_plus):
        raise NotImplementedError("quote_via must be quote or quote_plus")
    if not isinstance(query, dict | list | tuple):
        raise TypeError("not a valid non-string sequence or mapping object")
    pairs = [
        (_text(key), _text(each))
        for key, value in (query.items() if isinstance(query, dict) else query)
        for each in (value if doseq and _is_sequence(value) else [value])
    ]
    return _real.urlencode(pairs, quote_via == quote, *options, **named)


def _text(value: object) -> str | bytes:
    return value if isinstance(value, bytes) else str(value)


def _is_sequence(value: Any) -> bool:
    try:
        len(value)
    except TypeError:
        return False
    return not isinstance(value, str | bytes)
