"""The integral of x^k/(a + b·x^p)^n from 0 to infinity, which is a beta integral.

It gives the constants and the moments of Cauchy's, Student's and the F distribution.
"""

from fractions import Fraction

from exactbayes.inference.integration.isolating import Limits
from exactbayes.numbers.arithmetic import Infinity, Number, divide, known_sign, whole_power
from exactbayes.numbers.symbolic.closed import added, number_of, power
from exactbayes.numbers.symbolic.collecting import coefficients_of, collected
from exactbayes.numbers.symbolic.functions import gamma
from exactbayes.numbers.symbolic.monomials import (
    Atom,
    Base,
    Monomial,
    NoClosedFormError,
    VariableSymbol,
)


def over_half_lines(function: Number, symbol: VariableSymbol, limits: Limits) -> Number:
    """The integral of a sum of such terms, where each limit is 0 or infinite."""
    if not all(isinstance(end, Infinity) or end == 0 for end in limits):
        raise NoClosedFormError
    return added(
        coefficient * _over_half_line(monomial, symbol, end.direction)
        for monomial, coefficient in collected(function, symbol).items()
        for end in limits
        if isinstance(end, Infinity)
    )


def _over_half_line(monomial: Monomial, symbol: VariableSymbol, side: int) -> Number:
    powers = dict(monomial.powers)
    degree = powers.pop(symbol, 0)
    if monomial.exponent != 0 or len(powers) != 1 or (side < 0 and degree.denominator > 1):
        raise NoClosedFormError
    [(base, times)] = powers.items()
    constant, ratio, order, repeats = _as_binomial(base, symbol)
    ratio *= side**order
    first = Fraction(degree + 1, order)
    second = -times * repeats - first
    if min(first, second) <= 0 or known_sign(ratio) <= 0:
        raise NoClosedFormError
    scale = power(constant, times) * power(ratio, -first) * (side if degree % 2 else 1)
    return divide(scale * gamma(first) * gamma(second), order * gamma(first + second))


def _as_binomial(base: Atom, symbol: VariableSymbol) -> tuple[Number, Number, int, int]:
    """The a, r, p and m of a polynomial that is a·(1 + r·x^p)^m, where a is positive."""
    coefficients = coefficients_of(base.arguments[0], symbol) if isinstance(base, Base) else None
    if not coefficients or known_sign(constant := coefficients[0]) <= 0:
        raise NoClosedFormError
    order, *others = (n for n, coefficient in enumerate(coefficients) if n and coefficient != 0)
    repeats = len(others) + 1
    ratio = divide(coefficients[order], repeats * constant)
    binomial = 1 + ratio * whole_power(number_of(symbol), order)
    if constant * whole_power(binomial, repeats) != base.arguments[0]:
        raise NoClosedFormError
    return constant, ratio, order, repeats
