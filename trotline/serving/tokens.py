"""The static tokens that a network server accepts."""

import secrets
from pathlib import Path

from trotline.access.rules import GROUP, SCOPE
from trotline.settings.model import Settings, SettingsError
from trotline.storage.files import create_once


def tokens_of(settings: Settings) -> dict[str, str]:
    tokens = {name: secret.strip() for name, secret in settings.tokens.items()}
    if settings.token:
        if "default" in tokens:
            raise SettingsError(
                "tokens has one named default, which is the name of TROTLINE_TOKEN. Rename it."
            )
        tokens["default"] = settings.token.strip()
    if not all(tokens) or not all(tokens.values()) or len(set(tokens.values())) < len(tokens):
        raise SettingsError("Each of tokens needs a name, and a secret of its own.")
    for name in tokens if settings.oauth_issuer else ():
        if name.startswith(f"{settings.oauth_issuer}#"):
            raise SettingsError(f"tokens has one named {name!r}, which names an OAuth subject. Rename it.")
        if name.startswith((SCOPE, GROUP)) and name in settings.access:
            raise SettingsError(f"tokens has one named {name!r}, which names a scope or a group. Rename it.")
    return tokens


def own_token(path: Path) -> str:
    """Every user of a machine can reach a port, so a server with no token makes one, and keeps it."""
    try:
        if not path.exists():
            create_once(path, f"{secrets.token_hex(24)}\n".encode())
        token = path.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"Cannot keep a token in {path} ({error}). Set TROTLINE_TOKEN.") from None
    if not token:
        raise SettingsError(f"{path} holds no token. Delete it, and a new one is made.")
    return token
