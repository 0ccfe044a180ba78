"""Variable elimination whose weights are functions of real variables and of endless counts.

The planner sees each such variable in the scope of the factors whose weights hold it. When a step
removes one, that step's weights are integrated or summed over it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

from exactbayes.base.errors import LimitError
from exactbayes.inference.costs import Advance
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.integration.conditions import settings
from exactbayes.inference.integration.edges import integrated_to_edges, measured_at_edges
from exactbayes.inference.integration.factoring import without_impossible_states
from exactbayes.inference.integration.strategy import (
    fully_integrated,
    integrated,
    require_few_pieces,
    variables_in,
)
from exactbayes.inference.integration.windows import windows_in
from exactbayes.inference.kernel import UNIT, contract, marginal
from exactbayes.inference.plan import FactorShape, Plan, PlanStep
from exactbayes.model.network.factor import Factor, symbols_in
from exactbayes.numbers.arithmetic import INFINITY, Number, symbols_of
from exactbayes.numbers.piecewise.piecewise import parts_in
from exactbayes.numbers.symbolic.closed import terms_of
from exactbayes.numbers.symbolic.monomials import CONSTANT, VariableSymbol

# How many states a symbol counts as, when orders are compared.
_NOMINAL_STATES = 3
# A count goes early only if that joins no more variables than this.
_MOST_NEIGHBOURS = 2
# The opposite order is given up past these.
_MOST_EXTRA_WORK, _MOST_TRIED_PIECES = 10, 100


class _StepTaken(NamedTuple):
    """One step's result, with the `pieces` so far. If it `is_stuck`, a variable had to wait."""

    result: Factor
    work: int
    pieces: int
    is_stuck: bool


class Integration(Elimination):
    """An elimination that also integrates. Its result is still a function of `kept_symbols`."""

    integrates = True
    # The place of each of the model's variables, in an order that has parents first.
    places: Mapping[object, int] = MappingProxyType({})

    @cached_property
    def factors(self) -> list[Factor]:
        """The given factors, and one for each variable whose value is known and is used."""
        used = frozenset().union(*(symbols_in(factor) for _, factor in self.sourced_factors))
        known = {v: value for v, value in self.evidence.known.items() if v.symbol in used}
        self.sourced_factors = [*self.sourced_factors, *((None, f) for f in settings(known))]
        return without_impossible_states(super().factors)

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
        """Counts go parents first, since a thinned count keeps its form in that direction."""
        plan = self._plan_of_known()
        counts = {s for s in _symbols_of(plan.sizes) if s.is_whole and s not in self._kept}
        last = len(self.places)
        in_order: list[Any] = sorted(
            counts, key=lambda s: (self.places.get(s.owner, last), s.serial)
        )
        plan.remove_first(in_order, self._kept, _MOST_NEIGHBOURS)
        return plan.finish(self._kept)

    @cached_property
    def _kept(self) -> set[Any]:
        return {*self.keep, *self.kept_symbols, *self._at_edges}

    @cached_property
    def _at_edges(self) -> frozenset[VariableSymbol]:
        return measured_at_edges(self.sourced_factors)

    def _plan_of_known(self) -> Plan:
        """A variable whose value is known goes first, since that value makes the others plainer."""
        plan = self.begin_plan()
        known: Iterator[Any] = (symbol for factor in self.factors for symbol in _fixed_by(factor))
        plan.remove_first([symbol for symbol in known if symbol not in self._kept], self._kept)
        return plan

    def opening(self) -> Iterator[tuple[PlanStep, Factor]]:
        return iter(())

    def run(self, advance: Advance = lambda share: None) -> Factor:
        result, has_tried_reverse = UNIT, False
        for step in self._steps(self.plan):
            result = step.result
            require_few_pieces(step.pieces)
            if step.is_stuck and not has_tried_reverse:
                has_tried_reverse = True
                if reverse := self._in_reverse():
                    result = reverse
                    break
            advance(step.work / (self.work or 1))
        last = marginal(result, self.keep).weights
        results = {key: self._finished(weight) for key, weight in last.items()}
        return Factor(self.keep, {key: w for key, w in results.items() if w != 0}, self.scale)

    def _in_reverse(self) -> Factor | None:
        """The result of removing the variables in the opposite order, if that goes smoothly.

        An integral that has no closed form one way round often has one the other way.
        """
        plan = self._plan_of_known()
        order = [variable for step in self.plan.steps for variable in step.removed]
        plan.remove_first(reversed(order), self._kept)
        if plan.finish(self._kept).work > _MOST_EXTRA_WORK * self.work:
            return None
        with suppress(LimitError):
            for step in self._steps(plan):
                if step.is_stuck or step.pieces > _MOST_TRIED_PIECES:
                    return None
            return step.result
        return None

    def _steps(self, plan: Plan) -> Iterator[_StepTaken]:
        factors = list(self.factors)
        waiting: set[VariableSymbol] = set()
        pieces = 0
        if factors:
            yield _StepTaken(factors[-1], 0, 0, False)
        for step in plan.steps:
            left, right, *_ = *(factors[index] for index in step.inputs), UNIT
            scope = tuple(v for v in step.result.scope if not isinstance(v, VariableSymbol))
            weights = contract(left, right, scope).weights
            is_stuck = False
            if removed := _symbols_of(step.removed):
                waiting.update(removed)
                pieces += sum(len(parts_in(weight)[1:]) for weight in weights.values())
                weights = {key: integrated(weight, waiting) for key, weight in weights.items()}
                is_stuck = any(variables_in(w).intersection(removed) for w in weights.values())
            factors.append(Factor(scope, {key: w for key, w in weights.items() if w != 0}))
            yield _StepTaken(factors[-1], step.work, pieces, is_stuck)

    def _finished(self, weight: Number) -> Number:
        """A weight without its variables. If it has windows, `narrowed` tells if it is infinite."""
        if self._at_edges:
            result = integrated_to_edges(weight, self._at_edges, self.kept_symbols)
        else:
            result = fully_integrated(weight, self.kept_symbols)
        diverges = any(r.is_infinite and CONSTANT in terms_of(v) for r, v in parts_in(result))
        return INFINITY if diverges and not self.kept_symbols else result


def _symbols_of(variables: Iterable[Any]) -> list[VariableSymbol]:
    return [variable for variable in variables if isinstance(variable, VariableSymbol)]


def _fixed_by(factor: Factor) -> Sequence[VariableSymbol]:
    """The variables that a factor holds to one value in each of its cases."""
    fixed: list[set[VariableSymbol]] = []
    for weight in factor.weights.values():
        for region, _ in parts_in(weight):
            points = (slab.direction for slab in region.slabs if slab.is_point)
            functions = [*points, *(tie.function for tie in region.ties)]
            fixed.append({s for f in functions if len(symbols_of(f)) == 1 for s in symbols_of(f)})
    return sorted(set.intersection(*fixed), key=lambda symbol: symbol.serial) if fixed else []
