"""What CSV files and worksheets share: a header somewhere near the top, then rows of cells."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...pairs import is_blank, normal_name
from .records import BrokenRow, Row

HEADER_WITHIN = 50  # rows

GridRow = tuple[int, list[Any]]


class Header(NamedTuple):
    known: int  # how many of its cells are names that we know
    number: int
    cells: list[Any]


def filled(cells: list[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def find_header(top: list[GridRow], known_names: set[str]) -> Header | None:
    """The row with the most known names, or else the first row as wide as the table."""
    top = [(number, cells) for number, cells in top if filled(cells)]
    best, widest_above = None, 0
    for number, cells in top:
        known = len({normal_name(cell) for cell in cells} & known_names)
        # One known name could be a word in a row of data, unless only narrower rows, titles, stand above.
        if (known > 1 or (known and filled(cells) > widest_above)) and (best is None or known > best.known):
            best = Header(known, number, cells)
        widest_above = max(widest_above, filled(cells))
    if best is None and top:
        usual_width = Counter(filled(cells) for _, cells in top).most_common(1)[0][0]
        best = next(Header(0, number, cells) for number, cells in top if filled(cells) >= min(2, usual_width))
    return best


def _unique_names(header: list[Any]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for cell in header:
        name = "" if is_blank(cell) else str(cell).strip()
        seen[name] += 1
        names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return names


def named_rows(rows: Iterable[GridRow | BrokenRow], header: Header) -> Iterator[Row | BrokenRow]:
    """Leaves out empty rows and repeats of the header. A cell under no name is kept if it holds something."""
    names = _unique_names(header.cells)
    all_named = all(names)
    for row in rows:
        if row[0] <= header.number:
            continue
        if isinstance(row, BrokenRow):
            yield row
            continue
        number, cells = row
        if not cells or (len(names) > 1 and (cells == header.cells or all(map(is_blank, cells)))):
            continue
        if all_named and len(cells) == len(names):
            yield Row(number, dict(zip(names, cells, strict=True)))
        else:
            width = max(len(names), len(cells))
            padded = zip(names + [""] * (width - len(names)), cells + [None] * (width - len(cells)), strict=True)
            named = enumerate(padded, start=1)
            yield Row(
                number, {name or f"column_{at}": cell for at, (name, cell) in named if name or not is_blank(cell)}
            )
