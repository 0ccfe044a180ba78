"""The operators on exact numbers and truth values."""

import operator
from collections.abc import Callable, Collection
from functools import partial, reduce
from math import comb, factorial
from typing import Any

from exactbayes.base import limits
from exactbayes.numbers.arithmetic import (
    Number,
    Operator,
    Symbolic,
    UndefinedError,
    are_equal,
    compare,
    divide,
    floor_of,
    greatest,
    is_formula,
    least,
    needs_values,
    short_text,
)
from exactbayes.numbers.terms import CompoundTerm, Term


def power(base: Number, exponent: Number, most_digits: int = limits.POWER_DIGITS) -> Number:
    """`base` to any power, refused if the result would be too long."""
    if isinstance(exponent, Symbolic):
        return _elementary("power", base, exponent)
    times = abs(exponent.numerator) // exponent.denominator
    if isinstance(base, Symbolic):
        limits.require(times, limits.FORMULA_DEGREE, "this formula would have degree {}", None)
    else:
        digits = times * (_bits(base) - 1) * 3 // 10
        limits.require(digits, most_digits, "this power has {} digits or more", None)
    if exponent.denominator != 1:
        return _elementary("power", base, exponent)
    result = base.power(times) if isinstance(base, Symbolic) else base**times
    return divide(1, result) if exponent < 0 else result


def _bounded(operation: Operator) -> Operator:
    """The operation, refused where its result could be too long to work with."""

    def bounded(left: Number, right: Number) -> Any:
        bits = _bits(left) + _bits(right)
        if bits > limits.RESULT_DIGITS:
            limits.require(
                bits * 3 // 10, limits.RESULT_DIGITS, "this result could have {} digits", None
            )
        return operation(left, right)

    return bounded


def _bits(number: Number) -> int:
    if isinstance(number, Symbolic):
        return 0
    return max(abs(number.numerator), number.denominator).bit_length()


def _whole(number: Number, function: str) -> int:
    if isinstance(number, Symbolic) and is_formula(number):
        raise needs_values(number.names(), "", f"`{function}` takes whole numbers, so it")
    if isinstance(number, Symbolic) or number.denominator != 1:
        raise UndefinedError(f"`{function}` takes whole numbers, and this is {short_text(number)}")
    return int(number)


def _factorial(number: Number) -> Number:
    if (n := _whole(number, "factorial")) < 0:
        raise UndefinedError(f"`factorial` takes no negative number, and this is {n}")
    _require_short(n * n.bit_length())
    return factorial(n)


def _choose(things: Number, chosen: Number) -> Number:
    n, k = _whole(things, "choose"), _whole(chosen, "choose")
    if not 0 <= k <= n:
        return 0
    _require_short(min(n, min(k, n - k) * n.bit_length()))
    return comb(n, k)


def _require_short(bits: int) -> None:
    limits.require(bits * 3 // 10, limits.POWER_DIGITS, "this result could have {} digits", None)


def is_among(values: Collection[Any], number: Number) -> bool:
    if isinstance(number, Symbolic):
        return any(are_equal(number, value) for value in sorted(values, reverse=True))
    return number in values


def _elementary(name: str, *numbers: Number) -> Number:
    """A function of `elementary`, which is loaded here."""
    from exactbayes.model.core import elementary

    result: Number = getattr(elementary, name)(*numbers)
    return result


def pi() -> Number:
    return _elementary("pi")


def square_root(number: Number) -> Number:
    return _elementary("sqrt", number)


ARITHMETIC: dict[str, Callable[..., Number]] = {
    "+": _bounded(operator.add),
    "-": _bounded(operator.sub),
    "*": _bounded(operator.mul),
    "/": _bounded(divide),
    "^": power,
    "negative": lambda number: 0 - number,
    "min": lambda *numbers: least(numbers),
    "max": lambda *numbers: greatest(numbers),
    "abs": lambda number: abs(0 + number),
    "choose": _choose,
    "factorial": _factorial,
    "floor": floor_of,
    "ceil": lambda number: 0 - floor_of(0 - number),
    "mod": lambda number, divisor: number - divisor * floor_of(divide(number, divisor)),
    "sqrt": square_root,
    **{name: partial(_elementary, name) for name in ("exp", "log", "log2", "log10")},
}
COMPARISONS: dict[str, Callable[..., bool]] = {
    "=": are_equal,
    "!=": lambda left, right: not are_equal(left, right),
    "<": lambda left, right: compare(left, right) < 0,
    "<=": lambda left, right: compare(left, right) <= 0,
    ">": lambda left, right: compare(left, right) > 0,
    ">=": lambda left, right: compare(left, right) >= 0,
}
LOGIC: dict[str, Callable[..., bool]] = {
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.not_,
}
# One operand of this value settles the result, so the other need have none.
SETTLING_VALUES = {"and": False, "or": True}
# `of` applies a function that resolving has made, such as a test for membership.
OPERATIONS: dict[str, Callable[..., Any]] = {
    **ARITHMETIC,
    **COMPARISONS,
    **LOGIC,
    "if": lambda holds, then, otherwise: then if holds else otherwise,
    "of": operator.call,
}


def worked_out(term: Term) -> Any:
    """The value of a term of the working."""
    if not isinstance(term, CompoundTerm):
        return term
    operands = list(map(worked_out, term.terms))
    operation = OPERATIONS[term.operator]
    if len(operands) < 3 or term.operator == "if":
        return operation(*operands)
    return reduce(operation, operands)
