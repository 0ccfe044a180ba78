"""The named family that a density belongs to."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactbayes.inference.integration.distribution import Distribution
from exactbayes.model.network.distributions import INTERVAL
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Number,
    UndefinedError,
    divide,
    slope,
    symbols_of,
)
from exactbayes.numbers.symbolic.closed import number_of, quotient, substituted
from exactbayes.numbers.symbolic.collecting import collected, without_denominators
from exactbayes.numbers.symbolic.lowest_terms import multiplied_out
from exactbayes.numbers.symbolic.monomials import Base, Monomial
from exactbayes.numbers.symbolic.roots import X


class Family(NamedTuple):
    """A named family of densities, and the arguments of one of them."""

    name: str
    arguments: dict[str, Number]


def family_of(distribution: Distribution) -> Family | None:
    """The family of a density in one piece, if it has one.

    Each is known by its range, and by what makes the derivative of its logarithm a straight line.
    """
    if distribution.has_masses or len(distribution.density) != 1:
        return None
    [(low, high, density)] = distribution.density
    x = number_of(X)
    if X not in symbols_of(density):
        return Family(INTERVAL, {"a": low, "b": high})
    if low == 0 - INFINITY and high == INFINITY and (line := _line(density, 1)):
        variance = divide(-1, line[1])
        return Family("normal", {"mean": line[0] * variance, "variance": variance})
    if low == 0 and high == INFINITY and (line := _line(density, x)):
        if line[0] == 0:
            return Family("exponential", {"rate": 0 - line[1]})
        return Family("gamma", {"shape": line[0] + 1, "rate": 0 - line[1]})
    if low == 0 and high == 1 and (line := _line(density, x * (1 - x))):
        return Family("beta", {"a": line[0] + 1, "b": 1 - line[0] - line[1]})
    return None


def _line(density: Number, factor: Number) -> Sequence[Number] | None:
    """The constant and the slope of `factor * density' / density`, if that is a straight line."""
    height, rise = reduced(density)
    points = Fraction(1, 4), Fraction(1, 2)
    try:
        first, second = (
            divide(*(substituted(n, {X: point}) for n in (factor * rise, height)))
            for point in points
        )
    except UndefinedError:
        return None
    constant, gradient = 2 * first - second, 4 * (second - first)
    rest, _ = without_denominators(factor * rise - (constant + gradient * number_of(X)) * height)
    return (constant, gradient) if rest == 0 else None


def reduced(density: Number) -> tuple[Number, Number]:
    """A density and its derivative, both over a factor that is not 0 within its stretch."""
    terms = collected(density, X)
    first, coefficient = next(iter(terms.items()))
    powers = [
        (atom, times)
        for atom, times in first.powers
        if isinstance(atom, Base) or (atom is X and times.denominator > 1)
    ]
    factor = quotient({Monomial(first.exponent, frozenset(powers)): 1})
    if len(terms) == 1:
        factor *= coefficient
    height, rise = (multiplied_out(divide(n, factor)) for n in (density, slope(density, X)))
    return height, rise
