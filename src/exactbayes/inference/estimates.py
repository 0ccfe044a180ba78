"""Maxima of logarithms in floats. They only rule out choices, and by more than they could be wrong.

Each estimate is a sum of at most n logarithms, which together are at most B, the length of the
product in bits. Maxima add no error. A logarithm, with the rounding of its argument, is allowed
2**-40 of its size and of 1, thousands of times what any library loses; each sum loses at most
2**-53 B. So an estimate is within (B + n) 2**-40 + n B 2**-53 of the truth, and that of a best
choice falls short of the greatest by at most twice that.
"""

from collections.abc import Callable, Mapping, Sequence
from math import inf, log2

import numpy as np

from exactbayes.inference.array_tables import Array, ArrayFactor, decoded
from exactbayes.inference.plan import Bucket
from exactbayes.model.network.variable import Key, Variable

_long_logarithm = np.frompyfunc(lambda whole: log2(whole) if whole else -inf, 1, 1)


def near_best(
    factors: Sequence[ArrayFactor],
    buckets: Sequence[Bucket],
    states: Mapping[Variable, list[int]],
    fixed: Mapping[Variable, int],
) -> Callable[[int, Key], list[Key]]:
    """A function from a bucket and a cell of its scope to the choices that may be the best."""
    count, bits = len(factors), sum(factor.bits for factor in factors)
    margin = 2 * ((bits + count) * 2.0**-40 + count * bits * 2.0**-53)
    narrowed = {v: allowed for v, allowed in states.items() if len(allowed) < v.size}
    places = {
        v: {state: place for place, state in enumerate(allowed)} for v, allowed in narrowed.items()
    }

    def logarithms(factor: ArrayFactor) -> tuple[Sequence[Variable], Array]:
        cells = decoded(factor.cells)[(0, *(fixed.get(v, slice(None)) for v in factor.scope), ...)]
        scope = [v for v in factor.scope if v not in fixed]
        if narrowed:
            for axis, variable in enumerate(scope):
                cells = cells.take(states[variable], axis)
        is_long = cells.dtype == object
        return scope, np.asarray(_long_logarithm(cells), float) if is_long else np.log2(cells)

    sums: list[Array] = []
    with np.errstate(divide="ignore"):
        for removed, scope, factor_indexes, earlier in buckets[:-1]:
            axes, total = removed + scope, None
            parts = [logarithms(factors[index]) for index in factor_indexes]
            parts += [(buckets[index].scope, np.maximum.reduce(sums[index])) for index in earlier]
            for variables, cells in sorted(parts, key=lambda part: part[1].size):
                order = [variables.index(v) for v in axes if v in variables]
                shape = [len(states[v]) if v in variables else 1 for v in axes]
                cells = cells.transpose(order).reshape(shape)
                total = cells if total is None else np.add(total, cells, order="C")
            sums.append(np.zeros(len(states[removed[0]])) if total is None else total)

    def candidates(place: int, key: Key) -> list[Key]:
        removed, scope, *_ = buckets[place]
        if not removed:
            return [()]
        if places:
            key = tuple(places[v][state] if v in places else state for v, state in zip(scope, key))
        column = sums[place].T[key[::-1]].tolist()
        least = max(column) - margin
        return [
            (s,)
            for s, estimate in zip(states[removed[0]], column)
            if estimate >= least and estimate > -inf
        ]

    return candidates
