"""Columns of Python values as a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from exactbayes.data.cases import Batch, CaseTable, Coded, Profile, sorted_sample
from exactbayes.data.table import Group, Tally, cell_text, column_name


class MemoryTable(CaseTable):
    may_lack_header = False

    def __init__(self, name: str, columns: Mapping[str, Sequence[object]], rows: int) -> None:
        super().__init__(name, columns)
        self._cells = {own: list(map(cell_text, values)) for own, values in columns.items()}
        self.rows = rows

    def count(self, groups: Sequence[Group]) -> list[Tally]:
        each = (Counter(zip(*(self._cells[column_name(c)] for c in own))) for own in groups)
        return [dict(sorted(own.items())) for own in each]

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
            codes[:, index] = list(map({c: code(c) for c in set(cells)}.__getitem__, cells))
        yield Batch(codes, [self._cells[column] for column in raw], ())
