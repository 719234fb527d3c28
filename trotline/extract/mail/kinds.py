"""Tells a message from a web archive, and both from a text that only begins like them."""

import re
from email.utils import parsedate_tz

_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(From [^\n]*\n)?")
_FIELD = re.compile(rb"([!-9;-~]+)[ \t]*:([^\n]*\n?(?:[ \t][^\n]*\n?)*+)")
_NEXT_MESSAGE = re.compile(rb"\nFrom \S+ [^\n]*\d:\d\d[^\n]*\n[!-9;-~]+:")
_GIT_PATCH = b"Mon Sep 17 00:00:00 2001"
_OF_PEOPLE = frozenset(["from", "to", "cc", "subject"])
_OF_PROGRAMS = frozenset(["message-id", "received", "return-path", "mime-version", "content-type"])
_LONGEST_HEADER = 1 << 18


def header_start(data: bytes) -> int:
    """A byte order mark, blank lines or a mailbox's separator may come first."""
    return start.end() if (start := _START.match(data)) else 0


def kind_of_message(data: bytes, media_type: str, name: str) -> str | None:
    at = header_start(data)
    # Read as one message, a mailbox would lose the others, and a patch its exact text.
    if b"From " in data[:at] and (_GIT_PATCH in data[:at] or _NEXT_MESSAGE.search(data)):
        return None
    fields: dict[str, str] = {}
    while at < _LONGEST_HEADER and (field := _FIELD.match(data, at)):
        fields.setdefault(field[1].decode().lower(), field[2].decode("latin-1").strip().lower())
        at = field.end()
    content_type, has_sender = fields.get("content-type", ""), "@" in fields.get("from", "")
    is_labelled = media_type == "message/rfc822" or name.endswith(".eml")
    is_mail = has_sender or not fields.keys().isdisjoint(["to", "cc", "received"]) or name.endswith(".eml")
    is_page = content_type.startswith("multipart/related") or (
        content_type.startswith("text/html") and "content-location" in fields
    )
    if "snapshot-content-location" in fields or (is_page and not is_mail):
        return "mhtml"
    people, programs = len(_OF_PEOPLE & fields.keys()), len(_OF_PROGRAMS & fields.keys())
    is_dated = has_sender and parsedate_tz(fields.get("date", "")) is not None
    is_mime = "mime-version" in fields and content_type.startswith("multipart/")
    is_message = (people and (programs or is_dated)) or is_mime or (is_labelled and (people or programs))
    return "eml" if is_message else None
