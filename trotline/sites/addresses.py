"""Which addresses belong to a site, and the one spelling under which each is kept. Pure."""

import re
from urllib.parse import quote, urlsplit

import msgspec

_MARKETING = re.compile(
    r"(?i)(?:utm_\w+|[gfd]b?clid|msclkid|mc_[ce]id|_ga|_gl|ref(?:_src)?|highlight|(?:php|j|asp)?sess(?:ion)?_?id|sid)"
    r"(?:=|$)"
)
_SESSION = re.compile(r"(?i);(?:jsessionid|phpsessid|sid)=[^/]*")
_NO_TEXT = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|css|m?js|js\.map|woff2?|[ot]tf|eot|mp[34]|webm|mov|avi|wav|og[gv]"
    r"|zip|t?gz|bz2|xz|zst|7z|rar|tar|exe|msi|dmg|deb|rpm|whl|jar|iso|bin|apk|rss|atom|ics|sig|asc|inv|rst\.txt)$"
)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[\w.~-]", re.ASCII)
_LONGEST_PATH = 1000
_DEEPEST_PATH = 16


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
        """The path and query of an address on this host, which may be outside the folder."""
        try:
            parts, own = urlsplit(url), urlsplit(self.origin)
            is_ours = _host(parts.hostname, parts.port) == _host(own.hostname, own.port)
        except ValueError:
            return None
        if not is_ours or parts.scheme not in ("http", "https") or "@" in parts.netloc:
            return None
        return _spelled(parts.path or "/", parts.query)


def folder_of(path: str) -> str:
    return path.partition("?")[0].rpartition("/")[0] + "/"


def may_be_page(path: str) -> bool:
    """Not a picture or a download, nor a relative link that a site keeps repeating within itself."""
    names = [name for name in path.partition("?")[0].split("/") if name]
    return (
        len(path) <= _LONGEST_PATH
        and len(names) <= _DEEPEST_PATH
        and all(names.count(name) < 3 or name.isdigit() for name in names)
        and not _NO_TEXT.search(path.partition("?")[0])
    )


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
    fields = sorted({each for each in _escaped(query).split("&") if each and not _MARKETING.match(each)})
    return "/" + "/".join(names) + ("?" + "&".join(fields) if fields else "")


def _escaped(text: str) -> str:
    def plainest(escape: re.Match[str]) -> str:
        character = chr(int(escape[0][1:], 16))
        return character if _UNRESERVED.fullmatch(character) else escape[0].upper()

    return _ESCAPE.sub(plainest, quote(text, "%/:@!$&'()*+,;=?[]", errors="replace"))
