"""A table in memory with a whole number for each cell, which NumPy counts."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from exactbayes.data.cases import Batch, CaseTable, Coded, Profile
from exactbayes.data.table import Binned, Column, Group, Tally

# A column's different cells, and an array of each row's index into them.
CodedCells = tuple[list[str], Any]
_is_short_decimal = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?").fullmatch


def sample_of(table: CaseTable, columns: Sequence[str], most: int) -> "CodedTable":
    """These columns of about `most` rows, sorted, so that their order in `table` is lost."""
    distinct = []
    for cells, codes in table.coded(columns, most):
        used, codes = np.unique(codes, return_inverse=True)
        texts, places = np.unique(np.array(cells, object)[used], return_inverse=True)
        distinct.append((texts.tolist(), places[codes]))
    order = np.lexsort([codes for _, codes in reversed(distinct)])
    coded = {column: (cells, codes[order]) for column, (cells, codes) in zip(columns, distinct)}
    sample = CodedTable(table.name, coded, len(order))
    sample.missing, sample.declared = table.missing, table.declared
    sample.notations, sample.keeps_case = table.notations, dict(table.keeps_case)
    return sample


class CodedTable(CaseTable):
    """A sample of another table. It is small, so it is never sampled again."""

    may_lack_header = False

    def __init__(self, name: str, columns: Mapping[str, CodedCells], rows: int) -> None:
        super().__init__(name, columns)
        self._coded, self.rows = columns, rows

    def _column(self, column: Column) -> CodedCells:
        if isinstance(column, str):
            return self._coded[column]
        cells, codes = self._coded[column.name]
        stand_ins, places = np.unique(
            np.array(_stand_ins(cells, column), object), return_inverse=True
        )
        return stand_ins.tolist(), places[codes]

    def count(self, groups: Sequence[Group]) -> list[Tally]:
        return [dict(counted(list(map(self._column, group)))) for group in groups]

    def profiles(self, columns: Sequence[str]) -> dict[str, Profile]:
        return {}

    def values(self, columns: Sequence[str], most: int) -> Iterator[Sequence[Sequence[Any]]]:
        yield [
            np.array(cells, object)[codes].tolist() for cells, codes in self.coded(columns, most)
        ]

    def coded(self, columns: Sequence[str], most: int) -> list[CodedCells]:
        return [self._coded[column] for column in columns]

    def batches(self, coded: Coded, raw: Sequence[str], separator: str = "") -> Iterator[Batch]:
        codes = np.empty((self.rows, len(coded)), np.int32)
        for index, (column, code) in enumerate(coded):
            cells, places = self._column(column)
            codes[:, index] = np.array(list(map(code, cells)), np.int32)[places]
        yield Batch(codes, list(next(self.values(raw, self.rows))), ())


def _stand_ins(cells: Sequence[str], column: Binned) -> list[str]:
    """For each cell, the first of its bin. As in `sql.binned`, one in doubt stands for itself."""
    cuts, markers = (
        [float(value) for value in values if abs(value) < 10**300]
        for values in (column.cuts, column.markers)
    )
    doubtful, first = {*cuts, *markers}, dict[int, str]()
    return [
        first.setdefault(bisect_left(cuts, number), cell)
        if not column.scale and _is_short_decimal(cell) and (number := float(cell)) not in doubtful
        else cell
        for cell in cells
    ]


def counted(columns: Sequence[CodedCells]) -> Iterator[tuple[tuple[str, ...], int]]:
    """Each combination of these columns' cells that occurs, and its number of rows."""
    sizes = [len(cells) for cells, _ in columns]
    counts = np.bincount(np.ravel_multi_index([codes for _, codes in columns], sizes))
    keys = np.flatnonzero(counts)
    places = np.unravel_index(keys, sizes)
    texts = (map(cells.__getitem__, at.tolist()) for (cells, _), at in zip(columns, places))
    return zip(zip(*texts), counts[keys].tolist())
