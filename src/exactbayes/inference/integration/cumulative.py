"""A distribution function as a formula, and the points at which it reaches a level."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate
from math import ceil
from typing import Any

from exactbayes.inference.integration.bounding import ranges_of
from exactbayes.inference.integration.distribution import (
    Distribution,
    Mass,
    MassRun,
    Stretch,
    stretches_of,
    summed,
)
from exactbayes.inference.integration.families import family_of
from exactbayes.inference.integration.isolating import crossings
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    Symbolic,
    compare,
    floor_of,
    is_formula,
    needs_values,
    symbols_of,
    to_sympy,
)
from exactbayes.numbers.piecewise.piecewise import parts_in
from exactbayes.numbers.symbolic import balls
from exactbayes.numbers.symbolic.closed import number_of, substituted
from exactbayes.numbers.symbolic.incomplete import beta_head
from exactbayes.numbers.symbolic.line import in_order
from exactbayes.numbers.symbolic.monomials import Atom, NoClosedFormError, VariableSymbol
from exactbayes.numbers.symbolic.roots import X
from exactbayes.numbers.symbolic.zeros import only_zero_between

_LAST_INDEX = VariableSymbol("the last value", is_whole=True)
_TRIAL_BITS = 512
# Past this sum of its shapes, a beta's distribution function is not written as a polynomial.
_MOST_BETA_SHAPES = 40


class WholePart(Atom):
    """A number rounded down, in which the distribution function of a count is written."""

    def applied(self, *arguments: Number) -> Number:
        [argument] = arguments
        varies = symbols_of(argument) or is_formula(argument)
        return number_of(WholePart(argument)) if varies else floor_of(argument)

    def ball(self, *arguments: Any) -> Any:
        return arguments[0].floor()

    def to_sympy(self) -> Any:
        from sympy import floor

        return floor(to_sympy(self.arguments[0]))


class Area(Atom):
    """The integral of a stretch of a density up to a point within it, known by its digits."""

    is_known_by_digits = True

    def __init__(self, stretch: Stretch, end: Number) -> None:
        super().__init__(end)
        self.stretch = stretch

    @property
    def identity(self) -> tuple[Any, ...]:
        return *self.stretch, *self.arguments

    def applied(self, *arguments: Number) -> Number:
        [end] = arguments
        if symbols_of(end) or is_formula(end):
            return number_of(Area(self.stretch, end))
        return _area_of(self.stretch, end)

    def slope(self, place: int) -> Number:
        return substituted(self.stretch.function, {X: self.arguments[0]})

    def ball(self, *arguments: Any) -> Any:
        [end] = arguments
        middle, _ = balls.ends_of(end.mid())
        change = (end - end.mid()) * balls.ball(self.stretch.function, {X: end})
        return balls.ball(_area_of(self.stretch, middle)) + change

    def to_sympy(self) -> Any:
        from sympy import Integral, oo

        low, _, density = self.stretch
        end = to_sympy(self.arguments[0])
        bound = VariableSymbol("v" if "u" in map(str, end.free_symbols) else "u")
        start = -oo if isinstance(low, Infinity) else to_sympy(low)
        integrand = to_sympy(substituted(density, {X: number_of(bound)}))
        return Integral(integrand, (bound.to_sympy(), start, end))


def _area_of(stretch: Stretch, end: Number) -> Number:
    return Distribution((), (), [stretch]).area_up_to(end)


def distribution_function(distribution: Distribution) -> list[Stretch]:
    """P(quantity <= X). Each stretch holds at its lower end too, and below them all it is 0."""
    masses = (mass for mass in distribution.masses if mass.value != INFINITY)
    steps = [Stretch(value, INFINITY, probability) for value, probability in masses]
    if not (distribution.runs or distribution.density):
        return _added_steps(steps)
    stairs = [stretch for run in distribution.runs for stretch in _stairs(run)]
    return summed([*_added_steps(steps), *stairs, *_areas(distribution)])


def _added_steps(steps: list[Stretch]) -> list[Stretch]:
    """The sum of constants that each hold from a point on, in order. It takes one pass."""
    height: Number = 0
    result = []
    for step, high in zip(steps, [*(step.low for step in steps[1:]), INFINITY]):
        height += step.function
        result.append(Stretch(step.low, high, height))
    return result


def _stairs(run: MassRun) -> Iterator[Stretch]:
    """The sum of a run's masses up to `X`."""
    index = number_of(WholePart(run.place(number_of(X))))
    for region, function in parts_in(run.up_to(number_of(_LAST_INDEX))):
        for _, (first, last) in ranges_of(region, _LAST_INDEX):
            height = substituted(function, {_LAST_INDEX: index})
            yield Stretch(run.value(first), run.value(last + 1), height)


def _areas(distribution: Distribution) -> list[Stretch]:
    """The integral of the density up to `X`."""
    match family_of(distribution):
        case "beta", {"a": int() | Fraction() as a, "b": int() | Fraction() as b}:
            if a + b > _MOST_BETA_SHAPES:
                return [Stretch(0, 1, beta_head(a, b, number_of(X))), Stretch(1, INFINITY, 1)]
    end = VariableSymbol("its upper end")
    with suppress(NoClosedFormError):
        return summed(stretches_of(parts_in(distribution.area_up_to(number_of(end))), end))
    areas = []
    for stretch in distribution.density:
        if any(map(is_formula, stretch)):
            formula: Any = next(filter(is_formula, stretch))
            raise needs_values(formula.names(), ", since this has no closed form")
        areas.append(stretch._replace(function=number_of(Area(stretch, number_of(X)))))
        if not isinstance(stretch.high, Infinity):
            areas.append(Stretch(stretch.high, INFINITY, _area_of(stretch, stretch.high)))
    return summed(areas)


def quantile(distribution: Distribution, level: Number) -> Number:
    """The least x with P(quantity <= x) >= `level`, which is above 0 and at most 1."""
    if not compare(level, 1):
        return distribution.ends[-1]

    for run in distribution.runs:
        require_values(level, *run)
    reaches = _level_test(distribution, level)
    points = list(distribution.ends)
    for run in {(run.start, run.step): run for run in distribution.runs}.values():
        index = least_whole(lambda k, run=run: reaches(run.value(k)))  # type: ignore[misc]
        points += [run.value(index - 1), run.value(index)]
    points = in_order(points)
    # No mass lies between two of these points, where the level is reached.
    place = bisect_left(points, True, hi=len(points) - 1, key=reaches)
    high = points[place]
    if not (place and distribution.density):
        return high
    low = points[place - 1]
    rest = level if isinstance(low, Infinity) else level - distribution.masses_up_to(low)
    if not isinstance(high, Infinity) and compare(distribution.area_up_to(high), rest) <= 0:
        return high
    area = next(s.function for s in _areas(distribution) if compare(s.high, low) > 0)
    return _root(area - rest, low, high)


def weighted_quantile(masses: Sequence[Mass], level: int | Fraction) -> Number:
    """Like `quantile`, for masses in order whose weights are whole numbers with any total."""
    totals: list[Any] = list(accumulate(mass.probability for mass in masses))
    return masses[bisect_left(totals, ceil(level * totals[-1]))].value


def require_values(*numbers: Number) -> None:
    """Refuse formulas, with which a count's quantile would have endlessly many pieces."""
    for number in numbers:
        if isinstance(number, Symbolic) and is_formula(number):
            raise needs_values(number.names(), ", since a count's quantile moves in endless steps")


def _level_test(distribution: Distribution, level: Number) -> Callable[[Number], bool]:
    """What tells whether P(quantity <= x) >= `level`.

    Far along a run the exact sum is very long, so intervals on its formula are tried first.
    """
    formula: list[Stretch] = []
    if distribution.runs:
        with suppress(NoClosedFormError):
            formula = distribution_function(distribution)

    def reaches(value: Number) -> bool:
        for low, high, function in formula:
            if compare(low, value) <= 0 < compare(high, value) and not is_formula(function):
                from flint import ctx

                with ctx.workprec(_TRIAL_BITS):
                    gap = balls.ball(function - level, {X: balls.ball(value)})
                if gap > 0 or gap < 0:
                    return bool(gap > 0)
        return compare(distribution.cumulative(value), level) >= 0

    return reaches


def least_whole(holds: Callable[[int], bool]) -> int:
    """The least whole number that passes a test, which all greater ones pass too."""
    low, high = -1, 0
    while holds(low):
        low, high = 2 * low, low
    while not holds(high):
        low, high = high, 2 * high + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _root(function: Number, low: Number, high: Number) -> Number:
    """The zero of a function of `X` that rises through 0 between two ends."""
    if not is_formula(function):
        return only_zero_between(function, low, high)
    return zeros_of_formula(function, low, high)[0]


def zeros_of_formula(function: Number, low: Number, high: Number) -> list[Number]:
    """Where a function of `X` and of parameters passes through 0, between two ends."""
    try:
        points = [point for point, _ in crossings(function, X)]
    except NoClosedFormError:
        formula: Any = function
        raise needs_values(formula.names(), ", since this has no closed form") from None
    return [point for point in points if compare(low, point) < 0 < compare(high, point)]
