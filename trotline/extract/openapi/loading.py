"""Tells a specification from other JSON and YAML."""

import re
from typing import Any

from trotline.extract.values import dump, load
from trotline.failures import TooLarge, UnsupportedType


def specification_in(text: str) -> dict[str, Any] | None:
    try:
        value = load(text, "json" if re.match(r"\s*\{", text) else "yaml")
    except (UnsupportedType, TooLarge):
        return None
    if not isinstance(value, dict) or not re.fullmatch(r"OpenAPI 3\.\d\S*|Swagger 2\.0", edition_of(value)):
        return None
    has_content = any(isinstance(value.get(key), dict) for key in ("paths", "webhooks", "components"))
    return value if has_content else None


def edition_of(specification: dict[str, Any]) -> str:
    """YAML reads a bare 2.0 as a number."""
    name = "OpenAPI" if "openapi" in specification else "Swagger"
    version = specification.get(name.lower())
    return f"{name} {dump(version) if isinstance(version, float) else version!s:.20}"
