"""The parts of the standard library that a program gets from us, since Monty lacks them.

The worker runs the real functions. Each only turns text into text, and so reaches no file and no network.
"""

import html
import string
import textwrap
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any
from urllib import parse

_SOURCES = {
    "/heapq.py": "heapq.py",
    "/io.py": "io.py",
    "/operator.py": "operator.py",
    "/urllib/__init__.py": "__init__.py",
    "/urllib/parse.py": "urllib_parse.py",
}
_CHARACTERS = (
    "ascii_letters ascii_lowercase ascii_uppercase digits hexdigits printable punctuation whitespace"
)
_URL_FUNCTIONS = "quote quote_plus unquote unquote_plus urljoin parse_qs parse_qsl urlunparse urlunsplit"
_RESULTS = {kind.__name__: kind for kind in (parse.ParseResult, parse.SplitResult, parse.DefragResult)}


def read_module(*, name: str, args: tuple[Any, ...], **others: Any) -> Any:
    """Monty asks this for whatever a program wants of the system. All but our modules' code is refused."""
    from pydantic_monty import NOT_HANDLED

    if name == "Path.read_text" and (source := _SOURCES.get(str(args[0]))):
        return (files("trotline.programs") / "sandbox" / source).read_text(encoding="utf-8")
    return NOT_HANDLED


@cache
def worker_modules() -> dict[str, Any]:
    from pydantic_monty import ExternalModule

    splitters = {
        each.__name__: _describing(each) for each in (parse.urlparse, parse.urlsplit, parse.urldefrag)
    }
    own = {"replace": _describing(_replace), "urlencode": _urlencode}
    return {
        "html": ExternalModule(_members(html, "escape unescape")),
        "string": ExternalModule(_members(string, f"capwords {_CHARACTERS}")),
        "textwrap": ExternalModule(_members(textwrap, "dedent fill indent shorten wrap")),
        "worker_urllib": ExternalModule(_members(parse, _URL_FUNCTIONS) | splitters | own),
    }


def _members(module: object, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


def _describing(function: Callable[..., Any]) -> Callable[..., Any]:
    def describe(*arguments: Any, **options: Any) -> Any:
        parts = function(*arguments, **options)
        attributes = parts._asdict()
        for name in ("hostname", "username", "password", "port"):
            with suppress(AttributeError, ValueError):  # A bad port may fail only when it is read.
                attributes[name] = getattr(parts, name)
        return type(parts).__name__, parts._asdict(), parts.geturl(), repr(parts), attributes

    return describe


def _replace(kind: str, values: dict[str, Any], changes: dict[str, Any]) -> Any:
    return _RESULTS[kind](**values)._replace(**changes)


def _urlencode(pairs: Any, is_percent_only: bool, *options: Any, **named: Any) -> str:
    named["quote_via"] = parse.quote if is_percent_only else parse.quote_plus
    return parse.urlencode(pairs, False, *options, **named)
