"""These functions read HTML and XML in a route's `parse`."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from selectolax.lexbor import LexborHTMLParser, LexborNode


def parse_html(html: str) -> LexborHTMLParser:
    return LexborHTMLParser(html)


def xml_root(document: bytes) -> Element:
    try:
        return fromstring(document)
    except ParseError as error:
        raise ValueError("not XML") from error


def text_at(node: LexborNode | LexborHTMLParser, selector: str) -> str:
    """The text of the first match, or nothing."""
    found = node.css_first(selector)
    return " ".join(found.text().split()) if found else ""


def attribute_at(node: LexborNode | LexborHTMLParser, selector: str, name: str) -> str:
    found = node.css_first(selector)
    return (found.attributes.get(name) or "") if found else ""


def plain(fragment: str | None) -> str:
    """The text of a piece of HTML, such as a snippet with highlights."""
    return text_at(parse_html(fragment), "body") if fragment else ""


def attribute(node: LexborNode, name: str) -> str:
    return node.attributes.get(name) or ""


def whole_number(text: str) -> int | None:
    """The first in the text, whichever mark groups its thousands. None for a rounded one, such as 1.2K."""
    found = re.search(r"\d+(?:[,.\s]\d{2,3})*(?P<rounded>[.,]\d|\s?(?:[KMB]\b|[万萬億만천]))?", text)
    return int(re.sub(r"\D", "", found[0])) if found and not found["rounded"] else None
