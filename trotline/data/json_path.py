"""JSONPath, in which `=~` searches rather than matching the whole string. It must run in a worker."""

import json
import re
from functools import reduce
from typing import Any, NamedTuple

from trotline.data.pointer import Node
from trotline.failures import InvalidArgument
from trotline.paging.json_parts import member_path


class Matches(NamedTuple):
    values: list[Any]
    places: list[tuple[int | str, ...]]
    singular: bool
    """The path names one place, so it could not have matched more."""

    def nodes(self, root_path: str) -> list[Node]:
        pairs = zip(self.places, self.values, strict=True)
        return [Node(reduce(member_path, place, root_path), value) for place, value in pairs]


def find_all(expression: str, root: Any, example: str = "$.items[?(@.state == 'open')].title") -> Matches:
    import jsonpath

    class Environment(jsonpath.JSONPathEnvironment):
        def compare(self, left: object, operator: str, right: object) -> bool:
            if operator == "=~" and isinstance(right, re.Pattern):
                return isinstance(left, str) and right.search(left) is not None
            if operator == "=~" and isinstance(right, str):
                return isinstance(left, str) and re.search(right, left) is not None
            return super().compare(left, operator, right)

    try:
        path = Environment().compile(expression)
        # The library would parse a string as JSON.
        found = list(path.finditer(json.dumps(root) if isinstance(root, str) else root))
        is_singular = isinstance(path, jsonpath.JSONPath) and path.singular_query()
        return Matches([each.obj for each in found], [each.parts for each in found], is_singular)
    except jsonpath.JSONPathError as error:
        index = error.token.index if error.token and error.token.index >= 0 else len(expression)
        problem = f"{error.args[0]} at character {index + 1}"
    except re.error as error:
        index = max(expression.find(f"/{error.pattern!s}") + 1 or expression.find(str(error.pattern)), 0)
        problem = f"{error.msg} at character {index + (error.pos or 0) + 1}"
    except (OverflowError, ValueError):
        problem = "a number in it is too large, or is not whole"
    except RecursionError:
        problem = "it is nested too deeply"
    raise InvalidArgument(f"jsonpath is not valid: {problem}", f"Write it like {example}")


def check(expression: str) -> None:
    find_all(expression, {})
