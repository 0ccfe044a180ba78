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
_as_long = np.frompyfunc(quickest_integer(), 1, 1)


def summed(
    tables: Iterable[Table], axes: Sequence[Variable | None], scope: tuple[Variable, ...]
) -> Table:
    """The product, summed down to `scope`. `axes` are None, for the layer, and every variable."""
    operands: list[Any] = []
    label, bits, area = axes.index, 0.0, 0.0
    for table_scope, cells, table_bits in tables:
        operands += decoded(cells), [0, *map(label, table_scope)]
        area += bits * table_bits
        bits += table_bits
    if area > LONG_PRODUCT:
        operands[::2] = map(_as_long, operands[::2])
    elif bits >= WORD_BITS:
        operands[0] = operands[0].astype(object, copy=False)
    return scope, np.einsum(*operands, [0, *map(label, scope)]), bits


def fewer(
    tables: Sequence[Table], sizes: dict[Variable, int], keep: Collection[Variable]
) -> list[Table]:
    """Fewer tables that sum down to the same. If it is quick, that is one table over `keep`."""
    left, size = dict(enumerate(tables)), sizes.__getitem__
    holders: dict[Variable, dict[int, Table]] = {variable: {} for variable in reversed(sizes)}
    for index, table in left.items():
        for variable in table[0]:
            holders[variable][index] = table
    for most in _SWEEPS:
        if len(left) <= _MOST_TABLES and prod(map(size, holders)) <= _FEW_CELLS:
            break
        for variable, holding in [*holders.items()]:
            if not 0 < len(holding) <= _MOST_TABLES or variable in keep:
                continue
            met: tuple[Variable, ...] = ()
            bits = 0.0
            for scope, _, table_bits in holding.values():
                met += scope
                bits += table_bits
            union = dict.fromkeys(met)
            if prod(map(size, union)) > most or bits > _MOST_BITS:
                continue
            bucket, kept = [*holding.values()], []
            for part in [*holding]:
                for other in left.pop(part)[0]:
                    del holders[other][part]
            for other in union:
                if holders[other] or other in keep:
                    kept.append(other)
                else:
                    del holders[other]
            left[part] = table = summed(bucket, [None, *union], tuple(kept))
            for other in kept:
                holders[other][part] = table
    bits = sum([table_bits for _, _, table_bits in left.values()])
    if len(left) > _MOST_TABLES or bits > _MOST_BITS or prod(map(size, holders)) > most:
        return list(left.values())
    return [summed(left.values(), [None, *holders], tuple([v for v in holders if v in keep]))]
