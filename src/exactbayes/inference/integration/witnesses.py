"""Finds a point of a region at which a closed form is not 0.

A closed form is continuous inside its region, so it is then not 0 on a set of some size.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

from exactbayes.inference.integration.bounding import ranges_of
from exactbayes.inference.integration.isolating import Limits
from exactbayes.numbers.arithmetic import Infinity, Number, compare, divide, is_zero, symbols_of
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.symbolic.closed import substituted
from exactbayes.numbers.symbolic.line import between
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol

Point: TypeAlias = dict[VariableSymbol, Number]

_MOST_POINTS = 200
# How many values of one count are tried.
_COUNTS = 12


def nonzero_point(
    function: Number, region: Region, symbols: Sequence[VariableSymbol]
) -> Point | None:
    """A point inside a region at which a function is not 0, or None if it is 0 all over."""
    if function == 0:
        return None
    is_exhaustive = True
    for tried, (point, covers) in enumerate(islice(_points(region, symbols), _MOST_POINTS), 1):
        if not is_zero(substituted(function, point)):
            return point
        is_exhaustive = is_exhaustive and tried < _MOST_POINTS
        is_exhaustive = is_exhaustive and symbols_of(substituted(function, covers)) == frozenset()
    if is_exhaustive:
        return None
    raise NoClosedFormError(
        "two densities here agree at every point tried, but cannot be proved equal",
        "ask about events, such as X < 1",
    )


def _points(region: Region, symbols: Sequence[VariableSymbol]) -> Iterator[tuple[Point, Point]]:
    """Some points inside a region, each with its counts of which every value is tried."""
    if not symbols:
        yield {}, {}
        return
    *earlier, symbol = symbols
    for rest, limits in ranges_of(region, symbol):
        for point, covered in _points(rest, earlier):
            ends = Limits(*(substituted(end, point) for end in limits))
            is_short = symbol.is_whole and not any(
                symbols_of(substituted(e, covered)) for e in limits
            )
            values = _counts(ends) if symbol.is_whole else _reals(ends)
            for value in values:
                known = {symbol: value} if is_short and len(values) < _COUNTS else {}
                yield {**point, symbol: value}, covered | known


def _counts(limits: Limits) -> list[Number]:
    low: Any = limits.low
    high: Any = limits.high
    if isinstance(low, Infinity):
        low = 0 if isinstance(high, Infinity) else high - _COUNTS
    return [low + step for step in range(_COUNTS) if compare(low + step, high) <= 0]


def _reals(limits: Limits) -> list[Number]:
    """Three unevenly spaced values between two ends."""
    low, high = limits
    if compare(low, high) >= 0:
        return []
    middle = between(low, high)
    above = between(middle, high)
    return [middle, above, divide(2 * between(low, middle) + middle, 3)]
