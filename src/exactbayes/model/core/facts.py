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
    """`constant`, plus each multiple of P(event | `given`) in `terms`, is 0 or else at least 0."""

    terms: Sequence[tuple[Number, Sequence[Clause]]]
    constant: Number
    given: Sequence[Clause]
    is_equation: bool
    said: SourceQuote


class Linear(NamedTuple):
    """A constant, plus a multiple of each of some probabilities or means."""

    terms: tuple[tuple[Number, QueryCall], ...]
    constant: Number

    def scaled(self, by: Number) -> "Linear":
        return Linear(tuple((by * c, call) for c, call in self.terms), by * self.constant)

    @property
    def has_one_condition(self) -> bool:
        return len({frozenset(str(own.term) for own in call.given) for _, call in self.terms}) < 2


class NotLinearError(QueryError):
    def __init__(self) -> None:
        hint = (
            "add or subtract probabilities that have the same "
            "condition, and multiply them by numbers"
        )
        super().__init__("this is not linear in probabilities", help=hint)


def linear(expression: Expression, values: Values) -> Linear:
    def leaf(own: Any) -> Linear:
        match own:
            case QuotedExpression(inner):
                return linear(inner, values)
            case QueryCall("P" | "E"):
                return Linear(((1, own),), 0)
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
        tuple(term for own in parts for term in own.terms), total(own.constant for own in parts)
    )


def _applied(operation: Operation, operands: Sequence[Linear]) -> Linear:
    first, last = operands[0], operands[-1]
    match operation.operator:
        case name if name in ARITHMETIC and not any(own.terms for own in operands):
            return Linear((), ARITHMETIC[name](*(own.constant for own in operands)))
        case "+" | "-" as sign:
            return added([first, last.scaled(1 if sign == "+" else -1)])
        case "negative":
            return first.scaled(-1)
        case "*" if not (first.terms and last.terms):
            return last.scaled(first.constant) if last.terms else first.scaled(last.constant)
        case "/" if not last.terms:
            return first.scaled(divide(1, last.constant))
    raise NotLinearError
