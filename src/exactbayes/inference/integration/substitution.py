"""Removes a variable from a part by putting something in its place."""

from collections.abc import Iterator
from fractions import Fraction

from exactbayes.inference.integration.isolating import crossings, is_univariate
from exactbayes.numbers.arithmetic import (
    Number,
    UndefinedError,
    divide,
    is_zero,
    sign,
    slope,
    symbols_of,
)
from exactbayes.numbers.piecewise.branching import outcomes
from exactbayes.numbers.piecewise.piecewise import Part
from exactbayes.numbers.piecewise.regions import Region, Tie
from exactbayes.numbers.piecewise.slabs import Edge, Slab, has_reals
from exactbayes.numbers.symbolic.closed import number_of, substituted
from exactbayes.numbers.symbolic.collecting import coefficients_of, collected
from exactbayes.numbers.symbolic.held import with_high_powers_held
from exactbayes.numbers.symbolic.monomials import CONSTANT, NoClosedFormError, VariableSymbol
from exactbayes.numbers.symbolic.zeros import sign_chart


def split_off(region: Region, symbol: VariableSymbol) -> tuple[list[Slab], Region]:
    """The slabs that hold a variable, and the region without them or it."""
    holding = [slab for slab in region.slabs if symbol in symbols_of(slab.direction)]
    rest = region._replace(
        slabs=region.slabs.difference(holding), variables=region.variables - {symbol}
    )
    return holding, rest


def ties_on(region: Region, symbol: VariableSymbol) -> list[Tie]:
    return [tie for tie in region.ties if symbol in symbols_of(tie.function)]


def region_at(
    region: Region, symbol: VariableSymbol, value: Number, side: int = 0
) -> Region | None:
    """A region with a value put in for a variable, or None if nothing is left of it.

    Where that lands on a soft edge, the variable is taken to be just on this `side` of the value.
    """
    holding, rest = split_off(region, symbol)
    point = {symbol: value}
    sides = []

    for slab in holding:
        for place, (function, edge) in enumerate(slab.sides()):
            try:
                moved = substituted(function, point)
            except UndefinedError:
                return None
            if edge is Edge.SOFT and not has_reals(moved) and (symbols_of(moved) or moved == 0):
                rise = side and side * sign(substituted(slope(function, symbol), point))
                # Of two soft edges that face each other, just one keeps the points on them.
                is_inside = rise > 0 if rise else bool(slab.low and not place)
                edge = Edge.CLOSED if is_inside else Edge.OPEN
            sides.append((moved, edge))
    ties = ties_on(region, symbol)
    result = rest._replace(ties=region.ties.difference(ties)).where(*sides)
    for tie in ties:
        result = result and result.tied(tie._replace(function=substituted(tie.function, point)))
    return result


def parts_at(part: Part, symbol: VariableSymbol, value: Number) -> Iterator[Part]:
    """A part with a value put in for a variable, unless nothing is left of it."""
    region, weight = part
    if moved := region_at(region, symbol, value):
        yield moved, substituted(with_high_powers_held(weight, symbol), {symbol: value})


def _has_lone_root(function: Number, symbol: VariableSymbol, others: Region) -> bool:
    """Whether a quadratic has a root at just one value of another real variable, as x² + y² has.

    It may have a density there, which no root beside that point accounts for.
    """
    match coefficients_of(function, symbol):
        case [c, b, a] if has_reals(gap := b * b - 4 * a * c) and is_univariate(gap):
            [other] = symbols_of(gap)
            points, signs = sign_chart(gap, other)
            lone = (p for i, p in enumerate(points) if [*signs[2 * i : 2 * i + 3]] == [-1, 0, -1])
            return any(region_at(others, other, p, side) for p in lone for side in (-1, 1))
    return False


def by_tie(part: Part, tie: Tie, symbol: VariableSymbol) -> Iterator[Part]:
    """The integral over a variable that a tie holds: the weight at each root, over the slope."""
    region, weight = part
    region = region._replace(ties=region.ties - {tie})
    if tie.window:
        weight = weight * number_of(tie.window)
    _, others = split_off(region, symbol)
    if _has_lone_root(tie.function, symbol, others):
        raise NoClosedFormError
    rise = slope(tie.function, symbol)
    coefficients = collected(tie.function, symbol)
    constant = coefficients.pop(CONSTANT, 0)

    def at_roots() -> list[tuple[Number, int, list[Region]]] | None:
        """None where a count that is 0 takes the variable out of the tie."""
        if all(map(is_zero, coefficients.values())):
            return None
        found = []
        for root, direction in crossings(tie.function, symbol):
            moved = (region_at(region, symbol, root, side * direction) for side in tie.sides)
            found.append((root, direction, list(filter(None, moved))))
        return found

    known = Region(others.slabs)
    for case, roots in outcomes(at_roots, known, is_soft=True):
        if roots is None:
            met = region.meet(case)
            if rest := met and met.tied(tie._replace(function=constant)):
                yield rest, part[1]
            continue
        assert isinstance(roots, list)
        for root, direction, regions in roots:
            if inside := [met for moved in regions if (met := moved.meet(case))]:
                density = divide(
                    *(substituted(n, {symbol: root}) for n in (weight, direction * rise))
                )
                if len(inside) == 2 and inside[0] == inside[1]:
                    yield inside[0], density
                else:
                    yield from ((met, density * Fraction(1, len(tie.sides))) for met in inside)
