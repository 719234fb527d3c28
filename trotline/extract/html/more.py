"""Signs that a listing or a text goes on: the address of its next page, or a control that needs scripts."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.addresses import absolute
from trotline.extract.html.characters import one_line
from trotline.extract.html.meaning.nodes import ancestors, short_text
from trotline.extract.html.nearby import beside, names_of, opening_text
from trotline.extract.html.pager import DIRECTIONS, is_same_text, number_in, page_number, read_numbers
from trotline.extract.html.panels import header_of
from trotline.extract.html.places import BESIDE, FRAME, Place

_BEHIND_BUTTON = "More is behind a button, which browse can click."
_ON_SCROLLING = "The page may load more as it is scrolled. Only engine=browser scrolls, and not endlessly."

_CONTROLS = ":is(a, button, link[rel~=next i], input[type=button], div[class*=more]:not(:has(div)))"
_SENTINELS = (
    ":is([class*=nfinite], [hx-trigger]:is([hx-trigger*=revealed], [hx-trigger*=intersect]),"
    "[data-hx-trigger*=revealed], [data-infinite-scroll], [infinite-scroll], [infinitescroll])"
)
_SCROLLING = re.compile(r"infinite[-_]?(?:scroll|load|more)(?![-_]*(?:article|item))", re.I)
_RECORDS = r"(?:results|items|products|posts|entries|articles|stories|rows|jobs|topics|threads|listings)"
_ONWARD = re.compile(
    rf"\W*(?:(?:go to )?next (?:page|\d+(?: {_RECORDS})?|{_RECORDS})|(?:older|earlier) {_RECORDS}"
    r"|load (?:\d+ )?more(?: (?!comm|rev|repl|ima|pho)\w+)?|more results"
    r"|nächste seite|page suivante|mehr laden|charger plus|cargar más|下一页|加载更多|次のページ)\W*"
)
"""These words need no other evidence."""
_MORE = re.compile(rf"\W*(?:(?:show |see |view )?(?:\d+ )?more|previous(?= \w))( {_RECORDS})?\W*|»|>>")
_HINT = re.compile(r"next|older|earlier|more|previous |page|weiter|laden|suiv|plus|sigu|más|[ä下次多›→>»]")
_OTHER_TEXT = re.compile(r"\b(?:post|article|story|chapter|lesson|topic|thread|comments?|reviews?|slide)\b")
_PAGING = re.compile(r"(?i)pag(?:ina|er|ing)|load[-_]?more|page\W{1,3}\d|(?:next|goto)_?page")
_SLIDES = re.compile(r"(?i)carousel|slider|swiper|slick|splide|gallery")
_COUNT = re.compile(r"(?i)\bpage (\d+) (?:of|/) (?!\1\b)\d|\d ?(?:[-–]|to) ?([\d,]+) of (?!\2\b)\d")
_CURSOR = re.compile(r"(?i)[?&](?:\w*(?:after|before|cursor|continu|token|max_id|next)\w*=|offset=\d{7})")
_SERIES = re.compile(r"(?i)(?:chapter|ch|lesson|step|part|post|article|issue|episode)s?[/_-]\d+(?:/|\.\w+)?$")
_EXPLICIT = re.compile(r"(?i)\?|page")
_HOST = re.compile(r"^https?://(?:www\.)?([^/?#]+)")
_DISABLED = re.compile(r"(?i)disabled(?!:)")
_APART = FRAME | {"filter", "filters", "facet", "share"}
_LONGEST_LABEL = 40
_MOST_SIGNS = 40


class More:
    """It is read before the content is chosen, since that removes the signs."""

    def __init__(self, tree: LexborHTMLParser, url: str, base: str) -> None:
        self._url, self._base = url.partition("#")[0], base
        signs = [
            (node, sign)
            for node in tree.css(_CONTROLS)
            if (label := _label(node)) and (sign := self._sign(node, label))
        ]
        for node in content.css(_SENTINELS) if (content := tree.css_first("main") or tree.body) else ():
            if "nfinite" not in (names := names_of(node)) or (
                _SCROLLING.search(names) and node.tag != "body"
            ):
                signs.append((node, _ON_SCROLLING))
        self._signs = [(Place(node), sign) for node, sign in signs[-_MOST_SIGNS:]]

    def way_on(self, roots: list[LexborNode], *, is_manual: bool) -> tuple[str, tuple[str, ...]]:
        """The next page's address, or else a warning."""
        addresses, warnings = [], []
        for place, sign in self._signs if roots else ():
            if sign in (_BEHIND_BUTTON, _ON_SCROLLING):
                if place.is_near(roots) and not place.is_in(_APART, roots):
                    warnings.append(sign)
            elif not place.is_in(BESIDE, roots) and (not is_manual or self._goes_on(sign, is_sure=True)):
                addresses.append(sign)
        # An arrow may lead to the last page, so the lowest number wins.
        return (min(addresses, key=page_number), ()) if addresses else ("", tuple(warnings[:1]))

    def _sign(self, node: LexborNode, label: str) -> str:
        """The address or the warning that this control stands for, if any."""
        is_next = DIRECTIONS["Next"].search(label) is not None and not _OTHER_TEXT.search(label)
        is_said, more, number = _ONWARD.fullmatch(label), _MORE.fullmatch(label), number_in(label)
        if not (is_next or is_said or more or number) or (address := self._address(node)) is None:
            return ""
        is_in_pager = _PAGING.search(markup := _markup_around(node)) is not None
        is_paged = self._goes_on(address, is_sure=bool(more) and "next" not in names_of(node))
        if not is_paged and (_SLIDES.search(markup) or (number and not is_in_pager)):
            return ""
        row = next((up for up in ancestors(node, 3) if len(opening_text(up, 50)) > len(label) + 1), node)
        current = read_numbers(row)[0] if number and short_text(row, 200) else 0
        if _is_disabled(node) or (
            number and number - 1 != (current or (max(page_number(self._url), 1) if is_paged else -1))
        ):
            return ""
        is_sign = is_said or number or (is_next and _COUNT.search(short_text(row)))
        if is_paged or (address and node.tag in ("a", "link")):
            is_back = is_same_text(address, self._url) and page_number(address) < page_number(self._url)
            return address if is_paged or (is_sign and ("older" in label or not is_back)) else ""
        return _BEHIND_BUTTON if is_sign or is_in_pager or (more and (more[1] or _ends_listing(node))) else ""

    def _address(self, node: LexborNode) -> str | None:
        """Empty for a script's control, and None for a link to another site."""
        reference = next(filter(None, map(node.attrs.get, ("href", "data-href", "data-url", "hx-get"))), "#")
        address = absolute(reference, self._base)
        if not address or reference[0] == "#" or address.partition("#")[0] == self._url:
            return "" if node.tag != "link" else None
        return address if _HOST.findall(address) == _HOST.findall(self._url) else None

    def _goes_on(self, address: str, *, is_sure: bool) -> bool:
        """Whether the address itself shows a later page. A bare number may also be a record or a chapter."""
        own, number = page_number(self._url), page_number(address)
        is_next = not is_sure and number <= max(own, 1) + 1 and not _SERIES.search(self._url)
        is_later = number > own and (is_next or _EXPLICIT.search(address))
        return bool(is_later or _CURSOR.search(address)) and is_same_text(address, self._url)


def _label(node: LexborNode) -> str:
    """In lower case, or empty if it cannot be one that leads onwards."""
    label = node.text(strip=True).lower()
    if len(label) > 1 or label.isdecimal():
        if label.isdecimal() or (len(label) < _LONGEST_LABEL and _HINT.search(label)):
            return one_line(node.text(separator=" ")).lower()
        if len(label) > 10:  # It may be the title of the next post.
            return ""
    get = node.attributes.get
    names = f"{get('rel')} {get('class')}".lower()
    label = one_line(get("aria-label") or get("title") or get("value") or label).lower()
    is_next = "next" in names or (not label and "page" in (get("href") or ""))
    return (
        label
        if _HINT.search(label)
        else "next" * (is_next and (len(label) < 2 or "page" in (get("href") or "")))
    )


def _markup_around(node: LexborNode) -> str:
    code = href if (href := node.attrs.get("href") or "").startswith(("javascript:", "#")) else ""
    labels = (f"{names_of(up)} {up.attrs.get('aria-label')}" for up in (node, *ancestors(node, 3)))
    return " ".join([code, node.attrs.get("onclick") or "", *labels])


def _ends_listing(node: LexborNode) -> bool:
    """Whether a bare "Show more" comes after many records, and does not say that it unfolds them."""
    before = beside(header_of(node), before=True) if "aria-expanded" not in node.attrs else None
    records = [each for each in before.iter() if each.tag in ("li", "article", "div")] if before else []
    return sum(each.css_first("a[href]") is not None for each in records[:20]) > 5


def _is_disabled(node: LexborNode) -> bool:
    is_named = any(_DISABLED.search(names_of(each)) for each in (node, *ancestors(node, 1)))
    return is_named or "disabled" in node.attrs or node.attrs.get("aria-disabled") == "true"
