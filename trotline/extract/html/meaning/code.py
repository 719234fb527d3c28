"""Code is written as bare text, so what is not part of it must go, and what is raised must be spelt out."""

import re

from selectolax.lexbor import LexborHTMLParser

from trotline.extract.html.meaning.nodes import adjacent_character, classes_of, replace_with_text, short_text

_CODE = "pre, code, kbd, samp, tt"
# With `:is` on the left, the parser finds only children, and not what is deeper.
_SCRIPTS_IN_CODE = ", ".join(f"{tag} :is(sup, sub)" for tag in _CODE.split(", "))
_MAY_BE_TOOLTIP = ("[role=tooltip]", "[class*=pop]", "[class*=tooltip]")
_IN_CODE = ", ".join(f"pre {part}, code {part}" for part in _MAY_BE_TOOLTIP)
_COMPLETIONS = ".twoslash-completion-list"
_TOOLTIP = re.compile(
    r"(?:^|[-_])(?:pop(?:up|over)|tooltip)[-_]*(?:container|content|text|body|box|inner)$|__popper$|-popup$"
)
# These name the tooltip on some sites, and the word that has one on others.
_EITHER = frozenset(["tooltip", "popup", "popover"])
_HOLDER = re.compile(r"hover|tooltip|popup|popover")


def remove_tooltips(tree: LexborHTMLParser) -> None:
    if tree.css_first("pre, code") is None:
        return
    for node in tree.css(f"{_IN_CODE}, {_COMPLETIONS}"):
        if (parent := node.parent) is None:
            continue
        names = classes_of(node)
        if (
            node.attrs.get("role") == "tooltip"
            or "twoslash-completion-list" in names
            or (any(map(_TOOLTIP.search, names)) and not any(name.startswith("has-") for name in names))
            or (_EITHER.intersection(names) and node.prev and _HOLDER.search(" ".join(classes_of(parent))))
        ):
            if "twoslash-query-line" in classes_of(parent):  # The author asked for this one to be shown.
                node.insert_before("// ")
            else:
                node.decompose()


def spell_scripts(tree: LexborHTMLParser) -> None:
    if tree.css_first(_CODE) is None:
        return
    for node in reversed(tree.css(_SCRIPTS_IN_CODE)):
        text = short_text(node)
        if text and text[0] not in "[®™†‡" and text not in ("st", "nd", "rd", "th"):
            is_one_word = text.lstrip("-−").isalnum() and not adjacent_character(node, before=False).isalnum()
            replace_with_text(
                node, ("^" if node.tag == "sup" else "_") + (text if is_one_word else f"({text})")
            )
