"""Gives rounded terms enough digits that a reader who works them out gets the printed result."""

import decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeVar, cast

from exactbayes.base.errors import Error
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import Equation, Grid, Step, Tree, words
from exactbayes.numbers.arithmetic import Symbolic, as_fraction
from exactbayes.numbers.terms import CompoundTerm, DecimalTerm, Term
from exactbayes.output.render.printer import (
    MOST_GUARD_DIGITS,
    TextPrinter,
    is_short_decimal,
    significant,
)

S = TypeVar("S", bound=Step)


class _NoArithmeticError(Exception):
    """A term that a reader cannot work out from its digits, such as a name."""


def with_guard_digits(step: S, printer: TextPrinter) -> S:
    """The step, with enough digits in each calculation to give the result printed after it."""
    if printer.style.decimals:
        step = cast(S, _with_counts_divided(step))
    if isinstance(step, Equation) and step.relation == "=":
        *sides, result = _without_repeat(step.sides, TextPrinter(printer.style))
        guarded = (_guarded(side, result, printer) for side in sides)
        return cast(S, step._replace(sides=(*guarded, result)))
    if isinstance(step, Equation):
        return cast(S, step._replace(sides=tuple(printer.told_apart(step.sides))))
    if isinstance(step, Tree) and printer.style.decimals:
        return cast(S, _guarded_tree(step, printer))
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


def _with_counts_divided(step: Step) -> Step:
    """The step with each quotient such as 480/800 as one number.

    One that is a whole side before the last stays, since it shows where the next number came from.
    """
    match step:
        case Equation(sides):
            return step._replace(sides=(*map(_divided_within, sides[:-1]), _divided(sides[-1])))
        case Grid(_, rows):
            return step._replace(rows=tuple(tuple(map(_divided, row)) for row in rows))
        case Tree(stages, branches):
            divided = (b._replace(factors=tuple(map(_divided, b.factors))) for b in branches)
            return Tree(stages, tuple(divided))
    return step


def _divided(term: Term) -> Term:
    match term:
        case CompoundTerm("/", (int() | Fraction() as top, int() | Fraction() as bottom)):
            if bottom and top.denominator == bottom.denominator == 1:
                return Fraction(top, bottom)
    return _divided_within(term)


def _divided_within(term: Term) -> Term:
    if isinstance(term, CompoundTerm):
        return term._replace(terms=tuple(map(_divided, term.terms)))
    return term


def _without_repeat(sides: tuple[Term, ...], plain: TextPrinter) -> tuple[Term, ...]:
    """The sides, less a calculation that reads just as the closed form after it does."""
    if plain.style.decimals:
        first, *rest = sides
        kept = (side for side, after in pairwise(rest) if plain.term(side) != plain.term(after))
        return first, *kept, *rest[-1:]
    match sides:
        case (first, *middle, CompoundTerm() as last, Symbolic() as result):
            if plain.term(last).replace(" ", "") == plain.term(result).replace(" ", ""):
                return first, *middle, result
    return sides


def _guarded(side: Term, result: Term, printer: TextPrinter) -> Term:
    digits = _digits_needed(side, result, printer)
    return _with_digits(side, digits, printer) if digits else side


def _guarded_tree(tree: Tree, printer: TextPrinter) -> Tree:
    """Branches share their edges, so all get the digits that any needs."""
    digits = max(
        _digits_needed(CompoundTerm("*", branch.factors), branch.product, printer)
        for branch in tree.branches
    )
    branches = (
        branch._replace(factors=tuple(_with_digits(f, digits, printer) for f in branch.factors))
        for branch in tree.branches
    )
    return tree._replace(branches=tuple(branches)) if digits else tree


def _digits_needed(side: Term, result: Term, printer: TextPrinter) -> int:
    """The fewest digits, up to a limit, with which `side` gives the printed `result`.

    It is 0 if the side is best left as it is.
    """
    if not (isinstance(side, CompoundTerm) and printer.is_rounded(side)):
        return 0

    def gives_result(term: Term) -> bool:
        error = 2 * abs(worked_out(_as_read(term, printer)) - printed)
        # A result that is rounded to even may lie half a unit away.
        return bool(error <= unit if printer.style.decimals else error < unit)

    try:
        printed, unit = _as_printed(result, printer)
        if printer.style.decimals and gives_result(side):
            return 0
        for digits in range(printer.style.digits, printer.style.digits + MOST_GUARD_DIGITS + 1):
            if gives_result(_with_digits(side, max(digits, 1), printer)):
                break
    except (_NoArithmeticError, Error):
        return 0
    return max(digits, 1)


def _value(term: Term) -> Fraction:
    value = term.value if isinstance(term, DecimalTerm) else as_fraction(term)
    if value is None:
        raise _NoArithmeticError
    return value


def _as_printed(result: Term, printer: TextPrinter) -> tuple[Fraction, Fraction]:
    """The value of a result's decimal, and of a unit in its last place."""
    value, digits = _value(result), printer.style.digits
    if (shown := printer.in_place(result)) and not shown.exact:
        return Fraction(shown.text), _last_place(shown.text)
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


def _as_read(term: Term, printer: TextPrinter) -> Any:
    """The term with each number replaced by what its printed digits say."""
    match term:
        case CompoundTerm("minus", (operand,)):
            return CompoundTerm("negative", (_as_read(operand, printer),))
        case CompoundTerm("+" | "-" | "*" | "/" | "^" | "min" | "max" | "sqrt" | "choose", terms):
            result = worked_out(term._replace(terms=tuple(_as_read(t, printer) for t in terms)))
            return _value(result) if isinstance(result, Symbolic) else result
        case DecimalTerm(value, _, int(digits)):
            return Fraction(significant(value, digits).text)
    shown = printer.in_place(term)
    return Fraction(shown.text) if shown else _value(term)
