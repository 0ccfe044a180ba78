"""Numbers that wait for the values of parameters."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from exactbayes.base.errors import Span
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import (
    Number,
    Operator,
    Rank,
    Symbolic,
    Values,
    VariesError,
    divide,
)
from exactbayes.numbers.terms import FunctionTerm


class Parameter(NamedTuple):
    """A declared parameter, with its default value or the table of its `prior`, if any.

    One that `may_normalise` has no value and stands in just one density, whose constant it may be.
    A query makes one of each `cell` of a table that it varies.
    """

    name: str
    value: Number | None
    span: Span
    prior: Any = None
    may_normalise: bool = False
    cell: FunctionTerm | None = None


class DeferredNumber(Symbolic):
    """A number that can be evaluated once the parameters in `parameter_names` have values.

    It may also vary with some numeric `variables`, and is needed only in the states of `condition`.
    """

    rank = Rank.DEFERRED

    def __init__(
        self,
        parameter_names: frozenset[str],
        evaluate: Callable[[Values], Number],
        variables: tuple[Variable, ...] = (),
        condition: Mapping[Variable, frozenset[int]] = {},
    ) -> None:
        self.parameter_names = parameter_names
        self.evaluate = evaluate
        self.variables = variables
        self.condition = condition

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        return defer(divide if operation is operator.truediv else operation, left, right)


def resolve(number: Number, values: Values) -> Number:
    """A number with the parameters' values put in, if it was deferred.

    If that compares variables, it is a function that is given piece by piece.
    """
    if not isinstance(number, DeferredNumber):
        return number
    try:
        return number.evaluate(values)
    except VariesError:
        from exactbayes.numbers.piecewise.branching import as_piecewise

        return as_piecewise(partial(number.evaluate, values))


def defer(function: Callable[..., Number], *numbers: Number) -> Number:
    """`function(*numbers)`: now if it can be, else once the parameters have values."""
    waiting = [number for number in numbers if isinstance(number, DeferredNumber)]
    if not waiting:
        return function(*numbers)
    return DeferredNumber(
        frozenset().union(*(number.parameter_names for number in waiting)),
        partial(_apply, function, numbers),
        tuple(dict.fromkeys(variable for number in waiting for variable in number.variables)),
        {parent: states for number in waiting for parent, states in number.condition.items()},
    )


def _apply(function: Callable[..., Number], numbers: Sequence[Number], values: Values) -> Number:
    return function(*(n.evaluate(values) if isinstance(n, DeferredNumber) else n for n in numbers))
