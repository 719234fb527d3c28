"""JSON Pointers (RFC 6901), and values together with the paths that lead to them."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from trotline.failures import NotFound
from trotline.paging.json_parts import member_path
from trotline.paging.text import brief


class Node(NamedTuple):
    path: str
    value: Any


def resolve(root: Any, fragment: str) -> Node:
    node = Node("$", root)
    for part in unquote(fragment).split("/")[1:]:
        key, value = part.replace("~1", "/").replace("~0", "~"), node.value
        if isinstance(value, dict) and key in value:
            node = Node(member_path(node.path, key), value[key])
        elif isinstance(value, list) and re.fullmatch(r"0|[1-9][0-9]{0,9}", key) and int(key) < len(value):
            node = Node(member_path(node.path, int(key)), value[int(key)])
        elif key:  # A slash at the end asks for nothing more.
            step = "Write a / inside a key as ~1, or use jsonpath"
            raise NotFound(f"there is no {brief(key, 60)!r} in {node.path}, which {shape_of(value)}", step)
    return node


def shape_of(value: Any) -> str:
    if isinstance(value, dict):
        return f"has the keys {brief(', '.join(value), 300)}" if value else "is empty"
    if isinstance(value, list):
        first = f", and the first {shape_of(value[0])}" if value and isinstance(value[0], dict) else ""
        return f"has {len(value)} rows{first}"
    return "is a single value"
