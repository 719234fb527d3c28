"""What one query may use."""

from typing import NamedTuple

MOST_ROWS = 500_000
MOST_CHARACTERS = 50_000_000
LONGEST_VALUE = 32 << 20


class Limits(NamedTuple):
    seconds: float
    memory_bytes: int
    schema_tokens: int
    """An error may spend this many on describing the tables."""
