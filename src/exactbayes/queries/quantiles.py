"""quantile and median."""

from fractions import Fraction

from exactbayes.inference.integration.cumulative import (
    least_whole,
    quantile,
    require_values,
    weighted_quantile,
)
from exactbayes.model.core.expressions import number
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import Number, UndefinedError, compare, short_text, sign
from exactbayes.numbers.symbolic.monomials import NoClosedFormError
from exactbayes.queries.context import Context
from exactbayes.queries.distributions import DistributionQuestion


class Quantile(DistributionQuestion):
    """`quantile` and `median`: the least x with P(quantity <= x) >= `level`."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        self.level: Number = Fraction(1, 2)
        if len(call.subjects.expressions) > 1:
            written = call.subjects.expressions[1]
            self.level = number(written.expression, context.values)
            if compare(self.level, 0) <= 0 or compare(self.level, 1) > 0:
                raise UndefinedError(
                    f"a level is above 0 and at most 1, and this is {short_text(self.level)}",
                    written.span,
                    "write the 90th percentile as 0.9 or 90%",
                )
        super().__init__(context, call)
        self.table = self.tabulate(self._quantile)

    def _quantile(self, row: Key) -> Number:
        if self.waits:
            return self.waits.quantile(row, self.level)
        if isinstance(self.level, int | Fraction) and (
            weighted := self.distributions.weighted(row)
        ):
            return weighted_quantile(weighted.masses, self.level)
        try:
            return quantile(self.distributions.given(row), self.level)
        except NoClosedFormError:
            if not (self.distributions.is_whole and compare(self.level, 1)):
                raise

        def reaches(value: int) -> bool:
            gap = self.distributions.at_most(row, value) - self.level
            require_values(gap)
            return sign(gap) >= 0

        return least_whole(reaches)
