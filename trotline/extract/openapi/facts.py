"""Keywords and their values in few words. What is too long becomes a link to its place."""

import re
from collections.abc import Container

from trotline.document.text import Text, joined, marked
from trotline.extract.openapi.nodes import Node, link_to
from trotline.extract.text import one_line, printable
from trotline.extract.values import dump

_LONGEST_VALUE = 120
_BARE = re.compile(r"(?!(?:true|false|null)\Z)[^\W\d][\w./:+-]*")
_FLAGS = {"readOnly": "read-only", "writeOnly": "write-only"}
_OFF_BY_DEFAULT = frozenset(
    [*_FLAGS, "deprecated", "required", "uniqueItems", "allowEmptyValue", "allowReserved"]
)


def literal(value: object) -> str:
    """A string is quoted unless it is one word that could be nothing else."""
    return value if isinstance(value, str) and _BARE.fullmatch(value) else printable(dump(value))


def fact(key: str, node: Node) -> Text:
    if key in _OFF_BY_DEFAULT and isinstance(node.value, bool):
        return Text(_FLAGS.get(key, key) * node.value)
    if key == "pattern" and isinstance(node.value, str):
        return joined(["pattern ", marked("code", printable(node.value).replace("\n", r"\n"))])
    value = literal(node.value)
    return (
        Text(f"{one_line(key)} {value}")
        if len(value) <= _LONGEST_VALUE
        else link_to(node.pointer, one_line(key))
    )


def other_facts(node: Node, shown: Container[str]) -> list[Text]:
    """So no keyword is lost for being rare or new. Extensions are left to the specification's pointers."""
    keys = [key for key in node.fields if key not in shown and not key.startswith("x-")]
    return [text for key in keys if (text := fact(key, node.at(key))).words]


def example_in(node: Node) -> str:
    """Gives a short example, if there is one."""
    examples = node.fields.get("examples")
    value = node.fields.get("example", examples[0] if isinstance(examples, list) and examples else None)
    return "" if value is None or len(written := literal(value)) > _LONGEST_VALUE else f"Example: {written}"
