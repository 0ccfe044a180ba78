"""Solves an inequality or an equation for one variable.

These run under `branching`, which decides the sign of whatever depends on other variables.
"""

from fractions import Fraction
from itertools import pairwise, product
from typing import NamedTuple

from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    compare,
    divide,
    greatest,
    is_formula,
    least,
    sign,
    symbols_of,
)
from exactbayes.numbers.symbolic.closed import number_of, power, square_root
from exactbayes.numbers.symbolic.collecting import coefficients_of, collected, without_denominators
from exactbayes.numbers.symbolic.monomials import (
    CONSTANT,
    Monomial,
    NoClosedFormError,
    VariableSymbol,
)
from exactbayes.numbers.symbolic.zeros import sign_chart, undone


class Limits(NamedTuple):
    """The two ends of a range of one variable. They may be infinite, or vary with others."""

    low: Number = 0 - INFINITY
    high: Number = INFINITY


def positive_ranges(function: Number, symbol: VariableSymbol) -> list[Limits]:
    """The open ranges of `symbol` on which a function is positive."""
    if symbol not in symbols_of(function):
        return [Limits()] if sign(function) > 0 else []
    coefficients = coefficients_of(function, symbol)
    if coefficients and len(coefficients) == 2:
        return _of_polynomial(coefficients)
    if is_univariate(function):
        points, signs = sign_chart(function, symbol)
        ends = pairwise([0 - INFINITY, *points, INFINITY])
        return [Limits(*pair) for pair, side in zip(ends, signs[::2]) if side == 1]
    if coefficients and len(coefficients) == 3:
        return _of_polynomial(coefficients)
    numerator, divisors = without_denominators(function, symbol)
    if numerator is not function:
        return _of_product([numerator, *(d for d, times in divisors if times % 2)], symbol)
    parts = collected(function, symbol)
    constant = parts.pop(CONSTANT, 0)
    if len(parts) > 1:
        raise NoClosedFormError
    [(monomial, coefficient)] = parts.items()
    if (side := sign(coefficient)) == 0:
        return positive_ranges(constant, symbol)
    return _of_product(_factors(monomial, divide(0 - constant, coefficient), side), symbol)


def is_univariate(function: Number) -> bool:
    """Whether a function has one variable, and no parameter without a value."""
    return len(symbols_of(function)) == 1 and not is_formula(function)


def _of_polynomial(coefficients: list[Number]) -> list[Limits]:
    """Where a polynomial of degree 2 or less is positive."""
    *lower, leading = coefficients
    side = sign(leading)
    if not lower:
        return [Limits()] if side > 0 else []
    if not side:
        return _of_polynomial(lower)
    if len(lower) == 1:
        root = divide(0 - lower[0], leading)
        return [Limits(low=root) if side > 0 else Limits(high=root)]
    middle = divide(lower[1], -2 * leading)
    square = middle * middle - divide(lower[0], leading)
    if sign(square) <= 0:
        return [Limits()] if side > 0 else []
    first, second = middle - square_root(square), middle + square_root(square)
    return [Limits(high=first), Limits(low=second)] if side > 0 else [Limits(first, second)]


def _factors(monomial: Monomial, value: Number, side: int) -> list[Number]:
    """Simpler functions whose product has the sign of `side` times `monomial - value`."""
    if len(monomial.powers) + (monomial.exponent != 0) > 1:
        raise NoClosedFormError
    for atom, times in monomial.powers:
        if times > 1 and times.denominator == 1:
            direction = sign(value)
            root = direction * power(direction * value, Fraction(1, int(times)))
            if times % 2:
                return [side * (number_of(atom) - root)]
            return (
                [side]
                if direction < 0
                else [side * (number_of(atom) - root), number_of(atom) + root]
            )
    if (simpler := undone(monomial, value)) is None:
        raise NoClosedFormError
    return [side * simpler]


def _of_product(factors: list[Number], symbol: VariableSymbol) -> list[Limits]:
    """Where a product is positive."""
    first, *others = factors
    if not others:
        return positive_ranges(first, symbol)
    ranges = []
    for side in (1, -1):
        rest = _of_product([side * others[0], *others[1:]], symbol)
        for one, other in product(positive_ranges(side * first, symbol), rest):
            low, high = greatest([one.low, other.low]), least([one.high, other.high])
            if compare(low, high) < 0:
                ranges.append(Limits(low, high))
    return ranges


def crossings(function: Number, symbol: VariableSymbol) -> list[tuple[Number, int]]:
    """The points at which a function passes through 0, each with the sign of its slope there."""
    if is_univariate(function) and len(coefficients_of(function, symbol) or ()) != 2:
        points, signs = sign_chart(function, symbol)
        zeros = [
            (p, signs[2 * i], signs[2 * i + 2])
            for i, p in enumerate(points)
            if signs[2 * i + 1] == 0
        ]
        if any(
            before is None or after is None or before * after >= 0 for _, before, after in zeros
        ):
            raise NoClosedFormError  # It touches 0 without crossing, so it has no finite density.
        return [(point, after or 0) for point, _, after in zeros]
    numerator, _ = without_denominators(function, symbol)
    match coefficients_of(numerator, symbol):
        case [c, b, a] if b * b == 4 * a * c:
            raise NoClosedFormError
    zeros_of_numerator = _ends(positive_ranges(numerator, symbol)).keys()
    ends = _ends(positive_ranges(function, symbol))
    return [(point, side) for point, side in ends.items() if point in zeros_of_numerator]


def _ends(ranges: list[Limits]) -> dict[Number, int]:
    """The finite ends of some ranges: 1 for a lower end, and -1 for an upper one."""
    ends = {end: side for limits in ranges for end, side in zip(limits, (1, -1))}
    return {end: side for end, side in ends.items() if not isinstance(end, Infinity)}
