"""Features that are normally distributed in each class."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

from exactbayes.base.errors import ModelError, Span
from exactbayes.data.labels import cell_number
from exactbayes.model.densities.laws import Law
from exactbayes.model.densities.tables import DensityTable
from exactbayes.model.derivation import Page, function_name, words
from exactbayes.model.features.kind import CellCounts, FeatureStatement, Observation
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.variable import Key, Variable, combinations, keys
from exactbayes.numbers.arithmetic import (
    ZERO,
    Number,
    Values,
)
from exactbayes.numbers.symbolic.normal_curve import density
from exactbayes.numbers.terms import CompoundTerm

_MOST_ROWS = 12


class SampleMoments(NamedTuple):
    """The number of cases, their sum, and the sum of their squares."""

    cases: Fraction
    sum: Fraction
    squares: Fraction


_NO_CASES = SampleMoments(ZERO, ZERO, ZERO)


class Normal(DensityTable):
    """A feature that is normally distributed for each combination of its parents' states.

    `rows` holds each mean and variance, and `moments` the sample they came from if they were fitted
    to data. With a `floor`, that is the variance of the `floored` rows, whose cases do not vary.
    """

    row_example = "normal(mean=0, sd=1), or with variance="
    # The variance from data divides by the number of cases, less this.
    _correction = 1
    floor: Fraction | None = None
    floored: tuple[Key, ...] = ()

    def __init__(
        self,
        variable: Variable,
        parents: Iterable[Variable],
        span: Span | None,
        rows: Mapping[Key, tuple[Number, Number]],
        moments: Mapping[Key, SampleMoments] | None = None,
        laws: Mapping[Key, Law] = {},
    ) -> None:
        super().__init__(variable, parents, span, laws)
        self.rows = rows
        self.moments = moments

    @classmethod
    def stated(cls, statement: FeatureStatement) -> Self:
        variable, rows = statement.variable, {}
        for key, (name, arguments, span, _) in statement.rows.items():
            if name != "normal":
                hint = f"write P({variable} | C=a) = {cls.row_example}, or leave out `as`"
                raise ModelError(f"this is no table for a feature `as {variable.kind}`", span, hint)
            sd = arguments.get("sd")
            rows[key] = arguments["mean"], arguments["variance"] if sd is None else sd * sd
        return cls(variable, statement.parents, statement.span, rows, laws=statement.rows)

    def law(self, key: Key) -> Law:
        return self._laws.get(key) or Law("normal", dict(zip(("mean", "variance"), self.rows[key])))

    @classmethod
    def fitted(
        cls,
        variable: Variable,
        parents: Sequence[Variable],
        span: Span | None,
        cell_counts: CellCounts,
        smoothing: Number,
        floor: Fraction | None = None,
    ) -> Self:
        return cls._from_moments(variable, parents, span, _moments_of(cell_counts), floor)

    def refitted(self, cell_counts: CellCounts) -> Self:
        return self.fitted(self.variable, self.parents, self.span, cell_counts, 0, self.floor)

    def without(self, key: Key, cell: str) -> Self:
        assert self.moments
        removed = _moments_of([(key, cell, 1)])[key]
        rest = SampleMoments(*map(Fraction.__sub__, self.moments[key], removed))
        return self._from_moments(
            self.variable, self.parents, self.span, {**self.moments, key: rest}, self.floor
        )

    @classmethod
    def _from_moments(
        cls,
        variable: Variable,
        parents: Sequence[Variable],
        span: Span | None,
        moments: Mapping[Key, SampleMoments],
        floor: Fraction | None,
    ) -> Self:
        rows: dict[Key, tuple[Number, Number]] = dict.fromkeys(keys(parents), (0, 1))
        moments = {key: sample for key, sample in moments.items() if sample.cases}
        table = cls(variable, parents, span, rows, moments)
        table.floor = floor
        for key, (cases, sum_, squares) in sorted(moments.items()):
            spread = squares - sum_**2 / cases
            if floor and (cases <= 1 or not spread):
                rows[key] = sum_ / cases, floor
                table.floored = (*table.floored, key)
                continue
            if cases <= 1 or not spread:
                if cases > 1:
                    reason = "all its values are the same"
                elif cases == 1:
                    reason = "it has 1 case"
                else:
                    reason = f"it has {cases} cases"
                hint = (
                    f"add cases, give {variable} `bins`, or state its table with normal(mean=, sd=)"
                )
                raise ModelError(f"{table.row_term(key)} has no variance: {reason}", span, hint)
            rows[key] = sum_ / cases, spread / (cases - cls._correction)
        return table

    @cached_property
    def empty_rows(self) -> Sequence[Key]:
        return [] if self.moments is None else [k for k in self.rows if k not in self.moments]

    @property
    def free_parameters(self) -> int:
        return 2 * combinations(self.parents)

    def bind(self, values: Values) -> Self:
        bound = super().bind(values)
        bound.rows = {
            k: (resolve(m, values), resolve(v, values)) for k, (m, v) in self.rows.items()
        }
        return bound

    def observe(self, value: Number) -> Observation:
        densities = {key: density(*row, value) for key, row in self.rows.items()}
        return Observation(self, value, (Factor(self.parents, densities),))

    def describe(self, page: Page) -> None:
        rows = {key: row for key, row in self.rows.items() if key not in self.empty_rows}
        self._describe_rows(page, [words("mean"), words("variance")], rows.get)

    def derive(self, page: Page, observation: Observation, rivals: Sequence[Key]) -> None:
        page.heading(words("Densities of {variable}", variable=self.variable))
        page.say("Each density leaves out the factor 1/sqrt(2 pi), which cancels.")
        for key in page.first((k for k in self.rows if k not in self.empty_rows), _MOST_ROWS):
            mean, variance = self.rows[key]
            if self.moments:
                cases, sum_, squares = self.moments[key]
                spread = CompoundTerm(
                    "-", (squares, CompoundTerm("/", (CompoundTerm("^", (sum_, 2)), cases)))
                )
                share = CompoundTerm("-", (cases, 1)) if self._correction else cases
                page.equation(
                    self.row_term(key, function_name("mean")),
                    CompoundTerm("/", (sum_, cases)),
                    mean,
                )
                page.equation(
                    self.row_term(key, function_name("variance")),
                    CompoundTerm("/", (spread, share)),
                    variance,
                )
            distance = CompoundTerm("^", (CompoundTerm("-", (observation.value, mean)), 2))
            exponent = CompoundTerm("/", (distance, CompoundTerm("*", (-2, variance))))
            curve = CompoundTerm(
                "/", (CompoundTerm("exp", (exponent,)), CompoundTerm("sqrt", (variance,)))
            )
            density = observation.factors[0].weights[key]
            page.equation(self.row_term(key, function_name("density")), curve, density, result=True)


class NormalByLikelihood(Normal):
    """A normal feature fitted by maximum likelihood, so its variance divides by n, not n - 1."""

    _correction = 0


def floor_of(cells: Iterable[str]) -> Fraction:
    """The variance that rounding to the smallest step between these numbers would hide."""
    values = sorted({cell_number(cell) or ZERO for cell in cells})
    return min((high - low for low, high in pairwise(values)), default=Fraction(1)) ** 2 / 12


def _moments_of(cell_counts: CellCounts) -> dict[Key, SampleMoments]:
    # Decimals share a few denominators, so sums by denominator stay in whole numbers.
    sums: dict[tuple[Key, int], list[int | Fraction]] = {}
    for key, cell, count in cell_counts:
        top, bottom = (cell_number(cell) or 0).as_integer_ratio()
        power_sums = sums.setdefault((key, bottom), [0, 0, 0])
        power_sums[0] += count
        power_sums[1] += count * top
        power_sums[2] += count * top * top
    moments: dict[Key, SampleMoments] = {}
    for (key, bottom), power_sums in sums.items():
        before = moments.get(key, _NO_CASES)
        moments[key] = SampleMoments(
            *(b + Fraction(s, bottom**n) for n, (b, s) in enumerate(zip(before, power_sums)))
        )
    return moments
