"""The one reader behind `load_pairs` and every command: files in, a stream of pairs out."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..columns import Columns, ReadOptions, choose_columns
from ..console import say
from ..pairs import as_context, as_label, as_text, has_words, is_blank, normal_name
from .tables.records import BrokenRow, Row
from .tables.table import Table
from .threads import Key, ThreadIndex, own_key

_SAMPLE_ROWS = 1000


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


def _cell(cells: dict[str, Any], name: str | None) -> Any:
    """JSON rows may leave a key out, or spell it another way."""
    if name is None or name in cells:
        return cells.get(name)  # type: ignore[arg-type]
    return next((value for key, value in cells.items() if normal_name(key) == normal_name(name)), None)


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
        rows = iter(table)
        top = list(islice(rows, _SAMPLE_ROWS))
        sample = [row.cells for row in top if isinstance(row, Row)]
        if not sample:
            if top and isinstance(top[0], BrokenRow):
                raise Reject(table.place(top[0].number), top[0].reason, top[0].text).error()
            raise ValueError(f"Expected a header and at least one row in {table.name}, found no rows.")
        if table.format in ("json", "jsonl"):  # a key may first appear on any row
            keys = {key for cells in sample for key in cells}
            for row in rows:
                if isinstance(row, Row) and not keys.issuperset(row.cells):
                    keys.update(row.cells)
                    sample.append(row.cells)
        columns = choose_columns(sample, table.name, options, labelled)
        encoding = "" if table.encoding.lower().startswith("utf") else f" (read as {table.encoding})"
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
        parent = Key.parse(cells.get(columns.parent or ""))
        # Some exports repeat the post's title on each reply.
        names = columns.response[-1:] if parent.id else dict.fromkeys(("title", "selftext", *columns.response))
        text = "\n".join(filter(has_words, (as_text(cells.get(name)) for name in names)))
        has_title = "title" in cells or len(columns.response) > 1
        return own_key(_cell(cells, columns.id), parent, has_title), parent, text

    def _pair(self, cells: dict[str, Any], columns: Columns, with_context: bool) -> Pair:
        value = _cell(cells, columns.label)
        # In a thread, an unlabelled row is context for the others.
        label = None if columns.label is None or (self.threads and is_blank(value)) else as_label(value)
        if self.threads:
            key, parent, text = self._turn(cells, columns)
            return Pair(self.threads.context(key, parent) if with_context else "", text, label, cells)
        return Pair(as_context(_cell(cells, columns.comment)), as_text(_cell(cells, columns.response[0])), label, cells)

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
