"""`trotline servers add` and `remove`, and the default server file in other commands."""

import json
import os
import shutil
import sys

import jsonc
import pytest

from tests.cli.client_files import Client
from tests.support.client import run_cli
from tests.support.gateway import plain, servers
from tests.support.network import serve_http
from trotline.cli.adopted import servers_for_commands
from trotline.cli.parser import parse_command_line
from trotline.cli.servers.file import FileInForce, NewServer
from trotline.failures import InvalidArgument
from trotline.gateway.gateway import read_servers
from trotline.settings.model import Settings, SettingsError

pytestmark = pytest.mark.usefixtures("user_home")
CHILD = [plain()["command"], *plain()["args"]]
NEW = NewServer("new", ["prog", "a b"], "", {"LEVEL": "007"}, ["VAULT"], {}, "")
VARIABLES = {"VAULT": "swordfish"}


def in_force(path):
    return FileInForce(Settings(home=os.environ["TROTLINE_HOME"], servers=str(path)), VARIABLES)


def surroundings():
    return json.loads(run_cli("call", "notes__surroundings", env={"TROTLINE_CONFIRM": "none"}).stdout)


def saved(home):
    return json.loads((home / "servers.json").read_text(encoding="utf-8"))["mcpServers"]


def test_an_added_server_is_tried_kept_as_typed_and_used_with_no_flag(home):
    words = [*CHILD, "--json", "--", "a b", "$X", "", "-h", "é'\""]
    added = run_cli("servers", "add", "notes", "--env", "MARK=a=b", "--", *words)
    assert added.returncode == 0 and "tools: echo" in added.stdout
    assert saved(home) == {"notes": {"command": words[0], "args": words[1:], "env": {"MARK": "a=b"}}}
    assert os.name == "nt" or (home / "servers.json").stat().st_mode & 0o777 == 0o600
    assert surroundings()["env"]["MARK"] == "a=b"


@pytest.mark.parametrize("words", [["child.py"], ["-c", "import child"]], ids=["named", "found by trying"])
def test_a_server_that_needs_its_folder_works_from_another(tmp_path, words):
    (project := tmp_path / "my project").mkdir()
    shutil.copy(CHILD[-1], project / "child.py")
    assert run_cli("servers", "add", "notes", "--", sys.executable, *words, cwd=project).returncode == 0
    assert os.path.samefile(surroundings()["cwd"], project)


def test_a_server_that_fails_is_added_and_its_error_is_shown_without_its_key(home):
    script = "import os, sys; sys.exit('no luck with ' + os.environ['API_KEY'])"
    added = run_cli("servers", "add", "bad", "-e", "API_KEY=s3cret-value", "--", sys.executable, "-c", script)
    assert added.returncode == 1 and "no luck with [key]" in added.stderr
    assert "s3cret-value" not in added.stdout + added.stderr
    assert "cwd" not in saved(home)["bad"]


def test_a_remote_server_gets_its_header_and_the_file_keeps_only_the_reference(home):
    with serve_http(env={"TROTLINE_TOKEN": "s3cret-value"}) as remote:
        words = ["far", "--header", "Authorization: Bearer ${FAR}", f"{remote.url}/mcp", "--json"]
        added = run_cli("servers", "add", *words, env={"FAR": "s3cret-value"})
    assert "read_url" in json.loads(added.stdout)["tools"] and "fills in FAR" in added.stderr
    assert saved(home)["far"]["headers"] == {"Authorization": "Bearer ${FAR}"}


@pytest.mark.parametrize(
    "words",
    [
        ["it"],
        ["it", "npx"],
        ["it", "--"],
        ["a__b", "--", "prog"],
        ["it", "-H", "A: b", "--", "prog"],
        ["it", "-H", "s3cret", "http://127.0.0.1:1"],
        ["it", "-e", "NOT_SET_ANYWHERE", "--", "prog"],
        ["it", "--", "trotline", "serve"],
    ],
)
def test_a_bad_request_adds_nothing(home, words):
    refused = run_cli("servers", "add", "--no-start", *words)
    assert refused.stderr.startswith("invalid_argument: ") and "s3cret" not in refused.stderr
    assert not (home / "servers.json").exists()


@pytest.mark.parametrize("name", ["cursor", "vscode", "zed", "codex", "continue", "opencode"])
def test_an_edit_keeps_the_rest_of_any_clients_file(tmp_path, name):
    client = Client(name, tmp_path)
    client.path.chmod(0o640)
    in_force(client.path).add(NEW)
    (new,) = [each for each in read_servers(str(client.path), VARIABLES).entries if each.name == "new"]
    assert (new.command, new.env) == (("prog", "a b"), {"LEVEL": "007", "VAULT": "swordfish"})
    assert in_force(client.path).remove("new")
    assert client.text.rstrip() == client.original.rstrip()
    assert in_force(client.path).remove("notes")
    assert "notes" not in client.servers() and "wiki" in client.servers() and "My notes" in client.text
    assert os.name == "nt" or client.path.stat().st_mode & 0o777 == 0o640


def test_the_comments_of_a_removed_entry_stay_in_its_place(tmp_path):
    lines = ['{"mcpServers": {', '  "a": {"command": "a"},', "  // At work", '  "b": {"command": "b"}', "}}"]
    (path := tmp_path / "mine.json").write_text("\n".join(lines))
    in_force(path).remove("b")
    assert path.read_text().split("\n") == [lines[0], lines[1][:-1], lines[2], lines[4]]
    assert [*jsonc.loads(path.read_text())["mcpServers"]] == ["a"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {"new": {"command": "x", "disabled": true}}}', "already has"),
        ('{"mcpServers": {"old": ', "not valid JSON"),
        ('{"old": {"command": "x"}}', "would change its other servers"),
        ('{"theme": "dark"}', "no mcpServers"),
    ],
)
def test_a_file_that_cannot_take_the_server_is_left_alone(tmp_path, text, cause):
    (path := tmp_path / "mine.json").write_text(text)
    with pytest.raises((SettingsError, InvalidArgument), match=cause):
        in_force(path).add(NEW)
    assert path.read_text() == text


def test_a_program_with_a_space_in_its_name_stays_one_word(tmp_path):
    entry = in_force(tmp_path / "mine.json").entry_for(NEW._replace(words=["my prog", "x"]))
    assert entry.command == ("my prog", "x")


def test_add_says_which_clients_get_the_server_and_adoption_says_what_it_leaves(tmp_path, capsys):
    cursor, kept = Client("cursor", tmp_path), {"TROTLINE_HOME": str(tmp_path / "kept"), **VARIABLES}
    cursor.run("--adopt")
    Client("codex", tmp_path).run("--write")
    said = run_cli("servers", "add", "tides", "--no-start", "--", "prog", env=kept).stderr
    assert "codex gets tides" in said
    assert "cursor will not get tides" in said and f'--servers "{cursor.adopted}"' in said
    there = ["--servers", str(cursor.adopted)]
    said = run_cli("servers", "add", "moon", "--no-start", *there, "--", "prog", env=kept).stderr
    assert "cursor gets moon." in said and "codex will not get moon" in said
    assert str(cursor.adopted) in run_cli("servers", "remove", "moon", env=kept).stderr
    capsys.readouterr()
    Client("gemini-cli", tmp_path).run("--adopt")
    assert f"gets none from {tmp_path / 'kept/servers.json'}" in capsys.readouterr().err


def test_commands_use_the_default_file_beside_the_adopted_ones_and_never_guess_between_them(tmp_path):
    cursor = Client("cursor", tmp_path)
    cursor.run("--adopt")
    servers(tmp_path / "kept", tides=plain(), notes=plain("other"))
    seen = servers_for_commands(Settings(home=str(tmp_path / "kept")), VARIABLES, by_file=True)
    assert {each.name for each in seen.entries} == {"tides", "wiki"}
    assert "(the default)" in seen.problems["notes"]
    if os.name != "nt":
        (tmp_path / "kept/servers.json").unlink()
        (tmp_path / "kept/servers.json").symlink_to(cursor.adopted)
        assert not servers_for_commands(
            Settings(home=str(tmp_path / "kept")), VARIABLES, by_file=True
        ).problems


def test_other_commands_keep_their_double_dash():
    assert parse_command_line(["search", "servers", "add", "--", "-x"]).query == ["servers", "add", "-x"]
