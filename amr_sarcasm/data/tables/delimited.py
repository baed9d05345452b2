"""CSV and TSV."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ...pairs import FIELD_TOO_LONG, MAX_FIELD_LENGTH
from ..streams import UNDECODABLE, is_undecodable, numbered_lines
from .grids import HEADER_WITHIN, GridRow, Header, filled, find_header, named_rows
from .records import BrokenRow, Row

_SARC_1_COLUMNS = "label comment author subreddit score ups downs date created_utc parent_comment".split()
_SARC_1_LINE = re.compile(r"[01]\t.*\t-?\d+\t\d{4}-\d\d\t\d+\t")

Line = tuple[int, str]


class _Lines:
    """Feeds the csv module, and takes back the lines that a stray quote swallowed."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.lines = iter(lines)
        self.returned: deque[Line] = deque()
        self.taken: list[Line] = []

    def __iter__(self) -> "_Lines":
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
            problem = None if _fits(cells, width) else f"expected {width} fields, found {len(cells)}; check its quotes"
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
        problem = UNDECODABLE if is_undecodable(text) else problem
        yield BrokenRow(number, problem, text) if problem else (number, cells if text.strip() else [])


def read_delimited(path: Path, encoding: str, known_names: set[str]) -> Iterator[Row | BrokenRow]:
    top = list(
        islice(((number, line) for number, line in numbered_lines(path, encoding) if line.strip()), HEADER_WITHIN)
    )
    if not top:
        return
    if "\0" in top[0][1]:
        raise ValueError(f"Expected a table in {path}, found binary data. Save it as CSV, JSONL, Parquet or xlsx.")
    if _SARC_1_LINE.match(top[0][1]):
        separator, header = "\t", Header(0, 0, _SARC_1_COLUMNS)
    else:
        separator, header = _find_separator(top, known_names, path)
    below = (line for line in numbered_lines(path, encoding) if line[0] >= header.number)
    yield from named_rows(_parse(below, separator, len(header.cells)), header)


def _find_separator(top: list[Line], known_names: set[str], path: Path) -> tuple[str, Header]:
    """The separator that reveals the most known names, then the widest header."""
    headers = {}
    for separator in ",\t;|":
        rows = [row for row in _parse(top, separator) if not isinstance(row, BrokenRow)]
        if header := find_header(rows, known_names):
            headers[separator] = header
    if not headers:
        raise ValueError(f"Expected a header row at the top of {path}, found {top[0][1][:80]!r}.")
    separator = max(headers, key=lambda candidate: (headers[candidate].known, len(headers[candidate].cells)))
    header = headers[separator]
    if len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:]):
        return separator + " ", header._replace(cells=[cell.strip().strip('"') for cell in header.cells])
    return separator, header
