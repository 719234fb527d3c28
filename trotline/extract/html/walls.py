"""Verdicts on pages that are not what was asked for: challenges, walls, soft 404s and script shells.

A wrong refusal is as bad as a miss, so a verdict needs a page with little to read and a sign of its own.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.document.blocks import Figure
from trotline.document.leaves import leaves_of
from trotline.document.writers.plain import PLAIN
from trotline.extract.document import Document
from trotline.extract.html import wall_signs as known
from trotline.extract.html.parsing import parse, tamed
from trotline.failures import Blocked, Failure, LoginWall, NeedsBrowser, NoText, NotFound

# Amounts of text, in UTF-8 bytes, so that a Chinese character weighs more than a letter.
_A_LINE, _A_NOTICE, _A_SCREEN, _AN_ARTICLE = 200, 700, 1500, 3000
_DEFINITION = re.compile(r"""customElements\.define\(\s*["'`]([\w.-]+)""")
_WRITING = re.compile(r"innerHTML|innerText|textContent\s*=[^=]|attachShadow|\.append|insertAdjacent")
_NOT_CONTENT = "nav, header, footer, aside, form, dialog, a, button, p, li, [hidden], [aria-hidden=true]"
_UNSEEN = ["script", "style", "noscript", "template", "svg", "title"]


class Signs:
    """Evidence from the page as it was served. It is parsed again only when its content turns out short."""

    def __init__(self, html: str, title: str) -> None:
        self.html = html
        self.title = title

    @cached_property
    def page(self) -> "_Page":
        return _Page(self.html)


class _Page:
    def __init__(self, html: str) -> None:
        tree = self.tree = parse(html)
        self._scripts = tree.tags("script")  # Stripping leaves their text in them.
        self.noscript = self.text_of("noscript")[:_A_SCREEN]
        self.filled = {
            root.parent.mem_id for root in tree.css("template[shadowrootmode], svg") if root.parent
        }
        tree.strip_tags(_UNSEEN)
        self.text = self.text_of("body")
        self.size = _size(self.text)
        self.headings = [" ".join(node.text().split()) for node in tree.css("h1, h2")[:2]]

    @cached_property
    def has_scripts(self) -> bool:
        return any(source or code.strip() for source, code in self._own_scripts())

    @cached_property
    def code_size(self) -> int:
        return sum(len(code) for _, code in self._own_scripts())

    @cached_property
    def defined(self) -> set[str]:
        """The custom elements that the page's scripts write into."""
        writers = (code for _, code in self._own_scripts("customElements") if _WRITING.search(code))
        return {name for code in writers for name in _DEFINITION.findall(code)}

    def _own_scripts(self, containing: str = "") -> Iterator[tuple[str, str]]:
        """The address and the code of each."""
        for script in self._scripts:
            if (script.attrs.get("type") or "").lower() != "application/ld+json":
                source, code = script.attrs.get("src") or "", script.text()
                if containing in code and not known.ANALYTICS.search(source or code[:1000]):
                    yield source, code

    def text_of(self, selector: str) -> str:
        node = self.tree.css_first(selector)
        return " ".join(node.text(separator=" ").split()) if node else ""

    def has(self, selector: str) -> bool:
        return self.tree.css_first(selector) is not None


def notice_signs(tree: LexborHTMLParser, html: str) -> Signs:
    title = tree.head.css_first("title") if tree.head else None
    return Signs(html, " ".join(title.text().split())[:300] if title else "")


def judge(document: Document, signs: Signs) -> Document:
    """The document, with what should be said about it; or the failure that the page amounts to."""
    text = _opening(document)
    if _size(text) >= _AN_ARTICLE:
        is_shell = "customElements.define" in signs.html and _has_unfilled_element(text, signs.page)
        return _noting_paywall(replace(document, is_shell=is_shell), text)
    if failure := _challenge(text, signs) or _wall(text, signs) or _missing(text, signs):
        raise failure
    page, size = signs.page, _size(text)
    if document.frames:  # They are the content, whatever the scripts around them do.
        return _noting_paywall(document, text)
    is_embed = document.blocks and not text and not _has_empty_root(page)
    if not is_embed and _is_placeholder(text, signs):
        raise NeedsBrowser(
            "the page is empty until its scripts have run",
            "Read it with engine=browser, or try another source",
        )
    if not document.blocks and not page.text:
        raise NoText("the page has no text", 'Pass view="image" to see it, or try another source')
    if size < _A_NOTICE and page.size < _AN_ARTICLE and page.has_scripts and _awaits_scripts(text, page):
        document = replace(document, is_shell=True)
    if page.has_scripts and _has_unfilled_element(text, page):
        document = replace(document, is_shell=True)
    return _noting_paywall(document, text)


def is_robot_check(html: str) -> bool:
    """Whether the page is a challenge. A bare "Forbidden" is not."""
    html = tamed(html)
    signs = notice_signs(parse(html), html)
    page = signs.page
    if page.size >= _AN_ARTICLE:
        return False
    if _vendor(signs) or (page.size < _A_SCREEN and page.has(known.CAPTCHA) and not page.has(known.FIELDS)):
        return True
    is_plain = not page.has_scripts and known.PLAIN_REFUSAL.search(" ".join([signs.title, *page.headings]))
    return not is_plain and _challenge(page.text, signs) is not None


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _opening(document: Document) -> str:
    text = ""
    for leaf in (leaf for block in document.blocks for leaf in leaves_of([block])):
        if not isinstance(leaf.block, Figure):
            text += PLAIN.block(leaf.block)[: 10 * _AN_ARTICLE] + " "
        if len(text) >= _AN_ARTICLE:
            break
    return " ".join(text.split()) if len(text) < _AN_ARTICLE else text


def _is_named(pattern: re.Pattern[str], signs: Signs) -> bool:
    """Whether a whole part of the title, or a first heading, says just this."""
    names = [*re.split(r"\s+[-–—·•:»/]+\s+|\s*\|\s*", signs.title), *signs.page.headings[:1]]
    return any(pattern.fullmatch(name.strip(" .!?…！。")) for name in names if len(name) < 120)


def _challenge(text: str, signs: Signs) -> Failure | None:
    page = signs.page
    shown = page.text if page.size < _A_SCREEN else text
    says = bool(known.CHALLENGE_WORDS.search(f"{shown} {page.noscript}"))
    named = _is_named(known.CHALLENGE_TITLE, signs)
    is_bare = page.size < _A_SCREEN and not page.has("article, pre, textarea:not([name*=captcha])")
    vendor = _vendor(signs) if says or named or page.size < _A_LINE else ""
    if (
        vendor
        or (named and is_bare and (says or page.size < _A_LINE))
        or (is_bare and known.CHALLENGE_ORDER.search(f"{shown} {page.noscript}"))
        or (is_bare and page.size < _A_LINE and page.has(known.CAPTCHA) and not page.has(known.FIELDS))
        or (_size(text) < _A_NOTICE and known.CHALLENGE_ORDER.match(text.lstrip("#* ")))
    ):
        return Blocked(
            f"the site showed a check for robots{f' ({vendor})' if vendor else ''} instead of the page",
            "Try another source",
        )
    return None


def _vendor(signs: Signs) -> str:
    for name, marks in known.VENDORS.items():
        if any(mark in signs.html for mark in marks):
            is_quoted = any(mark in signs.page.text for mark in marks)
            return "" if is_quoted else name
    return ""


def _wall(text: str, signs: Signs) -> Failure | None:
    page, size = signs.page, _size(text)
    asks_consent = page.has(known.CONSENT_FORM) or _is_named(known.CONSENT_TITLE, signs)
    if asks_consent and page.size < 2 * _AN_ARTICLE and "cookie" in (text or page.text).lower():
        return Blocked(
            "the site asks for consent to cookies instead of showing the page", "Try another source"
        )
    if size >= _A_SCREEN and page.size >= _A_SCREEN:
        return None
    fields = {field.mem_id for field in page.tree.css("input[type=password]")}
    has_login = bool(fields and fields - {field.mem_id for field in page.tree.css(known.PASSING_LOGIN)})
    named = _is_named(known.LOGIN_TITLE, signs)
    demands = size < _A_NOTICE and bool(known.LOGIN_WORDS.search(text or page.text[:_A_SCREEN]))
    if (
        (named and size < _A_SCREEN and has_login)
        or (named and size < _A_NOTICE and page.has("form input[type=email], input[autocomplete~=username]"))
        or (demands and size < (_A_NOTICE if has_login else _A_LINE))
        or (has_login and page.size < _A_SCREEN and not _has_prose(page))
    ):
        return LoginWall("the site asks for a login instead of showing the page", "Try another source")
    return None


def _has_prose(page: _Page) -> bool:
    """Whether anything but forms, links and the site's frame is left to read."""
    if page.tree.root is None:
        return False
    tree = page.tree.root.clone()
    tree.strip_tags(["form", "a", "nav", "header", "footer", "aside", "button", "label"])
    if tree.css_first("article, pre, table td + td + td"):
        return True
    return any(_size(node.text().strip()) > 30 for node in tree.css("p, li"))


def _missing(text: str, signs: Signs) -> Failure | None:
    size = _size(text)
    if size >= _A_SCREEN or signs.page.has("pre"):
        return None
    says = bool(known.MISSING_WORDS.search(text[:400]))
    if (_is_named(known.MISSING_TITLE, signs) and (says or size < _A_LINE)) or (says and size < _A_LINE):
        return NotFound("the site says that the page does not exist", "Check the URL, or search for the page")
    return None


def _is_placeholder(text: str, signs: Signs) -> bool:
    page = signs.page
    if not page.has_scripts or _size(text) >= _A_NOTICE:
        return False
    if not text:
        return page.size < _A_LINE or _awaits_scripts(text, page)
    sentences = re.split(r"(?<=[.!…。])\s+", text)
    rest = " ".join(s for s in sentences if len(s) > _A_LINE or not known.SCRIPT_WORDS.search(s))
    rest = known.LOADING.sub("", rest)
    left = _size(re.sub(r"\W+", "", rest.replace(signs.title, "")))
    if known.SCRIPT_ORDER.search(text) and left < _A_LINE // 2:
        return page.size < _A_SCREEN
    return left < 12 and page.size < _A_LINE and (rest != text or _has_empty_root(page))


def _has_empty_root(page: _Page) -> bool:
    return any(
        not known.LOADING.sub("", root.text()).strip(" \t\r\n.…")
        and root.css_first("iframe[src], video, audio, object, embed") is None
        for root in page.tree.css(known.APP_ROOT)
    )


def _has_unfilled_element(text: str, page: _Page) -> bool:
    """Whether the content has an empty custom element or mount point that scripts would put text in.

    Pages are full of empty elements, so one counts only if the page itself defines it, if it is all that a
    heading has under it, or if there is little else.
    """
    content = page.tree.css_first("main, [role=main], article") or page.tree.body
    is_little = _size(text) < _A_LINE
    for node in _empty_elements(content) if content else ():
        tag, attributes = node.tag or "", node.attributes
        name = attributes.get("id") or ""
        is_mount = tag in ("div", "section", "tbody") and (
            known.MOUNT_POINT.search(name) or not attributes.keys().isdisjoint(known.MOUNT_ATTRIBUTES)
        )
        if (
            (tag in page.defined or (("-" in tag or is_mount) and (is_little or _is_whole_section(node))))
            and node.mem_id not in page.filled
            and not known.DECORATION.search(f"{tag}-{name}-{attributes.get('class')}")
        ):
            return True
    return False


def _empty_elements(content: LexborNode) -> Iterator[LexborNode]:
    passed_over = {node.mem_id for node in content.css(_NOT_CONTENT)}
    pending = [content]
    while pending:
        node = pending.pop()
        children = [child for child in node.iter() if child.is_element_node]
        if not children and not node.text(strip=True):
            yield node
        pending += (child for child in children if child.mem_id not in passed_over)


def _is_whole_section(node: LexborNode) -> bool:
    before, after = node.prev, node.next
    while before is not None and (before.is_empty_text_node or before.is_comment_node):
        before = before.prev
    while after is not None and (after.is_empty_text_node or after.is_comment_node):
        after = after.next
    tags = ("h1", "h2", "h3", "h4")
    if before is None or before.tag not in tags:
        return False
    return before.tag != "h1" if after is None else after.tag in tags[: tags.index(before.tag) + 1]


def _awaits_scripts(text: str, page: _Page) -> bool:
    return (
        _has_empty_root(page)
        or bool(known.LOADING.search(text) or known.SCRIPT_ORDER.search(text))
        or (page.size < _A_NOTICE and bool(known.SCRIPT_ORDER.search(page.noscript)))
        or (page.size < _A_LINE and page.code_size > 2000)
    )


def _noting_paywall(document: Document, opening: str) -> Document:
    ending = " ".join(PLAIN.block(leaf.block)[-400:] for leaf in leaves_of(document.blocks[-3:])[-8:])
    is_short = _size(opening) < _A_SCREEN
    if known.PAYWALL_WORDS.search(ending) or (is_short and _is_marked_paid(document)):
        warning = "The page is behind a paywall or a login, so this is probably only its opening."
        return replace(document, warnings=(*document.warnings, warning))
    return document


def _is_marked_paid(document: Document) -> bool:
    pending = list(document.metadata.json_ld)
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            if str(item.get("isAccessibleForFree")).lower() == "false":
                return True
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)
    return document.metadata.tags.get("article:content_tier") == "locked"
