"""Where each of some closed forms is the lowest of them."""

from collections.abc import Iterator, Sequence

from exactbayes.numbers.arithmetic import Number, divide, sign, symbols_of
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.piecewise.slabs import Edge, linear_part
from exactbayes.numbers.symbolic.closed import added, number_of, quotient, terms_of
from exactbayes.numbers.symbolic.functions import log
from exactbayes.numbers.symbolic.monomials import Monomial, evident_sign


def lowest_regions(functions: Sequence[Number], region: Region) -> Iterator[tuple[int, Region]]:
    """The place of each function, with the part of a region on which it is the first lowest."""
    for place, function in enumerate(functions):
        sides = (
            (_with_same_sign(other - function), Edge.OPEN if rival < place else Edge.CLOSED)
            for rival, other in enumerate(functions)
        )
        if where := region.where(*sides):
            yield place, where


def in_proportion(weights: Sequence[Number]) -> Sequence[Number]:
    """Weights that are not negative, without the varying powers if all their terms share those."""
    shared = {
        frozenset(factor for factor in monomial.powers if factor[0].symbols)
        for weight in weights
        for monomial in terms_of(weight)
    }
    if len(shared) != 1:
        return weights
    [common] = shared
    reduced = [
        {Monomial(m.exponent, m.powers - common): c for m, c in terms_of(weight).items()}
        for weight in weights
    ]
    direction = next(filter(None, map(evident_sign, reduced)), 0)
    return [direction * quotient(terms) for terms in reduced] if direction else weights


def _with_same_sign(function: Number) -> Number:
    """A plainer function with the same sign: of two exponentials, the gap in their logarithms.

    So the boundary between two normal densities with one covariance is straight.
    """
    groups: dict[Number, list[Number]] = {}
    for (exponent, powers), coefficient in terms_of(function).items():
        if any(atom.symbols for atom, _ in powers):
            return function
        varying = _varying_terms(exponent)
        constant = quotient({Monomial(exponent - varying, powers): coefficient})
        groups.setdefault(varying, []).append(constant)
    if len(groups) > 2 or not symbols_of(function):
        return function
    terms = [(exponent, added(constants)) for exponent, constants in groups.items()]
    by_sign = {sign(factor): (exponent, factor) for exponent, factor in terms}
    if by_sign.keys() != {1, -1}:
        return sum(by_sign)
    (gain, above), (loss, below) = by_sign[1], by_sign[-1]
    constant = log(divide(above, 0 - below))
    if not (slopes := linear_part(gain - loss)):
        return gain - loss + constant
    # Dividing each slope apart keeps the ratio of two like logarithms a fraction.
    first = slopes[min(slopes, key=lambda symbol: symbol.serial)]
    scale = sign(first) * first or 1
    line = added(divide(rise, scale) * number_of(symbol) for symbol, rise in slopes.items())
    return line + divide(constant, scale)


def _varying_terms(number: Number) -> Number:
    terms = (quotient(dict([term])) for term in terms_of(number).items())
    return added(term for term in terms if symbols_of(term))
