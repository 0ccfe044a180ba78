"""A quantity as a short sum of terms, each with its moments."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from exactbayes.base.errors import Error, LimitError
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
from exactbayes.model.core.queries import Subjects
from exactbayes.model.derivation import MOST_TERMS
from exactbayes.model.network.conditionals import DefinedTable
from exactbayes.model.network.folds import SUM
from exactbayes.model.network.graph import reach
from exactbayes.model.network.network import Network
from exactbayes.numbers.arithmetic import Number, divide
from exactbayes.numbers.terms import Undefined
from exactbayes.queries.moments import Moments
from exactbayes.queries.question import Question


class LinearTerm(NamedTuple):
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
) -> Iterator[LinearTerm]:
    """The terms of `multiple * expression`, with sums and definitions opened up."""
    network, values = question.context.network, question.context.values
    variable = plain_variable(expression)
    table = variable and network.conditionals[variable]
    if not variables_in([expression]):
        yield LinearTerm(multiple * number(expression, values), None)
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
            yield LinearTerm(multiple, expression)
    elif isinstance(expression, Aggregate) and expression.monoid == SUM:
        summands = expression.items
        for item, copies in alike_terms(expression, network, not question.given.members):
            if variables_in([item]):
                yield LinearTerm(multiple, item, copies, summands)
                summands = ()
            else:
                yield LinearTerm(multiple * copies * number(item, values), None)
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
            yield LinearTerm(multiple, expression)
    else:
        yield LinearTerm(multiple, expression)


def _is_short_sum(parts: Sequence[LinearTerm]) -> bool:
    """Whether the terms are few, not all constant, and more than one item taken once."""
    if len(parts) > MOST_TERMS or not any(part.item for part in parts):
        return False
    return len(parts) > 1 or parts[0].copies > 1 or parts[0].multiple != 1


def answered_terms(
    question: Question, kind: type[Moments]
) -> list[tuple[LinearTerm, Moments | None]]:
    """Each term with its answer, or nothing if the quantity is no short sum."""
    context, call = question.context, question.call
    try:
        parts = list(_parts(call.subjects.expressions[0].expression, 1, question))
        if not _is_short_sum(parts):
            return []
        if parameters_in(call.subjects.expressions[0]) & context.network.priors.keys():
            return []
        answered: list[tuple[LinearTerm, Moments | None]] = []
        for part in parts:
            moments = None
            if part.item:
                part_call = call._replace(subjects=Subjects(expressions=[as_written(part.item)]))
                moments = kind(context, part_call, question.given)
            answered.append((part, moments))
    except Error:
        return []
    # A sum may have a value where its terms have none, as B - B does.
    rows = question.table.defined
    cells = (moments.table.cells[row] for _, moments in answered if moments for row, _ in rows)
    return [] if any(isinstance(cell, Undefined) for cell in cells) else answered


def independent_items(network: Network, terms: Sequence[LinearTerm]) -> list[Expression] | None:
    """The random items that the terms add up, or None if two have a cause in common."""
    causes = network.causes
    leaves: list[Expression] = []
    for part in terms:
        if part.item:
            leaves += [part.item] if part.summands is None else part.summands
    reached = [
        list(reach(variables_in([item]), lambda node: causes.get(node, ()))) for item in leaves
    ]
    if sum(map(len, reached)) > len(set().union(*reached)):
        return None
    return leaves
