"""Numbers in the forms that a teacher asks for: percentages, and decimals of so many places."""

from fractions import Fraction

from exactbayes.base.languages import ENGLISH, decimal_text, in_language
from exactbayes.numbers.arithmetic import (
    as_fraction,
    clear_of_0_and_1,
    exponent_of,
    fixed_point,
    label_value,
    number_text,
    round_half_up,
)
from exactbayes.numbers.terms import Term


def to_places(number: Fraction, places: int, sign: str = "") -> str:
    return decimal_text(fixed_point(round_half_up(number, places), places) + sign)


def exact_decimal(number: Fraction, is_percent: bool) -> str | None:
    """The number as a decimal or a percentage, if that ends."""
    text = number_text(100 * number if is_percent else number)
    return None if "/" in text else decimal_text(text + "%" * is_percent)


def is_rounded(value: Term, form: str) -> bool:
    """Whether the form shows another number than the value."""
    if not form or (number := as_fraction(value)) is None:
        return False
    with in_language(ENGLISH):
        return label_value(str(in_form(value, form))) != number


def in_form(value: Term, form: str) -> Term:
    """A value in the form that follows a placeholder's colon, such as `.1%`."""
    number = as_fraction(value) if form else None
    if number is None:
        return value
    shift = 2 if form.endswith("%") else 0
    if form != "%":
        places = int(form.strip(".%")) + shift
    elif not pow(10, 3 + shift, number.denominator):
        return decimal_text(f"{number_text(100 * number)}%")
    else:
        places = max(1 - exponent_of(abs(number.numerator), number.denominator), 1 + shift)
    units, places = clear_of_0_and_1(number, places, round_half_up)
    return decimal_text(fixed_point(units, places - shift) + ("%" if shift else ""))
