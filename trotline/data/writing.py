"""An answer to SQL as blocks, or as CSV."""

import csv
import io
import re

from trotline.data.query import Answer
from trotline.data.wording import shown
from trotline.document.blocks import Block, Table, code_block, remark
from trotline.extract.text import printable

_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
_QUOTED = "A text that a spreadsheet would take for a formula has a ' before it."


def as_blocks(answer: Answer) -> tuple[Block, ...]:
    if not answer.columns:
        return (code_block(printable(answer.schema), ""),)
    rows = tuple(
        tuple([printable(each) if type(each) is str else shown(each) for each in row]) for row in answer.rows
    )
    table = Table(tuple(map(printable, answer.columns)), rows)
    if not answer.schema:
        return (table,)
    return (
        table,
        remark("If you expected more, see how the values are written"),
        code_block(printable(answer.schema), ""),
    )


def as_csv(answer: Answer) -> tuple[str, list[str]]:
    """Gives the file, and the notes that go with it."""
    notes, file = dict.fromkeys(answer.notes), io.StringIO()

    def field(value: object) -> str:
        if isinstance(value, str) and _FORMULA.match(value):
            notes[_QUOTED] = None
            return f"'{value}"
        return "" if value is None else shown(value)

    csv.writer(file, lineterminator="\n").writerows(map(field, row) for row in (answer.columns, *answer.rows))
    return (file.getvalue().removesuffix("\n") if answer.columns else answer.schema), [*notes]
