"""Columns of Python values as a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from exactbayes.data.cases import Batch, CaseTable, Coded, Profile, sorted_sample
from exactbayes.data.table import CellNotation, Group, Tally, cell_text, column_name


class MemoryTable(CaseTable):
    """A table held as one list of cells for each column."""

    may_lack_header = False

    def __init__(self, name: str, columns: Mapping[str, Sequence[object]], rows: int) -> None:
        super().__init__(name, columns)
        self._cells = {column: list(map(cell_text, values)) for column, values in columns.items()}
        self.texts = {c for c, values in columns.items() if _are_texts(values)}
        self.rows = rows

    def count(self, groups: Sequence[Group]) -> list[Tally]:
        tallies: list[Tally] = []
        for group in groups:
            counts = Counter(zip(*(self._cells[column_name(column)] for column in group)))
            tallies.append(dict(sorted(counts.items())))
        return tallies

    def _respell(self, notations: Mapping[str, CellNotation], original: Self) -> None:
        super()._respell(notations, original)
        respelt = {c: [self.meant(c, cell) for cell in self._cells[c]] for c in notations}
        self._cells, self._meanings = self._cells | respelt, {}

    def advice(self, option: str, in_a_model: str) -> str:
        return f"give {option}"

    def profiles(self, columns: Sequence[str]) -> dict[str, Profile]:
        return {}

    def values(self, columns: Sequence[str], most: int) -> Iterator[Sequence[Sequence[Any]]]:
        cells = [self._cells[column] for column in columns]
        rows = sorted_sample(cells, most) if self.rows > most else range(self.rows)
        yield [[column[row] for row in rows] for column in cells]

    def batches(self, coded: Coded, raw: Sequence[str], separator: str = "") -> Iterator[Batch]:
        codes = np.empty((self.rows, len(coded)), np.int32)
        for index, (column, code) in enumerate(coded):
            cells = self._cells[column_name(column)]
            code_of = {cell: code(cell) for cell in set(cells)}
            codes[:, index] = list(map(code_of.__getitem__, cells))
        yield Batch(codes, [self._cells[column] for column in raw], ())


def _are_texts(values: Sequence[object]) -> bool:
    return all(isinstance(value, str) or not cell_text(value) for value in values)
