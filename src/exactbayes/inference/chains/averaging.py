"""The last stage of an elimination whose weights hold a chain's waits, counts or totals.

Those stay as symbols to the end, and the chain's fate is kept. Each weight is then a polynomial on
some regions, and is replaced by its mean given that fate.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from exactbayes.inference.chains.chains import ChainFactors
from exactbayes.inference.chains.futures import Tally
from exactbayes.inference.costs import Advance
from exactbayes.inference.elimination import LoweringMethod, SourcedFactor
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.elimination import Integration
from exactbayes.model.chains.outputs import Summary
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    UndefinedError,
    divide,
    floor_of,
    symbols_of,
    total,
)
from exactbayes.numbers.piecewise.piecewise import parts_in, piecewise
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.piecewise.slabs import Slab, is_whole, linear_part
from exactbayes.numbers.symbolic.closed import quotient, terms_of
from exactbayes.numbers.symbolic.monomials import Monomial, NoClosedFormError


class ChainIntegration(Integration):
    """An integration that also takes the mean over what a chain adds up."""

    def __init__(
        self,
        sourced_factors: Sequence[SourcedFactor],
        evidence: Evidence,
        keep: Sequence[Variable],
        method: LoweringMethod,
        chain: ChainFactors,
    ) -> None:
        super().__init__(sourced_factors, evidence, (*keep, chain.fate), method)
        self._chain = chain
        summaries = chain.chain.summaries.items()
        self._summaries: Mapping[Any, Summary] = {v.symbol: s for v, s in summaries if v.symbol}

    def run(self, advance: Advance = lambda share: None) -> Factor:
        _, weights, scale = super().run(advance)
        means: dict[Key, list[Number]] = {}
        for (*key, fate), weight in weights.items():
            parts = [(None, weight)] if isinstance(weight, Infinity) else parts_in(weight)
            means.setdefault(tuple(key), []).extend(
                value if region is None else self._mean(fate, region, value)
                for region, value in parts
            )
        sums = {key: _total_of_means(parts) for key, parts in means.items()}
        return Factor(self.keep[:-1], {key: w for key, w in sums.items() if w != 0}, scale)

    def _mean(self, fate: int, region: Region, value: Number) -> Number:
        """The mean of a value on a region, given one fate."""
        if self._summaries.keys().isdisjoint(region.symbols | symbols_of(value)):
            return piecewise([(region, value)])
        if region.ties or region.variables:
            raise _unsupported()
        start, ending, chance = self._chain.fates[fate]
        chain = self._chain.chain
        tallies = sorted(map(self._tally, region.slabs), key=lambda tally: str(tally[1:]))
        future = chain.future(self._chain.starts, tuple(tallies))
        means: list[tuple[dict[Summary, int], Number]] = []
        for (exponent, powers), coefficient in terms_of(value).items():
            own_powers = {factor for factor in powers if factor[0] in self._summaries}
            rest = quotient({Monomial(exponent, powers - own_powers): coefficient})
            is_polynomial = all(n > 0 and n.denominator == 1 for _, n in own_powers)
            if not is_polynomial or not self._summaries.keys().isdisjoint(symbols_of(rest)):
                raise _unsupported()
            degrees = {self._summaries[symbol]: int(n) for symbol, n in own_powers}
            means.append((degrees, rest * future.moment(start, ending, degrees, chain.discounts)))
        if len({summary for degrees, _ in means for summary in degrees}) == 1:
            # In a polynomial of one sum, an infinite highest power outweighs the others.
            highest = max(sum(degrees.values()) for degrees, _ in means)
            leading = [mean for degrees, mean in means if sum(degrees.values()) == highest]
            if len(leading) == 1 and isinstance(leading[0], Infinity):
                return leading[0]
        return divide(_total_of_means([mean for _, mean in means]), chance)

    def _tally(self, slab: Slab) -> Tally:
        """A comparison as a counter, which must move just one way once it has moved."""
        slopes: Mapping[Any, Any] = linear_part(slab.direction) or {}
        if not (slopes and is_whole(slab.direction) and slopes.keys() <= self._summaries.keys()):
            raise _unsupported()
        symbols = sorted(slopes, key=lambda symbol: symbol.serial)
        multiples = tuple((self._summaries[symbol], int(slopes[symbol])) for symbol in symbols)
        is_race = [(s.kind, abs(n)) for s, n in multiples] == [("wait", 1)] * 2
        if len({times > 0 for _, times in multiples}) > 1 and not is_race:
            raise _unsupported()
        low, high = (bound and floor_of(bound.value) for bound in (slab.low, slab.high))
        assert isinstance(low, int | None) and isinstance(high, int | None)
        return Tally(multiples, low, high)


def _total_of_means(means: Sequence[Number]) -> Number:
    if len({mean.direction for mean in means if isinstance(mean, Infinity)}) > 1:
        raise UndefinedError(
            "this has no mean: its positive and its negative part can both be infinite",
            help="discount it, as with 0.9^t, or ask for the `long_run` mean of one step",
        )
    return total(means)


def _unsupported() -> NoClosedFormError:
    return NoClosedFormError(
        "this is not known of a `first`, a `count` or a `sum` over an endless loop",
        "ask for the mean or the variance of sums and products of them, or compare a `first` or a "
        "`count` with a number, or one `first` with another",
    )
