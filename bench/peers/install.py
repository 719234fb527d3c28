"""Installs a peer, or Trotline, into a folder of its own. This is the only step that needs the network."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.isolation import ROOT

PEERS = Path(__file__).parents[1] / ".peers"

_PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"


def python_peer(requirement: str, *pins: str) -> str:
    """The Python of an environment that has the package. It is kept for later runs."""
    folder = PEERS / requirement
    if not (folder / "installed").exists():
        install_package(requirement, folder, *pins, compiled=True)
        (folder / "installed").touch()
    return str(folder / _PYTHON)


def install_package(requirement: str, folder: Path, *pins: str, compiled: bool) -> str:
    """The Python of a new environment that has the package."""
    python = str(folder / _PYTHON)
    _uv("venv", "--clear", "--python", sys.executable, str(folder))
    _uv("pip", "install", "--python", python, requirement, *pins, UV_COMPILE_BYTECODE=str(compiled).lower())
    return python


def install_trotline(folder: Path) -> str:
    """The command of the checkout's last commit, installed from its git URL as the README says."""
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    url = f"git+{ROOT.as_uri()}"
    _uv("tool", "install", "--python", sys.executable, url, UV_COMPILE_BYTECODE="false", **places)
    return str(folder / "bin" / "trotline")


def _uv(*arguments: str, **variables: str) -> None:
    subprocess.run(["uv", "--quiet", *arguments], check=True, env=os.environ | variables)
