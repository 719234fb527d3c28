"""Reads a cookies.txt, in Netscape's format as browsers' extensions and curl write it. Pure."""

import re

from trotline.decoding import decode
from trotline.failures import InvalidArgument
from trotline.fetch.cookies import scope_of
from trotline.fetch.sign_in import Cookie

_HTTP_ONLY = "#HttpOnly_"
_LINE = re.compile(
    r"(?P<domain>\S+)\s+(?P<subdomains>true|false)\s+(?P<path>/[^\t]*?)\s+(?P<secure>true|false)"
    r"(?:\s+(?P<expires>-?[0-9]+(?:\.[0-9]*)?)(?:\t| +)|\t\t)(?P<name>[^\t]*(?=\t)|\S*)\s*(?P<value>.*)",
    re.IGNORECASE,
)
_STEP = "Export the site's cookies in Netscape's format, with seven fields to a line and tabs between them"


def read_cookies(data: bytes) -> list[Cookie]:
    """No failure quotes a line, since it holds a secret. Of two cookies with one key, the later counts."""
    cookies = []
    for number, line in enumerate(re.split(r"\r*\n|\r", decode(data, None)), 1):
        line = line.lstrip(" \ufeff")
        if not line.strip() or (line.startswith("#") and not line.startswith(_HTTP_ONLY)):
            continue
        if not (fields := _LINE.fullmatch(line.removeprefix(_HTTP_ONLY))):
            raise InvalidArgument(f"line {number} of the file is no cookie", _STEP)
        host = re.sub(
            r"^\[(.*)\](?::\d+)?$|^([^:]*):\d+$", r"\1\2", fields["domain"].lower().removeprefix(".")
        )
        cookie = Cookie(
            fields["name"].strip(),
            fields["value"].strip(),
            scope_of(host, with_subdomains=fields["subdomains"].lower() == "true"),
            fields["path"],
            max(float(fields["expires"] or 0), 0),
            fields["secure"].lower() == "true",
            line.startswith(_HTTP_ONLY),
        )
        if "\t" in cookie.value:
            raise InvalidArgument(f"line {number} of the file has too many fields", _STEP)
        cookies.append(cookie)
    return [*{each.key: each for each in cookies}.values()]
