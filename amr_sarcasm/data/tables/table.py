"""One file of any supported format, as a stream of rows that can be read again."""

import codecs
import shutil
import sys
import tempfile
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from ...columns import ReadOptions, known_names
from ...console import require
from ..streams import COMPRESSIONS, find_encoding, open_bytes, open_text
from .delimited import read_delimited
from .json_tables import holds_json_lines, read_json_document, read_json_lines
from .records import MAX_LINE_LENGTH, BrokenRow, Row

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")


class Table:
    """The content decides the format, so a wrong or missing suffix does no harm. "-" is standard input."""

    def __init__(self, source: str | Path, options: ReadOptions, cleanup: ExitStack) -> None:
        self.name = "standard input" if str(source) == "-" else str(source)
        self.options, self.cleanup = options, cleanup
        self.path = Path(source)
        self.encoding = "utf-8"
        if str(source) == "-":
            self.path = self._spool(sys.stdin.buffer)
        elif not self.path.exists() or self.path.is_dir():
            found = "a folder" if self.path.is_dir() else "nothing"
            raise FileNotFoundError(f"Expected a table file at {source}, found {found}. Check the path.")
        elif not self.path.is_file():  # a pipe can be read only once
            with self.path.open("rb") as pipe:
                self.path = self._spool(pipe)
        self.format = self._find_format()

    def _spool(self, stream: IO[bytes]) -> Path:
        path = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()), "input")
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        return path

    def _find_format(self) -> str:
        with open_bytes(self.path) as stream:
            magic = stream.read(4)
        if binary := {b"PAR1": "parquet", b"PK\x03\x04": "xlsx"}.get(magic):
            if self.path.suffix.lower() in COMPRESSIONS:  # both formats need to seek
                with open_bytes(self.path) as stream:
                    self.path = self._spool(stream)
            return binary
        if magic == b"\xd0\xcf\x11\xe0":
            raise ValueError(f"{self.name} is an old or password-protected Excel file. Save it as plain xlsx or CSV.")
        self.encoding = self.options.encoding or find_encoding(self.path)
        with open_text(self.path, self.encoding) as text:
            start = text.read(1 << 16).lstrip()
            start += text.readline(MAX_LINE_LENGTH) + text.read(100)  # a first line may be long
        opening = "".join(start[:200].split())[:2]
        if opening in ("[{", "[]", '["', "[["):
            return "json"
        if holds_json_lines(start):
            return "jsonl"
        if {".jsonl", ".ndjson"} & {suffix.lower() for suffix in self.path.suffixes}:
            return "jsonl"
        return "json" if opening in ('{"', "{}") else "csv"

    def place(self, number: int) -> str:
        return f"{'line' if self.format in ('csv', 'jsonl') else 'row'} {number} of {self.name}"

    @property
    def has_byte_order_mark(self) -> bool:
        with open_bytes(self.path) as stream:
            return stream.read(3).startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    def column_types(self) -> dict[str, Any] | None:
        """A Parquet file's Arrow types."""
        from .parquet import column_types

        return column_types(self.path) if self.format == "parquet" else None

    def __iter__(self) -> Generator[Row | BrokenRow]:
        names = known_names(self.options)
        if self.format == "csv":
            yield from read_delimited(self.path, self.encoding, names)
        elif self.format == "jsonl":
            yield from read_json_lines(self.path, self.encoding)
        elif self.format == "json":
            yield from read_json_document(self.path, self.encoding, names)
        elif self.format == "xlsx":
            from .workbooks import read_workbook

            with open_bytes(self.path) as stream:
                yield from read_workbook(stream, self.name, self.options.sheet, names)
        else:
            require("pyarrow")
            from .parquet import read_parquet

            yield from read_parquet(self.path, self.name)
