"""This module splits an entry's command into words, and tells whether it is Trotline's own."""

import os
import re
import shlex
from collections.abc import Sequence

from trotline.gateway.files.fields import BadEntry, Fields, text
from trotline.gateway.files.variables import Variables

_SHELL_WORD = re.compile(r"&&?|\|\|?|;|<|\d?>.*")
_SPACED_REFERENCE = re.compile(r"\$\{\{\s*(\S+?)\s*\}\}")
_PYTHON = re.compile(r"(python|pypy)[\d.]*[tw]?|pyw?")
_OUR_PACKAGE = re.compile(r"trotline(\[.*\])?\s*([@=<>~!].*)?", re.IGNORECASE)
_LAUNCHERS = {"uvx": [""], "uv": ["run", "tool run"], "pipx": ["run"]}
_OPTIONS_WITH_VALUES = (
    "--from --with -w --with-editable --with-requirements --python -p --directory --project --package --extra"
    " --group --only-group --no-group --env-file --index --index-url -i --default-index --extra-index-url"
    " --find-links -f --cache-dir --config-file --constraints -c --overrides --prerelease --resolution"
    " --refresh-package --reinstall-package --upgrade-package -P --exclude-newer --link-mode --color"
    " --python-preference --index-strategy --spec --pip-args"
)


def command_words(fields: Fields, variables: Variables) -> list[str]:
    """The words are not yet expanded, so that a variable with spaces in it stays one word."""
    command, arguments = fields.get("command"), fields.get("args")
    if isinstance(command, list):
        words = [text(each, "each word of command") for each in command]
    else:
        line = fields.text("command")
        words = [line] if _is_one_path(line, variables) else _split(line, "command")
    if not words or not words[0]:
        return []
    if isinstance(arguments, list):
        return words + [text(each, "each of args") for each in arguments]
    if isinstance(arguments, dict):
        raise BadEntry("args must be a list")
    return words + _split(fields.text("args"), "args")


def _is_one_path(line: str, variables: Variables) -> bool:
    """This tells `C:\\Program Files\\node.exe` from `/usr/bin/node server.js`."""
    first, *rest = line.split() or [""]
    if line.startswith(("'", '"')) or (rest and (not re.search(r"[/\\]", first) or "=" in first)):
        return False
    if not rest or os.path.isfile(variables.expand(line)):
        return True
    program = variables.expand(first)
    is_program = os.path.isfile(program) or os.path.isfile(f"{program}.exe")
    return not (is_program or any(word.startswith("-") and word != "-" for word in rest))


def _split(line: str, label: str) -> list[str]:
    lexer = shlex.shlex(_SPACED_REFERENCE.sub(r"${{\1}}", line), posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt" or not re.search(r"\\[ \"]", line):
        lexer.escape = ""  # The backslashes are in paths.
    try:
        words = list(lexer)
    except ValueError:
        raise BadEntry(f"{label} has a quote that is not closed") from None
    if any(map(_SHELL_WORD.fullmatch, words)) or (label == "command" and re.match(r"\w+=", line)):
        raise BadEntry(f"{label} uses a shell's syntax; use env and cwd, or run it with sh -c")
    return words


def is_trotline(words: Sequence[str]) -> bool:
    if not words:
        return False
    program = re.sub(r"\.(exe|cmd|bat)$", "", re.split(r"[/\\]", words[0])[-1].lower())
    if _PYTHON.fullmatch(program):
        return _module(words[1:]) in ("trotline", "trotline.__main__")
    for verbs in _LAUNCHERS.get(program, ()):
        rest = _after_options(words[1:])
        for verb in verbs.split():
            rest = _after_options(rest[1:]) if rest and rest[0] == verb else []
        if rest and (_OUR_PACKAGE.fullmatch(rest[0]) or is_trotline(rest)):
            return True
    return program == "trotline"


def _module(arguments: Sequence[str]) -> str:
    words = iter(arguments)
    for word in words:
        if option := re.fullmatch(r"-[bBdEiIOPqsSuv]*m(.*)", word):
            return option[1] or next(words, "")
        if word in ("-X", "-W"):
            next(words, "")
        elif word == "-c" or not word.startswith("-"):
            break
    return ""


def _after_options(words: Sequence[str]) -> Sequence[str]:
    while words and words[0].startswith("-"):
        words = words[2 if words[0] in _OPTIONS_WITH_VALUES.split() else 1 :]
    return words
