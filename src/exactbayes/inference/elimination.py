"""Variable elimination on dictionaries: the plain path.

It serves every kind of number, and keeps the steps that the working will show.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal, NamedTuple, TypeAlias

from exactbayes.inference.costs import Advance
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.kernel import UNIT, contract, marginal, restrict
from exactbayes.inference.plan import FactorShape, Plan, PlanStep
from exactbayes.model.network.conditionals import Conditional
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import Fold
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, product

# A factor and the table that it came from, or None for the evidence's own.
SourcedFactor: TypeAlias = tuple[Conditional | None, Factor]

# A way of lowering that a reader of the working could not guess.
Shortcut: TypeAlias = Literal["skipped_draws", "tallied_values", "counted_matches"]

_KEPT_STEPS = 60
_KEPT_PRODUCTS = 300_000


class LoweringMethod(NamedTuple):
    """A record of how draws and `folds` became factors. If it `is_whole`, every table is kept."""

    is_whole: bool = True
    has_helpers: bool = False
    folds: Sequence[Fold] = ()
    shortcuts: Sequence[Shortcut] = ()


class Elimination:
    """The product of some factors under some evidence, summed down to `keep`.

    If it `is_relative`, any positive multiple of that will do.
    """

    is_relative = False
    # Whether some of its weights vary with real variables or endless counts.
    integrates = False
    # The symbols of those that its result is still a function of.
    kept_symbols: Collection[Any] = ()
    # The size of the decision diagram that gave its result, if one did.
    diagram_nodes: int | None = None

    def __init__(
        self,
        sourced_factors: Sequence[SourcedFactor],
        evidence: Evidence,
        keep: Sequence[Variable],
        method: LoweringMethod = LoweringMethod(),  # noqa: B008
    ) -> None:
        self.method = method
        self.sourced_factors = sourced_factors
        self.evidence = evidence
        self.keep = tuple(keep)

    @cached_property
    def factors(self) -> list[Factor]:
        """The given factors, restricted to the evidence, and then the result of each step taken."""
        kept = set(self.keep)
        return [restrict(factor, self.evidence.allowed, kept) for _, factor in self.sourced_factors]

    def begin_plan(self) -> Plan:
        """A plan for these factors, with no steps yet."""
        allowed, factors = self.evidence.allowed, self.factors[: len(self.sourced_factors)]
        sizes = {v: len(allowed[v]) if v in allowed else v.size for f in factors for v in f.scope}
        return Plan([FactorShape(factor.scope, len(factor.weights)) for factor in factors], sizes)

    @cached_property
    def plan(self) -> Plan:
        return self.begin_plan().finish(set(self.keep))

    @cached_property
    def work(self) -> int:
        return self.plan.work

    @property
    def scale(self) -> Number:
        return product(factor.scale for _, factor in self.sourced_factors)

    def opening(self) -> Iterator[tuple[PlanStep, Factor]]:
        """The first steps with their results, which are kept."""
        steps = self.plan.steps[:_KEPT_STEPS]
        for index, products in enumerate(accumulate(step.products for step in steps)):
            if products > _KEPT_PRODUCTS:
                return
            if len(self.factors) == len(self.sourced_factors) + index:
                self.factors.append(take_step(steps[index], self.factors))
            yield steps[index], self.factors[len(self.sourced_factors) + index]

    def run(self, advance: Advance = lambda share: None) -> Factor:
        done, work = len(list(self.opening())), self.work
        factors = list(self.factors)
        for step in self.plan.steps[done:]:
            factors.append(take_step(step, factors))
            for index in step.inputs:
                factors[index] = UNIT  # A long chain would otherwise fill the memory.
            advance(step.work / (work or 1))
        return marginal(factors[-1] if factors else UNIT, self.keep)._replace(scale=self.scale)


def take_step(step: PlanStep, factors: Sequence[Factor]) -> Factor:
    right = factors[step.inputs[1]] if len(step.inputs) > 1 else UNIT
    return contract(factors[step.inputs[0]], right, step.result.scope)
