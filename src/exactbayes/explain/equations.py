"""The algebra that solves an equation in one parameter."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from exactbayes.base.errors import Error
from exactbayes.model.derivation import MOST_TERMS, Page
from exactbayes.numbers.arithmetic import Number, Symbolic, compare, divide, is_formula, value_at
from exactbayes.numbers.symbolic.closed import exp, number_of, square_root, substituted
from exactbayes.numbers.symbolic.collecting import collected
from exactbayes.numbers.symbolic.formula import Formula
from exactbayes.numbers.symbolic.functions import NormalTail, inverse_erfc, log
from exactbayes.numbers.symbolic.monomials import CONSTANT, VariableSymbol
from exactbayes.numbers.symbolic.roots import X
from exactbayes.numbers.symbolic.zeros import sign_chart
from exactbayes.numbers.terms import CompoundTerm, Identifier, Interval, Term


def write_equation(page: Page, left: Any, right: Any, name: str, within: Interval) -> None:
    """Write `left = right`, the steps that free the parameter, and its roots within a range."""
    if not all(isinstance(side, int | Fraction | Symbolic) for side in (left, right)):
        return
    try:
        difference = left - right
        if not is_formula(difference) or difference.names() != [name]:
            return
        function = value_at(difference, dict.fromkeys(difference.algebra.names, number_of(X)))
        points, signs = sign_chart(function, X)
        roots = [
            point
            for point, side in zip(points, signs[1::2])
            if side == 0
            and (within.low is None or compare(within.low, point) <= 0)
            and (within.high is None or compare(point, within.high) <= 0)
        ]
        steps = list(_steps(difference, function, name)) if roots else []
    except Error:
        return
    page.say("The two sides are equal where:")
    page.equation(left, right)
    for sides in steps:
        if sides[1] == 0 or sides[1] not in (left, right):  # That step would say the same again.
            page.equation(*sides)
    if not roots:
        page.say("That has no root.")
    elif len(roots) > 1:
        page.say("That has {count} roots:", count=str(len(roots)))
    for root in roots[:MOST_TERMS]:
        page.equation(Identifier(name), root, result=True)


def _steps(difference: Symbolic, function: Number, name: str) -> Iterator[tuple[Term, Term]]:
    """Plainer equations that have the same roots. `function` is the `difference`, in `X`."""
    if isinstance(difference, Formula):
        _, top = difference.top.primitive()
        if difference.top.degree(difference.algebra.names.index(name)) > 1 or is_formula(
            difference.denominator
        ):
            yield (
                difference.algebra.quotient(top if top.LC > 0 else -top, difference.algebra.one),
                0,
            )
        return
    terms = collected(function, X)
    constant = terms.pop(CONSTANT, 0)
    if len(terms) != 1 or constant == 0:
        return
    [((exponent, powers), coefficient)] = terms.items()
    level = divide(0 - constant, coefficient)

    def named(number: Number) -> Number:
        return substituted(number, {X: number_of(VariableSymbol(name))})

    match [*powers]:
        case []:
            yield exp(named(exponent)), level
            yield named(exponent), log(level)
        case [(NormalTail() as tail, 1)] if exponent == 0:
            score, area = named(tail.arguments[0] * square_root(2)), 1 - divide(level, 2)
            yield CompoundTerm("Φ", (score,)), area
            yield score, square_root(2) * inverse_erfc(level)
