"""The steps from an HTML page to a document."""

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from trotline.extract.document import Body, Document, Options
from trotline.extract.html.addresses import base_of
from trotline.extract.html.blocks.render import render
from trotline.extract.html.cleaning import clean
from trotline.extract.html.controls import open_controls
from trotline.extract.html.details import images_in, links_in, own_links_first
from trotline.extract.html.embeds import point_to_embeds, with_frames
from trotline.extract.html.facts import read_facts
from trotline.extract.html.forms import Form, describe_forms, write_forms
from trotline.extract.html.main_content.choose import Choice, choose_main_content
from trotline.extract.html.meaning.nodes import outermost
from trotline.extract.html.meaning.restore import restore_meaning
from trotline.extract.html.metadata import read_metadata
from trotline.extract.html.more import More
from trotline.extract.html.pager import Pager
from trotline.extract.html.parsing import as_html, parse, tamed
from trotline.extract.html.plain_markup import make_plain
from trotline.extract.html.shadow import attach_shadow_roots
from trotline.extract.html.walls import Signs, judge, notice_signs
from trotline.failures import InvalidArgument, NotFound


def extract_html(html: str, url: str, options: Options) -> Document:
    html = tamed(html)
    tree = parse(html)
    metadata, signs, base = read_metadata(tree, url), notice_signs(tree, html), base_of(tree, url)
    attach_shadow_roots(tree)
    every_link = links_in([tree.root], base) if options.details and tree.root else ()
    forms = _make_readable(tree, url, base)
    more, facts = More(tree, url, base), read_facts(tree, base) if options.facts else None
    document = Document(metadata=metadata, facts=facts)
    shown = _lines_in([tree.body] if tree.body and not options.target_selector else [])
    roots, warnings, is_manual = _content(tree, document, signs, options.target_selector, url, base)
    next_page, more_warnings = more.way_on(roots, is_manual=is_manual)
    document = replace(document, warnings=more_warnings + warnings, next_page=next_page)
    if shown:
        main = set(_lines_in(roots))
        document = replace(document, outside="\n".join(line for line in shown if line not in main))
    document = judge(_with_blocks(document, roots, url, base), signs)
    if roots and write_forms(tree, roots, forms):  # Only now, since our line must not hide a wall.
        document = _with_blocks(document, roots, url, base)
    if not options.details:
        return document
    return replace(
        document, links=own_links_first(links_in(roots, base), every_link), images=images_in(roots, base)
    )


def _lines_in(roots: list[LexborNode]) -> list[str]:
    texts = (text for root in roots for text in root.text(separator="\0", strip=True).split("\0"))
    return [" ".join(text.split()) for text in texts if text]


def _make_readable(tree: LexborHTMLParser, url: str, base: str) -> list[Form]:
    """Rewrites the page as a reader sees it, and gives the forms that are in view."""
    make_plain(tree)
    restore_meaning(tree)
    point_to_embeds(tree, base)
    forms = describe_forms(tree, url, base)
    open_controls(tree)
    clean(tree)
    return [Form(node, line) for node, line in forms if node.parent is not None]


def _content(
    tree: LexborHTMLParser, document: Document, signs: Signs, selector: str, url: str, base: str
) -> Choice:
    if not selector:
        pager = Pager(tree, url, base)
        choice = choose_main_content(tree, document.metadata)
        choice.roots.extend(pager.line(tree, choice.roots, is_manual=choice.is_manual))
        return choice
    if roots := _selected(tree, selector):
        return Choice(roots, (), False)
    # A wall or an empty shell is the better explanation, where the page is one.
    judge(replace(document, blocks=tuple(render(_selected(tree, "body"), url, base))), signs)
    raise NotFound(
        f"Nothing visible on the page matches target_selector {selector[:200]!r}.",
        "Leave it out, or try another selector.",
    )


def _with_blocks(document: Document, roots: list[LexborNode], url: str, base: str) -> Document:
    return with_frames(replace(document, blocks=tuple(render(roots, url, base))), roots, url)


def _selected(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    """The matches that are not inside another."""
    try:
        matches = tree.css(selector)
    except SelectolaxError as error:
        raise InvalidArgument(
            f"target_selector {selector[:200]!r} is not valid CSS.", "Give a selector such as 'main .post'."
        ) from error
    return outermost(matches)


def read_html(body: Body, options: Options) -> Document:
    return extract_html(body.text, body.url, options)


def read_xhtml(body: Body, options: Options) -> Document:
    return extract_html(as_html(body.text), body.url, options)
