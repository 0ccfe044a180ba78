"""Sums, extremes and comparisons that have too many cases for a table, and so become folds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from exactbayes.model.core.expressions import (
    Expression,
    FlatOperation,
    InnerQuery,
    Operation,
    VariableValue,
)
from exactbayes.model.core.operators import COMPARISONS, LOGIC
from exactbayes.model.core.tabulated import Quantity, cases_of, union_of
from exactbayes.model.network.folds import MONOIDS, SUM, Fold, Monoid
from exactbayes.model.network.variable import Variable, keys

MONOID_OF = {"+": SUM, "-": SUM, "max": MONOIDS["max"], "min": MONOIDS["min"]}


class OpenFold(NamedTuple):
    """The `parts` of a fold so far, to which the next operation may add one.

    Each is rational, and a function of one variable at most. `last` is the latest operation.
    """

    monoid: Monoid
    parts: list[Quantity]
    last: Operation


Operand: TypeAlias = Quantity | OpenFold


def joined(operation: Operation, left: Operand, right: Operand) -> OpenFold:
    """The result of an operation in `MONOID_OF`. It takes over the parts of an open `left`."""
    parts = _parts(left)
    parts += map(_negated, _parts(right)) if operation.operator == "-" else _parts(right)
    return OpenFold(MONOID_OF[operation.operator], parts, operation)


def one_on_each_side(left: Operand, right: Operand) -> tuple[Quantity, Quantity] | None:
    """The sides of a comparison of sums, with terms moved so that each side has one variable.

    None unless they are rational, and there are just two variables. So `X - Y > 9` is `X > Y + 9`.
    """
    folds = [side for side in (left, right) if isinstance(side, OpenFold)]
    if not folds or any(fold.monoid != SUM for fold in folds):
        return None
    if not all(part.is_rational for part in (*_parts(left), *_parts(right))):
        return None
    parts = [*_parts(left), *map(_negated, _parts(right))]
    if len(variables := union_of(parts)) != 2 or any(len(part.scope) > 1 for part in parts):
        return None
    staying = [part for part in parts if variables[0] in part.scope]
    moving = [part for part in parts if variables[0] not in part.scope]
    return _total(staying), _negated(_total(moving))


def comparison_fold(operation: Operation, sides: Sequence[Quantity], link: Variable) -> Fold:
    """A comparison of two variables' values, as a fold of the difference of their ranks.

    The states of `link` are true and false, in that order.
    """
    values = sorted({value for side in sides for value in side.values.values()})
    ranks = {value: rank for rank, value in enumerate(values)}
    terms = {
        side.scope[0]: tuple(sign * ranks[value] for value in side.values.values())
        for side, sign in zip(sides, (1, -1))
    }
    holds = COMPARISONS[operation.operator]
    results = {gap: 0 if holds(gap, 0) else 1 for gap in range(1 - len(values), len(values))}
    return Fold(link, results, SUM, 0, terms)


def possible_truths(operation: Operation, sides: Sequence[Quantity]) -> set[bool]:
    """Whether a comparison of two variables' values can be true, and whether it can be false."""
    left, right = (set(side.values.values()) for side in sides)
    pairs = [(min(left), max(right)), (max(left), min(right)), *((x, x) for x in left & right)]
    return {COMPARISONS[operation.operator](*pair) for pair in pairs}


def joined_events(expression: Expression) -> Iterator[Expression]:
    """The events that `and`, `or` and `not` join in an expression, or else the expression."""
    match expression:
        case FlatOperation(first, steps) if all(step.operator in LOGIC for step in steps):
            for part in (first, *(operand for step in steps for operand in step.operands)):
                yield from joined_events(part)
        case _:
            yield expression


def repeats_a_variable(expression: Expression) -> bool:
    """Whether a variable comes twice. The items of an aggregate do not count: it is a link."""
    variables, pending = [], [expression]
    while pending:
        match pending.pop():
            case FlatOperation(first, steps):
                pending += [first, *(operand for step in steps for operand in step.operands)]
            case InnerQuery(arguments=arguments):
                pending += arguments
            case VariableValue(variable):
                variables.append(variable)
    return len(set(variables)) < len(variables)


def _parts(operand: Operand) -> list[Quantity]:
    return operand.parts if isinstance(operand, OpenFold) else [operand]


def _negated(part: Quantity) -> Quantity:
    return part._replace(values={key: 0 - value for key, value in part.values.items()})


def _total(parts: Sequence[Quantity]) -> Quantity:
    scope = union_of(parts)
    values = dict(zip(keys(scope), map(sum, cases_of(parts, scope))))
    return parts[0]._replace(scope=scope, values=values)
