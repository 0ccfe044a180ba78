"""The tuned path to a joint: drop what can be, take the small steps, and plan the rest."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from exactbayes.inference.array_tables import (
    Array,
    ArrayFactor,
    Table,
    cut,
    cut_off,
    decoded,
    laid_out,
    possible_states,
)
from exactbayes.inference.arrays import ArrayPlanRun
from exactbayes.inference.costs import Advance
from exactbayes.inference.plan import FactorShape, Plan
from exactbayes.inference.plan_search import estimate, improved, pricing
from exactbayes.inference.small_steps import fewer
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number

# Among so few tables, it seldom pays to seek what is cut off.
_FEW_TABLES = 8
# Ruling states out takes these nanoseconds for each table. With so many cells it always pays.
_PRUNING_COST, _MANY_CELLS = 100_000, 50_000
# The small steps have left the answer, or the evidence is impossible.
_NO_PLAN = Plan((), {})


@lru_cache(64)
def _ones(*sizes: int) -> Array:
    return np.ones((1, *sizes), np.int64)


class ArrayElimination:
    """The product of some factors, summed down to `keep`.

    With `each`, it is instead summed down to each of those variables alone. That takes one pass up
    the plan and one back down, however many they are. `estimate` is its time by a first plan,
    which serves any of them, so `each` may be shortened until `work` or `weights` is asked for.

    With `outside_of`, the places of some factors, the same two passes give their `outsides`.
    """

    def __init__(
        self,
        factors: Sequence[ArrayFactor],
        allowed: Mapping[Variable, frozenset[int]],
        keep: Sequence[Variable],
        each: Sequence[Variable] = (),
        is_relative: bool = False,
        outside_of: Sequence[int] = (),
    ) -> None:
        self._keep, self.each, self._outside_of = keep, each, outside_of
        # A variable with no list of states, such as a chain's wait, is there only to be kept.
        self._states = {v: sorted(states) for v, states in allowed.items() if v.size}
        self._tables: list[Table] = []
        self.plan, self.estimate = _NO_PLAN, 0.0
        if not all(self._states.values()):
            return
        if is_relative and len(factors) > _FEW_TABLES:
            factors = cut_off(factors, self._states, keep)
        self._tables, sizes = laid_out(factors or [ArrayFactor((), _ones())], self._states)
        if outside_of:
            # A state that one table rules out still counts outside that table.
            self._plan(self._tables)
            return
        if not each:
            self._tables = fewer(self._tables, sizes, keep)
            if len(self._tables) == 1 and set(keep).issuperset(self._tables[0][0]):
                return
        tables = self._tables
        if sum([cells.size for _, cells, _ in tables]) < _MANY_CELLS:
            self._plan(tables)
            if self.estimate < _PRUNING_COST * len(tables):
                return
        alive = possible_states(tables)
        for variable, places in alive.items():
            states = self._states.get(variable, range(variable.size))
            self._states[variable] = [states[place] for place in places]
        if not all(alive.values()):
            self._tables, self.plan, self.estimate = [], _NO_PLAN, 0.0
        elif alive or self.plan is _NO_PLAN:
            self._plan([(*cut(scope, cells, alive), bits) for scope, cells, bits in tables])

    def _plan(self, tables: Sequence[Table]) -> None:
        sizes = {v: size for scope, cells, _ in tables for v, size in zip(scope, cells.shape[1:])}
        held = Counter([variable for scope, _, _ in tables for variable in scope])
        # A product with ones sums away what only one table has.
        lone = [v for v, times in held.items() if times == 1 and v not in self._keep]
        ones = [((v,), _ones(sizes[v]), 0) for v in lone]
        # The way down starts from a 1, and a step needs two tables.
        self._tables = [*tables, *ones, ((), _ones(), 0)]
        shapes = [FactorShape(scope, cells.size, bits) for scope, cells, bits in self._tables]
        self.plan = Plan(shapes, sizes).finish(self._keep, fill_weight=None)
        self._price = pricing(self.plan, bool(self.each or self._outside_of))
        self.estimate = estimate(self.plan, self._price)

    @cached_property
    def _run(self) -> ArrayPlanRun:
        self.plan, cost = improved(self.plan, self.estimate, self._keep, self._price)
        unit, outputs = self.plan.given - 1, [len(self.plan.shapes) - 1]
        if self.each:
            outputs = self.plan.add_marginals(self.each, unit)
        elif self._outside_of:
            outputs = self.plan.add_outsides(self._outside_of, unit)
        return ArrayPlanRun(self.plan, outputs, cost)

    @property
    def work(self) -> int:
        return 0 if self.plan is _NO_PLAN else self._run.work

    def weights(self, advance: Advance) -> list[dict[Key, Number]]:
        """The joint weights of `keep`, or those of each variable in turn."""
        scopes: list[Sequence[Variable]] = [(variable,) for variable in self.each] or [self._keep]
        if not self._tables:
            return [{} for _ in scopes]
        tables = self._tables if self.plan is _NO_PLAN else self._run.results(self._tables, advance)
        return list(map(self._weights_of, scopes, tables))

    def outsides(self) -> list[Factor]:
        """For each factor in `outside_of`, the product of all the others, over its variables."""
        if not self._tables:
            return [Factor((), {}) for _ in self._outside_of]
        tables = self._run.results(self._tables, lambda share: None)
        return [Factor(table[0], self._weights_of(table[0], table)) for table in tables]

    def _weights_of(self, scope: Sequence[Variable], table: Table) -> dict[Key, Number]:
        axes, cells, _ = table
        order = [1 + axes.index(variable) for variable in scope if variable in axes]
        keys = product(*[self._states.get(v, range(v.size)) for v in scope])
        flat = decoded(cells).transpose(0, *order).ravel().tolist()
        return {key: int(weight) for key, weight in zip(keys, flat) if weight}
