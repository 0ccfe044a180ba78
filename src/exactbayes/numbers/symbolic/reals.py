"""Real numbers as expressions in sqrt, exp, log, erf and erfc, with digits that are certain.

Each is enclosed in an interval of binary fractions, whose ends are only ever rounded outwards.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from math import floor
from typing import Any, TypeAlias

from mpmath import libmp

from exactbayes.base.errors import LimitError
from exactbayes.numbers.arithmetic import (
    MOST_ADDED_PLACES,
    Infinity,
    Number,
    Operator,
    Rounded,
    Symbolic,
    compare,
    rounded,
    to_sympy,
)

# The lower and the upper end, each as mpmath's (sign, mantissa, exponent, bits).
Bounds: TypeAlias = tuple[Any, Any]

_NAMES = {operator.add: "add", operator.sub: "sub", operator.mul: "mul", operator.truediv: "div"}
_ANYWHERE: Bounds = (libmp.fninf, libmp.finf)
_MOST_BITS = 1 << 15
# Past this binary exponent, a number is scaled before it is rounded: its fraction is too long.
_LONG_EXPONENT = 100_000


class Real(Symbolic):
    """The real number `function(*operands)`. The functions of one operand are all monotonic."""

    def __init__(self, function: str, *operands: "Real | Fraction | int") -> None:
        self.function = function
        self.operands = operands

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        if isinstance(right, Infinity):
            return right.combine(operation, left, right)
        if operation is operator.mul and 0 in (left, right):
            return 0
        return Real(_NAMES[operation], as_real(left), as_real(right))

    def bounds(self, bits: int) -> Bounds:
        """An interval that encloses this number, computed with `bits` of precision."""
        ends = [_bounds(operand, bits) for operand in self.operands]
        (low, high), *_ = ends
        if _ANYWHERE in ends or (self.function in ("sqrt", "log") and libmp.mpf_sign(low) <= 0):
            return _ANYWHERE
        if self.function == "erf":
            return _erf(low, bits)[0], _erf(high, bits)[1]
        if self.function == "erfc":
            return _erfc(high, bits)[0], _erfc(low, bits)[1]
        function = getattr(libmp, f"mpi_{self.function}")
        if self.function in ("exp", "log"):
            return _with_margin(function, bits, *ends)
        result: Bounds = function(*ends, bits)
        return result if set(result).isdisjoint(_ANYWHERE) else _ANYWHERE

    def narrowing(self, bits: int = 64) -> Iterator[Bounds]:
        """Ever tighter bounds. They never settle whether two equal numbers are equal."""
        for doubling in range(max(3, (_MOST_BITS // bits).bit_length())):
            if (bounds := self.bounds(bits << doubling)) != _ANYWHERE:
                yield bounds
        raise LimitError(
            f"{_MOST_BITS:,} bits, the limit, cannot tell two closed forms here apart",
            help="they may be equal; compare them with a margin, as in abs(A - B) < 1e-50",
        )

    def sign(self) -> int:
        signs = (tuple(map(libmp.mpf_sign, ends)) for ends in self.narrowing())
        return next(int(low) for low, high in signs if low == high != 0)

    def decimal(self, digits: int, form: Number | None = None) -> Rounded | None:
        """This number rounded to `digits` places, or None if it is exactly between two roundings.

        `form` is the same number in a form from which 1 can be taken exactly.
        """
        with suppress(LimitError):
            for ends in self.narrowing(64 + 4 * digits):
                sizes = sorted(map(_size, ends))
                if max(map(abs, sizes)) > _LONG_EXPONENT:
                    if sizes[1] - sizes[0] > 1:
                        continue
                    return self._scaled_decimal(digits, _in_decimal_places(sizes[1]) + 20)
                low, high = map(as_fraction, ends)
                step = Fraction(1, 10 ** (max(digits, MOST_ADDED_PLACES) + 1))
                if high - low < step:
                    nearest = round(low)
                    if abs(nearest) == 1 and low <= nearest <= high:
                        # So near to ±1, the digits depend only on the side that the number is on.
                        low = high = nearest + step * _side_of(form or self, nearest)
                texts = {rounded(end, digits, padded=True).text for end in (low, high)}
                if len(texts) == 1:
                    return Rounded(texts.pop(), exact=False)
        return None

    def _scaled_decimal(self, digits: int, tens: int) -> Rounded | None:
        """The decimal of a very large or very small number, found after dividing by 10**tens."""
        scaled = Real("div", self, Real("exp", Real("mul", tens, Real("log", 10)))).decimal(digits)
        if scaled is None:
            return None
        mantissa, _, exponent = scaled.text.partition("e")
        return Rounded(f"{mantissa}e{int(exponent) + tens}", exact=False) if exponent else None

    def units(self, places: int) -> int:
        """This number, which is not negative, rounded to a whole number of 10**-places."""
        for ends in self.narrowing(64 + 4 * places):
            # What is below this size rounds to 0, and its fraction may be very long.
            low, high = (
                round(as_fraction(end) * 10**places) if _size(end) > -4 * places - 2 else 0
                for end in ends
            )
            if low == high:
                break
        return low

    def floor(self) -> int:
        ends = (map(floor, map(as_fraction, bounds)) for bounds in self.narrowing())
        return next(low for low, high in ends if low == high)

    def to_sympy(self) -> Any:
        import sympy

        operands = [to_sympy(operand) for operand in self.operands]
        if len(operands) == 1:
            return getattr(sympy, self.function)(*operands)
        operation = next(operation for operation, name in _NAMES.items() if name == self.function)
        return operation(*operands)

    def __str__(self) -> str:
        from exactbayes.numbers.symbolic.printing import sympy_text

        return sympy_text(self.to_sympy())

    def real(self) -> "Real":
        return self


class _ErfDifference(Real):
    """A difference of two values of erf.

    Far out both are next to 1 or to -1, so their tails are subtracted instead.
    """

    def bounds(self, bits: int) -> Bounds:
        side = 1 if libmp.mpf_sign(_bounds(self.operands[1], bits)[0]) > 0 else -1
        upper, lower = (
            Real("erfc", Real("mul", side, *erf.operands))
            if isinstance(erf, Real)
            else 1 - side * erf
            for erf in self.operands
        )
        return Real("mul", side, Real("sub", lower, upper)).bounds(bits)


def erf_difference(upper: Number, lower: Number) -> Number:
    """`upper - lower`, where each is an erf, or else 1, 0 or -1."""
    if isinstance(upper, Real) or isinstance(lower, Real):
        return _ErfDifference("sub", as_real(upper), as_real(lower))
    return upper - lower


def as_real(number: Number) -> Real | Fraction | int:
    return number.real() if isinstance(number, Symbolic) else number


def as_fraction(end: Any) -> Fraction:
    """One end of some `Bounds`, exactly."""
    return Fraction(*map(int, libmp.to_rational(end)))


def _side_of(number: Number, whole: int) -> int:
    """The sign of `number - whole`. It is 0 if no bounds tell them apart, as for √2/√2 and 1."""
    with suppress(LimitError):
        return compare(number, whole)
    return 0


def _in_decimal_places(bits: int) -> int:
    """About bits × log10(2), to within a few."""
    places, _ = Real("div", Real("mul", bits, Real("log", 2)), Real("log", 10)).bounds(
        bits.bit_length() + 64
    )
    return int(libmp.to_int(places))


def _size(end: Any) -> int:
    """The least n with |end| < 2**n."""
    return int(end[2] + end[3])


def _bounds(number: Real | Fraction | int, bits: int) -> Bounds:
    if isinstance(number, Real):
        return number.bounds(bits)
    top, bottom = number.as_integer_ratio()
    return libmp.from_rational(top, bottom, bits, "f"), libmp.from_rational(top, bottom, bits, "c")


def _with_margin(function: Callable[..., Bounds], bits: int, *operands: Bounds) -> Bounds:
    """The bounds that an mpmath function gives, widened to be safe.

    Its exp, log and π may be off in their last bit, so 32 more are found and distrusted.
    """
    margin = libmp.from_man_exp((1 << bits) - 1, -bits), libmp.from_man_exp((1 << bits) + 1, -bits)
    widened: Bounds = libmp.mpi_mul(function(*operands, bits + 32), margin, bits)
    return widened


def _erf(end: Any, bits: int) -> Bounds:
    """Bounds on erf at one point. mpmath's own erf promises no bound.

    This sums erf x = 2x exp(-x²)/√π · Σ (2x²)^n / (1·3···(2n + 1)), whose terms are positive.
    """
    x = as_fraction(end)
    if x * x > bits:  # Then erf x is within exp(-x²) of ±1.
        near = libmp.from_man_exp((1 << bits) - 1, -bits), libmp.fone
        return near if x > 0 else libmp.mpi_neg(near)
    top, bottom = (2 * x * x).as_integer_ratio()
    low = high = low_term = high_term = libmp.MPZ(1 << bits)
    odd = 1
    # Once each term is under half the one before, the rest add up to less than the last.
    while high_term > 1 or odd * bottom < 2 * top:
        odd += 2
        low_term = (low_term * top >> bottom.bit_length() - 1) // odd
        high_term = (high_term * top >> bottom.bit_length() - 1) // odd + 1
        low, high = low + low_term, high + high_term
    return _times_bell(x, 2 * x, low, high + high_term, bits)


def _erfc(end: Any, bits: int) -> Bounds:
    """1 - erf x, to a precision that is relative to its own size.

    Far out, erfc x = exp(-x²)/(x√π) · Σ (-1)^n 1·3···(2n - 1) / (2x²)^n, where what is left out
    is less than the next term.
    """
    x = as_fraction(end)
    if x <= 0 or x * x <= bits:
        complement: Bounds = libmp.mpi_sub((libmp.fone, libmp.fone), _erf(end, 3 * bits), bits)
        return complement
    top, bottom = (2 * x * x).as_integer_ratio()
    term, series, count = 1 << bits, 0, 0
    while term:
        series += -term if count % 2 else term
        term, count = term * (2 * count + 1) * bottom // top, count + 1
    # Each term was rounded down, by less than one unit for itself and each before it.
    slack = (count + 1) ** 2
    return _times_bell(x, 1 / x, series - slack, series + slack, bits)


def _times_bell(x: Fraction, factor: Fraction, low: int, high: int, bits: int) -> Bounds:
    """factor · exp(-x²)/√π, times a sum that lies between two multiples of 2^-bits."""
    series = libmp.from_man_exp(low, -bits), libmp.from_man_exp(high, -bits)
    root_of_pi = libmp.mpi_sqrt(_with_margin(libmp.libmpi.mpi_pi, bits), bits)
    weight = Real("mul", factor, Real("exp", -x * x)).bounds(bits)
    result: Bounds = libmp.mpi_div(libmp.mpi_mul(weight, series, bits), root_of_pi, bits)
    return result
