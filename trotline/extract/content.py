"""The entry to extraction: tells a body's format, and has that format's reader read it."""

import re
from urllib.parse import unquote, urlsplit

from trotline.decoding import decode
from trotline.extract import media
from trotline.extract.document import Body, Document, Options
from trotline.extract.formats import BY_LABEL, FORMATS, SOURCE_CODE, Format
from trotline.failures import NoDocument

_MAY_BE_MIME = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:From |[A-Za-z][\w.-]*:)")


def extract(
    data: bytes, content_type: str, url: str, options: Options, max_unpacked_bytes: int = 100 << 20
) -> Document:
    form, body = recognise(data, content_type, url, max_unpacked_bytes)
    return form.read(body, options)


def recognise(data: bytes, content_type: str, url: str, max_unpacked_bytes: int) -> tuple[Format, Body]:
    for each in FORMATS:
        if each.signature and re.match(each.signature, data, re.S):
            return each, Body(data, url, each.name)
    media_type = content_type.partition(";")[0].strip().lower()
    name = unquote(urlsplit(url).path).rpartition("/")[2].lower()
    if kind := _kind_of_container(data, media_type, name, max_unpacked_bytes):
        # A fragment in a container's address is the path to it inside another.
        return BY_LABEL[kind], Body(data, url.partition("#")[0], kind)
    from trotline.extract.text import printable

    media.refuse_known_binary(data)
    text = decode(data, content_type, url)
    form = media.form_of(text, media_type, name)
    if not (text := printable(text)).strip():
        raise NoDocument("the content is empty", "Check the URL, or try another source")
    if media.may_be_specification(text, form):
        from trotline.extract.openapi.loading import specification_in

        if value := specification_in(text):
            return BY_LABEL["openapi"], Body(data, url, "openapi", text, value)
    return BY_LABEL.get(form, SOURCE_CODE), Body(data, url, form, text)


def _kind_of_container(data: bytes, media_type: str, name: str, max_unpacked_bytes: int) -> str | None:
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08", b"PK00PK")):
        from trotline.extract.office.package import kind_of_archive

        return kind_of_archive(data, max_unpacked_bytes)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        from trotline.extract.office.compound import CompoundFile

        return CompoundFile(data).kind()
    if _MAY_BE_MIME.match(data):
        from trotline.extract.mail.kinds import kind_of_message

        return kind_of_message(data, media_type, name)
    return None
