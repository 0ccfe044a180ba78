"""π, exponentials, logarithms and powers that are not whole, on every kind of number.

`operators` loads this, and with it the closed forms, on first use.
"""

from fractions import Fraction

from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    Symbolic,
    UndefinedError,
    compare,
    divide,
    is_formula,
    is_negative,
    is_zero,
    needs_values,
    short_text,
    sign,
)
from exactbayes.numbers.symbolic import closed, functions

# A power with an infinite base or exponent, by the sign of its logarithm.
_ENDLESS_POWERS: dict[int, Number] = {-1: 0, 0: 1, 1: INFINITY}


def pi() -> Number:
    return functions.PI


def exp(number: Number) -> Number:
    if isinstance(number, Infinity):
        return 0 if number.is_negative() else INFINITY
    return closed.exp(number)


def log(number: Number) -> Number:
    if is_zero(number) or is_negative(number):
        message = f"only a positive number has a logarithm, and this is {short_text(number)}"
        raise UndefinedError(message)
    return INFINITY if isinstance(number, Infinity) else functions.log(number)


def log2(number: Number) -> Number:
    return divide(log(number), log(2))


def log10(number: Number) -> Number:
    return divide(log(number), log(10))


def sqrt(number: Number) -> Number:
    if is_negative(number):
        raise UndefinedError(f"{short_text(number)} is negative, so it has no square root")
    return power(number, Fraction(1, 2))


def power(base: Number, exponent: Number) -> Number:
    """`base` to a power that is not known to be a whole number."""
    if isinstance(exponent, Infinity):
        return _limit_of_powers(divide(1, base) if exponent.is_negative() else base)
    if is_zero(base):
        direction = sign(exponent)
        return divide(1, 0) if direction < 0 else 1 - direction
    if is_negative(base):
        if isinstance(exponent, Symbolic) and is_formula(exponent):
            # It has a value wherever the exponent is whole.
            raise needs_values(exponent.names(), ", or list values with `for`")
        raise UndefinedError(f"{short_text(base)} is negative, so it has only whole powers")
    if isinstance(base, Infinity):
        return _ENDLESS_POWERS[sign(exponent)]
    return functions.general_power(base, exponent)


def _limit_of_powers(base: Number) -> Number:
    if compare(base, -1) <= 0:
        raise UndefinedError(f"the powers of {short_text(base)} have no limit")
    return _ENDLESS_POWERS[compare(base, 1)]
