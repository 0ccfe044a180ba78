"""Where a sum of normal curves is 0, as one parameter moves: the cases that have a closed form.

The parameter may weigh the curves, giving a quadratic at most with closed forms as coefficients.
Or it may move two curves, which cross at the roots of a quadratic with a logarithm in it.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import isqrt
from typing import Any

from exactbayes.base.errors import Error, QueryError
from exactbayes.numbers.arithmetic import ZERO, Number, Symbolic, divide, sign, total
from exactbayes.numbers.symbolic.closed import UNIT, BasisTerm, ClosedForm, term
from exactbayes.numbers.symbolic.formula import Formula
from exactbayes.numbers.symbolic.line import Cut
from exactbayes.numbers.symbolic.reals import Real, as_fraction, as_real, erf_difference


class Boundary(Cut):
    """A cut at a number. Irrational ones whose `identity` is equal are the same number."""

    def __init__(self, number: Number, identity: Sequence[Number] = ()) -> None:
        self._number = number
        self._identity = identity or [number]
        if isinstance(number, Symbolic):
            self._narrowing = number.real().narrowing()
            self.narrow()
        else:
            self.low = self.high = Fraction(number)

    @property
    def number(self) -> Number:
        return self._number

    def narrow(self) -> None:
        if isinstance(self._number, Symbolic):
            self.low, self.high = map(as_fraction, next(self._narrowing))

    def is_twin(self, other: Cut) -> bool:
        theirs = other._identity if isinstance(other, Boundary) else ()
        return len(theirs) == len(self._identity) and all(
            one is twin or one - twin == 0 for one, twin in zip(self._identity, theirs)
        )


def crossings(terms: Mapping[BasisTerm, Any]) -> tuple[int, list[Boundary]]:
    """The sign of a sum far to the right, and its roots. A double root is listed twice.

    The coefficients are polynomials in x, with no common factor.
    """
    curves: dict[tuple[Number, ...], list[tuple[Number, Any]]] = {}
    for (exponent, radicand, erfs), polynomial in terms.items():
        if isinstance(radicand, Symbolic):
            raise _no_closed_form("this moves the spread of a normal curve, or another square root")
        square, linear, constant = _quadratic(exponent)
        curves.setdefault((square, linear), []).append(
            (term(1, radicand, constant, erfs), polynomial)
        )
    degree = max(polynomial.degree() for polynomial in terms.values())
    highest_solvable_degree = 2 if len(curves) == 1 else 0
    if degree > highest_solvable_degree:
        raise _no_closed_form(
            "this parameter enters the normal curves or Poisson terms in too many ways"
        )
    weights = [_combined_coefficients(curves[key], degree) for key in sorted(curves, reverse=True)]
    (leading, *lower), *others = weights
    if lower:
        return sign(leading), _roots([divide(c, leading) for c in lower], ())
    if all(sign(weight) == sign(leading) for [weight] in others):
        return sign(leading), []
    if len(curves) > 2:
        raise _no_closed_form(
            f"this weighs {len(curves)} normal curves at once",
            "compare two classes, as in P(C=a | X=x) = P(C=b | X=x), or use `decide`",
        )
    a, b = (first - second for first, second in zip(*sorted(curves, reverse=True)))
    ratio = divide(leading, 0 - others[0][0])
    c = _log(ratio)
    monic = [divide(b, a), divide(c, a)] if a else [divide(c, b)]
    identity = (a, b, ratio) if isinstance(c, Symbolic) else ()
    return sign(leading), _roots(monic, identity)


def _combined_coefficients(terms: Sequence[tuple[Number, Any]], degree: int) -> list[Number]:
    """The coefficients of a sum of multiples of polynomials, from that of x**degree down."""
    return [
        total(multiple * int(polynomial.nth(power)) for multiple, polynomial in terms)
        for power in range(degree, -1, -1)
    ]


def _no_closed_form(reason: str, help: str = "try values of it with `where`") -> Error:
    return QueryError(f"{reason}, and has no solution in closed form", help=help)


def _quadratic(exponent: Number) -> Sequence[Number]:
    """An exponent's coefficients, from that of x² down."""
    if not isinstance(exponent, Formula):
        return 0, 0, exponent
    if not exponent.bottom.is_ground or exponent.top.degree() > 2:
        raise _no_closed_form(
            "this parameter enters the normal curves or Poisson terms in too many ways"
        )
    by_power = {powers[0]: int(c) for powers, c in exponent.top.terms()}
    return [Fraction(by_power.get(power, 0), int(exponent.bottom.LC)) for power in (2, 1, 0)]


def _roots(monic: Sequence[Number], identity: Sequence[Number]) -> list[Boundary]:
    """The real roots of x + c or of x² + bx + c, in order. `monic` is [c] or [b, c]."""
    if len(monic) == 1:
        return [Boundary(0 - monic[0], identity)]
    middle = divide(monic[0], -2)
    square = middle * middle - monic[1]
    if sign(square) < 0:
        return []
    half = _sqrt(square)
    roots = []
    for side in (-1, 1):
        # The two copies of a double root are one number, so the side must not tell them apart.
        root_identity = (*(identity or monic), side) if half != 0 else ()
        roots.append(Boundary(middle + side * half, root_identity))
    return roots


def _log(number: Number) -> Number:
    """The natural logarithm. The result is rational only where it is returned as a fraction."""
    if isinstance(number, ClosedForm) and len(number.top) == 1 and number.bottom == UNIT:
        [((exponent, radicand, erfs), c)] = number.top.items()
        if not erfs:
            if radicand == 1:
                return exponent + _log(c)
            return exponent + divide(_log(c * c * radicand), 2)
    return ZERO if number == 1 else Real("log", as_real(number))


def _sqrt(number: Number) -> Number:
    if not isinstance(number, Symbolic):
        root = Fraction(isqrt(number.numerator), isqrt(number.denominator))
        if root * root == number:
            return root
    return Real("sqrt", as_real(number))


def normal_mass(mean: Number, variance: Number, low: Number | None, high: Number | None) -> Number:
    """The probability that a normal variable lies in a range. An end of None is infinite."""

    def erf(end: Number | None, infinite: int) -> Number:
        if end is None:
            return infinite
        if end == mean:
            return 0
        return Real("erf", as_real(divide(end - mean, _sqrt(2 * variance))))

    return divide(erf_difference(erf(high, 1), erf(low, -1)), 2)
