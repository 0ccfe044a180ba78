"""Moment generating functions, cut off after a few terms, as weights for inference."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations_with_replacement
from math import comb, perm, prod
from operator import add, mul
from typing import Any, TypeAlias

# A product of some quantities, as their positions in rising order. A square has its position twice.
Monomial: TypeAlias = tuple[int, ...]


class Truncation:
    """The `monomials` in some quantities, up to a `degree`."""

    def __init__(self, quantities: int, degree: int) -> None:
        self.degree = degree
        self.monomials: list[Monomial] = [
            monomial
            for size in range(degree + 1)
            for monomial in combinations_with_replacement(range(quantities), size)
        ]
        self.places = {monomial: place for place, monomial in enumerate(self.monomials)}
        # By the binomial theorem: the places of two moments, that of their product, and its ways.
        self.products = [
            (i, j, self.places[tuple(sorted(one + other))], _interleavings(one, other))
            for i, one in enumerate(self.monomials)
            for j, other in enumerate(self.monomials)
            if len(one) + len(other) <= degree
        ]

    def exp(self, values: Sequence[Any]) -> "MomentSeries":
        """The series of quantities that are certain to have these values."""
        moments = [prod([values[place] for place in monomial]) for monomial in self.monomials]
        return MomentSeries(self, tuple(moments))


def _interleavings(one: Monomial, other: Monomial) -> int:
    return prod(comb(one.count(n) + other.count(n), one.count(n)) for n in set(one))


class MomentSeries:
    """The weight of some cases times the mean of each monomial over them. The first is just 1.

    To add two joins their cases. To multiply two adds their quantities, as if independent. So
    elimination, which only adds and multiplies, gives a sum's moments and never lists its values.
    """

    __slots__ = ("moments", "truncation")

    def __init__(self, truncation: Truncation, moments: tuple[Any, ...]) -> None:
        self.truncation = truncation
        self.moments = moments

    def __add__(self, other: Any) -> "MomentSeries":
        if isinstance(other, MomentSeries):
            return MomentSeries(self.truncation, tuple(map(add, self.moments, other.moments)))
        return MomentSeries(self.truncation, (self.moments[0] + other, *self.moments[1:]))

    def __mul__(self, other: Any) -> "MomentSeries":
        left = self.moments
        if not isinstance(other, MomentSeries):
            return MomentSeries(self.truncation, tuple([moment * other for moment in left]))
        right, moments = other.moments, [0] * len(left)
        for i, j, k, ways in self.truncation.products:
            moments[k] += ways * left[i] * right[j]
        return MomentSeries(self.truncation, tuple(moments))

    __radd__, __rmul__ = __add__, __mul__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MomentSeries) and self.moments == other.moments

    def __hash__(self) -> int:
        return hash(self.moments)


class SampleSeries:
    """The series of a sum over a sample that is drawn without replacement.

    Each thing drawn multiplies it by 1 + u, where u has no constant term. So only products of a few
    u's are left. Their sums over different things follow from sums over single things, by inclusion
    and exclusion, and those take one pass through the urn.
    """

    def __init__(self, weights: Sequence[Sequence[MomentSeries]]) -> None:
        """For each group of the sample's members, `weights` has the series of each state."""
        self._truncation = weights[0][0].truncation
        self._excesses = [[weight + -1 for weight in group] for group in weights]
        # For a product of u's: each of its moments, state by state.
        self._columns: dict[Monomial, list[tuple[Any, ...]]] = {}

    def means(self, lots: Sequence[Any], samples: Sequence[Sequence[int]]) -> list[Any]:
        """The mean series of each sample from these `lots`. A sample is the size of each group."""
        whole, groups = sum(lots), range(len(self._excesses))

        @cache
        def over_different(blocks: tuple[Monomial, ...]) -> Any:
            """The sum, over a different thing for each block, of the product of the blocks' u's."""
            *others, last = blocks
            if not others:
                sums = (sum(map(mul, lots, column)) for column in self._columns_of(last))
                return MomentSeries(self._truncation, tuple(sums))
            result = over_different((last,)) * over_different(tuple(others))
            for place, block in enumerate(others):
                merged = [*others[:place], tuple(sorted(block + last)), *others[place + 1 :]]
                result += -1 * over_different(tuple(sorted(merged)))
            return result

        def mean(sizes: Sequence[int]) -> Any:
            result: Any = 1
            for count in range(1, min(self._truncation.degree, sum(sizes), whole) + 1):
                terms = (
                    ways * over_different(tuple((group,) for group in chosen))
                    for chosen in combinations_with_replacement(groups, count)
                    if (ways := prod(comb(sizes[g], chosen.count(g)) for g in set(chosen)))
                )
                result += sum(terms) * Fraction(1, perm(whole, count))
            return result

        return list(map(mean, samples))

    def _columns_of(self, block: Monomial) -> list[tuple[Any, ...]]:
        if block not in self._columns:
            by_state = zip(*(self._excesses[group] for group in block))
            self._columns[block] = list(zip(*(reduce(mul, each).moments for each in by_state)))
        return self._columns[block]
