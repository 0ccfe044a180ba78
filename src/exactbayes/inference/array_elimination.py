"""The tuned path from factors to a joint: rule states out, search for a plan, multiply arrays."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from exactbayes import limits
from exactbayes.inference.arrays import Run
from exactbayes.inference.costs import WORD_BITS, Advance
from exactbayes.inference.matrix_products import Array
from exactbayes.inference.plan import Plan, Shape
from exactbayes.inference.plan_search import estimate, improved
from exactbayes.network.factor import Factor
from exactbayes.network.graph import reach
from exactbayes.network.variable import Key, Variable, combinations
from exactbayes.numbers import Number

# Ruling states out takes about this long for each table, in nanoseconds.
_PRUNING_COST = 150_000
# The way up and back down takes this many times as long as the way up.
_BOTH_WAYS = 3
_ALL = slice(None)
# NumPy allows 64.
_MOST_AXES = 30


class ArrayFactor(NamedTuple):
    """`support` marks the cells that are not 0, unless all of them are.

    `usual` is the state of its last variable that has most of those.
    """

    scope: tuple[Variable, ...]
    cells: Array
    bits: int
    support: Array | None
    usual: int = 0


def as_array(factor: Factor) -> ArrayFactor | None:
    """None unless it is of whole numbers from 0 up, and small enough to hold with its zeros."""
    scope = factor.scope
    weights: Mapping[Key, Any] = factor.weights
    is_whole = set(map(type, (factor.scale, *weights.values()))) == {int}
    if not is_whole or combinations(scope) > limits.TABLE_CELLS or len(scope) > _MOST_AXES:
        return None
    if min(weights.values(), default=0) < 0:
        return None
    bits = max(weights.values(), default=0).bit_length()
    cells = np.zeros([1, *(v.size for v in scope)], np.int64 if bits <= WORD_BITS else object)
    if weights:
        cells[[0], *np.array(list(weights)).T] = np.array(list(weights.values()), cells.dtype)
    support = cells[0] != 0 if scope and len(weights) < cells.size else None
    usual = 0 if support is None else support.reshape(-1, scope[-1].size).sum(axis=0).argmax()
    return ArrayFactor(scope, cells, bits, support, int(usual))


def _ones(*scope: Variable) -> ArrayFactor:
    return ArrayFactor(scope, np.ones([1, *(v.size for v in scope)], np.int64), 0, None)


class ArrayElimination:
    """The product of some factors, summed down to `keep`.

    With `each`, it is instead summed down to each of those variables alone. That takes one pass up
    the plan and one back down, however many they are. `estimate` is its time by a first plan.
    """

    def __init__(
        self,
        factors: Sequence[ArrayFactor],
        allowed: Mapping[Variable, frozenset[int]],
        keep: Sequence[Variable],
        each: Sequence[Variable] = (),
        is_relative: bool = False,
    ) -> None:
        if is_relative:
            factors = _cut_off(factors, allowed, keep)
        # Each of `each` has a probe of ones. The way down starts from a 1, and a step needs two.
        self._factors = [*map(_ones, each), *factors]
        self._factors += [_ones()] * max(2 - len(factors), bool(each))
        self._keep, self._each = keep, each
        self._lay_out({variable: sorted(states) for variable, states in allowed.items()})
        if self.estimate > _PRUNING_COST * len(factors):
            fewer = _possible_states(factors, self._states)
            if fewer != self._states:
                self._lay_out(fewer)

    def _lay_out(self, states: Mapping[Variable, list[int]]) -> None:
        """Cut the arrays down to these states, and make a first plan, if any are left."""
        self._states, self._tables, self.estimate = states, list[Array](), 0.0
        if not all(states.values()):
            self.plan = Plan((), {})
            return
        fixed = {v: own[0] for v, own in states.items() if len(own) == 1 and v not in self._keep}
        shapes, sizes, shared = [], {}, set(self._keep)
        for scope, cells, bits, _, _ in self._factors:
            axes: list[Variable] = []
            for variable in scope:
                if variable in states:
                    own = fixed.get(variable, states[variable])
                    cells = cells[(_ALL,) * (1 + len(axes)) + (own,)]
                    if variable in fixed:
                        continue
                if variable in sizes:
                    shared.add(variable)
                else:
                    sizes[variable] = len(states[variable]) if variable in states else variable.size
                axes.append(variable)
            self._tables.append(cells)
            shapes.append(Shape(tuple(axes), cells.size, bits))
        # A variable that only one table has is summed away by a product with ones.
        for variable in [variable for variable in sizes if variable not in shared]:
            self._tables.append(np.ones((1, sizes[variable]), np.int64))
            shapes.append(Shape((variable,), sizes[variable]))
        self.plan = Plan(shapes, sizes).finish(self._keep, fill_weight=None)
        self.estimate = estimate(self.plan)

    @cached_property
    def _run(self) -> Run:
        self.plan, cost = improved(self.plan, self.estimate, self._keep)
        if self._each:
            return Run(self.plan, self._way_down(), cost * _BOTH_WAYS)
        return Run(self.plan, [len(self.plan.shapes) - 1], cost)

    def _way_down(self) -> list[int]:
        """Add steps that multiply all that lies outside each probe: its variable's joint."""
        plan, probes = self.plan, range(len(self._each))
        way_up, probed = list(enumerate(plan.steps, plan.given)), set(probes)
        for index, step in way_up:
            if not probed.isdisjoint(step.inputs):
                probed.add(index)
        outside = {len(plan.shapes) - 1: len(self._factors) - 1}
        for index, step in reversed(way_up):
            for part, other in (step.inputs, step.inputs[::-1]):
                if part in probed:
                    outside[part] = plan.multiply((outside[index], other), plan.shapes[part].scope)
        return [outside[probe] for probe in probes]

    @property
    def work(self) -> int:
        return self._run.work if self._tables else 0

    def weights(self, advance: Advance) -> list[dict[Key, Number]]:
        """Those of `keep`, or of each variable in turn."""
        scopes: list[Sequence[Variable]] = [(variable,) for variable in self._each] or [self._keep]
        if not self._tables:
            return [{} for _ in scopes]
        found = list[dict[Key, Number]]()
        for scope, (axes, cells) in zip(scopes, self._run.results(self._tables, advance)):
            order = [1 + axes.index(variable) for variable in scope if variable in axes]
            keys = product(*(self._states.get(v, range(v.size)) for v in scope))
            flat = cells.transpose(0, *order).ravel().tolist()
            found.append({key: int(weight) for key, weight in zip(keys, flat) if weight})
        return found


def _cut_off(
    factors: Sequence[ArrayFactor],
    allowed: Mapping[Variable, frozenset[int]],
    keep: Sequence[Variable],
) -> Sequence[ArrayFactor]:
    """What the evidence separates from `keep` only scales the answer, so long as it is possible.

    One case often shows that. Otherwise those factors stay, but as zeros and ones.
    """
    case = {variable: min(own) for variable, own in allowed.items() if len(own) == 1}
    around: dict[Variable, list[Variable]] = {variable: [] for variable in keep}
    for factor in factors:
        for variable in factor.scope:
            if variable not in case:
                around.setdefault(variable, []).extend(factor.scope)
    joined = reach(keep, lambda v: around.get(v, ())).keys() - (case.keys() - keep)
    near, apart = list[ArrayFactor](), list[ArrayFactor]()
    for factor in factors:
        (apart if joined.isdisjoint(factor.scope) and factor.scope else near).append(factor)
    if not all(allowed.values()):
        return factors
    apart = [factor for factor in apart if factor.support is not None]
    case = {f.scope[-1]: f.usual for f in apart} | {v: min(own) for v, own in allowed.items()}
    if all(f.cells.item(0, *[case.get(v, 0) for v in f.scope]) for f in apart):
        return near
    return near + [f._replace(cells=(f.cells != 0).astype(np.int64), bits=1) for f in apart]


def _possible_states(
    factors: Sequence[ArrayFactor], allowed: Mapping[Variable, list[int]]
) -> dict[Variable, list[int]]:
    """`allowed`, less each state at which some factor is all zeros."""
    states = dict(allowed)
    sparse = [(scope, support) for scope, _, _, support, _ in factors if support is not None]
    holders: dict[Variable, list[int]] = {}
    for index, (scope, _) in enumerate(sparse):
        for variable in scope:
            holders.setdefault(variable, []).append(index)
    pending = dict.fromkeys(range(len(sparse)))
    while pending:
        index, _ = pending.popitem()
        scope, support = sparse[index]
        for axis, variable in enumerate(scope):
            if variable in states:
                support = support.take(states[variable], axis)
        for axis, variable in enumerate(scope):
            alive: Any = support.any((*range(axis), *range(axis + 1, len(scope)))).tolist()
            if not all(alive):
                before = states.get(variable, range(variable.size))
                states[variable] = [state for state, lives in zip(before, alive) if lives]
                if not states[variable]:
                    return states
                pending |= {other: None for other in holders[variable] if other != index}
    return states
