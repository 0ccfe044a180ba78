"""A model's estimated tables, made anew from some rows in memory."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactbayes.base.errors import Span
from exactbayes.learning.fitting import CellCount, refit
from exactbayes.learning.reading import CodedCases
from exactbayes.model.features.kind import FeatureKind
from exactbayes.model.network.conditionals import Conditional, CountedTable, Rows
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import COUNT, REAL, Key, Variable


class FittedModel(NamedTuple):
    """A network fitted to some of a table's rows, and all the rows as its variables see them.

    The `cases` have a column for each variable in `observed`, and then for the class.
    """

    network: Network
    observed: Sequence[Variable]
    cases: CodedCases


class CodedCounts:
    """The `CaseCounts` of rows in memory, which have a column for each of some variables."""

    def __init__(self, columns: Sequence[Variable], cases: CodedCases) -> None:
        self._coded, self._raw = column_places(columns)
        self._cases = cases

    def by_state(self, variable: Variable, parents: Sequence[Variable], span: Span | None) -> Rows:
        codes, known = self._known([*parents, variable])
        counts = _distinct(codes, self._cases.weights[known])
        return CountedTable.fitted(variable, parents, span, counts, 0).counts

    def by_cell(self, variable: Variable, parents: Sequence[Variable]) -> Sequence[CellCount]:
        codes, known = self._known(parents)
        cells, weights = (
            self._cases.raw[known, self._raw[variable]],
            self._cases.weights[known],
        )
        seen = Counter[tuple[Key, str]]()
        for key, cell, weight in zip(codes.tolist(), cells, weights.tolist()):
            seen[tuple(key), cell] += weight
        return [(key, cell, count) for (key, cell), count in seen.items() if cell]

    def _known(self, variables: Sequence[Variable]) -> tuple[NDArray[np.int32], Any]:
        """These variables' codes in the rows that lack none of them, and a mask of those rows."""
        codes = self._cases.codes[:, [self._coded[variable] for variable in variables]]
        known = (codes >= 0).all(axis=1)
        return codes[known], known


def column_places(columns: Sequence[Variable]) -> tuple[dict[Variable, int], dict[Variable, int]]:
    """The place of each variable among the codes of `CodedCases`, or among its raw cells."""
    coded = {v: place for place, v in enumerate(v for v in columns if not v.kind)}
    raw = {v: place for place, v in enumerate(v for v in columns if v.kind)}
    return coded, raw


def estimated_tables(network: Network, columns: Sequence[Variable]) -> list[Conditional]:
    """The tables that cases with these columns can estimate. Stated probabilities are not."""
    present = set(columns)
    return [
        table
        for table in network.conditionals.values()
        if isinstance(table, CountedTable | FeatureKind)
        and table.variable.kind not in (REAL, COUNT)
        and present.issuperset((*table.parents, table.variable))
    ]


def refitted(network: Network, columns: Sequence[Variable], cases: CodedCases) -> Network:
    """The network with its `estimated_tables` made anew from these cases."""
    counts = CodedCounts(columns, cases)
    return network.replacing(refit(table, counts) for table in estimated_tables(network, columns))


def _distinct(codes: NDArray[np.int32], weights: NDArray[Any]) -> Iterable[tuple[list[int], int]]:
    """Each distinct row of `codes`, with its total weight."""
    order = np.lexsort(codes.T[::-1])
    codes = codes[order]
    starts = np.flatnonzero(np.diff(codes, axis=0, prepend=-1).any(axis=1))
    return zip(codes[starts].tolist(), np.add.reduceat(weights[order], starts).tolist())
