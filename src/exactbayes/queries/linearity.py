"""The working of a sum's mean term by term, and of its variance where the terms are independent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from exactbayes.base.errors import Error, LimitError
from exactbayes.base.text import listed
from exactbayes.inference.means import alike_terms
from exactbayes.model.core.expressions import (
    Aggregate,
    Expression,
    FlatOperation,
    as_written,
    number,
    parameters_in,
    plain_variable,
    variables_in,
)
from exactbayes.model.derivation import MOST_TERMS, Heading, Page
from exactbayes.model.network.conditionals import DefinedTable
from exactbayes.model.network.folds import SUM
from exactbayes.model.network.graph import reach
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import Number, divide
from exactbayes.numbers.terms import CompoundTerm, Term, Undefined, formed, probability, raised
from exactbayes.queries.question import Question

if TYPE_CHECKING:
    from exactbayes.queries.moments import Moments, Variance


class _Part(NamedTuple):
    """A `multiple` of an `item`, or of 1. It stands for `copies` that have its distribution.

    The first of some copies holds all the `summands` of their sum.
    """

    multiple: Number
    item: Expression | None
    copies: int = 1
    summands: Sequence[Expression] | None = None


def _parts(
    expression: Expression, multiple: Number, question: Question, depth: int = 0
) -> Iterator[_Part]:
    network, values = question.context.network, question.context.values
    variable = plain_variable(expression)
    table = variable and network.conditionals[variable]
    if not variables_in([expression]):
        yield _Part(multiple * number(expression, values), None)
    elif depth > 2 * MOST_TERMS:
        raise LimitError("this is too deep to be worth working term by term")
    elif isinstance(table, DefinedTable) and variable not in question.given.evidence.forced:
        inner = list(
            islice(_parts(table.expression, multiple, question, depth + 1), MOST_TERMS + 1)
        )
        if inner[MOST_TERMS:]:
            raise LimitError("this has too many terms to be worth working one by one")
        yield from inner if inner[1:] or inner[0].copies > 1 else [_Part(multiple, expression)]
    elif isinstance(expression, Aggregate) and expression.monoid == SUM:
        summands = expression.items
        for item, copies in alike_terms(expression, network, not question.given.each):
            if variables_in([item]):
                yield _Part(multiple, item, copies, summands)
                summands = ()
            else:
                yield _Part(multiple * copies * number(item, values), None)
    elif isinstance(expression, FlatOperation) and len(expression.operations) <= MOST_TERMS:
        *earlier, (operator, operands, *_) = expression.operations
        left = expression._replace(operations=tuple(earlier)) if earlier else expression.first
        if operator in ("+", "-"):
            yield from _parts(left, multiple, question, depth + 1)
            yield from _parts(
                operands[0], multiple * (1 if operator == "+" else -1), question, depth + 1
            )
        elif operator == "negative":
            yield from _parts(left, 0 - multiple, question, depth + 1)
        elif operator == "*" and not variables_in([left]):
            yield from _parts(operands[0], multiple * number(left, values), question, depth + 1)
        elif operator in ("*", "/") and not variables_in(operands):
            factor = number(operands[0], values)
            yield from _parts(
                left,
                multiple * (factor if operator == "*" else divide(1, factor)),
                question,
                depth + 1,
            )
        else:
            yield _Part(multiple, expression)
    else:
        yield _Part(multiple, expression)


def _answered(question: Question, kind: type[Moments]) -> list[tuple[_Part, Moments | None]]:
    """Each term with its own answer, or nothing if the quantity is no short sum."""
    context, call = question.context, question.call
    try:
        parts = list(_parts(call.subjects[0].expression, 1, question))
        items = [part for part in parts if part.item]
        is_sum = items and (parts[1:] or parts[0].copies > 1 or parts[0].multiple != 1)
        if (
            not is_sum
            or parts[MOST_TERMS:]
            or parameters_in(call.subjects[0]) & context.network.priors.keys()
        ):
            return []
        answered = [
            (
                part,
                part.item
                and kind(context, call._replace(subjects=[as_written(part.item)]), question.given),
            )
            for part in parts
        ]
    except Error:
        return []
    # A sum may have a value where its terms have none, as B - B does.
    rows = question.table.defined
    cells = (moments.table.cells[row] for _, moments in answered if moments for row, _ in rows)
    return [] if any(isinstance(cell, Undefined) for cell in cells) else answered


def _signed(multiple: Any, *factors: Term) -> Term:
    if isinstance(multiple, int | Fraction) and multiple < 0:
        return CompoundTerm("minus", (_signed(-multiple, *factors),))
    return formed("*", *raised(multiple, 1), *factors)


def _write_parts(page: Page, row: Key, parts: Sequence[tuple[_Part, Moments | None]]) -> None:
    for part, own in page.first([own for own in parts if own[1]], noun="term"):
        assert own
        if part.copies > 1:
            page.remark(
                f"{part.copies:,} terms have the same distribution as ", own.quantities[0].term, "."
            )
        section = Page(page.has_decimals)
        own.write_givens(section, row, with_table=False)
        own.derive_row(section, row)
        for step in (step for step in section.steps if not isinstance(step, Heading)):
            page.add(step)


def write_by_linearity(
    page: Page, question: Question, known: Sequence[tuple[int, Moments]], kind: type[Moments]
) -> bool:
    """`known` are the terms that gave the answer, with their copies, if it was found so."""
    parts: Sequence[tuple[_Part, Moments | None]] = [
        (_Part(1, own.quantities[0], copies), own) for copies, own in known
    ] or _answered(question, kind)
    for row, value in page.first(question.table.defined) if parts else ():
        page.heading(f"Linearity of the mean{question.suffix(row)}")
        page.remark(
            "The mean of a sum is the sum of the means, whether or not its terms are independent."
        )
        _write_parts(page, row, parts)
        terms = [
            _signed(part.multiple * part.copies, *[own.table.cells[row]] if own else [])
            for part, own in parts
        ]
        name = probability([question.call.subjects[0].term], question.given.at(row).terms, "E")
        page.sum(name, terms, value, result=True)
    return bool(parts)


def write_by_independence(page: Page, question: Variance, kind: type[Variance]) -> bool:
    """If no two terms have a cause in common, and there is no condition to link them.

    `kind` is the question that gives the variance of a term.
    """
    network, parts = question.context.network, _answered(question, kind)
    if question.given.each or not parts:
        return False
    causes = network.causes
    leaves = [
        leaf
        for (_, item, _, summands), _ in parts
        if item
        for leaf in ([item] if summands is None else summands)
    ]
    reached = [
        list(reach(variables_in([item]), lambda node: causes.get(node, ()))) for item in leaves
    ]
    if sum(map(len, reached)) > len(set().union(*reached)):
        return False
    page.heading("Variance of a sum")
    page.remark(
        f"{listed((as_written(own).term for own in leaves), most=6)} "
        "are taken as independent, so the variances add."
        if leaves[1:]
        else "A constant adds no variance, and a factor is squared."
    )
    _write_parts(page, (), parts)
    terms = [
        formed("*", *raised(part.copies, 1), *raised(part.multiple, 2), own.table.cells[()])
        for part, own in parts
        if own
    ]
    variance = question.covariance((), 0, 0)
    page.sum(question.term((), "Var"), terms, variance, result=True)
    if question.call.function == "sd":
        root = CompoundTerm("sqrt", (variance,))
        page.equation(question.term((), "sd"), root, question.table.cells[()], result=True)
    return True
