"""Formulas and closed forms as a textbook writes them, with normal tails in Φ."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm
from typing import Any

from exactbayes.base.errors import Error
from exactbayes.numbers.arithmetic import Number, Symbolic, known_sign, to_sympy
from exactbayes.numbers.symbolic.balls import erfc_ball, proved_digits
from exactbayes.numbers.symbolic.closed import (
    ClosedForm,
    number_of,
    parts_of,
    quotient,
    rewritten,
    square_root,
)
from exactbayes.numbers.symbolic.formula import Formula
from exactbayes.numbers.symbolic.functions import NormalQuantile, NormalTail
from exactbayes.numbers.symbolic.monomials import Atom
from exactbayes.numbers.symbolic.printing import (
    PHI,
    PHI_INVERSE,
    Numeral,
    quotient_term,
    size_of,
    term_of,
)
from exactbayes.numbers.terms import Term


class _PrintedAtom(Atom):
    """An atom that stands in for another while a number is printed."""

    is_positive = True

    def applied(self, *arguments: Number) -> Number:
        return number_of(type(self)(*arguments))


class _AreaBelow(_PrintedAtom):
    """Φ(z)."""

    def ball(self, *arguments: Any) -> Any:
        return _area_above(-arguments[0])

    def to_sympy(self) -> Any:
        return PHI(to_sympy(self.arguments[0]))


class _AreaAbove(_PrintedAtom):
    """1 - Φ(z), kept as one factor."""

    def ball(self, *arguments: Any) -> Any:
        return _area_above(arguments[0])

    def to_sympy(self) -> Any:
        return 1 - PHI(to_sympy(self.arguments[0]))


def _area_above(z: Any) -> Any:
    from flint import arb

    return erfc_ball(z / arb(2).sqrt()) / 2


class _StandardQuantile(_PrintedAtom):
    """Φ⁻¹(p)."""

    is_positive = False

    def ball(self, *arguments: Any) -> Any:
        from flint import arb

        return (2 - 2 * arguments[0]).erfcinv() * arb(2).sqrt()

    def to_sympy(self) -> Any:
        return PHI_INVERSE(to_sympy(self.arguments[0]))


class _RoundedConstant(Atom):
    """A constant of a formula that is known only by its digits."""

    def __init__(self, constant: Number, text: str) -> None:
        super().__init__()
        self.constant = constant
        self.text = text

    @property
    def identity(self) -> tuple[Any, ...]:
        return (self.constant,)

    def ball(self, *arguments: Any) -> Any:
        constant: Any = self.constant
        return constant.ball({})

    def to_sympy(self) -> Any:
        return Numeral(self.text)


def written_by_sympy(number: Symbolic, digits: int) -> Term:
    """`written`, for any formula or closed form."""
    if isinstance(number, Formula):
        return quotient_term(number.top, number.bottom)
    return _written_closed_form(number, digits)


@lru_cache(1_000)
def _written_closed_form(number: ClosedForm, digits: int) -> Term:
    def rounded(atom: Atom) -> Number | None:
        constant: Any = number_of(atom) if atom.is_known_by_digits else None
        if constant is None or constant.symbols or constant.algebra:
            return None
        return number_of(_RoundedConstant(constant, proved_digits(constant, digits).text))

    form = rewritten(number, rounded) if number.is_known_by_digits else number
    above = _in_phi(form, lambda z: number_of(_AreaAbove(z)))
    if above == form:
        return term_of(to_sympy(form))
    spellings = [_quotient_term(above)]
    with suppress(Error):  # Far out, digits cannot tell 1 - Φ from 0.
        spellings.append(_quotient_term(_in_phi(form, lambda z: 1 - number_of(_AreaBelow(z)))))
    return min(reversed(spellings), key=size_of)


def _in_phi(number: Number, area_above: Callable[[Number], Number]) -> Number:
    """A number with each erfc in terms of `area_above`, and each of its inverses in Φ⁻¹."""

    def replaced(atom: Atom) -> Number | None:
        if not isinstance(atom, NormalTail | NormalQuantile):
            return None
        [argument] = atom.arguments
        if isinstance(atom, NormalTail):
            return 2 * area_above(_in_phi(argument * square_root(2), area_above))
        level = _in_phi(1 - argument * Fraction(1, 2), area_above)
        return number_of(_StandardQuantile(level)) * square_root(Fraction(1, 2))

    return rewritten(number, replaced)


def _quotient_term(number: Number) -> Term:
    """A number as a term. If it is a quotient, it has whole coefficients and a positive bottom."""
    top, bottom = parts_of(number)
    coefficients: list[Any] = [*top.values(), *bottom.values()]
    if len(bottom) == 1 or any(isinstance(c, Symbolic) for c in coefficients):
        return term_of(to_sympy(number))
    tops, bottoms = zip(*(coefficient.as_integer_ratio() for coefficient in coefficients))
    scale = Fraction(lcm(*bottoms), gcd(*tops)) * (known_sign(quotient(bottom)) or 1)
    return term_of(to_sympy(quotient(top) * scale) / to_sympy(quotient(bottom) * scale))
