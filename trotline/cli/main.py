"""Parses the command line and runs one command."""

import os
import sys
import time
from importlib import import_module

import trio

from trotline.app import open_app
from trotline.cli.logs import log_to_stderr
from trotline.cli.parser import parse_command_line
from trotline.failures import Failure
from trotline.gateway.entry import ServerFile
from trotline.settings.model import Settings, SettingsError
from trotline.settings.sources import FIELDS, load_settings
from trotline.workers.lookup import safe_search
from trotline_protocol.jsonrpc import RpcError

FAILED, MISUSED, INTERRUPTED = 1, 2, 130
_USE_SERVERS, _NAME_A_SERVER = ("tools", "call", "run", "doctor"), ("login", "logout", "trust")


def main() -> None:
    options = parse_command_line(sys.argv[1:])
    os.environ.update(safe_search(os.environ))  # Libraries such as `webbrowser` start programs by name too.
    command = import_module(f"trotline.cli.commands.{options.command}")

    async def run(settings: Settings) -> int | None:
        servers = ServerFile() if options.command == "servers" else None
        if options.command in _USE_SERVERS + _NAME_A_SERVER and not settings.servers:
            from trotline.cli.adopted import servers_for_commands

            servers = servers_for_commands(settings, os.environ, by_file=options.command in _NAME_A_SERVER)
        async with open_app(settings, os.environ, servers, long_lived=options.command == "serve") as app:
            status: int | None = await command.run(app, options)
            return status

    if options.command == "serve":  # It reloads a file that is saved while it starts.
        options.started_at = time.time()
    try:
        flags = {name: value for name, value in vars(options).items() if name in FIELDS}
        settings = load_settings(flags, os.environ, getattr(options, "config", None))
        as_json = settings.log_format == "json" or (settings.log_format == "auto" and bool(settings.http))
        with log_to_stderr(settings.log_level, as_json=as_json):
            # Ctrl-C goes to the main task, not to whichever actor happens to be running.
            status = trio.run(run, settings, restrict_keyboard_interrupt_to_checkpoints=True)
    except SettingsError as error:
        print(f"trotline: {error}", file=sys.stderr)
        status = MISUSED
    except (Failure, RpcError) as error:
        print(error, file=sys.stderr)
        status = FAILED
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:  # as in `trotline read URL | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        status = 0
    sys.exit(status)
