"""Features that are normally distributed in each class."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, cmp_to_key, partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

from exactbayes.base.errors import ModelError, Span
from exactbayes.data.labels import cell_number
from exactbayes.model.derivation import Page, words
from exactbayes.model.features.kind import CellCounts, FeatureKind, FeatureStatement, Observation
from exactbayes.model.features.regions import RegionTable
from exactbayes.model.network.conditionals import Cell, Row
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.polynomials import Polynomial, Region
from exactbayes.model.network.variable import Key, Variable, combinations, keys
from exactbayes.numbers.arithmetic import (
    ZERO,
    Number,
    Symbolic,
    Values,
    compare,
    divide,
    is_negative,
    is_zero,
    short_text,
)
from exactbayes.numbers.terms import CompoundTerm, Term, in_decimals

_MOST_ROWS = 12


class SampleMoments(NamedTuple):
    """The number of cases, their sum, and the sum of their squares."""

    cases: Fraction
    sum: Fraction
    squares: Fraction


_NO_CASES = SampleMoments(ZERO, ZERO, ZERO)


class Normal(FeatureKind):
    """A feature that is normally distributed for each combination of its parents' states.

    `rows` holds each mean and variance, and `moments` the sample they came from if they were fitted
    to data. With a `floor`, that is the variance of the `floored` rows, whose cases do not vary.
    """

    is_text = False
    row_function = "P"
    row_hint = "normal(mean=..., sd=...)"
    row_example = "normal(mean=0, sd=1), or with variance="
    weight_name = "density"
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
    ) -> None:
        super().__init__(variable, parents, span)
        self.rows = rows
        self.moments = moments

    @classmethod
    def cells_of(
        cls, call: str, entries: Sequence[tuple[str | None, Span, Cell]]
    ) -> dict[str, Cell] | None:
        cells = {name or "": cell for name, _, cell in entries}
        is_complete = len(entries) == 2 and cells.keys() in ({"mean", "variance"}, {"mean", "sd"})
        return cells if call == "normal" and is_complete else None

    @classmethod
    def stated(cls, statement: FeatureStatement) -> Self:
        rows = {}
        for key, cells in statement.rows.items():
            spread, span, _ = cells.get("variance") or cells["sd"]
            statement.require(partial(_check_spread, span), spread)
            variance = spread if "variance" in cells else spread * spread
            rows[key] = cells["mean"].value, variance
        return cls(statement.variable, statement.parents, statement.span, rows)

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
        rows = {key: (resolve(m, values), resolve(v, values)) for key, (m, v) in self.rows.items()}
        return type(self)(self.variable, self.parents, self.span, rows, self.moments)

    def observe(self, value: Number) -> Observation:
        from exactbayes.numbers.symbolic.normal_curve import density

        densities = {key: density(*row, value) for key, row in self.rows.items()}
        return Observation(self, value, (Factor(self.parents, densities),))

    def coarse(self, cuts: Sequence[Any]) -> RegionTable:
        from exactbayes.numbers.symbolic.closed import square_root
        from exactbayes.numbers.symbolic.normal_curve import normal_below

        cuts = sorted(cuts, key=cmp_to_key(compare))
        regions = [Region(self.variable, *ends, False) for ends in pairwise([None, *cuts, None])]

        def moments(key: Key, power: int) -> Row:
            mean, variance = self.rows[key]
            if power and cuts:
                raise Polynomial.within(regions[0]).refusal()
            earlier: Number = 0
            whole: Number = 1
            # E[X^(n+1)] = mean E[X^n] + n variance E[X^(n-1)].
            for n in range(power):
                earlier, whole = whole, mean * whole + n * variance * earlier
            below = [0, *(normal_below(mean, variance, cut) for cut in cuts), whole]
            return tuple(high - low for low, high in pairwise(below))

        def worked(key: Key, state: int) -> list[Term]:
            mean, variance = self.rows[key]
            spread = square_root(variance)
            is_plain = not any(isinstance(number, Symbolic) for number in (mean, spread))
            z_scores: list[Term] = [
                CompoundTerm("/", (CompoundTerm("-", (cut, mean)), spread)) for cut in cuts
            ]
            decimal_scores = [in_decimals(divide(cut - mean, spread)) for cut in cuts]
            sides = [_region_probability(z_scores, state)]
            if is_plain:
                sides.append(_region_probability(decimal_scores, state))
            return sides

        return RegionTable(self, regions, moments, self.undefined_cases, worked)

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
                page.equation(self.row_term(key, "mean"), CompoundTerm("/", (sum_, cases)), mean)
                page.equation(
                    self.row_term(key, "variance"), CompoundTerm("/", (spread, share)), variance
                )
            distance = CompoundTerm("^", (CompoundTerm("-", (observation.value, mean)), 2))
            exponent = CompoundTerm("/", (distance, CompoundTerm("*", (-2, variance))))
            curve = CompoundTerm(
                "/", (CompoundTerm("exp", (exponent,)), CompoundTerm("sqrt", (variance,)))
            )
            density = observation.factors[0].weights[key]
            page.equation(self.row_term(key, "density"), curve, density, result=True)


class NormalByLikelihood(Normal):
    """A normal feature fitted by maximum likelihood, so its variance divides by n, not n - 1."""

    _correction = 0


def _region_probability(z_scores: Sequence[Term], region: int) -> Term:
    """The probability of one region between the cuts, written with Φ of their z-scores."""
    cumulative: list[Term] = [*(CompoundTerm("Φ", (z,)) for z in z_scores), 1]
    if region == 0:
        return cumulative[0]
    return CompoundTerm("-", (cumulative[region], cumulative[region - 1]))


def floor_of(cells: Iterable[str]) -> Fraction:
    """The variance that rounding to the smallest step between these numbers would hide."""
    values = sorted({cell_number(cell) or ZERO for cell in cells})
    return min((high - low for low, high in pairwise(values)), default=Fraction(1)) ** 2 / 12


def _check_spread(span: Span, spread: Number) -> None:
    if is_zero(spread) or is_negative(spread):
        message = f"a normal's spread must be positive, and this is {short_text(spread)}"
        raise ModelError(message, span)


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
