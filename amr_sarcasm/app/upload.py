"""One visitor's file, from its arrival to its deletion."""

import heapq
import re
import secrets
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from ..columns import Columns, ReadOptions, choose_columns
from ..data.reader import Pair, PairReader, cell, column_sample
from ..data.tables.table import Table
from ..explaining.effects import reasons_for
from ..pairs import is_blank
from ..prediction import score_files
from ..scoring.scorer import Scorer
from ..writing.text import Cells

_SHOWN_ROWS = 10


class Upload:
    def __init__(self, received: Path, private: Path, served: Path, kept_seconds: float) -> None:
        self.path = private / secrets.token_hex(16) / received.name
        self.output = served / secrets.token_hex(16) / f"{received.name.partition('.')[0]}-scored.xlsx"
        self.path.parent.mkdir()
        received.replace(self.path)
        self.options = ReadOptions()
        self.probabilities: list[float | None] = []
        self.flags: list[bool] = []
        self.timer = threading.Timer(kept_seconds, self.delete)
        self.timer.daemon = True
        self.timer.start()

    def delete(self) -> None:
        self.timer.cancel()
        for file in (self.path, self.output):
            shutil.rmtree(file.parent, ignore_errors=True)

    def worded(self, error: Exception) -> str:
        """Without the server's paths, or flags that a visitor cannot pass."""
        text = str(error).replace(str(self.path), self.path.name).replace("with --sheet", "above")
        return re.sub(r", or (pass|name a column of the header with) --[^.]*| Write \.csv or \.parquet\.", "", text)

    def columns(self, sheet: str | None) -> tuple[list[str], Columns | None]:
        """The names, and those that `amr predict` would use, if it can tell."""
        self.options = ReadOptions(sheet=sheet)
        with ExitStack() as cleanup:
            sample = column_sample(Table(self.path, self.options, cleanup))
        with suppress(ValueError):
            return list(sample), choose_columns(sample, self.path.name, self.options)
        return list(sample), None

    def score(self, scorer: Scorer, response: str, comment: str, reasons: bool, progress: Callable[..., object]) -> str:
        def watch(rows: Iterator[Cells], total: int) -> Iterator[Cells]:
            for done, row in enumerate(rows):
                if done % 500 == 0:
                    progress((done, total), desc="Scoring", unit="rows")
                self.probabilities.append(row["probability"])
                self.flags.append(row["prediction"] == scorer.rule.labels[1])
                yield row

        progress(0, desc="Checking the rows")
        self.options = ReadOptions(comment, response, sheet=self.options.sheet)
        self.probabilities, self.flags = [], []
        return score_files([str(self.path)], self.output, self.options, lambda: scorer, reasons=reasons, watch=watch)

    def _judged(self) -> Iterator[tuple[float, bool, Pair]]:
        with PairReader([self.path], self.options, labelled=False) as reader:
            for probability, flag, pair in zip(self.probabilities, self.flags, reader, strict=True):
                if probability is not None:
                    yield probability, flag, pair

    def most_sarcastic(self, scorer: Scorer) -> list[tuple[float, str, str]]:
        """The probability, the text and the reasons of each."""
        top = heapq.nlargest(_SHOWN_ROWS, (row for row in self._judged() if row[1]), key=lambda row: row[0])
        pairs = [(pair.comment, pair.response) for _, _, pair in top]
        reasons = reasons_for(scorer, pairs, scorer.scores(pairs))
        return [
            (probability, pair.response, why or "") for (probability, _, pair), why in zip(top, reasons, strict=True)
        ]

    def grouped(self, name: str) -> dict[str, list[bool]]:
        """The flags of the rows with each value of a column."""
        groups = defaultdict(list)
        for _, flag, pair in self._judged():
            value = cell(pair.cells, name)
            groups["(empty)" if is_blank(value) else str(value)].append(flag)
        return groups
