"""A function of some variables, as a table of its values."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from exactbayes.base.errors import Span
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import are_rational
from exactbayes.numbers.terms import Undefined


class Quantity(NamedTuple):
    """A number, or a truth value, for each combination of the states in `scope`, in order.

    Where it has none, the value is `Undefined`.
    """

    scope: tuple[Variable, ...]
    values: Mapping[Key, Any]
    span: Span
    caption: str

    @property
    def is_event(self) -> bool:
        return isinstance(next(defined(self.values.values()), None), bool)

    @property
    def is_rational(self) -> bool:
        """Whether every value is a fraction, or a truth value."""
        return are_rational(self.values.values())


def defined(values: Iterable[Any]) -> Iterator[Any]:
    return (value for value in values if not isinstance(value, Undefined))


def union_of(operands: Sequence[Quantity]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(variable for operand in operands for variable in operand.scope))


def cases_of(operands: Sequence[Quantity], scope: Sequence[Variable]) -> Iterable[Sequence[Any]]:
    """The operands' values for each combination of the states in `scope`."""
    if sum(len(operand.scope) for operand in operands) == len(scope):
        return itertools.product(*(operand.values.values() for operand in operands))
    lookups = [
        (operand.values, [scope.index(variable) for variable in operand.scope])
        for operand in operands
    ]
    return (
        [values[tuple([key[i] for i in positions])] for values, positions in lookups]
        for key in keys(scope)
    )
