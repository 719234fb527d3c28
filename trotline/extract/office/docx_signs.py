"""Writes Word's symbols and form controls as the characters that it shows for them."""

import re
from xml.etree.ElementTree import Element, SubElement

from trotline.extract.office.docx_styles import FONTS, OFF, VALUE, W, text_element, value_of
from trotline.extract.office.signs import CROSSED_BOX, EMPTY_BOX, shown
from trotline.extract.symbol_fonts import symbol_table

_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(?:0x([\da-f]{1,4})|(\d{1,5}))\b(?:.*?\\f\s*"([^"]*)")?', re.I)
_CODE = re.compile(r"[\da-fA-F]{1,4}")


def show_signs(run: Element, form: dict[str, str]) -> None:
    for each in run:
        if each.tag == f"{W}t":
            each.text = shown(each.text or "", *(form.get(use, "") for use in FONTS))
        elif each.tag == f"{W}sym":
            font = each.get(f"{W}font") or form.get("ascii", "")
            each.tag, each.text = f"{W}t", _symbol(each.get(f"{W}char", ""), font)


def _symbol(code: str, font: str) -> str:
    """In a font that we do not know, a letter's code or a private one could be any sign."""
    character = chr(int(code, 16)) if _CODE.fullmatch(code) else "\ufffd"
    if table := symbol_table(font):
        character = character.translate(table)
    elif character.isascii():
        return "\ufffd"
    return character if character.isprintable() else "\ufffd"


def write_symbol_fields(root: Element) -> None:
    """Word draws a SYMBOL field afresh each time, and often stores no result for it."""
    fields: list[list[str]] = []
    for run in root.iter(f"{W}r"):
        for place, each in enumerate(run):
            kind = each.get(f"{W}fldCharType")
            if kind == "begin":
                fields.append([])
            elif fields and each.tag == f"{W}instrText":
                fields[-1].append(each.text or "")
            elif fields and each.tag in (f"{W}t", f"{W}sym"):
                fields[-1].clear()
            elif fields and kind == "end":
                run[place + 1 : place + 1] = _field_symbol("".join(fields.pop()))
    for field in root.iter(f"{W}fldSimple"):
        if not _has_text(field) and (symbol := _field_symbol(field.get(f"{W}instr", ""))):
            SubElement(field, f"{W}r").extend(symbol)


def _field_symbol(instruction: str) -> list[Element]:
    if not (field := _SYMBOL_FIELD.match(instruction[:200])):
        return []
    return [Element(f"{W}sym", {f"{W}char": field[1] or f"{int(field[2]):x}", f"{W}font": field[3] or ""})]


def field_value(field: Element) -> str:
    """A legacy check box or drop-down list keeps its value in its settings, and not in the text."""
    if (box := field.find(f"{W}ffData/{W}checkBox")) is not None:
        return (
            EMPTY_BOX if (value_of(box, "checked") or value_of(box, "default") or "0") in OFF else CROSSED_BOX
        )
    if (choices := field.find(f"{W}ffData/{W}ddList")) is not None:
        entries = {str(n): each.get(VALUE, "") for n, each in enumerate(choices.findall(f"{W}listEntry"))}
        return entries.get(value_of(choices, "result") or value_of(choices, "default") or "0", "")
    return ""


def control_box(control: Element) -> list[Element]:
    """Gives a run for a check-box control that does not hold its own sign, as Word's own do."""
    if (box := control.find(f"{W}sdtPr/{_W14}checkbox")) is None or _has_text(control):
        return []
    is_ticked = any(each.get(f"{_W14}val", "1") not in OFF for each in box.findall(f"{_W14}checked"))
    run = Element(f"{W}r")
    run.append(text_element(CROSSED_BOX if is_ticked else EMPTY_BOX))
    if (paragraph := control.find(f".//{W}p")) is None:
        return [run]
    paragraph.append(run)
    return []


def _has_text(element: Element) -> bool:
    return any(each.tag == f"{W}sym" or (each.tag == f"{W}t" and each.text) for each in element.iter())
