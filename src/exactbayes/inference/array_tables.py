"""Factors as arrays, and what the evidence lets a query drop from them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactbayes.base import limits
from exactbayes.inference.costs import WORD_BITS
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.graph import reach
from exactbayes.model.network.variable import Key, Variable, combinations

# The first axis holds layers: one for each prime, or just one for whole numbers.
Array: TypeAlias = NDArray[Any]
Cells: TypeAlias = "Array | CodedCells"
# A table's variables, its cells, and its bits as in a `FactorShape`.
Table: TypeAlias = tuple[tuple[Variable, ...], Cells, float]
States: TypeAlias = Mapping[Variable, list[int]]

_MANY_CELLS = 2_000


class CodedCells:
    """Many long numbers, as places in `values`, which are quicker to move. 0 stands for 0.

    It is no array, so that nothing can take its codes for the numbers.
    """

    def __init__(self, codes: Array, values: Array) -> None:
        self.codes, self.values, self.shape, self.size = codes, values, codes.shape, codes.size

    def take(self, places: Any, axis: int | None = None) -> "CodedCells":
        return CodedCells(self.codes.take(places, axis), self.values)


def decoded(cells: Cells) -> Array:
    return cells.values[cells.codes] if isinstance(cells, CodedCells) else cells


def support(cells: Cells) -> Array:
    """Which cells are not 0."""
    return (cells.codes if isinstance(cells, CodedCells) else cells).astype(bool)


def arranged(cells: Cells, order: Sequence[int], shape: Sequence[int]) -> Cells:
    """The cells with their axes put in this order, and then reshaped."""
    if isinstance(cells, CodedCells):
        return CodedCells(cells.codes.transpose(order).reshape(shape), cells.values)
    return cells.transpose(order).reshape(shape)


class ArrayFactor(NamedTuple):
    """A factor as a dense array.

    No cell exceeds 2**`bits`, and no sum over its last variable exceeds 2**`row_bits`. If some
    cells are 0, `usual` has the state of each variable with the fewest of those.
    """

    scope: tuple[Variable, ...]
    cells: Cells
    bits: float = 0
    row_bits: float = 0
    usual: Key = ()


def as_array(factor: Factor) -> ArrayFactor | None:
    """A factor as an array.

    None unless it is of whole numbers from 0 up, and small enough to hold with its zeros.
    """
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
    layer = [0] * len(weights)
    cells[layer, *places] = np.array(list(weights.values()), cells.dtype)
    is_long = _bits(most * cells.shape[-1]) >= WORD_BITS
    row_bits = _bits(int(cells.sum(-1, object if is_long else None, keepdims=True).max()))
    usual = () if cells.all() else [np.bincount(states, minlength=1).argmax() for states in places]
    array = ArrayFactor(scope, cells, bits, row_bits, tuple(map(int, usual)))
    if cells.dtype != object or cells.size <= _MANY_CELLS:
        return array
    codes = {value: code for code, value in enumerate(dict.fromkeys([0, *weights.values()]))}
    coded = CodedCells(np.zeros(cells.shape, np.int32), np.array(list(codes), object))
    coded.codes[layer, *places] = list(map(codes.__getitem__, weights.values()))
    return array._replace(cells=coded)


def _bits(most: int) -> float:
    """The logarithm, rounded up to sixteenths, which floats add exactly."""
    shift = max(0, most.bit_length() - 20)
    return shift + ((max(1, -(-most >> shift)) ** 16 - 1).bit_length()) / 16


def laid_out(
    factors: Sequence[ArrayFactor], states: States
) -> tuple[list[Table], dict[Variable, int]]:
    """The tables over just these states, and how many states each variable has left."""
    tables: list[Table] = []
    sizes: dict[Variable, int] = {}
    is_unrestricted = states.keys().isdisjoint
    for full_scope, cells, bits, row_bits, _ in factors:
        scope, more = full_scope, 0
        if not is_unrestricted(full_scope):
            scope, cells = cut(full_scope, cells, states)
        # The first table to have a variable bears what summing over it can add to a length.
        for variable in scope:
            if variable not in sizes:
                sizes[variable] = len(states[variable]) if variable in states else variable.size
                if variable is full_scope[-1]:
                    bits = row_bits
                else:
                    more += (sizes[variable] - 1).bit_length()
        tables.append((scope, cells, bits + more))
    return tables, sizes


def cut(
    scope: Sequence[Variable], cells: Cells, states: States
) -> tuple[tuple[Variable, ...], Cells]:
    """A table cut down to these places along its axes. An axis that is left with one goes."""
    axes: list[Variable] = []
    for variable in scope:
        if places := states.get(variable):
            if len(places) == 1:
                cells = cells.take(places[0], 1 + len(axes))
                continue
            cells = cells.take(places, 1 + len(axes))
        axes.append(variable)
    return tuple(axes), cells


def cut_off(
    factors: Sequence[ArrayFactor], states: States, keep: Sequence[Variable]
) -> Sequence[ArrayFactor]:
    """The factors, without those that the evidence separates from `keep`.

    Those only scale the answer, so long as the evidence is possible. One case often shows that.
    Otherwise they stay, but as zeros and ones.
    """
    around: dict[Variable, list[Variable]] = defaultdict(list)
    for scope, _, _, _, _ in factors:
        for variable in scope:
            around[variable] += scope
    fixed = [variable for variable, allowed in states.items() if len(allowed) == 1]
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
    case |= {variable: allowed[0] for variable, allowed in states.items()}
    for scope, cells, _, _, _ in apart:
        codes = cells.codes if isinstance(cells, CodedCells) else cells
        if not codes.item(0, *map(case.__getitem__, scope)):
            break
    else:
        return near
    return near + [
        ArrayFactor(scope, support(cells).astype(np.int64), 0, _bits(scope[-1].size))
        for scope, cells, *_ in apart
    ]


def possible_states(tables: Sequence[Table]) -> dict[Variable, list[int]]:
    """The places of a variable's possible states, where some table is all zeros at the others."""
    supports = ((scope, support(cells)[0]) for scope, cells, _ in tables if scope)
    sparse = [(scope, marks) for scope, marks in supports if not marks.all()]
    holders: dict[Variable, list[int]] = defaultdict(list)
    for index, (scope, _) in enumerate(sparse):
        for variable in scope:
            holders[variable].append(index)
    places, pending = dict[Variable, list[int]](), dict.fromkeys(reversed(range(len(sparse))))
    while pending:
        index, _ = pending.popitem()
        scope, marks = sparse[index]
        for axis, variable in enumerate(scope):
            if variable in places:
                marks = marks.take(places[variable], axis)
        for axis, variable in enumerate(scope):
            others = *range(axis), *range(axis + 1, len(scope))
            alive = np.logical_or.reduce(marks, others).tolist()
            if not all(alive):
                places[variable] = list(compress(places.get(variable, range(len(alive))), alive))
                if not places[variable]:
                    return places
                pending |= {other: None for other in holders[variable] if other != index}
    return places
