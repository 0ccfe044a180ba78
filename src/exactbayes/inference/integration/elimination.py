"""Variable elimination whose weights are functions of real variables and of endless counts.

The planner sees each such variable in the scope of the factors whose weights hold it. When a step
removes one, that step's weights are integrated or summed over it.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from exactbayes.inference.costs import Advance
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.integration.conditions import settings
from exactbayes.inference.integration.strategy import fully_integrated, integrated
from exactbayes.inference.integration.windows import windows_in
from exactbayes.inference.kernel import UNIT, contract, marginal
from exactbayes.inference.plan import FactorShape, Plan, PlanStep
from exactbayes.model.network.factor import Factor, symbols_in
from exactbayes.numbers.arithmetic import INFINITY, Number, symbols_of
from exactbayes.numbers.piecewise.piecewise import Piecewise, parts_in
from exactbayes.numbers.symbolic.monomials import VariableSymbol

# How many states a symbol counts as, when orders are compared.
_NOMINAL_STATES = 3


class Integration(Elimination):
    """An elimination that also integrates. Its result is still a function of `kept_symbols`."""

    integrates = True

    @cached_property
    def factors(self) -> list[Factor]:
        """The given factors, and one for each variable whose value is known and is used."""
        used = frozenset().union(*(symbols_in(factor) for _, factor in self.sourced_factors))
        known = {v: value for v, value in self.evidence.known.items() if v.symbol in used}
        self.sourced_factors = [*self.sourced_factors, *((None, f) for f in settings(known))]
        return super().factors

    def begin_plan(self) -> Plan:
        factors = self.factors
        finite = super().begin_plan()
        sizes: dict[Any, int] = dict(finite.sizes)
        shapes = []
        for shape, factor in zip(finite.shapes, factors):
            held = symbols_in(factor)
            symbols = sorted(held - windows_in(held), key=lambda symbol: symbol.serial)
            sizes |= dict.fromkeys(symbols, _NOMINAL_STATES)
            shapes.append(FactorShape((*shape.scope, *symbols), shape.cells))
        return Plan(shapes, sizes)

    @cached_property
    def plan(self) -> Plan:
        """A variable whose value is known goes first, since that value makes the others plainer."""
        plan = self.begin_plan()
        keep: set[Any] = {*self.keep, *self.kept_symbols}
        known = (symbol for factor in self.factors for symbol in _fixed_by(factor))
        plan.remove_first([symbol for symbol in known if symbol not in keep], keep)
        return plan.finish(keep)

    def opening(self) -> Iterator[tuple[PlanStep, Factor]]:
        return iter(())

    def run(self, advance: Advance = lambda share: None) -> Factor:
        factors = list(self.factors)
        waiting: set[Any] = set()
        for step in self.plan.steps:
            left, right, *_ = *(factors[index] for index in step.inputs), UNIT
            scope = tuple(v for v in step.result.scope if not isinstance(v, VariableSymbol))
            weights = contract(left, right, scope).weights
            if removed := [v for v in step.removed if isinstance(v, VariableSymbol)]:
                waiting.update(removed)
                weights = {key: integrated(weight, waiting) for key, weight in weights.items()}
            factors.append(Factor(scope, {key: w for key, w in weights.items() if w != 0}))
            advance(step.work / (self.work or 1))
        last = marginal(factors[-1] if factors else UNIT, self.keep).weights
        results = {key: self._finished(weight) for key, weight in last.items()}
        return Factor(self.keep, {key: w for key, w in results.items() if w != 0}, self.scale)

    def _finished(self, weight: Number) -> Number:
        result = fully_integrated(weight, self.kept_symbols)
        diverges = isinstance(result, Piecewise) and any(r.is_infinite for r in result.parts)
        return INFINITY if diverges and not self.kept_symbols else result


def _fixed_by(factor: Factor) -> Sequence[VariableSymbol]:
    """The variables that a factor holds to one value in each of its cases."""
    fixed: list[set[VariableSymbol]] = []
    for weight in factor.weights.values():
        for region, _ in parts_in(weight):
            points = (slab.direction for slab in region.slabs if slab.is_point)
            functions = [*points, *(tie.function for tie in region.ties)]
            fixed.append({s for f in functions if len(symbols_of(f)) == 1 for s in symbols_of(f)})
    return sorted(set.intersection(*fixed), key=lambda symbol: symbol.serial) if fixed else []
