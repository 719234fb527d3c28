"""Turns a README into an entry of the index. It runs in a worker."""

import io
import re
import tarfile
import zlib
from collections.abc import Iterator

from trotline.decoding import decode
from trotline.document.blocks import Block, Heading, Lines
from trotline.document.text import Text
from trotline.extract.document import Document, Metadata
from trotline.extract.text import printable
from trotline.failures import TooLarge, UnsupportedType
from trotline.fetch.messages import Response
from trotline.sites.entries import IndexedPage, entry_of
from trotline.sites.registries.release import Form, Readme

_FILE = re.compile(r"(?i)(?:\./)?[^/]+/readme(?:\.(md|markdown|rst|txt))?")
_FORMS: dict[str, Form] = {"md": "markdown", "markdown": "markdown", "rst": "rst"}
_RST_TITLE = re.compile(r"(?:([=~^*#+`'\"-])\1{2,}+\n *)?(\S.*)\n([=~^*#+`'\"-])\3{2,}+ *(?:\n|\Z)")


def readme_entry(source: Readme | Response, title: str, max_unpacked_bytes: int) -> IndexedPage | None:
    """A response is a package's tarball, or its README as HTML."""
    if isinstance(source, Readme):
        readme = source
    elif source.body.startswith(b"\x1f\x8b") or "html" not in source.headers.get("content-type", ""):
        readme = _in_tarball(source.body, max_unpacked_bytes)
    else:
        readme = Readme(source.text, "html")
    document = Document(metadata=Metadata(title=title), blocks=tuple(_blocks(readme)))
    entry = entry_of(document, "", [])
    return entry if entry.pieces else None


def _blocks(readme: Readme) -> list[Block]:
    from trotline.extract.html.fragments import fragment_blocks
    from trotline.extract.markdown import markdown_blocks

    if readme.form == "html":
        return fragment_blocks(readme.text, "")
    if readme.form == "markdown":
        return markdown_blocks(readme.text)
    return list(_as_typed(printable(readme.text), has_titles=readme.form == "rst"))


def _as_typed(text: str, *, has_titles: bool) -> Iterator[Block]:
    """Only reStructuredText's titles are read. A style's level is the order of its first use."""
    levels: dict[tuple[str, str], int] = {}
    for part in re.split(r"\n(?:[ \t]*+\n)++", text.strip("\n")):
        if has_titles and (title := _RST_TITLE.match(part)):
            level = levels.setdefault((title[1], title[3]), min(len(levels) + 1, 6))
            yield Heading(Text(title[2].strip()), level)
            part = part[title.end() :]
        if part.strip():
            yield Lines(Text(part))


def _in_tarball(data: bytes, max_unpacked_bytes: int) -> Readme:
    """Nothing is written to disk. The text is empty if the package's top folder has no README."""
    try:
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            for member in archive:
                if member.offset_data + member.size > max_unpacked_bytes:
                    raise TooLarge("the package unpacks to too much", "Raise max_unpacked_bytes")
                if member.isfile() and (name := _FILE.fullmatch(member.name)):
                    file = archive.extractfile(member)
                    assert file
                    text = decode(file.read(), "text/plain")
                    return Readme(text, _FORMS.get((name[1] or "").lower(), "text"))
    except (tarfile.TarError, OSError, EOFError, ValueError, zlib.error):
        raise UnsupportedType("the package's archive is damaged", "Try another version") from None
    return Readme("", "text")
