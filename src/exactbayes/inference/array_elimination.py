"""The tuned path from factors to a joint: rule states out, search for a plan, multiply arrays."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactbayes import limits
from exactbayes.inference.arrays import Run
from exactbayes.inference.costs import WORD_BITS, Advance
from exactbayes.inference.matrix_products import Array
from exactbayes.inference.plan import Plan, Shape
from exactbayes.inference.plan_search import estimate, improved, pricing
from exactbayes.inference.small_steps import Table, fewer
from exactbayes.network.factor import Factor
from exactbayes.network.graph import reach
from exactbayes.network.variable import Key, Variable, combinations
from exactbayes.numbers import Number

# Ruling states out takes about this long for each table, in nanoseconds.
_PRUNING_COST = 100_000
# Among so few tables, seeking what is cut off seldom pays.
_FEW_TABLES = 8

States: TypeAlias = Mapping[Variable, list[int]]


class ArrayFactor(NamedTuple):
    """No cell exceeds 2**`bits`, and no sum over its last variable exceeds 2**`row_bits`.

    If some cells are 0, `usual` has the state of each variable with the fewest of those.
    """

    scope: tuple[Variable, ...]
    cells: Array
    bits: float = 0
    row_bits: float = 0
    usual: Key = ()


def as_array(factor: Factor) -> ArrayFactor | None:
    """None unless it is of whole numbers from 0 up, and small enough to hold with its zeros."""
    weights: Mapping[Key, Any] = factor.weights
    if set(map(type, (factor.scale, *weights.values()))) != {int}:
        return None
    if combinations(factor.scope) > limits.TABLE_CELLS or min(weights.values(), default=0) < 0:
        return None
    # A variable with one state needs no axis, so that no array has more axes than NumPy allows.
    axes = [axis for axis, variable in enumerate(factor.scope) if variable.size > 1]
    scope, most = tuple(factor.scope[axis] for axis in axes), max(weights.values(), default=0)
    bits = _bits(most)
    cells = np.zeros([1, *(v.size for v in scope)], np.int64 if bits < WORD_BITS else object)
    places = np.array(list(weights), int).reshape(len(weights), len(factor.scope)).T[axes]
    cells[[0] * len(weights), *places] = np.array(list(weights.values()), cells.dtype)
    sums = cells.sum(
        -1, keepdims=True, dtype=object if _bits(most * cells.shape[-1]) >= WORD_BITS else None
    )
    usual = () if cells.all() else [np.bincount(own, minlength=1).argmax() for own in places]
    return ArrayFactor(scope, cells, bits, _bits(int(sums.max())), tuple(map(int, usual)))


def _bits(most: int) -> float:
    """The logarithm, rounded up to sixteenths, which floats add exactly."""
    shift = max(0, most.bit_length() - 20)
    return shift + ((max(1, -(-most >> shift)) ** 16 - 1).bit_length()) / 16


def _ones(*sizes: int) -> Array:
    return np.ones((1, *sizes), np.int64)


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
        self._keep, self._each = keep, each
        self._states = {variable: sorted(states) for variable, states in allowed.items()}
        self._tables: list[Table] = []
        self.estimate, self._is_done = 0.0, True
        if not all(allowed.values()):
            return
        if is_relative and len(factors) > _FEW_TABLES:
            factors = _cut_off(factors, self._states, keep)
        self._tables, sizes = _laid_out(factors or [ArrayFactor((), _ones())], self._states)
        if not each:
            self._tables = fewer(self._tables, sizes, keep)
            if len(self._tables) == 1 and set(keep).issuperset(self._tables[0][0]):
                return
        self._plan(tables := self._tables)
        if self.estimate > _PRUNING_COST * len(tables) and (alive := _possible_states(tables)):
            for variable, places in alive.items():
                states = self._states.get(variable, range(variable.size))
                self._states[variable] = [states[place] for place in places]
            self._tables, self.estimate, self._is_done = [], 0.0, True
            if all(alive.values()):
                self._plan([(*_cut(scope, cells, alive), bits) for scope, cells, bits in tables])

    def _plan(self, tables: Sequence[Table]) -> None:
        sizes = {v: size for scope, cells, _ in tables for v, size in zip(scope, cells.shape[1:])}
        held = Counter([variable for scope, _, _ in tables for variable in scope])
        # Each of `each` has a probe of ones, and a product with ones sums away what one table has.
        lone = held.keys() - self._keep - set(self._each)
        probed = [*self._each, *(v for v, times in held.items() if times == 1 and v in lone)]
        ones = [((v,), _ones(sizes[v]), 0) if v in sizes else ((), _ones(), 0) for v in probed]
        # The way down starts from a 1, and a step needs two tables.
        self._tables, self._is_done = [*ones, *tables, ((), _ones(), 0)], False
        shapes = [Shape(scope, cells.size, bits) for scope, cells, bits in self._tables]
        self.plan = Plan(shapes, sizes).finish(self._keep, fill_weight=None)
        self._price = pricing(self.plan, bool(self._each))
        self.estimate = estimate(self.plan, self._price)

    @cached_property
    def _run(self) -> Run:
        self.plan, cost = improved(self.plan, self.estimate, self._keep, self._price)
        return Run(self.plan, self._way_down() or [len(self.plan.shapes) - 1], cost)

    def _way_down(self) -> list[int]:
        """Add steps that multiply all that lies outside each probe: its variable's joint."""
        plan, probes = self.plan, range(len(self._each))
        way_up, probed = list(enumerate(plan.steps, plan.given)), set(probes)
        for index, step in way_up:
            if not probed.isdisjoint(step.inputs):
                probed.add(index)
        outside = {len(plan.shapes) - 1: plan.given - 1}
        for index, step in reversed(way_up):
            for part, other in (step.inputs, step.inputs[::-1]):
                if part in probed:
                    outside[part] = plan.multiply((outside[index], other), plan.shapes[part].scope)
        return [outside[probe] for probe in probes]

    @property
    def work(self) -> int:
        return 0 if self._is_done else self._run.work

    def weights(self, advance: Advance) -> list[dict[Key, Number]]:
        """Those of `keep`, or of each variable in turn."""
        scopes: list[Sequence[Variable]] = [(variable,) for variable in self._each] or [self._keep]
        if not self._tables:
            return [{} for _ in scopes]
        found: list[dict[Key, Number]] = []
        tables = self._tables if self._is_done else self._run.results(self._tables, advance)
        for scope, (axes, cells, _) in zip(scopes, tables):
            order = [1 + axes.index(variable) for variable in scope if variable in axes]
            keys = product(*(self._states.get(v, range(v.size)) for v in scope))
            flat = cells.transpose(0, *order).ravel().tolist()
            found.append({key: int(weight) for key, weight in zip(keys, flat) if weight})
        return found


def _laid_out(
    factors: Sequence[ArrayFactor], states: States
) -> tuple[list[Table], dict[Variable, int]]:
    """The tables over just these states, and how many states each variable has left."""
    tables: list[Table] = []
    sizes: dict[Variable, int] = {}
    is_whole = states.keys().isdisjoint
    for whole, cells, bits, row_bits, _ in factors:
        scope, more = whole, 0
        if not is_whole(whole):
            scope, cells = _cut(whole, cells, states)
        # The first table to have a variable bears what summing over it can add to a length.
        for variable in scope:
            if variable not in sizes:
                sizes[variable] = len(states[variable]) if variable in states else variable.size
                if variable is whole[-1]:
                    bits = row_bits
                else:
                    more += (sizes[variable] - 1).bit_length()
        tables.append((scope, cells, bits + more))
    return tables, sizes


def _cut(
    scope: Sequence[Variable], cells: Array, states: States
) -> tuple[tuple[Variable, ...], Array]:
    """Down to these places along its axes. An axis that is left with one goes."""
    axes: list[Variable] = []
    for variable in scope:
        if places := states.get(variable):
            cells = cells.take(places if places[1:] else places[0], 1 + len(axes))
        if not places or places[1:]:
            axes.append(variable)
    return tuple(axes), cells


def _cut_off(
    factors: Sequence[ArrayFactor], states: States, keep: Sequence[Variable]
) -> Sequence[ArrayFactor]:
    """What the evidence separates from `keep` only scales the answer, so long as it is possible.

    One case often shows that. Otherwise those factors stay, but as zeros and ones.
    """
    around: dict[Variable, list[Variable]] = defaultdict(list)
    for scope, _, _, _, _ in factors:
        for variable in scope:
            around[variable] += scope
    fixed = [variable for variable, own in states.items() if len(own) == 1]
    for variable in fixed:
        around[variable] = []
    is_apart = (reach(keep, around.__getitem__).keys() - fixed).isdisjoint
    near, apart = [], []
    for factor in factors:
        if not (is_apart(factor.scope) and factor.scope):
            near.append(factor)
        elif factor.usual:
            apart.append(factor)
    if not apart:
        return near
    case: dict[Variable, int] = {}
    for scope, _, _, _, usual in reversed(apart):
        case.update(zip(scope, usual))
    case |= {variable: own[0] for variable, own in states.items()}
    if all(cells.item(0, *map(case.__getitem__, scope)) for scope, cells, _, _, _ in apart):
        return near
    return near + [
        ArrayFactor(scope, (cells != 0).astype(np.int64), 0, _bits(scope[-1].size))
        for scope, cells, *_ in apart
    ]


def _possible_states(tables: Sequence[Table]) -> dict[Variable, list[int]]:
    """Where some table is all zeros at a variable's state: the places of the other states."""
    supports = ((scope, cells[0].astype(bool)) for scope, cells, _ in tables if scope)
    sparse = [(scope, support) for scope, support in supports if not support.all()]
    holders: dict[Variable, list[int]] = defaultdict(list)
    for index, (scope, _) in enumerate(sparse):
        for variable in scope:
            holders[variable].append(index)
    places, pending = dict[Variable, list[int]](), dict.fromkeys(reversed(range(len(sparse))))
    while pending:
        scope, support = sparse[index := pending.popitem()[0]]
        for axis, variable in enumerate(scope):
            if variable in places:
                support = support.take(places[variable], axis)
        for axis, variable in enumerate(scope):
            others = *range(axis), *range(axis + 1, len(scope))
            if not all(alive := np.logical_or.reduce(support, others).tolist()):
                places[variable] = list(compress(places.get(variable, range(len(alive))), alive))
                if not places[variable]:
                    return places
                pending |= {other: None for other in holders[variable] if other != index}
    return places
