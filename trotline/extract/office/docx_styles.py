"""What a Word paragraph or run looks like, once its styles and its list are taken into account."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from trotline.extract.office.signs import bullet_sign
from trotline.extract.office.xml_parts import local_name

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
VALUE = f"{W}val"
OFF = ("0", "false", "off")
FONTS = ("ascii", "hAnsi", "cs", "eastAsia")
"""A format names a font for each of these ranges of characters."""
_LONGEST_STYLE_CHAIN = 30


class Styles:
    def __init__(self, root: Element, numbering: Element) -> None:
        self.root = root
        self._styles = {style.get(f"{W}styleId"): style for style in root.iter(f"{W}style")}
        self._formats: dict[str | None, dict[str, str]] = {None: {}}
        self._layouts: dict[str | None, dict[str, str]] = {None: {}}
        self.default = next(
            (
                name
                for name, style in self._styles.items()
                if style.get(f"{W}type") == "paragraph" and style.get(f"{W}default", "0") not in OFF
            ),
            None,
        )
        definitions = {each.get(f"{W}abstractNumId"): each for each in numbering.findall(f"{W}abstractNum")}
        linked = {value_of(each, "styleLink"): each for each in definitions.values()}
        self._levels: dict[str | None, dict[str | None, Element]] = {}
        for each in numbering.findall(f"{W}num"):
            definition = definitions.get(value_of(each, "abstractNumId"), each)
            definition = linked.get(value_of(definition, "numStyleLink") or "", definition)
            levels = (*definition[:20], *each.iterfind(f"{W}lvlOverride/{W}lvl"))
            self._levels[each.get(f"{W}numId")] = {level.get(f"{W}ilvl"): level for level in levels}

    def format_of(self, holder: Element | None, paragraph_style: str | None) -> dict[str, str]:
        """For a run, or for the properties of a paragraph, which hold the format of its closing mark."""
        inherited = self._of_style(paragraph_style)
        if not (own := _own_format(holder)):
            return inherited
        return inherited | self._of_style(own.get("rStyle")) | own

    def is_drop_cap(self, properties: Element | None, style: str | None) -> bool:
        return self._layout_of(properties, style).get("dropCap") in ("drop", "margin")

    def bullet_of(self, properties: Element | None, style: str | None, mark: dict[str, str]) -> str:
        """Gives the paragraph's bullet if that is a box, a tick or a cross."""
        layout = self._layout_of(properties, style)
        if not (levels := self._levels.get(layout.get("numId", ""))):
            return ""
        of_style = (depth for depth, level in levels.items() if value_of(level, "pStyle") == (style or ""))
        level = levels.get(layout.get("ilvl") or next(of_style, "0"))
        form = mark | self.format_of(level, None)
        return bullet_sign(value_of(level, "lvlText") or "", *(form.get(each, "") for each in FONTS))

    def _of_style(self, name: str | None) -> dict[str, str]:
        if name not in self._formats:
            self._formats[name] = {}
            for style in self._chain(name):
                self._formats[name] = _own_format(style) | self._formats[name]
        return self._formats[name]

    def _layout_of(self, properties: Element | None, name: str | None) -> dict[str, str]:
        if name not in self._layouts:
            self._layouts[name] = {}
            for style in self._chain(name):
                self._layouts[name] = _own_layout(style.find(f"{W}pPr")) | self._layouts[name]
        return self._layouts[name] | _own_layout(properties)

    def _chain(self, name: str | None) -> Iterator[Element]:
        for _ in range(_LONGEST_STYLE_CHAIN):
            if (style := self._styles.get(name)) is None:
                return
            yield style
            name = value_of(style, "basedOn")


def _own_format(holder: Element | None) -> dict[str, str]:
    if holder is None or (properties := holder.find(f"{W}rPr")) is None:
        return {}
    form = {local_name(each): each.get(VALUE, "1") for each in properties}
    if (fonts := properties.find(f"{W}rFonts")) is not None:
        for each in FONTS:
            if font := fonts.get(f"{W}{each}Theme") or fonts.get(W + each):
                form[each] = font
    return form


def _own_layout(properties: Element | None) -> dict[str, str]:
    layout = {}
    for each in () if properties is None else properties:
        if each.tag == f"{W}numPr":
            layout.update({local_name(part): part.get(VALUE, "0") for part in each})
        elif each.tag == f"{W}framePr":
            layout["dropCap"] = each.get(f"{W}dropCap", "none")
    return layout


def value_of(parent: Element | None, name: str) -> str | None:
    child = None if parent is None else parent.find(W + name)
    return None if child is None else child.get(VALUE, "1")


def text_element(words: str) -> Element:
    element = Element(f"{W}t")
    element.text = words
    return element
