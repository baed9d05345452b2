"""Read xlsx."""

import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import IO, Any
from xml.parsers import expat

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from ...pairs import FIELD_TOO_LONG, MAX_FIELD_LENGTH
from .grids import HEADER_WITHIN, GridRow, filled, find_header, named_rows
from .records import BrokenRow, Row

_MAX_UNPACKED_BYTES = 2_000_000_000
_NO_VALUE = "a formula has no stored value; open the workbook in a spreadsheet and save it"


class _Survey:
    """What openpyxl's streaming reader does not tell of one XML part. It also refuses a huge cell early."""

    def __init__(self, part: IO[bytes]) -> None:
        self.merged: dict[int, list[tuple[int, int]]] = defaultdict(list)  # first row -> column, last row
        self.uncomputed: set[int] = set()
        self.row = self.length = 0
        self.tag, self.is_text, self.awaits_value = "", False, False
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler, parser.CharacterDataHandler = self.start, self.text
        parser.ParseFile(part)
        self.start("c", {})

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.tag = tag.rpartition(" ")[2]
        if self.tag in ("c", "row", "si"):
            if self.awaits_value:
                self.uncomputed.add(self.row)
            self.length, self.is_text, self.awaits_value = 0, attributes.get("t") == "str", False
            self.row = int(attributes.get("r", self.row + 1)) if self.tag == "row" else self.row
        elif self.tag == "f":
            self.awaits_value = not self.is_text  # a text result may be empty
        elif self.tag == "mergeCell":
            column, first, _, last = range_boundaries(attributes["ref"])
            self.merged[first].append((column - 1, last))

    def text(self, characters: str) -> None:
        self.awaits_value &= self.tag != "v"
        self.length += len(characters) * (self.tag in ("t", "v", "f"))
        if self.length > MAX_FIELD_LENGTH:
            raise ValueError(FIELD_TOO_LONG)


def _grid(sheet: Any, survey: _Survey) -> Iterator[GridRow | BrokenRow]:
    """A cell merged downwards belongs to each of its rows."""
    sheet.reset_dimensions()  # some programs store a wrong size, which would hide rows
    spanning: dict[int, tuple[int, Any]] = {}
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        cells = [unescape(value) if isinstance(value, str) else value for value in values]
        spanning = {column: span for column, span in spanning.items() if span[0] >= number}
        if number in survey.uncomputed:
            yield BrokenRow(number, _NO_VALUE, str(cells))
        elif filled(cells):
            for column, (_, value) in spanning.items():
                cells += [None] * (column + 1 - len(cells))
                cells[column] = value
            yield number, cells
        spanning |= {
            column: (last, cells[column]) for column, last in survey.merged.get(number, ()) if column < len(cells)
        }


def read_workbook(stream: IO[bytes], name: str, sheet: str | None, known_names: set[str]) -> Iterator[Row | BrokenRow]:
    """Reads the named sheet, or the only one that has a header we know."""
    try:
        archive = zipfile.ZipFile(stream)
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to over the limit of {_MAX_UNPACKED_BYTES:,} bytes")
        surveys = {part: _Survey(archive.open(part)) for part in archive.namelist() if part.endswith(".xml")}
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        with closing(workbook):
            sheets = {
                each: surveys[each._worksheet_path] for each in workbook.worksheets if sheet in (None, each.title)
            }
            tops = {each: islice(_grid(each, survey), HEADER_WITHIN) for each, survey in sheets.items()}
            found = {
                each: find_header([row for row in top if len(row) == 2], known_names) for each, top in tops.items()
            }
            headers = {each: header for each, header in found.items() if header}
            headers = {each: header for each, header in headers.items() if header.known} or headers
            if len(headers) != 1:
                raise ValueError(f"{len(headers)} of {workbook.sheetnames} hold a table; name one with --sheet")
            ((chosen, header),) = headers.items()
            yield from named_rows(_grid(chosen, sheets[chosen]), header)
    except (ValueError, LookupError, TypeError, SyntaxError, expat.ExpatError) as error:
        raise ValueError(f"Expected an xlsx workbook with one table in {name}, but: {error}.") from error
