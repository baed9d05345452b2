"""What CSV files and worksheets share: a header near the top, then rows of cells."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...columns import unique_names
from ...pairs import is_blank, names_sarcasm, normal_name
from .records import BrokenRow, Row

HEADER_WITHIN = 50  # rows

GridRow = tuple[int, list[Any]]


class Header(NamedTuple):
    number: int
    cells: list[Any]
    known: int = 0  # how many of its cells are names that we know
    after_gap: bool = False


def filled(cells: list[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def find_header(top: list[GridRow], known_names: set[str]) -> Header | None:
    """The first row with a known name and only titles above it; or else the first as wide as the table."""
    rows: list[Header] = []
    previous = 0
    for number, cells in top:
        if filled(cells):
            names = {normal_name(cell) for cell in cells} & known_names
            # Further down, "sarcastic" is a label and not a column's name.
            known = sum(not rows or not names_sarcasm(name) for name in names)
            rows.append(Header(number, cells, known, bool(rows) and number > previous + 1))
            previous = number
    for at, row in enumerate(rows):
        is_widest = all(filled(above.cells) < filled(row.cells) for above in rows[:at])
        # One known name could be a word in a row of data.
        if row.known > 1 or (row.known and (is_widest or (row.after_gap and at == 1))):
            return better_header(row, rows[at + 1 : at + 2])
    usual_width = min(2, Counter(filled(row.cells) for row in rows).most_common(1)[0][0]) if rows else 0
    return next((row._replace(known=0) for row in rows if filled(row.cells) >= usual_width), None)


def better_header(first: Header, later: list[Header]) -> Header:
    """A title can be a known name too, such as "Text". An empty row sets it apart from the header."""
    for row in later:
        if row.known > 1 and row.number > first.number and filled(row.cells) > filled(first.cells):
            if not row.after_gap:
                raise ValueError(
                    f"Cannot tell whether row {first.number} or row {row.number} is the header. "
                    "Remove the title, or name a column of the header with --response_column."
                )
            return row
    return first


def named_rows(rows: Iterable[GridRow | BrokenRow], header: Header) -> Iterator[Row | BrokenRow]:
    """Leaves out empty rows and repeats of the header. A cell past the header is kept if it holds something."""
    width = max(at for at, cell in enumerate(header.cells, 1) if not is_blank(cell))
    names = unique_names(header.cells[:width])
    for row in rows:
        if row[0] <= header.number:
            continue
        if isinstance(row, BrokenRow):
            yield row
            continue
        number, cells = row
        if not cells or (len(header.cells) > 1 and (cells == header.cells or all(map(is_blank, cells)))):
            continue
        named = dict(zip(names, cells + [None] * (width - len(cells)), strict=False))
        if len(cells) > width and filled(cells[width:]):
            more = unique_names(names + [""] * (len(cells) - width))[width:]
            named |= {name: cell for name, cell in zip(more, cells[width:], strict=True) if not is_blank(cell)}
        yield Row(number, named)
