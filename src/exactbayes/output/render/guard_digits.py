"""Gives rounded terms enough digits that a reader who works them out gets the printed result."""

import decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeVar, cast

from exactbayes.base.errors import Error
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import Equation, Grid, Step, words
from exactbayes.numbers.arithmetic import Symbolic, as_fraction
from exactbayes.numbers.terms import CompoundTerm, DecimalTerm, Term
from exactbayes.output.render.printer import TextPrinter, is_short_decimal, significant

S = TypeVar("S", bound=Step)
_MOST_GUARD_DIGITS = 12


class _NoArithmeticError(Exception):
    """A term that a reader cannot work out from its digits, such as a name."""


def with_guard_digits(step: S, printer: TextPrinter) -> S:
    """The step, with enough digits in each calculation to give the result printed after it."""
    if isinstance(step, Equation) and step.relation == "=":
        *sides, result = _without_repeat(step.sides, TextPrinter(printer.style))
        guarded = (_guarded(side, result, printer) for side in sides)
        return cast(S, step._replace(sides=(*guarded, result)))
    if isinstance(step, Grid) and step.rows:
        rows = [
            (*(_guarded(*pair, printer) for pair in pairwise(row)), row[-1]) for row in step.rows
        ]
        if rows[-1][0] == words("total") and len(rows) > 1:
            sums = (
                _guarded(CompoundTerm("+", column[:-1]), column[-1], printer)
                for column in zip(*rows)
            )
            rows = [*zip(*(cast(CompoundTerm, column).terms for column in sums)), rows[-1]]
        return cast(S, step._replace(rows=tuple(rows)))
    return step


def _without_repeat(sides: tuple[Term, ...], plain: TextPrinter) -> tuple[Term, ...]:
    """The sides, less a calculation that reads just as the closed form after it does."""
    match sides:
        case (first, *middle, CompoundTerm() as last, Symbolic() as result):
            if plain.term(last).replace(" ", "") == plain.term(result).replace(" ", ""):
                return first, *middle, result
    return sides


def _guarded(side: Term, result: Term, printer: TextPrinter) -> Term:
    """`side` with the fewest digits that give the printed `result`, up to a limit."""
    if not (isinstance(side, CompoundTerm) and printer.is_rounded(side)):
        return side
    try:
        printed, unit = _as_printed(result, printer)
        for digits in range(printer.style.digits, printer.style.digits + _MOST_GUARD_DIGITS + 1):
            guarded = _with_digits(side, max(digits, 1), printer)
            if 2 * abs(worked_out(_as_read(guarded)) - printed) < unit:
                break
    except (_NoArithmeticError, Error):
        return side
    return guarded


def _value(term: Term) -> Fraction:
    value = term.value if isinstance(term, DecimalTerm) else as_fraction(term)
    if value is None:
        raise _NoArithmeticError
    return value


def _as_printed(result: Term, printer: TextPrinter) -> tuple[Fraction, Fraction]:
    """The value of a result's decimal, and of a unit in its last place."""
    value, digits = _value(result), printer.style.digits
    if is_short_decimal(value):
        return value, min(Fraction(1, 10**digits), _last_place(significant(value, 9).text))
    beside = None if isinstance(result, DecimalTerm) else printer.decimal(value)
    text = (beside or significant(value, digits)).text
    return Fraction(text), _last_place(text)


def _last_place(text: str) -> Fraction:
    return Fraction(10) ** int(decimal.Decimal(text).as_tuple().exponent)


def _with_digits(term: Term, digits: int, printer: TextPrinter) -> Term:
    if isinstance(term, CompoundTerm):
        return term._replace(terms=tuple(_with_digits(t, digits, printer) for t in term.terms))
    return DecimalTerm(_value(term), digits=digits) if printer.is_rounded(term) else term


def _as_read(term: Term) -> Any:
    """The term with each number replaced by what its printed digits say."""
    match term:
        case CompoundTerm("minus", (operand,)):
            return CompoundTerm("negative", (_as_read(operand),))
        case CompoundTerm("+" | "-" | "*" | "/" | "^" | "min" | "max" | "sqrt" | "choose", terms):
            result = worked_out(term._replace(terms=tuple(map(_as_read, terms))))
            return _value(result) if isinstance(result, Symbolic) else result
        case DecimalTerm(value, _, int(digits)):
            return Fraction(significant(value, digits).text)
    return _value(term)
