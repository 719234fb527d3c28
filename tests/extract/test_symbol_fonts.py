"""The signs of symbol fonts, under the names that documents give those fonts."""

import pytest

from trotline.extract.symbol_fonts import symbol_table


@pytest.mark.parametrize(
    ("font", "codes", "signs"),
    [
        ("Symbol", "5 m \xb3 \xa3\xb4\xfe", "5 μ ≥ ≤×⎭"),
        ("ABCDEF+SymbolMT", "\uf061\uf0b7\uf0ae", "α•→"),
        ("Symbol,Italic", "W\xa0•", "Ω\xa0•"),
        ("Wingdings-Regular", "J\xa8\xfc\xfd\xfe\xe0\u0178", "☺☐✓☒☑→•"),
        ("Wingdings 2", "\uf052\uf0a3Pj\xf9", "☑☐✓①⁂"),
        ("Wingdings2", "T", "☒"),
        ("Wingdings 3", "pq\uf022", "▲▼→"),
        ("Webdings", "a\xff", "✔🕊"),
        ("ZapfDingbats", "48n\xfe", "✔✘■➾"),
        ("ZapfDingbatsITC", "3", "✓"),
        ("Wingdings 3", "\xff", "\ufffd"),
    ],
)
def test_a_code_gives_the_sign_that_the_font_draws(font, codes, signs):
    assert codes.translate(symbol_table(font)) == signs


@pytest.mark.parametrize("font", ["Segoe UI Symbol", "OpenSymbol", "Symbola", "Apple Symbols", "Arial", ""])
def test_a_unicode_font_has_no_table(font):
    assert symbol_table(font) is None
