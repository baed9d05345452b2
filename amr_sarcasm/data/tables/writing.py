"""Write scored rows as CSV, JSON Lines or Parquet."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

FORMATS = {".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".parquet": "parquet"}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"\s*[+-]?[$€£]?\.?\d[\d.,]*([eE][+-]?\d+)?%?\s*")

Cells = dict[str, Any]


class ColumnSurvey:
    """The columns of rows that need not share keys or types, as in Reddit's dumps."""

    def __init__(self) -> None:
        self.types: dict[str, set[type]] = {}
        self.declared: dict[str, Any] = {}  # Arrow types, where every input is Parquet and they agree
        self.has_large_integers: set[str] = set()

    def add(self, cells: Cells) -> None:
        for name, value in cells.items():
            kind = type(value)
            if kind is int and abs(value) > 2**53:
                self.has_large_integers.add(name)
                kind = int if -(2**63) <= value < 2**63 else object
            elif kind is list and not all(isinstance(item, str) for item in value):
                kind = object
            if name not in self.types:
                self.types[name] = set()
            self.types[name].add(kind)

    def declare(self, schemas: list[Any]) -> None:
        if all(schema is not None for schema in schemas):
            for name in self.types:
                found = {schema.field(name).type for schema in schemas if name in schema.names}
                if len(found) == 1:
                    self.declared[name] = found.pop()

    def arrow_type(self, name: str) -> Any:
        """None if no single type holds every value exactly."""
        import datetime

        import pyarrow as pa

        if name in self.declared:
            return self.declared[name]
        kinds = self.types[name] - {type(None)} or {str}
        if kinds == {int, float} and name not in self.has_large_integers:
            return pa.float64()
        simple = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), list: pa.list_(pa.string())}
        return (simple | {datetime.datetime: pa.timestamp("us")}).get(kinds.pop()) if len(kinds) == 1 else None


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


def write_text_rows(file: IO[str], rows: Iterable[Cells], names: list[str], format_name: str) -> None:
    """`file` should escape with backslashreplace, which for half an emoji is also its exact JSON form."""
    if format_name == "jsonl":
        file.writelines(to_json(row) + "\n" for row in rows)
    else:
        writer = csv.writer(file, delimiter="\t" if format_name == "tsv" else ",")
        writer.writerow(map(spreadsheet_safe, names))
        writer.writerows([spreadsheet_safe(row.get(name)) for name in names] for row in rows)


def _storable(value: Any) -> Any:
    """Parquet text is strict UTF-8, so half an emoji is written as its escape."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return [_storable(item) for item in value] if isinstance(value, list) else value


def write_parquet(file: IO[bytes], rows: Iterator[Cells], types: dict[str, Any]) -> None:
    """A column whose type is None is stored as JSON text."""
    import pyarrow as pa
    import pyarrow.parquet

    schema = pa.schema({_storable(name): pa.string() if kind is None else kind for name, kind in types.items()})
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while chunk := list(islice(rows, 16_384)):
            columns = []
            for (name, kind), field in zip(types.items(), schema, strict=True):
                values = [row.get(name) for row in chunk]
                if kind is None:
                    values = [None if value is None else to_json(value) for value in values]
                try:
                    columns.append(pa.array(values, field.type))
                except UnicodeEncodeError:
                    columns.append(pa.array(_storable(values), field.type))
            writer.write_table(pa.table(columns, schema=schema))
