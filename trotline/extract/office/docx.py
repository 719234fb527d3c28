"""Word documents. Each part is first made into what Word shows with every change accepted."""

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
from trotline.extract.office.docx_signs import control_box, field_value, show_signs, write_symbol_fields
from trotline.extract.office.docx_styles import OFF, VALUE, Styles, W, text_element, value_of
from trotline.extract.office.docx_unseen import remove_unseen
from trotline.extract.office.drawings import unread_part
from trotline.extract.office.signs import with_task_lists
from trotline.extract.office.xml_parts import RELATIONSHIP_ID, Parts, local_name, metadata_in, rewrite

_DRAWINGS = (f"{W}drawing", f"{W}pict", f"{W}object")
_DRAWING_NAMES = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}docPr"
_POSITIONS = {"superscript": RAISED, "subscript": LOWERED}


@bounded_nesting()
def read_docx(body: Body, options: Options) -> Document:
    parts = Parts(body.data)
    main = parts.first_related("", "officeDocument") or "word/document.xml"
    root = parts.required(main)
    numbering = parts.optional(parts.first_related(main, "numbering"))
    styles = Styles(parts.optional(parts.first_related(main, "styles")), numbering)

    def corrected(*names: str) -> list[Element]:
        return [_corrected(parts, name, styles) for name in dict.fromkeys(names)]

    has_unseen = remove_unseen(root, styles.root)
    texts = corrected(main, *parts.related(main, "footnotes", "endnotes"))
    _join_lists(numbering, [*texts, styles.root])
    for name in parts.related(main, "chart", "diagramData"):
        parts.tree(name)  # The converter would skip a damaged one in silence.
    cited = {mark.get(f"{W}id") for text in texts for mark in text.iter(f"{W}commentReference")}
    comments = [
        f"{comment.get(f'{W}author') or 'Unnamed'}: {words}"
        for part in corrected(*parts.related(main, "comments"))
        for comment in part
        if comment.get(f"{W}id") in cited and (words := _words(comment))
    ]
    margins = dict.fromkeys(map(_words, corrected(*parts.related(main, "header", "footer"))))
    html = converted(parts, "docx") + appendix("Comments", comments)
    html += appendix("Headers and footers", [line for line in margins if any(map(str.isalpha, line))])
    metadata = metadata_in(parts.optional(parts.first_related("", "core-properties")))
    warnings = parts.warnings()
    if has_unseen:
        warnings.append("Hidden text (white or blacked out) was left out.")
    if root.find(f".//{W}altChunk") is not None:
        warnings.append("A file that was inserted whole was left out. Word merges it when it saves a copy.")
    return with_task_lists(document_of(html, metadata, warnings, body, options))


def _is_hidden(form: dict[str, str]) -> bool:
    return form.get("vanish", "0") not in OFF


def _corrected(parts: Parts, name: str, styles: Styles) -> Element:
    if (root := parts.tree(name)) is None:
        return Element("none")
    rewrite(root, _accepted)
    write_symbol_fields(root)
    _apply_formats(root, styles, styles.default)
    relationships = parts.relationships(name)
    for run in [run for run in root.iter(f"{W}r") if any(each.tag in _DRAWINGS for each in run)]:
        for place, each in reversed(list(enumerate(run))):
            if each.tag in _DRAWINGS and (words := unread_part(each, parts, relationships)):
                _mark(run, place, words)
    for link in root.iter(f"{W}hyperlink"):
        # The converter drops the fragment of an outside address, but not from a field.
        if (anchor := link.get(f"{W}anchor")) and (to := relationships.get(link.get(RELATIONSHIP_ID, ""))):
            link.tag, link.attrib = f"{W}fldSimple", {f"{W}instr": f'HYPERLINK "{to.target}#{anchor}"'}
    return root


def _mark(run: Element, place: int, words: str) -> None:
    """The converter writes an empty drawing's description. Only text boxes and a chart's title add to it."""
    marker = Element(f"{W}drawing")
    SubElement(marker, _DRAWING_NAMES, descr=words)
    has_text = any(local_name(each) in ("txbxContent", "chart") for each in run[place].iter())
    run[place : place + (not has_text)] = [marker]


def _accepted(element: Element) -> list[Element] | None:
    match element.tag.removeprefix(W):
        # Empty ones mark a row or the end of a paragraph.
        case "del" | "moveFrom" if len(element):
            return []
        case "ins" | "moveTo" | "customXml" | "sdtContent":
            return list(element)
        case "sdt":
            return control_box(element) + [each for each in element if each.tag != f"{W}sdtPr"]
        case "sdtEndPr" | "rPrChange" | "pPrChange":
            return []
        case "tr" if any(
            value_of(element.find(f"{W}trPr"), name) not in (None, *OFF) for name in ("del", "hidden")
        ):
            return []
        case "tc" if value_of(element.find(f"{W}tcPr"), "cellDel"):
            return []
        case "drawing" if any(each.get("hidden") in ("1", "true") for each in element.iterfind("*/{*}docPr")):
            return []
        case "noBreakHyphen":
            return [text_element("-")]
        case "ruby":
            base, reading = (_words(element.find(W + name)) for name in ("rubyBase", "rt"))
            return [text_element(f"{base}({reading})")]
        case "fldChar" if words := field_value(element):
            return [text_element(words), element]
    return None


def _apply_formats(parent: Element, styles: Styles, style: str | None) -> None:
    """Drops hidden runs. Joins a drop cap, or a paragraph whose mark is deleted or hidden, to the next."""
    kept: list[Element] = []
    carried: list[Element] = []

    def end_carried() -> None:
        if any(len(each) for each in carried):
            kept.append(Element(f"{W}p"))
            kept[-1].extend(carried)
        carried.clear()

    for child in parent:
        if child.tag == f"{W}p":
            properties = child.find(f"{W}pPr")
            own_style = value_of(properties, "pStyle") or styles.default
            _apply_formats(child, styles, own_style)
            content = [each for each in child if each is not properties]
            mark = styles.format_of(properties, own_style)
            # A hidden mark after visible words is how Word runs a heading into its paragraph.
            is_unended = "del" in mark or "moveFrom" in mark or (_is_hidden(mark) and not _words(child))
            if is_unended or styles.is_drop_cap(properties, own_style):
                carried += content
                continue
            start = 0 if properties is None else 1
            child[start:start] = carried
            carried.clear()
            if (sign := styles.bullet_of(properties, own_style, mark)) and _words(child):
                child.insert(start, bullet := Element(f"{W}r"))
                bullet.append(text_element(f"{sign} "))
        elif local_name(child) == "r":
            form = styles.format_of(child, style)
            show_signs(child, form)
            if _is_hidden(form):
                child[:] = [each for each in child if local_name(each) in ("fldChar", "instrText")]
            elif position := _POSITIONS.get(form.get("vertAlign", "")):
                for text in child.findall(f"{W}t"):
                    text.text = position.format(text.text or "")
            _apply_formats(child, styles, style)
        elif len(child) and not child.tag.endswith("Pr"):
            if child.tag == f"{W}tbl":
                end_carried()
            _apply_formats(child, styles, style)
        kept.append(child)
    end_carried()
    parent[:] = kept


def _join_lists(numbering: Element, roots: list[Element]) -> None:
    """Word counts on through all lists of one definition, unless a list overrides it."""
    firsts: dict[str | None, str] = {}
    same = {
        each.get(f"{W}numId"): firsts.setdefault(value_of(each, "abstractNumId"), each.get(f"{W}numId", ""))
        for each in numbering.findall(f"{W}num")
        if each.find(f"{W}lvlOverride") is None
    }
    for root in roots:
        for use in root.iter(f"{W}numId"):
            if first := same.get(use.get(VALUE)):
                use.set(VALUE, first)


def _words(element: Element | None) -> str:
    gaps = (f"{W}p", f"{W}tab", f"{W}ptab", f"{W}br")
    nodes = () if element is None else element.iter()
    pieces = (" " if each.tag in gaps else each.text or "" for each in nodes if each.tag in (*gaps, f"{W}t"))
    return " ".join("".join(pieces).split())
