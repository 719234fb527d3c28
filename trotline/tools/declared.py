"""Every declaration, and which tools each `--tools` mode lists."""

from trotline.programs.settings import has_interpreter
from trotline.tools import (
    browsing,
    discovering,
    hybrid,
    meta,
    programs,
    prompts,
    reading,
    research,
    resources,
    searching,
    sites,
    smart,
    social,
    structured,
    system,
)
from trotline.tools.declaring import Declaration
from trotline_protocol.declarations import Prompt, Resource, Tool

_MODULES = (
    searching,
    reading,
    sites,
    browsing,
    research,
    hybrid,
    structured,
    smart,
    social,
    discovering,
    meta,
    programs,
    system,
    prompts,
    resources,
)

DECLARATIONS: tuple[Declaration, ...] = tuple(
    value
    for module in _MODULES
    for value in vars(module).values()
    if isinstance(value, Tool | Prompt | Resource) and value.handler.__module__ == module.__name__
)

_SPARSE = ("mcp_discover", "mcp_call", "onboarding")
LISTED = {
    "sparse": _SPARSE,
    "core": ("search", "read_url", "search_site", "browse", "ai_search", *_SPARSE),
    "all": None,
}


def usually_listed(mode: str, has_browser: bool) -> tuple[str, ...] | None:
    """Return the names of the tools that the mode lists, or None if it lists all."""
    if (names := LISTED[mode]) is None or mode != "core":
        return names
    return (*(name for name in names if has_browser or name != "browse"), *["run_code"] * has_interpreter())
