"""What a worker makes of a tab's snapshots: a page to read, and the controls that steps can name. Pure."""

from collections.abc import Sequence
from functools import partial, reduce

import msgspec
from msgspec.structs import replace

from trotline.browsing.controls import Control, Controls, Place, Refs
from trotline.browsing.naming import Labels
from trotline.browsing.nodes import Capture, tree_of
from trotline.browsing.roles import mark_roles
from trotline.browsing.sight import mark_sight
from trotline.browsing.writing import Writer
from trotline.document.blocks import remark
from trotline.document.leaves import leaves_of
from trotline.document.writers.escaping import without_refs
from trotline.document.writers.plain import PLAIN
from trotline.extract.document import Document, Metadata
from trotline.extract.html.characters import one_line
from trotline.fetch.sign_in import SignIn
from trotline.reader.page import Page


class Holder(msgspec.Struct, frozen=True, array_like=True):
    """It says where a frame runs, and which element of another frame holds it."""

    session: str
    place: Place | None


class Seen(msgspec.Struct, frozen=True):
    page: Page
    controls: list[Control]
    """They are in the page's order, with its short texts among them."""
    frames: dict[str, Holder]
    refs: list[tuple[Place, int]]
    """Those of elements that are hidden for now are among them."""
    passwords: set[tuple[str, str]]
    next_ref: int
    has_wanted: bool
    shows_secret: bool
    lazy_frames: set[str]
    """These have parts that the browser lays out only when they come into view."""


def look(
    captures: Sequence[Capture],
    documents: dict[str, str],
    refs: Refs,
    url: str,
    sign_ins: Sequence[SignIn],
    wanted: str,
) -> Seen:
    root = tree_of(captures, partial(masked, sign_ins, url) if sign_ins else None)
    mark_sight(root)
    mark_roles(root, labels := Labels(root))
    controls = Controls(labels, refs, documents)
    blocks = Writer(controls).blocks_of(root) or [remark('The page shows no text; see view="image"')]
    document = Document(
        metadata=Metadata(title=without_refs(one_line(root.frame.title))), blocks=tuple(blocks)
    )
    alive, frames = set[tuple[str, int]](), dict[str, Holder]()
    for node in root.within():
        alive.add((node.frame.id, node.number))
        if node.tag == "#document":
            frames[node.frame.id] = Holder(
                node.frame.session, controls.place_of(node.parent) if node.parent else None
            )
    lazy = {node.frame.id for node in root.within() if node.tag and node.style.content_visibility == "auto"}
    kept = [
        (place, ref)
        for place, ref in refs.numbers.items()
        if (place.frame, place.node) in alive and place.document == documents.get(place.frame, "")
    ]
    text = PLAIN.write(leaves_of(blocks)) if wanted or sign_ins else ""
    has_wanted, shows_secret = (
        bool(wanted) and comparable(wanted) in comparable(text),
        bool(sign_ins) and "[key]" in text,
    )
    page = Page.of(masked(sign_ins, url, url), document, may_store=False)
    page = replace(page, is_private=True, form="operated")
    passwords = {each for each in refs.passwords if each[0] in documents.values()}
    return Seen(page, controls.found, frames, kept, passwords, refs.next, has_wanted, shows_secret, lazy)


def masked(sign_ins: Sequence[SignIn], url: str, text: str) -> str:
    return reduce(lambda text, each: each.masked(text, url), sign_ins, text)


def comparable(name: str) -> str:
    return one_line(name).casefold().replace("\u2019", "'").replace("…", "...")
