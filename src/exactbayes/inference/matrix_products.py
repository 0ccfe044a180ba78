"""A step of a plan as a stack of matrix products."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

from exactbayes.inference.plan import Plan
from exactbayes.model.network.variable import Variable

# A call of BLAS takes as long as this many products without it. So few cannot overflow a sum.
_SMALL_MATRICES = 300
# NumPy copies a shorter run of cells more slowly than it fetches each from a list of places.
_SHORT_RUN = 16


class Operand(NamedTuple):
    """A table as a stack of matrices: its axes go in this `order`, and then take this `shape`.

    If it `is_scattered`, that needs a copy, in which only short runs of cells stay together.
    """

    table: int
    order: tuple[int, ...]
    shape: tuple[int, ...]
    is_scattered: bool


class Product(NamedTuple):
    """A step of a plan as the product of two stacks of matrices.

    If it `is_wide`, its matrices are so many and so small that they are stacked last.
    """

    left: Operand
    right: Operand
    axes: Sequence[Variable]
    shape: tuple[int, ...]
    is_wide: bool


def product_of(plan: Plan, index: int, earlier: Mapping[int, Product]) -> Product:
    """The product that makes the table at `index`. Both inputs have every variable that goes."""
    step, size = plan.steps[index - plan.given], plan.sizes.__getitem__
    # The larger keeps the order of its axes as far as it can, which often saves a copy.
    a, b = sorted(step.inputs, key=lambda part: plan.shapes[part].cells)
    one, other = (earlier[i].axes if i in earlier else plan.shapes[i].scope for i in (a, b))
    summed = [v for v in other if v in step.removed]
    stack = [v for v in other if v in one and v not in summed]
    rows, columns = [v for v in one if v not in other], [v for v in other if v not in one]
    stacked = prod(map(size, stack))
    is_wide = step.products < stacked * min(stacked, _SMALL_MATRICES)

    def laid_out(*groups: list[Variable]) -> list[list[Variable]]:
        return [*groups, stack] if is_wide else [stack, *groups]

    def operand(table: int, axes: Sequence[Variable], groups: list[list[Variable]]) -> Operand:
        order, shape, run, is_copied = [0], [-1], 1, False
        for group in groups:
            cells = 1
            for variable in group:
                axis = 1 + axes.index(variable)
                if axis != order[-1] + 1:
                    run, is_copied = 1, is_copied or cells > 1
                order.append(axis)
                cells *= size(variable)
                run *= size(variable)
            shape.append(cells)
        return Operand(table, tuple(order), tuple(shape), is_copied and run < _SHORT_RUN)

    left = operand(a, one, laid_out(rows, summed))
    right = operand(b, other, laid_out(summed, columns))
    axes = [v for group in laid_out(rows, columns) for v in group]
    return Product(left, right, axes, (-1, *map(size, axes)), is_wide)
