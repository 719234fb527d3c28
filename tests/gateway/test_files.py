"""Server files as the clients write them, and as people edit them."""

import json
import os
import subprocess
import sys

import pytest

from trotline.gateway.entry import Entry
from trotline.gateway.files.load import load_server_file
from trotline.settings.model import SettingsError

HOME = os.path.abspath("/home/ada lovelace")
KEY = "sk-very-secret"
ENVIRONMENT = {"HOME": HOME, "USERPROFILE": HOME, "API_KEY": KEY, "EMPTY": "", "ODD": "~/${API_KEY} x"}
FILES = {"command": "npx", "args": ["-y", "files"]}
URL = "https://example.com/mcp"


@pytest.fixture
def load(tmp_path):
    def load(content, name="mcp.json"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        text = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load_server_file(str(path), ENVIRONMENT)

    return load


@pytest.fixture
def entry(load):
    def entry(**table):
        file = load({"mcpServers": {"one": table}})
        assert not file.problems
        return file.entries[0] if file.entries else None

    return entry


COMMENTED = """// mine
{"inputs": [], /* two
lines */ "servers": {"files": {"type": "stdio", // "why"
"command": "npx", "args": ["-y", "files",],},},}
// end"""
CLINE = FILES | {"autoApprove": ["a"], "alwaysAllow": ["b"], "disabled": False, "transportType": "stdio"}
BROWSER = """servers:
  files: {command: [npx, -y], args: [files], name: Files, enabled: true}
  builtin-only: {command: null}
  old: {command: [x], enabled: no}
default_server: builtin-only
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("claude_desktop_config.json", json.dumps({"mcpServers": {"files": FILES, "_note": "hi"}, "x": 1})),
        ("cline_mcp_settings.json", json.dumps({"mcpServers": {"files": CLINE}}, indent=2)),
        (".mcp.json", json.dumps({"files": FILES})),
        ("mcp.json", COMMENTED),
        ("servers.txt", COMMENTED),
        ("settings.json", json.dumps({"files.exclude": {"a": True}, "mcp": {"servers": {"files": FILES}}})),
        ("settings.json", json.dumps({"mcp.servers": {"files": FILES}})),
        ("a.code-workspace", json.dumps({"settings": {"mcp": {"servers": {"files": FILES}}}})),
        ("config.yaml", "name: x\nmcpServers:\n- name: files\n  command: npx\n  args:\n  - -y\n  - files\n"),
        ("config.yml", "base: &b {command: npx}\nservers:\n  files:\n    <<: *b\n    args: -y files\n"),
        ("config", BROWSER),
    ],
)
def test_every_clients_file_gives_the_same_entry(load, name, text, saved):
    file = load(saved(text), name)
    assert file.entries == (Entry(name="files", transport="stdio", command=("npx", "-y", "files")),)
    assert not file.problems and file.with_builtins


def test_claude_codes_project_overrides_its_user(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    here = {"mcpServers": {"a": {"command": "near"}}, "disabledMcpServers": ["b"]}
    projects = {str(tmp_path): here, "/other": {"mcpServers": {"c": FILES}}}
    file = load({"mcpServers": {"a": FILES, "b": FILES}, "projects": projects})
    assert [(each.name, each.command) for each in file.entries] == [("a", ("near",))]


def test_file_wide_settings(load):
    servers = "servers: {a: {command: [x]}, b: {command: [x], timeout: 2}}"
    file = load(f"timeout: 30.0\nenable_builtin_servers: false\n{servers}", "c.yaml")
    assert [each.timeout for each in file.entries] == [30, 2] and not file.with_builtins


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '// a\n/* b\n*/ {"servers": {"a": [1,\n],\n"b": 1\n"c": 2\n}}', "line 6: Expecting ','"),
        ("a.json", '{"servers":\n{"a": {"command": "C:\\Users\\me"}}\n}', "line 2.*backslash twice"),
        ("a.json", '{"servers":\n{\n', "line 2"),
        ("a.yaml", f"servers:\n  a: b: {KEY}\n", "YAML at line 2"),
        ("a.yaml", f"servers: !{KEY} x", "YAML at line 1"),
        ("a.yaml", "servers:\n\ta: b", "line 2.*not a tab"),
        ("a.yaml", "servers:\n  a:\xa0b", "no-break space at line 2"),
        ("a.json", "```json\n{}\n```", "line 1.*Markdown fence"),
        ("a.json", "{“servers”: {}}", "line 1.*straight double quotes"),
        ("a.yaml", "servers: \x01", "control character"),
        ("a.json", "{}".encode("utf-16"), "not UTF-8"),
        ("a.json", "[]", "must be an object"),
        ("a.json", {"mcpServrs": {"a": FILES}}, "no mcpServers"),
        ("a.json", {"servers": "x"}, "servers must be an object or a list"),
        ("a.json", '{"servers": {}, "servers": {}}', "servers is given twice"),
        ("a.json", {"servers": {"a": FILES}, "deniedTools": ["x"]}, "belongs in a server's entry"),
    ],
)
def test_a_bad_file_gives_place_and_cause(load, name, content, cause):
    with pytest.raises(SettingsError, match=f"{name}.*{cause}") as raised:
        load(content, name)
    assert KEY not in str(raised.value)


def test_missing_and_empty_files(load, tmp_path):
    with pytest.raises(SettingsError, match=r"absent\.json cannot be read"):
        load_server_file(str(tmp_path / "absent.json"), {})
    for text in ("", "// none\n", "{}", '{"mcpServers": {}}', '{"mcpServers": null}'):
        assert load(text).entries == ()


def test_values_stay_as_typed(load):
    yml = "servers: {a: {command: x, args: [007, 1.10, no, 2024-01-01, 1:30], env: {A: true, B: 0x1F, C: ~}}}"
    (found,) = load(yml, "a.yaml").entries
    assert found.command == ("x", "007", "1.10", "no", "2024-01-01", "1:30")
    assert found.env == {"A": "true", "B": "0x1F"}
    (found,) = load('{"servers": {"a": {"command": "x", "args": [1.10, 80, false, "//,]"]}}}').entries
    assert found.command == ("x", "1.10", "80", "false", "//,]")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("${API_KEY}", KEY),
        ("a${env:API_KEY}b", f"a{KEY}b"),
        ("${{ secrets.API_KEY }}", KEY),
        ("${UNSET:-http://a:1}", "http://a:1"),
        ("${EMPTY:-${API_KEY}}", KEY),
        ("${UNSET:-}${EMPTY}", ""),
        ("${OWN}", "mine"),
        ("${ODD}", "~/${API_KEY} x"),
        ("${userHome}${/}a", HOME + os.sep + "a"),
        ("~/a", f"{HOME}/a"),
        ("--root=~", f"--root={HOME}"),
        ("~1.2 $API_KEY ${PWD%/*}", "~1.2 $API_KEY ${PWD%/*}"),
    ],
)
def test_variables(entry, written, meant):
    assert entry(command="x", args=[written], env={"OWN": "mine"}).command == ("x", meant)


def test_folders_and_env_file(load, tmp_path):
    (tmp_path / ".env").write_bytes(b'\xef\xbb\xbfexport A="a b"\r\n# c\r\nB=1\r\nDB_PASSWORD=hunter22\r\n')
    table = {"command": "x", "cwd": "sub", "envFile": "${workspaceFolder}/.env", "env": {"B": 2, "C": "${A}"}}
    (found,) = load({"servers": {"a": table}}, ".vscode/mcp.json").entries
    assert found.env == {"A": "a b", "B": "2", "C": "a b", "DB_PASSWORD": "hunter22"}
    assert (found.cwd, found.secrets) == (str(tmp_path / ".vscode" / "sub"), ("hunter22",))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("npx -y 'a b' #c ${ODD} ~/d", ["npx", "-y", "a b", "#c", ENVIRONMENT["ODD"], f"{HOME}/d"]),
        (r"node C:\tools\server.js", ["node", r"C:\tools\server.js"]),
        (r"C:\Program Files\nodejs\node.exe", [r"C:\Program Files\nodejs\node.exe"]),
        (r'"C:\Program Files\node.exe" a', [r"C:\Program Files\node.exe", "a"]),
        ("/opt/absent --stdio", ["/opt/absent", "--stdio"]),
        (f'"{sys.executable}" a.py', [sys.executable, "a.py"]),
    ],
)
def test_a_whole_command_line(entry, line, words):
    assert entry(command=line, args=["last"]).command == (*words, "last")


@pytest.mark.parametrize(
    ("table", "transport"),
    [
        ({"url": URL + "?to=/sse"}, "http"),
        ({"serverUrl": "https://example.com/sse/?a=1"}, "sse"),
        ({"httpUrl": "https://example.com/sse"}, "http"),
        ({"url": "https://example.com/sse", "type": "streamableHttp"}, "http"),
        ({"url": URL, "transport": "Streamable-HTTP"}, "http"),
        ({"transport": {"type": "sse", "url": URL}}, "sse"),
        ({"url": "wss://example.com"}, "websocket"),
        ({"url": URL, "command": "x", "type": "stdio"}, "stdio"),
    ],
)
def test_transports(entry, table, transport):
    assert entry(**table).transport == transport


@pytest.mark.parametrize(
    ("written", "seconds"), [(60, 60), (3600, 3600), (30000, 30), ("500ms", 0.5), ("2h", 7200), (0, None)]
)
def test_timeouts(entry, written, seconds):
    found = entry(command="x", timeout=written, idleTimeout=7200)
    assert (found.timeout, found.idle_timeout) == (seconds, 7200)


@pytest.mark.parametrize(
    "lists",
    [
        {"allow": ["r*"], "deny": ["rm"]},
        {"allowedTools": ["r*"], "disabledTools": ["rm"], "denied_tools": ["x"]},
        {"includeTools": ["r*"], "excludeTools": ["mcp__one__rm"]},
        {"tools": {"allow": ["r*"], "deny": ["one::rm"]}},
        {"tools": ["read"], "alwaysAllow": ["rm"], "autoApprove": ["write"]},
    ],
)
def test_allow_and_deny(entry, lists):
    assert list(filter(entry(command="x", **lists).permits, ["read", "rm", "write"])) == ["read"]


def test_harmless_keys_are_ignored(entry):
    keys = "dev gallery version icon source trust oauth auth identity watchPaths connectionTimeout id tags"
    assert entry(command="x", **dict.fromkeys(keys.split(), "x")).permits("any")


NEARLY = ["denyTool", "deneidTools", "dney", "disabledTool", "toolsDeny", "forbidden", "hiddenTools"]
NEARLY += ["exlude", "allowdTools", "disable", "disbled"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        *((FILES | {key: ["rm"]}, f"{key} is not understood") for key in NEARLY),
        *((FILES | {"deny": bad}, "deny must be a list") for bad in ("rm", ["a, b"], [["a"]], {}, True)),
        (FILES | {"tools": {"dney": ["rm"]}}, "tools.dney is not understood"),
        (FILES | {"options": {"deny": ["rm"]}}, "deny is not understood"),
        (FILES | {"disabled": ["rm"]}, "true or false"),
        (FILES | {"allow": [], "includeTools": ["a"]}, "keep one"),
        (FILES | {"env": {"A": f"{KEY}${{UNSET}}"}}, "UNSET is not set"),
        (FILES | {"env": {"A": f"${{input:token:-{KEY}}}"}}, "${input:token}"),
        (FILES | {"env": {"A": [KEY]}}, "env.A must be text"),
        (FILES | {"env": {f"A={KEY}": ""}}, "a name in env"),
        (FILES | {"envFile": "absent.env"}, "absent.env cannot be read"),
        (FILES | {"timeout": -1}, "timeout must be"),
        (FILES | {"type": KEY}, "type must be"),
        (FILES | {"type": "sse"}, "url must be"),
        (FILES | {"url": URL}, "both command and url"),
        (FILES | {"sandboxEnabled": True}, "no sandbox"),
        ({"command": f"x '{KEY}"}, "not closed"),
        ({"command": f"KEY={KEY} x"}, "shell's syntax"),
        ({"command": "cd a && x"}, "shell's syntax"),
        ({"url": f"http://a:{KEY}/"}, "url must be"),
        ({"url": URL, "headers": {"A": f"{KEY}\nB: c"}}, "header A"),
        ({}, "neither command nor url"),
        (KEY, "must be an object"),
    ],
)
def test_a_bad_entry_is_named_and_the_others_work(load, table, cause):
    file = load({"mcpServers": {"bad": table, "good": FILES, "off": {"disabled": "true", "url": "${NO}"}}})
    assert [each.name for each in file.entries] == ["good"] and list(file.problems) == ["bad"]
    assert cause in file.problems["bad"] and KEY not in file.problems["bad"]


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_repeated_keys_lose_nothing_silently(load, name):
    text = '{"servers": {"a": {"command": "x", "deny": ["rm"], "deny": []}, "b": {}, "b": {"command": "x"}}}'
    assert load(text, name).problems == {"a": "deny is given twice", "b": "two entries have this name"}


OURS = r"""trotline serve | /opt/bin/trotline | C:\bin\Trotline.EXE serve | python3.12 -u -X utf8 -m trotline
| py -3 -m trotline | uvx trotline@latest serve | uvx --from git+https://example.com/t trotline
| uv --directory /src run --python 3.12 trotline | uv run python -m trotline | uv run -m trotline
| uv tool run trotline[x]==1 | pipx run --spec . trotline | ${UNSET:-trotline} serve | trotline ${input:a}"""
OTHERS = """npx files /src/trotline | /src/trotline/bin/other | trotline-extras | uvx --with trotline other
| uvx other trotline | uv --directory /src/trotline run a.py | uv run --project trotline other
| python a.py -m trotline | python -m trotline_extras | uvx trotline-extras"""


@pytest.mark.parametrize("line", [each.strip() for each in f"{OURS}|{OTHERS}".split("|")])
def test_only_trotline_itself_is_left_out(entry, line):
    command, *arguments = line.split()
    assert (entry(command=command, args=arguments) is None) == (line not in OTHERS or line == "trotline")


def test_secrets(entry):
    headers = {"Authorization": "Bearer abcdef1", "X-Id": "short", "Accept": "application/json"}
    remote = entry(url="https://me:p%40ssword@example.com/${API_KEY}?apiKey=query1&v=public", headers=headers)
    assert set(remote.secrets) == {"Bearer abcdef1", "abcdef1", "p%40ssword", "p@ssword", "query1", KEY}
    env = {"GITHUB_PAT": "token1", "DB": "postgres://me:secret2@db/x", "PATH": "/usr/bin", "PIN_KEY": "123"}
    env |= {"MAX_TOKENS": "100000", "KEY_FILE": "/etc/key", "AUTHOR": "Lovelace"}
    arguments = [
        "--api-key",
        "secret3",
        "--token=secret4",
        "--header",
        "X-Api-Key: secret5",
        "--in",
        "public",
    ]
    local = entry(command="x", args=arguments, env=env)
    assert set(local.secrets) == {"token1", "secret2", "secret3", "secret4", "secret5"}


def test_json_needs_no_other_parser(tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps({"servers": {"a": CLINE}}))
    code = "import sys; from trotline.gateway.files.load import *; load_server_file(sys.argv[1], {})"
    code += "; print({'yaml', 'dotenv', 'ruamel.yaml', 'tomlkit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "set()"


CODEX = r"""model = "gpt-5"  # mine
[projects."/work"]
trust_level = "trusted"

[mcp_servers.files]
command = 'C:\Tools\files.exe'
args = ["--port", 8080, "${LITERAL}"]
env = { DISABLE_COLOR = "1" }
env_vars = ["API_KEY", "UNSET", { name = "EMPTY", source = "local" }]
startup_timeout_sec = 20
tool_timeout_sec = 7200.0
enabled_tools = ["read", "write"]
disabled_tools = ["write"]
tools.read.approval_mode = "prompt"
tools.write.approval_mode = "approve"

[mcp_servers.tracker]
url = "https://example.com/mcp"
bearer_token_env_var = "API_KEY"
http_headers = { X-Disable-Tools = "no", authorization = "old" }
env_http_headers = { X-Key = "API_KEY", X-Absent = "UNSET" }

[mcp_servers.login]
url = "https://example.com/mcp"
scopes = ["read"]

[mcp_servers.pasted]
url = "https://example.com/mcp"
bearer_token_env_var = "sk-very-secret"

[mcp_servers.off]
command = "x"
enabled = false
"""


def test_codex_s_file(load):
    file = load("\ufeff" + CODEX.replace("\n", "\r\n"), "config.toml")
    files, tracker, login = file.entries
    assert files.command == (r"C:\Tools\files.exe", "--port", "8080", "${LITERAL}")
    assert files.env == {"API_KEY": KEY, "EMPTY": "", "DISABLE_COLOR": "1"}
    assert (files.timeout, files.confirm, files.secrets) == (7200, ("read",), (KEY,))
    assert [tool for tool in ("read", "write", "other") if files.permits(tool)] == ["read"]
    assert tracker.headers == {"X-Disable-Tools": "no", "X-Key": KEY, "Authorization": f"Bearer {KEY}"}
    assert (tracker.oauth, login.oauth.scopes) == (None, ("read",))
    assert file.problems == {"pasted": "the variable that bearer_token_env_var names is not set"}
    with pytest.raises(SettingsError, match=r"not valid TOML.*line 2.*single quotes"):
        load('[mcp_servers.a]\ncommand = "C:\\Users\\a.exe"', "config.toml")


def test_gemini_s_bare_variables_expand_only_in_its_own_file(load):
    content = {
        "mcpServers": {"one": {"command": "x", "args": ["$API_KEY/a", "$UNSET", "$ODD", "${API_KEY}"]}}
    }
    (one,) = load(content, ".gemini/settings.json").entries
    assert (one.command[1:], one.secrets) == ((f"{KEY}/a", "$UNSET", ENVIRONMENT["ODD"], KEY), (KEY,))
    assert load(content).entries[0].command[1] == "$API_KEY/a"


def test_gemini_s_lists_of_servers(load):
    def names(**mcp):
        return "".join(
            each.name for each in load({"mcp": mcp, "mcpServers": dict.fromkeys("abc", FILES)}).entries
        )

    assert (names(allowed=["a", "b"], excluded=["b"]), names(allowed=[], excluded=["a"])) == ("a", "bc")
    with pytest.raises(SettingsError, match=r"mcp\.excluded must be a list"):
        names(excluded="a")


@pytest.mark.parametrize("version", [1, 2])
def test_opencode_s_file(load, tmp_path, version):
    (tmp_path / "token").write_text("from-a-file\n")
    environment = {"DISABLE_X": "{env:API_KEY}{env:UNSET}", "OTHER": "{file:./token}"}
    timeout = 3000 if version == 1 else {"startup": 9000, "request": 3000}
    servers = {
        "files": {
            "type": "local",
            "command": ["npx", "files"],
            "environment": environment,
            "timeout": timeout,
        },
        "far": {"type": "remote", "url": URL, "oauth": False, "headers": {"X-Key": "{env:API_KEY}"}},
        "off": {"enabled": False},
        "lost": {"type": "remote", "url": URL, "headers": {"X-Key": "{file:absent}"}},
    }
    file = load({"mcp": servers if version == 1 else {"servers": servers}}, "opencode.jsonc")
    files, far = file.entries
    assert (files.command, files.timeout, files.secrets) == (("npx", "files"), 3, (KEY, "from-a-file"))
    assert files.env == {"DISABLE_X": KEY, "OTHER": "from-a-file"}
    assert (far.transport, far.headers, far.oauth) == ("http", {"X-Key": KEY}, None)
    assert list(file.problems) == ["lost"]


@pytest.mark.parametrize(
    ("rules", "permitted", "confirmed"),
    [
        ({"tools": {"write": False, "other_*": False}}, "read write", ""),
        ({"tools": {"my*": False}}, "", ""),
        ({"tools": {"*_write": False}}, "read", ""),
        ({"tools": {"my_git_*": False, "my_git_read": True}}, "read", ""),
        ({"permission": {"*": "deny", "bash": {"ls *": "allow"}, "my_git_*": "allow"}}, "read write", ""),
        ({"permission": {"my_git_w*": "ask"}}, "read write", "write"),
        ({"permissions": [{"action": "my_git_write", "resource": "*", "effect": "deny"}]}, "read", ""),
    ],
)
def test_opencode_s_rules_for_tools(load, rules, permitted, confirmed):
    (one,) = load({"mcp": {"my.git": {"type": "local", "command": ["x"]}}} | rules).entries
    assert " ".join(filter(one.permits, ("read", "write"))) == permitted
    assert " ".join(filter(one.must_confirm, ("read", "write"))) == confirmed
