"""xlsx."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import IO, Any

import openpyxl

from .grids import HEADER_WITHIN, GridRow, filled, find_header, named_rows
from .records import BrokenRow, Row


def _grid(sheet: Any) -> Iterator[GridRow]:
    sheet.reset_dimensions()  # some programs store a wrong size, which would hide rows
    rows = enumerate(map(list, sheet.iter_rows(values_only=True)), start=1)
    return ((number, cells) for number, cells in rows if filled(cells))


def read_workbook(stream: IO[bytes], name: str, sheet: str | None, known_names: set[str]) -> Iterator[Row | BrokenRow]:
    """Reads the named sheet, or the only one that has a header we know."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles, which do not matter here
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    except KeyError as error:
        raise ValueError(f"Expected an xlsx workbook in {name}, found another kind of archive.") from error
    with closing(workbook):
        sheets = [each for each in workbook.worksheets if sheet in (None, each.title)]
        found = {each.title: find_header(list(islice(_grid(each), HEADER_WITHIN)), known_names) for each in sheets}
        headers = {title: header for title, header in found.items() if header}
        headers = {title: header for title, header in headers.items() if header.known} or headers
        if len(headers) != 1:
            raise ValueError(
                f"Expected one sheet with a table in {name}, found {len(headers)} among {workbook.sheetnames}. "
                "Name one with --sheet."
            )
        ((title, header),) = headers.items()
        yield from named_rows(_grid(workbook[title]), header)
