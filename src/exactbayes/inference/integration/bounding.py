"""Integrates or sums a part over one variable, between the bounds that its slabs give.

Each lower bound is paired with each upper bound, on the region where those two are the tightest.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product
from typing import TypeAlias

from exactbayes.inference.integration.integrals import DivergenceError
from exactbayes.inference.integration.isolating import Limits, is_univariate, positive_ranges
from exactbayes.inference.integration.substitution import split_off
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    divide,
    floor_of,
    is_zero,
    sign,
    symbols_of,
)
from exactbayes.numbers.piecewise.branching import outcomes
from exactbayes.numbers.piecewise.piecewise import Part
from exactbayes.numbers.piecewise.regions import Region, widths_of
from exactbayes.numbers.piecewise.slabs import Edge, Slab, is_seldom_zero, is_whole, linear_part
from exactbayes.numbers.symbolic.closed import added, number_of, positive_factors, quotient
from exactbayes.numbers.symbolic.collecting import coefficients_of, collected
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol
from exactbayes.numbers.symbolic.zeros import sign_chart

# Gives the integral or the sum of a function over a variable, between two limits.
Rule: TypeAlias = Callable[[Number, VariableSymbol, Limits], Number]


def between_bounds(part: Part, symbol: VariableSymbol, rule: Rule) -> Iterator[Part]:
    """The parts that are left once `rule` has removed a variable."""
    region, weight = part
    for case, limits in ranges_of(region, symbol):

        def compute(limits: Limits = limits) -> Number | None:
            return None if region.is_infinite else _unless_divergent(rule, weight, symbol, limits)

        for where, value in outcomes(compute, case, is_soft=True):
            assert not isinstance(value, Exception)
            if value is None:
                yield where._replace(is_infinite=True), widths_of(weight)
            else:
                yield where, value


def _unless_divergent(
    rule: Rule, weight: Number, symbol: VariableSymbol, limits: Limits
) -> Number | None:
    """An integral or a sum, or None. A term that a count's value makes 0 cannot diverge."""
    try:
        return rule(weight, symbol, limits)
    except DivergenceError:
        terms = collected(weight, symbol)
    kept = [quotient({m: 1}) * factor for m, factor in terms.items() if not _vanishes(factor)]
    if len(kept) == len(terms):
        return None
    return _unless_divergent(rule, added(kept), symbol, limits) if kept else 0


def _vanishes(function: Number) -> bool:
    """Whether a function is 0 for all values of its real variables. This runs under `branching`."""
    for symbol in symbols_of(function):
        if not symbol.is_whole:
            return all(map(_vanishes, collected(function, symbol).values()))
    if not symbols_of(function):
        return False
    return is_zero(positive_factors(function).rest)


def ranges_of(region: Region, symbol: VariableSymbol) -> Iterator[tuple[Region, Limits]]:
    """Each range of a variable, with the region of the other variables on which it is so."""
    holding, rest = split_off(region, symbol)
    # A tie goes to the first bound, so a count that is held to one value keeps it at both ends.
    holding.sort(key=lambda slab: not slab.is_point)
    solve = _whole_ranges if symbol.is_whole else _real_ranges
    # A coefficient may be 0 with a probability above 0, so that case is kept too.
    for case, choices in outcomes(lambda: [c for s in holding for c in solve(s, symbol)], rest):
        assert isinstance(choices, list)
        for chosen in product(*choices):
            ranges = sorted(chosen, key=_precedence)
            lows = _finite([limits.low for limits in ranges]) or [0 - INFINITY]
            highs = _finite([limits.high for limits in ranges]) or [INFINITY]
            for low, high in product(lows, highs):
                sides = [*_is_tightest(low, lows, 1), *_is_tightest(high, highs, -1)]
                if not (isinstance(low, Infinity) or isinstance(high, Infinity)):
                    sides.append(_side(high - low, includes_ties=symbol.is_whole))
                if where := case.where(*sides):
                    yield where, Limits(low, high)


def _precedence(limits: Limits) -> tuple[bool, list[int]]:
    """Ties go to a single value, and then to a bound that varies, which leaves fewer pieces."""
    serials = sorted(-symbol.serial for end in limits for symbol in symbols_of(end))
    return limits.low != limits.high, serials or [1]


def _finite(ends: Sequence[Number]) -> list[Number]:
    """The finite ends, with those that vary first, so that a tie goes the same way in every run."""
    finite = (end for end in dict.fromkeys(ends) if not isinstance(end, Infinity))
    return sorted(finite, key=lambda end: sorted(s.serial for s in symbols_of(end)), reverse=True)


def _is_tightest(end: Number, ends: list[Number], side: int) -> list[tuple[Number, Edge]]:
    """The conditions that one of some ends is the tightest. A tie goes to the first of them."""
    place = ends.index(end)
    return [_side(side * (end - other), n > place) for n, other in enumerate(ends) if n != place]


def _side(function: Number, includes_ties: bool) -> tuple[Number, Edge]:
    if is_seldom_zero(function):
        return function, Edge.SOFT
    return function, Edge.CLOSED if includes_ties else Edge.OPEN


def _real_ranges(slab: Slab, symbol: VariableSymbol) -> list[list[Limits]]:
    """Lists of ranges, such that a slab is where the variable lies in one range of each list."""
    if limits := _straight_range(slab, symbol):
        return [[limits]]
    choices = []
    for function, edge in slab.sides():
        if edge is Edge.CLOSED and _is_zero_throughout(function, symbol):
            choices.append([Limits()])
        else:
            choices.append([] if slab.is_point else positive_ranges(function, symbol))
    return choices


def _is_zero_throughout(function: Number, symbol: VariableSymbol) -> bool:
    coefficients = sorted(collected(function, symbol).values(), key=lambda c: len(symbols_of(c)))
    return all(sign(coefficient) == 0 for coefficient in coefficients)


def _straight_range(slab: Slab, symbol: VariableSymbol) -> Limits | None:
    """The range that a slab with straight sides gives."""
    slopes = linear_part(slab.direction)
    if not slopes or not (direction := sign(slopes[symbol])):
        return None
    rest = slab.direction - slopes[symbol] * number_of(symbol)
    low, high = (
        divide(bound.value - rest, slopes[symbol]) if bound else side * direction * INFINITY
        for bound, side in ((slab.low, -1), (slab.high, 1))
    )
    return Limits(low, high) if direction > 0 else Limits(high, low)


def _whole_ranges(slab: Slab, symbol: VariableSymbol) -> list[list[Limits]]:
    """Like `_real_ranges` for a count, whose ranges include their ends."""
    coefficients = coefficients_of(slab.direction, symbol)
    if is_whole(slab.direction) and coefficients and coefficients[1:] in ([1], [-1]):
        rest, step = coefficients
        low = slab.low.value - rest if slab.low else 0 - INFINITY
        high = slab.high.value - rest if slab.high else INFINITY
        return [[Limits(low, high) if step == 1 else Limits(0 - high, 0 - low)]]
    if not all(is_univariate(function) for function, _ in slab.sides()):
        raise NoClosedFormError
    return [list(_charted(function, edge, symbol)) for function, edge in slab.sides()]


def _charted(function: Number, edge: Edge, symbol: VariableSymbol) -> Iterator[Limits]:
    """The runs of whole numbers on which a function is positive, or with a closed edge is 0."""
    points, signs = sign_chart(function, symbol)
    for (low, high), side in zip(pairwise([0 - INFINITY, *points, INFINITY]), signs[::2]):
        if side == 1:
            yield Limits(floor_of(low) + 1, 0 - floor_of(0 - high) - 1)
    for point, side in zip(points, signs[1::2]):
        if is_whole(point) and (side == 1 or (side == 0 and edge is Edge.CLOSED)):
            yield Limits(point, point)
