"""The processes that a server has started, by role, and those that have outlived their parents."""

import os
from collections import Counter
from contextlib import suppress

import psutil

CRASH_HANDLER = "browser's crash handler"
_SHELL = "browser's shell"
_ROLES = {
    " pydantic_monty": "interpreter's worker",
    "trotline.workers.child": "worker",
    f"{os.sep}monty": "interpreter",
    "recorder.py": "recorder",
    "plain_child.py": "legacy",
    "tests.conformance_server": "modern",
    "reaper.py": "reaper",
    "--type=renderer": "renderer",
    "--type=": "browser's helper",
    "/bin/sh -c": _SHELL,
    "--remote-debugging-pipe": "browser",
}
"""The first that a command line holds."""


class Family:
    def __init__(self, pid: int) -> None:
        self._head = psutil.Process(pid)
        self._orphans: dict[psutil.Process, str] = {}
        self._members: dict[psutil.Process, str] = {}

    def members(self) -> dict[psutil.Process, str]:
        """With their roles."""
        roles, folders = {}, []
        for process in self._head.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                roles[process] = _role(process)
                folders += process.cmdline()[3:4] if roles[process] == _SHELL else []
        # Chromium's crash handlers leave its tree as they start, so they are known by its folder.
        for process in psutil.process_iter(["cmdline"]) if folders else ():
            words = process.info["cmdline"] or ()
            if any(word.startswith(f"--database={folder}") for word in words for folder in folders):
                roles[process] = CRASH_HANDLER
        earlier = self._orphans | self._members
        self._orphans = {
            each: role for each, role in earlier.items() if each not in roles and _is_alive(each)
        }
        self._members = roles
        return roles

    def census(self) -> Counter[str]:
        """Members and orphans, by role."""
        members = Counter(self.members().values())
        return members + Counter(f"orphaned {role}" for role in self._orphans.values())


def _role(process: psutil.Process) -> str:
    if process.status() == psutil.STATUS_ZOMBIE:
        return "zombie"
    command = " ".join(process.cmdline())
    return next((role for sign, role in _ROLES.items() if sign in command), "other")


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
