"""Counts with no upper end: geometric, negative binomial and Poisson variables."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

from exactbayes.base import limits
from exactbayes.base.errors import Span
from exactbayes.model.derivation import MOST_TERMS, Page, rows_cut_short
from exactbayes.model.features.kind import FeatureKind, FeatureStatement, Observation
from exactbayes.model.features.regions import RegionTable
from exactbayes.model.network.conditionals import Row
from exactbayes.model.network.distributions import DISTRIBUTIONS, NamedDistribution
from exactbayes.model.network.factor import scaled_factor
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.polynomials import Region
from exactbayes.model.network.variable import Key, Variable, labels, terms_of
from exactbayes.numbers.arithmetic import Number, Symbolic, Values, exact_text, total
from exactbayes.numbers.terms import CompoundTerm, Term, compound, probability, raised


class _Law(NamedTuple):
    """A named distribution with its arguments, or with no name a probability for each state."""

    name: str
    numbers: Mapping[Any, Number]

    @property
    def listed(self) -> range:
        """The states that must be told apart, before the rest can be one region."""
        if not self.name:
            return range(min(self.numbers), max(self.numbers) + 1)
        distribution = DISTRIBUTIONS[self.name]
        least = distribution.states(*list(self.numbers.values())[: distribution.sizes])[0]
        return range(least, least)

    def digits(self, state: int) -> int:
        """About how long the denominator of its mass is."""
        rate = self.numbers.get("p", self.numbers.get("mean", 1))
        per_step = 1 if isinstance(rate, Symbolic) else rate.denominator
        if self.name == "poisson":
            per_step *= state  # For the factorial.
        return state * (per_step.bit_length() - 1) * 3 // 10

    def mass(self, state: int) -> Number:
        if not self.name:
            return self.numbers.get(state, 0)
        if state < self.listed.start:
            return 0
        distribution, arguments = DISTRIBUTIONS[self.name], self.numbers.values()
        mass = distribution.mass(state, *arguments)
        if not distribution.exponent:
            return mass
        from exactbayes.numbers.symbolic.closed import exp

        return mass * exp(distribution.exponent(*arguments))

    def moment(self, power: int) -> Number:
        """The mean of a power, by Newton's series: finite differences times binomial moments."""
        binomial = DISTRIBUTIONS[self.name].binomial_moment if self.name else None
        if binomial is None:
            return total(state**power * p for state, p in self.numbers.items())
        differences = [(self.listed.start + k) ** power for k in range(power + 1)]
        terms = []
        for k in range(power + 1):
            terms.append(differences[0] * (binomial(k, *self.numbers.values()) if k else 1))
            differences = [b - a for a, b in pairwise(differences)]
        return total(terms)


class Unbounded(FeatureKind):
    """The table of a whole-number variable with no upper end.

    A stated row's cells are named `DISTRIBUTION ARGUMENT`, or by their states.
    """

    is_text = False
    is_whole = True
    row_function = "P"
    row_hint = "poisson(...)"
    row_example = "poisson(2), geometric(1/6) or negative_binomial(3, 1/6)"
    weight_name = "P"
    empty_rows = ()

    def __init__(
        self,
        variable: Variable,
        parents: Iterable[Variable],
        span: Span | None,
        rows: Mapping[Key, _Law],
    ) -> None:
        super().__init__(variable, parents, span)
        self.rows = rows

    @classmethod
    def stated(cls, statement: FeatureStatement) -> Self:
        rows = {}
        for key, cells in statement.rows.items():
            split = {label.rpartition(" "): cell.value for label, cell in cells.items()}
            name = next(iter(split))[0]
            rows[key] = _Law(name, {k if name else int(k): v for (_, _, k), v in split.items()})
        return cls(statement.variable, statement.parents, statement.span, rows)

    @property
    def free_parameters(self) -> int:
        return sum(1 if law.name else len(law.numbers) - 1 for law in self.rows.values())

    def bind(self, values: Values) -> Self:
        rows = {
            key: _Law(
                name, {argument: resolve(number, values) for argument, number in numbers.items()}
            )
            for key, (name, numbers) in self.rows.items()
        }
        return type(self)(self.variable, self.parents, self.span, rows)

    def coarse(self, cuts: Sequence[Any]) -> RegionTable:
        """A finite stand-in: a state for each value up to the last cut, and one for the tail."""
        lists = [law.listed for law in self.rows.values()]
        start = min(listed.start for listed in lists)
        stop = max(*(listed.stop for listed in lists), *(cut + 1 for cut in cuts), start)
        self._require_near(stop - 1 - start)
        digits = (stop - start) * sum(law.digits(stop) for law in self.rows.values())
        what = (
            f"the probabilities of {self.variable} up to {stop - 1:,} have about {{}} digits in all"
        )
        limits.require(digits, limits.LISTED_DIGITS, what, None)
        if len(cuts) > 2:
            # Each cut starts the query anew, so many are met by going twice as far.
            stop = start + min(2 * (stop - start), limits.LISTED_COUNTS + 1)
        states = range(start, stop)

        def moments(key: Key, power: int) -> Row:
            head = [self.rows[key].mass(state) * state**power for state in states]
            return *head, self.rows[key].moment(power) - total(head)

        regions: list[Region | int] = [*states, Region(self.variable, stop, None, True)]
        return RegionTable(
            self, regions, moments, worked=partial(self._worked, states), named=self.distribution
        )

    def distribution(self, key: Key) -> NamedDistribution | None:
        name, numbers = self.rows[key]
        return NamedDistribution(name, tuple(numbers.values())) if name else None

    def _require_near(self, states: int) -> None:
        what = f"this reaches {{}} states past the least of {self.variable}"
        limits.require(states, limits.LISTED_COUNTS, what, None)

    def _worked(self, states: range, key: Key, index: int) -> list[Term]:
        law = self.rows[key]
        if index < len(states):
            if law.name and states[index] >= law.listed.start:
                return DISTRIBUTIONS[law.name].worked(states[index], *law.numbers.values())
            return []
        if law.name == "geometric" and states.stop > 1:
            return raised(1 - law.numbers["p"], states.stop - 1)  # Every trial so far fails.
        if 0 < index <= MOST_TERMS:
            return [CompoundTerm("-", (1, compound("+", *map(law.mass, states))))]
        return []

    def observe(self, value: Fraction) -> Observation:
        self._require_near(int(value))
        is_whole = value.denominator == 1
        masses = {key: law.mass(int(value)) if is_whole else 0 for key, law in self.rows.items()}
        return Observation(self, value, (scaled_factor(self.parents, masses),))

    def describe(self, page: Page) -> None:
        rows: list[tuple[Term, ...]] = [
            (
                *labels(self.parents, key),
                probability(map(exact_text, numbers.values()), function=name or "listed"),
            )
            for key, (name, numbers) in self.rows.items()
        ]
        page.table(
            [*terms_of(self.parents), self.variable.term], rows, rows_cut_short, len(self.parents)
        )
