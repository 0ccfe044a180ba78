"""Quotients of sums of c·√v·exp(q), perhaps times values of erf.

Where c, v and q are rational, such a sum is 0 only if its like terms cancel, by the
Lindemann-Weierstrass theorem, so ties are exact. Any of the three may also be a formula.
With erf, like terms still cancel exactly, and a sign that is not evident comes from bounds.
"""

import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import comb, gcd, isqrt
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base import limits
from exactbayes.numbers.arithmetic import (
    ZERO,
    Number,
    Operator,
    Rounded,
    Symbolic,
    Values,
    as_fraction,
    divide,
    halves_up,
    needs_values,
    product,
    sign,
    slope,
    to_sympy,
    total,
    value_at,
)
from exactbayes.numbers.symbolic.reals import Real, as_real


class BasisTerm(NamedTuple):
    """√radicand·exp(exponent), times the erf of the root of each of `erfs`."""

    exponent: Number
    radicand: Number
    erfs: tuple[Fraction, ...] = ()


# The coefficient of each shape. No two radicands of one exponent are alike.
Terms: TypeAlias = Mapping[BasisTerm, Number]

UNIT: Terms = {BasisTerm(0, 1): 1}
# Past this square of its argument, erf is within 10^-15 of 1.
_FAR_SQUARE = 32
_SMALL_PRIMES = (2, 3, 5, 7, 11, 13)


class Closed(Symbolic):
    """Never a fraction or a formula: arithmetic whose result is one gives that."""

    def __init__(self, top: Terms, bottom: Terms = UNIT) -> None:
        self.top = top
        self.bottom = bottom
        parts = (
            n for terms in (top, bottom) for shape, c in terms.items() for n in (*shape[:2], c)
        )
        self._formulas = [part for part in parts if isinstance(part, Symbolic)]
        self.algebra = self._formulas[0].algebra if self._formulas else None

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        other = right if left is self else left
        if isinstance(other, Symbolic) and not (isinstance(other, Closed) or other.algebra):
            return other.combine(operation, left, right)
        (a, b), (c, d) = _parts(left), _parts(right)
        if operation is operator.mul:
            top, bottom = _times(a, c), _times(b, d)
        elif operation is operator.truediv:
            top, bottom = (a, c) if b == d else (_times(a, d), _times(b, c))
        else:
            a, c, bottom = (a, c, b) if b == d else (_times(a, d), _times(c, b), _times(b, d))
            top = _gathered([*a.items(), *((k, operation(0, v)) for k, v in c.items())])
        return quotient(top, bottom)

    def names(self) -> list[str]:
        return list(dict.fromkeys(name for formula in self._formulas for name in formula.names()))

    def at(self, values: Values) -> Number:
        top, bottom = (
            total(
                term(value_at(c, values), value_at(v, values), value_at(q, values), e)
                for (q, v, e), c in terms.items()
            )
            for terms in (self.top, self.bottom)
        )
        return divide(top, bottom)

    def by_normal_table(self) -> Number:
        """As a printed table gives it: each z to two places, and each Φ(z) to four."""
        top, bottom = (
            total(term(c * product(map(_tabled_erf, e)), v, q) for (q, v, e), c in terms.items())
            for terms in (self.top, self.bottom)
        )
        return divide(top, bottom)

    def derivative(self, name: str) -> Number:
        top, bottom = (quotient(terms, UNIT) for terms in (self.top, self.bottom))
        rise = _slope(self.top, name) * bottom - top * _slope(self.bottom, name)
        return divide(rise, bottom * bottom)

    def is_zero(self) -> bool:
        if not self.algebra or _evident_sign(self.top):
            return False
        # The roots of different formulas may cancel, though they are not alike in form.
        has_formula_root = any(isinstance(shape.radicand, Symbolic) for shape in self.top)
        may_cancel = (
            has_formula_root and 1 not in Counter(shape.exponent for shape in self.top).values()
        )
        return self.sign() == 0 if may_cancel else bool(self.algebra.is_zero(self))

    def is_negative(self) -> bool:
        return bool(self.algebra.is_negative(self)) if self.algebra else self.sign() < 0

    def sign(self) -> int:
        if evident := _evident_sign(self.top) * _evident_sign(self.bottom):
            return evident
        return int(self.algebra.sign(self)) if self.algebra else self.real().sign()

    def _over(self, terms: Terms) -> tuple[Terms, Terms]:
        """Both parts divided by the term of `terms` with the greatest exponent."""
        shape, coefficient = max(terms.items(), key=lambda item: tuple(map(_rank, item[0][:2])))
        inverse = _inverse(shape, _rank(coefficient)[1])
        return _times(self.top, inverse), _times(self.bottom, inverse)

    def __str__(self) -> str:
        from exactbayes.numbers.symbolic.printing import sympy_text

        return sympy_text(self.to_sympy())

    def real(self) -> Real:
        if self.algebra:
            raise needs_values(self.names())
        top, bottom = map(_as_real, self._over(self.bottom))
        return Real("div", as_real(top), as_real(bottom))

    def decimal(self, digits: int) -> Rounded | None:
        return None if self.algebra else self.real().decimal(digits, self)

    def to_sympy(self) -> Any:
        from sympy import Add, Mul, erf, exp, sqrt

        # A posterior reads best as 1/(1 + ...).
        is_posterior = len(self.top) == 1 < len(self.bottom)
        top, bottom = (
            Add(
                *(
                    Mul(
                        to_sympy(c),
                        sqrt(to_sympy(v)),
                        exp(to_sympy(q)),
                        *(erf(sqrt(to_sympy(z))) for z in erfs),
                    )
                    for (q, v, erfs), c in part.items()
                )
            )
            for part in self._over(self.top if is_posterior else self.bottom)
        )
        return top / bottom

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Closed) and (self.top, self.bottom) == (other.top, other.bottom)

    def __hash__(self) -> int:
        return hash((frozenset(self.top.items()), frozenset(self.bottom.items())))


def term(
    coefficient: Number, radicand: Number, exponent: Number, erfs: tuple[Fraction, ...] = ()
) -> Number:
    """The coefficient times that shape."""
    outside, inside = _square_part(radicand)
    return quotient(_gathered([(BasisTerm(exponent, inside, erfs), coefficient * outside)]), UNIT)


def density(mean: Number, variance: Number, at: Number) -> Number:
    """The normal density times √(2π). That factor is common to all, and cancels in any answer."""
    return term(divide(1, variance), variance, divide((at - mean) * (at - mean), -2 * variance))


def normal_below(mean: Number, variance: Number, at: Number) -> Number:
    square = divide((at - mean) * (at - mean), 2 * variance)
    if isinstance(square, Symbolic):
        raise needs_values(square.names())
    half = Fraction(1, 2)
    return half + term(half * sign(at - mean), 1, 0, (Fraction(square),))


def _tabled_erf(square: Fraction) -> Fraction:
    """erf(√square) is 2Φ(z) - 1, where z² is twice the square."""
    z = Fraction((isqrt(int(2 * square * 200**2)) + 1) // 2, 100)
    return Fraction(2 * halves_up(as_fraction(normal_below(0, 1, z)) or ZERO, 4), 10**4) - 1


def square_root(number: Number) -> Number:
    """Of a number that is not negative."""
    if not isinstance(number, Symbolic) or (number.algebra and not isinstance(number, Closed)):
        return term(1, number, 0) if number != 0 else 0
    return Real("sqrt", number.real())


def quotient(top: Terms, bottom: Terms) -> Number:
    if len(bottom) == 1 and bottom != UNIT:
        inverse = _inverse(*next(iter(bottom.items())))
        top, bottom = _times(top, inverse), _times(bottom, inverse)
    if not top:
        return ZERO
    if len(top) == len(bottom):
        # It is a plain number just if the top is the bottom times the ratio of one pair of terms.
        (exponent, radicand, erfs), coefficient = next(iter(top.items()))
        for (own, other, theirs), below in bottom.items():
            if (own, theirs) == (exponent, erfs) and (root := _root_of_ratio(radicand, other)):
                ratio = divide(coefficient * root, below)
                if not _gathered([*top.items(), *((k, 0 - ratio * c) for k, c in bottom.items())]):
                    return ratio
    return Closed(top, bottom)


def _as_real(terms: Terms) -> Number:
    """A far erf is taken as 1 - erfc, so that the ones cancel exactly and leave the small tail."""
    for square in {z for shape in terms for z in shape.erfs if z > _FAR_SQUARE}:
        parts = []
        for (q, v, erfs), c in terms.items():
            times, others = erfs.count(square), [z for z in erfs if z != square]
            for tails in range(times + 1):
                # Here a negative square stands for an erfc.
                shape = BasisTerm(q, v, tuple(sorted(others + [-square] * tails)))
                parts.append((shape, c * comb(times, tails) * (-1) ** tails))
        if len(parts) <= 2 * limits.FORMULA_TERMS:
            terms = _gathered(parts)
    return total(
        product(
            [
                c,
                Real("sqrt", as_real(v)),
                Real("exp", as_real(q)),
                *(Real("erf" if z > 0 else "erfc", Real("sqrt", abs(z))) for z in erfs),
            ]
        )
        for (q, v, erfs), c in terms.items()
    )


def _parts(number: Number) -> tuple[Terms, Terms]:
    if isinstance(number, Closed):
        return number.top, number.bottom
    return {BasisTerm(0, 1): number} if number != 0 else {}, UNIT


def _evident_sign(terms: Terms) -> int:
    """The sign that all the coefficients share, or else 0."""
    signs = {0 if isinstance(c, Symbolic) else sign(c) for c in terms.values()}
    return signs.pop() if len(signs) == 1 else 0


def _rank(number: Number) -> tuple[Fraction, Fraction, str]:
    """A number's constant term and its first that is not 0, which put terms in a steady order."""
    if not isinstance(number, Symbolic):
        return Fraction(number), Fraction(number), ""
    formula: Any = number
    (powers, top), (_, bottom) = formula.top.terms()[-1], formula.bottom.terms()[-1]
    first = Fraction(int(top), int(bottom))
    return ZERO if any(powers) else first, first, str(formula.top)


def _slope(terms: Terms, name: str) -> Number:
    return total(
        term(slope(c, name) + c * (divide(slope(v, name), 2 * v) + slope(q, name)), v, q, erfs)
        for (q, v, erfs), c in terms.items()
    )


def _inverse(shape: BasisTerm, coefficient: Number) -> Terms:
    """That of a term, but for its erfs."""
    return {BasisTerm(0 - shape.exponent, shape.radicand): divide(1, coefficient * shape.radicand)}


def _times(one: Terms, other: Terms) -> Terms:
    what, hint = "this closed form would have {} terms", "use fewer normal or Poisson variables"
    limits.require(len(one) * len(other), limits.FORMULA_TERMS, what, None, hint)
    products = []
    for (q, v, e), c in one.items():
        for (r, w, f), d in other.items():
            common = gcd(v, w) if isinstance(v, int) and isinstance(w, int) else v if v == w else 1
            outside, inside = _square_part(divide(v * w, common * common))
            products.append(
                (BasisTerm(q + r, inside, tuple(sorted(e + f))), c * d * common * outside)
            )
    return _gathered(products)


def _gathered(terms: Iterable[tuple[BasisTerm, Number]]) -> Terms:
    """Like terms added up. Two roots are alike if the ratio of their radicands is a square."""
    alike: dict[tuple[Number, tuple[Fraction, ...]], dict[Number, Number]] = {}
    for (exponent, radicand, erfs), coefficient in terms:
        known = alike.setdefault((exponent, erfs), {})
        for other in known:
            if root := _root_of_ratio(radicand, other):
                known[other] += coefficient * root
                break
        else:
            known[radicand] = coefficient
    return {
        BasisTerm(q, v, e): c for (q, e), known in alike.items() for v, c in known.items() if c != 0
    }


def _root_of_ratio(top: Number, bottom: Number) -> Number | None:
    outside, inside = _square_part(divide(top, bottom))
    return outside if inside == 1 else None


def _square_part(number: Number) -> tuple[Number, Number]:
    """`outside` and `inside` with √number = outside·√inside, found without factoring."""
    if isinstance(number, Symbolic):
        return 1, number
    outside, inside = Fraction(1, number.denominator), number.numerator * number.denominator
    for prime in _SMALL_PRIMES:
        while inside % (prime * prime) == 0:
            outside, inside = outside * prime, inside // (prime * prime)
    root = isqrt(inside)
    return (outside * root, 1) if root * root == inside else (outside, inside)
