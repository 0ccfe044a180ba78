"""An expression as a quick function of the values in one case of a step."""

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from exactbayes.base.errors import Error, QueryError
from exactbayes.base.text import name_text
from exactbayes.model.core.expressions import (
    Aggregate,
    Expression,
    NumericVariableValue,
    Operation,
    ParameterValue,
    VariableValue,
    evaluate,
)
from exactbayes.model.core.operators import OPERATIONS, SETTLING_VALUES
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Values, symbols_of, whole_if_possible

# The values so far in a step: those of the slots, and then of its members.
Case: TypeAlias = tuple[Any, ...]
CaseFunction: TypeAlias = Callable[[Case], Any]

# Whole numbers need no guard on their length here, since each member's value has one.
_ON_WHOLE_NUMBERS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "min": min,
    "max": max,
}


def case_function(
    expression: Expression, places: Mapping[Variable, int], values: Values
) -> CaseFunction:
    """`places` says where in a case each variable is, and `values` are the parameters'."""

    def leaf(part: Any) -> CaseFunction:
        if isinstance(part, NumericVariableValue):
            return operator.itemgetter(places[part.variable])
        if isinstance(part, VariableValue):
            by_label = dict(zip(part.variable.labels, map(simplest, part.values)))
            place = places[part.variable]
            return lambda case: by_label[case[place]]
        if isinstance(part, Aggregate):
            items = [case_function(item, places, values) for item in part.items]
            return lambda case: part.monoid.of([item(case) for item in items])
        constant = simplest(values[part.name] if isinstance(part, ParameterValue) else part.value)
        require_no_prior(constant)
        return lambda _: constant

    function = evaluate(expression, leaf, _composed)

    def located(case: Case) -> Any:
        try:
            return function(case)
        except Error as error:
            raise error.at(expression.span) from None

    return located


def _composed(operation: Operation, operands: Sequence[CaseFunction]) -> CaseFunction:
    """An operation on functions of a case. A branch that is not taken is not evaluated."""
    name, function = operation.operator, OPERATIONS[operation.operator]
    if name == "if":
        test, then, otherwise = operands
        return lambda case: then(case) if test(case) else otherwise(case)
    if len(operands) != 2:
        return lambda case: function(*[operand(case) for operand in operands])
    left, right = operands
    if name in SETTLING_VALUES:
        settled = SETTLING_VALUES[name]
        return lambda case: settled if left(case) is settled else right(case)
    quick = _ON_WHOLE_NUMBERS.get(name, function)

    def applied(case: Case) -> Any:
        one, other = left(case), right(case)
        return quick(one, other) if type(one) is type(other) is int else function(one, other)

    return applied


def simplest(value: Any) -> Any:
    """A value, as an `int` if it is a whole number."""
    return whole_if_possible(value) if type(value) is Fraction else value


def require_no_prior(number: object) -> None:
    if names := sorted(symbol.name for symbol in symbols_of(number)):
        raise QueryError(
            f"{name_text(names[0])} is continuous, so the chain would have endless states",
            help=f"fix it, as with `where {name_text(names[0])} = 1/2`, or ask about given steps",
        )
