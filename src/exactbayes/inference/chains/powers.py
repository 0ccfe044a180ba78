"""Where a chain is after a given number of steps."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import isqrt
from typing import Any, TypeVar

from exactbayes.base import limits
from exactbayes.inference.chains.budget import Budget, fraction_cost, plain_cost
from exactbayes.inference.chains.fields import FlintFractions, field_for, number_cost
from exactbayes.inference.chains.systems import Matrix
from exactbayes.numbers.arithmetic import Number, Symbolic, divide, over_common_denominator, total
from exactbayes.numbers.long_numbers import quickest_integer

N = TypeVar("N")

_FAR_STEP = "ask about an earlier step, or about the `long_run`"
# The nanoseconds that loading FLINT must save, and past which gmpy2 is worth loading.
_WORTH_LOADING = 3_000_000

_Rows = dict[int, dict[int, Number]]


def after_steps(
    matrix: Matrix, starts: Sequence[int], steps: int, budget: Budget | None = None
) -> _Rows:
    """The rows for these starts of the matrix to a power: by squaring, or else step by step."""
    budget = budget or Budget()
    entries = [entry for row in matrix.values() for entry in row.values()]
    if any(isinstance(entry, Symbolic) for entry in entries):
        return _in_polynomials(matrix, entries, starts, steps, budget)
    weights, scale = over_common_denominator(entries)
    assert isinstance(scale, int)
    bits = steps * (scale - 1).bit_length()
    stepwise = steps * len(entries) * len(starts) * _edge_cost(bits // 2)
    squaring = _squaring_cost(len(matrix), bits // 2) + len(matrix) ** 3 * steps.bit_length()
    if squaring + _WORTH_LOADING < stepwise:
        return _by_squaring(matrix, starts, steps, budget)
    _require_short(bits)
    whole_number: Callable[..., int] = quickest_integer() if stepwise > _WORTH_LOADING else int
    scaled = map(whole_number, weights)
    rows = {node: {target: next(scaled) for target in row} for node, row in matrix.items()}
    whole = int(whole_number(scale) ** steps)
    laws: _Rows = {}
    for start in budget.paced(starts):
        law = _walked(rows, {start: 1}, steps, lambda w: _edge_cost(w.bit_length()), budget)
        budget.spend(len(law) * plain_cost(bits))
        laws[start] = {node: divide(int(weight), whole) for node, weight in law.items()}
    return laws


def continued(
    moves: Callable[[N], Iterable[tuple[N, Number]]], law: Mapping[N, Number], budget: Budget
) -> dict[N, Number]:
    """A law one step later."""
    flows: dict[N, list[Number]] = {}
    for node, weight in law.items():
        for target, chance in moves(node):
            budget.spend(number_cost(weight))
            flows.setdefault(target, []).append(weight * chance)
    return {target: total(each) for target, each in flows.items()}


def _in_polynomials(
    matrix: Matrix, entries: Sequence[Number], starts: Sequence[int], steps: int, budget: Budget
) -> _Rows:
    field = field_for(entries, len(matrix))
    rows = {node: {t: field.lift(p) for t, p in row.items()} for node, row in matrix.items()}
    laws = {s: _walked(rows, {s: field.lift(1)}, steps, field.cost, budget) for s in starts}
    return {s: {node: field.lower(p) for node, p in law.items()} for s, law in laws.items()}


def _walked(
    rows: Matrix,
    weights: Mapping[int, Any],
    steps: int,
    cost: Callable[[Any], int],
    budget: Budget,
) -> Mapping[int, Any]:
    """Some weights after so many steps, or after the first step that changes nothing."""
    for _ in budget.paced(range(min(steps, sys.maxsize))):
        following: dict[int, Any] = {}
        for node, weight in weights.items():
            for target, entry in rows[node].items():
                flow = weight * entry
                following[target] = following[target] + flow if target in following else flow
        budget.spend(sum(len(rows[node]) * cost(weight) for node, weight in weights.items()))
        if following == weights:
            break
        weights = following
    return weights


def _by_squaring(matrix: Matrix, starts: Sequence[int], steps: int, budget: Budget) -> _Rows:
    from flint import fmpq_mat

    field, size = FlintFractions(), len(matrix)
    budget.spend(_squaring_cost(size, 0))
    square, result = fmpq_mat(size, size), fmpq_mat(len(starts), size)
    for node, row in matrix.items():
        for target, entry in row.items():
            square[node, target] = field.lift(entry)
    for place, start in enumerate(starts):
        result[place, start] = 1
    power, bits = 1, 0
    while steps:
        if steps % 2:
            result *= square
        if steps := steps // 2:
            before, bits = bits, max(entry.q.bit_length() for entry in square.entries())
            # Past the number of states, lengths that still double will go on doing so.
            is_growing = power > 2 * size and 2 * bits > 3 * before > 300
            last_bits = bits << (steps.bit_length() - 1) if is_growing else bits
            _require_short(2 * last_bits)
            budget.foresee(_squaring_cost(size, last_bits))
            budget.spend(_squaring_cost(size, bits))
            square, power = square * square, 2 * power
    return {
        start: {node: field.lower(p) for node, p in enumerate(row) if p}
        for start, row in zip(starts, result.tolist())
    }


def _edge_cost(bits: int) -> int:
    """The nanoseconds to move a whole number of this length along one edge."""
    return 500 + bits // 30


def _squaring_cost(size: int, bits: int) -> int:
    """The nanoseconds to square a matrix of fractions of this length."""
    words = bits // 64 + 1
    return size**3 * words * min(isqrt(words), 4) + size**2 * fraction_cost(2 * bits)


def _require_short(bits: int) -> None:
    limits.require(
        bits * 3 // 10, limits.RESULT_DIGITS, "this has {} digits or more", None, _FAR_STEP
    )
