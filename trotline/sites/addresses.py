"""Which addresses belong to a site, and the one spelling under which each is kept. Pure."""

import re
from urllib.parse import quote, urlsplit

import msgspec

from trotline.fetch.urls import route_in

# Only what other parties' software adds to an address. What a site's own parameters do is learned.
_MARKETING = re.compile(r"(?i)(?:utm_\w+|[gfd]b?clid|msclkid|mc_[ce]id|_ga|_gl)(?:=|$)")
_SESSION = re.compile(r"(?i);(?:(?:jsessionid|phpsessid)=[^/]*|sid=[^/]{16,})")
_FILE = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|css|m?js|js\.map|woff2?|[ot]tf|eot|mp[34]|webm|mov|avi|wav|og[gv]"
    r"|zip|t?gz|bz2|xz|zst|7z|rar|tar|exe|msi|dmg|deb|rpm|whl|jar|iso|bin|apk|ics|sig|asc|inv|rst\.txt)$"
)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[\w.~-]", re.ASCII)
LONGEST_PATH = 2048
"""Sitemaps have this limit too."""


class Site(msgspec.Struct, frozen=True):
    origin: str
    """With its scheme."""
    folder: str
    """It begins and ends with a slash."""

    def __str__(self) -> str:
        return self.origin + self.folder

    @property
    def is_crawled(self) -> bool:
        """A folder of the user's, or a package's README, gets into the index in another way."""
        return self.origin.startswith(("http://", "https://"))

    def holds(self, path: str) -> bool:
        return path.startswith(self.folder) or path == self.folder[:-1]

    def path_of(self, url: str) -> str | None:
        """The path, query and route of an address on this host, which may be outside the folder."""
        try:
            parts, own = urlsplit(url), urlsplit(self.origin)
            is_ours = _host(parts.hostname, parts.port) == _host(own.hostname, own.port)
        except ValueError:
            return None
        if not is_ours or parts.scheme not in ("http", "https") or "@" in parts.netloc:
            return None
        return _spelled(parts.path or "/", parts.query) + _spelled_route(route_in(url))


def file_of(path: str) -> str:
    """Gives it without its query and its route."""
    return path.partition("#")[0].partition("?")[0]


def folder_of(path: str) -> str:
    return file_of(path).rpartition("/")[0] + "/"


def file_suffix(path: str) -> str:
    """Gives a suffix that pictures, scripts or downloads have. So may a page, such as `/wiki/Node.js`."""
    return found[0].lower() if (found := _FILE.search(file_of(path))) else ""


def split_query(path: str) -> tuple[str, dict[str, str]]:
    """Gives what precedes the parameters, and each one whole by its name. With a route, they are its own."""
    start = path.find("?", path.find("#") + 1)
    fields: dict[str, str] = {}
    for field in path[start + 1 :].split("&") if start >= 0 else ():
        name = field.partition("=")[0]
        fields[name] = f"{fields[name]}&{field}" if name in fields else field
    return path[:start] if start >= 0 else path, fields


def is_listed_under(path: str, index: str) -> bool:
    """`/news/storm` is under `/news/`, `/news`, `/news.html` and `/news/index.html`."""
    stem = re.sub(r"(?:/index)?\.[a-z]{2,5}$|/$", "", index)
    return path != index and path.startswith(f"{stem}/")


def _host(name: str | None, port: int | None) -> tuple[str, int | None]:
    """A site's own links and sitemaps often differ from its address by `www` or by the scheme."""
    return (name or "").removeprefix("www."), None if port in (80, 443) else port


def _spelled(path: str, query: str) -> str:
    names: list[str] = []
    for name in _escaped(_SESSION.sub("", path)).split("/")[1:]:
        if name == "..":
            names = names[:-1]
        elif name != ".":
            names.append(name)
    return "/" + "/".join(names) + _spelled_query(query)


def _spelled_query(query: str) -> str:
    fields = sorted({each for each in _escaped(query).split("&") if each and not _MARKETING.match(each)})
    return "?" + "&".join(fields) if fields else ""


def _spelled_route(route: str) -> str:
    name, _, query = route[1:].partition("#")[0].partition("?")
    spelled = _escaped(name) + _spelled_query(query)
    return f"#{spelled}" if spelled.strip("/!") else ""


def _escaped(text: str) -> str:
    def plainest(escape: re.Match[str]) -> str:
        character = chr(int(escape[0][1:], 16))
        return character if _UNRESERVED.fullmatch(character) else escape[0].upper()

    return _ESCAPE.sub(plainest, quote(text, "%/:@!$&'()*+,;=?[]", errors="replace"))
