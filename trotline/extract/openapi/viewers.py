"""Finds the specification that a page has Swagger UI, Redoc, Scalar, RapiDoc or Stoplight Elements show."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborHTMLParser

from trotline.extract.html.addresses import absolute, base_of
from trotline.extract.html.parsing import parse, tamed
from trotline.extract.openapi.scripts import UNKNOWN, Script, is_known
from trotline.extract.text import one_line
from trotline.extract.values import dump

CHOICE = "urls.primaryName"
"""Swagger UI has this in a page's query to choose among several specifications."""

_MOUNTS = (
    "redoc, rapi-doc, rapi-doc-mini, elements-api, div[id^=swagger-ui i], div[id^=redoc i], div.swagger-ui"
)
_A_PLACEHOLDER = 60
"""An element that waits for a viewer has fewer characters, and an article's section on one has more."""
_REDOC_MODULE = re.compile(r"""from\s*["'][^"'\n]*redoc""")
_LIBRARY = re.compile(r"(?i)bundle|standalone|preset|jquery|\.min\.js|@scalar|web-components|rapidoc")
_SETUP = re.compile(r"(?i)init|swagger|redoc|config|index|docs?\b|script")
_MOST_SCRIPTS = 3
_AN_ARTICLE = 1000
"""A page with so many characters of its own has more to say than its viewer has."""
_NOT_ITS_OWN = "script, style, noscript, template, svg, nav, header, footer, aside, form"


class Offer(NamedTuple):
    name: str
    address: str = ""
    text: str = ""
    """The page holds the specification itself."""


class Viewer(NamedTuple):
    offers: list[Offer]
    """The one that the page shows comes first. There are none if only its scripts could work that out."""
    needs: str = ""
    """This script or file of settings must be fetched before the offers are known."""
    own_text: str = ""

    @property
    def is_article(self) -> bool:
        return len(self.own_text) >= _AN_ARTICLE


def viewer_in(html: str, url: str, files: Mapping[str, str]) -> Viewer | None:
    """`files` has the text of each address that an earlier call needed."""
    tree = parse(tamed(html))
    base, code = base_of(tree, url), _code(tree)
    has_mount = any(len(each.text().strip()) < _A_PLACEHOLDER for each in tree.css(_MOUNTS))
    scripts = _setup_scripts(tree, base) if has_mount else []
    all_code = "\n;".join([code, *(files[each] for each in scripts if each in files)])
    settings = _in_elements(tree, url) or _in_code(all_code, url)
    if not has_mount and (settings is None or not _has_target(tree, settings)):
        return None
    settings = (settings or {}) | _in_json(tree, url)
    own_text = _own_text(tree)
    if not _names_any(settings) and (unread := [each for each in scripts if each not in files]):
        return Viewer([], unread[0], own_text)
    query = dict(parse_qsl(urlsplit(url).query))
    settings |= _asked(query, settings, url, base)
    if isinstance(address := settings.get("configUrl"), str) and (address := absolute(address, base)):
        if address not in files:
            return Viewer([], address, own_text)
        settings |= _mapping(_value(files[address], url))
    offers, chosen = _offers(settings, base), query.get(CHOICE, settings.get(CHOICE))
    return Viewer(sorted(offers, key=lambda offer: not chosen or offer.name != chosen), "", own_text)


def _has_target(tree: LexborHTMLParser, settings: dict[str, Any]) -> bool:
    """A site may have the same script on every page, and a place for the viewer on only one."""
    target = settings.get("dom_id")
    ids = {f"#{each.attrs.get('id')}" for each in tree.css("[id]")}
    return not (isinstance(target, str) and re.fullmatch(r"#[\w-]+", target)) or target in ids


def _code(tree: LexborHTMLParser) -> str:
    """Code that an article shows is text, and so in no script. A page may hold the viewer's own code too."""
    scripts = tree.css("script:not([src]):is(:not([type]), [type*=javascript], [type=module])")
    return "\n;".join(
        code for each in scripts if "For license information" not in (code := each.text())[:200]
    )


def _setup_scripts(tree: LexborHTMLParser, base: str) -> list[str]:
    addresses = (absolute(each.attrs.get("src") or "", base) for each in tree.css("script[src]"))
    names = {each: each.rpartition("/")[2] for each in addresses if each.startswith("http")}
    own = [each for each, name in names.items() if _SETUP.search(name) and not _LIBRARY.search(name)]
    return sorted(own, key=lambda each: "init" not in names[each])[:_MOST_SCRIPTS]


def _own_text(tree: LexborHTMLParser) -> str:
    """This empties the tree. A prebuilt viewer has the specification's text inside its element."""
    selector = f"{_NOT_ITS_OWN}, redoc, rapi-doc, elements-api, #redoc:has(.redoc-wrap, .redoc), [hidden]"
    for node in reversed(tree.css(f"body :is({selector})")):
        node.decompose()
    return one_line(tree.body.text(separator=" ")) if tree.body else ""


def _in_elements(tree: LexborHTMLParser, url: str) -> dict[str, Any] | None:
    if node := tree.css_first(":is(redoc, rapi-doc, rapi-doc-mini)[spec-url]"):
        return {"url": node.attrs.get("spec-url")}
    if node := tree.css_first("elements-api:is([apidescriptionurl], [apidescriptiondocument])"):
        return {"url": node.attrs.get("apidescriptionurl"), "spec": node.attrs.get("apidescriptiondocument")}
    if node := tree.css_first("script#api-reference"):
        own = {"url": node.attrs.get("data-url"), "content": node.text().strip()}
        settings = _mapping(_value(node.attrs.get("data-configuration") or "", url))
        return _of_scalar(settings | {key: value for key, value in own.items() if value})
    return None


def _in_json(tree: LexborHTMLParser, url: str) -> dict[str, Any]:
    """Sites that forbid inline code put a viewer's settings in a script of data."""
    node = tree.css_first("script[type='application/json']:is([id*=swagger i], [id*=redoc i])")
    return _mapping(_value(node.text(), url)) if node else {}


def _in_code(code: str, url: str) -> dict[str, Any] | None:
    script = Script(code, _browser_values(url))
    try:
        if arguments := script.arguments(r"SwaggerUI(?:Bundle)?|SwaggerUi"):
            # Servers for Node lay the user's own settings over their template's, in a loop.
            return _mapping(arguments[0]) | _mapping(script.variable("customOptions"))
        if arguments := script.arguments(r"Redoc\.hydrate"):
            state = _mapping(_mapping(arguments[0]).get("spec"))
            return {"spec": state.get("data"), "url": state.get("url")}
        imported = "|init|hydrate" * bool(_REDOC_MODULE.search(code))
        if arguments := script.arguments(rf"Redoc\.init|loadSpec{imported}"):
            return {"url" if isinstance(arguments[0], str) else "spec": arguments[0]}
        if arguments := script.arguments(r"setAttribute(?=\s*\(\s*.spec-url)"):
            return {"url": arguments[-1]}
        if arguments := script.arguments(r"createApiReference"):
            return _of_scalar(
                {"sources": last} if isinstance(last := arguments[-1], list) else _mapping(last)
            )
    except RecursionError:
        return {}
    return None


def _of_scalar(settings: dict[str, Any]) -> dict[str, Any]:
    """Gives Scalar's settings under Swagger UI's names."""
    sources = settings.get("sources")
    own = [_mapping(each) for each in sources] if isinstance(sources, list) else [settings]
    own = [
        each | _mapping(each.get("spec")) for each in sorted(own, key=lambda each: not each.get("default"))
    ]
    return {"urls": [{"name": e.get("title"), "url": e.get("url"), "spec": e.get("content")} for e in own]}


def _browser_values(url: str) -> dict[str, Any]:
    parts = urlsplit(url)
    location = {
        "href": url,
        "origin": f"{parts.scheme}://{parts.netloc}",
        "protocol": f"{parts.scheme}:",
        "host": parts.netloc,
        "hostname": parts.hostname,
        "pathname": parts.path,
    }
    return {"location": location}


def _value(data: str, url: str) -> Any:
    try:
        return Script(f"value = {data}", _browser_values(url)).variable("value")
    except RecursionError:
        return UNKNOWN


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _names_any(settings: dict[str, Any]) -> bool:
    return bool(_offers(settings, "http://host/") or settings.get("configUrl"))


def _asked(query: dict[str, str], settings: dict[str, Any], url: str, base: str) -> dict[str, Any]:
    """Swagger UI took settings from the query unasked until 4.1.3, and we cannot tell its version.

    So another site's specification is shown under the page's address only if the page allows that.
    """
    is_allowed = settings.get("queryConfigEnabled", None if _names_any(settings) else True)
    origin = _browser_values(url)["location"]["origin"]
    for key in ("url", "configUrl"):
        address = absolute(query.get(key, ""), base)
        if address and (is_allowed is True or (is_allowed is None and address.startswith(f"{origin}/"))):
            return {"url": None, "urls": None, "spec": None, "configUrl": None, key: address}
    return {}


def _offers(settings: dict[str, Any], base: str) -> list[Offer]:
    """A list of several comes before a specification in the page, and that before an address."""
    several = settings.get("urls")
    offers = []
    for each in map(_mapping, several if isinstance(several, list) and several else [settings]):
        name, address, inline = each.get("name"), each.get("url"), each.get("spec")
        name = one_line(name) if isinstance(name, str) else ""
        if inline and is_known(inline):
            offers.append(Offer(name, text=inline if isinstance(inline, str) else dump(inline)))
        elif not inline and isinstance(address, str) and absolute(address, base).startswith("http"):
            offers.append(Offer(name, absolute(address, base)))
    return offers
