"""Exact numbers: reading them, combining them and printing them."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from fractions import Fraction
from math import floor, lcm
from typing import Any, NamedTuple, TypeAlias, Union

from exactbayes.base import limits
from exactbayes.base.errors import Error, LimitError, QueryError, Span
from exactbayes.base.text import listed, name_text
from exactbayes.numbers.long_numbers import fraction, whole_text

Number: TypeAlias = Union[int, Fraction, "Symbolic"]
Operator: TypeAlias = Callable[[Any, Any], Any]
# The value of each parameter, by its name.
Values: TypeAlias = Mapping[str, Number]

ZERO, ONE = Fraction(0), Fraction(1)
# A double, and so a spreadsheet, still tells 15 nines from 1.
MOST_ADDED_PLACES = 15

_DECIMAL = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?(%?)")
_SHORT_DIGITS = 20
_RATIO = re.compile(r"-?[0-9]{1,4000}/[1-9][0-9]{0,3999}")


class Rank(IntEnum):
    """The tower of numbers. Where two kinds meet, the higher one does the arithmetic."""

    FRACTION = 0
    FORMULA = 1
    CLOSED_FORM = 2
    # A function that is given piece by piece, on regions of some variables.
    PIECEWISE = 3
    INFINITY = 4
    # A number that waits for the values of parameters.
    DEFERRED = 5


class Symbolic:
    """An exact number that is no fraction, such as a formula. `==` compares forms only.

    It is no ABC, as that would slow down every `isinstance` on the way to an answer.
    """

    rank: Rank
    # The `Algebra` that this number belongs to, if it depends on parameters.
    algebra: Any = None
    # The symbols of the variables that it varies with.
    symbols: frozenset[Any] = frozenset()
    # Whether it holds an integral, a sum or a root that has no closed form.
    is_known_by_digits = False

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        """`operation(left, right)`, where one operand is this number and neither outranks it."""
        raise NotImplementedError

    def _with(self, operation: Operator, left: Number, right: Number) -> Number:
        is_outranked = isinstance(right, Symbolic) and right.rank > self.rank
        higher: Any = right if is_outranked else self
        result: Number = higher.combine(operation, left, right)
        return result

    def sign(self) -> int:
        raise NotImplementedError

    def is_zero(self) -> bool:
        return self.sign() == 0

    def is_negative(self) -> bool:
        return self.sign() < 0

    @property
    def denominator(self) -> Number:
        """The polynomial under a formula's fraction bar. It is 1 for any other number."""
        return 1

    def power(self, times: int) -> Number:
        limits.require(times, limits.TRIALS, "this formula would have degree {}", None)
        return product([self] * times)

    def names(self) -> list[str]:
        """The parameters that it depends on."""
        return []

    def at(self, values: Mapping[str, Number]) -> Number:
        """This number with a value, or a formula of another algebra, for each parameter."""
        return self

    def derivative(self, variable: Any) -> Number:
        return 0

    def to_sympy(self) -> Any:
        raise NotImplementedError

    def message_text(self) -> str:
        """This number as a message quotes it."""
        return str(self)

    def floor(self) -> Number:
        raise needs_values(self.names(), "", "rounding")

    def ball(self, point: Mapping[Any, Any]) -> Any:
        """A ball that holds this number, given one for each of its `symbols`."""
        raise needs_values(self.names())

    def decimal(self, digits: int) -> "Rounded | None":
        """This number rounded to `digits` places, or None if it has no such decimal."""
        return None

    def __abs__(self) -> Number:
        return greatest([self, 0 - self])

    def __add__(self, other: Number) -> Number:
        return self._with(operator.add, self, other)

    def __radd__(self, other: Number) -> Number:
        return self._with(operator.add, other, self)

    def __sub__(self, other: Number) -> Number:
        return self._with(operator.sub, self, other)

    def __rsub__(self, other: Number) -> Number:
        return self._with(operator.sub, other, self)

    def __mul__(self, other: Number) -> Number:
        return self._with(operator.mul, self, other)

    def __rmul__(self, other: Number) -> Number:
        return self._with(operator.mul, other, self)

    def __truediv__(self, other: Number) -> Number:
        return self._with(operator.truediv, self, other)

    def __rtruediv__(self, other: Number) -> Number:
        return self._with(operator.truediv, other, self)


class Infinity(Symbolic):
    """Plus or minus infinity, such as the odds of a certainty or a likelihood ratio over 0."""

    rank = Rank.INFINITY

    def __init__(self, direction: int) -> None:
        self.direction = direction

    def sign(self) -> int:
        return self.direction

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        both = isinstance(left, Infinity) and isinstance(right, Infinity)
        if operation in (operator.add, operator.sub):
            # A finite term makes no difference.
            left_sign = sign(left) if isinstance(left, Infinity) else 0
            right_sign = sign(right) if isinstance(right, Infinity) else 0
            direction = operation(left_sign, right_sign)
        elif operation is operator.truediv and isinstance(right, Infinity):
            if not both:
                return ZERO
            direction = 0
        else:
            direction = sign(left) * sign(right)
        if not direction:
            raise UndefinedError("this arithmetic on an infinite value has no result")
        return INFINITY if direction > 0 else _MINUS_INFINITY

    def derivative(self, variable: Any) -> Number:
        raise UndefinedError(f"{self} has no derivative here")

    def floor(self) -> Number:
        return self

    def __str__(self) -> str:
        return "oo" if self.direction > 0 else "-oo"


INFINITY, _MINUS_INFINITY = Infinity(1), Infinity(-1)


class UndefinedError(QueryError):
    """A value that does not exist. In a table it spoils only its own cell.

    Where the full reason takes inference to find, `find_reason` finds it for a query's span.
    """

    find_reason: Callable[[Span], Error] | None = None

    def because(self, find_reason: Callable[[Span], Error]) -> "UndefinedError":
        """This error, with a reason that is found only if it is wanted."""
        self.find_reason = find_reason
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """The inference that could find the reason does not go to another process."""
        return type(self), self.args, {**vars(self), "find_reason": None}


class VariesError(QueryError):
    """A comparison whose outcome varies with some variables, made where no one follows them."""


class NeedsValuesError(QueryError):
    """A step whose outcome depends on parameters that have no value. It holds their `names`."""

    names: Sequence[str] = ()


def needs_values(
    names: Sequence[str],
    more: str = "; `solve` finds where a comparison changes",
    subject: str = "this compares numbers, so it",
) -> QueryError:
    """The error for a step that needs values for `names`. `more` ends its hint."""
    needed = [name_text(name) for name in names]
    error = NeedsValuesError(
        f"{subject} needs a value for {listed(needed)}",
        help=f"add `where {needed[0]} = ...`{more}",
    )
    error.names = tuple(names)
    return error


def is_formula(value: object) -> bool:
    """Whether `value` is a number that depends on parameters."""
    return isinstance(value, Symbolic) and value.algebra is not None


def value_at(number: Number, values: Mapping[str, Number]) -> Number:
    """`number` with `values` substituted for its parameters."""
    return number.at(values) if isinstance(number, Symbolic) else number


def symbols_of(number: object) -> frozenset[Any]:
    """The symbols of the variables that a number varies with."""
    return number.symbols if isinstance(number, Symbolic) else Symbolic.symbols


def slope(number: Number, variable: Any) -> Number:
    """The derivative of `number` in a parameter, given by its name, or in a variable's symbol."""
    return number.derivative(variable) if isinstance(number, Symbolic) else 0


def to_sympy(number: Number) -> Any:
    from sympy import Rational as SympyRational

    if isinstance(number, Symbolic):
        return number.to_sympy()
    return SympyRational(number.numerator, number.denominator)


def read_decimal(text: str, span: Span | None = None) -> Fraction | None:
    """The exact value of a decimal or a percentage, or None for any other text."""
    if len(text) < _SHORT_DIGITS and text.isascii() and text.removeprefix("-").isdigit():
        return Fraction(int(text))
    match = _DECIMAL.fullmatch(text)
    if not match:
        return None
    limits.require(len(text), limits.NUMBER_DIGITS, "this number has {} digits", span)
    minus, whole, places, exponent, percent = match.groups("")
    shift = int(exponent or 0)
    limits.require(abs(shift), limits.NUMBER_DIGITS, "this number's exponent is {}", span)
    shift -= len(places)
    if percent:
        shift -= 2
    digits = int(minus + whole + places)
    return Fraction(digits * 10**shift) if shift >= 0 else Fraction(digits, 10**-shift)


def decimal_value(text: str) -> Fraction | None:
    """Like `read_decimal` for a label, which is mere text if it is too long for a number."""
    try:
        return read_decimal(text)
    except LimitError:
        return None


def label_value(text: str) -> Fraction | None:
    """The number that a state's text spells, if any."""
    return Fraction(text) if _RATIO.fullmatch(text) else decimal_value(text)


def whole_if_possible(number: Fraction) -> int | Fraction:
    """`number` as an `int` if it is whole, since sums of counts are far quicker on `int`."""
    return number.numerator if number.denominator == 1 else number


def sign(number: Number) -> int:
    return number.sign() if isinstance(number, Symbolic) else (number > 0) - (number < 0)


def known_sign(number: Number) -> int:
    """The sign of a number, or 0 if that depends on a variable or on a parameter with no value."""
    try:
        return 0 if symbols_of(number) else sign(number)
    except NeedsValuesError:
        return 0


def is_zero(number: Number) -> bool:
    return number.is_zero() if isinstance(number, Symbolic) else not number


def is_negative(number: Number) -> bool:
    return number.is_negative() if isinstance(number, Symbolic) else number.numerator < 0


def compare(left: Number, right: Number) -> int:
    """The sign of `left - right`."""
    if isinstance(left, Symbolic) or isinstance(right, Symbolic):
        return 0 if left == right else sign(left - right)
    return (left > right) - (left < right)


def are_equal(left: Number, right: Number) -> bool:
    """Whether two numbers are equal.

    Like any comparison, this needs values for the parameters that could change it.
    """
    if not (isinstance(left, Symbolic) or isinstance(right, Symbolic)) or left == right:
        return left == right
    if isinstance(left, str) or isinstance(right, str):
        return False  # A state that is a word equals no number.
    return sign(left - right) == 0


def are_identical(left: Number, right: Number) -> bool:
    """Whether two numbers are equal for every value of the parameters."""
    return left == right or is_zero(left - right)


def greatest(numbers: Iterable[Number]) -> Number:
    return _balanced(lambda a, b: a if compare(a, b) >= 0 else b, numbers, 0)


def least(numbers: Iterable[Number]) -> Number:
    return _balanced(lambda a, b: a if compare(a, b) <= 0 else b, numbers, 0)


def divide(top: Number, bottom: Number) -> Number:
    """The exact quotient. `/` would give a float for two integers."""
    if is_zero(bottom):
        raise UndefinedError("division by zero")
    if isinstance(top, Symbolic) or isinstance(bottom, Symbolic):
        return top / bottom  # type: ignore[return-value]
    return fraction(top, bottom)


def whole_power(base: Number, times: int, most_digits: int = limits.RESULT_DIGITS) -> Number:
    """`base` to a whole power, refused if the result would be too long."""
    if times < 0:
        return whole_power(divide(1, base), -times, most_digits)
    if isinstance(base, Symbolic):
        return base.power(times) if times > 1 else base if times else 1
    bits = max(abs(base.numerator), base.denominator).bit_length() - 1
    limits.require(times * bits * 3 // 10, most_digits, "this power has {} digits or more", None)
    return base**times


def floor_of(number: Number) -> Number:
    return number.floor() if isinstance(number, Symbolic) else floor(number)


def ratio(top: Number, bottom: Number) -> Number:
    """A ratio of probabilities, which is infinite where only the lower one is 0."""
    if not is_zero(bottom):
        return divide(top, bottom)
    if is_zero(top):
        raise UndefinedError("both probabilities are 0, so they have no ratio")
    return INFINITY


def total(numbers: Iterable[Number]) -> Number:
    return _balanced(operator.add, numbers, 0)


def product(numbers: Iterable[Number]) -> Number:
    return _balanced(operator.mul, numbers, 1)


def _balanced(operation: Operator, numbers: Iterable[Number], empty: Number) -> Number:
    """Combine in pairs, which keeps operands alike in length and deferred expressions shallow."""
    layer = list(numbers)
    while len(layer) > 1:
        odd = layer[-1:] if len(layer) % 2 else []
        layer = [*map(operation, layer[::2], layer[1::2]), *odd]
    return layer[0] if layer else empty


def are_rational(values: Iterable[Any]) -> bool:
    """Whether every value is a whole number, a fraction or a truth value."""
    return set(map(type, values)) <= {bool, int, Fraction}


def over_common_denominator(numbers: Sequence[Number]) -> tuple[list[Number], Number]:
    """Whole numbers (or polynomials) that give `numbers` when divided by the second result."""
    rationals = [number for number in numbers if not isinstance(number, Symbolic)]
    common = lcm(*{number.denominator for number in rationals})
    if len(rationals) == len(numbers):
        return [n.numerator * (common // n.denominator) for n in rationals], common
    scale: Number = common
    for number in numbers:
        scale *= (number * scale).denominator
    scaled = [number * scale for number in numbers]
    return [n.numerator if isinstance(n, Fraction) else n for n in scaled], scale


def exact_text(number: Number) -> str:
    """A number in full, however long."""
    if isinstance(number, Symbolic):
        return str(number)
    top = whole_text(number.numerator)
    return top if number.denominator == 1 else f"{top}/{whole_text(number.denominator)}"


def number_text(number: Number) -> str:
    """A number to write in a file: as a decimal if it has a short enough one, else a fraction."""
    if isinstance(number, Symbolic) or number.denominator == 1:
        return exact_text(number)
    places = next((n for n in range(1, 40) if 10**n % number.denominator == 0), None)
    return fixed_point(int(number * 10**places), places) if places else exact_text(number)


def short_text(number: Number) -> str:
    """A number for a message or a table: long runs of digits are abridged."""
    return abridged(number.message_text() if isinstance(number, Symbolic) else exact_text(number))


def abridged(text: str, length: Callable[[int], str] = "({:,} digits)".format) -> str:
    """`text` with each run of over 40 digits cut down to its two ends and its length."""
    return re.sub(r"\d{41,}", lambda n: f"{n[0][:8]}…{n[0][-8:]} {length(len(n[0]))}", text)


class Rounded(NamedTuple):
    """A number written as a decimal, and whether that decimal is its exact value."""

    text: str
    exact: bool


def fixed_point(units: int, places: int) -> str:
    """`units / 10**places` with every place written."""
    digits = whole_text(abs(units)).rjust(places + 1, "0")
    if places > 0:
        digits = f"{digits[:-places]}.{digits[-places:]}"
    return f"-{digits}" if units < 0 else digits


def as_fraction(value: object) -> Fraction | None:
    """A fraction itself, or a closed form to 40 places, to round further or to compare with."""
    if isinstance(value, Symbolic) and not is_formula(value):
        decimal = value.decimal(40)
        return decimal_value(decimal.text) if decimal else None
    if isinstance(value, Fraction | int) and type(value) is not bool:
        return Fraction(value)
    return None


def round_half_up(number: Fraction, places: int) -> int:
    """The number in units of 10**-places, with halves rounded away from 0, as schools do."""
    units: int = (2 * abs(number.numerator) * 10**places // number.denominator + 1) // 2
    return -units if number < 0 else units


def round_half_even(number: Fraction | int, places: int) -> int:
    """The number in units of 10**-places, rounded half to even. `places` may be negative."""
    top = number.numerator * 10 ** max(places, 0)
    bottom = number.denominator * 10 ** max(-places, 0)
    units, rest = divmod(top, bottom)
    # Adding the parity tips an exact half upwards only if `units` is odd.
    if 2 * rest + units % 2 > bottom:
        units += 1
    return int(units)


def clear_of_0_and_1(
    number: Any, places: int, rounding: Callable[[Any, int], int] = round_half_even
) -> tuple[int, int]:
    """A number's units and places, with more places if it would falsely read as 0, 1 or -1.

    What is too near for `MOST_ADDED_PLACES` to show is one unit away in the last of them.
    """
    while abs(units := rounding(number, places)) in (0, 10**places):
        if number in (0, 1, -1):
            break
        if places >= MOST_ADDED_PLACES:
            return units + compare(number, sign(units)), places
        places += 1
    return units, places


def rounded(number: Fraction | int, digits: int, padded: bool = False) -> Rounded:
    """A decimal of `digits` places, rounded half to even.

    A small number gets `digits` significant digits, and an exponent if it is very small, as does a
    very large one. An exact decimal has no zeros at its end, unless it is `padded`.
    """
    top, bottom, exponent = abs(number.numerator), number.denominator, 0
    is_very_small = top * 10 ** min(digits, 4) < bottom
    if top and (is_very_small or top >= bottom * 10**15):
        exponent, places = exponent_of(top, bottom), max(digits - 1, 0)
        units = round_half_even(number, places - exponent)
        if abs(units) == 10 ** (places + 1):
            units, exponent = units // 10, exponent + 1
    if not exponent:
        is_under_a_thousandth = 0 < top * 1000 < bottom
        places = digits + 3 if is_under_a_thousandth else digits
        units, places = clear_of_0_and_1(number, places)
    shift = places - exponent
    is_exact = top * 10 ** max(shift, 0) == abs(units) * bottom * 10 ** max(-shift, 0)
    text = fixed_point(units, places)
    if is_exact and not padded and "." in text:
        text = text.rstrip("0").rstrip(".")
    return Rounded(f"{text}e{exponent}" if exponent else text, is_exact)


def exponent_of(top: int, bottom: int) -> int:
    """The e with 10**e <= top/bottom < 10**(e + 1)."""
    exponent = len(whole_text(top)) - len(whole_text(bottom))
    below = top * 10 ** max(-exponent, 0) < bottom * 10 ** max(exponent, 0)
    return exponent - 1 if below else exponent
