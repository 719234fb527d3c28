"""Trotline, run as a script, with longer waits for its cache. Those have no settings."""

import sys
from unittest.mock import patch

from trotline.__main__ import main


def run(seconds: float) -> None:
    with (
        patch("trotline.app._CACHE_SECONDS", seconds),
        patch("trotline.cache.redis._TIMEOUT", seconds / 10),  # a dropped pool lingers for as long
    ):
        main()


if __name__ == "__main__":
    run(float(sys.argv.pop(1)))
