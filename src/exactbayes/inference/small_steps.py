"""Products of arrays of whole numbers, and the steps that are quicker to take than to plan."""

from collections.abc import Collection, Iterable, Sequence
from math import prod
from typing import Any

import numpy as np

from exactbayes.inference.array_tables import Table, decoded
from exactbayes.inference.costs import LONG_PRODUCT, WORD_BITS
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.long_numbers import quickest_integer

# Each sweep takes the steps of up to so many cells. The smallest first join the fewest variables.
_SWEEPS = 32, 256, 1_024
_FEW_CELLS, _MOST_TABLES, _MOST_BITS = 16, 16, 2_000
# The last of the labels that `einsum` allows.
_LAYER = 51
_as_long = np.frompyfunc(quickest_integer(), 1, 1)


def summed(
    tables: Iterable[Table], variables: Sequence[Variable], scope: tuple[Variable, ...]
) -> Table:
    """The product of tables over these `variables`, summed down to `scope`."""
    operands: list[Any] = []
    label, bits, area = variables.index, 0.0, 0.0
    for table_scope, cells, table_bits in tables:
        operands += decoded(cells), [_LAYER, *map(label, table_scope)]
        area += bits * table_bits
        bits += table_bits
    if area > LONG_PRODUCT:
        operands[::2] = map(_as_long, operands[::2])
    elif bits >= WORD_BITS:
        operands[0] = operands[0].astype(object, copy=False)
    return scope, np.einsum(*operands, [_LAYER, *map(label, scope)]), bits


def fewer(
    tables: Sequence[Table], sizes: dict[Variable, int], keep: Collection[Variable]
) -> list[Table]:
    """Fewer tables that sum down to the same. If it is quick, that is one table over `keep`."""
    left, size = dict(enumerate(tables)), sizes.__getitem__
    # The tables that have each variable, by their keys in `left`.
    holders: dict[Variable, set[int]] = {variable: set() for variable in reversed(sizes)}
    for index, table in left.items():
        for variable in table[0]:
            holders[variable].add(index)
    for most in _SWEEPS:
        if len(left) <= _MOST_TABLES and prod(map(size, holders)) <= _FEW_CELLS:
            break
        for variable in [*holders]:
            holding = holders.get(variable)
            if not holding or len(holding) > _MOST_TABLES or variable in keep:
                continue
            union: list[Variable] = []
            cells, bits = 1, 0.0
            for part in holding:
                scope, _, table_bits = left[part]
                bits += table_bits
                for other in scope:
                    if other not in union:
                        union.append(other)
                        cells *= sizes[other]
            if cells > most or bits > _MOST_BITS:
                continue
            # The product takes the key of the last of its tables.
            holders[variable], kept = set(), []
            for other in union:
                others = holders[other]
                others -= holding
                if others or other in keep:
                    kept.append(other)
                    others.add(part)
                else:
                    del holders[other]
            left[part] = summed(map(left.pop, holding), union, tuple(kept))
    bits = sum([table_bits for _, _, table_bits in left.values()])
    if len(left) > _MOST_TABLES or bits > _MOST_BITS or prod(map(size, holders)) > most:
        return list(left.values())
    return [summed(left.values(), [*holders], tuple([v for v in holders if v in keep]))]
