"""Whether a table's numbers are of the size that a model has, or seem to be in another unit."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

from exactbayes.base.errors import Note
from exactbayes.base.text import name_text, quoted
from exactbayes.data.cases import CaseTable
from exactbayes.data.decimal_marks import ambiguous_number, may_have_thousands_dot
from exactbayes.data.labels import is_plain_number
from exactbayes.learning.percentages import (
    extent,
    fills_every_bin,
    means_and_deviations,
    shares_of,
    size_of,
)
from exactbayes.model.features.normal import Normal
from exactbayes.model.network.conditionals import Conditional

# Past this ratio to a model's numbers, a thousand times or a thousandth of a cell is nearer.
_RATIO = 30
# That so many cells all lie on one side is no accident, or is at least not to be expected.
_NO_ACCIDENT, _UNEXPECTED = 0.001, 0.9
_JUDGED_CELLS = 50


class _Edge(NamedTuple):
    """A model's least or greatest number for a column, and the share of its cases beyond that."""

    number: float
    share: float


def check_magnitudes(table: CaseTable, conditionals: Mapping[str, Conditional]) -> Iterator[Note]:
    """Notes on the columns whose numbers are all far from the model's.

    If dots between thousands would explain that, as in 75.337, it is an error.
    """
    # `percentages` judges those that may be such.
    edges = {
        column: ends
        for column, conditional in conditionals.items()
        if table.units.get(column) != "%"
        and extent(conditional).typical >= 1
        and (ends := _edges(conditional))
        # The first rows of a sorted table may be far from the rest.
        and not fills_every_bin(table, column, conditional)
    }
    for (column, (low, high)), first in zip(edges.items(), table.first_cells(list(edges))):
        spread = sorted(first)[:: len(first) // _JUDGED_CELLS + 1]
        cells = [cell for cell in spread if is_plain_number(cell) and not table.is_missing(cell)]
        dotted = [cell for cell in cells if "." in cell]
        is_settled = table.decimal or column in {*table.marks, *table.notations}
        if not is_settled and all(map(may_have_thousands_dot, dotted)):
            chance = _chance_below(dotted, low)
            if chance < _NO_ACCIDENT and (place := table.place(column, dotted[0])):
                raise ambiguous_number(dotted[0], place)
            if chance < _UNEXPECTED:
                cure = '; if a dot parts the thousands, give `--decimal ,` (`decimal=","`)'
                yield _note(column, dotted, "smaller", cure)
                continue
        cure = "; are they in another unit?"
        if _chance_below(cells, low) < _NO_ACCIDENT:
            yield _note(column, cells, "smaller", cure)
        elif _chance_above(cells, high) < _NO_ACCIDENT:
            yield _note(column, cells, "larger", cure)


def _edges(conditional: Conditional) -> tuple[_Edge, _Edge] | None:
    """None unless the variable is binned or normal, and its numbers are positive."""
    if isinstance(conditional, Normal):
        if not (rows := means_and_deviations(conditional)):
            return None
        means, deviations = zip(*rows)
        # With a mean near 0, small numbers are usual.
        if min(means) < max(deviations):
            return None
        return _Edge(min(means), 0.5), _Edge(max(means), 0.5)
    if not (cuts := conditional.variable.cuts) or cuts[0] <= 0:
        return None
    shares = shares_of(conditional) or [0.5]
    last = shares[min(len(cuts), len(shares) - 1)]
    return _Edge(size_of(cuts[0]), shares[0]), _Edge(size_of(cuts[-1]), last)


def _chance_below(cells: Collection[str], edge: _Edge) -> float:
    """The chance that so many cells lie below an edge. It is 1 unless they do, and most by far."""
    numbers = list(map(float, cells))
    is_far = (
        numbers and max(numbers) < edge.number and 0 < median_low(numbers) * _RATIO < edge.number
    )
    return edge.share ** len(numbers) if is_far else 1


def _chance_above(cells: Collection[str], edge: _Edge) -> float:
    numbers = list(map(float, cells))
    is_far = numbers and min(numbers) > edge.number and median_low(numbers) > edge.number * _RATIO
    return edge.share ** len(numbers) if is_far else 1


def _note(column: str, cells: Sequence[str], how: str, cure: str) -> Note:
    numbers = f"the numbers in {name_text(column)}, such as {quoted(cells[len(cells) // 2])},"
    return Note(f"{numbers} are far {how} than the model's{cure}")
