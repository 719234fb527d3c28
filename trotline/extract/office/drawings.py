"""Finds the pictures, charts and objects of Word and PowerPoint that the converter would skip in silence."""

from xml.etree.ElementTree import Element

from trotline.extract.office.xml_parts import RELATIONSHIP_ID, Parts, Relationship, local_name

UNDESCRIBED = "no description"
_CHART = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_R = RELATIONSHIP_ID.removesuffix("id")
_READ_ELSEWHERE = frozenset(["tbl", "oleObj", "OLEObject"])


def unread_part(drawing: Element, parts: Parts, links: dict[str, Relationship]) -> str:
    """Gives the words of the marker that the drawing needs, or nothing if the converter leaves a trace."""
    found: dict[str, Element] = {}
    _gather(drawing, found)
    names = next((found[name] for name in ("docPr", "cNvPr", "shape") if name in found), drawing)
    description = next(filter(None, (names.get(key, "").strip() for key in ("descr", "alt", "title"))), "")

    def target(element: Element, *keys: str) -> str:
        return next((links[name].target for key in keys if (name := element.get(_R + key, "")) in links), "")

    if "chart" in found:
        data = parts.optional(target(found["chart"], "id")).find(f".//{_CHART}ser/{_CHART}cat//{_CHART}v")
        kind = "Chart whose data was not read" if data is None else ""
    elif "relIds" in found:
        texts = parts.optional(target(found["relIds"], "dm")).iterfind(".//{*}t")
        kind = "" if any((each.text or "").strip() for each in texts) else "Diagram"
    elif not _READ_ELSEWHERE.isdisjoint(found):
        kind = ""
    elif (picture := found.get("blip", found.get("imagedata"))) is not None and _is_picture(picture):
        file = target(picture, "embed", "id", "link")
        is_found = file in parts.names or ":" in file
        is_read = is_found and "txbxContent" not in found and local_name(drawing) != "sp"
        return "" if is_read and description == names.get("descr", "").strip() else description or UNDESCRIBED
    else:
        kind = "Embedded object" if local_name(drawing) in ("graphicFrame", "object") else ""
    return kind and ": ".join(filter(None, [kind, description]))


def _is_picture(picture: Element) -> bool:
    """Word gives many plain shapes an `imagedata` that names no file."""
    return local_name(picture) == "blip" or bool(picture.get(RELATIONSHIP_ID) or picture.get("src"))


def _gather(parent: Element, found: dict[str, Element]) -> None:
    """Notes the first element of each name. What is in a text box is not the drawing's own."""
    for child in parent:
        found.setdefault(name := local_name(child), child)
        if name not in ("txbxContent", "txBody", "tbl"):
            _gather(child, found)
