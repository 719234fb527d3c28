"""Opens the file that a fragment names inside an archive or a message."""

import difflib
import re
from pkgutil import resolve_name
from urllib.parse import quote, unquote

import msgspec
from msgspec.structs import replace

from trotline.extract.content import recognise
from trotline.extract.document import Body, Document, Options
from trotline.extract.formats import BY_LABEL, SOURCE_CODE, Format
from trotline.extract.listing import File, address_of, plain_name
from trotline.extract.office.package import past_unpacking_limit
from trotline.failures import NotFound, TooLarge

_DEEPEST = 8
_MOST_COMPARED = 2000
_ROOT = "https://files.invalid/"
"""A file is read as if it were on this site, since a link cannot be resolved against a fragment."""
_UNDER_ROOT = re.compile(re.escape(_ROOT).encode() + rb'([^"\\?#]*)(?:\?[^"\\\s#]*)?')
_WITH_RELATIVE_LINKS = frozenset(
    ["html", "xhtml", "markdown", "ipynb", "xml", "docx", "odt", "doc", "rtf", "pptx", "odp", "ppt", "epub"]
)


def open_file(form: str, data: bytes, url: str, path: str, max_unpacked_bytes: int) -> tuple[Format, Body]:
    """`url` is the container's, without a fragment. `path` may lead on through containers inside it."""
    kind, body = BY_LABEL[form], Body(data, url, form)
    rest, unpacked = plain_name(path), 0
    for _ in range(_DEEPEST):
        files: dict[str, File] = resolve_name(f"trotline.extract.{kind.lister}")(body.data)
        name = _first_step(rest, files, body.url)
        file, address, rest = files[name], address_of(name, body.url), rest[len(name) + 1 :]
        if (unpacked := unpacked + file.size) > max_unpacked_bytes:
            raise past_unpacking_limit(f"the file {name[:200]!r}", max_unpacked_bytes)
        kind, body = recognise(file.load(), file.content_type, _ROOT + quote(name), max_unpacked_bytes)
        body = replace(body, url=address)
        if not rest:
            has_links = kind.name in _WITH_RELATIVE_LINKS
            return kind._replace(reader="files:read_file") if has_links else kind, body
        if not kind.lister:
            raise NotFound(f"{name[:200]!r} holds no files, so it has no {rest[:200]!r}", f"Read {address}")
    raise TooLarge(f"the file is inside more than {_DEEPEST} archives or messages", "Try another copy")


def read_file(body: Body, options: Options) -> Document:
    """Reads a container's file so that its relative links lead to the files beside it."""
    from trotline.extract.html.saved import read_saved

    container, _, path = body.url.partition("#")
    inside = replace(body, url=_ROOT + path)
    read = BY_LABEL.get(body.form, SOURCE_CODE).read
    document = read_saved(inside, options) if body.form in ("html", "xhtml") else read(inside, options)

    def restored(match: re.Match[bytes]) -> bytes:
        address = address_of(unquote(match[1].decode()), container) if match[1] else container
        return msgspec.json.encode(address)[1:-1]

    # Addresses stand in spans, figures, links and metadata alike, and one pass over the JSON finds them all.
    encoded, count = _UNDER_ROOT.subn(restored, msgspec.json.encode(document))
    return msgspec.json.decode(encoded, type=Document) if count else document


def _first_step(path: str, files: dict[str, File], container: str) -> str:
    if steps := [name for name in files if f"{path}/".startswith(f"{name}/")]:
        return max(steps, key=len)
    if nearest := _nearest(path[:200].lower(), list(files)):
        addresses = ", ".join(f"#{address_of(name, container).partition('#')[2]}" for name in nearest)
        step = f"The nearest are {addresses}. Read {container} for the whole list"
    else:
        step = f"It holds no files, so read {container} itself"
    raise NotFound(f"it holds no file named {path[:200]!r}", step)


def _nearest(wanted: str, names: list[str]) -> list[str]:
    last = wanted.rpartition("/")[2]
    likely = sorted(names, key=lambda name: (wanted not in name.lower(), last not in name.lower()))

    def likeness(name: str) -> tuple[bool, float]:
        return wanted in name.lower(), difflib.SequenceMatcher(None, wanted, name[-200:].lower()).ratio()

    return sorted(likely[:_MOST_COMPARED], key=likeness, reverse=True)[:5]
