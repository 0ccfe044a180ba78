"""Whole numbers that are too long for Python's own arithmetic to be quick.

mpmath, which comes with SymPy, works on gmpy2's integers if that is installed, and else on `int`.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import comb, prod
from numbers import Rational
from typing import Any, NamedTuple

# Past this many bits Python refuses `str`, and its gcd takes longer than importing gmpy2.
_LONG_BITS = 14_000
_MANY_FACTORS = 300
# Past this many factors, Python's binomial coefficient takes a tenth of a millisecond.
_MANY_CHOSEN = 1_000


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
    if _library().BACKEND != "gmpy":
        return Fraction(top, bottom)
    mpq = _library().backend.gmpy.mpq
    lowest = mpq(top.numerator, top.denominator) / mpq(bottom.numerator, bottom.denominator)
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


def choose(n: int, k: int) -> int:
    """The binomial coefficient, by gmpy2 if it is long and that is installed."""
    if min(k, n - k) < _MANY_CHOSEN or _library().BACKEND != "gmpy":
        return comb(n, k)
    return int(_library().backend.gmpy.comb(n, k))


def binomial_coefficients(n: int, count: int) -> list[int]:
    """The first `count` coefficients of (1 + x)^n."""
    coefficients = [quickest_integer()(1)]
    for k in range(1, count):
        coefficients.append(coefficients[-1] * (n - k + 1) // k)
    return coefficients


def polynomial_product(polynomials: Sequence[Sequence[int]]) -> Sequence[int]:
    """The coefficients of a product of polynomials, from the constant up."""
    if len(polynomials) == 1:
        return polynomials[0]
    from flint import fmpz_poly

    factors = (fmpz_poly(list(map(int, polynomial))) for polynomial in polynomials)
    return list(map(int, prod(factors, start=fmpz_poly([1])).coeffs()))


def sum_by_ratios(weights: Sequence[int], ratios: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """The top and the bottom of w0 + r0·(w1 + r1·(w2 + ...)). Each ratio is a top and a bottom.

    It is taken by halves (binary splitting), so that few of its products are long.
    """
    integer = quickest_integer()

    def split(start: int, stop: int) -> tuple[int, int, int]:
        """The top and the bottom of the product of some ratios, and the top of their part."""
        if stop - start == 1:
            top, bottom = map(integer, ratios[start - 1] if start else (1, 1))
            return top, bottom, top * weights[start]
        middle = (start + stop) // 2
        (p, q, early), (r, s, late) = split(start, middle), split(middle, stop)
        return p * r, q * s, early * s + p * late

    _, bottom, top = split(0, len(weights))
    return int(top), int(bottom)


def long_product(factors: Sequence[Any]) -> Any:
    """The product of `factors`, found quickly if they repeat, or are few but very long."""
    is_long = len(factors) >= _MANY_FACTORS or any(
        type(factor) is int and factor.bit_length() > 4 * _LONG_BITS for factor in factors
    )
    if not is_long or set(map(type, factors)) != {int}:
        return prod(factors)
    return int(prod(_library().MPZ(base) ** times for base, times in Counter(factors).items()))
