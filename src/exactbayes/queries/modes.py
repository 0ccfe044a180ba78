"""mode."""

from exactbayes.inference.integration.modes import modes
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.variable import Key
from exactbayes.numbers.terms import Interval, Solution
from exactbayes.queries.context import Context
from exactbayes.queries.distributions import DistributionQuestion


class Mode(DistributionQuestion):
    """`mode`: the set of the likeliest values, or if none has a mass, of the greatest density."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.table = self.tabulate(self._modes)

    def _modes(self, row: Key) -> Solution:
        ranges = modes(self.distributions.weighted(row) or self.distributions.given(row))
        return Solution(self.name, tuple(Interval(low, high, True, True) for low, high in ranges))
