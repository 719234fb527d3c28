"""The signs of TeX's mathematical fonts, whose codes PDFs often give with no meaning."""

import re
import unicodedata
from functools import cache

from trotline.extract.pdf.geometry import UNKNOWN

# Each line has 32 codes, from 0 on. They follow the glyphs' names in the fonts' own metric files.
_LETTERS = (
    "ΓΔΘΛΞΠΣΥΦΨΩαβγδϵζηθικλμνξπρστυϕχ"
    "ψωεϑϖϱςφ↼↽⇀⇁↪↩▷◁0123456789.,</>⋆"
    "∂ABCDEFGHIJKLMNOPQRSTUVWXYZ♭♮♯⌣⌢"
    "ℓabcdefghijklmnopqrstuvwxyzıȷ℘\u20d7\u0311"
)
_SYMBOLS = (
    "−·×∗÷⋄±∓⊕⊖⊗⊘⊙◯∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻"
    "←→↑↓↔↗↘≃⇐⇒⇑⇓⇔↖↙∝′∞∈∋△▽\u0338↦∀∃¬∅ℜℑ⊤⊥"
    "ℵABCDEFGHIJKLMNOPQRSTUVWXYZ∪∩⊎∧∨"
    "⊢⊣⌊⌋⌈⌉{}⟨⟩|‖↕⇕∖≀√⨿∇∫⊔⊓⊑⊒§†‡¶♣♢♡♠"
)
_LARGE = (
    "()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\"
    "()[]⌊⌋⌈⌉{}⟨⟩/\\/\\⎛⎞⎡⎤⎣⎦⎢⎥⎧⎫⎩⎭⎨⎬⎪⏐"
    "⎝⎠⎜⎟⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁"
    "∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}√√√√√⏐⏐‖↑↓⏞⏞⏟⏟⇑⇓"
)
_AMS_A = (
    "⊡⊞⊠□■▪◊⧫↻↺⇌⇋⊟⊩⊪⊨↠↞⇇⇉⇈⇊↾⇂↿⇃↣↢⇆⇄↰↱"
    "⇝↭↫↬≗≿≳⪆⊸∴∵≑≜≾≲⪅⪕⪖⋞⋟≼≦⩽≶‵-≓≒≽≧⩾≷"
    "⊏⊐⊳⊲⊵⊴★≬▼▶◀⇢⇠△▲▽≖⋚⋛⪋⪌¥⇛⇚✓⊻⊼⩞∠∡∢∝"
    "⌣⌢⋐⋑⋓⋒⋏⋎⋋⋌⫅⫆≏≎⋘⋙⌜⌝®Ⓢ⋔∔∽⋍⌞⌟✠∁⊺⊚⊛⊝"
)
_AMS_B = (
    "≨≩≰≱≮≯⊀⊁≨≩≰≱⪇⪈⋠⋡⋨⋩⋦⋧≰≱⪵⪶⪹⪺⪉⪊≁≇╱╲"
    "⊊⊋⊈⊉⫋⫌⫋⫌⊊⊋⊈⊉∦∤∤∦⊬⊮⊭⊯⋭⋬⋪⋫↚↛⇍⇏⇎↮⋇∅"
    "∄𝔸𝔹ℂ𝔻𝔼𝔽𝔾ℍ𝕀𝕁𝕂𝕃𝕄ℕ𝕆ℙℚℝ𝕊𝕋𝕌𝕍𝕎𝕏𝕐ℤˆˆ˜˜�"
    "Ⅎ⅁����℧ð≂ℶℷℸ⋖⋗⋉⋊∣∥∖∼≈≊⪸⪷↶↷ϝϰ𝕜ℏℏ϶"
)
_NEGATIONS = {0x1B: "≅", 0x2C: "≠", 0x2E: "≢", 0x3C: "∉", 0x3D: "∌"}
"""The Times and Palatino packages keep these in a font of their own."""
_NAMES = {
    r"cmmib?\d+|lmmathitalic.*|r?(?:n?[tp]x|new[tp]x)b?mi\d*|eur[mb]\d+": _LETTERS,
    r"cmb?sy\d+|lmmathsymbols.*|[tp]xb?sys?": _SYMBOLS,
    r"cmex\d+|lmmathextension.*|[tp]xb?exs?": _LARGE,
    r"msam\d+|[tp]xb?sya": _AMS_A,
    r"msbm\d+|[tp]xb?syb": _AMS_B,
    r"[tp]xb?syc": "".join(_NEGATIONS.get(code, UNKNOWN) for code in range(128)),
}
_BUILT = {
    "↦−→": "⟼", "↦→": "↦", "↪→": "↪", "←↩": "↩", "⇐⇒": "⟺", "=⇒": "⟹", "⇐=": "⟸", "←→": "⟷", "−→": "⟶",
    "←−": "⟵", "∼=": "≅", "/∈": "∉", "∈/": "∉",
}  # fmt: skip
"""TeX builds these signs from overlapping pieces."""
_PIECES = re.compile("|".join(_BUILT))


@cache
def tex_signs(font_name: str) -> str:
    """Gives the sign for each code, or nothing if the font is not one of these."""
    return next((signs for name, signs in _NAMES.items() if re.fullmatch(name, font_name, re.I)), "")


def is_large(font_name: str) -> bool:
    """This font's signs hang from their origin, so they stand on no baseline."""
    return tex_signs(font_name) == _LARGE


def composed(text: str) -> str:
    text = _PIECES.sub(lambda pieces: _BUILT[pieces[0]], text)
    return re.sub(".\u0338", lambda negated: unicodedata.normalize("NFC", negated[0]), text)
