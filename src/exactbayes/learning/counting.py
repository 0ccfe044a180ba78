"""A learnt model's tables as .nb text, from the counts of a table's own engine."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactbayes.base.errors import DataError
from exactbayes.base.text import name_text, quoted, state_text
from exactbayes.data.cases import CaseTable
from exactbayes.data.table import Tally
from exactbayes.model.features import KINDS
from exactbayes.model.features.kind import CellCounts
from exactbayes.model.features.normal import Normal, floor_of
from exactbayes.model.features.words import BagOfWords
from exactbayes.model.network.conditionals import require_size
from exactbayes.model.network.variable import Key, Variable, assignment
from exactbayes.model.state_finder import StateFinder
from exactbayes.numbers.arithmetic import number_text, total
from exactbayes.output.network_files.nb import block_text, comment_text, list_text

# The cases with each state, or with None where the cell is missing, for each key of the parents.
Counts = dict[Key, dict[int | None, int | Fraction]]


class Counting:
    """Turns tallies of cells into counts of states, and writes those as a model's tables.

    A tally's key has the cells of the class, then of any other parents, and then of its variable.
    """

    def __init__(self, table: CaseTable, target: Variable, classes: Tally) -> None:
        self._table, self._target = table, target
        self._finders: dict[Variable, StateFinder] = {}
        self.prior = self.counts([target], classes).get((), {})

    def _states(self, variable: Variable, tally: Tally, place: int) -> dict[str, int | None]:
        if variable not in self._finders:
            self._finders[variable] = StateFinder(variable, self._table, variable.name)
        return {
            cell: self._finders[variable].state(cell) for cell in sorted({k[place] for k in tally})
        }

    def counts(self, family: Sequence[Variable], tally: Tally) -> Counts:
        """The cases by the states of a `family`, less those in which a parent is missing."""
        states = [self._states(variable, tally, place) for place, variable in enumerate(family)]
        counts: Counts = {}
        for cells, count in tally.items():
            *key, state = (state_of[cell] for state_of, cell in zip(states, cells))
            if None not in key:
                row = counts.setdefault(tuple(key), {})  # type: ignore[arg-type]
                row[state] = row.get(state, 0) + count
        return dict(sorted(counts.items()))

    def by_class(self, counts: Counts) -> tuple[Any, Any]:
        """Float counts by class: a row for each state that occurs, and the missing cells' row."""
        rows: dict[int | None, list[float]] = {}
        for key, row in counts.items():
            for state, count in row.items():
                rows.setdefault(state, [0] * self._target.size)[key[0]] += float(min(count, 10**15))
        missing = np.array(rows.pop(None, [0] * self._target.size), float)
        return np.array(list(rows.values()), float).reshape(-1, self._target.size), missing

    def prior_text(self) -> str:
        states = enumerate(self._target.states)
        entries = (
            f"{state_text(state)}: {number_text(self.prior.get(s, 0))}" for s, state in states
        )
        return list_text(f"N({self._target}) = {{", entries, "}")

    def counts_text(self, family: Sequence[Variable], counts: Counts) -> str:
        """A block of counts with the class across the top, unless the feature has other parents."""
        *parents, variable = family
        labels: dict[int | None, str] = {s: str(variable.fixed(s)) for s in range(variable.size)}
        if len(parents) > 1:
            rows = [
                (assignment(parents, key), [number_text(row.get(s, 0)) for s in labels])
                for key, row in counts.items()
            ]
            return block_text("counts", list(labels.values()), rows)
        if any(None in row for row in counts.values()):
            labels[None] = f"{variable}=?"
        classes = range(self._target.size)
        require_size(variable, len(labels) * len(classes), None)
        rows = [
            (label, [number_text(counts.get((c,), {}).get(state, 0)) for c in classes])
            for state, label in labels.items()
        ]
        return block_text("counts", [str(self._target.fixed(c)) for c in classes], rows)

    def kind_text(self, variable: Variable, tally: Tally) -> str:
        """The statements that give a normal or a text feature its distribution."""
        states = self._states(self._target, tally, 0)
        cell_counts = [
            ((s,), key[-1], n) for key, n in tally.items() if (s := states[key[0]]) is not None
        ]
        present = [case for case in cell_counts if not self._table.is_missing(case[1])]
        if variable.kind == "normal":
            return "\n".join(self._normal(variable, present))
        table = KINDS[variable.kind].fitted(variable, [self._target], None, present, 0)
        assert isinstance(table, BagOfWords)
        return "\n".join(self._words(table, cell_counts))

    def _normal(self, variable: Variable, cell_counts: CellCounts) -> Iterator[str]:
        floor = floor_of(cell for _, cell, count in cell_counts if count)
        table = Normal.fitted(variable, [self._target], None, cell_counts, 0, floor)
        for key, (mean, variance) in table.rows.items():
            row, is_empty = table.row_term(key), key in table.empty_rows
            if is_empty and self.prior.get(key[0], 0) != 0:
                hint = f"add cases, or leave {variable} out of `--normal`"
                raise DataError(f"{row} has no variance: it has 0 cases", help=hint)
            if key in table.floored:
                yield comment_text(
                    f"{variable} does not vary in this class, so its variance is a floor of "
                    f"{number_text(floor)}: the square of its smallest step, over 12."
                )
            remark = "  # a stand-in: this class has no cases" if is_empty else ""
            numbers = f"mean={number_text(mean)}, variance={number_text(variance)}"
            yield f"{row} = normal({numbers}){remark}"

    def _words(self, table: BagOfWords, cell_counts: CellCounts) -> Iterator[str]:
        variable, counts, is_missing = table.variable, table.counts, self._table.is_missing
        for state in range(self._target.size):
            words: Mapping[str, Any] = counts.get((state,), {})
            by_frequency = sorted(words.items(), key=lambda pair: (-pair[1], pair[0]))
            entries = [f"{_word(word)}: {number_text(count)}" for word, count in by_frequency]
            missing = total(
                n for key, cell, n in cell_counts if key == (state,) and is_missing(cell)
            )
            opening = f"N({variable} | {self._target.fixed(state)}) = {{"
            if entries:
                yield list_text(opening, entries, "}")
            if missing != 0 or not entries:
                yield f"{opening}?: {number_text(missing)}}}"


def _word(word: str) -> str:
    return name_text(word) if word.isascii() else quoted(word)
