"""Numbers that wait for the values of parameters."""

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple, TypeAlias

from exactbayes.base.errors import Span
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, Operator, Rank, Symbolic, Values, divide

# The two shapes of each parameter's Beta prior.
Priors: TypeAlias = Mapping[str, tuple[Fraction, Fraction]]


class Parameter(NamedTuple):
    """A declared parameter, with its default value or the shapes of its Beta prior, if any."""

    name: str
    value: Number | None
    span: Span
    prior: tuple[Fraction, Fraction] | None = None


class Inequality(Variable):
    """A variable for whether the first of its `ends` is below the second.

    Each end is a parameter's name or a number.
    """

    def __init__(self, low: str | Fraction, high: str | Fraction) -> None:
        super().__init__(f"{low} < {high}", ("true", "false"), "link")
        self.ends = low, high


class DeferredNumber(Symbolic):
    """A number that can be evaluated once the parameters in `parameter_names` have values."""

    rank = Rank.DEFERRED

    def __init__(
        self, parameter_names: frozenset[str], evaluate: Callable[[Values], Number]
    ) -> None:
        self.parameter_names = parameter_names
        self.evaluate = evaluate

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        return defer(divide if operation is operator.truediv else operation, left, right)


def resolve(number: Number, values: Values) -> Number:
    """A number with the parameters' values put in, if it was deferred."""
    return number.evaluate(values) if isinstance(number, DeferredNumber) else number


def defer(function: Callable[..., Number], *numbers: Number) -> Number:
    """`function(*numbers)`: now if it can be, else once the parameters have values."""
    waiting = [number.parameter_names for number in numbers if isinstance(number, DeferredNumber)]
    if not waiting:
        return function(*numbers)
    return DeferredNumber(frozenset().union(*waiting), partial(_apply, function, numbers))


def _apply(function: Callable[..., Number], numbers: Sequence[Number], values: Values) -> Number:
    return function(*(resolve(number, values) for number in numbers))
