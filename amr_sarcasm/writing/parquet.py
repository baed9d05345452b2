"""Write Parquet."""

import datetime
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet

from .survey import ColumnSurvey
from .text import Cells, characters_in, to_json

_GROUP_ROWS, _GROUP_CHARACTERS = 16_384, 16_000_000
_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    list: pa.list_(pa.string()),
    datetime.datetime: pa.timestamp("us"),
}


def column_types(survey: ColumnSurvey, declared: list[dict[str, Any] | None]) -> Iterator[Any]:
    """The inputs' own, if all are Parquet and agree. None where no single type holds every value exactly."""
    for name, found in survey.types.items():
        agreed = {types[name] for types in declared if types and name in types}
        kinds = found - {type(None)} or {str}
        if all(declared) and len(agreed) == 1:
            yield agreed.pop()
        elif kinds == {int, float} and name not in survey.has_large_integers:
            yield pa.float64()
        else:
            yield _TYPES.get(kinds.pop()) if len(kinds) == 1 else None


def _next_group(rows: Iterator[Cells]) -> list[Cells]:
    group, characters = [], 0
    for row in rows:
        group.append(row)
        characters += characters_in(row)
        if len(group) >= _GROUP_ROWS or characters >= _GROUP_CHARACTERS:
            break
    return group


def _storable(value: Any) -> Any:
    """Parquet text is strict UTF-8, so half an emoji is written as its escape."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return [_storable(item) for item in value] if isinstance(value, list) else value


def write_parquet(file: IO[bytes], rows: Iterator[Cells], types: dict[str, Any]) -> None:
    """A column whose type is None is stored as JSON text."""
    schema = pa.schema({_storable(name): pa.string() if kind is None else kind for name, kind in types.items()})
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while chunk := _next_group(rows):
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
