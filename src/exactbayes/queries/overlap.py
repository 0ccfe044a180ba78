"""The Bayes error along a normal feature: an integral over each decision region."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from exactbayes.network.families import Normal
from exactbayes.network.variable import Key
from exactbayes.numbers import Number, compare, least, total
from exactbayes.queries.answers import Interval
from exactbayes.queries.observations import densities, rational_rows
from exactbayes.symbolic.boundaries import curve_pieces, normal_mass
from exactbayes.symbolic.closed import Unknown


class Stretch(NamedTuple):
    """A range in which one action is best, by its position, and what it loses there."""

    interval: Interval
    action: int
    lost: Number


def stretches(
    table: Normal,
    weights: Mapping[Key, Sequence[Number]],
    risks: Callable[[Sequence[Number]], Sequence[Number]],
) -> list[Stretch]:
    """`weights` holds, for each row of the feature's table, the weight of each true state."""
    costs = {key: risks(own) for key, own in weights.items()}
    actions = range(len(next(iter(costs.values()))))
    rows = rational_rows(table)

    def best(unknown: Unknown) -> int:
        density = densities(table, unknown)
        scores = [total(own[a] * density[key] for key, own in costs.items()) for a in actions]
        lowest = least(scores)
        return next(action for action in actions if not compare(scores[action], lowest))

    ranges = (
        p for p in curve_pieces(table.variable.name, best) if p.low is None or p.low is not p.high
    )
    found = []
    for action, group in groupby(ranges, lambda piece: piece.outcome):
        run = list(group)
        low, high = (cut.number if cut else None for cut in (run[0].low, run[-1].high))
        lost = total(own[action] * normal_mass(*rows[key], low, high) for key, own in costs.items())
        found.append(Stretch(Interval(low, high, False, False), action, lost))
    return found
