"""What normal densities make: quotients of sums of c·√v·exp(q), with c, v and q rational.

By the Lindemann-Weierstrass theorem such a sum is 0 only if its like terms cancel, so ties are
exact. With an unknown x, the exponent is q + q'x + q''x².
"""

import operator
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from math import gcd, isqrt
from typing import Any, NamedTuple, TypeAlias

from exactbayes import limits
from exactbayes.errors import QueryError
from exactbayes.numbers import (
    ONE,
    ZERO,
    Number,
    Operator,
    Rounded,
    Symbolic,
    needs_values,
    sign,
    to_sympy,
    total,
)
from exactbayes.symbolic.reals import Real, as_real

Exponent: TypeAlias = tuple[Fraction, Fraction, Fraction]
# The coefficient c of each exponent and radicand. No two radicands of one exponent are alike.
Terms: TypeAlias = Mapping[tuple[Exponent, int], Fraction]

_FLAT: Exponent = (ZERO, ZERO, ZERO)
UNIT: Terms = {(_FLAT, 1): ONE}
_SMALL_PRIMES = (2, 3, 5, 7, 11, 13)


class Unknown(NamedTuple):
    """A parameter that stands for a normal feature's value. `sign_of` settles its comparisons."""

    name: str
    sign_of: Callable[[Terms], int] | None = None


class Closed(Symbolic):
    """Never rational: arithmetic whose result is rational gives a fraction."""

    def __init__(self, top: Terms, bottom: Terms = UNIT, unknown: Unknown | None = None) -> None:
        self.top = top
        self.bottom = bottom
        self.unknown = unknown if any(e[1] or e[2] for e, _ in (*top, *bottom)) else None
        self.is_formula = self.unknown is not None

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        other = right if left is self else left
        if isinstance(other, Symbolic) and not isinstance(other, Closed):
            if other.is_formula:
                raise mixed_with_parameters()
            return other.combine(operation, left, right)
        unknowns = {n.unknown for n in (left, right) if isinstance(n, Closed) and n.unknown}
        if len(unknowns) > 1:
            raise mixed_with_parameters()
        (a, b), (c, d) = _parts(left), _parts(right)
        if operation is operator.mul:
            top, bottom = _times(a, c), _times(b, d)
        elif operation is operator.truediv:
            top, bottom = (a, c) if b == d else (_times(a, d), _times(b, c))
        else:
            a, c, bottom = (a, c, b) if b == d else (_times(a, d), _times(c, b), _times(b, d))
            top = _gathered([*a.items(), *((k, operation(0, v)) for k, v in c.items())])
        return quotient(top, bottom, next(iter(unknowns), None))

    def names(self) -> list[str]:
        return [self.unknown.name] if self.unknown else []

    def is_zero(self) -> bool:
        return bool(self.unknown and self.unknown.sign_of) and self.sign() == 0

    def sign(self) -> int:
        return self._sign(self.top) * self._sign(self.bottom)

    def _sign(self, terms: Terms) -> int:
        if len(signs := {1 if c > 0 else -1 for c in terms.values()}) == 1:
            return signs.pop()
        if self.unknown is None:
            return sign(terms[max(terms)]) * Closed(_times(terms, _inverse(terms))).real().sign()
        if self.unknown.sign_of is None:
            raise needs_values([self.unknown.name])
        return self.unknown.sign_of(terms)

    def _over(self, terms: Terms) -> tuple[Terms, Terms]:
        """Both parts divided by the leading one of `terms`."""
        return _times(self.top, _inverse(terms)), _times(self.bottom, _inverse(terms))

    def __str__(self) -> str:
        from exactbayes.symbolic.printing import sympy_text

        return sympy_text(self.to_sympy())

    def real(self) -> Real:
        if self.unknown:
            raise needs_values([self.unknown.name])
        top, bottom = (
            as_real(total(c * Real("sqrt", v) * Real("exp", e[0]) for (e, v), c in part.items()))
            for part in self._over(self.bottom)
        )
        return Real("div", top, bottom)

    def decimal(self, digits: int) -> Rounded | None:
        return None if self.unknown else self.real().decimal(digits)

    def to_sympy(self) -> Any:
        from sympy import Add, Symbol, exp, sqrt

        is_posterior = len(self.top) == 1 < len(self.bottom)  # It reads best as 1/(1 + ...).
        x = Symbol(self.unknown.name if self.unknown else "x")
        top, bottom = (
            Add(
                *(
                    to_sympy(c) * sqrt(v) * exp(sum(to_sympy(q) * x**n for n, q in enumerate(e)))
                    for (e, v), c in part.items()
                )
            )
            for part in self._over(self.top if is_posterior else self.bottom)
        )
        return top / bottom

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Closed) and (self.top, self.bottom) == (other.top, other.bottom)

    def __hash__(self) -> int:
        return hash((frozenset(self.top.items()), frozenset(self.bottom.items())))


def mixed_with_parameters() -> QueryError:
    return QueryError(
        "with a normal feature, the only parameter that may lack a value is one feature's own"
        " value",
        help="give the others values with `where`",
    )


def density(mean: Fraction, variance: Fraction, at: Fraction | Unknown) -> Number:
    """The normal density times √(2π). That factor is common to all, and cancels in any answer."""
    square = -1 / (2 * variance)
    if isinstance(at, Unknown):
        exponent, unknown = (square * mean**2, -2 * square * mean, square), at
    else:
        exponent, unknown = (square * (at - mean) ** 2, ZERO, ZERO), None
    outside, inside = _square_part(variance.numerator * variance.denominator)
    return quotient({(exponent, inside): Fraction(outside, variance.numerator)}, UNIT, unknown)


def quotient(top: Terms, bottom: Terms, unknown: Unknown | None = None) -> Number:
    if len(bottom) == 1 and bottom != UNIT:
        top, bottom = _times(top, _inverse(bottom)), UNIT
    if not top:
        return ZERO
    if len(top) == len(bottom):
        # It is rational just if the top is the bottom times the ratio of one pair of terms.
        (exponent, radicand), coefficient = next(iter(top.items()))
        for (own, other), below in bottom.items():
            if own == exponent and (root := _root_of_ratio(radicand, other)):
                ratio = coefficient * root / below
                if not _gathered([*top.items(), *((k, -ratio * c) for k, c in bottom.items())]):
                    return ratio
    return Closed(top, bottom, unknown)


def _parts(number: Number) -> tuple[Terms, Terms]:
    if isinstance(number, Closed):
        return number.top, number.bottom
    assert not isinstance(number, Symbolic)
    return {(_FLAT, 1): Fraction(number)} if number else {}, UNIT


def _inverse(terms: Terms) -> Terms:
    """The inverse of the term with the greatest exponent. Dividing by that cannot overflow."""
    ((a, b, c), radicand), coefficient = max(terms.items())
    return {((-a, -b, -c), radicand): 1 / (coefficient * radicand)}


def _times(one: Terms, other: Terms) -> Terms:
    what = "this closed form would have {} terms"
    limits.require(
        len(one) * len(other), limits.FORMULA_TERMS, what, None, "observe fewer normal features"
    )
    products = []
    for (e, v), c in one.items():
        for (f, w), d in other.items():
            common = gcd(v, w)
            outside, inside = _square_part(v * w // common**2)
            exponent = (e[0] + f[0], e[1] + f[1], e[2] + f[2])
            products.append(((exponent, inside), c * d * common * outside))
    return _gathered(products)


def _gathered(terms: Iterable[tuple[tuple[Exponent, int], Fraction]]) -> Terms:
    """Like terms added up. Two roots are alike if the product of their radicands is a square."""
    by_exponent: dict[Exponent, dict[int, Fraction]] = {}
    for (exponent, radicand), coefficient in terms:
        known = by_exponent.setdefault(exponent, {})
        for other in known:
            if root := _root_of_ratio(radicand, other):
                known[other] += coefficient * root
                break
        else:
            known[radicand] = coefficient
    return {(e, v): c for e, known in by_exponent.items() for v, c in known.items() if c}


def _root_of_ratio(top: int, bottom: int) -> Fraction | None:
    root = isqrt(top * bottom)
    return Fraction(root, bottom) if root * root == top * bottom else None


def _square_part(number: int) -> tuple[int, int]:
    """`outside` and `inside` with √number = outside·√inside, found without factoring."""
    outside = 1
    for prime in _SMALL_PRIMES:
        while number % (prime * prime) == 0:
            outside, number = outside * prime, number // (prime * prime)
    root = isqrt(number)
    return (outside * root, 1) if root * root == number else (outside, number)
