"""A model's estimated tables, made anew from some rows, and with one row taken away."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactbayes.learning.reading import CodedCases
from exactbayes.model.features import left_out
from exactbayes.model.features.kind import FeatureKind
from exactbayes.model.features.unbounded import Unbounded
from exactbayes.model.features.words import BagOfWords
from exactbayes.model.network.conditionals import Conditional, CountedTable, StatedTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import divide, is_zero, total


class Refitter:
    """Estimates a network's tables again from other cases.

    Stated probabilities stay as they are, and so does any table that lacks a column.
    """

    def __init__(self, network: Network, columns: Sequence[Variable]) -> None:
        self._network = network
        self._coded = {v: i for i, v in enumerate(v for v in columns if not v.kind)}
        self._raw = {v: i for i, v in enumerate(v for v in columns if v.kind)}
        self.tables = [
            table
            for table in network.conditionals.values()
            if isinstance(table, CountedTable | FeatureKind)
            and not isinstance(table, Unbounded)
            and all(v in self._coded or v in self._raw for v in (*table.parents, table.variable))
        ]

    def fitted(self, cases: CodedCases) -> Network:
        return self._network.replacing(self._fit(table, cases) for table in self.tables)

    def _fit(self, table: CountedTable | FeatureKind, cases: CodedCases) -> Conditional:
        variable, parents, span = table.variable, table.parents, table.span
        codes = cases.codes[:, [self._coded[v] for v in (*parents, variable) if not v.kind]]
        known = (codes >= 0).all(axis=1)
        codes, weights = codes[known], cases.weights[known]
        if isinstance(table, CountedTable):
            return table.recounted(
                CountedTable.fitted(variable, parents, span, _distinct(codes, weights), 0).counts
            )
        seen, cells = Counter[tuple[Key, str]](), cases.raw[known, self._raw[variable]]
        for key, cell, weight in zip(codes.tolist(), cells, weights.tolist()):
            seen[tuple(key), cell] += weight
        cell_counts = [(key, cell, count) for (key, cell), count in seen.items() if cell]
        return table.refitted(cell_counts)

    def without(self, fitted: Network, codes: Sequence[int], cells: Sequence[str]) -> Network:
        """`fitted` with one of its rows taken away."""
        changed: list[Conditional] = []
        for table in (fitted.conditionals[original.variable] for original in self.tables):
            key, variable = tuple(codes[self._coded[p]] for p in table.parents), table.variable
            if -1 in key:
                continue
            if isinstance(table, CountedTable) and codes[self._coded[variable]] >= 0:
                changed.append(table.without(key, codes[self._coded[variable]]))
            elif isinstance(table, FeatureKind) and cells[self._raw[variable]]:
                changed.append(table.without(key, cells[self._raw[variable]]))
        return fitted.replacing(changed)

    def without_any_of(self, fitted: Network, state: int) -> Network | None:
        """One network that serves for leaving out any row of one class, if the model is naive.

        Such a row consults only its own state's cell of each table, so every cell can be the one
        that has lost a case. These rows do not sum to 1, and need not.
        """
        target, inner = fitted.target, set[Variable]().union(*fitted.parents.values())
        changed: list[Conditional] = []
        for table in (fitted.conditionals[original.variable] for original in self.tables):
            if isinstance(table, BagOfWords) and table.parents == (target,):
                text_table = left_out.without_any_of(table, (state,))
                if text_table:
                    changed.append(text_table)
                    continue
            if type(table) is not CountedTable or table.has_gaps:
                return None
            if table.variable is target and not table.parents:
                changed.append(table.without((), state))
                continue
            counts = table.counts.get((state,), (0,) * table.variable.size)
            cases = total(counts) - 1 + table.smoothing * len(counts)
            is_leaf = table.parents == (target,) and table.variable not in inner
            if not is_leaf or is_zero(total(counts)) or is_zero(cases):
                return None
            rows = {key: table.row(key) or () for key in keys(table.parents)}
            rows[state,] = tuple(divide(n - 1 + table.smoothing, cases) if n else n for n in counts)
            changed.append(StatedTable(table.variable, table.parents, table.span, rows))
        return fitted.replacing(changed)


def _distinct(codes: NDArray[np.int32], weights: NDArray[Any]) -> Iterable[tuple[list[int], int]]:
    """Each distinct row of `codes`, with its total weight."""
    places, first = np.zeros(len(codes), np.int64), np.zeros(0, np.int64)
    for column in codes.T:
        _, first, places = np.unique(
            places * 2**31 + column, return_index=True, return_inverse=True
        )
    counts = np.zeros(len(first), weights.dtype)
    np.add.at(counts, places, weights)
    return zip(codes[first].tolist(), counts.tolist())
