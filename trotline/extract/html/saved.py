"""HTML that is not a live page: a saved copy, or the body of a message."""

from msgspec.structs import replace

from trotline.extract.document import Body, Document, Options
from trotline.extract.html.addresses import base_of
from trotline.extract.html.blocks.render import render
from trotline.extract.html.cleaning import clean
from trotline.extract.html.details import images_in, links_in
from trotline.extract.html.embeds import point_to_embeds
from trotline.extract.html.meaning.restore import restore_meaning
from trotline.extract.html.metadata import read_metadata
from trotline.extract.html.page import extract_html
from trotline.extract.html.parsing import as_html, parse, tamed
from trotline.extract.html.plain_markup import make_plain
from trotline.extract.html.shadow import attach_shadow_roots
from trotline.failures import Blocked, NeedsBrowser, NotFound


def read_saved(body: Body, options: Options) -> Document:
    """No browser or second request can better a saved page, so the result asks for neither."""
    html = as_html(body.text) if body.form == "xhtml" else body.text
    try:
        return replace(extract_html(html, body.url, options), is_shell=False, frames=())
    except (Blocked, NeedsBrowser, NotFound):
        if options.target_selector:
            raise
    document = read_whole(html, body.url, options)
    warning = "The saved page is a notice, or needs scripts that were not run. This is all of its text."
    return replace(document, warnings=(warning,))


def read_whole(html: str, url: str, options: Options) -> Document:
    """All that is visible, with no choice of main content and no search for walls."""
    tree = parse(tamed(html))
    metadata, base = read_metadata(tree, url), base_of(tree, url)
    attach_shadow_roots(tree)
    make_plain(tree)
    restore_meaning(tree)
    point_to_embeds(tree, base)
    clean(tree)
    roots = [tree.body] if tree.body else []
    document = Document(metadata=metadata, blocks=tuple(render(roots, url, base)))
    if not options.details:
        return document
    return replace(document, links=links_in(roots, base), images=images_in(roots, base))
