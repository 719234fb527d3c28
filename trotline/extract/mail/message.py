"""What a message of either format is made of, and how it is laid out."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from trotline.document.blocks import Block, Item, List, Rule, paragraph, remark
from trotline.extract.document import Body, Document, Metadata, Options
from trotline.extract.html.saved import read_whole
from trotline.extract.listing import File, links_to, listing
from trotline.extract.text import printable, read_text
from trotline.failures import UnsupportedType

FIELDS = ("From", "Reply-To", "To", "Cc", "Bcc", "Newsgroups", "Date", "Start", "End")
_SEALED = {
    "smime.p7m": "is encrypted, or sealed inside its signature,",
    "message.rpmsg": "is encrypted,",
    "winmail.dat": "may have files that Outlook packed,",
}


class Text(NamedTuple):
    form: Literal["html", "plain", "rtf"]
    source: str
    """RTF is bytes, which are held here as Latin-1."""


class Mail(NamedTuple):
    subject: str
    fields: dict[str, str]
    date: datetime | None
    texts: list[list[Text]]
    """The parts of the body, each in its alternative forms, the richest first."""
    files: dict[str, File]
    warnings: list[str]


def laid_out(mail: Mail, url: str, options: Options) -> Document:
    date = mail.date.isoformat() if mail.date else ""
    fields = {"Subject": mail.subject} | mail.fields | ({"Date": date} if date else {})
    items = tuple(Item((paragraph(f"{name}: {value}"),)) for name, value in fields.items() if value)
    blocks: list[Block] = [List(items)] if items else []
    if mail.files:
        blocks.append(listing("Attachment", mail.files, url))
    parts = [_richest(forms, options) for forms in mail.texts]
    body = [block for part in parts for block in part.blocks]
    warnings = mail.warnings + [warning for part in parts for warning in part.warnings]
    warnings += (
        f"The message {_SEALED[name.lower()]} and that part ({name}) cannot be read. A mail program opens it."
        for name in mail.files
        if name.lower() in _SEALED
    )
    links = [link for part in parts for link in part.links]
    return Document(
        metadata=Metadata(title=mail.subject[:500], author=fields.get("From", "")[:500], published=date),
        blocks=(*blocks, *[Rule()] * bool(blocks), *(body or [remark("The message has no text")])),
        links=(*links_to(mail.files, url), *dict.fromkeys(links)) if options.details else (),
        images=tuple(dict.fromkeys(image for part in parts for image in part.images)),
        warnings=tuple(dict.fromkeys(warnings)),
        holds_files=bool(mail.files),
    )


def _richest(forms: Iterable[Text], options: Options) -> Document:
    documents = (_read(text, options) for text in forms)
    return next((document for document in documents if document.blocks), Document())


def _read(text: Text, options: Options) -> Document:
    """A message has no address of its own, so a relative link stays as it was written."""
    if text.form == "html":
        return read_whole(printable(text.source), "", options)
    if text.form == "plain":
        return read_text(Body(b"", "", "text", printable(text.source)), options)
    from trotline.extract.office.rtf import read_rtf

    try:
        return read_rtf(Body(text.source.encode("latin-1"), "", "rtf"), options)
    except UnsupportedType:  # It is empty, or its reader is missing here. The plain form comes next.
        return Document()
