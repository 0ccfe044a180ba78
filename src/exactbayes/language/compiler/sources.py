"""Where a variable with no table of its own can get counts: `data`, or the totals of a table."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from exactbayes.base.errors import Span
from exactbayes.data.states import require_numbers
from exactbayes.data.table import Group
from exactbayes.model.core.model import WeightedData
from exactbayes.model.features import KINDS
from exactbayes.model.features.kind import CellCounts
from exactbayes.model.network.variable import Key, Variable
from exactbayes.model.state_finder import StateFinder
from exactbayes.numbers.arithmetic import Number, total

# A variable's parents, and then the variable.
Family: TypeAlias = tuple[Variable, ...]
Counts: TypeAlias = Mapping[Key, Number]


class CountSource(ABC):
    """A source of joint counts of some variables.

    `variables` are those that it counts. `incomplete` are those seen to be missing somewhere.
    """

    def __init__(self, variables: Iterable[Variable], span: Span) -> None:
        self.variables = dict.fromkeys(variables)
        self.span = span
        self.incomplete: set[Variable] = set()

    def prepare(self, families: Sequence[Family]) -> None:  # noqa: B027
        """Take notice of which counts will be asked for, so as to make them in one pass."""

    @abstractmethod
    def counts(self, family: Family) -> Counts:
        """The cases with each combination of these variables' states."""


class Totals(CountSource):
    """The row totals of a written table of counts, which count that table's parents."""

    def __init__(self, variables: Family, totals: Counts, span: Span) -> None:
        super().__init__(variables, span)
        self._totals = totals

    def counts(self, family: Family) -> Counts:
        places = [list(self.variables).index(variable) for variable in family]
        parts: dict[Key, list[Number]] = {}
        for key, count in self._totals.items():
            parts.setdefault(tuple(key[place] for place in places), []).append(count)
        return {key: total(counts) for key, counts in parts.items()}


class DataSource(CountSource):
    """The cases of one `data` statement, which count each variable that has a column."""

    def __init__(self, cases: WeightedData, variables: Iterable[Variable]) -> None:
        from exactbayes.model.column_values import as_read_by

        self._columns = {v: column for v in variables if (column := cases.column(v.name))}
        self._cases = cases._replace(table=as_read_by(cases.table, self._columns, cases.options))
        self._states: dict[Variable, dict[str, int | None]] = {}
        # For each table that it has supplied: the cases that blanks kept out, and all the cases.
        self.left_out: dict[Family, tuple[Number, Number]] = {}
        self.columns = cases.table.columns
        super().__init__(self._columns, cases.span)

    def prepare(self, families: Sequence[Family]) -> None:
        self._cases.table.tally(list(map(self._group, families)), self._cases.weight)

    def _group(self, family: Family) -> Group:
        return tuple(self._cases.table.binned(self._columns[v], v.cuts) for v in family)

    def counts(self, family: Family) -> Counts:
        counts: dict[Key, Number] = {}
        for key, _, count in self._cases_of(family, len(family)):
            counts[key] = counts.get(key, 0) + count
        self._record(family, total(counts.values()))
        return dict(sorted(counts.items()))

    def cell_counts(self, family: Family) -> CellCounts:
        """The cells of a normal or text feature, which comes last in its family."""
        present = [
            case
            for case in self._cases_of(family, len(family) - 1)
            if not self._cases.table.is_missing(case[1])
        ]
        if not KINDS[family[-1].kind].is_text:
            require_numbers(
                self._cases.table, self._columns[family[-1]], (c for _, c, _ in present)
            )
        self._record(family, sum(count for _, _, count in present))
        return present

    def _record(self, family: Family, counted: Number) -> None:
        [tally] = self._cases.table.tally([self._group(family)], self._cases.weight)
        cases = sum(tally.values())
        self.left_out[family] = cases - counted, cases

    def _cases_of(self, family: Family, with_states: int) -> CellCounts:
        """The states of the first few variables, the last one's cell, and the count."""
        [tally] = self._cases.table.tally([self._group(family)], self._cases.weight)
        states = [
            self._states_of(variable, (cells[index] for cells in tally))
            for index, variable in enumerate(family[:with_states])
        ]
        for cells, count in tally.items():
            key = tuple(s for known, cell in zip(states, cells) if (s := known[cell]) is not None)
            if len(key) == with_states:
                yield key, cells[-1], count

    def _states_of(self, variable: Variable, cells: Iterable[str]) -> dict[str, int | None]:
        if variable not in self._states:
            table, column = self._cases.table, self._columns[variable]
            finder = StateFinder(variable, table, column)
            distinct = set(cells)
            if variable.role == "class" and self._cases.is_file:
                table.require_headings(column, distinct)
            states = {cell: finder.state(cell) for cell in sorted(distinct)}
            self._states[variable] = states
            if None in states.values():
                self.incomplete.add(variable)
        return self._states[variable]
