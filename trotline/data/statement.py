"""What the words of an SQL statement show, without parsing it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))|'(?P<text>(?:[^']|'')*)'|"(?P<quoted>(?:[^"]|"")*)"
    |`(?P<ticked>(?:[^`]|``)*)`|\[(?P<bracketed>[^\]]*)\]|(?P<number>\.?\d[\w.]*)
    |(?P<word>(?:\w|[^\x00-\x7f])+)|(?P<sign>\S)""",
    re.X | re.S,
)
_FENCED = re.compile(r"```(?:sql\w*)?\s(.*)```", re.S | re.I)

_ENDS_A_TERM = {*"+-,<>=|;", *"select where and or by when then else as from having on order group".split()}  # noqa: SIM905
_NUMERIC_CALLS = {"cast", "max", "min", "total", "abs", "round", "sum", "avg", "median"}
_OPERATORS = {*"<>+-*/", "between"}


def _is_sorted_by_place(tokens: list[str]) -> bool:
    return re.search(r"order by \d", " ".join(tokens)) is not None


def _operand(tokens: Iterable[str], opening: str, closing: str, ends: set[str]) -> Iterator[str]:
    depth = 0
    for token in tokens:
        depth += (token == opening) - (token == closing)
        if depth < 0 or (not depth and token.rstrip("(") in ends):
            return
        yield token


def named_extras(sql: str) -> list[str]:
    """Gives the tables that the SQL may name, and that a database has only on demand."""
    return sorted(set(re.findall(r"\bt(?:\d+_text|\d{3,}(?:_totals)?)\b", sql.lower())))


class Statement:
    def __init__(self, sql: str) -> None:
        self.sql = (fenced[1] if (fenced := _FENCED.fullmatch(sql.strip())) else sql).strip()
        self._tokens = [token for token in _TOKEN.finditer(self.sql) if not token["comment"]]

    def all(self, kind: str) -> list[str]:
        return [token[kind] for token in self._tokens if token[kind] is not None]

    @cached_property
    def words(self) -> set[str]:
        return set(map(str.lower, self.all("word")))

    @cached_property
    def names(self) -> set[str]:
        """Gives whatever could name a table or a column, in lower case."""
        quoted = [*(name.replace('""', '"') for name in self.all("quoted")), *self.all("ticked")]
        return self.words | {name.lower() for name in (*quoted, *self.all("bracketed"))}

    @property
    def has_frames(self) -> bool:
        return "over" in self.words and bool(self.words & {"rows", "range", "groups", "filter"})

    @property
    def has_star(self) -> bool:
        """It selects every column of something."""
        pairs = pairwise(self._tokens)
        return any(b[0] == "*" and a[0].lower() in ("select", "distinct", ",", ".") for a, b in pairs)

    def _places(self, name: str) -> Iterator[tuple[list[str], list[str]]]:
        """Gives the tokens before and after each use of a name, in lower case, the nearest first."""
        texts = [token[0].lower() for token in self._tokens]
        for at, token in enumerate(self._tokens):
            if (
                token["text"] is None
                and token[token.lastgroup or 0].replace('""', '"').lower() == name.lower()
            ):
                start = at - 2 if texts[at - 1] == "." else at
                yield texts[:start][::-1], texts[at + 1 :]

    def takes_for_a_number(self, name: str) -> bool:
        """It sorts by this column, compares its size or calculates with it."""
        for before, after in self._places(name):
            is_argument = before[:1] == ["("] and not _NUMERIC_CALLS.isdisjoint(before[1:2])
            is_operand = not _OPERATORS.isdisjoint(before[:1] + after[:1]) and after[:2] != ["-", ">"]
            is_sorted = "order" in before and not {"select", "limit"} & {*before[: before.index("order")]}
            if (
                is_argument
                or is_operand
                or is_sorted
                or (_is_sorted_by_place(after) and "from" not in before)
            ):
                return True
        return False

    def compares_with_a_number(self, name: str) -> bool:
        return any(
            re.match(r"(?:[<>=!] |between |in \( )+\d", " ".join(after[:4]))
            for _, after in self._places(name)
        )

    def divisions(self) -> Iterator[set[str]]:
        """Gives the tokens of each division's two operands, in lower case. A call has its bracket."""
        texts = [(token[token.lastgroup or 0]).lower() for token in self._tokens]
        texts = [f"{a}(" if b == "(" and a.isidentifier() else a for a, b in pairwise([*texts, ""])]
        for at in [at for at, token in enumerate(self._tokens) if token["sign"] == "/"][:100]:
            left = _operand(reversed(texts[:at]), ")", "(", _ENDS_A_TERM)
            yield {*left, *_operand(texts[at + 1 :], "(", ")", _ENDS_A_TERM | {"*", "/"})}

    @property
    def strict(self) -> str:
        """SQLite takes a misspelt name for a text if it is in double quotes, but not in backticks."""

        def ticked(token: re.Match[str]) -> str:
            name = token["quoted"]
            return token[0] if name is None else "`" + name.replace('""', '"').replace("`", "``") + "`"

        return _TOKEN.sub(ticked, self.sql)
