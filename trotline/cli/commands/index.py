"""`trotline index`"""

from argparse import Namespace

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as ProgressBar

from trotline.app import App
from trotline.cli.output import print_json, print_note, print_text
from trotline.failures import InvalidArgument
from trotline.sites.sites import Sites
from trotline.tools.sites import LaterSites
from trotline_actors.progress import Progress, progress_sink
from trotline_protocol.jsonrpc import Json


async def run(app: App, options: Namespace) -> None:
    sites = await app[LaterSites].get()
    if options.list:
        listed = await sites.listed(options.owner, trusted=True)
        if options.json:
            print_json({"sites": listed})
        else:
            print_text("\n".join(map(_line, listed)) or "No site is indexed.")
    elif not options.url:
        raise InvalidArgument("no URL was given", "Give the address of a site or a folder, or --list")
    elif options.remove:
        site = await sites.remove(options.owner, options.url)
        print_json({"removed": site}) if options.json else print_text(f"Removed the index of {site}")
    elif options.max_pages < 1:
        raise InvalidArgument("--max-pages is not valid", "Give 1 or more")
    elif options.json:
        print_json(await _update(sites, options))
    else:
        print_text(_line(result := await _update(sites, options)))
        for note in result.get("notes", ()):
            print_note(note)


async def _update(sites: Sites, options: Namespace) -> Json:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with ProgressBar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, tenths = bar.add_task("Finding the site", total=None), -1

        def show(progress: Progress) -> None:
            nonlocal tenths
            bar.update(task, description=progress.message, completed=progress.done, total=progress.total)
            reached = int(10 * (progress.done or 0) / (progress.total or 1))
            if not (console.is_terminal or options.json or reached == tenths):
                tenths = reached
                print_note(progress.message)

        progress_sink.set(show)
        return await sites.update(options.owner, options.url, options.max_pages)


def _line(site: Json) -> str:
    state = "complete" if site["complete"] else "incomplete"
    return f"{site['site']}: {site['pages_indexed']} of {site['pages_known']} known pages, {state}"
