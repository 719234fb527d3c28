"""Writes small PDFs on US Letter paper. Places are in points from the bottom left corner."""

FONTS = {"F": "Helvetica", "Bold": "Helvetica-Bold", "Code": "Courier"}
SQUARE = "@square"
"""In `fonts`, it refers to the procedure that draws a square glyph."""


def text(words, x=72, y=700, size=10, font="F"):
    """The operators that draw a line. Its words are a PDF string, so brackets must be in pairs."""
    return f"BT /{font} 1 Tf {size} 0 0 {size} {x} {y} Tm ({words}) Tj ET"


def pdf(pages, bookmarks=(), trailer="", page_keys="", catalog_keys="", alphabet="", fonts=""):
    """A page is a list whose items are (size, baseline, words), operators, or an annotation's `<<...>>`.

    A bookmark is (page number, title). The font `Other` draws A, B, C... and reads as `alphabet`, whose
    items may be several letters. `fonts` has further entries for the pages' fonts.
    """
    first_page = 5 + len(bookmarks)
    kids = " ".join(f"{first_page + 2 * index} 0 R" for index in range(len(pages)))
    pairs = " ".join(
        f"<{65 + n:02x}> <{letter.encode('utf-16-be').hex()}>" for n, letter in enumerate(alphabet)
    )
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{'/Outlines<</First 5 0 R>>' * bool(bookmarks)}{catalog_keys}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        _stream(f"begincmap {len(alphabet)} beginbfchar {pairs} endbfchar endcmap"),
        "<</Title(Tide\\ntables)/Author(Zo\xeb)/CreationDate(D:20240229120000Z)>>",
    ]
    for index, (number, title) in enumerate(bookmarks, 1):
        following = f"/Next {5 + index} 0 R" * (index < len(bookmarks))
        objects.append(f"<</Title({title})/Dest[{first_page + 2 * number - 2} 0 R/Fit]{following}>>")
    font = "<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont"
    fonts = fonts.replace(SQUARE, f"{first_page + 2 * len(pages)} 0 R")
    fonts += "".join(f"/{name}{font}/{base}>>" for name, base in FONTS.items())
    fonts += f"/Other{font}/Helvetica/ToUnicode 3 0 R>>"
    for page in pages:
        items = [item if isinstance(item, str) else text(item[2], y=item[1], size=item[0]) for item in page]
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<<{fonts}>>>>{page_keys}"
            f"/Annots[{''.join(item for item in items if item.startswith('<<'))}]"
            f"/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(_stream("\n".join(item for item in items if not item.startswith("<<"))))
    objects.append(_stream("500 0 50 0 450 500 d1 50 0 400 500 re f"))
    parts, table = ["%PDF-1.4\n"], [f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"]
    length = len(parts[0])
    for number, content in enumerate(objects, 1):
        table.append(f"{length:010} 00000 n \n")
        parts.append(f"{number} 0 obj\n{content}\nendobj\n")
        length += len(parts[-1])
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R/Info 4 0 R{trailer}>>\nstartxref\n{length}\n%%EOF"
    return "".join([*parts, *table, end]).encode("latin-1")


def _stream(content):
    return f"<</Length {len(content)}>>\nstream\n{content}\nendstream"
