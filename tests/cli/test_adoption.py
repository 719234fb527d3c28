"""`config --write`, `--adopt` and `--undo` on each client's own kind of file."""

import json
import re

import pytest

from tests.cli.client_files import YAML, Client
from tests.support.client import open_stdio_client
from trotline.cli.clients import disk
from trotline.cli.clients.places import section_of
from trotline.cli.parser import CLIENTS
from trotline.gateway.files.load import load_server_file
from trotline.settings.model import SettingsError

pytestmark = pytest.mark.usefixtures("user_home")


@pytest.mark.parametrize("name", CLIENTS)
def test_write_adds_only_the_entry_and_undo_restores_the_file(name, tmp_path):
    client = Client(name, tmp_path)
    client.run("--write", "--tools", "all")
    assert client.launch({})[0][1:] == ["-P", "-m", "trotline", "serve", "--tools", "all"]
    lines = iter(client.text.splitlines())
    assert all(line in lines for line in client.original.splitlines())
    client.run("--undo")
    assert client.text == client.original


@pytest.mark.parametrize("name", CLIENTS)
async def test_adopted_servers_answer_through_the_written_entry_and_undo_restores_the_file(name, tmp_path):
    client = Client(name, tmp_path)
    client.run("--adopt")
    assert client.servers().keys() == {"trotline", "old"}
    assert "My notes" in client.adopted.read_text("utf-8")
    assert "My notes" not in client.text
    words, variables = client.launch({"VAULT": "swordfish"})
    async with open_stdio_client(words, env=variables | {"TROTLINE_CONFIRM": "none"}) as server:
        result = await server.request("tools/call", {"name": "notes__surroundings", "arguments": {}})
    assert "swordfish" in json.dumps(result)
    client.run("--undo")
    assert client.text == client.original
    assert not list(tmp_path.glob("kept/adopted/*"))


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("name", ["cursor", "codex", "continue", "opencode"])
def test_undo_keeps_later_edits_to_both_files(name, windows, tmp_path):
    client = Client(name, tmp_path)
    if windows:
        client = Client(name, tmp_path, "\ufeff" + client.original.replace("\n", "\r\n"))
    client.run("--adopt")
    client.edit(*(("someone", "else") if name == "continue" else ('"old"', '"older"')))
    client.adopted.write_bytes(client.adopted.read_bytes().replace(b"wiki.example", b"docs.example"))
    client.run("--write", "--tools", "all")
    assert str(client.adopted) in client.launch({"VAULT": ""})[0]
    client.run("--undo")
    expected = client.original.replace("wiki.example", "docs.example").replace("someone", "else")
    assert client.servers() == client.servers(expected.replace('"old"', '"older"'))
    comments = re.findall(r"(?<!:)(?://|#) [\w ]+", client.original)
    assert sorted(re.findall(r"(?<!:)(?://|#) [\w ]+", client.text)) == sorted(comments)
    assert client.text.count("\r\n") == client.text.count("\n") * windows


def test_adopting_again_moves_what_was_added_since(tmp_path):
    client = Client("cursor", tmp_path)
    client.run("--adopt")
    client.edit('"old": {', '"new": {"command": "new"}, "wiki": {"command": "other"}, "old": {')
    with pytest.raises(SettingsError, match="both files have a server named wiki"):
        client.run("--adopt")
    client.edit('"wiki"', '"other"')
    client.run("--adopt")
    names = {entry.name for entry in load_server_file(str(client.adopted), {"VAULT": "x"}).entries}
    assert names == {"notes", "wiki", "new", "other"}
    client.run("--undo")
    assert client.servers().keys() == names | {"old"}


def test_servers_come_back_after_our_entry_was_removed_by_hand(tmp_path):
    client = Client("cursor", tmp_path)
    client.run("--adopt")
    client.path.write_text("{}")
    client.run("--undo")
    assert client.servers().keys() == {"notes", "wiki"}


def test_paths_keep_the_meaning_that_they_had_in_the_project(tmp_path):
    entry = {"command": "x", "args": ["${workspaceFolder}"], "envFile": "keys.env"}
    client = Client("vscode", tmp_path, json.dumps({"servers": {"a": entry}}))
    (tmp_path / ".vscode/keys.env").write_text("KEY=1")
    client.run("--adopt")
    (moved,) = load_server_file(str(client.adopted), {"HOME": "/elsewhere"}).entries
    assert (moved.command, moved.env) == (("x", str(tmp_path)), {"KEY": "1"})


RULES = "rules for it"


@pytest.mark.parametrize(
    ("name", "entry", "others", "reason"),
    [
        ("vscode", {"env": {"KEY": "${input:key}"}}, {}, "only an editor"),
        ("vscode", {"sandboxEnabled": True}, {}, "no sandbox"),
        ("claude-desktop", {"args": ["${KEY}"]}, {}, "would fill that in"),
        (
            "claude-desktop",
            {"args": ["--header", "Key:${KEY}"], "env": {"KEY": "1"}},
            {},
            "would fill that in",
        ),
        ("cursor", {"env": {"PASSWORD": "a${b}c"}}, {}, "would fill that in"),
        ("gemini-cli", {}, {"excludeTools": ["push"]}, "excludeTools"),
        ("cursor", {"args": ["${workspaceFolder}"]}, {}, "which project"),
        ("gemini-cli", {"cwd": "./tools"}, {}, "which project"),
        ("gemini-cli", {}, {"mcp": {"excluded": ["git"]}}, RULES),
        ("gemini-cli", {}, {"tools": {"exclude": ["git__push"]}}, RULES),
        ("opencode", {}, {"permission": {"*_push": "deny"}}, RULES),
        ("opencode", {}, {"agent": {"plan": {"tools": {"git_*": False}}}}, RULES),
        ("zed", {}, {"agent": {"tool_permissions": {"tools": {"mcp:git:push": {"default": "deny"}}}}}, RULES),
        ("claude-code", {"headersHelper": "get-token"}, {}, "does not read its headersHelper"),
        ("gemini-cli", {"authProviderType": "google_credentials"}, {}, "does not read its authProviderType"),
        (
            "zed",
            {"command": "docker", "args": ["run", "-e", "TOKEN", "git"]},
            {},
            "inherits the variable TOKEN",
        ),
        ("windsurf", {"confirm": ["push"]}, {}, "need approval"),
    ],
)
def test_a_server_that_would_change_stays_and_says_why(name, entry, others, reason, tmp_path, capsys):
    servers = {"git": {"command": "git-server", **entry}}
    client = Client(name, tmp_path, json.dumps({section_of(name): servers, **others}))
    client.run("--adopt")
    assert client.servers()["git"] == servers["git"]
    assert re.search(f"git stays in the client: .*{reason}", capsys.readouterr().err)
    assert "--servers" not in client.text


@pytest.mark.parametrize(("verdict", "stays"), [("deny", True), ("ask", True), ("allow", False)])
def test_claude_codes_rules_are_in_other_files(verdict, stays, tmp_path):
    client = Client("claude-code", tmp_path, json.dumps({"mcpServers": {"git": {"command": "git-server"}}}))
    (tmp_path / ".claude").mkdir()
    rules = {"permissions": {"deny": ["Bash(git push:*)"], verdict: ["mcp__git__push"]}}
    (tmp_path / ".claude/settings.local.json").write_text(json.dumps(rules))
    client.run("--adopt")
    assert ("git" in client.servers()) == stays


def test_adopting_beside_another_server_file_changes_nothing(tmp_path):
    client = Client("cursor", tmp_path)
    with pytest.raises(SettingsError, match="one server file"):
        client.run("--adopt", servers="mine.json")
    assert client.text == client.original
    assert not (tmp_path / "kept").exists()


@pytest.mark.parametrize(
    "text",
    [
        *(
            "\n",
            "name: x\nmcpServers: [] # none\n",
            "name: x",
            "mcpServers:\n-\n  name: a\n  command: b\nx: 1",
        ),
        *("mcpServers: null\n", '"mcpServers": ~\n'),
    ],
)
def test_continues_list_in_other_layouts(text, tmp_path):
    client = Client("continue", tmp_path, text)
    client.run("--adopt")
    assert client.servers().keys() == {"trotline"}
    assert client.text.count("mcpServers") == 1
    client.run("--undo")
    assert client.text == text


def test_continues_other_lines_stay_as_they_were_typed(tmp_path):
    others = (
        f"---\nname:   {'long ' * 40}\n  and wrapped\nrules:\n- [ 'a', ~, True, https://a.example/?b ]\n",
        '\n# Mine\nmodels:\n    -   name: "\\u00e9"\n',
    )
    servers = "mcpServers:\n  - name: git\n    command: git-server\n"
    (client := Client("continue", tmp_path, servers.join(others))).run("--adopt")
    assert "git-server" in client.adopted.read_text()
    assert client.text.startswith(others[0])
    assert client.text.endswith(others[1])


def test_values_in_continues_own_entry_keep_their_meaning(tmp_path):
    text = "mcpServers:\n- name: trotline\n  command: trotline\n  env: {A: on, B: 010, C: 1:30}\n"
    (client := Client("continue", tmp_path, text)).run("--write")
    assert client.servers()["trotline"]["env"].items() >= {"A": "on", "B": 10, "C": "1:30"}.items()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name: a\nname: b\n", "not valid YAML at line 2"),
        ("mcpServers: [{name: a}]\n", "cannot be edited safely"),
    ],
)
def test_a_doubtful_file_of_continues_is_left_alone(text, cause, tmp_path):
    client = Client("continue", tmp_path, text)
    with pytest.raises(SettingsError, match=cause):
        client.run("--write")
    assert client.text == client.original


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (
            "[mcp_servers.trotline]\ncommand = 'trotline'\ntool_timeout_sec = 60",
            "tool_timeout_sec that you set",
        ),
        ('auth = "chatgpt"', "does not read its auth"),
    ],
)
def test_a_server_of_codex_that_would_change_stays(line, reason, tmp_path, capsys):
    Client("codex", tmp_path, f'[mcp_servers.git]\ncommand = "git-server"\n{line}\n').run("--adopt")
    assert re.search(f"git stays in the client: .*{reason}", capsys.readouterr().err)


def test_codexs_other_tables_keep_their_order_and_comments(tmp_path):
    others = (
        'prompt = """\n[mcp_servers.git]\n"""\n\n[[hooks.before]]\nruns = [\n  ["a"]\n]\n\n',
        "# Mine\n[[hooks.after]]\nruns  =  [ 'b' ]\n\n[[hooks.before]]\nruns = []\n",
    )
    git = '# Git\n[mcp_servers.git]\ncommand = "git-server"\n\n'
    (client := Client("codex", tmp_path, git.join(others))).run("--adopt")
    assert client.text.startswith("".join(others))
    assert git.rstrip() in client.adopted.read_text()


def test_codex_can_ask_so_a_server_that_needs_approval_moves_and_still_needs_it(tmp_path):
    text = '[mcp_servers.git]\ncommand = "git-server"\ntools.push.approval_mode = "prompt"\n'
    (client := Client("codex", tmp_path, text)).run("--adopt")
    assert load_server_file(str(client.adopted), {}).entries[0].confirm == ("push",)


POLICY = '[[rule]]\nmcpName = "my.git"\ndecision = "deny"\n'


@pytest.mark.parametrize(
    ("name", "file", "rules", "stays"),
    [
        ("gemini-cli", ".gemini/policies/mine.toml", POLICY, True),
        ("gemini-cli", ".gemini/policies/mine.toml", POLICY.replace("deny", "allow"), False),
        ("opencode", ".config/opencode/opencode.json", '{"tools": {"my_git_*": false}}', True),
        ("cursor", ".cursor/cli-config.json", '{"permissions": {"deny": ["Mcp(my.git:push)"]}}', True),
        ("cursor", ".cursor/cli-config.json", '{"permissions": {"allow": ["Mcp(my.git:push)"]}}', False),
        ("cursor", ".cursor/projects/a/mcp-disabled.json", '["my.git"]', True),
        ("opencode", "opencode.json", '{"mcp": {"my.git": {"enabled": false}}}', True),
        ("opencode", ".opencode/agents/plan.md", "---\ntools:\n  my_git_*: false\n---\nPlan.", True),
        ("opencode", ".opencode/agents/plan.md", "---\ntools:\n  bash: false\n---\nUse my_git_log.", False),
        ("claude-code", ".claude/settings.json", '{"permissions": {"deny": ["mcp__my_git__push"]}}', True),
        ("claude-code", ".claude/settings.json", '{"permissions": {"ask": ["mcp__*__push"]}}', True),
        ("claude-code", ".claude.json", '{"projects": {"/a": {"disabledMcpServers": ["my.git"]}}}', True),
        (
            "claude-code",
            ".claude/settings.json",
            '{"hooks":{"PreToolUse":{"matcher":"Edit|mcp__my_git__.*"}}}',
            True,
        ),
    ],
)
def test_rules_in_a_clients_other_files(name, file, rules, stays, tmp_path):
    client = Client(name, tmp_path, json.dumps({section_of(name): {"my.git": {"command": "git-server"}}}))
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(rules)
    client.run("--adopt")
    assert ("my.git" in client.servers()) == stays


def test_only_variables_that_the_entry_does_not_set_are_asked_of_the_client(tmp_path):
    entry = {"url": "${BASE}/mcp", "headers": {"Key": "$KEY"}, "env": {"KEY": "1"}}
    client = Client("gemini-cli", tmp_path, json.dumps({"mcpServers": {"a": entry}}))
    client.run("--adopt")
    assert client.servers()["trotline"]["env"].keys() & {"BASE", "KEY"} == {"BASE"}


def test_continues_dates_move_and_an_entry_with_no_name_is_not_printed(tmp_path, capsys):
    text = "mcpServers:\n- name: a\n  command: a\n  env:\n    VERSION: 2022-06-28\n- env: {KEY: swordfish}\n"
    client = Client("continue", tmp_path, text)
    client.run("--adopt")
    assert "2022-06-28" in client.adopted.read_text()
    assert "swordfish" not in capsys.readouterr().err


OWN = {
    "cursor": (
        '"old": {',
        '// Web\n    "trotline": {"command": "uvx", "args": ["trotline", "--allow-private"],\n'
        '      "env": {"BRAVE_API_KEY": "a//b#c"} /* paid */},\n    "old": {',
    ),
    "codex": (
        "[projects",
        '# Web\n[mcp_servers.trotline]\ncommand = "uvx"\nargs = ["trotline", "--allow-private"]\n'
        "startup_timeout_sec = 20.0\ntools.'a.b'.approval_mode = 'approve'\n"
        "[mcp_servers.trotline.env]\nBRAVE_API_KEY = 'a//b#c' # paid\n\n[projects",
    ),
    "continue": (
        "  - uses",
        "  # Web\n  - name: trotline\n    command: uvx\n    args: [trotline, --allow-private]\n"
        "    env:\n      BRAVE_API_KEY: a//b#c # paid\n  - uses",
    ),
    "opencode": (
        '"old": {',
        '// Web\n    "trotline": {"type": "local", "command": ["uvx", "trotline", "--allow-private"],\n'
        '      "environment": {"BRAVE_API_KEY": "a//b#c"} /* paid */},\n    "old": {',
    ),
}


@pytest.mark.parametrize("edited_later", [False, True])
@pytest.mark.parametrize("name", OWN)
def test_the_users_own_entry_is_extended_and_given_back(name, edited_later, tmp_path):
    client = Client(name, tmp_path)
    client.edit(*OWN[name])
    before = client.text
    client.run("--adopt", "--allow-private")
    client.run("--write")
    words, variables = client.launch({"VAULT": "swordfish"})
    assert words == ["uvx", "trotline", "--allow-private", "serve", "--servers", str(client.adopted)]
    assert (variables["BRAVE_API_KEY"], variables["VAULT"]) == ("a//b#c", "swordfish")
    assert all(client.text.count(word) == 1 for word in ("Web", "paid", "b#c"))
    if edited_later:
        client.path.write_bytes(client.path.read_bytes() + b"\n")
    client.run("--undo")
    assert client.servers() == client.servers(before)
    assert client.text == before or (edited_later and "paid" in client.text)


def test_a_key_added_to_our_entry_outlives_adopt_and_undo(tmp_path):
    client = Client("cursor", tmp_path)
    client.run("--adopt")
    client.edit('"TROTLINE_CALL', '"TROTLINE_CONFIRM": "writes", "KEY": "mine", "TROTLINE_CALL')
    client.run("--adopt")
    assert client.launch({"VAULT": ""})[0].count("--servers") == 1
    client.run("--undo")
    words, variables = client.launch({"VAULT": ""})
    assert (words[-1], variables["KEY"], variables["TROTLINE_CONFIRM"]) == ("serve", "mine", "writes")
    assert client.servers().keys() == {"trotline", "notes", "old", "wiki"}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"args": ["--servers=mine.json"]}, "one server file"),
        ({"env": {"TROTLINE_SERVERS": "mine.json"}}, "one server file"),
        ({"args": ["--config", "mine.toml"]}, "the same --config"),
        ({"disabled": True}, "turned off"),
    ],
)
def test_nothing_moves_behind_an_entry_that_would_not_serve_it(entry, cause, tmp_path):
    servers = {"trotline": {"command": "trotline", **entry}, "git": {"command": "git-server"}}
    client = Client("cursor", tmp_path, json.dumps({"mcpServers": servers}))
    with pytest.raises(SettingsError, match=cause):
        client.run("--adopt")
    assert client.text == client.original


def test_servers_come_back_after_the_adopted_file_was_deleted(tmp_path):
    client = Client("cursor", tmp_path)
    client.run("--adopt")
    client.adopted.unlink()
    with pytest.raises(SettingsError, match="Run --undo"):
        client.run("--write")
    client.run("--undo")
    assert client.text == client.original


@pytest.mark.parametrize("failing", ["mcp.json", "last-write.json"])
def test_a_failure_halfway_loses_no_server(failing, tmp_path, monkeypatch):
    client, save = Client("cursor", tmp_path), disk.save

    def save_or_fail(path, data):
        if path.name == failing:
            raise OSError("the disk is full")
        save(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "save", save_or_fail)
        with pytest.raises(SettingsError, match="the disk is full"):
            client.run("--adopt")
    assert bool(list(tmp_path.glob("kept/adopted/*"))) == (client.text != client.original)
    client.run("--undo")
    assert client.servers().items() >= client.servers(client.original).items()
    assert "--servers" not in client.text


def test_continues_file_with_lone_carriage_returns_is_left_alone(tmp_path):
    client = Client("continue", tmp_path, YAML.replace("\n", "\r"))
    with pytest.raises(SettingsError, match="cannot be edited safely"):
        client.run("--adopt")
    assert client.text == client.original


@pytest.mark.parametrize("again", ["--write", "--adopt"])
def test_running_it_again_with_no_options_keeps_the_earlier_ones(tmp_path, again):
    client = Client("cursor", tmp_path)
    client.run("--write", "--allow-host", "wiki.internal")
    client.run(again)
    assert client.servers()["trotline"]["args"][4:6] == ["--allow-host", "wiki.internal"]


def test_adopting_does_not_drop_the_entrys_own_server_file(tmp_path):
    client = Client("cursor", tmp_path)
    client.run("--write", "--servers", str(tmp_path / "mine.json"))
    with pytest.raises(SettingsError, match="reads one server file"):
        client.run("--adopt")
