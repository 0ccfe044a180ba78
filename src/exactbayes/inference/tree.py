"""Searches for a cheap order in which to multiply dense tables, two at a time.

A set of variables is a bit mask in which each variable has as many bits as its size has
quarter-doublings. So counting a mask's bits gives the logarithm of its table's size.
"""

import random
from collections.abc import Sequence
from functools import cache
from heapq import heapify, heappop, heappush
from math import log2

from exactbayes.inference.costs import PRIME_BITS, modular_cost, whole_cost

_BITS_A_DOUBLING = 4
# What a search may spend, as a share of the time that the best order so far would take.
_SEARCH_SHARE = 0.2
_LONGEST_SEARCH = 1e9
# The nanoseconds that one greedy order, and one sweep of annealing, take for each table.
_ORDER_COST, _SWEEP_COST = 50_000, 5_500
_HEAT = 0.4


@cache
def _width(size: int) -> int:
    return max(1, round(_BITS_A_DOUBLING * log2(size)))


@cache
def _cells(width: int) -> float:
    return 2 ** (min(width, 2_000) / _BITS_A_DOUBLING)


def _cost(one: int, other: int, result: int, bits: int, other_bits: int, primes: int) -> float:
    products, cells = _cells((one | other).bit_count()), _cells(result.bit_count())
    whole = whole_cost(products, cells, bits, other_bits)
    if whole < 100_000:
        return whole
    cells += _cells(one.bit_count()) + _cells(other.bit_count())
    return min(whole, modular_cost(products, cells, primes))


class Tree:
    """Node i is the i-th table, or else the product of its two `parts`. The last is the root.

    `masks` hold the variables that each node still has, and `bits` its numbers' length.
    """

    def __init__(
        self, tables: int, parts: list[tuple[int, int]], masks: list[int], bits: list[int]
    ) -> None:
        self.tables, self.parts, self.masks, self.bits = tables, parts, masks, bits
        self._primes = primes = bits[-1] // PRIME_BITS + 1
        self.cost = sum(
            [
                _cost(masks[a], masks[b], mask, bits[a], bits[b], primes)
                for (a, b), mask in zip(parts[tables:], masks[tables:])
            ]
        )

    def top_down(self) -> list[int]:
        """The products, each before its parts."""
        nodes = [len(self.masks) - 1]
        for node in nodes:
            if node >= self.tables:
                nodes += self.parts[node]
        return [node for node in nodes if node >= self.tables]

    def annealed(self, sweeps: int, draw: random.Random) -> "Tree":
        """Try (ab)c as (ac)b all over the tree, at first even where that is somewhat worse."""
        parts, masks, bits = list(self.parts), list(self.masks), list(self.bits)
        tables, primes, chance = self.tables, self._primes, draw.random
        for sweep in range(sweeps):
            heat = max(0.0, 1 - 1.25 * sweep / sweeps) * _HEAT if sweeps > 8 else 0
            for node in range(tables, len(masks)):
                inner, c = parts[node]
                if inner < tables or (c >= tables and chance() < 0.5):
                    inner, c = c, inner
                    if inner < tables:
                        continue
                a, b = parts[inner] if chance() < 0.5 else parts[inner][::-1]
                ma, mb, mc, out, old = masks[a], masks[b], masks[c], masks[node], masks[inner]
                new, la, lb, lc = (ma | mc) & (mb | out), bits[a], bits[b], bits[c]
                before = _cost(ma, mb, old, la, lb, primes) + _cost(
                    old, mc, out, la + lb, lc, primes
                )
                after = _cost(ma, mc, new, la, lc, primes) + _cost(
                    new, mb, out, la + lc, lb, primes
                )
                if after * chance() ** heat <= before:
                    parts[inner], parts[node] = (a, c), (inner, b)
                    masks[inner], bits[inner] = new, la + lc
        return Tree(tables, parts, masks, bits)


class Problem:
    """Tables over numbered variables, to be reduced to the first `kept` of those.

    Every other variable is in two tables or more. `units` hold each variable's own mask.
    """

    def __init__(
        self, scopes: Sequence[Sequence[int]], bits: Sequence[int], sizes: Sequence[int], kept: int
    ) -> None:
        self._scopes, self._bits, self._kept = scopes, bits, kept
        self._widths = list(map(_width, sizes))
        self.units: list[int] = []
        offset = 0
        for width in self._widths:
            self.units.append(((1 << width) - 1) << offset)
            offset += width
        self._masks = [sum(map(self.units.__getitem__, scope)) for scope in scopes]

    def improved(self, tree: Tree) -> Tree:
        """A better tree, if one turns up in less time than it saves. Every run finds the same."""
        count, spent, draw = len(self._masks), 0.0, None

        def budget() -> float:
            return min(tree.cost * _SEARCH_SHARE, _LONGEST_SEARCH) - spent

        while budget() > _ORDER_COST * count:
            other = self.greedy(by_fill=True, draw=draw)
            if not draw:
                tree = other = min(tree, other, key=lambda own: own.cost)
                draw = random.Random(0)
            before, spent = tree.cost, spent + _ORDER_COST * count
            # Longer each time, as the best trees need long annealing.
            sweeps = max(0, int(min(budget() / 2, 3 * spent) / (_SWEEP_COST * count)))
            spent += sweeps * _SWEEP_COST * count
            tree = min(tree, other.annealed(sweeps, draw), key=lambda own: own.cost)
            if tree.cost > 0.8 * before and spent > budget() / 2:
                break
        return tree

    def greedy(self, by_fill: bool = False, draw: random.Random | None = None) -> Tree:
        """Eliminate next the variable that makes the smallest table, or joins the fewest others."""
        units, widths, masks, bits = self.units, self._widths, list(self._masks), list(self._bits)
        tables, kept = len(masks), self._kept
        parts = [(-1, -1)] * tables
        # Each variable's neighbours, itself among them, as a mask and as a set; and its tables.
        near, around, holders = (
            [0] * len(units),
            [set[int]() for _ in units],
            [list[int]() for _ in units],
        )
        for table, scope in enumerate(self._scopes):
            for variable in scope:
                near[variable] |= masks[table]
                around[variable].update(scope)
                holders[variable].append(table)
        live = set(range(tables))

        def score(variable: int) -> float:
            mask = near[variable]
            if not by_fill or len(around[variable]) > 50:
                return mask.bit_count() * 1e6
            joined = sum(
                [(mask & ~near[other]).bit_count() * widths[other] for other in around[variable]]
            )
            return (joined + mask.bit_count() / 4) * (1 + draw.random() if draw else 1)

        def merged(nodes: set[int]) -> int:
            live.difference_update(nodes)
            heap = [(masks[node].bit_count(), node) for node in nodes]
            heapify(heap)
            while len(heap) > 1:
                (_, a), (_, b) = heappop(heap), heappop(heap)
                heappush(heap, ((mask := masks[a] | masks[b]).bit_count(), len(masks)))
                parts.append((a, b))
                masks.append(mask)
                bits.append(bits[a] + bits[b])
            live.add(heap[0][1])
            return heap[0][1]

        scores = {
            variable: score(variable) for variable in range(kept, len(units)) if holders[variable]
        }
        queue = sorted(zip(scores.values(), scores))
        while scores:
            own, variable = heappop(queue)
            if scores.get(variable) != own:
                continue
            del scores[variable]
            node, unit, others = (
                merged(live.intersection(holders[variable])),
                units[variable],
                around[variable],
            )
            masks[node] = rest = near[variable] ^ unit
            others.remove(variable)
            for other in others:
                near[other] = (near[other] | rest) ^ unit
                around[other] |= others
                around[other].remove(variable)
                holders[other].append(node)
            for other in others:
                if other >= kept:
                    scores[other] = own = score(other)
                    heappush(queue, (own, other))
        merged(set(live))
        # Each product keeps just the variables that the rest of the tree needs.
        for node in range(len(masks) - 1, tables - 1, -1):
            a, b = parts[node]
            if a >= tables:
                masks[a] &= masks[node] | masks[b]
            if b >= tables:
                masks[b] &= masks[node] | masks[a]
        return Tree(tables, parts, masks, bits)
