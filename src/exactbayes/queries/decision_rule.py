"""The best decision rule on real variables and endless counts, and what it loses.

Each state's weight is kept as a density in what is observed. Where an action's risk under those
weights is the least, that risk is integrated.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cmp_to_key
from typing import NamedTuple

from exactbayes.inference.conditions import Conditions
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.bounding import ranges_of
from exactbayes.inference.integration.isolating import Limits
from exactbayes.inference.integration.lowest import in_proportion, lowest_regions
from exactbayes.inference.integration.overlay import OverlayCell, conditional_density, overlay
from exactbayes.inference.integration.strategy import fully_integrated
from exactbayes.inference.kernel import picker
from exactbayes.inference.posterior import Posterior
from exactbayes.model.densities.symbols import symbol_of
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import INFINITY, Infinity, Number, compare, total
from exactbayes.numbers.piecewise.piecewise import piecewise
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.piecewise.slabs import Bound, Edge, Slab
from exactbayes.numbers.symbolic.closed import number_of
from exactbayes.numbers.symbolic.monomials import VariableSymbol
from exactbayes.numbers.terms import Interval
from exactbayes.queries.context import Context
from exactbayes.queries.decisions import Policy
from exactbayes.queries.question import impossibility


class DecisionStretch(NamedTuple):
    """A part of what may be observed on which one action is best, and what that loses there.

    `states` are those of the finite variables that are observed. Of the others, some may be
    `determined`, as at a mass, and the `free` ones lie in the `region`. If just one is free, that
    is an `interval`. `densities` has each true state's weighted density, and `risk` the action's.
    """

    states: Key
    determined: Mapping[VariableSymbol, Number]
    free: Sequence[VariableSymbol]
    region: Region
    interval: Interval | None
    densities: Sequence[Number]
    action: int
    risk: Number
    lost: Number


class DecisionRule:
    """The best action about a variable, for each value of some `observed` ones.

    Those are `finite` or `numeric`. `priors` are the states' probabilities before any is seen, and
    `lost` is the rule's expected loss. The conditions have no bare variable.
    """

    def __init__(
        self,
        context: Context,
        given: Conditions,
        variable: Variable,
        policy: Policy,
        observed: Sequence[Variable],
    ) -> None:
        self.variable, self.policy = variable, policy
        self.finite = [v for v in observed if not v.is_numeric]
        self.numeric = [v for v in observed if v.is_numeric]
        engine, targets = context.engine, list(dict.fromkeys([*self.finite, variable]))
        self.inferred = Posterior(
            engine,
            targets,
            (),
            given.evidence,
            definitions=Evidence(dict.fromkeys(self.numeric, frozenset())),
            why_impossible=lambda _: impossibility(engine, given),
        )
        self.priors: list[Number] = [0] * variable.size
        for key in self.inferred.row(()):
            self.priors[key[targets.index(variable)]] += self.inferred.probability((), key)
        self.stretches = [
            stretch
            for states, cells in self._cells()
            for stretch in _in_order([s for cell in cells for s in self._stretches(states, cell)])
        ]
        self.lost = total(stretch.lost for stretch in self.stretches)

    def _cells(self) -> Iterator[tuple[Key, list[OverlayCell]]]:
        """For each state of the finite variables, the true states' weighted densities."""
        targets, symbols = self.inferred.targets, list(map(symbol_of, self.numeric))
        joint = conditional_density(self.inferred, targets, symbols)
        observed, place = picker(targets, self.finite), targets.index(self.variable)
        weights: dict[Key, list[Number]] = {}
        for key in sorted(joint):
            weights.setdefault(observed(key), [0] * self.variable.size)[key[place]] = joint[key]
        for states, densities in weights.items():
            yield states, overlay(densities, symbols)

    def _stretches(self, states: Key, cell: OverlayCell) -> Iterator[DecisionStretch]:
        determined, free, within, densities = cell
        risks = self.policy.risks(densities)
        for action, best in lowest_regions(self.policy.risks(in_proportion(densities)), within):
            for region, interval in _intervals(best, free):
                lost = fully_integrated(piecewise([(region.over(*free), risks[action])]), ())
                yield DecisionStretch(
                    states,
                    determined,
                    free,
                    region,
                    interval,
                    densities,
                    action,
                    risks[action],
                    lost,
                )


def _intervals(
    region: Region, free: Sequence[VariableSymbol]
) -> Iterator[tuple[Region, Interval | None]]:
    """A region of one variable as intervals, and any other as it is."""
    if len(free) != 1:
        yield region, None
        return
    [symbol] = free
    for _, limits in ranges_of(region, symbol):
        edge = Edge.CLOSED if symbol.is_whole else Edge.SOFT
        bounds = [None if isinstance(end, Infinity) else Bound(end, edge) for end in limits]
        slabs = [Slab(number_of(symbol), *bounds)] if any(bounds) else []
        yield Region(frozenset(slabs)), _interval(limits, symbol.is_whole)


def _interval(limits: Limits, is_closed: bool) -> Interval:
    low, high = (None if isinstance(end, Infinity) else end for end in limits)
    has_low, has_high = (is_closed and end is not None for end in (low, high))
    return Interval(low, low if low == high else high, has_low, has_high)


def _in_order(stretches: Sequence[DecisionStretch]) -> list[DecisionStretch]:
    """Intervals from left to right, and then the stretches that are not intervals."""

    def start(stretch: DecisionStretch) -> Number:
        if stretch.interval is None:
            return INFINITY
        return 0 - INFINITY if stretch.interval.low is None else stretch.interval.low

    rank = cmp_to_key(compare)
    return sorted(stretches, key=lambda stretch: rank(start(stretch)))
