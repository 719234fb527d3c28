"""OpenDocument texts."""

from xml.etree.ElementTree import Element

from trotline.extract.document import Body, Document, Options
from trotline.extract.office.conversion import appendix, bounded_nesting, converted, document_of
from trotline.extract.office.odf_text import DRAW, OFFICE, STYLE, TEXT, Corrector, Styles, words_in
from trotline.extract.office.signs import with_task_lists
from trotline.extract.office.xml_parts import Parts, local_name, metadata_in

_FLOATING = (DRAW, f"{TEXT}span")


@bounded_nesting()
def read_odt(body: Body, options: Options) -> Document:
    parts = Parts(body.data)
    content, shared = parts.required("content.xml"), parts.optional("styles.xml")
    corrector = Corrector(parts, Styles(shared, content))
    comments = []
    for text in content.iterfind(f"{OFFICE}body/{OFFICE}text"):
        comments += corrector.correct(text)
        text[:] = [_in_paragraph(each) if each.tag.startswith(_FLOATING) else each for each in text]
    margins: dict[str, None] = {}
    # Each part has its own automatic styles, under the same names.
    corrector = Corrector(parts, Styles(shared))
    for each in shared.iterfind(f"{OFFICE}master-styles/{STYLE}master-page/*"):
        if local_name(each).startswith(("header", "footer")) and each.get(f"{STYLE}display") != "false":
            corrector.correct(each)
            margins[words_in(each)] = None
    html = converted(parts, "odt") + appendix("Comments", comments)
    html += appendix("Headers and footers", [line for line in margins if any(map(str.isalpha, line))])
    metadata = metadata_in(parts.optional("meta.xml"))
    return with_task_lists(document_of(html, metadata, parts.warnings(), body, options))


def _in_paragraph(frame: Element) -> Element:
    """The converter skips a frame or a check box that is anchored to a page."""
    paragraph = Element(f"{TEXT}p")
    paragraph.append(frame)
    return paragraph
