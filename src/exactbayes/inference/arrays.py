"""Carries out a schedule on arrays of whole numbers."""

from collections.abc import Collection, Sequence
from math import inf

import numpy as np
from gmpy2 import mpz

from exactbayes.inference import modular
from exactbayes.inference.costs import PRIME_BITS, WORD_BITS, Advance, modular_cost, whole_cost
from exactbayes.inference.products import Array, Product, Schedule

# GMP multiplies numbers longer than this faster than Python does.
_LONG_BITS = 200
# Below this many multiplications, looking at the numbers costs more than it can save.
_FEW_PRODUCTS = 1_000
_FEW_FOR_SPARSE = 100
# A schedule quicker than this is not worth weighing against remainders.
_QUICK = 1e6
_MODULAR_SETUP = 1e6
# A schedule slower than this is past any limit, and its sizes could overflow a float.
_HOPELESS = 1e20

_as_gmp = np.frompyfunc(mpz, 1, 1)


class Run:
    """A schedule, with the products that are cheaper to do by `modular` picked out.

    `cost` is its time in nanoseconds, and `memory` the bytes of its largest table.
    """

    def __init__(self, schedule: Schedule, outputs: Sequence[int], estimate: float) -> None:
        self._schedule, self._outputs = schedule, outputs
        self._modular: Collection[int] = ()
        self._costs: dict[int, float] = {}
        self.cost, self.memory = estimate, 0
        if _QUICK < estimate < _HOPELESS:
            self._weigh()

    def _weigh(self) -> None:
        bits, made = (
            self._schedule.bits,
            dict(enumerate(self._schedule.products, self._schedule.given)),
        )
        self._costs = {
            i: whole_cost(p.cells * p.inner, p.cells, bits[p.left], bits[p.right])
            for i, p in made.items()
        }
        self.cost = sum(self._costs.values())
        primes = max(bits[output] for output in self._outputs) // PRIME_BITS + 1
        if primes < modular.MOST_PRIMES:
            chosen = self._modular_costs(made, primes)
            rebuilt = sum(made[output].cells for output in self._outputs if output in chosen)
            costs = self._costs | chosen
            cost = sum(costs.values()) + rebuilt * primes * (100 + primes) + _MODULAR_SETUP
            if cost < self.cost:
                self.cost, self._costs, self._modular = cost, costs, chosen
        self.memory = max(
            (
                p.cells
                * (30 if i in self._modular else 8 if bits[i] <= WORD_BITS else 70 + bits[i] // 8)
                for i, p in made.items()
            ),
            default=0,
        )

    def _modular_costs(self, made: dict[int, Product], primes: int) -> dict[int, float]:
        """The products to do by remainders, with their costs. All that follows one is too."""
        bits = self._schedule.bits
        # What each table costs with all that it is made from: whole, and as remainders.
        whole, remainders, own = dict[int, float](), dict[int, float](), dict[int, float]()
        is_better = set(self._outputs)
        for index, p in made.items():
            products = p.cells * p.inner
            parts = (p.left, products // p.columns), (p.right, products // p.rows)
            # Reordering many short axes is slow.
            moved = (p.cells + parts[0][1] + parts[1][1]) * (1 + len(p.shape) / 8)
            own[index], below = modular_cost(products, moved, primes, p.depth), 0.0
            for part, cells in parts:
                converting = cells * (150 + primes * (1.2 + bits[part] / 250))
                if remainders.get(part, inf) < whole.get(part, 0) + converting:
                    is_better.add(part)
                    below += remainders[part]
                else:
                    own[index] += converting
                    below += whole.get(part, 0)
            whole[index] = self._costs[index] + whole.get(p.left, 0) + whole.get(p.right, 0)
            remainders[index] = own[index] + below
        chosen = set(self._outputs)
        for index, p in reversed(made.items()):
            chosen.update(part for part in p[:2] if index in chosen and part in is_better)
        for index, p in made.items():
            if not chosen.isdisjoint(made.keys() & p[:2]):
                chosen.add(index)
        return {index: own[index] for index in made if index in chosen}

    def results(self, given: Sequence[Array], advance: Advance) -> list[Array]:
        schedule, outputs = self._schedule, self._outputs
        tables, bits = dict(enumerate(given)), schedule.bits
        last = schedule.last_uses() if self._costs else {}
        kept = {
            *outputs,
            *(p for i in self._modular for p in schedule.products[i - schedule.given][:2]),
        }
        for index, product in enumerate(schedule.products, schedule.given):
            if index not in self._modular:
                tables[index] = _multiplied(
                    product, tables[product.left], tables[product.right], bits[index]
                )
                if self._costs:
                    advance(self._costs[index] / self.cost)
                    for part in product[:2]:
                        if last[part] == index and part not in kept:
                            del tables[part]
        if wanted := [output for output in outputs if output in self._modular]:
            share = sum(self._costs[index] for index in self._modular) / self.cost
            found = modular.results(
                schedule, list(self._modular), tables, wanted, lambda done: advance(done * share)
            )
            tables.update(zip(wanted, found))
        return [tables[output] for output in outputs]


def _multiplied(product: Product, one: Array, other: Array, bits: int) -> Array:
    _, _, left_order, right_order, depth, rows, inner, columns, shape = product
    left = one.transpose(left_order).reshape(depth, rows, inner)
    right = other.transpose(right_order).reshape(depth, inner, columns)
    if bits > WORD_BITS and left.dtype.kind == right.dtype.kind == "i":
        bits = (int(left.max()) * int(right.max()) * inner).bit_length()
        left = left.astype(object) if bits > WORD_BITS else left
    if bits <= WORD_BITS or depth * rows * inner * columns < _FEW_PRODUCTS:
        return (left @ right).reshape(shape)
    if rows < columns:
        return _large(right.swapaxes(1, 2), left.swapaxes(1, 2), bits).swapaxes(1, 2).reshape(shape)
    return _large(left, right, bits).reshape(shape)


def _large(left: Array, right: Array, bits: int) -> Array:
    """`left @ right`, where `right` is the smaller."""
    left, right = left.astype(object, copy=False), right.astype(object, copy=False)
    if bits > _LONG_BITS and left.shape[1] > 2:
        right = _as_gmp(right)
    if (
        left.shape[1] * left.shape[2] > _FEW_FOR_SPARSE
        and np.count_nonzero(right) * 10 < right.size * 7
    ):
        return _sparse(left, right)
    return left @ right


def _sparse(left: Array, right: Array) -> Array:
    """`left @ right`, without the products by `right`'s zeros."""
    stack, column, inner = np.nonzero(right.swapaxes(1, 2))
    weights = right[stack, inner, column]
    starts = np.flatnonzero(np.diff(stack * right.shape[2] + column, prepend=-1))
    result = np.zeros((len(left), right.shape[2], left.shape[1]), object)
    by_inner, ends = left.swapaxes(1, 2), [*starts[1:].tolist(), len(weights)]
    for start, end, s, c in zip(
        starts.tolist(), ends, stack[starts].tolist(), column[starts].tolist()
    ):
        result[s, c] = weights[start:end] @ by_inner[s, inner[start:end]]
    return result.swapaxes(1, 2)
