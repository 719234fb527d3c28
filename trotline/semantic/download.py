"""Downloads the models: `python -m trotline.semantic.download [NAME [CACHE [SETTING]]]`.

The server runs this as a process that may outlive it, so that a short command does not lose the download.
"""

import faulthandler
import os
import sys
from contextlib import suppress
from pathlib import Path

from trotline.semantic import hub
from trotline.semantic.files import (
    CROSS_ENCODER,
    SENTENCE_MODEL,
    Kind,
    ModelSettings,
    copies_in,
    download_folder,
)
from trotline.semantic.pins import PINS, Pin, sha256_of
from trotline.settings.model import SettingsError
from trotline.settings.sources import load_settings

TIME_LIMIT = 900


def download(kind: Kind, name: str, cache: str, *, for_server: bool) -> str:
    """The result says why it failed, or is "" if the cache now holds the model."""

    def is_there() -> bool:
        return any(not files.mismatched() for files in copies_in(Path(cache), kind, name))

    try:
        hub.set_up(for_server=for_server)
        if name not in PINS:
            _download_latest(kind, name, cache)
        elif not is_there():
            _download_pinned(kind, name, cache, PINS[name])
    except Exception as error:  # noqa: BLE001 - the edge of this process
        return "" if is_there() else hub.explain(error)
    return ""


def _download_latest(kind: Kind, name: str, cache: str) -> None:
    from huggingface_hub.errors import RemoteEntryNotFoundError

    for each in kind.needs:
        hub.fetch(name, each, cache)
    for weights in kind.weights:
        with suppress(RemoteEntryNotFoundError):
            for each in reversed(kind.files_with(weights)[len(kind.needs) :]):
                hub.fetch(name, each, cache)
            return
    raise hub.CannotDownload(f"it has no {kind.usual_weights}")


def _download_pinned(kind: Kind, name: str, cache: str, pin: Pin) -> None:
    """A mirror may have only `main`, which will do for as long as its files pass their checksums."""
    try:
        _download_checked(kind, name, cache, pin, pin.revision)
    except (OSError, ValueError) as error:
        if hub.status_of(error) not in (403, 404):
            raise
        _download_checked(kind, name, cache, pin, "main")


def _download_checked(kind: Kind, name: str, cache: str, pin: Pin, revision: str) -> None:
    for file in kind.files_with(next(each for each in kind.weights if each in pin.sha256)):
        path = hub.fetch(name, file, cache, revision)
        if sha256_of(path) != pin.sha256[file] and pin.revision in path.parts:  # Our copy may be damaged.
            path = hub.fetch(name, file, cache, revision, again=True)
        if sha256_of(path) != pin.sha256[file]:
            raise hub.CannotDownload(f"{file} fails its checksum, so a mirror or a proxy has another version")


def main(name: str = "", cache: str = "", setting: str = "") -> int:
    """By default it takes the models and the folder that the server would.

    Only the server gives `setting`.
    """
    # Xet's native client has hosts, retries and telemetry of its own.
    # The library reads this variable when it is first imported.
    os.environ["HF_HUB_DISABLE_XET"] = "1"
    kinds = (SENTENCE_MODEL, CROSS_ENCODER)
    names = {CROSS_ENCODER if setting == CROSS_ENCODER.setting else SENTENCE_MODEL: name}
    if not (name and cache):
        try:
            settings = load_settings({}, os.environ).part(ModelSettings)
        except SettingsError as error:
            sys.exit(str(error))
        names = names if name else {kind: settings.name_of(kind) for kind in kinds}
    faulthandler.dump_traceback_later(TIME_LIMIT, exit=True)
    failed = False
    for kind, each in names.items():
        if each == "none" or (each not in PINS and os.path.isdir(os.path.expanduser(each))):
            print(f"There is nothing to download: {kind.setting} is {each}.")
            continue
        cache = cache or str(download_folder(settings))
        if problem := download(kind, each, cache, for_server=bool(setting)):
            print(problem if name else f"The {kind.noun} could not be downloaded: {problem}.")
            failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
