"""`trotline log`"""

import re
import time
from argparse import Namespace
from datetime import datetime
from fnmatch import fnmatchcase

from trotline.app import App
from trotline.cli.output import print_json, print_note, print_text
from trotline.dispatch.call_log import CallLog, LoggedCall
from trotline.failures import InvalidArgument
from trotline_protocol.jsonrpc import Json

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_FILTERS = ("tool", "server", "owner", "client", "outcome")
_SHORT_ID = 8


async def run(app: App, options: Namespace) -> None:
    since = _time_of(options.since) if options.since else 0
    patterns = {name: pattern for name in _FILTERS if (pattern := getattr(options, name)) is not None}

    def is_wanted(record: LoggedCall) -> bool:
        return record.time >= since and all(
            fnmatchcase(getattr(record, name), each) for name, each in patterns.items()
        )

    records = await app[CallLog].newest(is_wanted, max(options.limit, 0) or (0 if options.json else 50))
    if options.json:
        print_json([_as_json(record) for record in records])
    elif records:
        rows = [_as_row(record) for record in records]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print_text("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
    else:
        print_note("No call is in the log." if not (patterns or since) else "No call in the log matches.")


def _time_of(text: str) -> float:
    if age := re.fullmatch(r"(\d{1,9}) ?([smhd])", text.strip()):
        return time.time() - int(age[1]) * _UNITS[age[2]]
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError, OSError):
        raise InvalidArgument(
            "--since is not valid", "Give an age such as 2h or 7d, or a date such as 2026-03-09"
        ) from None


def _as_json(record: LoggedCall) -> Json:
    optional = {
        "id": _id(record.id),
        "program": _id(record.program),
        "trace_id": record.trace,
        "error": record.error,
        "arguments": record.arguments,
    }
    return {
        "time": datetime.fromtimestamp(record.time).astimezone().isoformat(timespec="milliseconds"),
        **{name: getattr(record, name) for name in _FILTERS},
        "duration_ms": round(record.seconds * 1000, 1),
        "size": record.size,
    } | {name: value for name, value in optional.items() if value}


def _id(number: int) -> str:
    return f"{number:016x}" if number else ""


def _as_row(record: LoggedCall) -> list[str]:
    when = datetime.fromtimestamp(record.time).isoformat(" ", "seconds")
    who = " ".join(filter(None, (record.owner, record.client))) or "-"
    cells = [
        when,
        who,
        record.tool,
        record.outcome,
        f"{record.seconds * 1000:.0f} ms",
        f"{record.size:,} characters",
        " from ".join(_id(each)[:_SHORT_ID] for each in (record.id, record.program) if each),
        " ".join(filter(None, (record.error, record.arguments))),
    ]
    return [" ".join(cell.split()) for cell in cells]  # A client's name cannot add a line.
