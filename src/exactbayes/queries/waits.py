"""The distribution of a quantity that holds a `first` or a `count` over an endless loop.

It has no formula, but the probability that it is at most any one number can be found.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from math import ceil

from exactbayes.base import limits
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.cumulative import least_whole, require_values
from exactbayes.inference.integration.distribution import Distribution, Distributions, Mass
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import INFINITY, Infinity, Number, Symbolic, Values, compare
from exactbayes.numbers.piecewise.piecewise import Piecewise, parts_in
from exactbayes.numbers.piecewise.slabs import is_whole
from exactbayes.numbers.symbolic.closed import terms_of
from exactbayes.numbers.symbolic.monomials import NoClosedFormError

_LEAST = -1 * INFINITY


class UnlistableWaitError(NoClosedFormError):
    """A wait or a count has too many values to list."""


class WaitDistributions(Distributions):
    """The distributions of a `quantity` whose values are whole numbers, or are infinite."""

    def __init__(
        self,
        quantity: QuotedExpression,
        values: Values,
        posterior: Callable[[Sequence[Variable], Evidence | None, Evidence | None], Posterior],
    ) -> None:
        super().__init__(quantity.expression, values, posterior)
        self._name = quantity.term
        self._finite = [value for value in self._values if not isinstance(value, Infinity)]

    def given(self, row: Key) -> Distribution:
        """The distribution in one row, if it has few enough values to list."""
        self._require_whole()
        at_most, most = cache(partial(self.at_most, row)), limits.LISTED_WAITS
        lowest, finite = at_most(_LEAST), self.at_most(row, INFINITY, "<")
        if at_most(most) != finite or at_most(-most) != lowest:
            name = self._name
            raise UnlistableWaitError(
                f"{name} has values beyond {most}, too many to list, and it has no formula",
                f"ask for P({name} = k) for k in 0..10, P({name} <= 10), E({name}) or "
                f"median({name})",
            )
        low = least_whole(lambda n: n >= most or at_most(n) != lowest)
        high = least_whole(lambda n: n >= low and at_most(n) == finite)
        masses = [Mass(n, at_most(n) - at_most(n - 1)) for n in range(low, high + 1)]
        return Distribution([Mass(_LEAST, lowest), *masses, Mass(INFINITY, 1 - finite)])

    def quantile(self, row: Key, level: Number) -> Number:
        """The least x with P(quantity <= x) >= `level`. It is infinite if no number will do."""
        self._require_whole()
        finite = self.at_most(row, INFINITY, "<")
        require_values(level, finite)
        farthest = self._farthest() if not compare(finite, level) else None

        @cache
        def reaches(value: Number) -> bool:
            chance = self.at_most(row, value)
            require_values(chance)
            return compare(chance, level) >= 0

        if reaches(_LEAST):
            return _LEAST
        if compare(finite, level) < 0:
            return INFINITY
        found = least_whole(lambda n: (farthest is not None and n > farthest) or reaches(n))
        return INFINITY if farthest is not None and found > farthest else found

    def _farthest(self) -> int:
        """A number that the greatest finite value does not pass, if there is a greatest.

        A run that gives that value can do so without coming back to any state, of the chain
        together with the counters that the conditions need.
        """
        steps = max(
            (chain.most_states for chain in self.inferred.engine.chains.values()), default=0
        )
        sizes = []
        for value in self._finite:
            numbers = [] if isinstance(value, Piecewise) else list(terms_of(value).values())
            plain = [number for number in numbers if not isinstance(number, Symbolic | Infinity)]
            if isinstance(value, Piecewise) or len(plain) < len(numbers):
                raise NoClosedFormError(
                    f"it is not known whether {self._name} has a greatest finite value",
                    f"ask for a lower level, or for P({self._name} <= 10)",
                )
            sizes.append(ceil(sum(max(number, -number) for number in plain)))
        return max(sizes, default=0) * (steps + 1)

    def _require_whole(self) -> None:
        if not all(is_whole(part) for value in self._finite for _, part in parts_in(value)):
            raise NoClosedFormError(
                f"no formula is known for the distribution of {self._name}",
                "ask for its mean or its variance, or about a `first` or a `count` alone",
            )
