import sys

import pytest

from trotline.settings.model import SettingsError
from trotline.settings.sources import load_settings


def test_a_flag_beats_the_environment_which_beats_the_file(tmp_path):
    (tmp_path / "config.toml").write_text('tools = "all"\nworkers = 3\nmax_redirects = 1')
    environment = {"TROTLINE_HOME": str(tmp_path), "TROTLINE_TOOLS": "core", "TROTLINE_WORKERS": "4"}
    settings = load_settings({"tools": "sparse"}, environment)
    assert (settings.tools, settings.workers, settings.max_redirects) == ("sparse", 4, 1)


def test_settings_as_people_type_and_save_them(tmp_path):
    path = tmp_path / "c.toml"
    path.write_bytes(b'\xef\xbb\xbfallow-host = "a.lan, b.lan"\r\nCACHE_TTL = "5"\r\n')
    environment = {"TROTLINE_ALLOW_PRIVATE": "Yes", "JIRO_CACHE_TYPE": " Memory", "TROTLINE_TOOLS": ""}
    settings = load_settings({}, environment, str(path))
    assert (settings.allow_host, settings.cache_ttl) == (("a.lan", "b.lan"), 5)
    assert (settings.allow_private, settings.cache_type, settings.tools) == (True, "memory", "core")


@pytest.mark.parametrize(
    ("environment", "text", "message"),
    [
        ({"TROTLINE_TOOLS": "some"}, "", "TROTLINE_TOOLS is not valid. Valid values: all, core, sparse"),
        ({"TROTLINE_TOOL": "all"}, "", "Unknown setting TROTLINE_TOOL .* Did you mean TROTLINE_TOOLS"),
        ({"SEARXNG_URL": "localhost"}, "", "SEARXNG_URL is not valid.*http://localhost:8080"),
        ({}, "workers = 0", "workers in .* is not valid. Valid values: a whole number from 1"),
        ({}, "wokers = 2", "Did you mean workers"),
        ({}, r'home = "C:\Users\me"', "not valid TOML.*line 1"),
        ({}, r'home = "C:\temp\new"', "home in .* control character.*single quotes"),
    ],
)
def test_a_wrong_setting_is_named_with_its_valid_values(environment, text, message, tmp_path):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(SettingsError, match=message):
        load_settings({}, environment, str(tmp_path / "c.toml"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows guesses any user's folder")
@pytest.mark.parametrize("variable", ["TROTLINE_HOME", "JIRO_DB_PATH", "TROTLINE_CONFIG"])
def test_a_tilde_that_names_nobody(variable):
    with pytest.raises(SettingsError, match=f"{variable} .*Write ~/"):
        load_settings({}, {variable: "~.trotline"})


def test_a_home_that_cannot_be_looked_into_has_no_settings_file(tmp_path):
    assert load_settings({}, {"TROTLINE_HOME": str(tmp_path / ("x" * 300))}).tools == "core"


@pytest.mark.parametrize(
    ("text", "hinted"),
    [
        (r'home = "C:\Users\ada"', True),
        (r"home = C:\data", True),
        ("tools = core", False),
        ("home = 'C:\\a'\n[", False),
    ],
)
def test_only_a_windows_path_gets_the_hint_about_them(text, hinted, tmp_path):
    (tmp_path / "config.toml").write_text(text + "\n")
    with pytest.raises(SettingsError, match="not valid TOML") as raised:
        load_settings({}, {}, str(tmp_path / "config.toml"))
    assert ("Windows path" in str(raised.value)) == hinted
