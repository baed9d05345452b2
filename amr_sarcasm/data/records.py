"""What readers take and give."""

from dataclasses import dataclass
from typing import Any, NamedTuple

# Far above real use: Reddit allows 40,000 characters in a post.
MAX_FIELD_LENGTH = 2_000_000
MAX_LINE_LENGTH = 8_000_000
FIELD_TOO_LONG = f"a field is longer than the limit of {MAX_FIELD_LENGTH:,} characters"


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file does not make plain. An empty `comment_column` means that there is no context."""

    comment_column: str | None = None
    response_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    parent_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if bool(self.id_column) != bool(self.parent_column):
            raise ValueError("Threads need both --id_column and --parent_column; found only one.")
        if self.id_column and self.comment_column:
            raise ValueError("The context comes from --comment_column or from --parent_column; found both.")


class Row(NamedTuple):
    number: int  # the line in a text file, the row in any other
    cells: dict[str, Any]


class BrokenRow(NamedTuple):
    number: int
    reason: str
    text: str
