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
    needs_values,
    product,
    round_half_up,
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


# A sum, as the coefficient of each basis term. No two radicands of one exponent are alike.
Terms: TypeAlias = Mapping[BasisTerm, Number]

UNIT: Terms = {BasisTerm(0, 1): 1}
# Past this square of its argument, erf is within 10^-15 of 1.
_FAR_SQUARE = 32
_SMALL_PRIMES = (2, 3, 5, 7, 11, 13)


class ClosedForm(Symbolic):
    """A closed form: a quotient of two sums of multiples of basis terms.

    It is never a fraction or a formula: arithmetic whose result is one gives that.
    """

    def __init__(self, top: Terms, bottom: Terms = UNIT) -> None:
        self.top = top
        self.bottom = bottom
        self._formulas: list[Symbolic] = []
        for basis, coefficient in (*top.items(), *bottom.items()):
            for part in (basis.exponent, basis.radicand, coefficient):
                if isinstance(part, Symbolic):
                    self._formulas.append(part)
        self.algebra = self._formulas[0].algebra if self._formulas else None

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        other = right if left is self else left
        if isinstance(other, Symbolic) and not (isinstance(other, ClosedForm) or other.algebra):
            return other.combine(operation, left, right)
        (a, b), (c, d) = _parts(left), _parts(right)
        if operation is operator.mul:
            top, bottom = _times(a, c), _times(b, d)
        elif operation is operator.truediv:
            top, bottom = (a, c) if b == d else (_times(a, d), _times(b, c))
        else:
            if b == d:
                bottom = b
            else:
                a, c, bottom = _times(a, d), _times(c, b), _times(b, d)
            signed = [(basis, operation(0, coefficient)) for basis, coefficient in c.items()]
            top = _gathered([*a.items(), *signed])
        return quotient(top, bottom)

    def names(self) -> list[str]:
        return list(dict.fromkeys(name for formula in self._formulas for name in formula.names()))

    def at(self, values: Values) -> Number:
        def evaluated(terms: Terms) -> Number:
            return total(
                term(value_at(c, values), value_at(v, values), value_at(q, values), erfs)
                for (q, v, erfs), c in terms.items()
            )

        return divide(evaluated(self.top), evaluated(self.bottom))

    def by_normal_table(self) -> Number:
        """This number as a printed table gives it: each z to two places, and each Φ(z) to four."""

        def tabled(terms: Terms) -> Number:
            return total(
                term(c * product(map(_tabled_erf, erfs)), v, q) for (q, v, erfs), c in terms.items()
            )

        return divide(tabled(self.top), tabled(self.bottom))

    def derivative(self, name: str) -> Number:
        top, bottom = (quotient(terms, UNIT) for terms in (self.top, self.bottom))
        rise = _slope(self.top, name) * bottom - top * _slope(self.bottom, name)
        return divide(rise, bottom * bottom)

    def is_zero(self) -> bool:
        if not self.algebra or _evident_sign(self.top):
            return False
        # The roots of different formulas may cancel, though they are not alike in form.
        has_formula_root = any(isinstance(basis.radicand, Symbolic) for basis in self.top)
        if has_formula_root and _every_exponent_repeats(self.top):
            return self.sign() == 0
        return bool(self.algebra.is_zero(self))

    def is_negative(self) -> bool:
        return bool(self.algebra.is_negative(self)) if self.algebra else self.sign() < 0

    def sign(self) -> int:
        if evident := _evident_sign(self.top) * _evident_sign(self.bottom):
            return evident
        return int(self.algebra.sign(self)) if self.algebra else self.real().sign()

    def _over(self, terms: Terms) -> tuple[Terms, Terms]:
        """Both parts divided by the term of `terms` with the greatest exponent."""
        basis = max(terms, key=lambda basis: (_rank(basis.exponent), _rank(basis.radicand)))
        _, lowest_coefficient, _ = _rank(terms[basis])
        inverse = _inverse(basis, lowest_coefficient)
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
        # A posterior reads best as 1/(1 + ...).
        is_posterior = len(self.top) == 1 and len(self.bottom) > 1
        top, bottom = self._over(self.top if is_posterior else self.bottom)
        return _as_sympy(top) / _as_sympy(bottom)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ClosedForm) and (self.top, self.bottom) == (
            other.top,
            other.bottom,
        )

    def __hash__(self) -> int:
        return hash((frozenset(self.top.items()), frozenset(self.bottom.items())))


def term(
    coefficient: Number, radicand: Number, exponent: Number, erfs: tuple[Fraction, ...] = ()
) -> Number:
    """coefficient·√radicand·exp(exponent), times the erf of the root of each of `erfs`."""
    outside, inside = _square_part(radicand)
    return quotient(_gathered([(BasisTerm(exponent, inside, erfs), coefficient * outside)]), UNIT)


def density(mean: Number, variance: Number, at: Number) -> Number:
    """The normal density times √(2π). That factor is common to all, and cancels in any answer."""
    return term(divide(1, variance), variance, divide((at - mean) * (at - mean), -2 * variance))


def normal_below(mean: Number, variance: Number, at: Number) -> Number:
    """The probability that a normal variable is below `at`."""
    square = divide((at - mean) * (at - mean), 2 * variance)
    if isinstance(square, Symbolic):
        raise needs_values(square.names())
    half = Fraction(1, 2)
    return half + term(half * sign(at - mean), 1, 0, (Fraction(square),))


def _tabled_erf(square: Fraction) -> Fraction:
    """erf(√square) is 2Φ(z) - 1, where z² is twice the square."""
    z = Fraction((isqrt(int(2 * square * 200**2)) + 1) // 2, 100)
    return Fraction(2 * round_half_up(as_fraction(normal_below(0, 1, z)) or ZERO, 4), 10**4) - 1


def square_root(number: Number) -> Number:
    """The square root of a number that is not negative."""
    if not isinstance(number, Symbolic) or (number.algebra and not isinstance(number, ClosedForm)):
        return term(1, number, 0) if number != 0 else 0
    return Real("sqrt", number.real())


def quotient(top: Terms, bottom: Terms) -> Number:
    """A quotient of two sums: a closed form, or else the fraction or formula that it equals."""
    if len(bottom) == 1 and bottom != UNIT:
        inverse = _inverse(*next(iter(bottom.items())))
        top, bottom = _times(top, inverse), _times(bottom, inverse)
    if not top:
        return ZERO
    if len(top) == len(bottom):
        # It is a plain number just if the top is the bottom times the ratio of one pair of terms.
        (exponent, radicand, erfs), coefficient = next(iter(top.items()))
        for basis, bottom_coefficient in bottom.items():
            if (basis.exponent, basis.erfs) != (exponent, erfs):
                continue
            if root := _root_of_ratio(radicand, basis.radicand):
                ratio = divide(coefficient * root, bottom_coefficient)
                subtracted = [(other, 0 - ratio * c) for other, c in bottom.items()]
                if not _gathered([*top.items(), *subtracted]):
                    return ratio
    return ClosedForm(top, bottom)


def _as_real(terms: Terms) -> Number:
    """A sum as an expression whose digits can be bounded.

    A far erf is taken as 1 - erfc, so that the ones cancel exactly and leave the small tail.
    """
    for square in {z for basis in terms for z in basis.erfs if z > _FAR_SQUARE}:
        parts = []
        for (q, v, erfs), c in terms.items():
            times, others = erfs.count(square), [z for z in erfs if z != square]
            for tails in range(times + 1):
                # Here a negative square stands for an erfc.
                basis = BasisTerm(q, v, tuple(sorted(others + [-square] * tails)))
                parts.append((basis, c * comb(times, tails) * (-1) ** tails))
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


def _as_sympy(terms: Terms) -> Any:
    from sympy import Add, Mul, erf, exp, sqrt

    products = []
    for (exponent, radicand, erfs), coefficient in terms.items():
        factors = [to_sympy(coefficient), sqrt(to_sympy(radicand)), exp(to_sympy(exponent))]
        factors += [erf(sqrt(to_sympy(square))) for square in erfs]
        products.append(Mul(*factors))
    return Add(*products)


def _every_exponent_repeats(terms: Terms) -> bool:
    """A term whose exponent no other shares has nothing to cancel with."""
    return 1 not in Counter(basis.exponent for basis in terms).values()


def _parts(number: Number) -> tuple[Terms, Terms]:
    if isinstance(number, ClosedForm):
        return number.top, number.bottom
    top = {BasisTerm(0, 1): number} if number != 0 else {}
    return top, UNIT


def _evident_sign(terms: Terms) -> int:
    """The sign that all the coefficients share, or else 0."""
    signs = {0 if isinstance(c, Symbolic) else sign(c) for c in terms.values()}
    return signs.pop() if len(signs) == 1 else 0


def _rank(number: Number) -> tuple[Fraction, Fraction, str]:
    """A sort key: a number's constant term, its first coefficient that is not 0, and its text."""
    if not isinstance(number, Symbolic):
        return Fraction(number), Fraction(number), ""
    formula: Any = number
    (powers, top), (_, bottom) = formula.top.terms()[-1], formula.bottom.terms()[-1]
    first = Fraction(int(top), int(bottom))
    constant = ZERO if any(powers) else first
    return constant, first, str(formula.top)


def _slope(terms: Terms, name: str) -> Number:
    return total(
        term(slope(c, name) + c * (divide(slope(v, name), 2 * v) + slope(q, name)), v, q, erfs)
        for (q, v, erfs), c in terms.items()
    )


def _inverse(basis: BasisTerm, coefficient: Number) -> Terms:
    """The reciprocal of a term, leaving out its erfs."""
    return {BasisTerm(0 - basis.exponent, basis.radicand): divide(1, coefficient * basis.radicand)}


def _times(one: Terms, other: Terms) -> Terms:
    what, hint = "this closed form would have {} terms", "use fewer normal or Poisson variables"
    limits.require(len(one) * len(other), limits.FORMULA_TERMS, what, None, hint)
    products = []
    for (q, v, e), c in one.items():
        for (r, w, f), d in other.items():
            common: Number = 1
            if isinstance(v, int) and isinstance(w, int):
                common = gcd(v, w)
            elif v == w:
                common = v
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
