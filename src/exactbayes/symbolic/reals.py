"""Real numbers as expressions in sqrt, exp, log and erf, with digits that are certain.

MPFR rounds every operation correctly in a chosen direction, so each bound is a true bound.
"""

import operator
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import Any

import gmpy2

from exactbayes.errors import LimitError
from exactbayes.numbers import (
    Infinity,
    Number,
    Operator,
    Rounded,
    Symbolic,
    fixed_point,
    rounded,
    to_sympy,
)

_NAMES = {operator.add: "add", operator.sub: "sub", operator.mul: "mul", operator.truediv: "div"}
_MOST_BITS = 1 << 15
# Past this binary exponent, a number is rounded by MPFR, as its fraction would be too long.
_LONG_EXPONENT = 100_000
# Below this one it nears the end of MPFR's range, where only its leading zeros are known.
_UNDERFLOW = -(1 << 29)


class Real(Symbolic):
    """`function(*operands)`. The functions of one operand are all increasing."""

    def __init__(self, function: str, *operands: "Real | Fraction | int") -> None:
        self.function = function
        self.operands = operands

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        if isinstance(right, Infinity):
            return right.combine(operation, left, right)
        if operation is operator.mul and 0 in (left, right):
            return 0
        return Real(_NAMES[operation], as_real(left), as_real(right))

    def bounds(self, bits: int) -> tuple[Any, Any]:
        down, up = _contexts(bits)
        ends = [_bounds(operand, bits) for operand in self.operands]
        lower, upper = getattr(down, self.function), getattr(up, self.function)
        if len(ends) == 1:
            low, high = ends[0]
            return lower(max(low, 0) if self.function in ("sqrt", "log") else low), upper(high)
        corners = [(one, other) for one in ends[0] for other in ends[1]]
        lows, highs = [lower(*c) for c in corners], [upper(*c) for c in corners]
        if any(map(gmpy2.is_nan, lows)) or (
            self.function == "div" and ends[1][0] <= 0 <= ends[1][1]
        ):
            return gmpy2.inf(-1), gmpy2.inf()
        return min(lows), max(highs)

    def narrowing(self, bits: int = 64) -> Iterator[tuple[Any, Any]]:
        """Ever tighter bounds. They never settle whether two equal numbers are equal."""
        for doubling in range(max(3, (_MOST_BITS // bits).bit_length())):
            low, high = self.bounds(bits << doubling)
            if gmpy2.is_finite(low) and gmpy2.is_finite(high):
                yield low, high
        raise LimitError(
            f"{_MOST_BITS:,} bits, the limit, cannot tell two closed forms here apart",
            help="they may be equal; compare them with a margin, as in abs(A - B) < 1e-50",
        )

    def sign(self) -> int:
        return next(1 if low > 0 else -1 for low, high in self.narrowing() if low > 0 or high < 0)

    def decimal(self, digits: int) -> Rounded | None:
        """None if it is too large for MPFR, or sits exactly between two roundings."""
        with suppress(LimitError):
            for low, high in self.narrowing(64 + 4 * digits):
                if high and gmpy2.get_exp(max(high, -low)) < _UNDERFLOW:
                    return Rounded(fixed_point(0, digits), exact=False)
                if (text := _text(low, digits)) == _text(high, digits):
                    return Rounded(text, exact=False)
        return None

    def units(self, places: int) -> int:
        """This number, which is not negative, rounded to a whole number of 10**-places."""
        floor = gmpy2.exp2(-4 * places - 2)  # All below this rounds to 0, and may be very long.
        for ends in self.narrowing(64 + 4 * places):
            low, high = (round(as_fraction(max(end, floor)) * 10**places) for end in ends)
            if low == high:
                break
        return int(low)

    def to_sympy(self) -> Any:
        import sympy

        operands = [to_sympy(operand) for operand in self.operands]
        if len(operands) == 1:
            return getattr(sympy, self.function)(*operands)
        return next(o for o, name in _NAMES.items() if name == self.function)(*operands)

    def __str__(self) -> str:
        from exactbayes.symbolic.printing import sympy_text

        return sympy_text(self.to_sympy())

    def real(self) -> "Real":
        return self


def as_real(number: Number) -> Real | Fraction | int:
    return number.real() if isinstance(number, Symbolic) else number


def as_fraction(bound: Any) -> Fraction:
    return Fraction(*map(int, bound.as_integer_ratio()))


@cache
def _contexts(bits: int) -> tuple[Any, ...]:
    return tuple(
        gmpy2.context(precision=bits, round=way) for way in (gmpy2.RoundDown, gmpy2.RoundUp)
    )


def _bounds(number: Real | Fraction | int, bits: int) -> tuple[Any, Any]:
    if isinstance(number, Real):
        return number.bounds(bits)
    exact = gmpy2.mpq(number.numerator, number.denominator)
    low, high = (gmpy2.mpfr(exact, context=context) for context in _contexts(bits))
    return low, high


def _text(bound: Any, digits: int) -> str:
    if abs(gmpy2.get_exp(bound)) < _LONG_EXPONENT:
        return rounded(as_fraction(bound), digits, padded=True).text
    mantissa, exponent, _ = bound.digits(10, max(digits, 2))
    point = 1 + mantissa.startswith("-")
    return f"{mantissa[:point]}.{mantissa[point:]}e{exponent - 1}"
