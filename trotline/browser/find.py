"""Finding the user's own Chromium, Chrome or Edge."""

import os
import sys

from trotline.failures import NeedsBrowser
from trotline.workers.lookup import find_program

_COMMANDS = (
    "google-chrome-stable",
    "google-chrome",
    "chromium",
    "chromium-browser",
    "microsoft-edge-stable",
    "microsoft-edge",
)
_ON_LINUX = (
    "/opt/google/chrome/chrome",
    "/usr/bin/chromium",
    "/usr/bin/chromium-browser",
    "/opt/microsoft/msedge/msedge",
    "/snap/bin/chromium",
)
_ON_MACOS = ("Google Chrome", "Chromium", "Microsoft Edge")
_ON_WINDOWS = (
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
)


def find_browser(setting: str, platform: str = sys.platform) -> str:
    """The program's path. This reads the disk, so call it in a thread."""
    if setting.lower() == "none":
        raise NeedsBrowser(
            "this page needs a browser, and the browser is turned off",
            "Unset TROTLINE_BROWSER_PATH, or set it to the path of Chromium, Chrome or Edge",
        )
    # A batch file would take the `<` and `>` in the browser's arguments for redirections.
    commands = [f"{name}.exe" for name in _COMMANDS] if platform == "win32" else _COMMANDS
    candidates = [os.path.expanduser(setting)] if setting else [*commands, *usual_places(platform)]
    path = os.environ.get("PATH", "")
    if found := next(filter(None, (find_program(name, path, platform) for name in candidates)), None):
        return found
    if setting:
        raise NeedsBrowser(
            f"this page needs a browser, and TROTLINE_BROWSER_PATH ({setting}) is not a program",
            "Set it to the path of Chromium, Chrome or Edge",
        )
    raise NeedsBrowser(
        "this page needs a browser, and none was found",
        "Install Chromium, Chrome or Edge, or set TROTLINE_BROWSER_PATH to its path",
    )


def has_browser(setting: str) -> bool:
    try:
        find_browser(setting)
    except NeedsBrowser:
        return False
    return True


def usual_places(platform: str) -> list[str]:
    """Desktop applications start their servers with a short PATH."""
    if platform == "darwin":
        folders = ("/Applications", os.path.expanduser("~/Applications"))
        return [f"{folder}/{name}.app/Contents/MacOS/{name}" for name in _ON_MACOS for folder in folders]
    if platform == "win32":
        roots = (
            os.environ.get("PROGRAMFILES", r"C:\Program Files"),
            os.environ.get("PROGRAMFILES(X86)", r"C:\Program Files (x86)"),
            os.environ.get("LOCALAPPDATA"),
        )
        return [f"{root}\\{program}" for program in _ON_WINDOWS for root in roots if root]
    return list(_ON_LINUX)
