"""`trotline call`"""

import sys
from argparse import Namespace

import trio

from trotline.app import App
from trotline.cli.caller import command_line
from trotline.cli.output import print_json, print_note, print_text
from trotline.cli.tool_help import tool_help
from trotline.tools.catalogue import Catalogue
from trotline_protocol.methods import Invocation


async def run(app: App, options: Namespace) -> int:
    if options.tool_help:
        definition = await app[Catalogue].definition(options.tool)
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
