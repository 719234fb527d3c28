"""A reading as a document, which the reader then budgets, continues and searches like any page."""

import re
from collections.abc import Iterator, Sequence

from trotline.extract.document import Block, Document, Image, Link, Metadata
from trotline.reader.layout import escape_header_labels
from trotline.social.model import Author, Line, Post, Profile, Reading

_DEEPEST_QUOTE = 5
_PARAGRAPH_SECONDS = 30
_COUNTS = {"score": "points", "posts_count": "posts"}
# What could pass for our own headings, author lines or quoting.
_STRUCTURE = re.compile(r"^([ \t]*)(?=#{1,6}(?:\s|$)|>|\*\*|__|<[A-Za-z!/?]|(?:=+|-+)\s*$)", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
# What Markdown would take for markup within a line. Addresses and code are passed over.
_INLINE = re.compile(
    r"(?P<kept>https?://[^\s*<>`\[\]\\]+|(?<!`)`[^`\n]{1,1000}`(?!`)|(?<!\S)\*(?=\s))"
    r"|\\(?![\w ])|\\(?=_)|\*|~(?=~)|<(?=[A-Za-z!/?])|(?<=\])\("
    r"|(?<!\w)_++(?=\S.{0,1000}?_(?!\w))"
)
_WRITTEN_IN_MARKDOWN = ("reddit",)
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\U000e0020-\U000e007f]")


def as_document(reading: Reading, details: bool = False) -> Document:
    found, post = reading.found, reading.found.post
    title = _title(reading)
    blocks = [Block("heading", f"# {_literal(title)}"), *_body(reading)]
    blocks.insert(1, Block("text", f"Read through {' and '.join(reading.routes)}."))
    author = _name(post.author) if post else ""
    metadata = Metadata(title=title, author=author, published=post.timestamp if post else "")
    warnings = [f"It comes from a third party, {name}." for name in reading.third_parties]
    warnings += [f"Missing {part}: {why.rstrip('.')}." for part, why in found.missing.items()]
    posts = [each for each in (post, *found.posts) if each and details]
    return escape_header_labels(
        Document(
            metadata=metadata,
            blocks=tuple(blocks),
            links=tuple(Link(each.title, url) for each in posts for url in (each.url, each.link) if url),
            images=tuple(Image(m.url, m.alt_text) for each in posts for m in each.media if m.type == "image"),
            warnings=tuple(warnings),
        )
    )


def _title(reading: Reading) -> str:
    found, target = reading.found, reading.target
    if found.post:
        return _one_line(found.post.title) or f"{_name(found.post.author) or 'A post'} on {target.platform}"
    return _one_line(found.title or _name(found.profile) or target.id)


def _body(reading: Reading) -> Iterator[Block]:
    found, marked = reading.found, reading.target.platform in _WRITTEN_IN_MARKDOWN
    if found.profile:
        yield from _profile(found.profile)
    for parent in found.parents:
        yield _quote(["Earlier in the thread:", *_parts(parent, marked, titled=True)], 1)
    if found.post:
        yield from (Block("text", part) for part in _parts(found.post, marked, titled=False))
    if found.transcript:
        language = f" ({_one_line(found.transcript_language)})" if found.transcript_language else ""
        yield Block("heading", f"## Transcript{language}", ("transcript",))
        yield from (
            Block("text", f"[{clock(line.start)}] {_literal(_one_line(line.text))}")
            for line in paragraphs(found.transcript)
        )
    if found.replies:
        yield Block("heading", "## Replies", ("replies", "comments"))
        names = {reply.id: _handle(reply.author) for reply in found.replies if reply.id}
        for reply in found.replies:
            answered = names.get(reply.parent_id, "") if reply.depth > 1 else ""
            yield _quote(_parts(reply, marked, titled=True, answered=answered), reply.depth, reply.id)
    for number, post in enumerate(found.posts, 1):
        yield Block("heading", f"## {number}. {_literal(_one_line(post.title))}".rstrip())
        yield Block("text", "\n\n".join([*_parts(post, marked, titled=False), _one_line(post.url)]).strip())


def _profile(profile: Profile) -> Iterator[Block]:
    facts = [*_counts(profile), "verified" if profile.verified else "", profile.location, profile.website]
    joined = f"joined {profile.joined_date[:10]}" if profile.joined_date else ""
    if line := " · ".join(filter(None, map(_one_line, [*facts, joined]))):
        yield Block("text", _escaped(line))
    if profile.bio:
        yield Block("text", _escaped(profile.bio))


def _parts(post: Post, marked: bool, *, titled: bool, answered: str = "") -> list[str]:
    name = _literal(_name(post.author))
    facts = [
        f"**{name or 'Unknown author'}**" + (f" to {_literal(answered)}" if answered else ""),
        f"reposted by {_literal(_one_line(post.reposted_by))}" if post.reposted_by else "",
        post.timestamp[:16].replace("T", " ") + " UTC" if "T" in post.timestamp else post.timestamp,
        f"{clock(post.duration_seconds)} long" if post.duration_seconds else "",
        *_counts(post.engagement),
    ]
    parts = [
        " · ".join(filter(None, facts)),
        _escaped(post.title) if titled else "",
        _escaped(post.text, marked),
    ]
    parts.append(f"Link: {_one_line(post.link)}" if post.link and post.link not in post.text else "")
    for media in post.media:
        described = f" ({_literal(_one_line(media.alt_text))})" if media.alt_text else ""
        parts.append(
            f"{media.type.title()}{described}: {_one_line(media.url or media.thumbnail)}".rstrip(": ")
        )
    if post.quoted:
        parts.append(_quote(["Quoted:", *_parts(post.quoted, marked, titled=True)], 1).markdown)
    return [part for part in parts if part]


def _quote(parts: Sequence[str], depth: int, anchor: str = "") -> Block:
    """Quotation marks, unlike indentation, mean the same at the start of a continued part."""
    margin = ">" * min(max(depth, 1), _DEEPEST_QUOTE)
    lines = (f"{margin} {line}".rstrip() for line in "\n".join(parts).split("\n"))
    return Block("quote", "\n".join(lines), (anchor,) if anchor else ())


def _counts(holder: object) -> list[str]:
    values = ((name, getattr(holder, name)) for name in getattr(holder, "__struct_fields__", ()))
    return [_count(value, _COUNTS.get(name, name)) for name, value in values if type(value) is int]


def _count(number: int, plural: str) -> str:
    return f"{number} {plural.replace('ies', 'y').removesuffix('s') if number == 1 else plural}"


def _handle(author: Author | None) -> str:
    if author is None:
        return ""
    return _one_line(f"@{author.username}" if author.username else author.display_name)


def _name(author: Author | None) -> str:
    if author and author.username and author.display_name not in ("", author.username):
        return f"{_one_line(author.display_name)} ({_handle(author)})"
    return _handle(author)


def _one_line(text: str) -> str:
    return " ".join(_INVISIBLE.sub(" ", text).split())


def _literal(text: str) -> str:
    """Escapes text so that `__init__` and `a*b*c` keep their characters, rendered or not."""
    return _INLINE.sub(lambda match: match["kept"] or "".join(f"\\{mark}" for mark in match[0]), text)


def _escaped(text: str, marked: bool = False) -> str:
    """Fenced code stays as it is, provided that it is closed. So does the emphasis of `marked` text."""
    text = _INVISIBLE.sub("", "\n".join(text.splitlines())).strip()
    pieces = re.split(r"(?ms)(^```[^`\n]*\n(?:(?!^[ \t]*```).)*^```$)", text)
    if not marked:
        pieces[::2] = map(_literal, pieces[::2])
    pieces[::2] = [_FENCE.sub(r"\\\g<0>", _STRUCTURE.sub(r"\1\\", piece)) for piece in pieces[::2]]
    return "".join(pieces)


def paragraphs(lines: Sequence[Line]) -> list[Line]:
    """Captions come a few words at a time, and a time for each would cost more than the words."""
    groups: list[list[Line]] = []
    for line in lines:
        if not groups or line.start - groups[-1][0].start >= _PARAGRAPH_SECONDS:
            groups.append([])
        groups[-1].append(line)
    return [Line(group[0].start, " ".join(line.text for line in group)) for group in groups]


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"
