"""PowerPoint shows. Each slide first gets a numbered title, and its visible shapes in reading order."""

from copy import deepcopy
from xml.etree.ElementTree import Element, SubElement

from trotline.extract.document import Body, Document, Options
from trotline.extract.office.conversion import (
    LOWERED,
    RAISED,
    appendix,
    bounded_nesting,
    converted,
    document_of,
)
from trotline.extract.office.drawings import unread_part
from trotline.extract.office.signs import EMPTY_BOX, bullet_sign, shown, with_task_lists
from trotline.extract.office.slides import Shape, hiding_warnings, in_reading_order, slide_label
from trotline.extract.office.xml_parts import RELATIONSHIP_ID, Parts, local_name, metadata_in, rewrite

_P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_SHAPES = frozenset(_P + name for name in ("sp", "cxnSp", "grpSp", "graphicFrame", "pic"))
_DRAWINGS = frozenset(_P + name for name in ("sp", "graphicFrame", "pic"))
_PLACEHOLDER = f"*/{_P}nvPr/{_P}ph"
_TITLES = ("title", "ctrTitle")

Box = tuple[float, float, float, float]


@bounded_nesting()
def read_pptx(body: Body, options: Options) -> Document:
    parts = Parts(body.data)
    main = parts.first_related("", "officeDocument") or "ppt/presentation.xml"
    relationships = parts.relationships(main)
    hidden, with_hidden_shapes = [], []
    comments: list[str] = []
    boxes: dict[str, dict[str, Box]] = {}
    for number, entry in enumerate(parts.required(main).iterfind(f"{_P}sldIdLst/{_P}sldId"), 1):
        link = relationships.get(entry.get(RELATIONSHIP_ID, ""))
        name = link.target if link else f"slide {number}"
        if (slide := parts.tree(name)) is None or (shapes := slide.find(f"{_P}cSld/{_P}spTree")) is None:
            continue
        # Opening these also finds damage, which the converter would skip in silence.
        inner = [parts.tree(each) for each in parts.related(name, "notesSlide", "chart", "diagramData")]
        if slide.get("show") in ("0", "false"):
            hidden.append(number)
            shapes.clear()
            parts.optional(parts.first_related(name, "notesSlide")).clear()
            continue
        if any(map(_is_hidden, shapes.iter())):
            with_hidden_shapes.append(number)
        for root in (slide, *inner):
            if root is not None:
                rewrite(root, _corrected)
                _write_bullets(root)
        _mark_drawings(shapes, parts, name)
        if (layout := parts.first_related(name, "slideLayout")) not in boxes:
            boxes[layout] = _placeholder_boxes(parts, layout)
        _put_in_order(shapes, boxes[layout], number)
        comments += (f"Slide {number}: {words}" for words in _comments(parts, name))
    html = converted(parts, "pptx") + appendix("Comments", comments)
    metadata = metadata_in(parts.optional(parts.first_related("", "core-properties")))
    warnings = hiding_warnings(hidden, with_hidden_shapes) + parts.warnings()
    return with_task_lists(document_of(html, metadata, warnings, body, options))


def _is_hidden(element: Element) -> bool:
    properties = element.find(f"*/{_P}cNvPr") if element.tag in _SHAPES else None
    return properties is not None and properties.get("hidden") in ("1", "true")


def _corrected(element: Element) -> list[Element] | None:
    if element.tag == f"{_A}r" and (properties := element.find(f"{_A}rPr")) is not None:
        shift = properties.get("baseline", "0")
        for text in element.findall(f"{_A}t"):
            text.text = shown(text.text or "", _font(properties, "latin"), _font(properties, "sym"))
            if shift.strip("-0.%"):
                text.text = (LOWERED if shift[0] == "-" else RAISED).format(text.text)
    return [] if _is_hidden(element) else None


def _font(properties: Element, use: str) -> str:
    font = properties.find(_A + use)
    return "" if font is None else font.get("typeface", "")


def _write_bullets(root: Element) -> None:
    """Hollow squares are one of PowerPoint's usual bullets, so alone they make no checklist."""
    signs = {
        paragraph: sign
        for paragraph in root.iter(f"{_A}p")
        if (bullet := paragraph.find(f"{_A}pPr/{_A}buChar")) is not None
        and (sign := bullet_sign(bullet.get("char", ""), _font(paragraph[0], "buFont")))
        and "".join(paragraph.itertext()).strip()
    }
    if set(signs.values()) != {EMPTY_BOX}:
        for paragraph, sign in signs.items():
            paragraph.insert(1, run := Element(f"{_A}r"))
            SubElement(run, f"{_A}t").text = f"{sign} "


def _mark_drawings(shapes: Element, parts: Parts, slide: str) -> None:
    """The converter writes an empty picture's description, so one stands where it would write nothing."""
    links = parts.relationships(slide)

    def marked(shape: Element) -> list[Element] | None:
        if shape.tag not in _DRAWINGS or not (words := unread_part(shape, parts, links)):
            return None
        marker = Element(f"{_P}pic")
        names = SubElement(marker, f"{_P}nvPicPr")
        SubElement(names, f"{_P}cNvPr", descr=words)
        names.extend(deepcopy(shape.findall(f"*/{_P}nvPr")))
        marker.extend(shape.findall(f"{_P}xfrm") + shape.findall(f"{_P}spPr"))
        return [marker] if shape.tag == f"{_P}pic" else [marker, shape]

    rewrite(shapes, marked)


def _put_in_order(shapes: Element, boxes: dict[str, Box], number: int) -> None:
    shapes[:] = _flattened(shapes, boxes)
    title = None
    for shape in shapes:
        if (placeholder := shape.find(_PLACEHOLDER)) is not None and placeholder.get("type") in _TITLES:
            if title is None and shape.tag == f"{_P}sp":
                title = shape
            else:
                placeholder.set("type", "subTitle")
    if has_title := title is not None:
        shapes.remove(title)
    else:
        title = Element(f"{_P}sp")
        SubElement(SubElement(SubElement(title, f"{_P}nvSpPr"), f"{_P}nvPr"), f"{_P}ph", type="title")
    if (text := title.find(f"{_P}txBody")) is None:
        text = SubElement(title, f"{_P}txBody")
    text.insert(0, label := Element(f"{_A}p"))
    SubElement(SubElement(label, f"{_A}r"), f"{_A}t").text = slide_label(number, has_title=has_title)
    shapes.insert(0, title)


def _flattened(group: Element, boxes: dict[str, Box]) -> list[Element]:
    """A group is read whole, where it stands. Shapes with no place come last."""
    placed, others = [], []
    for each in group:
        if each.tag in _SHAPES and _has_content(each):
            if box := _box(each) or next((boxes[key] for key in _keys(each) if key in boxes), None):
                placed.append(Shape(each, *box))
            else:
                others.append(each)
    ordered = [shape.element for shape in in_reading_order(placed)] + others
    return [
        inner
        for each in ordered
        for inner in (_flattened(each, boxes) if each.tag == f"{_P}grpSp" else [each])
    ]


def _has_content(shape: Element) -> bool:
    """Lines and backgrounds would close the gaps between columns."""
    return any(
        each.tag in (f"{_P}pic", f"{_P}graphicFrame")
        or (local_name(each) == "t" and (each.text or "").strip())
        for each in shape.iter()
    )


def _box(shape: Element) -> Box | None:
    for frame in (shape.find(f"{_P}xfrm"), shape.find(f"*/{_A}xfrm")):
        if frame is not None:
            values = {name: value for each in frame[:2] for name, value in each.items()}
            try:
                left, top, width, height = (int(values[name]) for name in ("x", "y", "cx", "cy"))
                return float(left), float(top), float(left + width), float(top + height)
            except (KeyError, ValueError, OverflowError):
                return None
    return None


def _keys(shape: Element) -> list[str]:
    if (placeholder := shape.find(_PLACEHOLDER)) is None:
        return []
    return [placeholder.get("idx", "0"), placeholder.get("type", "body")]


def _placeholder_boxes(parts: Parts, layout: str) -> dict[str, Box]:
    """By index and by type. A placeholder with no place of its own has its layout's, or the master's."""
    boxes = {}
    for name, first_key in ((parts.first_related(layout, "slideMaster"), 1), (layout, 0)):
        for shape in parts.optional(name).iter(f"{_P}sp"):
            if box := _box(shape):
                boxes.update(dict.fromkeys(_keys(shape)[first_key:], box))
    return boxes


def _comments(parts: Parts, slide: str) -> list[str]:
    """The old kind holds plain text, and the new kind paragraphs."""
    texts = (
        "".join(each.itertext()).strip()
        for name in parts.related(slide, "comments")
        for each in parts.optional(name).iter()
        if each.tag in (f"{_P}text", f"{_A}p")
    )
    return list(filter(None, texts))
