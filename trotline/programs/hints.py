"""The way that works, for the errors that programs meet most. Pure."""

import re
from collections import Counter, defaultdict, deque
from datetime import date, datetime, time, timedelta
from decimal import Decimal

_MODULES = (
    "Import only asyncio, base64, bisect, collections, copy, csv, dataclasses, datetime, decimal, fnmatch, "
    "functools, hashlib, heapq, html, io, itertools, json, math, operator, os.path, pathlib, random, "
    "re, statistics, string, textwrap, time, tomllib, typing, unicodedata or urllib.parse"
)
_WAYS = {
    "the JSON object must be str": "A call's JSON is already parsed, so leave out json.loads",
    r"No module named '(requests|httpx|aiohttp|urllib\.request)'": "Fetch with await call('read_url', url=…)",
    "No module named": _MODULES,
    "^PermissionError": "A program reaches files only through a tool",
    "cannot suspend in this synchronous context": "Call that in a loop or a comprehension, not in key or map",
    "'del' statement": "Use pop()",
    "yield expressions": "Return a list",
    "callable replacement": "Loop over re.finditer()",
    "'OrderedDict'": "Use dict, which keeps its order",
    "'isocalendar'": "Use strftime('%G %V %u')",
    "'Semaphore'": "Leave it out, since calls already wait their turn",
    "'_Parts' object has no attribute 'port'": "That URL's port is not valid",
    "'file' argument must be": "Use the file's write()",
    "'list' object is not an iterator": "A generator expression is a list here, so put iter() around it",
}
_NO_ATTRIBUTE = re.compile(
    r"AttributeError: (?:type object )?'(?:\w+\.)?(\w+)' (?:object )?has no attribute '(\w+)'"
)
_BUILT_IN = (str, bytes, int, float, list, tuple, dict, set, Counter, defaultdict, deque)
_TYPES = {
    kind.__name__: kind
    for kind in (*_BUILT_IN, date, datetime, time, timedelta, Decimal, re.Pattern, re.Match)
}


def lacks_attribute(message: str) -> bool:
    """Whether the error is of an attribute that Python has, so that the program is not at fault."""
    found = _NO_ATTRIBUTE.match(message)
    return bool(found and found[1] in _TYPES and hasattr(_TYPES[found[1]], found[2]))


def way_that_works(message: str, shapes: list[str]) -> str:
    """It is empty if none is known."""
    if "JSONDecodeError" in message and any(each.startswith("read_url gave str") for each in shapes):
        return "read_url gives text under header lines. For a JSON document's value, pass it jsonpath='$'"
    passing = "Write it another way. To pass a built-in method around, wrap it in a lambda"
    ways = (way for pattern, way in _WAYS.items() if re.search(pattern, message))
    return next(ways, passing if lacks_attribute(message) else "")
