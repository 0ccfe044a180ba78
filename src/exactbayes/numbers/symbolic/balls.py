"""Digits that are proved, by Arb's balls: each is a midpoint and a radius that hold the true value.

Precision doubles until the ball settles what is asked, or a limit is reached.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from math import floor
from typing import Any

from exactbayes.base import limits
from exactbayes.base.errors import LimitError
from exactbayes.numbers.arithmetic import (
    MOST_ADDED_PLACES,
    Number,
    Rounded,
    Symbolic,
    compare,
    round_half_even,
    rounded,
)
from exactbayes.numbers.symbolic.monomials import Atom, Power, Terms, atoms_in

# Past this binary exponent, a number is scaled before it is rounded: its fraction is too long.
_LONG_EXPONENT = 100_000
# Past this one, no fraction is written out.
_LONGEST_EXPONENT = 200_000


class TieError(LimitError):
    """The error that digits have not settled a question, as they never do for equal numbers."""


def ball(number: Number, point: Mapping[Any, Any] = {}) -> Any:
    """A ball that holds a number, at the working precision. `point` has one for each symbol."""
    if isinstance(number, Symbolic):
        return number.ball(point)
    from flint import arb, fmpq

    return arb(fmpq(number.numerator, number.denominator))


def of_terms(terms: Terms, point: Mapping[Any, Any]) -> Any:
    """A ball that holds a sum."""

    def of_atom(atom: Atom) -> Any:
        if atom in point:
            return point[atom]
        return atom.ball(*(ball(argument, point) for argument in atom.arguments))

    atoms = {atom: of_atom(atom) for atom in atoms_in(terms)}
    result = ball(0)
    for (exponent, powers), coefficient in terms.items():
        term = ball(coefficient)
        if exponent != 0:
            term *= ball(exponent, point).exp()
        for atom, power in powers:
            term *= _raised(atoms[atom], power)
        result += term
    return result


def _raised(base: Any, power: Power) -> Any:
    return base ** int(power) if power.denominator == 1 else right_of_zero(base) ** ball(power)


def right_of_zero(argument: Any) -> Any:
    """The ball itself if it is clear of the cut of roots and logarithms, and else no number."""
    from flint import arb

    return argument if argument.real > 0 else argument * arb.nan()


def erfc_ball(z: Any) -> Any:
    """A ball that holds erfc on a real or complex ball. Arb's is poor on wide or far ones."""
    from flint import acb, arb

    if not z.is_finite():
        return z * arb.nan()
    if z.real < 0:
        return 2 - erfc_ball(-z)
    if isinstance(z, acb) and z.imag.is_zero():
        return acb(erfc_ball(z.real))
    if isinstance(z, acb):
        value = z.mid().erfc() - (z - z.mid()) * 2 / arb.pi().sqrt() * (-z * z).exp()
    else:
        value = z.lower().erfc().union(z.upper().erfc())
    if not z.real > 0:
        return value
    # Right of 0, |erfc(z)| <= |exp(-z²)|.
    most = (z.imag.abs_upper() ** 2 - z.real.abs_lower() ** 2).upper().exp()
    if value.is_finite() and value.abs_upper() <= 2 * most.upper():
        return value
    spread = most.union(-most)
    return acb(spread, spread) if isinstance(z, acb) else spread


def ends_of(enclosure: Any) -> tuple[Fraction, Fraction]:
    """The two ends of a finite real ball, moved out a little if their fractions are too long."""
    middle, radius = enclosure.mid(), enclosure.rad()
    size = max(_size(middle), _size(radius))
    limits.require(size, _LONGEST_EXPONENT, "this number has {} bits", None)
    centre = reach = Fraction(0)
    if min(_size(middle), _size(radius)) < -_LONGEST_EXPONENT:
        reach = Fraction(2, 2**_LONGEST_EXPONENT)
    if _size(middle) >= -_LONGEST_EXPONENT:
        centre = _exact(middle)
    if _size(radius) >= -_LONGEST_EXPONENT:
        reach += _exact(radius)
    return centre - reach, centre + reach


def _exact(point: Any) -> Fraction:
    mantissa, exponent = map(int, point.man_exp())
    return Fraction(mantissa) * Fraction(2) ** exponent


def _size(point: Any) -> int:
    """The least n with |point| < 2**n, for a ball of radius 0."""
    mantissa, exponent = map(int, point.man_exp())
    return mantissa.bit_length() + exponent


def narrowing(number: Number, bits: int = 64) -> Iterator[Any]:
    """Ever tighter balls. They never settle whether two equal numbers are equal."""
    from flint import ctx

    is_slow = isinstance(number, Symbolic) and number.is_known_by_digits
    most = max(limits.INTEGRAL_TIE_BITS if is_slow else limits.CLOSED_FORM_BITS, 4 * bits)
    most = min(most, limits.INTEGRAL_BITS) if is_slow else most
    what = "this number has no closed form, and proving these digits takes {} bits"
    limits.require(bits, most, what, None, "ask for fewer digits")
    while bits <= most:
        with ctx.workprec(bits):
            enclosure = ball(number)
        if enclosure.is_finite():
            yield enclosure
        bits *= 2
    raise TieError(
        f"two numbers here agree in all their digits up to {most:,} bits, the limit, "
        "so digits cannot tell them apart",
        help="they may be equal; compare them with a margin, as in abs(A - B) < 1e-50",
    )


def proved_sign(number: Number) -> int:
    """The sign of a number that is not 0."""
    return next(1 if near > 0 else -1 for near in narrowing(number) if near > 0 or near < 0)


def proved_floor(number: Number) -> int:
    """The floor of a number that is not whole."""
    for near in narrowing(number):
        if -1 < near < 1:
            return 0 if proved_sign(number) > 0 else -1
        limits.require(_size(near.mid()), _LONG_EXPONENT, "this number has {} bits", None)
        low, high = map(floor, ends_of(near))
        if low == high:
            break
    return low


def proved_units(number: Number, places: int) -> int:
    """A number rounded to a whole number of 10**-places."""
    for near in narrowing(number, 64 + 4 * places):
        # What is below this size rounds to 0, and its fraction may be very long.
        if _size(near.abs_upper()) < -4 * places - 2:
            return 0
        low, high = (round_half_even(end, places) for end in ends_of(near))
        if low == high:
            break
    return low


def proved_decimal(number: Number, digits: int) -> Rounded | None:
    """A number rounded to `digits` places, or None if it is exactly between two roundings."""
    bits = 64 + 4 * digits
    with suppress(TieError):
        for near in narrowing(number, bits):
            if near.rel_accuracy_bits() < 2:
                continue
            if abs(_size(near.mid())) > _LONG_EXPONENT:
                text = _scaled_text(near, digits, bits)
            else:
                text = _text(*_settled_near_one(number, *ends_of(near), digits), digits)
            if text:
                return Rounded(text, exact=False)
    return None


def proved_digits(number: Symbolic, digits: int) -> Rounded:
    """The decimal of a number that has nothing else to show."""
    if approximation := number.decimal(digits):
        return approximation
    raise LimitError(
        f"this number has no closed form, and its rounding to {digits} places cannot be proved",
        help="ask for fewer digits; or it may be exactly 0, or halfway between two roundings",
    )


def _text(low: Fraction, high: Fraction, digits: int) -> str | None:
    texts = {rounded(end, digits, padded=True).text for end in (low, high)}
    return texts.pop() if len(texts) == 1 else None


def _settled_near_one(
    number: Number, low: Fraction, high: Fraction, digits: int
) -> tuple[Fraction, Fraction]:
    """The same ends, unless they are so near to ±1 that the digits depend only on the side."""
    step = Fraction(1, 10 ** (max(digits, MOST_ADDED_PLACES) + 1))
    nearest = round(low)
    if high - low >= step or abs(nearest) != 1 or not low <= nearest <= high:
        return low, high
    side = 0
    with suppress(LimitError):
        side = compare(number, nearest)
    return nearest + step * side, nearest + step * side


def _scaled_text(near: Any, digits: int, bits: int) -> str | None:
    """The decimal of a very large or very small number, found after dividing by a power of 10."""
    from flint import arb, ctx

    with ctx.workprec(max(bits, near.bits()) + 2 * _size(near.mid()).bit_length()):
        tens = int(_exact(abs(near).log_base(10).mid())) + 20
        text = _text(*ends_of(near / arb(10) ** tens), digits)
    if text is None:
        return None
    mantissa, _, exponent = text.partition("e")
    return f"{mantissa}e{int(exponent) + tens}"
