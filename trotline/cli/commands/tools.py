"""`trotline tools`"""

from argparse import Namespace
from functools import partial

from trotline.app import App
from trotline.cache.cache import Cache
from trotline.cli.output import print_json, print_note, print_text
from trotline.dispatch.call import Caller
from trotline.gateway.discovery import find_tools
from trotline.gateway.overview import missing_note, shown, stale_note
from trotline.gateway.owners import Gateways
from trotline.ranking.ranker import Ranker
from trotline.tools.catalogue import Catalogue
from trotline.tools.discovering import find_afresh

_SUMMARY_LENGTH = 100
_UNSURE = "The right tool may be another. With no words, `trotline tools` lists them all."


async def run(app: App, options: Namespace) -> None:
    catalogue, note = app[Catalogue], ""
    if query := " ".join(options.query).strip():
        limit = max(1, options.limit)
        find = partial(find_tools, app[Ranker], app[Cache], query, limit=limit, patient=True)
        _, found = await find_afresh(catalogue, Caller(), find)
        tools, note = found.best, f"{_UNSURE * (not found.is_sure)} {found.note}".strip()
    else:
        tools = (await catalogue.survey())["tools"]
    if options.json:
        print_json(shown({"tools": tools})["tools"])
    else:
        width = max((len(tool["name"]) for tool in tools), default=0)
        for tool in tools:
            summary = " ".join(tool.get("description", "").split()).partition(". ")[0]
            print_text(f"{tool['name']:{width}}  {summary[:_SUMMARY_LENGTH]}".rstrip())
    gateway = app[Gateways].local
    stale = stale_note(gateway.known, step="`trotline doctor servers` checks them.")
    for line in filter(None, ("" if tools else "No tool matches.", missing_note(gateway), stale, note)):
        print_note(line)
