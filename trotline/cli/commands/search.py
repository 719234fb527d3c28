"""`trotline search`"""

from argparse import Namespace

from trotline.app import App
from trotline.cli.caller import command_line
from trotline.cli.output import inert, print_json, print_note, print_text
from trotline.search.serp import Serp
from trotline.tools.catalogue import Catalogue
from trotline.tools.searching import search


async def run(app: App, options: Namespace) -> None:
    given = {name: value for name, value in vars(options).items() if name in search.signature.properties}
    result = await app[Catalogue].call(command_line(), "search", given | {"q": " ".join(options.query)})
    if options.json:
        print_json(result["structuredContent"])
    else:
        _show(result["structuredContent"])


def _show(serp: Serp) -> None:
    from rich.console import Console
    from rich.text import Text

    console, metadata = Console(soft_wrap=True), serp.search_metadata

    def show(text: str, style: str = "") -> None:
        console.print(Text(inert(text), style)) if console.is_terminal else print_text(text)

    for hit in serp.organic_results:
        show(f"{hit.position}. {hit.title}", "bold")
        show(f"   {hit.link}", "cyan")
        facts = (
            hit.source,
            hit.channel,
            hit.date,
            hit.duration,
            hit.price,
            hit.merchant,
            f"rated {hit.rating:g}" if hit.rating else "",
            hit.address,
            hit.phone,
            hit.image,
            hit.snippet,
        )
        show(f"   {' · '.join(filter(None, facts))}\n")
    for skipped in metadata.skipped_engines:
        print_note(f"Skipped {skipped.route}: {skipped.reason}")
    for note in metadata.notes:
        print_note(note)
    print_note(
        f"{len(serp.organic_results)} results from {metadata.engine}{', cached' if metadata.cached else ''}"
    )
