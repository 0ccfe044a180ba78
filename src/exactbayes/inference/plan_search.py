"""Searches for a plan that is cheaper on arrays, where the length of the numbers counts too."""

from collections.abc import Callable, Collection
from functools import cache, partial
from math import log2
from random import Random
from typing import TypeAlias

from exactbayes.inference import costs
from exactbayes.inference.costs import MODULAR_STEP, PRIME_BITS
from exactbayes.inference.plan import Plan
from exactbayes.model.network.variable import Variable

# A step's nanoseconds, from its products, the cells of its result and tables, and their bits.
Price: TypeAlias = Callable[[float, float, float, float, float, float], float]

# What a search may spend, as a share of the time that the best plan so far would take.
_SEARCH_SHARE, _MENDING_SHARE = 0.15, 0.35
_LONGEST_SEARCH = 1e9
# The nanoseconds that one greedy plan, and one sweep of annealing, take for each table.
_ORDER_COST, _SWEEP_COST = 40_000, 2_500
# A round of the search that leaves more than this share of the cost has gained little.
_LITTLE_GAIN = 0.8
# Where no table has more variables than this, an order by fill is seldom better than one by size.
_NARROW = 5
# The heat falls to 0 over this share of the sweeps. With only a few there is no time to cool.
_HEAT, _COOLING, _FEW_SWEEPS = 0.4, 0.8, 8
# Steps that cost less than this share of the mean are tried only so often.
_SLIGHT, _SELDOM = 0.3, 0.1
# Sizes stop here, far past any limit, so that they fit a float.
_MOST_DOUBLINGS = 500
_BITS_A_DOUBLING = 4


def _step_cost(
    products: float, cells: float, left: float, right: float, bits: float, other_bits: float
) -> float:
    """A step's nanoseconds on arrays, in whole numbers or by remainders, whichever is quicker."""
    if (whole := costs.whole_cost(products, cells, bits, other_bits)) < MODULAR_STEP:
        return whole
    # Each table needs its remainders by the primes that the other brings.
    modular = (bits + other_bits + PRIME_BITS) * costs.prime_cost(products, cells, left, right)
    modular += other_bits * costs.conversion_cost(left, bits)
    modular += bits * costs.conversion_cost(right, other_bits)
    return min(whole, MODULAR_STEP + modular / PRIME_BITS)


def _both_ways(
    total: float, products: float, cells: float, left: float, right: float, *bits: float
) -> float:
    """The cost of a step and of its two steps back down.

    Those multiply each table by all that lies outside the step.
    """
    outside = total - sum(bits)
    return (
        _step_cost(products, cells, left, right, *bits)
        + _step_cost(products, right, cells, left, outside, bits[0])
        + _step_cost(products, left, cells, right, outside, bits[1])
    )


def pricing(plan: Plan, goes_down: bool) -> Price:
    """The cost function for a plan's steps, with the pass back down if it `goes_down`."""
    return partial(_both_ways, plan.shapes[-1].bits) if goes_down else _step_cost


def estimate(plan: Plan, price: Price) -> float:
    """A plan's time in nanoseconds."""
    shapes, most, total = plan.shapes, 2.0**_MOST_DOUBLINGS, 0.0
    for step in plan.steps:
        if step.products > most:
            return most
        (_, left, bits), (_, right, other_bits) = shapes[step.inputs[0]], shapes[step.inputs[1]]
        total += price(step.products, step.result.cells, left, right, bits, other_bits)
    return total


def improved(
    plan: Plan, cost: float, keep: Collection[Variable], price: Price
) -> tuple[Plan, float]:
    """A better plan, if one turns up in less time than it saves. Every run finds the same."""
    tables, spent, random = plan.given, 0.0, None
    sweep_cost = _SWEEP_COST * tables * (1 if price is _step_cost else 2)
    # A greedy plan takes longer where variables have many neighbours.
    widths = [len(shape.scope) for shape in plan.shapes]
    order_cost = _ORDER_COST * max(tables, sum(width**3 for width in widths) / 300)

    def budget() -> float:
        return min(cost * _SEARCH_SHARE, _LONGEST_SEARCH) - spent

    def consider(other: Plan) -> None:
        nonlocal plan, cost
        if (other_cost := estimate(other, price)) < cost:
            plan, cost = other, other_cost

    # A few sweeps mend a greedy plan's worst steps, which pays even if there is no time to search.
    if _FEW_SWEEPS * sweep_cost < cost * _MENDING_SHARE and budget() < order_cost * 3:
        consider(_annealed(plan, keep, _FEW_SWEEPS, Random(0), price))
        return plan, cost

    # A fresh start is of use only with time to anneal it.
    while budget() > order_cost * (3 if random else 1):
        start = Plan(plan.shapes[:tables], plan.sizes)
        if random:
            start.finish(
                keep, {variable: 1 + random.random() for variable in plan.sizes}.__getitem__
            )
        else:
            if max(widths) > _NARROW:
                consider(start.finish(keep))
            start, random = plan, Random(0)
        before, spent = cost, spent + order_cost
        # Longer each time, as the best plans need long annealing.
        sweeps = max(0, int(min(budget() / 2, 8 * spent) / sweep_cost))
        spent += sweeps * sweep_cost
        consider(_annealed(start, keep, sweeps, random, price) if sweeps else start)
        if cost > _LITTLE_GAIN * before and spent > cost * _SEARCH_SHARE / 3:
            break
    return plan, cost


def _annealed(
    plan: Plan, keep: Collection[Variable], sweeps: int, random: Random, price: Price
) -> Plan:
    """The plan after simulated annealing.

    Each sweep tries (ab)c as (ac)b all over the plan, at first even where that is somewhat worse.
    """
    parts = {index: step.inputs for index, step in enumerate(plan.steps, plan.given)}
    masks, bits, chance = _masks(plan), [shape.bits for shape in plan.shapes], random.random

    def cost(one: int, other: int, result: int, bits: float, other_bits: float) -> float:
        products, cells = _cells((one | other).bit_count()), _cells(result.bit_count())
        left, right = _cells(one.bit_count()), _cells(other.bit_count())
        return price(products, cells, left, right, bits, other_bits)

    node_cost = {
        i: cost(masks[a], masks[b], masks[i], bits[a], bits[b]) for i, (a, b) in parts.items()
    }
    for sweep in range(sweeps):
        heat = max(0.0, 1 - sweep / sweeps / _COOLING) * _HEAT if sweeps > _FEW_SWEEPS else 0
        slight = sum(node_cost.values()) / len(node_cost) * _SLIGHT
        for node, (inner, c) in parts.items():
            if inner not in parts or (c in parts and chance() < 0.5):
                inner, c = c, inner
                if inner not in parts:
                    continue
            if (before := node_cost[inner] + node_cost[node]) < slight and chance() > _SELDOM:
                continue
            a, b = parts[inner] if chance() < 0.5 else parts[inner][::-1]
            mask_a, mask_b, mask_c, mask_out = masks[a], masks[b], masks[c], masks[node]
            mask_ac = (mask_a | mask_c) & (mask_b | mask_out)
            bits_a, bits_b, bits_c = bits[a], bits[b], bits[c]
            most = before / (1 - chance()) ** heat
            if (first := cost(mask_a, mask_c, mask_ac, bits_a, bits_c)) > most:
                continue
            if first + (second := cost(mask_ac, mask_b, mask_out, bits_a + bits_c, bits_b)) <= most:
                parts[inner], parts[node] = (a, c), (inner, b)
                masks[inner], bits[inner] = mask_ac, bits_a + bits_c
                node_cost[inner], node_cost[node] = first, second

    top_down = [len(masks) - 1]
    for node in top_down:
        top_down += [part for part in parts[node] if part in parts]
    better, moved = Plan(plan.shapes[: plan.given], plan.sizes), dict[int, int]()
    for node in reversed(top_down):
        a, b = parts[node]
        moved[node] = better.multiply((moved.get(a, a), moved.get(b, b)), keep)
    return better


def _masks(plan: Plan) -> list[int]:
    """Each scope as a set of bits, whose count is the logarithm of its table's size."""
    mask_of, offset = {}, 0
    for variable, size in plan.sizes.items():
        width = max(1, round(_BITS_A_DOUBLING * log2(size)))
        mask_of[variable] = ((1 << width) - 1) << offset
        offset += width
    return [sum(map(mask_of.__getitem__, shape.scope)) for shape in plan.shapes]


@cache
def _cells(width: int) -> float:
    return 2 ** min(width / _BITS_A_DOUBLING, _MOST_DOUBLINGS)
