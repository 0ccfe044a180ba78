"""Exact tests that find a region empty, or one of its slabs needless.

No answer rests on their finding all that they could: they only keep the pieces few.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import product
from math import lcm
from typing import Any, NamedTuple

from exactbayes.numbers.arithmetic import Symbolic
from exactbayes.numbers.piecewise.slabs import Bound, Edge, Slab, linear_part
from exactbayes.numbers.symbolic.monomials import VariableSymbol

# Fourier and Motzkin's elimination gives up once it has this many inequalities.
_MOST_INEQUALITIES = 60


class _Inequality(NamedTuple):
    """The sum of slope·variable, plus `constant`, is above 0, or at it if `edge` allows."""

    slopes: Mapping[VariableSymbol, Any]
    constant: Any
    edge: Edge


@lru_cache(20_000)
def pruned(slabs: frozenset[Slab]) -> frozenset[Slab] | None:
    """The same region without the bounds that others imply, or None if it is found empty."""
    linear = {slab: slopes for slab in slabs if (slopes := _rational_slopes(slab))}
    oblique = [slab for slab, slopes in linear.items() if len(slopes) > 1]
    if not oblique:
        return slabs
    sides = {(slab, side): row for slab in linear for side, row in _rows(slab, linear[slab])}
    if _is_empty(sides.values()):
        return None
    # Upright bounds stay, since they tell at a glance what is known of each variable.
    for key in sorted((key for key in sides if key[0] in oblique), key=_age):
        slopes, constant, edge = row = sides.pop(key)
        opposite = _Inequality({v: -a for v, a in slopes.items()}, -constant, Edge(2 - edge))
        if not _is_empty([*sides.values(), opposite]):
            sides[key] = row
    kept = (
        Slab(s.direction, s.low if (s, 1) in sides else None, s.high if (s, -1) in sides else None)
        for s in oblique
    )
    return slabs.difference(oblique).union(slab for slab in kept if slab.low or slab.high)


def _age(key: tuple[Slab, int]) -> tuple[list[tuple[int, Any]], int]:
    slopes = linear_part(key[0].direction) or {}
    return sorted((symbol.serial, slope) for symbol, slope in slopes.items()), key[1]


def _rational_slopes(slab: Slab) -> Mapping[VariableSymbol, Any] | None:
    slopes = linear_part(slab.direction) or {}
    numbers = [*slopes.values(), *(bound.value for bound in (slab.low, slab.high) if bound)]
    return None if any(isinstance(number, Symbolic) for number in numbers) else slopes


def _rows(slab: Slab, slopes: Mapping[VariableSymbol, Any]) -> Iterator[tuple[int, _Inequality]]:
    bounds: dict[int, Bound | None] = {1: slab.low, -1: slab.high}
    for side, bound in bounds.items():
        if bound:
            numbers: list[Any] = [*slopes.values(), 0 - bound.value]
            scale = side * lcm(*(number.denominator for number in numbers))
            *wholes, constant = (n.numerator * (scale // n.denominator) for n in numbers)
            yield side, _Inequality(dict(zip(slopes, wholes)), constant, bound.edge)


def _is_empty(inequalities: Iterable[_Inequality]) -> bool:
    """Whether Fourier and Motzkin's elimination shows that no point meets them all."""
    rows = list(inequalities)
    while rows and len(rows) <= _MOST_INEQUALITIES:
        sides: dict[VariableSymbol, tuple[list[_Inequality], list[_Inequality]]] = {}
        for row in rows:
            for symbol, slope in row.slopes.items():
                sides.setdefault(symbol, ([], []))[slope < 0].append(row)
        symbol = min(sides, key=lambda s: (len(sides[s][0]) * len(sides[s][1]), s.serial))
        rows = [row for row in rows if symbol not in row.slopes]
        for lower, upper in product(*sides[symbol]):
            row = _without(symbol, lower, upper)
            if row.slopes:
                rows.append(row)
            elif row.constant < 0 or (row.constant == 0 and row.edge is Edge.OPEN):
                return True
    return False


def _without(symbol: VariableSymbol, lower: _Inequality, upper: _Inequality) -> _Inequality:
    scale, times = -upper.slopes[symbol], lower.slopes[symbol]
    slopes = {other: scale * slope for other, slope in lower.slopes.items()}
    for other, slope in upper.slopes.items():
        slopes[other] = slopes.get(other, 0) + times * slope
    return _Inequality(
        {other: slope for other, slope in slopes.items() if slope},
        scale * lower.constant + times * upper.constant,
        # Two soft edges that face each other keep nothing, whichever side a measurement is on.
        Edge(min(lower.edge + upper.edge, Edge.OPEN)),
    )
