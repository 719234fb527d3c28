"""Tells URLs and handles from the names of libraries, files and decorators, which look like them."""

import re

_READ_THIS = r"(?:(?:please )?(?:read|open|fetch|scrape|visit|go to|summari[sz]e):? )?"
_URL = rf"(?i){_READ_THIS}<?(https?://[^\s<>]+)>?"
_BARE = rf"(?i){_READ_THIS}(((?:[\w-]+\.)+([a-z]{{2,}}))(?::\d+)?(/\S*)?)"
_SURE_ENDINGS = "com org gov edu uk de fr es jp cn ru br au ca nl ch eu nz kr cz dk fi se mx"
"""Other endings, such as io, net, md and rs, also end names of libraries and files, so they need a path."""
_ENDINGS_BEFORE_A_PATH = "net dev app info blog news xyz int tech site wiki social page online cloud"
_NEVER_HOSTS = r"(?i).*\.(?:js|ts|py|md|rb|cs|go|db|gz)|(?:asp|vb|ado|ml)\.net|(?:java|javax|system)\.\w+"
_HANDLE = r"(?<![\w@./])@(\w[\w.]{0,60}\w)(?![\w/(@-]|\.\w)"
_CODE_WORDS = """
    abstractmethod async autowired bean binding cache charset classmethod component computed configuration
    container contextmanager controller data dataclass decorator deprecated echo entity environment escaping
    extend fixture import include inject injectable input interface jit keyframes layer media mixin mock objc
    observable output overload override param parametrize patch property published query repository return
    returns service setter state staticmethod supports synchronized test throws transactional type typedef
    types use value wraps
"""


def url_in(query: str) -> str:
    """The URL, if the query is one or asks for one to be read."""
    query = _unwrapped(query)
    if match := re.fullmatch(_URL, query):
        return match[1]
    if not (match := re.fullmatch(_BARE, query)):
        return ""
    address, host, ending, path = match[1], match[2].lower(), match[3].lower(), match[4]
    is_sure = host.startswith("www.") or ending in _SURE_ENDINGS.split()
    is_likely = path and (len(ending) == 2 or ending in _ENDINGS_BEFORE_A_PATH.split())
    return f"https://{address}" if is_sure or (is_likely and not re.fullmatch(_NEVER_HOSTS, host)) else ""


def _unwrapped(query: str) -> str:
    """Strips the quotation marks around a pasted address, and the mark that ends its sentence."""
    # An address that stands alone keeps its full stop, as in /wiki/Apple_Inc.
    bare = query.rstrip(".,;!?") if " " in query or "/" not in query else query
    return re.sub(r"(?<!\S)[\"'`\u2018\u201c](\S+)[\"'`\u2019\u201d]$", r"\1", bare)


def handle_in(query: str) -> tuple[str, str]:
    """What may be a handle, and the rest of the query."""
    if not (match := re.search(_HANDLE, query)):
        return "", query
    return match[1], f"{query[: match.start()]} {query[match.end() :]}".strip()


def looks_like_code(handle: str) -> bool:
    is_dotted = "." in handle and ".bsky." not in handle
    ending = r"(?:_(?:cache|property|required|method|ordering)|[a-z](?:Mapping|Method|Param|Test|Property))$"
    return is_dotted or handle.lower() in _CODE_WORDS.split() or bool(re.search(ending, handle))
