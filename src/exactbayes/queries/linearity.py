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
from exactbayes.numbers.terms import CompoundTerm, Term, Undefined, compound, probability, raised
from exactbayes.queries.question import Question

if TYPE_CHECKING:
    from exactbayes.queries.moments import Moments, Variance


class _LinearTerm(NamedTuple):
    """One term of a sum: a `multiple` of an `item`, or of 1.

    It stands for `copies` terms that have its distribution. The first of some copies holds all the
    `summands` of their sum.
    """

    multiple: Number
    item: Expression | None
    copies: int = 1
    summands: Sequence[Expression] | None = None


def _parts(
    expression: Expression, multiple: Number, question: Question, depth: int = 0
) -> Iterator[_LinearTerm]:
    """The terms of `multiple * expression`, with sums and definitions opened up."""
    network, values = question.context.network, question.context.values
    variable = plain_variable(expression)
    table = variable and network.conditionals[variable]
    if not variables_in([expression]):
        yield _LinearTerm(multiple * number(expression, values), None)
    elif depth > 2 * MOST_TERMS:
        raise LimitError("this is too deep to be worth working term by term")
    elif isinstance(table, DefinedTable) and variable not in question.given.evidence.forced:
        inner = list(
            islice(_parts(table.expression, multiple, question, depth + 1), MOST_TERMS + 1)
        )
        if len(inner) > MOST_TERMS:
            raise LimitError("this has too many terms to be worth working one by one")
        if len(inner) > 1 or inner[0].copies > 1:
            yield from inner
        else:
            yield _LinearTerm(multiple, expression)
    elif isinstance(expression, Aggregate) and expression.monoid == SUM:
        summands = expression.items
        for item, copies in alike_terms(expression, network, not question.given.each):
            if variables_in([item]):
                yield _LinearTerm(multiple, item, copies, summands)
                summands = ()
            else:
                yield _LinearTerm(multiple * copies * number(item, values), None)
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
            yield _LinearTerm(multiple, expression)
    else:
        yield _LinearTerm(multiple, expression)


def _is_short_sum(parts: Sequence[_LinearTerm]) -> bool:
    """Whether the terms are few, not all constant, and more than one item taken once."""
    if len(parts) > MOST_TERMS or not any(part.item for part in parts):
        return False
    return len(parts) > 1 or parts[0].copies > 1 or parts[0].multiple != 1


def _answered(question: Question, kind: type[Moments]) -> list[tuple[_LinearTerm, Moments | None]]:
    """Each term with its own answer, or nothing if the quantity is no short sum."""
    context, call = question.context, question.call
    try:
        parts = list(_parts(call.subjects[0].expression, 1, question))
        if not _is_short_sum(parts):
            return []
        if parameters_in(call.subjects[0]) & context.network.priors.keys():
            return []
        answered: list[tuple[_LinearTerm, Moments | None]] = []
        for part in parts:
            moments = None
            if part.item:
                part_call = call._replace(subjects=[as_written(part.item)])
                moments = kind(context, part_call, question.given)
            answered.append((part, moments))
    except Error:
        return []
    # A sum may have a value where its terms have none, as B - B does.
    rows = question.table.defined
    cells = (moments.table.cells[row] for _, moments in answered if moments for row, _ in rows)
    return [] if any(isinstance(cell, Undefined) for cell in cells) else answered


def _signed(multiple: Any, *factors: Term) -> Term:
    if isinstance(multiple, int | Fraction) and multiple < 0:
        return CompoundTerm("minus", (_signed(-multiple, *factors),))
    return compound("*", *raised(multiple, 1), *factors)


def _write_parts(page: Page, row: Key, parts: Sequence[tuple[_LinearTerm, Moments | None]]) -> None:
    random_parts = [(part, moments) for part, moments in parts if moments]
    for part, moments in page.first(random_parts, noun="term"):
        if part.copies > 1:
            page.remark(
                f"{part.copies:,} terms have the same distribution as ",
                moments.quantities[0].term,
                ".",
            )
        section = Page(page.has_decimals)
        moments.write_givens(section, row, with_table=False)
        moments.derive_row(section, row)
        for step in section.steps:
            if not isinstance(step, Heading):
                page.add(step)


def write_by_linearity(
    page: Page, question: Question, known: Sequence[tuple[int, Moments]], kind: type[Moments]
) -> bool:
    """Write a mean term by term, and return whether that could be done.

    `known` are the terms that gave the answer, with their copies, if it was found so.
    """
    parts: Sequence[tuple[_LinearTerm, Moments | None]] = [
        (_LinearTerm(1, moments.quantities[0], copies), moments) for copies, moments in known
    ] or _answered(question, kind)
    if not parts:
        return False
    for row, value in page.first(question.table.defined):
        page.heading(f"Linearity of the mean{question.suffix(row)}")
        page.remark(
            "The mean of a sum is the sum of the means, whether or not its terms are independent."
        )
        _write_parts(page, row, parts)
        terms = []
        for part, moments in parts:
            mean = [moments.table.cells[row]] if moments else []
            terms.append(_signed(part.multiple * part.copies, *mean))
        name = probability([question.call.subjects[0].term], question.given.at(row).terms, "E")
        page.sum(name, terms, value, result=True)
    return True


def write_by_independence(page: Page, question: Variance, kind: type[Variance]) -> bool:
    """Write a variance as the sum of its terms' variances, and return whether that could be done.

    It can if no two terms have a cause in common, and there is no condition to link them. `kind` is
    the question that gives the variance of a term.
    """
    network, parts = question.context.network, _answered(question, kind)
    if question.given.each or not parts:
        return False
    causes = network.causes
    leaves: list[Expression] = []
    for part, _ in parts:
        if part.item:
            leaves += [part.item] if part.summands is None else part.summands
    reached = [
        list(reach(variables_in([item]), lambda node: causes.get(node, ()))) for item in leaves
    ]
    if sum(map(len, reached)) > len(set().union(*reached)):
        return False
    page.heading("Variance of a sum")
    if len(leaves) > 1:
        names = listed((as_written(leaf).term for leaf in leaves), most=6)
        page.remark(f"{names} are taken as independent, so the variances add.")
    else:
        page.remark("A constant adds no variance, and a factor is squared.")
    _write_parts(page, (), parts)
    terms = [
        compound("*", *raised(part.copies, 1), *raised(part.multiple, 2), moments.table.cells[()])
        for part, moments in parts
        if moments
    ]
    variance = question.covariance((), 0, 0)
    page.sum(question.term((), "Var"), terms, variance, result=True)
    if question.call.function == "sd":
        root = CompoundTerm("sqrt", (variance,))
        page.equation(question.term((), "sd"), root, question.table.cells[()], result=True)
    return True
