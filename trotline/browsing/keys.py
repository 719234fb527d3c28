"""Keys as people name them, and the events that a keyboard sends for them. Pure."""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from trotline.browser.devtools import Fields
from trotline.failures import InvalidArgument, NotAllowed

_MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
_NUMBERS = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Escape": 27, "PageUp": 33,
    "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
    "Insert": 45, "Delete": 46, "Meta": 91, **{f"F{n}": 111 + n for n in range(1, 13)},
}  # fmt: skip
_SPELLINGS = {name.lower(): name for name in _NUMBERS} | {
    "ctrl": "Control", "cmd": "Meta", "command": "Meta", "option": "Alt", "esc": "Escape", "return": "Enter",
    "del": "Delete", "space": " ", "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft",
    "right": "ArrowRight",
}  # fmt: skip
_SIGNS = {
    sign: (code, number)
    for signs, code, number in [
        (" ", "Space", 32), (";:", "Semicolon", 186), ("=+", "Equal", 187), (",<", "Comma", 188),
        ("-_", "Minus", 189), (".>", "Period", 190), ("/?", "Slash", 191), ("`~", "Backquote", 192),
        ("[{", "BracketLeft", 219), ("\\|", "Backslash", 220), ("]}", "BracketRight", 221),
        ("'\"", "Quote", 222),
        *((f"{n}{sign}", f"Digit{n}", 48 + n) for n, sign in enumerate(")!@#$%^&*(")),
    ]
    for sign in signs
}  # fmt: skip
_ON_A_MAC = {"a": "selectAll", "z": "undo"}
"""There the system's menus do these, and a key alone does not."""


class Chord(NamedTuple):
    key: str
    held: tuple[str, ...] = ()

    def events(self) -> Iterator[Fields]:
        modifiers = 0
        for name in self.held:
            modifiers |= _MODIFIERS[name]
            yield _event("rawKeyDown", name, modifiers)
        is_command = bool(modifiers & ~_MODIFIERS["Shift"])
        key = self.key
        if len(key) == 1 and self.held:
            key = key.upper() if "Shift" in self.held else key.lower()
        text = "" if is_command else "\r" if key == "Enter" else key * (len(key) == 1)
        down = _event("keyDown" if text else "rawKeyDown", key, modifiers) | {"text": text}
        has_command = sys.platform == "darwin" and is_command and key in _ON_A_MAC
        yield down | {"commands": [_ON_A_MAC[key]] if has_command else []}
        yield _event("keyUp", key, modifiers)
        for name in reversed(self.held):
            modifiers &= ~_MODIFIERS[name]
            yield _event("keyUp", name, modifiers)


def chord_of(text: str) -> Chord:
    *held, key = (_SPELLINGS.get(each.lower(), each) for each in re.split(r"\+(?=.)", text.strip() or text))
    if not set(held) <= _MODIFIERS.keys() or not (len(key) == 1 or key in _NUMBERS):
        step = "Name one such as Enter, ArrowDown or Control+A. For words, use type"
        raise InvalidArgument(f"{text[:40]!r} is no key", step)
    if (key.lower() == "v" and {"Control", "Meta"} & {*held}) or (key == "Insert" and "Shift" in held):
        raise NotAllowed("all sessions share the browser's clipboard, so none may paste", "Use type")
    return Chord(key, tuple(held))


def _event(kind: str, key: str, modifiers: int) -> Fields:
    if key.isascii() and key.isalpha() and len(key) == 1:
        code, number = f"Key{key.upper()}", ord(key.upper())
    else:
        code, number = _SIGNS.get(key) or (key + "Left" * (key in _MODIFIERS), _NUMBERS.get(key, 0))
    return {
        "type": kind,
        "key": key,
        "code": code * bool(number),
        "windowsVirtualKeyCode": number,
        "modifiers": modifiers,
    }
