"""`trotline servers`. The app opens with no servers, so that a broken file cannot hide those that run."""

from argparse import Namespace

from trotline.app import App
from trotline.cli.servers import editing, showing


async def run(app: App, options: Namespace) -> int:
    match options.action:
        case "add":
            return await editing.add(app, options)
        case "remove":
            return await editing.remove(app, options)
        case "restart":
            return await showing.restart(app, options.name, as_json=options.json)
        case "logs":
            return await showing.show_logs(app, options.name, as_json=options.json)
    return await showing.list_servers(app, as_json=options.json)
