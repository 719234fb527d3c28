"""Moves a finished download to where its owner can read it, and clears out old ones. It runs in a thread."""

import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from trotline.fetch.sign_in import SignIn

_LIFETIME = 7 * 86400
_MOST_BYTES = 1 << 30
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*#%\ud800-\udfff]')
_DEVICE = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def arrivals_in(folder: Path) -> Path:
    """The browser writes here. Nothing can be read from a folder whose name begins with a dot."""
    for each in (folder.parent.parent, folder.parent, folder, arrivals := folder / ".arriving"):
        each.mkdir(0o700, parents=True, exist_ok=True)
    return arrivals


def keep(folder: Path, arrived: str, suggested_name: str, sign_in: SignIn | None) -> tuple[Path, bool]:
    """Also says whether a secret in it was masked."""
    name = _UNSAFE.sub("_", suggested_name).strip(". ")[-60:].lstrip(". ") or "download"
    (own := folder / ((f"{sign_in.id[:8]}-" if sign_in else "") + arrived[:8])).mkdir(0o700, exist_ok=True)
    kept = (arrivals_in(folder) / arrived).replace(own / (f"_{name}" if _DEVICE.match(name) else name))
    kept.chmod(0o600)
    with suppress(OSError):  # Another server may be clearing the same folder.
        _clear_old(folder, kept)
    return kept, bool(sign_in and _mask(kept, sign_in))


def remove_signed(folder: Path, sign_in_id: str) -> list[str]:
    """Gives the names of the files that were downloaded with that sign-in."""
    files = [*folder.glob(f"{sign_in_id[:8]}-*/*")]
    for file in files:
        shutil.rmtree(file.parent, ignore_errors=True)
    return [file.name for file in files]


def _mask(file: Path, sign_in: SignIn) -> bool:
    """Only text can be changed without breaking it."""
    text = file.read_bytes().decode("latin-1")
    if "\0" in text or text.startswith("%PDF-") or (masked := sign_in.masked(text)) == text:
        return False
    file.write_bytes(masked.encode("latin-1"))
    return True


def _clear_old(folder: Path, newest: Path) -> None:
    files = sorted(((each.stat(), each) for each in folder.glob("*/*")), key=lambda pair: -pair[0].st_ctime)
    total = 0
    for about, file in files:
        total += about.st_size
        if file != newest and (total > _MOST_BYTES or about.st_ctime < time.time() - _LIFETIME):
            file.unlink() if file.parent.name.startswith(".") else shutil.rmtree(file.parent)
