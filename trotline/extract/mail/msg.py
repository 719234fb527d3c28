"""Outlook's messages. A property is a stream of a compound file, or a row in its stream of properties."""

import struct
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial

import compressed_rtf
from w3lib.encoding import html_to_unicode

from trotline.extract.document import Body, Document, Options
from trotline.extract.html.characters import one_line
from trotline.extract.listing import File, by_name
from trotline.extract.mail import mime
from trotline.extract.mail.eml import as_eml, message_file, texts_of
from trotline.extract.mail.message import Mail, Text, laid_out
from trotline.extract.office.compound import CompoundFile, codec_of
from trotline.failures import TooLarge, UnsupportedType

# The numbers of properties, from [MS-OXPROPS].
_CLASS, _SUBJECT, _SENT, _DELIVERED, _START, _END = 0x001A, 0x0037, 0x0039, 0x0E06, 0x0060, 0x0061
_PLAIN, _RTF, _HTML, _INTERNET_CODE_PAGE, _CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FDE, 0x3FFD
_DATA, _LONG_NAME, _SHORT_NAME, _DISPLAY_NAME, _RECIPIENT_KIND = 0x3701, 0x3707, 0x3704, 0x3001, 0x0C15
_MEDIA_TYPE = 0x370E
_AUTHOR, _SENDER, _RECIPIENT = (0x0042, 0x5D02, 0x0065), (0x0C1A, 0x5D01, 0x0C1F), (0x3001, 0x39FE, 0x3003)
"""Each is a name, an Internet address, and an address that may be Exchange's own."""
_RECIPIENTS = {"To": (1, 0x0E04), "Cc": (2, 0x0E03), "Bcc": (3, 0x0E02)}
_INNER_MESSAGE = "__substg1.0_3701000d/"
_SIGNED = "signed message.eml"
"""Outlook keeps a signed message whole, with its own attachments, as one attachment."""
_DEEPEST = 8
_LONGEST_RTF = 8 << 20


def read_msg(body: Body, options: Options) -> Document:
    return laid_out(_mail(_Store(body.data).root), body.url, options)


def files_in(data: bytes) -> dict[str, File]:
    return _files(_Store(data).root)


class _Store:
    def __init__(self, data: bytes) -> None:
        self.file = CompoundFile(data)
        self.folders: defaultdict[str, set[str]] = defaultdict(set)
        for path in self.file.paths:
            *steps, _ = path.split("/")
            if path.count(_INNER_MESSAGE) > _DEEPEST:
                raise TooLarge(f"the message nests others more than {_DEEPEST} deep", "Try another copy")
            for depth, step in enumerate(steps):
                self.folders["".join(f"{outer}/" for outer in steps[:depth])].add(step)
        if (
            sum(name.startswith("__attach") for names in self.folders.values() for name in names)
            > mime.MOST_PARTS
        ):
            raise mime.too_many_parts()
        self.root = _Item(self, "", 32)


class _Item:
    """A message, a recipient or an attachment."""

    def __init__(self, store: _Store, folder: str, header_size: int, owner: "_Item | None" = None) -> None:
        self.store, self.folder, self._owner = store, folder, owner
        rows = store.file.read(f"{folder}__properties_version1.0")[header_size:]
        self._values = dict(struct.iter_unpack("<2xH4xQ", rows[: len(rows) // 16 * 16]))

    def children(self, prefix: str) -> "list[_Item]":
        names = sorted(name for name in self.store.folders[self.folder] if name.startswith(prefix))
        return [_Item(self.store, f"{self.folder}{name}/", 8, self) for name in names]

    def path(self, number: int, kind: int = 0x0102) -> str:
        return f"{self.folder}__substg1.0_{number:04x}{kind:04x}"

    def data(self, number: int, kind: int = 0x0102) -> bytes:
        return self.store.file.read(self.path(number, kind))

    def integer(self, number: int) -> int:
        return int(self._values.get(number, 0)) & 0xFFFFFFFF

    def time(self, number: int) -> datetime | None:
        seconds = self._values.get(number, 0) // 10**7
        is_set = 0 < seconds < 2800 * 365 * 86400  # The year 4501 stands for no date.
        return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds) if is_set else None

    def text(self, number: int) -> str:
        if wide := self.data(number, 0x001F):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        narrow = self.data(number, 0x001E).rstrip(b"\0")
        return _decoded(narrow, (self._owner or self).codec) if narrow else ""

    @cached_property
    def codec(self) -> str:
        """The Internet code page is that of the HTML, and Windows has only some of those as its own."""
        internet = self.integer(_INTERNET_CODE_PAGE)
        code_page = self.integer(_CODE_PAGE) or (internet if 874 <= internet <= 1258 else 0)
        if code_page not in (1200, 65001) and (codec := codec_of(code_page)):
            return codec
        return html_to_unicode("text/plain", self.data(_SUBJECT, 0x001E) + self.data(_PLAIN, 0x001E))[0]

    def person(self, numbers: tuple[int, int, int]) -> str:
        texts = (one_line(self.text(number)) for number in numbers)
        name, address = next(texts), next((each for each in texts if "@" in each and each[0] != "/"), "")
        return f"{name} <{address}>" if address and name.strip("'") not in ("", address) else address or name


def _decoded(data: bytes, codec: str | None) -> str:
    """Programs often write UTF-8 whatever they declare, and other text is seldom valid as that."""
    if not data.isascii():
        try:
            return data.decode()
        except UnicodeDecodeError:
            pass
    return data.decode(codec, "replace") if codec and codec != "utf-8" else mime.decoded(data, None)


def _mail(item: _Item) -> Mail:
    fields = {"From": item.person(_AUTHOR) or item.person(_SENDER)}
    if "@" not in fields["From"] and (sender := item.person(_SENDER)).startswith(f"{fields['From']} <"):
        fields["From"] = sender
    recipients = item.children("__recip")
    for name, (role, summary) in _RECIPIENTS.items():
        people = (each.person(_RECIPIENT) for each in recipients if each.integer(_RECIPIENT_KIND) & 3 == role)
        fields[name] = ", ".join(filter(None, people)) or one_line(item.text(summary))
    warnings = []
    kind = one_line(item.text(_CLASS))[:60]
    if kind.lower().startswith(("ipm.appointment", "ipm.schedule")):
        times = {"Start": item.time(_START), "End": item.time(_END)}
        fields |= {name: time.isoformat() for name, time in times.items() if time}
    if kind.lower().startswith(
        ("ipm.appointment", "ipm.schedule", "ipm.contact", "ipm.task", "ipm.distlist")
    ):
        warnings.append(
            f"This is an Outlook item of the kind {kind}. Its own fields, such as places, repeats and phone "
            "numbers, were not read. Export it from Outlook as text for them."
        )
    texts, files = [_texts(item, warnings)], _files(item)
    if _SIGNED in files and not any(text.source.strip() for text in texts[0]):
        texts = texts_of(mime.parsed(files[_SIGNED].load()))
    date = item.time(_SENT) or item.time(_DELIVERED)
    return Mail(one_line(item.text(_SUBJECT)), fields, date, texts, files, warnings)


def _texts(item: _Item, warnings: list[str]) -> list[Text]:
    plain = Text("plain", item.text(_PLAIN))
    if html := item.text(_HTML) or _decoded(item.data(_HTML), codec_of(item.integer(_INTERNET_CODE_PAGE))):
        return [Text("html", html), plain]
    if (rtf := _unpacked_rtf(item.data(_RTF))) is None:
        warnings.append("The formatted body is damaged or too large, so any plain copy of it is given.")
    elif rtf and not (plain.source and b"\\fromtext" in rtf[:200]):
        return [Text("rtf", rtf.decode("latin-1")), plain]
    return [plain]


def _unpacked_rtf(packed: bytes) -> bytes | None:
    # This packing shrinks a text at most about eight times.
    if len(packed) > _LONGEST_RTF // (1 if packed[8:12] == b"MELA" else 8):
        return None
    try:
        return bytes(compressed_rtf.decompress(packed)) if packed else b""
    except Exception:  # noqa: BLE001 - The library raises this very class.
        return None


def _files(message: _Item) -> dict[str, File]:
    return by_name(map(_file, message.children("__attach")))


def _file(attachment: _Item) -> File:
    store, inner = attachment.store, attachment.folder + _INNER_MESSAGE
    names = map(attachment.text, (_LONG_NAME, _SHORT_NAME, _DISPLAY_NAME))
    name = next(filter(None, names), "attachment").replace("/", "_")
    if (path := attachment.path(_DATA)) in store.file.paths:
        name = _SIGNED if attachment.text(_MEDIA_TYPE).lower() == "multipart/signed" else name
        return File(name, store.file.size(path), partial(store.file.read, path))
    if f"{inner}__properties_version1.0" in store.file.paths:
        mail = _mail(_Item(store, inner, 24))
        return message_file(mail.subject or name, as_eml(mail))
    is_object = _INNER_MESSAGE[:-1] in store.folders[attachment.folder]
    note = "an embedded object" if is_object else "only a link to a file"

    def refuse() -> bytes:
        raise UnsupportedType(f"the attachment is {note}, which cannot be read", "Open it in Outlook")

    return File(name, 0, refuse, note=f"{note}, which cannot be read")
