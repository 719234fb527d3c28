"""`trotline tools`"""

from argparse import Namespace

from trotline.app import App
from trotline.cache.cache import Cache
from trotline.cli.output import print_json, print_note, print_text
from trotline.gateway.discovery import find_tools
from trotline.gateway.overview import missing_note, shown
from trotline.gateway.owners import Gateways
from trotline.ranking.ranker import Ranker
from trotline.tools.catalogue import Catalogue

_SUMMARY_LENGTH = 100


async def run(app: App, options: Namespace) -> None:
    tools, note = (await app[Catalogue].survey())["tools"], ""
    if query := " ".join(options.query).strip():
        limit = max(1, options.limit)
        tools, note = await find_tools(app[Ranker], app[Cache], query, tools, limit, patient=True)
    if options.json:
        print_json(shown({"tools": tools})["tools"])
    else:
        width = max((len(tool["name"]) for tool in tools), default=0)
        for tool in tools:
            summary = " ".join(tool.get("description", "").split()).partition(". ")[0]
            print_text(f"{tool['name']:{width}}  {summary[:_SUMMARY_LENGTH]}".rstrip())
    for line in filter(None, ("" if tools else "No tool matches.", missing_note(app[Gateways].local), note)):
        print_note(line)
