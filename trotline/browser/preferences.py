"""The settings of the browser's temporary profile, for which it has no flags."""

import json
import re
import ssl
from contextlib import suppress
from pathlib import Path

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----")


def write_preferences(profile: str) -> None:
    """Each of these is the preference behind one of Chromium's documented policies."""
    preferences = {
        "certificates": {"ca_certificates": _authorities()},  # CACertificates
        "plugins": {"always_open_pdf_externally": True},  # AlwaysOpenPdfExternally
        "safebrowsing": {"enabled": False},  # SafeBrowsingProtectionLevel, which reports addresses to Google
        "credentials_enable_service": False,  # PasswordManagerEnabled
        "profile": {"password_manager_leak_detection": False},  # PasswordLeakDetectionEnabled
        "autofill": {"profile_enabled": False, "credit_card_enabled": False},  # AutofillAddressEnabled…
        "net": {"network_prediction_options": 2},  # NetworkPredictionOptions
        "alternate_error_pages": {"enabled": False},  # AlternateErrorPagesEnabled, which asks Google
        "search": {"suggest_enabled": False},  # SearchSuggestEnabled
    }
    (folder := Path(profile, "Default")).mkdir(parents=True)
    (folder / "Preferences").write_text(json.dumps(preferences), encoding="ascii")


def _authorities() -> list[str]:
    """The browser knows neither `SSL_CERT_FILE` nor, on Linux, the system's store."""
    with suppress(OSError):
        if path := ssl.get_default_verify_paths().cafile:
            text = Path(path).read_text(encoding="latin-1")
            return ["".join(each.split()) for each in _CERTIFICATE.findall(text)]
    return []
