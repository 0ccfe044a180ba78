"""Whole numbers that are too long for Python's own arithmetic to be quick.

mpmath, which comes with SymPy, works on gmpy2's integers if that is installed, and else on `int`.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import prod
from numbers import Rational
from typing import Any, NamedTuple

# Past this many bits Python refuses `str`, and its gcd takes longer than importing gmpy2.
_LONG_BITS = 14_000
_MANY_FACTORS = 300


def _library() -> Any:
    from mpmath import libmp

    return libmp


def quickest_integer() -> Any:
    """The type to hold long numbers in while they are multiplied."""
    try:
        from gmpy2 import mpz
    except ImportError:
        return int
    return mpz


class _LowestTerms(NamedTuple):
    """Lets `Fraction` take parts that are known to be coprime without a second gcd."""

    numerator: int
    denominator: int


Rational.register(_LowestTerms)


def fraction(top: int | Fraction, bottom: int | Fraction) -> Fraction:
    """`Fraction(top, bottom)`, reduced by gmpy2 if both are long and it is installed."""
    if min(top.numerator.bit_length(), bottom.numerator.bit_length()) < _LONG_BITS:
        return Fraction(top, bottom)
    above, below = top.numerator * bottom.denominator, bottom.numerator * top.denominator
    if _library().BACKEND != "gmpy":
        return Fraction(above, below)
    lowest = _library().backend.gmpy.mpq(above, below)
    return Fraction(from_lowest_terms(int(lowest.numerator), int(lowest.denominator)))


def from_lowest_terms(top: int, bottom: int) -> int | Fraction:
    """The quotient of two numbers that are known to be coprime, the second of them positive."""
    parts: Any = _LowestTerms(top, bottom)
    return top if bottom == 1 else Fraction(parts)


def whole_text(number: int) -> str:
    """`str(number)`, even past Python's limit on digits."""
    if number.bit_length() < _LONG_BITS:
        return str(number)
    return str(_library().numeral(number, size=number.bit_length() * 302 // 1000 + 1))


def long_product(factors: Sequence[Any]) -> Any:
    """The product of `factors`, found quickly if they repeat, or are few but very long."""
    is_long = len(factors) >= _MANY_FACTORS or any(
        type(factor) is int and factor.bit_length() > 4 * _LONG_BITS for factor in factors
    )
    if not is_long or set(map(type, factors)) != {int}:
        return prod(factors)
    return int(prod(_library().MPZ(base) ** times for base, times in Counter(factors).items()))
