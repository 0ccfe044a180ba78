"""One multiplication of two dense tables, laid out as a stack of matrix products."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# The numbered variable along each axis of an array.
Axes: TypeAlias = Sequence[int]


class Product(NamedTuple):
    """The tables at `left` and `right`, with their axes put in these orders, are `depth` matrices
    each, of `rows` by `inner` and `inner` by `columns`. The result has `shape`.
    """

    left: int
    right: int
    left_order: list[int]
    right_order: list[int]
    depth: int
    rows: int
    inner: int
    columns: int
    shape: list[int]

    @property
    def cells(self) -> int:
        return self.depth * self.rows * self.columns


class Schedule:
    """Products in order. Each makes the next table. No cell of table i has more than `bits[i]`."""

    def __init__(
        self, axes: list[Axes], bits: list[int], sizes: Sequence[int], units: Sequence[int]
    ) -> None:
        self.axes, self.bits, self.given = axes, bits, len(axes)
        self.products: list[Product] = []
        self._sizes, self._units = sizes, units

    def multiply(self, left: int, right: int, needed: int) -> int:
        """Add a product, which sums away the shared variables that are not in the mask `needed`."""
        one, other, sizes = self.axes[left], self.axes[right], self._sizes
        stack, rows, inner, columns, right_stack, right_inner = [], [], [], [], [], []
        depth = height = length = width = 1
        for place, axis in enumerate(one):
            if axis not in other:
                rows.append(place)
                height *= sizes[axis]
            elif self._units[axis] & needed:
                stack.append(place)
                right_stack.append(other.index(axis))
                depth *= sizes[axis]
            else:
                inner.append(place)
                right_inner.append(other.index(axis))
                length *= sizes[axis]
        stack += rows
        axes = [one[place] for place in stack]
        for place, axis in enumerate(other):
            if axis not in one:
                columns.append(place)
                axes.append(axis)
                width *= sizes[axis]
        orders = stack + inner, right_stack + right_inner + columns
        shape = [sizes[axis] for axis in axes]
        self.products.append(Product(left, right, *orders, depth, height, length, width, shape))
        self.axes.append(axes)
        self.bits.append(self.bits[left] + self.bits[right] + (length - 1).bit_length())
        return len(self.axes) - 1

    def last_uses(self) -> dict[int, int]:
        """For each table that is multiplied, the last table made from it."""
        return {part: made for made, p in enumerate(self.products, self.given) for part in p[:2]}
