"""Facts about events, and the linear arithmetic on probabilities that they and `bounds` take."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from exactbayes.base.errors import QueryError
from exactbayes.model.core.expressions import (
    Aggregate,
    Constant,
    Expression,
    Operation,
    ParameterValue,
    QuotedExpression,
    evaluate,
)
from exactbayes.model.core.operators import ARITHMETIC
from exactbayes.model.core.queries import Clause, QueryCall
from exactbayes.model.network.folds import SUM
from exactbayes.model.network.network import SourceQuote
from exactbayes.numbers.arithmetic import Number, Values, divide, total


class Fact(NamedTuple):
    """A linear constraint on probabilities that share the condition `given`.

    `constant`, plus each multiple of P(event | `given`) in `terms`, is 0 if it `is_equation`, and
    otherwise at least 0.
    """

    terms: Sequence[tuple[Number, Sequence[Clause]]]
    constant: Number
    given: Sequence[Clause]
    is_equation: bool
    quote: SourceQuote


class Linear(NamedTuple):
    """A constant, plus a multiple of each of some probabilities or means."""

    terms: tuple[tuple[Number, QueryCall], ...]
    constant: Number

    def scaled(self, by: Number) -> "Linear":
        return Linear(tuple((by * c, call) for c, call in self.terms), by * self.constant)

    @property
    def has_one_condition(self) -> bool:
        """Whether all the terms are conditioned on the same clauses."""
        conditions = {
            frozenset(str(clause.term) for clause in call.given) for _, call in self.terms
        }
        return len(conditions) < 2


class NotLinearError(QueryError):
    """An expression is not a linear combination of probabilities or means."""

    def __init__(self) -> None:
        hint = (
            "add or subtract probabilities that have the same "
            "condition, and multiply them by numbers"
        )
        super().__init__("this is not linear in probabilities", help=hint)


def linear(expression: Expression, values: Values) -> Linear:
    """An expression as a linear combination of its `P` and `E` calls, or `NotLinearError`."""

    def leaf(part: Any) -> Linear:
        match part:
            case QuotedExpression(inner):
                return linear(inner, values)
            case QueryCall("P" | "E"):
                return Linear(((1, part),), 0)
            case ParameterValue(name):
                return Linear((), values[name])
            case Constant(value) if not isinstance(value, bool | str | tuple):
                return Linear((), value)
            case Aggregate(monoid, items) if monoid == SUM:
                return added([linear(item, values) for item in items])
        raise NotLinearError

    return evaluate(expression, leaf, _applied)


def added(parts: Sequence[Linear]) -> Linear:
    return Linear(
        tuple(term for part in parts for term in part.terms), total(part.constant for part in parts)
    )


def _applied(operation: Operation, operands: Sequence[Linear]) -> Linear:
    first, last = operands[0], operands[-1]
    match operation.operator:
        case name if name in ARITHMETIC and not any(operand.terms for operand in operands):
            return Linear((), ARITHMETIC[name](*(operand.constant for operand in operands)))
        case "+" | "-" as sign:
            return added([first, last.scaled(1 if sign == "+" else -1)])
        case "negative":
            return first.scaled(-1)
        case "*" if not (first.terms and last.terms):
            return last.scaled(first.constant) if last.terms else first.scaled(last.constant)
        case "/" if not last.terms:
            return first.scaled(divide(1, last.constant))
    raise NotLinearError
