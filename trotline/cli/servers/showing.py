"""`trotline servers`, and its `logs` and `restart`. What is not live always says so."""

import os
import textwrap
import time
from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec
import trio

from trotline.app import App
from trotline.cli.adopted import servers_for_commands
from trotline.cli.output import print_json, print_note, print_text
from trotline.cli.servers.running import Trotline, ask_all, find_trotlines
from trotline.data.wording import counted
from trotline.failures import NotFound
from trotline.gateway.entry import ServerFile
from trotline.gateway.gateway import Gateway, read_servers
from trotline.gateway.owners import Gateways, identified
from trotline.serving.reporter import instance_of
from trotline.serving.status import Instance
from trotline.settings.model import SettingsError
from trotline_protocol.jsonrpc import Json

_RESTART_SECONDS = 20
_NONE_RUNNING = "No Trotline that has servers is running."


async def list_servers(app: App, *, as_json: bool) -> int:
    trotlines = await ask_all(await find_trotlines(app.settings))
    running, fault = [each for each in trotlines if each.is_running], ""
    try:
        others = await _not_running(app, trotlines)
    except SettingsError as error:  # Those that run still have their last good servers.
        others, fault = [], str(error)
    if as_json:
        stopped = [
            _as_json(each)
            | {"state": "not running" if each.state == "idle" else each.state, "server_file": file or None}
            for file, each in others
        ]
        print_json({"running": [*map(_process_json, running)], "not_running": stopped})
    else:
        parts = ["\n".join(_describe(each, each.status.servers)) for each in running] or [_NONE_RUNNING]
        if others:
            heading = "Not in a running Trotline" if running else "Your servers"
            rows = _rows([each for _, each in others], idle="not running")
            parts.append("\n".join([f"{heading}, with the tools that were cached earlier:", *rows]))
        elif not (running or fault):
            parts.append("You have no servers. Add one with `trotline servers add`.")
        print_text("\n\n".join(parts))
    if fault:
        raise SettingsError(fault)
    return 0


async def show_logs(app: App, name: str, *, as_json: bool) -> int:
    having = await _having(app, name)
    # The Trotlines that have ended are in order, the latest first.
    ended = [each for each in having if not each.is_running and _has_logs(each, name)]
    shown = await ask_all([each for each in having if each.is_running])
    if not any(_has_logs(each, name) for each in shown):
        shown += ended[:1]
    if as_json:
        print_json([_process_json(each, name, with_stderr=True) for each in shown])
        return 0
    if not any(each.is_running for each in shown):
        step = "" if shown else f" `trotline doctor {name}` starts it, and shows its stderr if it fails."
        print_note(f"No running Trotline has {name}.{step}")
    for trotline in shown:
        for instance in trotline.instances(name):
            whose = f"{_title(instance)} in {trotline.label}{_caveat(trotline)}"
            for output in instance.stderr:
                print_text(f"== {whose}, started {_when(output.started_at)} ==\n{output.text}")
            if not instance.stderr:
                print_note(f"Nothing on stderr from {whose}.")
            if instance.error:
                print_note(_error(instance).partition(". Its stderr ends:")[0])
    return 0


async def restart(app: App, name: str, *, as_json: bool) -> int:
    def has_settled(trotline: Trotline) -> bool:
        return all(each.state != "starting" for each in trotline.instances(name))

    having = [each for each in await _having(app, name) if each.is_running]
    if not having:
        raise NotFound(f"no running Trotline has {name}", "It starts afresh when it is next needed")
    answers = await ask_all(having, name, until=has_settled, patience=_RESTART_SECONDS)
    states = {instance.state for each in answers for instance in each.instances(name)}
    if as_json:
        print_json([_process_json(each, name) for each in answers])
    else:
        print_text("\n\n".join("\n".join(_describe(each, each.instances(name))) for each in answers))
    if silent := [each.label for each in answers if not each.has_answered]:
        print_note(f"{name} may not have restarted in {' and '.join(silent)}.")
    elif "idle" in states and "failed" not in states:
        print_note("An idle server starts when it is next needed.")
    return int(bool(silent or states & {"failed", "unusable"}))


def use_servers(app: App, file: ServerFile) -> Gateway:
    gateways = app[Gateways]
    gateways.adopt(gateways.stage(identified(file)))
    return gateways.local


async def _configured(app: App) -> Gateway:
    def read() -> ServerFile:
        if app.settings.servers:
            return read_servers(app.settings.servers, os.environ, may_be_empty=True)
        return servers_for_commands(app.settings, os.environ, by_file=False)

    return use_servers(app, await trio.to_thread.run_sync(read))


async def _having(app: App, name: str) -> list[Trotline]:
    """This raises if nobody knows the name."""
    trotlines = await find_trotlines(app.settings)
    if not (having := [each for each in trotlines if each.instances(name)]):
        (await _configured(app)).named(name)
    return having


async def _not_running(app: App, trotlines: list[Trotline]) -> list[tuple[str, Instance]]:
    """This gives each server's file too. Its error is from the last Trotline that had it."""
    gateway, found = await _configured(app), []
    await gateway.load(gateway.servers, may_start=False)
    for child in gateway.servers:
        having = [each for each in trotlines if each.reads(child.entry.file) and each.instances(child.name)]
        if not any(each.is_running for each in having):
            instance = instance_of(child, "idle")
            if having and (last := having[0].instances(child.name)[0]).failed_at:
                instance = msgspec.structs.replace(instance, error=last.error, failed_at=last.failed_at)
            found.append((child.entry.file, instance))
    # An entry may lack a variable in this shell, and have it in its client.
    elsewhere = {instance.name for each in trotlines if each.is_running for instance in each.status.servers}
    return found + [
        ("", Instance(name=name, state="unusable", error=why))
        for name, why in gateway.problems.items()
        if name not in elsewhere
    ]


def _has_logs(trotline: Trotline, name: str) -> bool:
    return any(each.stderr or each.error for each in trotline.instances(name))


def _describe(trotline: Trotline, instances: list[Instance]) -> Iterator[str]:
    yield f"{trotline.label}{_caveat(trotline)}, with {trotline.status.server_file}:"
    yield from _rows(instances) if instances else ["  It has no servers."]
    yield from (f"  After the last edit, {problem}" for problem in trotline.status.edit_problems)


def _caveat(trotline: Trotline) -> str:
    if trotline.has_answered:
        return ""
    what = "does not answer" if trotline.is_running else "has ended"
    return f" (it {what}; this is from {_when(trotline.status.written_at)})"


def _rows(instances: list[Instance], idle: str = "idle") -> Iterator[str]:
    width = max(len(_title(each)) for each in instances)
    for each in instances:
        tools = "tools not known" if each.tools is None else counted(len(each.tools), "tool")
        tools += f", {each.withheld} withheld until trusted" * bool(each.withheld)
        yield f"  {_title(each):{width}}  {idle if each.state == 'idle' else each.state:8}  {tools}"
        if each.error:
            yield textwrap.indent(_error(each), "    ")


def _title(instance: Instance) -> str:
    return f"{instance.name} for {instance.owner}" if instance.owner else instance.name


def _error(instance: Instance) -> str:
    lead = f"Last error, {_when(instance.failed_at)}" if instance.failed_at else "Error"
    return f"{lead}: {instance.error}"


def _when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")


def _process_json(trotline: Trotline, name: str = "", *, with_stderr: bool = False) -> Json:
    status = trotline.status
    return {
        "pid": status.pid,
        "http": status.http or None,
        "server_file": status.server_file,
        "running": trotline.is_running,
        "live": trotline.has_answered,
        "as_of": _iso(status.written_at),
        "edit_problems": status.edit_problems,
        "servers": [
            _as_json(each, with_stderr) for each in (trotline.instances(name) if name else status.servers)
        ],
    }


def _as_json(instance: Instance, with_stderr: bool = False) -> Json:
    outputs = [{"started_at": _iso(each.started_at), "text": each.text} for each in instance.stderr]
    return {
        "name": instance.name,
        "owner": instance.owner or None,
        "state": instance.state,
        "tools": instance.tools,
        "withheld": instance.withheld,
        "last_error": instance.error or None,
        "failed_at": _iso(instance.failed_at) if instance.failed_at else None,
    } | ({"stderr": outputs} if with_stderr else {})
