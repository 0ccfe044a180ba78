"""A finite variable that stands, in one query, for a normal one or for one with no upper end.

Its states are regions, cut wherever the query compares the variable with something.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from exactbayes.model.network.conditionals import Conditional, Row, Tabular, require_size
from exactbayes.model.network.distributions import NamedDistribution
from exactbayes.model.network.factor import Factor, UndefinedCases
from exactbayes.model.network.polynomials import Polynomial, Region
from exactbayes.model.network.variable import Key, Variable, combinations, keys
from exactbayes.numbers.arithmetic import Number, exact_text
from exactbayes.numbers.terms import Term, phrase


class _Regions(Variable):
    """A variable whose states are regions of another, and are shown as inequalities."""

    def __init__(self, of: Variable, regions: Sequence[Region | int]) -> None:
        super().__init__(of.name, map(str, range(len(regions))), "link", of.span)
        self._regions = regions

    def fixed(self, index: int) -> Any:
        region = self._regions[index]
        if isinstance(region, int):
            return phrase(self.term, "=", str(region))
        low, high = (None if end is None else exact_text(end) for end in region[1:3])
        if high is None:
            return phrase(self.term, " ", ">=" if region.is_whole else ">", " ", low or "-oo")
        if low:
            return phrase(low, " ", "<", " ", self.term, " ", "<", " ", high)
        return phrase(self.term, " ", "<", " ", high)


class RegionTable(Tabular):
    """The table of a finite variable whose states are regions of a numeric one.

    `moments(key, n)` gives the mean of the variable's n-th power times each region's indicator. So
    for n = 0 its rows are probabilities.
    """

    def __init__(
        self,
        of: Conditional,
        regions: Sequence[Region | int],
        moments: Callable[[Key, int], Row],
        undefined_cases: Sequence[UndefinedCases] = (),
        worked: Callable[[Key, int], list[Term]] = lambda key, state: [],
        named: Callable[[Key], NamedDistribution | None] = lambda key: None,
    ) -> None:
        require_size(of.variable, combinations(of.parents) * len(regions), None)
        super().__init__(_Regions(of.variable, regions), of.parents, of.span)
        self.values: list[Number] = [
            r if isinstance(r, int) else Polynomial.within(r) for r in regions
        ]
        self.undefined_cases = undefined_cases
        self._moments = moments
        self._worked = worked
        self._named = named

    @cached_property
    def _rows(self) -> dict[Key, Row]:
        return {key: self._moments(key, 0) for key in keys(self.parents)}

    def row(self, key: Key) -> Row:
        return self._rows[key]

    def worked(self, key: Key, state: int) -> list[Term]:
        return self._worked(key, state)

    def distribution(self, key: Key) -> NamedDistribution | None:
        return self._named(key)

    @cached_property
    def factors(self) -> Sequence[Factor]:
        return (self._factor(self._rows.items()),)

    def weighted(self, power: int) -> Factor:
        """The factor of the partial moments of this power, in place of probabilities."""
        return self._factor((key, self._moments(key, power)) for key in keys(self.parents))
