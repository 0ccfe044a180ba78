"""What learning chooses for one feature: its states or cuts, its parents and its smoothing."""

from bisect import bisect_left
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactbayes.data.scales import cut_text
from exactbayes.data.states import FEW_VALUES, nearest_number
from exactbayes.learning import cuts as cutting
from exactbayes.learning.columns import MISSING, CodedColumn, Codes, Rows
from exactbayes.model.network.backoff import BackoffSteps
from exactbayes.model.network.variable import Variable, binned_variable
from exactbayes.numbers.arithmetic import label_value

# How many cases a row's coarser table counts as, where that has one feature fewer.
LEAN = 10
_EVEN_BINS = 5


class Feature(NamedTuple):
    """The choices that make a feature of a column.

    `parents` are those besides the class. If `doubt` is not 0, the table for each class is smoothed
    towards that for all the classes together, which counts as so many cases.
    """

    name: str
    kind: str
    states: tuple[str, ...] = ()
    cuts: tuple[Fraction, ...] = ()
    has_blank: bool = False
    parents: tuple[str, ...] = ()
    doubt: int = 0
    scale: str = ""

    @property
    def size(self) -> int:
        size = len(self.cuts) + 1 if self.cuts else len(self.states)
        return size + 1 if self.has_blank else size

    def variable(self) -> Variable:
        if self.kind == "bins":
            cuts = [cut_text(cut, self.scale) for cut in self.cuts]
            return binned_variable(self.name, cuts, self.has_blank)
        kind = "" if self.kind == "categorical" else self.kind
        states = [*self.states, ""] if self.has_blank else list(self.states)
        return Variable(self.name, states, "feature", kind=kind)

    def backoff_steps(self, parents: tuple[Variable, ...]) -> BackoffSteps:
        """The coarser tables that this one is smoothed towards, each with its weight in cases.

        `parents` start with the class.
        """
        fewer = [(LEAN, parents[:kept]) for kept in range(len(parents) - 1, 0, -1)]
        return [*fewer, (self.doubt, ())] if self.doubt else []

    def codes(self, column: CodedColumn) -> Codes:
        """Each row's state, or MISSING if it has none."""
        if self.cuts:
            edges = [bisect_left(column.values, cut) for cut in self.cuts]
            states = np.searchsorted(edges, np.arange(len(column.values)), "right").tolist()
        else:
            place = {state: index for index, state in enumerate(self.states)}
            states = [place.get(value, MISSING) for value in column.values]
            if column.takes_nearest:
                numbers = list(map(label_value, self.states))
                for index, number in enumerate(map(label_value, column.values)):
                    if states[index] == MISSING and number is not None:
                        near = nearest_number(numbers, number)
                        states[index] = MISSING if near is None else near
        blank = self.size - 1 if self.has_blank else MISSING
        return np.array([*states, MISSING, blank], np.int32)[column.codes]


def forms_of(column: CodedColumn, rows: Rows, structure: str) -> list[Feature]:
    """The ways to make a feature of a column. Only `best` has more than one to choose from."""
    name, kind, values, codes, cuts, is_stated, scale, _ = column
    if kind not in ("bins", "categorical"):
        return [Feature(name, kind)]
    counts = rows.by_class(codes, len(values))
    seen = np.flatnonzero(counts.any(axis=1))
    has_blank = structure != "naive" and bool(rows.weights[codes == MISSING].any())
    seen_values = [values[index] for index in seen.tolist()]
    if kind == "categorical":
        states = tuple(values if is_stated or not seen_values else seen_values)
        return [Feature(name, kind, states, (), has_blank and "" not in states)]
    if not cuts and scale and len(seen) <= FEW_VALUES and len(seen) * 2 <= counts.sum():
        cuts = cutting.between_all(seen_values, scale)
    if not cuts:
        cuts = cutting.by_class(seen_values, counts[seen], scale)
    if not cuts:
        cuts = cutting.even(seen_values, counts[seen], 2, scale)
    options = [cuts]
    if structure == "best" and not is_stated:
        bins = next((n for n in range(2, _EVEN_BINS) if (n + 1) ** 3 > counts.sum()), _EVEN_BINS)
        options.append(cutting.even(seen_values, counts[seen], bins, scale))
    return [
        Feature(name, kind, (), option, has_blank, scale=scale) for option in dict.fromkeys(options)
    ]
