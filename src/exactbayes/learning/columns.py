"""A table's rows in memory, as the choices that learning makes need them."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactbayes.data.cases import CaseTable, sampled
from exactbayes.data.labels import cell_number, is_plain_number
from exactbayes.model.network.variable import Variable
from exactbayes.model.state_finder import StateFinder

# The codes of cells that have no value.
MISSING, UNREADABLE = -1, -2
# Choices are made on no more rows than this.
SAMPLE_ROWS = 50_000

Codes = NDArray[np.int32]


class CodedColumn(NamedTuple):
    """`codes` point into `values`: states, numbers in rising order, or the cells themselves.

    What `is_stated`, its states or its `cuts`, is not chosen from the rows.
    """

    name: str
    kind: str
    values: Sequence[Any]
    codes: Codes
    cuts: tuple[Fraction, ...] = ()
    is_stated: bool = False


class Rows(NamedTuple):
    """Each row has one of so many `classes` as its label, and a weight that may be 0."""

    columns: Sequence[CodedColumn]
    labels: Codes
    classes: int
    weights: NDArray[np.float64]

    def to_choose_by(self) -> "Rows":
        """Those that count, or a sample of them that does not depend on their order."""
        kept = np.flatnonzero(self.weights * (self.labels >= 0))
        if len(kept) > SAMPLE_ROWS:
            # As a table sorts them for its own sample. Unsigned, a blank's code comes last.
            codes = [self.labels, *(column.codes for column in self.columns)]
            keys = [self.weights[kept], *(own[kept].astype(np.uint32) for own in reversed(codes))]
            kept = kept[np.lexsort(keys)][sampled(len(kept), SAMPLE_ROWS)]
        columns = [own._replace(codes=own.codes[kept]) for own in self.columns]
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
    """`kinds` go by column. Each that is categorical has `states`, and some others have `cuts`."""
    names = [table.column(target.name), *kinds, *[weight or ""] * bool(weight)]
    found = dict(zip(names, table.coded(names, most)))

    def coded(name: str, codes: Sequence[int | None]) -> Codes:
        own = np.array([MISSING if code is None else code for code in codes], np.int32)
        places: Codes = found[name][1]
        return own[places]

    def column(name: str, kind: str) -> CodedColumn:
        cells = found[name][0]
        if kind == "categorical":
            finder = StateFinder(states[name], table, name)
            codes = coded(name, list(map(finder.find, cells)))
            return CodedColumn(name, kind, states[name].states, codes, (), name in table.declared)
        given = {cell for cell in cells if not table.is_missing(cell)}
        values = _numbers(given) if kind in ("bins", "normal") else {cell: cell for cell in given}
        ordered = sorted(set(values.values())) if kind == "bins" else sorted(values)
        place = {value: index for index, value in enumerate(ordered)}
        places = {cell: place[own if kind == "bins" else cell] for cell, own in values.items()}
        codes = coded(name, [places.get(c, UNREADABLE if c in given else MISSING) for c in cells])
        return CodedColumn(name, kind, ordered, codes, cuts.get(name, ()), name in cuts)

    labels = coded(
        names[0], list(map(StateFinder(target, table, names[0]).find, found[names[0]][0]))
    )
    weights = np.ones(len(labels))
    if weight:
        cells, codes = found[weight]
        weights = np.array([float(min(table.weight(weight, cell), 10**15)) for cell in cells])[
            codes
        ]
    return Rows([column(*own) for own in kinds.items()], labels, target.size, weights)


def _numbers(cells: Collection[str]) -> dict[str, Any]:
    """Decimals are as exact as fractions, and far quicker to sort."""
    numbers = {
        cell: Decimal(cell) if is_plain_number(cell) else cell_number(cell) for cell in cells
    }
    return {cell: number for cell, number in numbers.items() if number is not None}


def entropy(counts: NDArray[np.float64]) -> Any:
    """The bits that it takes to name the class of each case, summed along the last axis."""

    def weighed(own: Any) -> Any:
        return own * np.log2(np.maximum(own, 1e-300))

    return weighed(counts.sum(axis=-1)) - weighed(counts).sum(axis=-1)
