"""`trotline call`"""

import sys
from argparse import Namespace

import trio

from trotline.app import App
from trotline.cli.caller import command_line
from trotline.cli.output import print_json, print_note, print_text
from trotline.cli.tool_help import tool_help
from trotline.gateway.overview import missing_note
from trotline.gateway.owners import Gateways
from trotline.tools.catalogue import Catalogue
from trotline_protocol.jsonrpc import Json, RpcError
from trotline_protocol.methods import Invocation
from trotline_protocol.service import unknown


async def run(app: App, options: Namespace) -> int:
    if options.tool_help:
        definition = await _definition(app, options.tool)
        print_json(definition) if options.json else print_text(tool_help(definition))
        return 0
    arguments = options.arguments
    if arguments == "-":
        piped = await trio.to_thread.run_sync(sys.stdin.buffer.read, abandon_on_cancel=True)
        arguments = piped.decode("utf-8-sig", "replace")
    result = await app[Catalogue].call(
        command_line(), options.tool, Invocation(options.tool, arguments).decoded_arguments()
    )
    failed = bool(result.get("isError"))
    if options.json:
        print_json(result)
    else:
        for block in result.get("content", ()):
            (print_note if failed else print_text)(
                block.get("text") or f"[{block['type']}: use --json to get it]"
            )
    return int(failed)


async def _definition(app: App, name: str) -> Json:
    own, gateway = app[Catalogue].tools, app[Gateways].local
    if name in own:
        return own[name].definition
    if offer := await gateway.find("tools", name):
        await offer.child.refresh()  # The cached definition may be a week old.
        if offer := await gateway.find("tools", name):
            return offer.listed
    error = unknown("tool", name, [*own, *(each.name for each in gateway.offers("tools"))])
    raise RpcError(error.code, f"{error.message} {missing_note(gateway)}".rstrip())
