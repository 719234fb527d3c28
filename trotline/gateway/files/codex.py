"""This module reads the keys of an entry that only Codex has."""

from trotline.gateway.files.fields import BadEntry, Fields, text
from trotline.gateway.files.variables import Variables

_UNASKED = ("", "auto", "approve")
"""The other approval modes are `prompt` and `writes`. Both ask about every tool here."""


def forwarded_variables(fields: Fields, variables: Variables) -> dict[str, str]:
    """`env_vars` names those to pass on. Any that is not set is skipped."""
    listed = fields.get("env_vars") or []
    if not isinstance(listed, list):
        raise BadEntry("env_vars must be a list of names")
    names = [
        text(each.get("name") if isinstance(each, dict) else each, "each of env_vars") for each in listed
    ]
    return {name: value for name in names if (value := variables.get(name)) is not None}


def headers_from_variables(fields: Fields, variables: Variables) -> dict[str, str]:
    named = fields.pairs("env_http_headers", ":")
    headers = {
        header: value for header, name in named.items() if (value := (variables.get(name) or "").strip())
    }
    if fields.get("bearer_token"):
        raise BadEntry("bearer_token is not read; put the token in a variable, and give bearer_token_env_var")
    if name := fields.text("bearer_token_env_var"):
        # The name is not quoted, since people paste the token itself here.
        if not (token := (variables.get(name) or "").strip()):
            raise BadEntry("the variable that bearer_token_env_var names is not set")
        headers["Authorization"] = f"Bearer {token}"
    return headers


def tool_settings(fields: Fields) -> dict[str, Fields]:
    """Codex's `tools` is not a list of those allowed: it holds a table for each tool."""
    tools = fields.get("tools")
    if not isinstance(tools, dict) or not all(isinstance(each, dict) for each in tools.values()):
        return {}
    for name, table in tools.items():
        if unknown := table.keys() - {"approval_mode", "output_token_limit"}:
            raise BadEntry(f"tools.{name}.{min(unknown)} is not understood; write allow or deny")
    return {name: Fields(table, f"tools.{name}") for name, table in tools.items()}


def prompted_tools(fields: Fields) -> tuple[str, ...]:
    if fields.text("default_tools_approval_mode") not in _UNASKED:
        return ("*",)
    return tuple(
        name for name, each in tool_settings(fields).items() if each.text("approval_mode") not in _UNASKED
    )
