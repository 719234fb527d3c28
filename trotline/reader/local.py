"""Begins the reading of a local file, whose bytes are in hand."""

import dataclasses
import time

from msgspec.structs import replace

from trotline.document.leaves import Position
from trotline.extract.document import Options
from trotline.failures import NeedsBrowser, UnsupportedType
from trotline.fetch.messages import Response
from trotline.reader.lines import LINE_FRAGMENT, Source, has_lines, position_of
from trotline.reader.page import Page
from trotline.reader.reader import Reader, noting_privacy
from trotline.reader.reading import Reading


async def load_file(reader: Reader, file: Response, options: Options, *, is_questioned: bool = False) -> Page:
    parser = reader.parser.remembering(reader.settings.cache_ttl, however_small=is_questioned)
    try:
        return noting_privacy(replace(await parser.page(file, options), checked_at=time.time()))
    except NeedsBrowser:
        cause = "the file has no text until its scripts run, and a local file's are never run"
        raise UnsupportedType(cause, "Try another") from None


async def at_line(reader: Reader, reading: Reading, file: Response) -> Reading:
    """A fragment such as #L12 starts it at that line of a text file."""
    page, line = reading.page, LINE_FRAGMENT.fullmatch(reading.fragment)
    if not (line and has_lines(page.form) and page.url == file.url):
        return reading
    start = await reader.workers.run(_position, page, file, int(line[1]))
    warnings = (
        () if start else (f"No text was found from line {line[1]} on, so the file is given from the top.",)
    )
    return dataclasses.replace(
        reading, fragment="", start=start or Position(), warnings=reading.warnings + warnings
    )


def _position(page: Page, file: Response, line: int) -> Position | None:
    return position_of(line, page.leaves, Source(file.body, file.url))
