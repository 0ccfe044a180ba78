"""A fraction times the square root of a whole number, as most standard deviations are.

It is written and rounded here, so that printing one loads neither SymPy nor FLINT.
"""

from fractions import Fraction
from math import isqrt, prod
from typing import Any, NamedTuple

from exactbayes.numbers.arithmetic import Rounded, Symbolic, rounded
from exactbayes.numbers.symbolic.monomials import UNIT, Base, Terms
from exactbayes.numbers.terms import CompoundTerm, Term

# Past this, a whole number under a root may still hold a square, which SymPy would take out.
_LONGEST_BITS = 30
_GUARD_BITS = 64


class Surd(NamedTuple):
    """`coefficient` times the square root of `radicand`."""

    coefficient: Fraction
    radicand: int

    @property
    def term(self) -> Term:
        """As a book writes it: 3*sqrt(2)/4."""
        top, bottom = abs(self.coefficient).as_integer_ratio()
        term: Term = CompoundTerm("sqrt", (Fraction(self.radicand),))
        if top != 1:
            term = CompoundTerm("times", (top, term))
        if bottom != 1:
            term = CompoundTerm("over", (term, bottom))
        return CompoundTerm("minus", (term,)) if self.coefficient < 0 else term

    def decimal(self, digits: int) -> Rounded | None:
        """Its rounding, if two fractions that it lies between have the same one."""
        bits = _GUARD_BITS + 4 * digits
        below = isqrt(self.radicand << 2 * bits)
        ends = (self.coefficient * Fraction(root, 1 << bits) for root in (below, below + 1))
        texts = {rounded(end, digits, padded=True).text for end in ends}
        return Rounded(texts.pop(), exact=False) if len(texts) == 1 else None


def as_surd(top: Terms, bottom: Terms) -> Surd | None:
    """The surd that a closed form with this top and bottom is, if it is one."""
    if bottom is not UNIT or len(top) != 1:
        return None
    [((exponent, powers), coefficient)] = top.items()
    if exponent != 0 or isinstance(coefficient, Symbolic):
        return None
    if any(type(atom) is not Base or 2 * times != 1 for atom, times in powers):
        return None
    primes: list[Any] = [atom.arguments[0] for atom, _ in powers]
    if any(type(prime) is not int or prime.bit_length() > _LONGEST_BITS for prime in primes):
        return None
    return Surd(Fraction(coefficient), prod(primes))
