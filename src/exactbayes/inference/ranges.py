"""Sums of two variables with many states, where it matters only in which range the sum lies.

Each value of one variable then cuts the other's values into a few ranges, and running totals give
the weight of each. So `P(X > Y)` takes a step for each state, and not one for each pair of them.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import accumulate, groupby, pairwise
from math import prod
from typing import Any, NamedTuple

from exactbayes.inference.kernel import contract, marginal, restrict
from exactbayes.inference.moment_series import MomentSeries
from exactbayes.inference.pieces import Pieces
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import Fold, require_few, too_many_to_tabulate
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, product

_PLAIN_WEIGHTS = {int, Fraction, MomentSeries}


def _is_sum_of_many_pairs(pieces: Pieces, fold: Fold) -> bool:
    return (
        len(fold.terms) == 2
        and too_many_to_tabulate(prod(len(pieces.states(variable)) for variable in fold.terms))
        and fold.is_rational_sum
    )


class _Cutter(NamedTuple):
    """Finds where a fold's result changes, along the sorted states of one of its two terms.

    `rising` holds that term's values, from the least. They are in the states' order unless it
    `is_reversed`. The result changes at each of the `bounds`.
    """

    rising: Sequence[Any]
    is_reversed: bool
    bounds: Sequence[Any]

    def cuts(self, rest: Any) -> Iterator[int]:
        """The places at which a new range starts, if the sum's other parts come to `rest`."""
        for bound in self.bounds:
            below = bisect_left(self.rising, bound - rest)
            yield len(self.rising) - below if self.is_reversed else below


def _cutter(fold: Fold, values: list[Any]) -> _Cutter | None:
    """None unless the term's `values` only rise or only fall."""
    rising = sorted(values)
    if values not in (rising, rising[::-1]):
        return None
    runs = groupby(sorted(fold.results), fold.results.__getitem__)
    return _Cutter(rising, values != rising, [next(run) for _, run in runs][1:])


class _Removal(NamedTuple):
    """A way to sum out a `variable`, whose `folds` all have the same `other` term.

    Its `factors` also have the `neighbours`. The result has about so many `cells`.
    """

    variable: Variable
    other: Variable
    states: Sequence[int]
    folds: Sequence[Fold]
    cutters: Sequence[_Cutter]
    factors: Sequence[Factor]
    neighbours: tuple[Variable, ...]
    cells: int


def sum_over_ranges(pieces: Pieces) -> None:
    """Sum out a variable together with its folds, by running totals of its weights.

    Condition: it is not asked about, and its weights hold no formula. Each of its folds is a
    rational sum of it and the same other variable, with many pairs of states and few ranges of
    totals. Its terms in those folds rise or fall together. Its factors have no other variable of
    those folds.
    """
    while sums := [fold for fold in pieces.folds if _is_sum_of_many_pairs(pieces, fold)]:
        uses = pieces.uses()
        for fold in sums:
            ways = (_removal(pieces, v, uses.get(v, []), sums) for v in fold.terms)
            if removal := min(filter(None, ways), key=lambda way: way.cells, default=None):
                _remove(pieces, removal)
                break
        else:
            return


def _removal(
    pieces: Pieces, variable: Variable, factors: Sequence[Factor], sums: Sequence[Fold]
) -> _Removal | None:
    """None if the condition of `sum_over_ranges` does not hold."""
    folds = [fold for fold in sums if variable in fold.terms]
    others = {term for fold in folds for term in fold.terms} - {variable}
    neighbours = tuple(dict.fromkeys(v for f in factors for v in f.scope if v is not variable))
    if (
        variable in pieces.keep
        or len(others) > 1
        or len(folds) < sum(variable is f.link or variable in f.terms for f in pieces.folds)
        or any(v in neighbours for fold in folds for v in fold.scope)
        or any(set(map(type, factor.weights.values())) - _PLAIN_WEIGHTS for factor in factors)
    ):
        return None
    states = sorted(pieces.states(variable), key=folds[0].terms[variable].__getitem__)
    cutters = []
    for fold in folds:
        if not (cutter := _cutter(fold, [fold.terms[variable][state] for state in states])):
            return None
        cutters.append(cutter)
    ranges = 1 + sum(len(cutter.bounds) for cutter in cutters)
    rows = prod(len(pieces.states(neighbour)) for neighbour in neighbours)
    if rows * ranges > len(states):
        return None
    [other] = others
    cells = rows * max(ranges * len(pieces.states(other)), len(states))
    return _Removal(variable, other, states, folds, cutters, factors, neighbours, cells)


def _remove(pieces: Pieces, removal: _Removal) -> None:
    variable, other, states, folds, cutters, factors, neighbours, cells = removal
    require_few(cells, folds[0].link.span)
    running, possible = _running_totals(pieces, removal), pieces.possible_results()
    weights: dict[Key, Number] = {}
    for state in pieces.states(other):
        rests = [fold.start + fold.terms[other][state] for fold in folds]
        cuts = {cut for cutter, rest in zip(cutters, rests) for cut in cutter.cuts(rest)}
        for start, stop in pairwise(sorted({0, *cuts, len(states)})):
            totals = (
                rest + fold.terms[variable][states[start]] for fold, rest in zip(folds, rests)
            )
            results: list[Any] = [fold.result(total) for fold, total in zip(folds, totals)]
            if not all(result in possible[fold.link] for fold, result in zip(folds, results)):
                continue
            for row, sums in running.items():
                if sums[stop] != sums[start]:
                    key = *row, state, *results
                    # A `MomentSeries` can be added and multiplied, but not subtracted.
                    weights[key] = weights.get(key, 0) + sums[stop] + -1 * sums[start]
    pieces.remove(factors)
    pieces.folds = [fold for fold in pieces.folds if variable not in fold.terms]
    scope = *neighbours, other, *(fold.link for fold in folds)
    pieces.add(Factor(scope, weights, product(factor.scale for factor in factors)))


def _running_totals(pieces: Pieces, removal: _Removal) -> dict[Key, list[Any]]:
    """For each case of the neighbours, the weight of the variable's first n states, from n = 0."""
    scope = *removal.neighbours, removal.variable

    def times(left: Factor, right: Factor) -> Factor:
        return contract(left, right, tuple(dict.fromkeys(left.scope + right.scope)))

    whole = Factor((removal.variable,), {(state,): 1 for state in removal.states})
    possible = (restrict(factor, pieces.allowed, scope) for factor in removal.factors)
    rows: dict[Key, dict[int, Any]] = {}
    for key, weight in marginal(reduce(times, possible, whole), scope).weights.items():
        rows.setdefault(key[:-1], {})[key[-1]] = weight
    return {
        key: [0, *accumulate(row.get(state, 0) for state in removal.states)]
        for key, row in rows.items()
    }
