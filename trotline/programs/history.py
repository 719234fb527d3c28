"""What a program's calls have given: the notes for the agent, and the shapes for an error. Pure."""

from itertools import islice

from trotline.paging.text import brief
from trotline.programs.results import Given

_MOST_SHAPES = 4
_LONGEST_SHAPE = 240
_MOST_KEYS = 8
_DEEPEST = 3
_SAMPLE = 40
_LONGEST_NOTE = 400
_ROOM_FOR_NOTES = 2400
_MORE_NOTES = "More notes were left out. Make a call outside a program to see its notes."


class History:
    def __init__(self) -> None:
        self._shapes: dict[tuple[str, str], str] = {}
        self._new_notes: list[str] = []
        self._notes: set[str] = set()
        self._room = _ROOM_FOR_NOTES
        self._gave_one_block: dict[str, bool] = {}

    def add(self, tool: str, given: Given) -> None:
        value, shape = given.value, brief(shape_of(given.value), _LONGEST_SHAPE)
        sample = f" {value[:_SAMPLE]!r}{'…' * (len(value) > _SAMPLE)}" if isinstance(value, str) else ""
        bare = f" (the value itself, with no [{given.wrapper!r}] around it)" if given.wrapper else ""
        self._shapes.pop((tool, shape), None)
        self._shapes[tool, shape] = f"{tool[:100]} gave {shape}{sample}{bare}"
        for note in given.notes:
            self._note(note)
        if given.json_blocks is not None:
            is_one = given.json_blocks == 1
            if self._gave_one_block.setdefault(tool, is_one) != is_one:
                self._note(
                    f"{tool[:100]} gives a block for each row, and declares no type. Where it gave one row, "
                    "the value was that row and not a list. Check for that with isinstance."
                )

    @property
    def shapes(self) -> list[str]:
        """The latest that differ, the newest last."""
        return [*self._shapes.values()][-_MOST_SHAPES:]

    def take_notes(self) -> list[str]:
        notes, self._new_notes = self._new_notes, []
        return notes

    def _note(self, note: str) -> None:
        if note not in self._notes and self._room >= 0:
            self._notes.add(note)
            shown = brief(note, _LONGEST_NOTE)
            self._room -= len(shown) + 10
            self._new_notes.append(shown if self._room >= 0 else _MORE_NOTES)


def shape_of(value: object, depth: int = 0) -> str:
    """It is written as in a signature. A list is judged by its first items."""
    if isinstance(value, list) and depth < _DEEPEST:
        kinds = dict.fromkeys(shape_of(each, depth + 1) for each in value[:3])
        return f"list[{' | '.join(kinds)}]" if kinds else "[]"
    if isinstance(value, dict) and depth < _DEEPEST:
        first = islice(value.items(), _MOST_KEYS)
        fields = [f"{key[:_SAMPLE]}: {shape_of(each, depth + 1)}" for key, each in first]
        return "{" + ", ".join(fields + ["..."] * (len(value) > _MOST_KEYS)) + "}"
    return "None" if value is None else type(value).__name__
