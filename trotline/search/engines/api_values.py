"""Small values that many APIs take or give."""

import re
from datetime import UTC, datetime, timedelta

from trotline.dates import from_unix_time
from trotline.fetch.messages import parse_http_date
from trotline.search.model import DAYS, Query

TIMESTAMP = "%Y-%m-%dT%H:%M:%SZ"


def earliest(query: Query) -> datetime | None:
    """Returns the moment at which the query's time range begins."""
    return None if query.time_range == "any" else datetime.now(UTC) - timedelta(days=DAYS[query.time_range])


def since(query: Query, pattern: str = "%Y-%m-%d") -> str | None:
    start = earliest(query)
    return start.strftime(pattern) if start else None


def range_letter(query: Query, prefix: str = "") -> str | None:
    """Writes the time range as a letter after a prefix, such as `qdr:w` for a week."""
    return None if query.time_range == "any" else prefix + query.time_range[0]


def day_of(date: str | None) -> str:
    """Returns YYYY-MM-DD for an ISO or HTTP date, and otherwise the service's own words."""
    if not date or re.match(r"\d{4}-\d\d-\d\d", date):
        return (date or "")[:10]
    moment = parse_http_date(date)
    return date if moment is None else from_unix_time(moment).strftime("%Y-%m-%d")


def included_hosts(query: Query) -> list[str] | None:
    """Lists hosts for a service that takes whole ones. Paths, and endings like `edu`, are left to us."""
    hosts = list(dict.fromkeys(domain.partition("/")[0] for domain in query.include_domains))
    return hosts if hosts and all("." in host for host in hosts) else None


def excluded_hosts(query: Query) -> list[str] | None:
    return [domain for domain in query.exclude_domains if "." in domain and "/" not in domain] or None


def dimensions(width: object, height: object) -> str:
    return f"{width}x{height}" if width and height else ""


def web_address(link: object) -> str:
    """Drops a data URI, which would cost thousands of tokens."""
    return link if isinstance(link, str) and link.startswith(("http://", "https://")) else ""


def whole_number(value: object) -> int | None:
    return value if isinstance(value, int) else None


def number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) else None


def joined(*parts: object, by: str = ", ") -> str:
    """Joins the parts that are known, each once."""
    return by.join(dict.fromkeys(str(part) for part in parts if part))


def page_after(query: Query, found: int) -> str:
    """Guesses the next page, counted from 1, where the service does not say. A thin page is the last."""
    return str(int(query.page or 1) + 1) if found >= 5 else ""
