"""Read Parquet."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from ...columns import unique_names
from .records import Row

_BATCH_ROWS = 256  # few, since a row may carry a picture


def _open(path: Path) -> pyarrow.parquet.ParquetFile:
    # Unbuffered, the reader holds a whole row group, which is often the whole file.
    return pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)


def column_types(path: Path) -> dict[str, pa.DataType]:
    with _open(path) as file:
        return dict(zip(unique_names(file.schema_arrow.names), file.schema_arrow.types, strict=True))


def read_parquet(path: Path, name: str) -> Iterator[Row]:
    try:
        with _open(path) as file:
            # pandas keeps an index of evenly spaced numbers in the metadata alone.
            indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            ranges = [index for index in indexes if isinstance(index, dict) and index["name"] is not None]
            names = unique_names([*file.schema_arrow.names, *(index["name"] for index in ranges)])
            batches = file.iter_batches(_BATCH_ROWS, use_threads=False)
            rows = (row for batch in batches for row in zip(*(each.to_pylist() for each in batch.columns), strict=True))
            for at, row in enumerate(rows):
                values = (*row, *(index["start"] + at * index["step"] for index in ranges))
                yield Row(at + 1, dict(zip(names, values, strict=True)))
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{name} is truncated or damaged ({error}). Fetch or save it again.") from error
    except (OverflowError, ValueError) as error:
        raise ValueError(f"{name} has a date or time that Python cannot hold ({error}). Store it as text.") from error
