"""Makes the content of an OpenDocument text or show into what a reader sees, in forms the converter knows."""

from collections.abc import Iterator
from copy import deepcopy
from xml.etree.ElementTree import Element, SubElement

from trotline.extract.office.conversion import LOWERED, RAISED
from trotline.extract.office.drawings import UNDESCRIBED
from trotline.extract.office.signs import CROSSED_BOX, EMPTY_BOX, bullet_sign, shown
from trotline.extract.office.xml_parts import Parts, local_name, rewrite

OFFICE, TEXT, STYLE, TABLE, DRAW, PRESENTATION, SVG, _CHART = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "text", "style", "table", "drawing", "presentation", "svg-compatible", "chart")
)
_FORM = "{urn:oasis:names:tc:opendocument:xmlns:form:1.0}"
_FIELD = "{urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0}"
_FONT_FAMILY = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}font-family"
_ADDRESS = "{http://www.w3.org/1999/xlink}href"
_PARAGRAPHS = (f"{TEXT}p", f"{TEXT}h")
_GAPS = (*_PARAGRAPHS, f"{TEXT}s", f"{TEXT}tab", f"{TEXT}line-break")
_SHAPES = frozenset(
    DRAW + name
    for name in """caption circle connector custom-shape ellipse line measure path polygon polyline rect
    regular-polygon""".split()  # noqa: SIM905
)
_LONGEST_STYLE_CHAIN = 30


class Styles:
    def __init__(self, *roots: Element) -> None:
        self._styles = {
            (style.get(f"{STYLE}family"), style.get(f"{STYLE}name")): style
            for root in roots
            for style in root.iter(f"{STYLE}style")
        }
        self._found: dict[tuple[str, str | None], dict[str, str]] = {}
        self._fonts = {
            face.get(f"{STYLE}name"): face.get(f"{SVG}font-family", "")
            for root in roots
            for face in root.iter(f"{STYLE}font-face")
        }
        self.bullets = {
            (style.get(f"{STYLE}name"), level.get(f"{TEXT}level")): sign
            for root in roots
            for style in root.iter(f"{TEXT}list-style")
            for level in style.findall(f"{TEXT}list-level-style-bullet")
            if (sign := self._bullet(level))
        }
        """Each box, tick or cross that is a bullet is here, under its list's style and its level."""

    def _bullet(self, level: Element) -> str:
        form = self.properties("text", level.get(f"{TEXT}style-name"))
        for each in level:
            form = form | self._attributes(each)
        return bullet_sign(level.get(f"{TEXT}bullet-char", ""), form.get(_FONT_FAMILY, ""))

    def _attributes(self, element: Element) -> dict[str, str]:
        """A font's name is only a key, and "Wingdings2" may be a second entry for Wingdings."""
        name = element.get(f"{STYLE}font-name")
        return element.attrib | {_FONT_FAMILY: self._fonts.get(name) or name} if name else element.attrib

    def properties(self, family: str, name: str | None) -> dict[str, str]:
        if (key := (family, name)) not in self._found:
            found: dict[str, str] = {}
            for _ in range(_LONGEST_STYLE_CHAIN):
                if (style := self._styles.get((family, name))) is None:
                    break
                for each in (style, *style):
                    found = self._attributes(each) | found
                if name == "Title":  # Stored under this name in every language.
                    found[f"{STYLE}default-outline-level"] = "1"
                name = style.get(f"{STYLE}parent-style-name")
            self._found[key] = found
        return self._found[key]


class Corrector:
    def __init__(self, parts: Parts, styles: Styles) -> None:
        self._parts = parts
        self._styles = styles
        self._charts: set[str] = set()
        self._boxes: dict[str | None, Element] = {}

    def correct(self, root: Element) -> list[str]:
        """Gives the comments, which it takes out."""
        self._apply_formats(root, {})
        self._write_bullets(root)
        self._boxes = {
            box.get(key): box
            for box in (*root.iter(f"{_FORM}checkbox"), *root.iter(f"{_FORM}radio"))
            for key in (f"{_FORM}id", "{http://www.w3.org/XML/1998/namespace}id")
        }
        comments = []

        def replacement(element: Element) -> list[Element] | None:
            if local_name(element) != "annotation":
                return self._replacement(element)
            text = " ".join(words_in(each) for each in element if each.tag in (*_PARAGRAPHS, f"{TEXT}list"))
            comments.append(f"{element.findtext('{*}creator') or 'Unnamed'}: {text}")
            return []

        rewrite(root, replacement)
        return comments

    def _apply_formats(self, element: Element, form: dict[str, str]) -> None:
        is_paragraph = element.tag in _PARAGRAPHS
        if is_paragraph:
            form = self._styles.properties("paragraph", element.get(f"{TEXT}style-name"))
            if (level := form.get(f"{STYLE}default-outline-level")) and element.tag == f"{TEXT}p":
                element.tag = f"{TEXT}h"
                element.set(f"{TEXT}outline-level", level)
        elif element.tag == f"{TEXT}span":
            form = form | self._styles.properties("text", element.get(f"{TEXT}style-name"))
        elif element.tag.startswith((DRAW, OFFICE)):  # A picture's name is not in the text's font.
            form = {}
        is_hidden = form.get(f"{TEXT}display") == "none"
        element.text = _formatted(element.text, form)
        for child in element:
            if _is_left_out(child) or (is_hidden and child.tag not in (f"{TEXT}span", f"{TEXT}a")):
                child.tag, child.text, child[:] = f"{TEXT}soft-page-break", None, []
            else:
                self._apply_formats(child, form)
            child.tail = _formatted(child.tail, form)
        if is_paragraph and is_hidden and not words_in(element):
            element.tag = f"{TEXT}soft-page-break"

    def _write_bullets(self, root: Element) -> None:
        """Hollow squares are a usual bullet on slides, so there they make no checklist by themselves."""
        signs = dict(self._bulleted(root, None, 0)) if self._styles.bullets else {}
        if root.tag != f"{DRAW}page" or set(signs.values()) != {EMPTY_BOX}:
            for paragraph, sign in signs.items():
                paragraph.text = f"{sign} {paragraph.text or ''}"

    def _bulleted(self, parent: Element, style: str | None, level: int) -> Iterator[tuple[Element, str]]:
        for child in parent:
            if child.tag == f"{TEXT}list":
                yield from self._bulleted(child, child.get(f"{TEXT}style-name", style), level + 1)
            elif child.tag not in (f"{TEXT}list-item", f"{TEXT}list-header"):
                yield from self._bulleted(child, None, 0)
            else:
                if child.tag == f"{TEXT}list-item" and len(child) and (first := child[0]).tag in _PARAGRAPHS:
                    form = self._styles.properties("paragraph", first.get(f"{TEXT}style-name"))
                    own = child.get(f"{TEXT}style-override") or style or form.get(f"{STYLE}list-style-name")
                    if (sign := self._styles.bullets.get((own, str(level)))) and words_in(first):
                        yield first, sign
                yield from self._bulleted(child, style, level)

    def _replacement(self, element: Element) -> list[Element] | None:
        tag = element.tag
        if tag == f"{TEXT}soft-page-break":
            return []
        if tag == f"{TEXT}list-item" and not len(element):
            return []
        if tag == f"{DRAW}a":
            return list(element)
        if (
            tag == f"{DRAW}control"
            and (box := self._boxes.get(element.get(f"{DRAW}control", ""))) is not None
        ):
            state = box.get(f"{_FORM}current-state") or box.get(f"{_FORM}current-selected")
            return [_box(state in ("checked", "true"), f" {box.get(f'{_FORM}label', '')} ")]
        if tag == f"{_FIELD}fieldmark" and element.get(f"{_FIELD}type", "").endswith("FORMCHECKBOX"):
            values = {each.get(f"{_FIELD}name"): each.get(f"{_FIELD}value") for each in element}
            return [_box(values.get("Checkbox_Checked") == "true")]
        if tag in (f"{TEXT}table-index", f"{TEXT}user-index", f"{TEXT}object-index"):
            element.tag = f"{TEXT}table-of-content"
        elif tag == f"{TEXT}numbered-paragraph":
            item = Element(f"{TEXT}list-item")
            item.extend(element)
            element.tag, element[:] = f"{TEXT}list", [item]
            element.set(f"{TEXT}continue-numbering", "true")
        elif tag == f"{TEXT}ruby-text":
            element.text = f"({element.text or ''})"
        elif tag in _SHAPES:
            if not (content := [each for each in element if each.tag.startswith(TEXT)]):
                return []
            _make_text_box(element, content)
        elif tag == f"{DRAW}frame":
            self._correct_frame(element)
        return None

    def _correct_frame(self, frame: Element) -> None:
        """A table or a chart comes with a picture of itself."""
        if content := frame.findall(f"{TABLE}table") or self._chart(frame):
            _make_text_box(frame, content)
        elif frame.find(f"{DRAW}text-box") is None:
            names = dict.fromkeys(frame.findtext(SVG + name, "").strip() for name in ("title", "desc"))
            frame.insert(0, title := Element(f"{SVG}title"))
            title.text = ": ".join(filter(None, names)) or self._marker(frame)
            SubElement(frame, f"{DRAW}image")  # On a slide, the converter describes only pictures.

    def _marker(self, frame: Element) -> str:
        """The converter marks only a picture whose file it finds, and any frame that has a title."""
        if frame.get(f"{PRESENTATION}placeholder") == "true":
            return ""
        if any(local_name(each) in ("object", "object-ole", "plugin", "applet") for each in frame):
            return "Embedded object"
        if (picture := frame.find(f"{DRAW}image")) is None:
            return ""
        return "" if self._parts.resolve("", picture.get(_ADDRESS, "")) in self._parts.names else UNDESCRIBED

    def _chart(self, frame: Element) -> list[Element]:
        if (embedded := frame.find(f"{DRAW}object")) is None:
            return []
        folder = embedded.get(_ADDRESS, "")
        name = self._parts.resolve("", f"{folder}/content.xml")
        if (chart := self._parts.optional(name).find(f"{OFFICE}body/*/{_CHART}chart")) is None:
            return []
        content = chart.findall(f"{_CHART}title/{TEXT}p")
        if name not in self._charts:  # Or a small file could repeat a large table without end.
            self._charts.add(name)
            content += deepcopy(chart.findall(f"{TABLE}table"))
            for cell in (cell for each in content for cell in each.iter(f"{TABLE}table-cell")):
                cell[:] = cell.findall(f"{TEXT}p")
        return content


def _is_left_out(element: Element) -> bool:
    if element.tag in (f"{TEXT}tracked-changes", f"{TEXT}number", f"{TEXT}script"):
        return True
    if element.tag in _PARAGRAPHS:
        inside = (*element, *(inner for each in element if each.tag == f"{TEXT}span" for inner in each))
        return any(each.tag == f"{TEXT}hidden-paragraph" and _is_left_out(each) for each in inside)
    return (
        element.get(f"{TEXT}is-hidden") == "true"
        or element.get(f"{TEXT}display") == "none"
        or is_hidden_shape(element)
    )


def is_hidden_shape(element: Element) -> bool:
    """LibreOffice writes the attribute in a namespace of its own."""
    display = element.get(f"{DRAW}display") or element.get("{http://openoffice.org/2010/draw}display")
    return display in ("none", "printer")


def _formatted(text: str | None, form: dict[str, str]) -> str | None:
    if not text or form.get(f"{TEXT}display") == "none":
        return None
    text = shown(text, form.get(_FONT_FAMILY, ""))
    shift = form.get(f"{STYLE}text-position", "0").partition(" ")[0]
    if not shift.strip("-0.%") or text.isspace():
        return text
    return (LOWERED if shift.startswith(("sub", "-")) else RAISED).format(text)


def _box(is_ticked: bool, label: str = "") -> Element:
    span = Element(f"{TEXT}span")
    span.text = (CROSSED_BOX if is_ticked else EMPTY_BOX) + label
    return span


def _make_text_box(shape: Element, content: list[Element]) -> None:
    shape.tag, shape[:] = f"{DRAW}frame", []
    SubElement(shape, f"{DRAW}text-box").extend(content)


def words_in(element: Element) -> str:
    def spaced(node: Element) -> str:
        inside = "".join(spaced(child) + (child.tail or "") for child in node)
        return f"{' ' * (node.tag in _GAPS)}{node.text or ''}{inside}"

    return " ".join(spaced(element).split())
