"""Write xlsx: text stays text, and no digit is lost."""

import datetime
import decimal
import math
import re
from collections.abc import Iterable
from typing import IO, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from .text import Cells, to_json

MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 1_048_575, 16_384, 32_767  # Excel's
_EXACT_BELOW = 10**15  # a spreadsheet keeps 15 digits
# What XML cannot hold or would alter, and text that would be taken for such an escape.
_ESCAPED = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _cell(sheet: Any, value: Any) -> Any:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, (int, float, decimal.Decimal)) and -_EXACT_BELOW < value < _EXACT_BELOW:
        return value
    if isinstance(value, (datetime.date, datetime.time)) and not getattr(value, "tzinfo", None):
        return value
    text = _ESCAPED.sub(
        lambda found: f"_x{ord(found[0]):04X}_", to_json(value) if isinstance(value, (list, dict)) else str(value)
    )
    if len(text) > MAX_CELL_LENGTH:  # openpyxl would cut it silently
        raise ValueError(
            f"An xlsx cell holds {MAX_CELL_LENGTH:,} characters, found {len(text):,}. Write .csv or .parquet."
        )
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # never a formula or an error
    return cell


def write_workbook(file: IO[bytes], rows: Iterable[Cells], names: list[str], total: int) -> None:
    if total > MAX_ROWS or len(names) > MAX_COLUMNS:
        raise ValueError(
            f"An xlsx sheet holds {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns, found {total:,} of {len(names):,}. "
            "Write .csv or .parquet."
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Scored")
    sheet.freeze_panes = "A2"
    try:
        sheet.append([_cell(sheet, name) for name in names])
        for row in rows:
            sheet.append([_cell(sheet, row.get(name)) for name in names])
    except BaseException:
        sheet.close()  # or openpyxl's half-written temporary file complains at exit
        raise
    book.save(file)
