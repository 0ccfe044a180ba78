"""Real algebraic numbers, compared and rounded exactly by narrowing an interval."""

from fractions import Fraction
from typing import Any

from sympy import ZZ, Poly, Symbol, rootof

from exactbayes.base import limits
from exactbayes.numbers.arithmetic import ZERO, Number, Rounded, Symbolic, rounded, sign
from exactbayes.numbers.symbolic.line import Cut
from exactbayes.numbers.symbolic.printing import sympy_text

_X = Symbol("x")


class Root(Symbolic, Cut):
    """The only root in `low..high` of an irreducible polynomial."""

    def __init__(self, polynomial: Any, index: int, low: Fraction, high: Fraction) -> None:
        self.polynomial = polynomial
        self.index = index
        self.low = low
        self.high = high

    def narrow(self) -> None:
        middle = (self.low + self.high) / 2
        if _sign_at(self.polynomial, middle) == _sign_at(self.polynomial, self.low):
            self.low = middle
        else:
            self.high = middle

    def is_twin(self, other: Cut) -> bool:
        identity = self.polynomial, self.index
        return isinstance(other, Root) and identity == (other.polynomial, other.index)

    def sign(self) -> int:
        return self.order(Root(Poly(_X), 0, ZERO, ZERO))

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


def univariate(element: Any) -> Any:
    """One of an algebra's polynomials, which has only its first parameter, as one in x."""
    hint = "give some tables numbers in place of the parameter"
    limits.require(element.degree(), limits.SOLVE_DEGREE, "this equation has degree {}", None, hint)
    return Poly.from_dict({powers[:1]: c for powers, c in element.terms()}, _X, domain=ZZ)


def real_roots(polynomial: Any) -> list[Root]:
    """The real roots of a polynomial, each repeated by its multiplicity."""
    roots = []
    for factor, times in polynomial.factor_list()[1]:
        if factor.degree() == 1:
            slope, offset = map(int, factor.all_coeffs())
            roots += [Root(factor, 0, Fraction(-offset, slope), Fraction(-offset, slope))] * times
            continue
        for index, (ends, _) in enumerate(factor.intervals()):
            low, high = (Fraction(int(end.p), int(end.q)) for end in ends)
            roots += [Root(factor, index, low, high)] * times
    return roots


def _sign_at(polynomial: Any, point: Fraction) -> int:
    value, scale = 0, 1
    for coefficient in polynomial.rep.to_list():
        value = value * point.numerator + int(coefficient) * scale
        scale *= point.denominator
    return sign(value)
