"""The real application in the test's own process, where it can be looked into."""

import os
import re
from contextlib import asynccontextmanager
from types import SimpleNamespace

from trotline.app import open_app
from trotline.settings.sources import load_settings
from trotline.tools.sites import LaterSites


@asynccontextmanager
async def app(env=None, **settings):
    """`async with app(allow_private=True) as services`. A `RouteManager` is `services.route_manager`."""
    environment = os.environ | (env or {})
    async with open_app(load_settings(settings, environment), environment) as opened:
        opened.add(await opened[LaterSites].get())
        by_name = {
            re.sub(r"\B(?=[A-Z])", "_", kind.__name__).lower(): each for kind, each in opened.by_type.items()
        }
        gateway = by_name["gateways"].local
        yield SimpleNamespace(app=opened, settings=opened.settings, gateway=gateway, **by_name)
