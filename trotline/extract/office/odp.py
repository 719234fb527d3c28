"""OpenDocument shows. Each slide first gets a numbered title, and its visible shapes in reading order."""

import re
from xml.etree.ElementTree import Element, SubElement

from trotline.extract.document import Body, Document, Options
from trotline.extract.office.conversion import appendix, bounded_nesting, converted, document_of
from trotline.extract.office.odf_text import (
    DRAW,
    OFFICE,
    PRESENTATION,
    SVG,
    TEXT,
    Corrector,
    Styles,
    is_hidden_shape,
    words_in,
)
from trotline.extract.office.signs import with_task_lists
from trotline.extract.office.slides import Shape, hiding_warnings, in_reading_order, slide_label
from trotline.extract.office.xml_parts import Parts, metadata_in

_CLASS = f"{PRESENTATION}class"
_FURNITURE = ("page-number", "date-time", "footer", "header")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_LENGTH = re.compile(rf"(-?\d{{0,9}}\.?\d{{1,20}})({'|'.join(_POINTS)})")


@bounded_nesting()
def read_odp(body: Body, options: Options) -> Document:
    parts = Parts(body.data)
    content = parts.required("content.xml")
    styles = Styles(parts.optional("styles.xml"), content)
    corrector = Corrector(parts, styles)
    pages = content.findall(f"{OFFICE}body/{OFFICE}presentation/{DRAW}page")
    hidden, with_hidden_shapes = [], []
    comments: list[str] = []
    for number, page in enumerate(pages, 1):
        style = styles.properties("drawing-page", page.get(f"{DRAW}style-name"))
        if style.get(f"{PRESENTATION}visibility") == "hidden":
            hidden.append(number)
            page[:] = []
            continue
        if any(map(is_hidden_shape, page.iter())):
            with_hidden_shapes.append(number)
        comments += (f"Slide {number}, {comment}" for comment in corrector.correct(page))
        _put_in_order(page, number)
    fragments = {f"#{page.get(f'{DRAW}name')}": f"#slide-{number}" for number, page in enumerate(pages, 1)}
    for link in content.iter(f"{TEXT}a"):
        link.attrib = {name: fragments.get(value, value) for name, value in link.items()}
    html = converted(parts, "odp") + appendix("Comments", comments)
    metadata = metadata_in(parts.optional("meta.xml"))
    warnings = hiding_warnings(hidden, with_hidden_shapes) + parts.warnings()
    return with_task_lists(document_of(html, metadata, warnings, body, options))


def _put_in_order(page: Element, number: int) -> None:
    frames = [shape.element for shape in _flattened(page)]
    titles = (frame for frame in frames if frame.get(_CLASS) == "title")
    words = " ".join(words_in(box) for frame in titles for box in frame.findall(f"{DRAW}text-box"))
    title = Element(f"{DRAW}frame", {_CLASS: "title"})
    label = slide_label(number, has_title=bool(words))
    SubElement(SubElement(title, f"{DRAW}text-box"), f"{TEXT}p").text = label + words
    notes = page.findall(f"{PRESENTATION}notes")
    for each in notes:
        each[:] = [shape.element for shape in _flattened(each)]
    page[:] = [title, *(frame for frame in frames if frame.get(_CLASS) != "title"), *notes]


def _flattened(group: Element) -> list[Shape]:
    """A group is read whole, where it stands."""
    shapes = []
    members: dict[Element, list[Shape]] = {}
    for each in group:
        if each.tag == f"{DRAW}g" and (inner := _flattened(each)):
            members[each] = inner
            _, lefts, tops, rights, bottoms = zip(*inner, strict=True)
            shapes.append(Shape(each, min(lefts), min(tops), max(rights), max(bottoms)))
        elif each.tag == f"{DRAW}frame" and each.get(_CLASS) not in _FURNITURE and _has_content(each):
            shapes.append(_placed(each))
    return [inner for shape in in_reading_order(shapes) for inner in members.get(shape.element, [shape])]


def _has_content(frame: Element) -> bool:
    box = frame.find(f"{DRAW}text-box")
    return box is None or bool(words_in(box))


def _placed(frame: Element) -> Shape:
    def lengths(text: str) -> list[float]:
        return [float(number) * _POINTS[unit] for number, unit in _LENGTH.findall(text)] or [0]

    left, top, width, height = (
        lengths(frame.get(SVG + name, ""))[0] for name in ("x", "y", "width", "height")
    )
    # A turned shape has its place at the end of its transform.
    if len(moved := lengths(frame.get(f"{DRAW}transform", ""))) > 1:
        left, top = left + moved[-2], top + moved[-1]
    return Shape(frame, left, top, left + width, top + height)
