"""The one reader behind `load_pairs` and every command: files in, a stream of pairs out."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..columns import SAMPLE_ROWS, Columns, ReadOptions, choose_columns
from ..console import say
from ..pairs import as_context, as_label, as_text, has_words, is_blank, normal_name
from .tables.records import BrokenRow, Row
from .tables.table import Table
from .threads import LOST_DIGITS, Key, ThreadIndex, look_rounded, own_key


class Pair(NamedTuple):
    comment: str
    response: str
    label: int | None
    cells: dict[str, Any]


class Reject(NamedTuple):
    place: str
    reason: str
    text: str

    def error(self, advice: str = "Fix or remove that row.") -> ValueError:
        return ValueError(f"Cannot read {self.place}: {self.reason}. {advice}")


def cell(cells: Any, name: str | None) -> Any:
    """JSON rows may leave a key out, spell it another way, or nest it, as in snippet.textOriginal."""
    if name is None or not isinstance(cells, dict):
        return None
    if name in cells:
        return cells[name]
    outer, _, inner = name.partition(".")
    if inner and outer in cells:
        return cell(cells[outer], inner)
    return next((value for key, value in cells.items() if normal_name(key) == normal_name(name)), None)


def _fields(cells: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in cells.items():
        yield prefix + name, value[:300] if isinstance(value, (str, bytes)) else value
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")


def column_sample(table: Table) -> dict[str, list[Any]]:
    """The start of each column's first values, nested fields included."""
    sample: dict[str, list[Any]] = defaultdict(list)
    first = None
    nested = "." in f"{table.options.comment_column}{table.options.parent_column}"
    # In JSON, a key may first appear on any row.
    for at, row in enumerate(islice(table, None if table.format in ("json", "jsonl") else SAMPLE_ROWS)):
        first = first or row
        if isinstance(row, Row) and (at < SAMPLE_ROWS or nested or not sample.keys() >= row.cells.keys()):
            for name, value in _fields(row.cells):
                if at < SAMPLE_ROWS or name not in sample:
                    sample[name].append(value)
    if not sample:
        if isinstance(first, BrokenRow):
            raise Reject(table.place(first.number), first.reason, first.text).error()
        raise ValueError(f"Expected a header and at least one row in {table.name}, found no rows.")
    return sample


class PairReader(ExitStack):
    """Use in a `with` block. It can be iterated more than once, and says which columns it uses."""

    def __init__(self, sources: Sequence[str | Path], options: ReadOptions, labelled: bool) -> None:
        super().__init__()
        self.threads: ThreadIndex | None = None
        with ExitStack() as cleanup:
            self.tables = [Table(source, options, cleanup) for source in sources]
            self.columns = [self._choose_columns(table, options, labelled) for table in self.tables]
            if options.id_column:
                if not any(columns.parent for columns in self.columns):
                    raise ValueError(
                        f"Expected a column {options.parent_column!r}, found it in no file. Check --parent_column."
                    )
                self.threads = ThreadIndex(self._turns())
                cleanup.callback(self.threads.close)
                say(self.threads.summary())
            self.push(cleanup.pop_all())

    @staticmethod
    def _choose_columns(table: Table, options: ReadOptions, labelled: bool) -> Columns:
        sample = column_sample(table)
        columns = choose_columns(sample, table.name, options, labelled)
        for name in filter(None, (columns.id, columns.parent)):
            if look_rounded(sample[name]):
                raise ValueError(f"The column {name!r} of {table.name} {LOST_DIGITS}.")
        encoding = "" if table.encoding.lower().startswith(("utf", "ascii")) else f" (read as {table.encoding})"
        say(f"{table.name}{encoding}: {columns}")
        return columns

    def _turns(self) -> Iterator[tuple[Key, Key, str]]:
        for table, columns in zip(self.tables, self.columns, strict=True):
            for row in table:
                try:
                    if isinstance(row, Row):
                        yield self._turn(row.cells, columns)
                except ValueError:
                    continue  # named when the pairs are read

    @staticmethod
    def _turn(cells: dict[str, Any], columns: Columns) -> tuple[Key, Key, str]:
        """A thread row's own key, its parent's key and its text. Posts may share a file with replies."""
        parent = Key.parse(cell(cells, columns.parent))
        # Some exports repeat the post's title on each reply.
        names = columns.response[-1:] if parent.id else dict.fromkeys(("title", "selftext", *columns.response))
        text = "\n".join(
            filter(
                has_words,
                (as_text(cell(cells, name) if name in columns.response else cells.get(name)) for name in names),
            )
        )
        has_title = "title" in cells or len(columns.response) > 1
        return own_key(cell(cells, columns.id), parent, has_title), parent, text

    def _pair(self, cells: dict[str, Any], columns: Columns, with_context: bool) -> Pair:
        value = cell(cells, columns.label)
        label = None if is_blank(value) else as_label(value)
        if self.threads:
            key, parent, text = self._turn(cells, columns)
            return Pair(self.threads.context(key, parent) if with_context else "", text, label, cells)
        return Pair(as_context(cell(cells, columns.comment)), as_text(cell(cells, columns.response[0])), label, cells)

    def read(self, with_context: bool = True) -> Iterator[Pair | Reject]:
        """Every row, in order. A pass that only checks the rows can skip building threads."""
        for table, columns in zip(self.tables, self.columns, strict=True):
            for row in table:
                if isinstance(row, BrokenRow):
                    yield Reject(table.place(row.number), row.reason, row.text)
                    continue
                try:
                    yield self._pair(row.cells, columns, with_context)
                except ValueError as error:
                    yield Reject(table.place(row.number), str(error), json.dumps(row.cells, default=str))

    def __iter__(self) -> Iterator[Pair]:
        """Every pair; a broken row is an error."""
        for pair in self.read():
            if isinstance(pair, Reject):
                raise pair.error()
            yield pair
