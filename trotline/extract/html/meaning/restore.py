"""Runs the steps that need the styles, pictures and hidden text that cleaning then removes."""

from selectolax.lexbor import LexborHTMLParser

from trotline.extract.html.meaning.code import remove_tooltips, spell_scripts
from trotline.extract.html.meaning.diagrams import list_diagram_labels
from trotline.extract.html.meaning.fractions import rewrite_fractions
from trotline.extract.html.meaning.icons import name_icons
from trotline.extract.html.meaning.katex import rewrite_katex
from trotline.extract.html.meaning.masked import unmask_addresses
from trotline.extract.html.meaning.mathjax import rewrite_mathjax
from trotline.extract.html.meaning.styled import tag_styled_text


def restore_meaning(tree: LexborHTMLParser) -> None:
    unmask_addresses(tree)
    remove_tooltips(tree)
    # Formulas go first: their parts would pass for fractions, raised text and diagrams.
    rewrite_katex(tree)
    rewrite_mathjax(tree)
    tag_styled_text(tree)
    rewrite_fractions(tree)
    spell_scripts(tree)
    name_icons(tree)
    list_diagram_labels(tree)
