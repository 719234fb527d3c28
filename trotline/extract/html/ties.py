"""Finds the control that shows a panel, where a framework's directive or a style rule ties the two.

Compiled Vue leaves no `v-show` in the page, so its panels need ARIA roles or telling class names.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from trotline.extract.html.meaning.nodes import ancestors
from trotline.extract.html.nearby import opening_text
from trotline.extract.html.styles import hides, state_rules

_DIRECTIVES = ("x-show", "v-show", "ng-show", "ng-hide", "data-ng-show", "wire:show")
_SHOWN = ":is({})".format(", ".join(f"[{name}]" for name in _DIRECTIVES).replace(":", "\\:"))
_CLOAKS = frozenset(["x-cloak", "v-cloak", "ng-cloak", "wire:cloak"])
_HANDLER = re.compile(
    r"(?:@|[xv]-on:|wire:|(?:data-)?ng-)(?:click(?!\.(?:outside|away))|mouse(?:enter|over)|focus)"
)
_TOKEN = re.compile(r"""['"]([^'"]*)['"]|(\d+)|(?:true|false|null|\$\w+)\b|([A-Za-z_]\w*)""")
_CLOSING = re.compile(r"[\w.$]+\s*=\s*(?:false|null)\W*")
_TOGGLE = re.compile(r"toggle|open|expand|show", re.I)
_SIMPLE_TEST = re.compile(r"""([\w.$]+)(?:===?(\d+|['"][\w-]*['"]))?""")
_CALL = re.compile(r"[\w.$]+(?:\(.*\))?;?")
_MOST_RULES = 100

Tie = tuple[LexborNode, LexborNode, str]
"""A control, the panel that it shows, and the condition or the state in which it does."""


def directive_ties(tree: LexborHTMLParser) -> Iterator[Tie]:
    """A cloaked panel is hidden unless it is revealed."""
    panels = tree.css(_SHOWN)
    controls = _controls_by_scope(tree) if panels else {}
    for panel in panels:
        attributes = panel.attributes
        condition = next(filter(None, map(attributes.get, _DIRECTIVES)), "")[:200]
        if _CLOAKS & attributes.keys() and _starts_shut(panel, condition):
            panel.attrs["hidden"] = ""
        keys = _keys(condition, is_call=True)
        found = (controls.get((scope.mem_id, key)) for scope in _scopes(panel) for key in keys)
        if control := next(filter(None, found), None):
            yield control, panel, condition


def _starts_shut(panel: LexborNode, condition: str) -> bool:
    """A cloak also covers what shows as soon as scripts start, so any doubt leaves the panel open."""
    if not (test := _SIMPLE_TEST.fullmatch(condition.replace(" ", ""))):
        return False
    state = "".join(scope.attrs.get("x-data") or "" for scope in (panel, *_scopes(panel))).replace(" ", "")
    return f"{test[1]}:{test[2] or 'true'}" not in state and len(opening_text(panel, 1000)) <= 1000


def _controls_by_scope(tree: LexborHTMLParser) -> dict[tuple[int, tuple[str, str]], LexborNode]:
    controls: dict[tuple[int, tuple[str, str]], LexborNode] = {}
    for node in tree.css("body :is(a, button, label, li, div, span, dt, h2, h3, h4, input)"):
        for name, value in node.attributes.items():
            code = (value or "").strip()[:200] if _HANDLER.match(name) or name == "x-model" else ""
            if code and not _CLOSING.fullmatch(code):
                code += f" '{node.attrs.get('value')}'" if name == "x-model" else ""
                for key in _keys(code, is_call=bool(_CALL.fullmatch(code))):
                    for scope in (node, *ancestors(node, 8)):
                        controls.setdefault((scope.mem_id, key), node)
    return controls


def _keys(code: str, *, is_call: bool) -> list[tuple[str, str]]:
    """Each variable with each value. A call may set any variable, so it also has the empty name."""
    tokens = _TOKEN.findall(code)[:8]
    names = [name for _, _, name in tokens if name] + [""] * is_call
    values = [text or number for text, number, _ in tokens if text or number] or [""]
    return [(name, value) for name in names for value in values if name or value or _TOGGLE.search(code)]


def _scopes(panel: LexborNode) -> Iterator[LexborNode]:
    for scope in ancestors(panel, 8):
        yield scope
        if scope.attrs.get("x-data"):
            return


def style_ties(tree: LexborHTMLParser) -> Iterator[Tie]:
    sheet = "\n".join(style.text() for style in tree.tags("style"))
    operators = cache(lambda: _operators(tree))
    seen: set[int] = set()
    for trigger, state, selector, is_forced in islice(state_rules(sheet), _MOST_RULES):
        try:
            panels = [node for node in tree.css(selector) if node.mem_id not in seen]
            triggers = {node.mem_id for node in tree.css(trigger)} if panels else set()
        except SelectolaxError:
            continue
        for panel in panels:
            control = next((node for node in _before(panel) if node.mem_id in triggers), None)
            if control and state in ("checked", "target"):
                label = next((up for up in ancestors(control, 1) if up.tag == "label"), None)
                control = operators().get(f"{'#' * (state == 'target')}{control.id}", label)
            if control and (is_forced or not hides((panel.attrs.get("style") or "").lower())):
                seen.add(panel.mem_id)
                yield control, panel, state


def _before(panel: LexborNode) -> Iterator[LexborNode]:
    """What a selector can lead from to the element, nearest first."""
    for outer in (panel, *ancestors(panel, 4)):
        node: LexborNode | None = outer
        for _ in range(60):
            if node is not None:
                yield node
                node = node.prev


def _operators(tree: LexborHTMLParser) -> dict[str | None, LexborNode]:
    """The first label of each box, and the first link to each fragment."""
    nodes = reversed(tree.css('label[for], a[href^="#"]'))
    return {node.attrs.get("for") or node.attrs.get("href"): node for node in nodes}
