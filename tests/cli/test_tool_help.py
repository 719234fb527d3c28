"""`trotline call TOOL --help`"""

import json

from tests.support.client import run_cli
from tests.support.gateway import plain, servers
from trotline.cli.tool_help import tool_help


def test_our_own_tool_and_the_command_each_have_their_help():
    assert "\n  url (string" in run_cli("call", "read_url", "--help").stdout
    assert json.loads(run_cli("call", "read_url", "-h", "--json").stdout)["name"] == "read_url"
    assert "Run any tool." in run_cli("call", "--help").stdout
    missing = run_cli("call", "read_ur", "--help")
    assert missing.returncode == 1 and "Did you mean read_url" in missing.stderr


def test_a_childs_help_is_its_present_definition_and_not_the_cached_one(tmp_path):
    flags = servers(tmp_path, notes=plain(env={"CATALOGUE": str(catalogue := tmp_path / "tools.json")}))
    for argument in ("old", "new"):
        schema = {"properties": {argument: {"type": "integer"}}, "required": [argument]}
        catalogue.write_text(json.dumps([{"name": "find", "inputSchema": schema}]))
        assert f"{argument} (integer, required)" in run_cli("call", "notes__find", "--help", *flags).stdout


def test_references_unions_and_odd_shapes_are_written_out():
    stop = {"type": "object", "properties": {"port": {"enum": ["a", 1], "description": "Where."}}}
    properties = {
        "stops": {"type": "array", "items": {"$ref": "#/$defs/Stop"}},
        "when": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None},
        "odd": True,
    }
    schema = {"type": "object", "$defs": {"Stop": stop}, "properties": properties, "required": ["unlisted"]}
    assert tool_help({"name": "sail", "inputSchema": schema}).split("\n\n")[1].split("\n")[1:] == [
        "  stops (array of object)",
        '      port ("a" | 1)',
        "        Where.",
        "  when (string or null, default null)",
        "  odd (any)",
        "  unlisted (any, required)",
    ]
