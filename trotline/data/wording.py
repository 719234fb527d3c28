"""Names and values, as notes and schemas write them."""

import math
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache

from trotline.paging.text import brief

_EXAMPLES = 3


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    """It has quotation marks only if SQL needs them. Only SQLite knows which words it reserves."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return quoted(name)
    with closing(sqlite3.connect(":memory:")) as probe:
        try:
            is_free = probe.execute(f"SELECT {name} FROM (SELECT 7 AS {quoted(name)})").fetchone() == (7,)
        except sqlite3.OperationalError:
            is_free = False
    return name if is_free else quoted(name)


def literal(value: object, length: int = 30) -> str:
    return "'" + brief(value, length).replace("'", "''") + "'" if isinstance(value, str) else shown(value)


def shown(value: object) -> str:
    """A float loses only the noise of binary arithmetic, so that 0.1 + 0.2 is 0.3."""
    if isinstance(value, float):
        short = f"{value + 0.0:.14g}"
        return (
            short if not abs(float(short) - value) > 3 * math.ulp(value) else repr(value).removesuffix(".0")
        )
    return "NULL" if value is None else f"x'{value.hex()}'" if isinstance(value, bytes) else str(value)


def examples(texts: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    return ", ".join([*map(literal, distinct[:_EXAMPLES]), *["…"] * (len(distinct) > _EXAMPLES)])


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
