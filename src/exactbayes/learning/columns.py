"""A table's rows in memory, as the choices that learning makes need them."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactbayes.data.cases import CaseTable, sampled
from exactbayes.data.labels import cell_number, is_plain_number
from exactbayes.data.scales import seconds
from exactbayes.model.network.variable import Variable
from exactbayes.model.state_finder import StateFinder

# The codes of cells that have no value.
MISSING, UNREADABLE = -1, -2
# Choices are made on no more rows than this.
SAMPLE_ROWS = 50_000

Codes = NDArray[np.int32]


class CodedColumn(NamedTuple):
    """A column of a table, with a whole number for each cell.

    `codes` point into `values`: states, numbers in rising order, or the cells themselves.
    If it `is_stated`, its states or its `cuts` were given, and are not chosen from the rows.
    Numbers on a `scale` are seconds. If it `takes_nearest`, an unseen number is the nearest seen.
    """

    name: str
    kind: str
    values: Sequence[Any]
    codes: Codes
    cuts: tuple[Fraction, ...] = ()
    is_stated: bool = False
    scale: str = ""
    takes_nearest: bool = False


class Rows(NamedTuple):
    """Coded rows, each labelled with one of so many `classes`, and with a weight that may be 0."""

    columns: Sequence[CodedColumn]
    labels: Codes
    classes: int
    weights: NDArray[np.float64]

    def to_choose_by(self) -> "Rows":
        """The rows with a label and a weight, or a sample of them that ignores their order."""
        kept = np.flatnonzero(self.weights * (self.labels >= 0))
        if len(kept) > SAMPLE_ROWS:
            # As a table sorts them for its own sample. Unsigned, a blank's code comes last.
            codes = [self.labels, *(column.codes for column in self.columns)]
            keys = [self.weights[kept], *(key[kept].astype(np.uint32) for key in reversed(codes))]
            kept = kept[np.lexsort(keys)][sampled(len(kept), SAMPLE_ROWS)]
        columns = [column._replace(codes=column.codes[kept]) for column in self.columns]
        return Rows(columns, self.labels[kept], self.classes, self.weights[kept])

    def by_class(self, codes: Codes, size: int) -> NDArray[np.float64]:
        """The cases of each class with each code. Those that have none are left out."""
        known = codes >= 0
        places = codes[known].astype(np.int64) * self.classes + self.labels[known]
        counts = np.bincount(places, self.weights[known], size * self.classes)
        return counts.reshape(size, self.classes).astype(np.float64)


def read_rows(
    table: CaseTable,
    target: Variable,
    kinds: Mapping[str, str],
    states: Mapping[str, Variable],
    cuts: Mapping[str, tuple[Fraction, ...]],
    weight: str | None,
    most: int,
) -> Rows:
    """The class, the weight and the columns named in `kinds`, coded in memory.

    Each column that is categorical has `states`, and some others have `cuts`.
    """
    names = [table.column(target.name), *kinds]
    if weight:
        names.append(weight)
    cells_and_places = dict(zip(names, table.coded(names, most)))

    def coded(name: str, codes: Sequence[int | None]) -> Codes:
        code_of_cell = np.array([MISSING if code is None else code for code in codes], np.int32)
        places: Codes = cells_and_places[name][1]
        return code_of_cell[places]

    def column(name: str, kind: str) -> CodedColumn:
        cells = cells_and_places[name][0]
        if kind == "categorical":
            finder = StateFinder(states[name], table, name)
            codes = coded(name, list(map(finder.find, cells)))
            labels = CodedColumn(name, kind, states[name].states, codes, (), name in table.declared)
            return labels._replace(takes_nearest=name in table.nearest)
        present = {cell for cell in cells if not table.is_missing(cell)}
        values: dict[str, Any]
        if kind in ("bins", "normal"):
            values = _numbers(present, table.scale(name))
        else:
            values = {cell: cell for cell in present}
        ordered = sorted(set(values.values())) if kind == "bins" else sorted(values)
        place = {value: index for index, value in enumerate(ordered)}
        places = {cell: place[value if kind == "bins" else cell] for cell, value in values.items()}
        codes = coded(name, [places.get(c, UNREADABLE if c in present else MISSING) for c in cells])
        return CodedColumn(
            name, kind, ordered, codes, cuts.get(name, ()), name in cuts, table.scale(name)
        )

    class_column = names[0]
    class_cells, _ = cells_and_places[class_column]
    class_finder = StateFinder(target, table, class_column)
    labels = coded(class_column, list(map(class_finder.find, class_cells)))
    weights = np.ones(len(labels))
    if weight:
        cells, codes = cells_and_places[weight]
        weight_of_cell = [float(min(table.weight(weight, cell), 10**15)) for cell in cells]
        weights = np.array(weight_of_cell)[codes]
    columns = [column(name, kind) for name, kind in kinds.items()]
    return Rows(columns, labels, target.size, weights)


def _numbers(cells: Collection[str], scale: str) -> dict[str, Any]:
    """Decimals are as exact as fractions, and far quicker to sort."""
    if scale:
        return {cell: value for cell in cells if (value := seconds(cell, scale)) is not None}
    numbers = {
        cell: Decimal(cell) if is_plain_number(cell) else cell_number(cell) for cell in cells
    }
    return {cell: number for cell, number in numbers.items() if number is not None}


def entropy(counts: NDArray[np.float64]) -> Any:
    """The bits that it takes to name the class of each case, summed along the last axis."""

    def n_log_n(count: Any) -> Any:
        return count * np.log2(np.maximum(count, 1e-300))

    return n_log_n(counts.sum(axis=-1)) - n_log_n(counts).sum(axis=-1)
