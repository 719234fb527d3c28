"""Decodes what Cloudflare took for a mail address, as its script would in a browser."""

from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from trotline.extract.html.meaning.nodes import replace_with_text

_LINK = "/cdn-cgi/l/email-protection#"


def unmask_addresses(tree: LexborHTMLParser) -> None:
    for node in reversed(tree.css(f':is([data-cfemail], a[href*="{_LINK}"])')):
        attributes = node.attributes
        if text := _decoded(attributes.get("data-cfemail") or ""):
            replace_with_text(node, text)
        elif address := _decoded((attributes.get("href") or "").partition(_LINK)[2]):
            node.attrs["href"] = f"mailto:{address}"
            if node.text(deep=False).split() == ["[email", "protected]"]:
                replace_with_text(node, unquote(address.partition("?")[0]))


def _decoded(digits: str) -> str:
    """The first byte is the key to the rest."""
    try:
        data = bytes.fromhex(digits)
        return bytes(byte ^ data[0] for byte in data[1:]).decode()
    except ValueError:
        return ""
