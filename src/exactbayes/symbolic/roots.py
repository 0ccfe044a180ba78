"""Real algebraic numbers, compared and rounded exactly by narrowing an interval."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from sympy import ZZ, Poly, Rational, Symbol, rootof

from exactbayes import limits
from exactbayes.numbers import Number, Operator, Rounded, Symbolic, rounded, sign
from exactbayes.symbolic.printing import sympy_text

_X = Symbol("x")


class Root(Symbolic):
    """The only root in `low..high` of an irreducible polynomial. It is rational if they meet."""

    def __init__(self, polynomial: Any, index: int, low: Fraction, high: Fraction) -> None:
        self.polynomial = polynomial
        self.index = index
        self.low = low
        self.high = high

    def narrow(self) -> None:
        middle = (self.low + self.high) / 2
        if sign_at(self.polynomial, middle) == sign_at(self.polynomial, self.low):
            self.low = middle
        else:
            self.high = middle

    def order(self, other: "Root") -> int:
        if (self.polynomial, self.index) == (other.polynomial, other.index):
            return 0
        while self.low <= other.high and other.low <= self.high:
            self.narrow()
            other.narrow()
        return 1 if self.low > other.high else -1

    def sign_of(self, polynomial: Any) -> int:
        """The sign of another polynomial at this number."""
        if polynomial.rem(self.polynomial).is_zero:
            return 0
        while polynomial.count_roots(_rational(self.low), _rational(self.high)):
            for _ in range(8):
                self.narrow()
        return sign_at(polynomial, self.low)

    def sign(self) -> int:
        return self.sign_of(Poly(_X))

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        raise TypeError("a root is only ever an end of a solution")

    @property
    def number(self) -> Number:
        return self.low if self.low == self.high else self

    def decimal(self, digits: int) -> Rounded:
        while (low := rounded(self.low, digits)) != rounded(self.high, digits) or low.exact:
            for _ in range(digits + 4):
                self.narrow()
        return low

    def to_sympy(self) -> Any:
        return rootof(self.polynomial, self.index, radicals=True)

    def __str__(self) -> str:
        return sympy_text(self.to_sympy())


def univariate(coefficients: Mapping[int, Any]) -> Any:
    """The polynomial in x with these coefficients, by power."""
    degree, hint = max(coefficients), "give some tables numbers in place of the parameter"
    limits.require(degree, limits.SOLVE_DEGREE, "this equation has degree {}", None, hint)
    return Poly([coefficients.get(power, 0) for power in range(degree, -1, -1)], _X, domain=ZZ)


def real_roots(polynomial: Any) -> list[Root]:
    roots = []
    for factor, _ in polynomial.factor_list()[1]:
        if factor.degree() == 1:
            slope, offset = map(int, factor.all_coeffs())
            roots.append(Root(factor, 0, Fraction(-offset, slope), Fraction(-offset, slope)))
            continue
        for index, (ends, _) in enumerate(factor.intervals()):
            low, high = (Fraction(int(end.p), int(end.q)) for end in ends)
            roots.append(Root(factor, index, low, high))
    return roots


def sign_at(polynomial: Any, point: Fraction) -> int:
    value, scale = 0, 1
    for coefficient in polynomial.rep.to_list():
        value = value * point.numerator + int(coefficient) * scale
        scale *= point.denominator
    return sign(value)


def _rational(number: Fraction) -> Any:
    return Rational(number.numerator, number.denominator)
