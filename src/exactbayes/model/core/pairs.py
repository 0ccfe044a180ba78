"""Comparisons of every pair of some variables, as questions about how their values repeat.

The birthday problem has 253 pairs, each of which would tie two variables together. A fold over the
23 values has no such ties.
"""

from collections.abc import Sequence
from math import comb

from exactbayes.model.core.expressions import (
    Aggregate,
    Constant,
    Expression,
    FlatOperation,
    Operation,
    VariableValue,
)
from exactbayes.model.network.folds import DISTINCT, MONOIDS, PAIRS, SUM
from exactbayes.model.network.variable import Variable


def count_equal_pairs(aggregate: Aggregate) -> Expression | None:
    """`count(A = B, ...)` becomes a fold that counts the equal pairs among the values.

    Condition: the items equate each pair of three or more variables once, reading each one way.
    """
    if aggregate.monoid == SUM and (readings := _compared_in_pairs(aggregate.items)):
        return aggregate._replace(monoid=PAIRS, items=readings)
    return None


def any_pair_equal(aggregate: Aggregate) -> Expression | None:
    """`any(A = B, ...)` becomes "there are fewer distinct values than variables".

    Condition: the items equate each pair of three or more variables once, reading each one way.
    """
    if aggregate.monoid == MONOIDS["any"] and (readings := _compared_in_pairs(aggregate.items)):
        return _distinct_values_test(aggregate, "<", readings)
    return None


def all_pairs_differ(aggregate: Aggregate) -> Expression | None:
    """`all(A != B, ...)` becomes "there are as many distinct values as variables".

    Condition: the items' negations equate each pair of three or more variables once, reading each
    one way.
    """
    if aggregate.monoid != MONOIDS["all"]:
        return None
    readings = _compared_in_pairs(list(map(_negated, aggregate.items)))
    return _distinct_values_test(aggregate, "=", readings) if readings else None


def _distinct_values_test(
    aggregate: Aggregate, sign: str, readings: tuple[VariableValue, ...]
) -> Expression:
    """A comparison of the number of distinct values with the number of readings."""
    span = aggregate.span
    values = Aggregate(DISTINCT, readings, False, span, "the distinct values")
    comparison = Operation(sign, (Constant(len(readings), span),), span, aggregate.caption)
    return FlatOperation(values, (comparison,), span)


def _negated(event: Expression) -> Expression | None:
    """What an event negates, if it is a `not`."""
    match event:
        case FlatOperation(inner, [Operation("not")]):
            return inner
    return None


def _compared_in_pairs(events: Sequence[Expression | None]) -> tuple[VariableValue, ...]:
    """The value compared of each variable, if the events equate each pair of 3 or more once.

    A variable must be read the same way in all its pairs: `A=1` in one and `A=0` in another differ.
    """
    readings: dict[Variable, VariableValue] = {}
    pairs = set()
    for event in events:
        match event:
            case FlatOperation(
                VariableValue() as left, [Operation("=", [VariableValue() as right])]
            ):
                for side in (left, right):
                    if readings.setdefault(side.variable, side).values != side.values:
                        return ()
                if left.variable is right.variable:
                    return ()
                pairs.add(frozenset([left.variable, right.variable]))
            case _:
                return ()
    is_every_pair = len(readings) >= 3 and len(events) == len(pairs) == comb(len(readings), 2)
    return tuple(readings.values()) if is_every_pair else ()
