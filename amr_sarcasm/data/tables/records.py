"""What readers give."""

from typing import Any, NamedTuple

MAX_LINE_LENGTH = 8_000_000


class Row(NamedTuple):
    number: int  # the line in a text file, the row in any other
    cells: dict[str, Any]


class BrokenRow(NamedTuple):
    number: int
    reason: str
    text: str
