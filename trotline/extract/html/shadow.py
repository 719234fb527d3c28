"""Composes declarative shadow DOM into the one tree that a browser would draw."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.styles import hidden_names

_ROOTS = "template:is([shadowrootmode=open i], [shadowrootmode=closed i])"
_BUILT_IN_HOSTS = frozenset(
    "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split()  # noqa: SIM905
)


def attach_shadow_roots(tree: LexborHTMLParser) -> None:
    templates = tree.css(_ROOTS)
    hosts: set[int] = set()
    slots: list[LexborNode] = []
    for template in templates:  # Grows as nested roots come to light.
        host = template.parent
        if host is None or host.mem_id in hosts or not _can_host(host.tag or ""):
            continue
        if not (fragments := template.template_fragments()):  # In SVG it is an ordinary element.
            continue
        hosts.add(host.mem_id)
        root = fragments[0]
        templates += root.css(_ROOTS)
        own_slots = root.css("slot")
        slots += own_slots
        _apply_styles(root)
        _fill_slots(own_slots, [child for child in host.iter(True) if child.mem_id != template.mem_id])
        for child in list(root.iter(True)):
            host.insert_child(child, move=True)
        template.decompose()
    # Last, because a slot can itself be assigned to a slot of a nested root.
    for slot in slots:
        if slot.parent is not None and "hidden" not in slot.attrs and "style" not in slot.attrs:
            slot.unwrap(delete_empty=True)


def _can_host(tag: str) -> bool:
    return tag in _BUILT_IN_HOSTS or "-" in tag[1:]


def _apply_styles(root: LexborNode) -> None:
    """A root's style sheets reach only its own elements, so they must not join those of the page."""
    sheets = []
    for style in root.css("style"):
        if style.attrs.get("media") in (None, "all", "screen"):
            sheets.append(style.text())
        style.decompose()
    if names := hidden_names("\n".join(sheets)):
        for node in root.css(":is([class], [id])"):
            classes = (node.attrs.get("class") or "").split()
            if f"#{node.id}" in names or any(f".{name}" in names for name in classes):
                node.attrs["hidden"] = ""


def _fill_slots(slots: list[LexborNode], children: list[LexborNode]) -> None:
    first_by_name = {slot.attrs.get("name") or "": slot for slot in reversed(slots)}
    filled: set[str] = set()
    for child in children:
        name = (child.attrs.get("slot") or "") if child.is_element_node else ""
        if child.is_comment_node or (slot := first_by_name.get(name)) is None:
            child.decompose()
            continue
        if name not in filled:
            filled.add(name)
            for fallback in list(slot.iter(True)):
                fallback.decompose()
        slot.insert_child(child, move=True)
