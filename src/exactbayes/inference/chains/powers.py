"""Where a chain is after a given number of steps."""

from collections.abc import Mapping, Sequence
from typing import Any

from exactbayes.base import limits
from exactbayes.inference.chains.systems import Matrix
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    divide,
    over_common_denominator,
    whole_power,
)
from exactbayes.numbers.long_numbers import from_lowest_terms, quickest_integer

_FAR_STEP = "ask about an earlier step, or about the `long_run`"
# A product of two entries in FLINT, against one step along an edge in Python.
_DENSE_SPEEDUP = 20


def after_steps(matrix: Matrix, starts: Sequence[int], steps: int) -> dict[int, dict[int, Number]]:
    """The rows for these starts of the matrix to a power: by squaring, or else step by step."""
    entries = [entry for row in matrix.values() for entry in row.values()]
    stepwise = steps * len(entries) * len(starts)
    squaring = len(matrix) ** 3 * steps.bit_length() // _DENSE_SPEEDUP + 5_000
    if squaring < stepwise and not any(isinstance(entry, Symbolic) for entry in entries):
        return _by_squaring(matrix, starts, steps)
    limits.require(stepwise, limits.ADDITIONS, "this takes {} additions", None, _FAR_STEP)
    weights, scale = over_common_denominator(entries)
    whole = whole_power(scale, steps)
    number: Any = (
        (lambda weight: weight)
        if Symbolic in map(type, weights) or not all(type(w) is int for w in weights)
        else quickest_integer()
    )
    scaled = iter(map(number, weights))
    rows = {node: {target: next(scaled) for target in row} for node, row in matrix.items()}
    return {
        start: {node: divide(_plain(w), whole) for node, w in _walked(rows, start, steps).items()}
        for start in starts
    }


def _plain(weight: Any) -> Number:
    return weight if isinstance(weight, Symbolic) or weight.denominator != 1 else int(weight)


def _walked(rows: Matrix, start: int, steps: int) -> Mapping[int, Any]:
    weights: dict[int, Any] = {start: 1}
    for _ in range(steps):
        following: dict[int, Any] = {}
        for node, weight in weights.items():
            for target, entry in rows[node].items():
                flow = weight * entry
                following[target] = following[target] + flow if target in following else flow
        weights = following
    return weights


def _by_squaring(matrix: Matrix, starts: Sequence[int], steps: int) -> dict[int, dict[int, Number]]:
    from flint import fmpq, fmpq_mat

    square, result = fmpq_mat(len(matrix), len(matrix)), fmpq_mat(len(starts), len(matrix))
    for node, row in matrix.items():
        for target, entry in row.items():
            square[node, target] = fmpq(entry.numerator, entry.denominator)
    for place, start in enumerate(starts):
        result[place, start] = 1
    while steps:
        if steps % 2:
            result *= square
        if steps := steps // 2:
            digits = 2 * max(entry.q.bit_length() for entry in square.entries()) * 3 // 10
            limits.require(
                digits, limits.RESULT_DIGITS, "this has {} digits or more", None, _FAR_STEP
            )
            what = "this power of the chain's matrix has {} digits in all"
            limits.require(digits * len(matrix) ** 2, limits.TABLE_DIGITS, what, None, _FAR_STEP)
            square *= square
    return {
        start: {n: from_lowest_terms(int(p.p), int(p.q)) for n, p in enumerate(row) if p != 0}
        for start, row in zip(starts, result.tolist())
    }
