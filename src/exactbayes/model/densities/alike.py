"""Groups the states of a finite parent that give a distribution the same arguments.

In poisson(if(t <= Switch, A, B)) there are two groups, however many states Switch has.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain

from exactbayes.base.errors import Error
from exactbayes.model.core.expressions import (
    Expression,
    FlatOperation,
    number,
    parameters_in,
    variables_in,
)
from exactbayes.model.network.variable import Variable


def alike_states(
    arguments: Sequence[Expression], parent: Variable, states: Iterable[int]
) -> list[list[int]]:
    """The states in groups, within which the arguments are the same function of all else."""
    parts = [part for argument in arguments for part in _parts_in(argument, parent)]
    groups: dict[Hashable, list[int]] = {}
    for state in states:
        groups.setdefault(tuple(_value(p, parent, state) for p in parts), []).append(state)
    return list(groups.values())


def _parts_in(expression: Expression, parent: Variable) -> Iterator[Expression]:
    """Parts that hold every use of the parent, each with nothing else unknown if that can be."""
    if parent not in variables_in([expression]):
        return
    if _is_of_parent(expression, parent) or not isinstance(expression, FlatOperation):
        yield expression
        return
    operands = [operation.operands for operation in expression.operations]
    is_known = [all(_is_of_parent(operand, parent) for operand in each) for each in operands]
    known = is_known.index(False) if _is_of_parent(expression.first, parent) else 0
    head = expression._replace(operations=expression.operations[:known])
    for part in (head if known else expression.first, *chain(*operands[known:])):
        yield from _parts_in(part, parent)


def _is_of_parent(expression: Expression, parent: Variable) -> bool:
    return {*variables_in([expression])} <= {parent} and not parameters_in(expression)


def _value(part: Expression, parent: Variable, state: int) -> Hashable:
    """A part's value at a state. If it has none, this equals that at no other state."""
    try:
        return number(part, {}, {parent: state}) if _is_of_parent(part, parent) else object()
    except Error:
        return object()
