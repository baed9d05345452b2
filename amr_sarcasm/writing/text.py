"""Write scored rows as CSV or JSON Lines."""

import csv
import json
import math
import re
from collections.abc import Iterable
from typing import IO, Any

from ..console import printable

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"\s*[+-]?[$€£]?\.?\d[\d.,]*([eE][+-]?\d+)?%?\s*")

Cells = dict[str, Any]


def characters_in(value: Any) -> int:
    """About how much memory a row or a cell holds."""
    if isinstance(value, (dict, list, tuple)):
        items = value.values() if isinstance(value, dict) else value
        return sum([len(item) if type(item) is str else characters_in(item) for item in items])
    return len(value) if isinstance(value, bytes) else 8


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


def to_json(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except ValueError:  # JSON has no NaN
        return _ENCODER.encode(_without_nan(value))


def spreadsheet_safe(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return to_json(value) if isinstance(value, (list, dict)) else value


class _Terminal:
    def __init__(self, file: IO[str]) -> None:
        self.file = file

    def write(self, text: str) -> int:
        return self.file.write(printable(text))


def write_text_rows(
    file: IO[str], rows: Iterable[Cells], names: list[str], format_name: str, marked: bool = False
) -> None:
    """`file` should escape with backslashreplace, which for half an emoji is also its exact JSON form."""
    target = _Terminal(file) if file.isatty() else file
    if marked and target is file:
        file.write("\ufeff")
    if format_name == "jsonl":
        for row in rows:
            target.write(to_json(row) + "\n")
    else:
        writer = csv.writer(target, delimiter="\t" if format_name == "tsv" else ",")
        writer.writerow(map(spreadsheet_safe, names))
        writer.writerows([spreadsheet_safe(row.get(name)) for name in names] for row in rows)
