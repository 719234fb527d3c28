"""Adopted servers after the adoption: in commands, in Claude Code's two files, and in projects that move."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.cli.client_files import Client
from tests.support.client import open_stdio_client, run_cli
from tests.support.gateway import plain
from trotline.cli.adopted import servers_for_commands
from trotline.cli.clients import disk
from trotline.cli.clients.places import application_folder, section_of
from trotline.gateway.gateway import read_servers
from trotline.settings.model import Settings, SettingsError

pytestmark = pytest.mark.usefixtures("user_home")


def marked(mark):
    return plain() | {"env": {"MARK": mark}}


def with_servers(name, folder, home=None, /, **servers):
    client = Client(name, folder, json.dumps({section_of(name): servers}))
    client.folder = home or folder
    return client


@pytest.fixture
def command(tmp_path):
    env = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path), "TROTLINE_HOME": str(tmp_path / "kept")}
    return lambda *words: run_cli(*words, env=env | {"TROTLINE_CONFIRM": "none"})


def seen(tmp_path, by_file=False):
    return servers_for_commands(Settings(home=str(tmp_path / "kept")), {}, by_file=by_file)


def test_commands_see_the_servers_of_every_client(command, tmp_path):
    with_servers("cursor", tmp_path, notes=marked("alpha")).run("--adopt")
    with_servers("gemini-cli", tmp_path, wiki=marked("beta")).run("--adopt")
    listed = command("tools").stdout
    assert "notes__surroundings" in listed
    assert "wiki__surroundings" in listed
    assert "beta" in command("call", "wiki__surroundings").stdout
    findings = json.loads(command("doctor", "servers", "--json").stdout)
    assert {each["name"]: each["ok"] for each in findings} == {"server notes": True, "server wiki": True}


async def test_the_server_does_not_take_them_up_unasked(tmp_path):
    with_servers("cursor", tmp_path, notes=marked("alpha")).run("--adopt")
    words = [sys.executable, "-m", "trotline", "serve", "--tools", "all"]
    async with open_stdio_client(words, env={"TROTLINE_HOME": str(tmp_path / "kept")}) as server:
        assert "notes__" not in json.dumps(await server.request("tools/list"))


def test_a_name_that_two_clients_use_calls_neither_server_nor_ours(command, tmp_path):
    with_servers("cursor", tmp_path, memory=marked("alpha")).run("--adopt")
    with_servers("gemini-cli", tmp_path, memory=marked("beta")).run("--adopt")
    for tool in ("memory__surroundings", "memory__task_list"):
        refused = command("call", tool)
        assert (refused.returncode, refused.stdout, refused.stderr.count("--servers")) == (1, "", 2)
    (chosen,) = [word for word in refused.stderr.split('"') if word.endswith("-settings.json")]
    assert "beta" in command("call", "memory__surroundings", "--servers", chosen).stdout
    assert command("doctor", "servers").returncode == 0


def test_identical_entries_are_one_server_except_where_the_file_matters(tmp_path):
    for name in ("cursor", "windsurf"):
        with_servers(name, tmp_path, git={"command": "git"}, wiki={"url": "https://a.example"}).run("--adopt")
    assert ([each.name for each in seen(tmp_path).entries], list(seen(tmp_path).problems)) == (
        ["git"],
        ["wiki"],
    )
    assert seen(tmp_path, by_file=True).problems.keys() == {"git", "wiki"}


def test_a_command_sees_the_entry_that_the_clients_server_sees(tmp_path):
    client = with_servers("cursor", tmp_path, git={"command": "git", "env": {"REPO": "${env:REPO}"}})
    client.run("--adopt")
    client.edit("${env:REPO}", "notes")
    assert seen(tmp_path).entries == read_servers(client.launch({})[0][-1], {"REPO": "notes"}).entries
    client.path.write_text("{}")
    assert not seen(tmp_path).entries


def test_a_damaged_file_does_not_hand_its_names_to_another(tmp_path):
    client = with_servers("cursor", tmp_path, git={"command": "git"})
    client.run("--adopt")
    client.adopted.write_text("{")
    with pytest.raises(SettingsError, match="not valid JSON"):
        seen(tmp_path)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """This makes or enters a project, and gives its client."""

    def enter(folder, name="vscode", /, **servers):
        (root := tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(root)
        path = root / (".mcp.json" if name == "claude-code" else ".vscode/mcp.json")
        before = path.read_bytes() if path.exists() else None
        client = with_servers(name, root, tmp_path, **servers)
        if not servers:
            path.unlink() if before is None else path.write_bytes(before)
        return client

    return enter


def test_a_projects_servers_are_seen_only_in_it(project, tmp_path, monkeypatch):
    project("a", git={"command": "git-a"}, local={"command": "node", "args": ["main.js"]}).run("--adopt")
    project("b", git={"command": "git-b"}).run("--adopt")
    assert [each.command for each in seen(tmp_path).entries] == [("git-b",)]
    (tmp_path / "a/main.js").touch()
    monkeypatch.chdir(tmp_path / "a/.vscode")
    assert [each.command for each in seen(tmp_path).entries] == [("git-a",)]
    assert str(tmp_path / "a") in seen(tmp_path).problems["local"]


FILES = {"command": "files", "args": ["${workspaceFolder}"]}


def served(client):
    return {each.name: each.command for each in read_servers(client.launch({})[0][-1], {}).entries}


def make_old(tmp_path):
    for path in tmp_path.glob("kept/client-backups/*/last-write.json"):
        record = json.loads(path.read_text("utf-8"))
        del record["fitted"], record["folder"]
        path.write_text(json.dumps(record | {"version": 1}))


@pytest.mark.parametrize("history", ["", "old", "rewritten", "lost"])
@pytest.mark.parametrize("name", ["vscode", "claude-code"])
def test_a_moved_project_keeps_its_servers_and_gets_them_back(name, history, project, tmp_path, monkeypatch):
    first = project("a", name, files={"command": "files", "cwd": "${workspaceFolder}"})
    first.run("--adopt")
    adopted = first.adopted
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").rename(tmp_path / "b")
    moved = project("b", name)
    if history == "old":
        make_old(tmp_path)
    if history == "rewritten":
        moved.run("--write", "--tools", "all")
    assert [(each.cwd, each.file) for each in seen(tmp_path).entries] == [(str(tmp_path / "b"), str(adopted))]
    if history == "lost":
        adopted.unlink()
    moved.run("--undo")
    assert moved.text == first.original
    assert not adopted.exists()


def test_a_written_entry_is_undone_after_a_move(project, tmp_path, monkeypatch):
    project("a").run("--write")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").rename(tmp_path / "b")
    (moved := project("b")).run("--undo")
    assert not moved.path.exists()


def test_a_new_project_in_the_old_place_does_not_take_its_servers(project, tmp_path, monkeypatch):
    (first := project("a", files=FILES)).run("--adopt")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").rename(tmp_path / "b")
    (second := project("a", git={"command": "git"})).run("--undo")
    second.run("--adopt")
    assert served(second).keys() == {"git"}
    second.run("--undo")
    assert second.text == second.original
    (moved := project("b")).run("--undo")
    assert moved.text == first.original


@pytest.mark.parametrize("flags", [["--undo"], ["--write", "--undo"]])
def test_a_copy_works_on_its_own_folder_and_leaves_the_original_whole(flags, project, tmp_path):
    (first := project("a", files=FILES)).run("--adopt")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    copy = project("b")
    assert not seen(tmp_path).entries
    for flag in flags:
        assert served(copy) == {"files": ("files", str(tmp_path / "b"))}
        copy.run(flag)
    assert copy.text == first.original
    assert served(project("a")) == {"files": ("files", str(tmp_path / "a"))}


@pytest.fixture
def state(tmp_path):
    """This is Claude Code's own file."""
    path = tmp_path / ".claude.json"
    own = {"mail": {"type": "stdio", "command": "mail", "args": ["--tools"], "env": {"KEY": "swordfish"}}}
    projects = {str(tmp_path / "a"): {"mcpServers": {"draft": {"command": "draft"}}}, str(tmp_path / "b"): {}}
    tips = {"toolTips": ["mail_merge"]}
    path.write_text(json.dumps({"numStartups": 1, "mcpServers": own, "projects": projects} | tips, indent=2))
    return path


def test_claude_codes_own_servers_stay_private_and_in_every_project(state, project, tmp_path, capsys):
    before = json.loads(state.read_text())
    (client := project("a", "claude-code", git={"command": "git"})).run("--adopt")
    assert "draft stays in the client" in capsys.readouterr().err
    ((name, entry),) = json.loads(state.read_text())["mcpServers"].items()
    assert name not in client.servers()  # The project's entry would hide it.
    assert [each.name for each in read_servers(entry["args"][-1], {}).entries] == ["mail"]
    assert served(client).keys() == {"git"}
    assert "swordfish" not in client.text
    assert {each.name for each in seen(tmp_path).entries} == {"mail", "git"}
    state.write_text(json.dumps(json.loads(state.read_text()) | {"numStartups": 2}, sort_keys=True))
    client.run("--undo")
    assert json.loads(state.read_text()) == before | {"numStartups": 2}
    assert client.text == client.original


def test_a_project_with_no_servers_gets_no_second_trotline(state, project):
    (client := project("b", "claude-code")).run("--adopt")
    assert "trotline-user" in state.read_text()
    assert not client.path.exists()


def test_a_projects_options_do_not_reach_the_users_entry_when_that_is_mended(state, project):
    old = {"command": "trotline", "args": ["serve"], "env": {"TROTLINE_MAX_RESULT_TOKENS": "20000"}}
    state.write_text(json.dumps({"mcpServers": {"trotline": old}}))
    project("a", "claude-code").run("--write", "--allow-shell")
    mended = json.loads(state.read_text())["mcpServers"]["trotline"]
    assert (mended["args"], mended["env"]["TROTLINE_MAX_RESULT_TOKENS"]) == (["serve"], "9500")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".claude/settings.json", '{"permissions": {"deny": ["mcp__mail__send"]}}'),
        (".claude/settings.json", "{"),
        (".mcp.json", '{"mcpServers": {"mail": {"command": "test-mail"}}}'),
    ],
)
def test_another_project_can_keep_a_server_of_the_users_in_the_client(file, text, state, project, tmp_path):
    (tmp_path / "b/.claude").mkdir(parents=True)
    (tmp_path / "b" / file).write_text(text)
    before = state.read_text()
    project("a", "claude-code").run("--adopt")
    assert state.read_text() == before


def test_claude_codes_file_is_left_alone_while_it_holds_the_lock(state, project, monkeypatch):
    monkeypatch.setattr(disk, "_LOCK_SECONDS", 0)
    state.with_name(".claude.json.lock").mkdir()
    before = state.read_text()
    with pytest.raises(SettingsError, match="the client holds"):
        project("a", "claude-code").run("--adopt")
    assert state.read_text() == before


@pytest.mark.parametrize(
    ("name", "folder", "key", "value"),
    [
        ("vscode", "Code/User/globalStorage", "mcp.enablement", [["mcp.config.ws0.git", False]]),
        (
            "vscode",
            "Code/User/profiles/1/globalStorage",
            "chat/selectedTools",
            {"version": 2, "toolEntries": [["mcp_git_push", False], ["mcp_wiki_edit", True]]},
        ),
        ("cursor", "Cursor/User/workspaceStorage/1", "cursor/disabledMcpServers", ["user-git"]),
    ],
)
def test_what_is_turned_off_in_an_editors_windows_is_not_turned_on(name, folder, key, value, tmp_path):
    (storage := application_folder({}) / folder).mkdir(parents=True)
    with closing(sqlite3.connect(storage / "state.vscdb")) as database, database:
        database.execute("CREATE TABLE ItemTable (key TEXT, value BLOB)")
        database.execute("INSERT INTO ItemTable VALUES (?, ?)", (key, json.dumps(value)))
    client = with_servers(name, tmp_path, git={"command": "git"}, wiki={"command": "wiki"})
    client.run("--adopt")
    assert client.servers().keys() == {"trotline", "git"}
