"""Where two weighted normal curves cross: the roots of a quadratic with a logarithm in it."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from math import isqrt, prod
from typing import TypeVar

from exactbayes.errors import QueryError
from exactbayes.numbers import ZERO, Number, Symbolic, divide, sign
from exactbayes.symbolic.closed import UNIT, Closed, Exponent, Terms, Unknown, quotient
from exactbayes.symbolic.line import Piece, pieces
from exactbayes.symbolic.reals import Real, as_fraction, as_real

T = TypeVar("T")


class Boundary:
    """A cut of the line. Irrational ones with the same `identity` are the same number."""

    def __init__(self, number: Number, identity: object = None) -> None:
        self.number = number
        self._identity = identity
        if isinstance(number, Symbolic):
            self._narrowing = number.real().narrowing()
            self._narrow()
        else:
            self.low = self.high = Fraction(number)

    def _narrow(self) -> None:
        if isinstance(self.number, Symbolic):
            self.low, self.high = map(as_fraction, next(self._narrowing))

    def order(self, other: "Boundary") -> int:
        if (self._identity or self.number) == (other._identity or other.number):
            return 0
        while self.low <= other.high and other.low <= self.high:
            self._narrow()
            other._narrow()
        return 1 if self.low > other.high else -1


def curve_pieces(name: str, compute: Callable[[Unknown], T]) -> Iterator[Piece[T]]:
    """The line of a normal feature's value, which `compute` is given as an unknown."""
    crossings = cache(_crossings)

    def probe(point: Fraction | Boundary) -> tuple[T, list[Boundary]]:
        here = point if isinstance(point, Boundary) else Boundary(point)
        found: list[Boundary] = []

        def sign_of(terms: Terms) -> int:
            far_right, roots = crossings(tuple(terms.items()))
            found.extend(roots)
            return far_right * prod(here.order(root) for root in roots)

        return compute(Unknown(name, sign_of)), found

    return pieces(probe)


def _crossings(
    terms: tuple[tuple[tuple[Exponent, int], Fraction], ...],
) -> tuple[int, list[Boundary]]:
    """The sign of a sum for large x, and its roots. A double root is listed twice."""
    shapes: dict[tuple[Fraction, Fraction], dict[tuple[Exponent, int], Fraction]] = {}
    for ((constant, linear, square), radicand), coefficient in terms:
        shapes.setdefault((square, linear), {})[(constant, ZERO, ZERO), radicand] = coefficient
    curves = [(shape, quotient(shapes[shape], UNIT)) for shape in sorted(shapes, reverse=True)]
    far_right = sign(curves[0][1])
    if all(sign(weight) == far_right for _, weight in curves):
        return far_right, []
    if len(curves) > 2:
        raise QueryError(
            f"this weighs {len(curves)} normal curves at once, and has no solution in closed form",
            help="compare two classes, as in P(C=a | X=x) = P(C=b | X=x), or use `decide`",
        )
    ((square, linear), weight), ((other_square, other_linear), other_weight) = curves
    ratio = divide(weight, 0 - other_weight)
    return far_right, _roots(square - other_square, linear - other_linear, ratio)


def _roots(a: Fraction, b: Fraction, ratio: Number) -> list[Boundary]:
    """Those of ax² + bx + log(ratio), in order. The first of a and b that is not 0 is positive."""
    c = _log(ratio)
    identity = (a, b, ratio) if isinstance(c, Symbolic) or not a else (b / a, c / a)
    if not a:
        return [Boundary(divide(c, -b), identity if isinstance(c, Symbolic) else None)]
    middle = -b / (2 * a)
    square = middle**2 - divide(c, a)
    if sign(square) < 0:
        return []
    half = _sqrt(square)
    return [
        Boundary(middle + side * half, (identity, side) if isinstance(half, Symbolic) else None)
        for side in (-1, 1)
    ]


def _log(number: Number) -> Number:
    """It is rational only where it is given as a fraction."""
    if isinstance(number, Closed) and len(number.top) == 1 and number.bottom == UNIT:
        [((exponent, radicand), coefficient)] = number.top.items()
        return exponent[0] + (
            _log(coefficient) if radicand == 1 else divide(_log(coefficient**2 * radicand), 2)
        )
    return ZERO if number == 1 else Real("log", as_real(number))


def _sqrt(number: Number) -> Number:
    if not isinstance(number, Symbolic):
        root = Fraction(isqrt(number.numerator), isqrt(number.denominator))
        if root * root == number:
            return root
    return Real("sqrt", as_real(number))


def normal_mass(
    mean: Fraction, variance: Fraction, low: Number | None, high: Number | None
) -> Number:
    """The probability of a range. An end of None is infinite."""

    def erf(end: Number | None, infinite: int) -> Number:
        if end is None or end == mean:
            return infinite if end is None else 0
        return Real("erf", as_real(divide(end - mean, _sqrt(2 * variance))))

    return divide(erf(high, 1) - erf(low, -1), 2)
