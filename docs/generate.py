"""Writes the reference tables of the docs from the declarations: `python -m docs.generate`."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import get_args

from trotline.routes.manager import AUTOMATION_FORBIDDEN
from trotline.search.model import Query, SearchType
from trotline.search.plan import AUTO, engine_names, plan
from trotline.search.registry import search_routes
from trotline.settings.sources import FIELDS, describe_values, variables_of
from trotline.social.hosts import DOMAINS
from trotline.social.registry import import_platform, social_routes
from trotline.tools.declared import DECLARATIONS, LISTED
from trotline_protocol.declarations import Prompt, Resource, Tool

DOCS = Path(__file__).parent

_GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_USUAL_VALUES = re.compile(
    r"text.*|true, false|a number above 0|a whole number from (1 to 1000000|(0|1|1024) up)"
)
"""The page's introduction covers these, so a row does not repeat them."""
_NUMBER = re.compile(r"^a (whole )?number from ")
_TOOLS = {each.name: each for each in DECLARATIONS if isinstance(each, Tool)}
_SHARED = {
    "Search filters": ("search", "compare_engines"),
    "Reading options": ("read_url", "read_urls"),
    "Page options": ("read_url", "scrape"),
    "Forwarding options": ("mcp_call", "mcp_read"),
}
"""Each group is the arguments that its two tools have alike, less those of earlier groups."""
_NAMED_VALUES = {
    frozenset(_TOOLS[tool].signature.properties[name]["enum"]): name
    for tool, name in (("search", "engine"), ("social_scrape", "platform"))
}


def table(header: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    for row in (header, ["---"] * len(header), *rows):
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"


def code(value: object) -> str:
    return (
        "" if value in (None, "", (), {}) else f"`{value if isinstance(value, str) else json.dumps(value)}`"
    )


def settings() -> Iterator[str]:
    def row(field) -> list[str]:
        others = ", ".join(map(code, variables_of(field)[1:]))
        valid = describe_values(field.type)
        limits = "" if _USUAL_VALUES.fullmatch(valid) else f" ({_NUMBER.sub('', valid)})"
        about = field.type.__metadata__[-1].description + limits + (f". Also {others}" if others else "")
        default = "" if field.name == "workers" or field.default_factory is dict else code(field.default)
        return [code(field.name), about, default]

    return table(["Setting", "Meaning", "Default"], map(row, FIELDS.values()))


def values(shape: dict) -> str:
    if "enum" in shape:
        return _NAMED_VALUES.get(frozenset(shape["enum"])) or ", ".join(shape["enum"])
    if "items" in shape:
        return f"{values(shape['items'])} list" + (
            f", up to {shape['maxItems']}" if "maxItems" in shape else ""
        )
    if "maximum" in shape:
        return ("" if shape["type"] == "integer" else "number ") + f"{shape['minimum']} to {shape['maximum']}"
    return shape["type"]


def argument_rows(tool: Tool) -> list[list[str]]:
    def row(name: str, shape: dict) -> list[str]:
        is_required = name in tool.signature.schema.get("required", ())
        default = (
            "required" if is_required else "" if shape.get("default") is False else code(shape.get("default"))
        )
        return [code(name), values(shape), default, shape.get("description", "")]

    return [row(name, shape) for name, shape in tool.signature.properties.items()]


def arguments_table(rows: list[list[str]]) -> Iterator[str]:
    """A column that no row fills is left out."""
    if rows:
        columns = zip(["Argument", "Values", "Default", "Meaning"], *rows, strict=True)
        header, *body = map(list, zip(*(each for each in columns if any(each[1:])), strict=True))
        yield from (*table(header, body), "")


def shared_groups() -> dict[str, list[list[str]]]:
    groups: dict[str, list[list[str]]] = {}
    for title, (first, second) in _SHARED.items():
        others, taken = argument_rows(_TOOLS[second]), [row for rows in groups.values() for row in rows]
        groups[title] = [row for row in argument_rows(_TOOLS[first]) if row in others and row not in taken]
    return groups


def shared_arguments() -> Iterator[str]:
    for names, title in _NAMED_VALUES.items():
        yield from (f"The {title}s are {', '.join(sorted(names))}.", "")
    for title, rows in shared_groups().items():
        yield from (f"### {title}", "", *arguments_table(rows))


def tools() -> Iterator[str]:
    groups = shared_groups()
    for tool in _TOOLS.values():
        rows, links = argument_rows(tool), []
        for title, shared in groups.items():
            if all(row in rows for row in shared):
                rows = [row for row in rows if row not in shared]
                links.append(f"[{title.lower()}](#{title.lower().replace(' ', '-')})")
        takes = f" Takes the {' and '.join(links)}." if links else ""
        yield from (f"### {tool.name}", "", tool.description + takes, "", *arguments_table(rows))


def listed_tools() -> Iterator[str]:
    yield f"These are listed by default: {', '.join(map(code, LISTED['core']))}."


def prompts() -> Iterator[str]:
    found = (each for each in DECLARATIONS if isinstance(each, Prompt))
    rows = (
        [code(each.name), ", ".join(map(code, each.signature.properties)), each.description] for each in found
    )
    return table(["Prompt", "Arguments", "Does"], rows)


def resources() -> Iterator[str]:
    found = (each for each in DECLARATIONS if isinstance(each, Resource))
    return table(["Resource", "Holds"], ([code(each.uri), each.description] for each in found))


def auto_order() -> Iterator[str]:
    def row(kind: str) -> list[str]:
        attempts = plan(
            Query(text="", engine=AUTO, type=kind), search_routes(), lambda route: False, substitute=False
        )[0].attempts
        return [
            kind,
            *(
                ", ".join(each.route.name for each in attempts if bool(each.route.needs) is keyed)
                for keyed in (True, False)
            ),
        ]

    return table(["Type", "If set up", "Then, without a key"], map(row, get_args(SearchType)))


def engines_by_type() -> Iterator[str]:
    routes, kinds = search_routes(), get_args(SearchType)
    rows = (
        [
            engine,
            *(
                ", ".join(each.name for each in routes if kind in each.serves.get(engine, ()))
                for kind in kinds
            ),
        ]
        for engine in engine_names(routes)
    )
    return table(["Engine", *kinds], rows)


def routes_table(routes: Iterable[type]) -> Iterator[str]:
    def row(route: type) -> list[str]:
        needs = [code(names.partition("|")[0]) for names in route.needs] + ["a browser"] * route.needs_browser
        forbidden = "yes" if route.forbids_automation else "no"
        return [route.name, route.operator, ", ".join(needs), forbidden, route.terms, route.checked_against]

    headings = ["Route", "Who receives requests", "Needs", "Automation forbidden", "Terms", "Checked against"]
    return table(headings, map(row, routes))


def search_routes_table() -> Iterator[str]:
    return routes_table(sorted(search_routes(), key=lambda route: route.name))


def social_platforms_table() -> Iterator[str]:
    def row(name: str) -> list[str]:
        site = import_platform(name)
        checked = ", ".join(dict.fromkeys(route.checked_against for route in site.routes))
        left = ", ".join(route.name for route in site.routes if not route.forbids_automation) or "None"
        return [site.title, site.readable, site.unreadable, site.terms, left, checked]

    left = f"Routes that {code(AUTOMATION_FORBIDDEN)} leaves on"
    headings = ["Platform", "Without a login", "Not without one", "Terms", left, "Checked against"]
    return table(headings, map(row, DOMAINS))


def social_routes_table() -> Iterator[str]:
    return routes_table(social_routes())


def regenerated(page: Path) -> str:
    def fill(match: re.Match) -> str:
        return match[1] + "".join(f"{line}\n" for line in globals()[match[2]]()) + match[3]

    return _GENERATED.sub(fill, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(regenerated(page), encoding="utf-8")
