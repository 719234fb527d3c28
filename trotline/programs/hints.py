"""The way that works, for the errors that programs meet most. Pure."""

import builtins
import re

_MODULES = (
    "Import only asyncio, base64, bisect, collections, copy, csv, dataclasses, datetime, decimal, fnmatch, "
    "functools, hashlib, html, io, itertools, json, math, operator, os.path, pathlib, random, re, "
    "statistics, string, textwrap, time, tomllib, typing, unicodedata or urllib.parse"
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
    "'Semaphore'": "Leave it out, since calls already wait their turn",
    "'_Parts' object has no attribute 'port'": "That URL's port is not valid",
    "'file' argument must be": "Use the file's write()",
    "'list' object is not an iterator": "A generator expression is a list here, so put iter() around it",
}
_METHOD = re.compile(r"AttributeError: (?:type object )?'(\w+)' (?:object )?has no attribute '(\w+)'")


def way_that_works(message: str, shapes: list[str]) -> str:
    """It is empty if none is known."""
    if (found := _METHOD.match(message)) and hasattr(vars(builtins).get(found[1]), found[2]):
        return f"A built-in method can only be called here, so write lambda x: ….{found[2]}(…)"
    if "JSONDecodeError" in message and any(each.startswith("read_url gave str") for each in shapes):
        return "read_url gives text under header lines. For a JSON document's value, pass it jsonpath='$'"
    return next((way for pattern, way in _WAYS.items() if re.search(pattern, message)), "")
