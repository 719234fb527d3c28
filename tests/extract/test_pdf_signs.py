"""Fonts that do not say what their characters are, accents, and formulas."""

import shutil
import subprocess

import pypdfium2 as pdfium
import pytest

from tests.support.pages import each_written
from tests.support.pdfs import SQUARE, pdf, text
from trotline.extract.content import extract
from trotline.extract.document import Document, Options, Pages
from trotline.extract.pdf.opening import plain_texts
from trotline.extract.pdf.pages import read_pages
from trotline.extract.pdf.parts import with_part
from trotline.failures import UnsupportedType

SENTENCE = "The keeper walks the rows every morning and notes the state of the leaves"


def bare_font(key, name):
    """Its glyphs are all squares, with a name that means nothing."""
    return (
        f"/{key}<</Type/Font/Subtype/Type3/BaseFont/ABCDEF+{name}/FontMatrix[.001 0 0 .001 0 0]"
        f"/FontBBox[0 0 500 500]/CharProcs<</gx {SQUARE}>>/Encoding<</Differences[0{'/gx' * 128}]>>"
        f"/FirstChar 0/LastChar 127/Widths[{' 500' * 128}]>>"
    )


FONTS = (
    "".join(bare_font(*each) for each in [("Sy", "CMSY10"), ("Mi", "CMMI10"), ("Bare", "Orchard")])
    + "/W<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont/Wingdings-Regular>>"
)


def line(*runs):
    """Each run is a font and a string."""
    return "BT 72 700 Td " + " ".join(f"/{font} 10 Tf ({words}) Tj" for font, words in runs) + " ET"


def coded(codes, y=700):
    return f"BT 72 {y} Td /Bare 10 Tf <{bytes(codes).hex()}> Tj ET"


def read(*pages, **options):
    """It is read as it would be with no OCR."""
    file = pdfium.PdfDocument(pdf(pages, fonts=FONTS, **options))
    numbers = tuple(range(1, len(pages) + 1))
    return with_part(Document(pages=Pages("", len(pages), numbers)), read_pages(file, numbers, {}))


def said(*items, **options):
    return " ".join(each_written(read(items, **options).blocks[1:]))


def test_the_codes_of_tex_are_read_as_their_signs():
    runs = [
        ("F", "if x "),
        ("Sy", "2"),
        ("F", " S and f"),
        ("Sy", "0"),
        ("F", " is "),
        ("Sy", "h"),
        ("Mi", "`"),
    ]
    assert said(line(*runs, ("Sy", "i"))) == "if x ∈ S and f′ is ⟨ℓ⟩"


def test_a_dingbat_is_no_letter():
    assert said(line(("F", "Paid "), ("W", "o"))) == "Paid ☐"


def test_an_accent_joins_its_letter_wherever_it_is_drawn():
    accents = [text("\xa8", 79.2), text("\xb4", 116.6)]
    assert said(text("Zurich cafe and `code`"), *accents) == r"Zürich café and \`code\`"


SHIFTED = [ord(letter) - 29 for letter in SENTENCE]
BY_FIRST_USE = [33 + [*dict.fromkeys(SENTENCE)].index(letter) for letter in SENTENCE]


@pytest.mark.parametrize(
    "cipher", [coded(SHIFTED), coded(BY_FIRST_USE), coded(BY_FIRST_USE).replace("Bare", "F")]
)
def test_a_font_with_no_meaning_gives_a_warning_and_no_cipher(cipher):
    document = read([text(SENTENCE)], [cipher])
    assert each_written(document.blocks)[2:] == ["[Page 2]", '[Picture; see view="image", pages="2"]']
    assert "page 2 (in a font with no Unicode map)" in document.warnings[0]
    with pytest.raises(UnsupportedType, match=r'no Unicode map.*view="image"'):
        read([cipher])


def test_a_cipher_is_not_searched():
    assert plain_texts(pdf([[coded(SHIFTED)], [text("Z\xa8urich")]], fonts=FONTS), [1, 2]) == ["", "Zurich"]


def test_bare_codes_that_are_ascii_are_read():
    document = read([coded(f"{SENTENCE} \x1crst".encode())])
    assert document.markdown.endswith("leaves first") and not document.warnings


def test_a_few_unknown_signs_are_marked_and_named():
    document = read([line(("F", f"{SENTENCE} "), ("Bare", "\\003"), ("F", " 5"))])
    assert document.markdown.endswith("leaves \ufffd 5") and "Some signs on page 1" in document.warnings[0]


def test_a_stacked_fraction_is_one():
    fraction = [text("3", 101, 704.5, 7), "100.5 702.5 m 105.5 702.5 l S", text("8", 101, 696, 7)]
    assert said(text("Take 2", 69), *fraction, text("of a barrel", 109)) == "Take 2 3/8 of a barrel"


def test_an_underlined_figure_over_its_total_is_no_fraction():
    rows = [
        text("Rent"),
        text("120", 150),
        "150 698 m 166.7 698 l S",
        text("Sum", y=688),
        text("900", 150, 688),
    ]
    assert "/" not in said(*rows)


def test_a_signature_over_its_title_is_no_fraction():
    lines = [text("John Smith", 120, 705), "120 702.5 m 170 702.5 l S", text("Director", 127, 693)]
    assert "/" not in said(text("Signed:", 82), *lines)


def test_a_list_of_signs_is_no_cipher():
    assert "!\"#$%&'()*+,-./" in said(text("!\"#$%&'()*+,-./:;<=>?@", font="Code"))


def test_lam_alef_keeps_its_order():
    assert said(text("DCBA", font="Other"), alphabet=["ع", "س", "لا", "م"]) == "عسلام"


PAPER = r"""\documentclass{article}\pdfgentounicode=0\pagestyle{empty}\begin{document}
G\"odel and Dvo\v{r}\'ak of Besan\c{c}on and Bia\l{}ystok hold that $x \neq y$
when $f'(t) \notin S$ for every tree.
\[ Y = \sum_{i=1}^n w_i \] and the roots of that are
\[ x = \frac{-b \pm \sqrt{b^2-4ac}}{2a} \] while the area is
\[ \int_0^\infty e^{-x^2} e^{y_i} \overline{z} dx \] and the matrix is
\[ A = \left(\begin{array}{cc} a & b \\ c & d \\ e & f \end{array}\right) \] and last of all
\[ \underbrace{a+b}_{c} \]
\end{document}"""


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_paper_that_tex_has_set(tmp_path):
    (tmp_path / "paper.tex").write_text(PAPER)
    command = [shutil.which("pdflatex"), "-interaction=batchmode", "paper"]
    subprocess.run(command, cwd=tmp_path, env={"HOME": str(tmp_path), "PATH": "/usr/bin"}, check=True)
    markdown = extract((tmp_path / "paper.pdf").read_bytes(), "", "", Options()).markdown
    for part in [
        "Gödel and Dvořák of Besançon and Białystok hold that x ≠ y when f′(t) ∉ S",
        "Y = ∑_{i=1}^{n} w_{i}",
        "x = (−b ± √(b^{2} − 4ac))/(2a)",
        "∫_{0}^{∞} e^{−x^{2}}",
        "e^{y_{i}}",
        "z\u0305",
        "A = (a, b; c, d; e, f)",
        '[Formula; see view="image", pages="1"]',
    ]:
        assert part in markdown


def test_widely_set_letters_make_words_but_initials_do_not():
    spaced = "BT 72 700 Td /F 10 Tf [(H)-200(O)-200(W)-600(C)-200(A)-200(N)] TJ ET"
    months = "BT 72 650 Td /F 10 Tf [(J)-500(F)-500(M)-500(A)-500(M)] TJ ET"
    assert said(spaced, months) == "HOW CAN J F M A M"
