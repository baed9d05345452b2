"""Tables in memory. pandas and Arrow are recognised by their methods, so neither is imported unless it was passed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..columns import SAMPLE_ROWS, ReadOptions, choose_columns, make_room, unique_names
from ..pairs import as_list
from .verdicts import Verdict


class Frame:
    """A mapping of columns. The subclasses are for the other kinds."""

    def __init__(self, table: Any) -> None:
        self.table = table

    @staticmethod
    def of(table: Any) -> Frame:
        if hasattr(table, "iloc") and hasattr(table, "columns"):
            return _Pandas(table)
        if hasattr(table, "append_column") and hasattr(table, "schema"):
            return _Arrow(table)
        if isinstance(table, Mapping):
            return Frame(table)
        raise TypeError(
            f"Expected a DataFrame, an Arrow table or a mapping of columns, found {type(table).__name__}. "
            "For a Dataset, use dataset.map(scorer.score, batched=True); for lists of texts, scorer.predict."
        )

    def names(self) -> list[Any]:
        return list(self.table)

    def column(self, at: int, rows: int | None = None) -> list[Any]:
        return as_list(self.table[self.names()[at]])[:rows]

    def texts(self, comment_column: str | None, response_column: str | None) -> tuple[list[Any] | None, list[Any]]:
        names = unique_names(self.names())
        sample = {name: self.column(at, SAMPLE_ROWS) for at, name in enumerate(names)}
        found = choose_columns(sample, "the table", ReadOptions(comment_column, response_column), flag="{}=")
        comments = self.column(names.index(found.comment)) if found.comment else None
        return comments, self.column(names.index(found.response[0]))

    def with_verdicts(self, verdicts: list[Verdict]) -> Any:
        renamed = make_room(self.names(), ("prediction", "probability"))
        return self._extended(
            [renamed.get(name, name) for name in self.names()],
            [verdict["prediction"] for verdict in verdicts],
            [verdict["probability"] for verdict in verdicts],
        )

    def _extended(self, names: list[Any], predictions: list[Any], probabilities: list[Any]) -> Any:
        columns = {name: self.table[old] for name, old in zip(names, self.names(), strict=True)}
        if all(isinstance(column, np.ndarray) for column in columns.values()):
            return columns | {
                "prediction": np.array(predictions, object),
                "probability": np.array(probabilities, float),
            }
        return columns | {"prediction": predictions, "probability": probabilities}


class _Pandas(Frame):
    def column(self, at: int, rows: int | None = None) -> list[Any]:
        return self.table.iloc[:rows, at].tolist()

    def _extended(self, names: list[Any], predictions: list[Any], probabilities: list[Any]) -> Any:
        table = self.table if names == self.names() else self.table.set_axis(names, axis=1)
        table = table.assign(prediction=np.array(predictions, object), probability=np.array(probabilities, float))
        return table.astype({"prediction": "string"})


class _Arrow(Frame):
    def names(self) -> list[Any]:
        return self.table.schema.names

    def column(self, at: int, rows: int | None = None) -> list[Any]:
        return self.table.column(at)[:rows].to_pylist()

    def _extended(self, names: list[Any], predictions: list[Any], probabilities: list[Any]) -> Any:
        import pyarrow as pa

        table = self.table if names == self.names() else self.table.rename_columns(names)
        table = table.append_column("prediction", pa.array(predictions, pa.string()))
        return table.append_column("probability", pa.array(probabilities, pa.float64()))
