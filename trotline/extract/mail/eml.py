"""Messages in the Internet's format, as `.eml` files hold them."""

import base64
import binascii
import re
from collections.abc import Iterator
from datetime import datetime
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime, parsedate_to_datetime
from mimetypes import guess_extension

from trotline.extract.document import Body, Document, Options
from trotline.extract.listing import File, by_name
from trotline.extract.mail import mime
from trotline.extract.mail.message import FIELDS, Mail, Text, laid_out

_MESSAGES = ("message/rfc822", "message/global")
_TEXTS = ("text/plain", "text/html", "text/rtf", "text/rfc822-headers", "message/delivery-status")
_USUAL_NAMES = {"application/ms-tnef": "winmail.dat", "application/pkcs7-mime": "smime.p7m"}
_SOFT_BREAK = re.compile(r"(?m)^(?!>|-- \r?$)(.*) \r?\n(?=[^>\r\n])")


def read_eml(body: Body, options: Options) -> Document:
    message = mime.parsed(body.data)
    fields = {name: mime.header(message, name) for name in FIELDS}
    subject, warnings = mime.header(message, "Subject"), mime.damage_warnings(message)
    if message.get_content_type() == "multipart/encrypted":
        warnings.append("The message is encrypted, so its text cannot be read. A mail program opens it.")
    mail = Mail(subject, fields, _date(fields["Date"]), texts_of(message), _files(message), warnings)
    return laid_out(mail, body.url, options)


def files_in(data: bytes) -> dict[str, File]:
    return _files(mime.parsed(data))


def as_eml(mail: Mail) -> bytes:
    """A message attached to one of Outlook's is not a file, so it is made into one."""
    message = MIMEMultipart(policy=mime.VERBATIM)
    date = format_datetime(mail.date) if mail.date else ""
    for name, value in ({"Subject": mail.subject, "Date": date} | mail.fields).items():
        message[name] = value
    notes = mail.warnings + [f"{name} is {file.note}." for name, file in mail.files.items() if file.note]
    for forms in (*mail.texts, *([Text("plain", f"[{note}]")] for note in notes)):
        parts = [MIMEText(source, form, "latin-1" if form == "rtf" else "utf-8") for form, source in forms]
        message.attach(MIMEMultipart("alternative", _subparts=parts[::-1]))
    for name, file in mail.files.items():
        if not file.note:
            message.attach(part := MIMEApplication(file.load()))
            part.add_header("Content-Disposition", "attachment", filename=name)
    return message.as_bytes()


def _date(value: str) -> datetime | None:
    try:
        return parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None


def _is_group(part: Message) -> bool:
    return part.get_content_maintype() == "multipart" and part.is_multipart()


def _is_text(part: Message) -> bool:
    """A group whose boundary never comes is one text."""
    is_textual = part.get_content_type() in _TEXTS or part.get_content_maintype() == "multipart"
    return is_textual and part.get_content_disposition() != "attachment"


def texts_of(part: Message) -> list[list[Text]]:
    if not _is_group(part):
        return [[_text(part)]] if _is_text(part) else []
    inner = [texts for each in mime.children(part) if (texts := texts_of(each))]
    if part.get_content_subtype() == "alternative" and inner:
        # The richest form should come last, but some programs put their HTML first.
        *others, best = sorted(inner, key=lambda texts: any(forms[0].form != "plain" for forms in texts))
        if len(best) == 1:
            return [best[0] + [text for texts in reversed(others) for text in texts[0]]]
        return best
    return [forms for texts in inner for forms in texts]


def _text(part: Message) -> Text:
    if part.is_multipart():  # A report of delivery is groups of fields.
        return Text("plain", mime.decoded(b"".join(each.as_bytes() for each in mime.children(part)), None))
    if part.get_content_type() == "text/rtf":
        return Text("rtf", mime.content(part).decode("latin-1"))
    text = mime.text_of(part)
    if part.get_content_type() == "text/html":
        return Text("html", text)
    if str(part.get_param("format")).lower() == "flowed":
        text = _SOFT_BREAK.sub(r"\1" if str(part.get_param("delsp")).lower() == "yes" else r"\1 ", text)
    return Text("plain", text)


def _leaves(part: Message) -> Iterator[Message]:
    if _is_group(part):
        for each in mime.children(part):
            yield from _leaves(each)
    else:
        yield part


def _files(message: Message) -> dict[str, File]:
    return by_name(file_of(part) for part in _leaves(message) if part.get_filename() or not _is_text(part))


def file_of(part: Message) -> File:
    kind, inner = part.get_content_type(), mime.children(part)
    name = mime.words(part.get_filename() or "").replace("/", "_")
    data = b"".join(each.as_bytes() for each in inner) if inner else mime.content(part)
    if kind in _MESSAGES:
        if mime.header(part, "Content-Transfer-Encoding").lower() == "base64":
            data = _unwrapped(data)
        subject = mime.header(inner[0], "Subject") if inner else ""
        return message_file(name or subject, data)
    name = name or _USUAL_NAMES.get(kind.replace("/x-", "/")) or f"attachment{guess_extension(kind) or ''}"
    # Mail programs guess a type from the name, so only the charset is worth passing on.
    charset = part.get_content_charset() if kind.startswith("text/") else None
    is_declared = charset and charset != "us-ascii"
    return File(name, len(data), lambda: data, f"text/plain; charset={charset}" if is_declared else "")


def message_file(name: str, data: bytes) -> File:
    name = name.replace("/", "_").removesuffix(".eml")[:100].strip() or "message"
    return File(f"{name}.eml", len(data), lambda: data, "message/rfc822")


def _unwrapped(data: bytes) -> bytes:
    """The standard forbids Base64 for a message inside another, so the library does not undo it."""
    try:
        return base64.b64decode(data)
    except binascii.Error:
        return data
