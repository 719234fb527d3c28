"""Sets up Hugging Face's library to give up at once and to send the hub no more than it needs."""

import os
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from trotline.settings.certificates import certificate_failure

SILENT, ANSWERED = b"\x01", b"\x02"
"""A download writes these to the server, when a request has gone unanswered and when it is answered."""
_PATIENCE = 3


class CannotDownload(Exception):
    """The text says why. The library does not know this error, and so does not retry after it."""


@cache
def set_up(*, for_server: bool) -> None:
    """This is for a process that does nothing but download."""
    from huggingface_hub import get_session

    session: Any = get_session()
    session.send = partial(_send_once, session.send)
    if for_server:
        session.send = partial(_report_silence, session.send)


def fetch(name: str, file: str, folder: str, revision: str = "main", *, again: bool = False) -> Path:
    """The user's token is sent only if the hub demands one, as it does for a private model."""
    from huggingface_hub import hf_hub_download

    get = partial(hf_hub_download, name, file, cache_dir=folder, revision=revision, force_download=again)
    try:
        return Path(str(get(token=False)))
    except (OSError, ValueError) as error:
        if status_of(error) != 401:
            raise
    return Path(str(get()))


def status_of(error: BaseException) -> int:
    """The result is the HTTP status behind one of the library's errors, or 0."""
    from huggingface_hub.errors import HfHubHTTPError

    causes = (error, error.__cause__)
    return next((each.response.status_code for each in causes if isinstance(each, HfHubHTTPError)), 0)


def explain(error: BaseException) -> str:
    """The library's own words are avoided, since they may hold a proxy's password or a signed address."""
    from huggingface_hub.errors import LocalEntryNotFoundError, OfflineModeIsEnabled

    if isinstance(error, CannotDownload):
        return str(error)
    if status := status_of(error):
        return f"Hugging Face answered {status}"
    if isinstance(error, LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set"
    if untrusted := certificate_failure("Hugging Face", error):
        return str(untrusted)
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
        cause = cause.__cause__ or cause.__context__
    return type(error).__name__


def _send_once(send: Callable[..., Any], request: object, **options: object) -> Any:
    """The library would try a hub that is out of reach or busy six more times, and has no switch for that."""
    try:
        response = send(request, **options)
    except Exception as error:  # noqa: BLE001 - its HTTP client is the library's own choice
        raise CannotDownload(explain(error)) from None
    if response.status_code in (408, 429) or response.is_server_error:
        raise CannotDownload(f"Hugging Face answered {response.status_code}")
    return response


def _report_silence(send: Callable[..., Any], request: object, **options: object) -> Any:
    timer = threading.Timer(_PATIENCE, _tell, [SILENT])
    timer.start()
    try:
        response = send(request, **options)
    finally:
        timer.cancel()
        timer.join()
    _tell(ANSWERED)
    return response


def _tell(sign: bytes) -> None:
    with suppress(OSError):  # The server may have gone.
        os.write(1, sign)
