"""Integrals of polynomials that are too long to write as terms, by FLINT.

With whole shapes, a beta's density and its distribution function are polynomials. So any order
among such variables and some fractions has a fraction as its probability.
"""

from fractions import Fraction
from math import prod
from typing import Any

from exactbayes.inference.integration.isolating import Limits
from exactbayes.numbers.arithmetic import Number, Symbolic, symbols_of
from exactbayes.numbers.long_numbers import fraction
from exactbayes.numbers.symbolic.closed import added, number_of, quotient, terms_of
from exactbayes.numbers.symbolic.collecting import coefficients_of, split_term
from exactbayes.numbers.symbolic.incomplete import BetaHead, beta_constant
from exactbayes.numbers.symbolic.monomials import (
    Atom,
    Base,
    NoClosedFormError,
    Power,
    VariableSymbol,
)
from exactbayes.numbers.symbolic.roots import rational_polynomial

# If a polynomial's coefficients could take more bits than this in all, digits are proved instead.
_MOST_BITS = 4 * 10**8

_Factors = frozenset[tuple[Atom, Power]]


def of_long_polynomial(function: Number, symbol: VariableSymbol, limits: Limits) -> Number:
    """The integral of a polynomial between two limits, each a fraction or a variable."""
    for end in limits:
        is_variable = any(end == number_of(other) for other in symbols_of(end))
        if isinstance(end, Symbolic) and not is_variable:
            raise NoClosedFormError
    groups = _grouped(function, symbol)
    if any(_bits(plain, factors, symbol) > _MOST_BITS for (_, factors), plain in groups.items()):
        raise NoClosedFormError
    integrands: dict[Number, Any] = {}
    for (constant, factors), plain in groups.items():
        start = rational_polynomial([plain.get(n, 0) for n in range(max(plain) + 1)])
        product = prod((_polynomial(atom, symbol) ** int(n) for atom, n in factors), start=start)
        integrands[constant] = integrands.get(constant, 0) + product
    antiderivatives = ((constant, each.integral()) for constant, each in integrands.items())
    return added(c * (_at(f, limits.high) - _at(f, limits.low)) for c, f in antiderivatives)


def _grouped(
    function: Number, symbol: VariableSymbol
) -> dict[tuple[Number, _Factors], dict[int, Any]]:
    """A coefficient for each power of the variable, by the constant and the other factors."""
    groups: dict[tuple[Number, _Factors], dict[int, Any]] = {}
    for monomial, coefficient in terms_of(function).items():
        (exponent, powers), rest = split_term(monomial, symbol)
        if exponent != 0 or any(n < 0 or n.denominator > 1 for _, n in powers):
            raise NoClosedFormError
        constant = quotient({rest: 1})
        if isinstance(coefficient, Symbolic):
            constant, coefficient = constant * coefficient, 1
        degree = int(dict(powers).get(symbol, 0))
        plain = groups.setdefault((constant, powers - {(symbol, degree)}), {})
        plain[degree] = plain.get(degree, 0) + coefficient
    return groups


def _inner(atom: Atom, symbol: VariableSymbol) -> Any:
    """The polynomial that a sum is, or at which a beta's distribution function is taken."""
    if not isinstance(atom, Base | BetaHead):
        raise NoClosedFormError
    *shapes, argument = atom.arguments
    coefficients = coefficients_of(argument, symbol)
    if not coefficients or any(isinstance(c, Symbolic) for c in coefficients):
        raise NoClosedFormError
    if any(isinstance(shape, Symbolic) or shape.denominator > 1 for shape in shapes):
        raise NoClosedFormError
    return rational_polynomial(coefficients)


def _shapes(atom: Any) -> tuple[int, int]:
    return int(atom.arguments[0]), int(atom.arguments[1])


def _bits(plain: dict[int, Any], factors: _Factors, symbol: VariableSymbol) -> int:
    """About how many bits the antiderivative of some terms times some factors takes."""
    terms, bits = max(plain) - min(plain) + 1, 2 * max(plain)
    for atom, times in factors:
        inner = _inner(atom, symbol)
        a, b = _shapes(atom) if isinstance(atom, BetaHead) else (0, 1)
        height = max(inner.numer().height_bits(), inner.denom().bit_length())
        terms += int(times) * inner.degree() * (b if inner[0] == 0 else a + b)
        bits += int(times) * (a + b) * (height + 2 * inner.degree())
    return terms * bits


def _polynomial(atom: Atom, symbol: VariableSymbol) -> Any:
    inner = _inner(atom, symbol)
    if not isinstance(atom, BetaHead):
        return inner
    a, b = _shapes(atom)
    rising, falling = rational_polynomial([0] * (a - 1) + [1]), rational_polynomial([1, -1])
    density = rising * falling ** (b - 1) * beta_constant(a, b)
    return density.integral()(inner)


def _at(polynomial: Any, end: Number) -> Number:
    if not isinstance(end, Symbolic):
        return _fraction(polynomial(rational_polynomial([end])[0]))
    [symbol] = symbols_of(end)
    coefficients = enumerate(polynomial.coeffs())
    return added(_fraction(c) * (number_of(symbol, n) if n else 1) for n, c in coefficients if c)


def _fraction(number: Any) -> Fraction:
    return fraction(int(number.p), int(number.q))
