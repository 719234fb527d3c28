"""Takes out the words of a Word document that are white on the bare page, or black on black."""

from xml.etree.ElementTree import Element

from trotline.extract.office.docx_styles import W, value_of

_GROUNDS = (f"{W}background", f"{W}pict", "{*}anchor")
"""Any of these may put a colour behind a paragraph."""
_NO_FILL = ("auto", "ffffff")


def remove_unseen(root: Element, styles: Element) -> bool:
    """Says whether there were any. Only a run's own colours count, since a style's are seldom a trick."""
    is_bare = all(root.find(f".//{tag}") is None for tag in _GROUNDS)
    shaded = {style.get(f"{W}styleId") for style in styles if style.find(f".//{W}shd") is not None}
    on_paper = {
        run
        for paragraph in (root.iterfind(f"{W}body/{W}p") if is_bare else ())
        if _fill(properties := paragraph.find(f"{W}pPr")) in _NO_FILL
        and value_of(properties, "pStyle") not in shaded
        for run in paragraph.iter(f"{W}r")
    }
    has_unseen = False
    for run in root.iter(f"{W}r"):
        form = run.find(f"{W}rPr")
        colour, marker, fill = (
            (value_of(form, "color") or "").lower(),
            value_of(form, "highlight"),
            _fill(form),
        )
        is_white = colour == "ffffff" and run in on_paper and marker in (None, "none") and fill in _NO_FILL
        # Word turns text of no set colour white on dark shading, but not under a marker.
        is_black = (marker == "black" and colour in ("", "auto", "000000")) or colour == fill == "000000"
        if (is_white or is_black) and value_of(form, "rStyle") not in shaded:
            for text in run.findall(f"{W}t"):
                if words := (text.text or "").strip():
                    text.text, has_unseen = (text.text or "").replace(words, "███" * is_black), True
    return has_unseen


def _fill(properties: Element | None) -> str:
    shading = None if properties is None else properties.find(f"{W}shd")
    return "auto" if shading is None else shading.get(f"{W}fill", "auto").lower()
