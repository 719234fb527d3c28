"""Opens a MIME message, and decodes its headers and texts as mail programs do."""

import re
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32

from trotline.decoding import decode
from trotline.extract.html.characters import one_line
from trotline.extract.mail.kinds import header_start
from trotline.failures import TooLarge

MOST_PARTS = 2000
_DEEPEST = 50
_MOST_PARAMETERS = 100
_ENCODED_WORDS = re.compile(r"(?:=\?[\w.:*-]+\?[bq]\?[ ->@-~]*\?=(?:\s+(?==\?))?){1,200}", re.I | re.A)


class _Verbatim(Compat32):
    """The newer policy is many times slower, and raises on some headers that real mail has."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        # The library's time for a field's parameters grows with the square of their number.
        if name.lower().startswith("content-") and value.count(";") > _MOST_PARAMETERS:
            return ";".join(value.split(";")[:_MOST_PARAMETERS])
        return value

    def fold_binary(self, name: str, value: str) -> bytes:
        return f"{name}: {value}\n".encode("utf-8", "surrogateescape")


class _Part(Message):
    """It refuses a message while it is parsed, since each line is checked against every open boundary."""

    depth = 0

    def attach(self, payload: "Message | str") -> None:
        if self.depth >= _DEEPEST:
            raise TooLarge(f"the message nests its parts more than {_DEEPEST} deep", "Try another copy")
        if isinstance(payload, _Part):
            payload.depth = self.depth + 1
        super().attach(payload)


VERBATIM = _Verbatim(mangle_from_=False)


def too_many_parts() -> TooLarge:
    return TooLarge(f"the file has more than {MOST_PARTS:,} parts", "Find a smaller version of it")


def parsed(data: bytes) -> Message:
    count = 0

    def new_part() -> Message:
        nonlocal count
        if (count := count + 1) > MOST_PARTS:
            raise too_many_parts()
        return _Part(VERBATIM)

    return message_from_bytes(data[header_start(data) :], new_part, policy=VERBATIM)


def children(part: Message) -> list[Message]:
    payload = part.get_payload() if part.is_multipart() else []
    return [each for each in payload if isinstance(each, Message)]


def content(part: Message) -> bytes:
    # The library takes an encoding's name with white space after it for an unknown one.
    if encoding := part["content-transfer-encoding"]:
        part.replace_header("content-transfer-encoding", encoding.strip())
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def decoded(data: bytes, charset: str | None) -> str:
    """Many programs declare ASCII whatever they send, so that counts as no declaration."""
    if charset and charset.lower().endswith("utf-7"):  # Mail has it, but browsers do not.
        return data.decode("utf-7", "replace")
    is_declared = charset and charset.lower() not in ("us-ascii", "ascii")
    return decode(data, f"text/plain; charset={charset}" if is_declared else None)


def text_of(part: Message) -> str:
    return decoded(content(part), part.get_content_charset())


def header(part: Message, name: str) -> str:
    charset = next(filter(None, (each.get_content_charset() for each in part.walk())), None)
    return ", ".join(filter(None, (words(value, charset) for value in part.get_all(name, []))))


def words(value: str, charset: str | None = None) -> str:
    """A header may have raw bytes, in UTF-8 or the body's charset, as well as encoded words."""
    raw = value.encode("utf-8", "surrogateescape")
    try:
        value = raw.decode()
    except UnicodeDecodeError:
        value = decoded(raw, None if charset == "utf-8" else charset)
    return one_line(_ENCODED_WORDS.sub(_decoded_words, " ".join(value.split())))


def _decoded_words(run: re.Match[str]) -> str:
    try:
        pieces = decode_header(run[0])
    except HeaderParseError:
        return run[0]
    return "".join(
        decoded(piece, (charset or "").partition("*")[0]) if isinstance(piece, bytes) else piece
        for piece, charset in pieces
    )


def damage_warnings(message: Message) -> list[str]:
    is_cut = any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects)
    return ["The file has no proper end, so some of it may be missing. Try another copy."] * is_cut
