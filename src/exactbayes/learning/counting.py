"""The counts that `fit` needs, from the tallies that a table's engine has made."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactbayes.base.errors import Span
from exactbayes.data.cases import CaseTable
from exactbayes.data.table import Tally
from exactbayes.learning.fitting import CellCount
from exactbayes.model.network.conditionals import Rows, require_size
from exactbayes.model.network.variable import Key, Variable
from exactbayes.model.state_finder import StateFinder

# The cases with each state, or with None where the cell is missing, for each key of the parents.
_SparseCounts = dict[Key, dict[int | None, int | Fraction]]


class TalliedCounts:
    """The `CaseCounts` of a table, from a tally for each variable's name.

    A tally's key has the cells of the class, then of any other parents, and then of its variable.
    Once a variable is counted, `missing` has the cases that lack it, for each key of its parents.
    """

    def __init__(self, table: CaseTable, target: Variable, tallies: Mapping[str, Tally]) -> None:
        self._table, self._target, self._tallies = table, target, tallies
        self._finders: dict[Variable, StateFinder] = {}
        self._counts: dict[Variable, _SparseCounts] = {}
        self.missing: dict[Variable, dict[Key, int | Fraction]] = {}

    def by_state(self, variable: Variable, parents: Sequence[Variable], span: Span | None) -> Rows:
        counts = self._sparse_counts([*parents, variable], self._tallies[variable.name])
        missing = {key: row[None] for key, row in counts.items() if None in row}
        self._counts[variable], self.missing[variable] = counts, missing
        if len(parents) == 1:
            printed_rows = variable.size + 1 if missing else variable.size
            require_size(variable, printed_rows * self._target.size, span, 1)
        states = range(variable.size)
        return {key: tuple(row.get(state, 0) for state in states) for key, row in counts.items()}

    def by_cell(self, variable: Variable, parents: Sequence[Variable]) -> Sequence[CellCount]:
        [target], tally = parents, self._tallies[variable.name]
        classes = self._states(target, tally, 0)
        present: list[CellCount] = []
        missing = self.missing[variable] = {}
        for (label, cell), count in tally.items():
            if (state := classes[label]) is None:
                continue
            if self._table.is_missing(cell):
                missing[state,] = missing.get((state,), 0) + count
            else:
                present.append(((state,), cell, count))
        return present

    def by_class(self, variable: Variable) -> tuple[Any, Any]:
        """A counted feature's cases by class, as floats.

        They are a row for each state that occurs, and the row of the missing cells.
        """
        rows: dict[int | None, list[float]] = {}
        for key, row in self._counts[variable].items():
            for state, count in row.items():
                rows.setdefault(state, [0] * self._target.size)[key[0]] += float(min(count, 10**15))
        missing = np.array(rows.pop(None, [0] * self._target.size), float)
        return np.array(list(rows.values()), float).reshape(-1, self._target.size), missing

    def _states(self, variable: Variable, tally: Tally, place: int) -> dict[str, int | None]:
        if variable not in self._finders:
            self._finders[variable] = StateFinder(variable, self._table, variable.name)
        return {
            cell: self._finders[variable].state(cell) for cell in sorted({k[place] for k in tally})
        }

    def _sparse_counts(self, family: Sequence[Variable], tally: Tally) -> _SparseCounts:
        """The cases by the states of a `family`, less those in which a parent is missing."""
        states = [self._states(variable, tally, place) for place, variable in enumerate(family)]
        counts: _SparseCounts = {}
        for cells, count in tally.items():
            *key, state = (state_of[cell] for state_of, cell in zip(states, cells))
            if None not in key:
                row = counts.setdefault(tuple(key), {})  # type: ignore[arg-type]
                row[state] = row.get(state, 0) + count
        return dict(sorted(counts.items()))
