"""Finds the calls over endless loops in a resolved query, where they stand as arithmetic."""

from collections.abc import Iterable, Mapping

from exactbayes.base.errors import Span
from exactbayes.model.chains.outputs import ChainOutput, EndlessFold, Summary
from exactbayes.model.core.expressions import (
    Constant,
    Expression,
    FlatOperation,
    Operation,
    QuotedExpression,
    variables_in,
)
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable


def outputs_of(variables: Iterable[Variable], network: Network) -> list[ChainOutput]:
    """The tables of those of some variables that a chain gives."""
    tables = map(network.conditionals.get, dict.fromkeys(variables))
    return [table for table in tables if isinstance(table, ChainOutput)]


def folds_of(expression: Expression, network: Network) -> list[EndlessFold]:
    """The folds that an expression is a function of. It is none if anything else varies in it."""
    contents = (table.content for table in outputs_of(variables_in([expression]), network))
    folds = {
        fold.span: fold
        for content in contents
        if isinstance(content, Summary)
        for fold in content.monitor.folds
    }
    rest = with_values(expression, dict.fromkeys(folds, 0))
    if variables_in([rest]):
        return []

    def is_needed(span: Span) -> bool:
        return bool(variables_in([with_values(expression, {s: 0 for s in folds if s != span})]))

    return [fold for span, fold in folds.items() if is_needed(span)]


def with_values(expression: Expression, values: Mapping[Span, object]) -> Expression:
    """An expression with a value in place of what was written at each of some spans."""
    if isinstance(expression, QuotedExpression):
        return with_values(expression.expression, values)
    if expression.span in values:
        return Constant(values[expression.span], expression.span)
    if not isinstance(expression, FlatOperation):
        return expression
    first, operations = with_values(expression.first, values), []
    for operation in expression.operations:
        operands = tuple(with_values(operand, values) for operand in operation.operands)
        operations.append(operation._replace(operands=operands))
        if operation.span in values:
            first, operations = Constant(values[operation.span], operation.span), []
    return FlatOperation(first, tuple(operations), expression.span) if operations else first


def followed_by(expression: Expression, added: Operation) -> Expression:
    """An expression with one more operation on what was written at that operation's span."""
    if expression.span == added.span:
        return FlatOperation(expression, (added,), added.span)
    if not isinstance(expression, FlatOperation):
        return expression
    first, operations = expression.first, list(expression.operations)
    ends = [place for place, operation in enumerate(operations, 1) if operation.span == added.span]
    end = max(ends, default=0)
    rest = (
        operation._replace(operands=tuple(followed_by(each, added) for each in operation.operands))
        for operation in operations[end:]
    )
    if end:
        return FlatOperation(first, (*operations[:end], added, *rest), expression.span)
    return FlatOperation(followed_by(first, added), tuple(rest), expression.span)


def sole_fold(expression: Expression, network: Network) -> EndlessFold | None:
    """The fold that an expression is, if it is nothing more."""
    folds = folds_of(expression, network)
    is_sole = len(folds) == 1 and isinstance(with_values(expression, {folds[0].span: 0}), Constant)
    return folds[0] if is_sole else None
