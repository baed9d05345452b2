"""What must be known of all the rows before the first is written."""

from .text import Cells


class ColumnSurvey:
    """The columns of rows that need not share keys or types, as in Reddit's dumps."""

    def __init__(self) -> None:
        self.types: dict[str, set[type]] = {}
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
