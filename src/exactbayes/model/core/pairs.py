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


def by_repeats(aggregate: Aggregate) -> Expression | None:
    """An aggregate over all pairs of some variables, rewritten as one over their values.

    It takes `count(A = B, ...)`, `any(A = B, ...)` and `all(A != B, ...)`, and gives None for
    anything else.
    """
    monoid, items, _, span, caption = aggregate
    if monoid == MONOIDS["all"]:
        readings, sign = _compared_in_pairs(list(map(_negated, items))), "="
    elif monoid in (SUM, MONOIDS["any"]):
        readings, sign = _compared_in_pairs(items), "<"
    else:
        return None
    if not readings:
        return None
    if monoid == SUM:
        return aggregate._replace(monoid=PAIRS, items=readings)
    values = Aggregate(DISTINCT, readings, False, span, "the distinct values")
    return FlatOperation(
        values, (Operation(sign, (Constant(len(readings), span),), span, caption),), span
    )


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
