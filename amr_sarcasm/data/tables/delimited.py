"""CSV, TSV, and plain lists of texts."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ...pairs import FIELD_TOO_LONG, MAX_FIELD_LENGTH
from ..streams import UNDECODABLE, is_undecodable, numbered_lines
from .grids import HEADER_WITHIN, GridRow, Header, better_header, filled, find_header, named_rows
from .records import BrokenRow, Row

_SARC_1_COLUMNS = "label comment author subreddit score ups downs date created_utc parent_comment".split()
_SARC_1_LINE = re.compile(r"[01]\t.*\t-?\d+\t\d{4}-\d\d\t\d+\t")
_NAME = re.compile(r"[\w-]+( [\w-]+)?")
_ONE_ROW_OR_SEVERAL = "a quote may join these lines into one row, or be part of the text; save the table as CSV"

Line = tuple[int, str]


class _Lines:
    """Feeds the csv module, and takes back the lines that a stray quote swallowed."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.lines = iter(lines)
        self.returned: deque[Line] = deque()
        self.taken: list[Line] = []

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        self.taken.append(self.returned.popleft() if self.returned else next(self.lines))
        return self.taken[-1][1]

    def keep_only_first(self) -> None:
        self.returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]


def _fits(cells: list[str], width: int | None) -> bool:
    return (
        width is None or len(cells) == width or not filled(cells) or (len(cells) > width and not filled(cells[width:]))
    )


def _parse(lines: Iterable[Line], separator: str, width: int | None = None) -> Iterator[GridRow | BrokenRow]:
    """`separator` may end with a space, as in "a, b". With `width`, a row of another width is broken."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_LENGTH))
    source = _Lines(lines)
    reader = csv.reader(source, delimiter=separator[0], skipinitialspace=len(separator) > 1, strict=True)
    while True:
        source.taken.clear()
        try:
            cells = next(reader)
            # In a lone column, a separator that ends an unquoted line is part of the text.
            is_cut = width == 1 and len(cells) > 1 and not source.taken[0][1].startswith('"')
            fits = _fits(cells, width) and not is_cut
            problem = None if fits else f"expected {width} fields, found {len(cells)}; check its quotes"
        except StopIteration:
            return
        except csv.Error as error:
            problem = FIELD_TOO_LONG if "limit" in str(error) else "a quote is stray or never closed"
            source.keep_only_first()
        number, text = source.taken[0][0], "".join(line for _, line in source.taken)
        if problem and problem != FIELD_TOO_LONG and (separator == "\t" or width == 1):
            # TSV files and lists of texts are often written with no quoting at all.
            cells = [text.rstrip("\r\n")] if width == 1 else text.rstrip("\r\n").split("\t")
            problem = None if len(source.taken) == 1 and _fits(cells, width) else problem
        elif separator == "\t" and width and width > 1 and len(source.taken) > 1:
            problem = _ONE_ROW_OR_SEVERAL if all(line.count("\t") == width - 1 for _, line in source.taken) else problem
        problem = UNDECODABLE if is_undecodable(text) else problem
        yield BrokenRow(number, problem, text) if problem else (number, cells if text.strip() else [])


def read_delimited(path: Path, encoding: str, known_names: set[str]) -> Iterator[Row | BrokenRow]:
    def lines(start: int = 0) -> Iterator[Line]:
        return (line for line in numbered_lines(path, encoding) if line[0] >= start)

    start, first = next((line for line in lines() if line[1].strip()), (0, ""))
    if "\0" in first:
        raise ValueError(f"Expected a table in {path}, found binary data. Save it as CSV, JSONL, Parquet or xlsx.")
    if _SARC_1_LINE.match(first):
        yield from named_rows(_parse(lines(), "\t", len(_SARC_1_COLUMNS)), Header(0, _SARC_1_COLUMNS))
        return
    tops = {separator: list(islice(_parse(lines(start), separator), HEADER_WITHIN)) for separator in ",\t;|"}
    reading = _first_reading(tops, known_names, may_be_a_list=".txt" in (suffix.lower() for suffix in path.suffixes))
    if reading is None:
        for number, line in (line for line in lines() if line[1].strip()):
            text = line.rstrip("\r\n")
            yield BrokenRow(number, UNDECODABLE, line) if is_undecodable(line) else Row(number, {"text": text})
        return
    separator, header = reading
    if len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:]):
        separator, header = separator + " ", header._replace(cells=[cell.strip().strip('"') for cell in header.cells])
    yield from named_rows(_parse(lines(header.number), separator, len(header.cells)), header)


def _first_reading(
    tops: dict[str, list[GridRow | BrokenRow]], known_names: set[str], may_be_a_list: bool
) -> tuple[str, Header] | None:
    """The separator whose header comes first, of those that know a name or fit every row. None for a list."""
    fitting: list[tuple[str, Header]] = []
    others: list[tuple[str, Header]] = []
    for separator, top in tops.items():
        if header := find_header([row for row in top if not isinstance(row, BrokenRow)], known_names):
            below = [row for row in top if row[0] > header.number]
            fits = len(header.cells) > 1 and all(len(row) == 2 and _fits(row[1], len(header.cells)) for row in below)
            if may_be_a_list:  # a line of it can hold a comma, or end in "post"
                is_named = all(_NAME.fullmatch(cell.strip() if header.known else cell) for cell in header.cells if cell)
                is_first = header.number == top[0][0]
                if not (is_named or separator == "\t") or not ((header.known and is_first) or (fits and below)):
                    continue
            (fitting if header.known or (fits and below) else others).append((separator, header))
    if not fitting:
        return max(others, key=lambda reading: len(reading[1].cells), default=None)
    first = min(fitting, key=lambda reading: (reading[1].number, -reading[1].known, -len(reading[1].cells)))
    # A title with one known name has no separator, so the real header may show under another.
    best = better_header(first[1], [header for _, header in fitting]) if len(first[1].cells) == 1 else first[1]
    return next(reading for reading in fitting if reading[1] is best)
