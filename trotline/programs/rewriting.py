"""Makes a program ready for Monty: the usual imports, and other words for common idioms that Monty lacks."""

import ast
import re
import textwrap
from types import MethodDescriptorType
from typing import Any

PRELUDE = """
import asyncio, json, re

async def _trotline_caught(awaitable):
    try:
        return await awaitable
    except Exception as error:
        return error

def _trotline_gather(*awaitables, return_exceptions=False):
    return asyncio.gather(*[_trotline_caught(each) if return_exceptions else each for each in awaitables])

def _trotline_first(results_of, items):
    for item in items:
        results = results_of(item)
        if results:
            return iter(results)
    return iter([])
"""

_FENCED = re.compile(r"(\s*)```\w* *(\n.*)```", re.S)
_METHODS = {
    kind.__name__: {name for name, each in vars(kind).items() if isinstance(each, MethodDescriptorType)}
    for kind in (str, bytes, dict, list, set, re.Pattern)
}
_TAKE_A_KEY = ("sorted", "sort", "min", "max", "groupby", "nlargest", "nsmallest")


def unwrapped(code: str) -> str:
    """Without a Markdown fence around it, or an indent on every line. Lines keep their numbers."""
    code = code.replace("\r\n", "\n")
    if fenced := _FENCED.fullmatch(code.rstrip()):
        code = fenced[1] + fenced[2]
    return code if re.search(r"^\S", code, re.M) else textwrap.dedent(code)


def rewritten(code: str) -> tuple[str, dict[int, int] | None]:
    """The code to run and, if it differs, the line on which each of its statements was written."""
    try:
        before = ast.dump(tree := ast.parse(code))
        if (after := ast.dump(_Idioms().visit(tree))) == before:
            return code, None
        if ast.dump(again := ast.parse(text := ast.unparse(tree))) != after:
            return code, None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return code, None  # Monty says what is wrong with it.
    pairs = zip(_lines(again), _lines(tree), strict=True)
    return text, dict(pairs)


def _lines(tree: ast.AST) -> list[int]:
    return [node.lineno for node in ast.walk(tree) if isinstance(node, ast.stmt | ast.ExceptHandler)]


class _Idioms(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        for keyword in node.keywords:
            if keyword.arg == "return_exceptions" and ast.unparse(node.func) in ("asyncio.gather", "gather"):
                node.func = _expression("_trotline_gather")
            elif keyword.arg == "key" and name in _TAKE_A_KEY:
                keyword.value = _as_function(keyword.value)
        match node.func, node.args:
            case ast.Name("map" | "filter"), [function, *_]:
                node.args[0] = _as_function(function)
            case ast.Name("next"), [ast.GeneratorExp() as generator, *_]:
                node.args[0] = _as_iterator(generator)
        return node

    def visit_Delete(self, node: ast.Delete) -> ast.stmt:
        self.generic_visit(node)
        match node.targets:
            case [ast.Subscript(owner, key)] if not isinstance(key, ast.Slice):
                popping = ast.Call(ast.Attribute(owner, "pop", ast.Load()), [key], [])
                # As an expression, it could become the program's result.
                assignment = ast.Assign([ast.Name("_trotline_deleted", ast.Store())], popping)
                return ast.copy_location(assignment, node)
        return node


def _as_function(node: ast.expr) -> ast.expr:
    """Monty can call a built-in type's method, but cannot pass it around."""
    match node:
        case ast.Attribute(ast.Name(kind), method) if method in _METHODS.get(kind, ()):
            return _expression(f"lambda self, *others: self.{method}(*others)")
        case ast.Attribute(owner, method) if any(method in each for each in _METHODS.values()):
            return ast.Call(_expression(f"lambda self: lambda *others: self.{method}(*others)"), [owner], [])
    return node


def _as_iterator(node: ast.GeneratorExp) -> ast.expr:
    """Monty makes a generator into a list at once, but `next` must take no more items than it needs."""
    if any(isinstance(each, ast.Await | ast.NamedExpr) for each in ast.walk(node)):
        return node  # In a lambda these would mean something else.
    items, node.generators[0].iter = node.generators[0].iter, _expression("[_trotline_item]")
    results_of: Any = _expression("lambda _trotline_item: None")
    results_of.body = ast.ListComp(node.elt, node.generators)
    return ast.Call(_expression("_trotline_first"), [results_of, items], [])


def _expression(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body
