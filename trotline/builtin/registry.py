"""The built-in servers. Each one's module is imported when it is first wanted."""

from collections.abc import Mapping
from importlib import import_module

from trotline.builtin.store import Store
from trotline.settings.part import Part
from trotline.workers.programs import Programs
from trotline_protocol.service import Service

DESCRIPTIONS = {
    "tmux": "Run shell commands in lasting tmux terminal sessions.",
    "screen": "Run shell commands in lasting GNU screen terminal sessions.",
    "memory": "Remember tasks, decisions, recurring problems and facts, by project.",
    "patterns": "Keep automatic responses to text that matches a trigger.",
    "onboarding": "Keep standing instructions for each agent identity.",
}


class BuiltinSettings(Part, frozen=True):
    allow_shell: bool
    max_tokens: int


class Builtins:
    def __init__(
        self, store: Store, settings: BuiltinSettings, programs: Programs, environment: Mapping[str, str]
    ) -> None:
        self.store = store
        self.settings = settings
        self.programs = programs
        self.environment = environment
        self._services: dict[str, Service] = {}

    def service(self, name: str) -> Service:
        if name not in self._services:
            self._services[name] = import_module(f"trotline.builtin.{name}").make_service(self)
        return self._services[name]
