"""The outline of some regions of the plane, whose sides may be curved.

Each cell of a grid is clipped by each side in turn, so corners stay sharp and thin strips are kept.
The edges that two cells share cancel, and those that are left are chained.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise, product
from math import dist
from typing import TypeAlias

from exactbayes.apps.pictures.plots.floats import float_function
from exactbayes.apps.pictures.plots.picture import Point, rectangle
from exactbayes.apps.pictures.plots.sampling import Window
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.symbolic.monomials import VariableSymbol

# Whether a point of the grid is on the inner side.
_Side: TypeAlias = Callable[[Point], bool]
_Edge: TypeAlias = tuple[Point, Point]

_CELLS = 48
_HALVINGS = 22


class Outline:
    """The `loops` around some regions that are apart, within two windows, and their `borders`.

    The edge of a window is no border, and nor is the seam between two of the regions.
    """

    def __init__(
        self,
        regions: Iterable[Region],
        symbols: Sequence[VariableSymbol],
        windows: Sequence[Window],
    ) -> None:
        self._symbols, self._windows = symbols, windows
        side = cache(self._side)
        self._regions = [
            [side(function) for slab in region.slabs for function, _ in slab.sides()]
            for region in regions
        ]
        counts = Counter(edge for sides in self._regions for edge in _edges(sides))
        edges = list((counts - Counter({(b, a): n for (a, b), n in counts.items()})).elements())
        self.loops = self._scaled(_chains(edges))
        self.borders = self._scaled(_chains(filter(self._is_border, edges)))

    def _point(self, point: Point) -> Point:
        x, y = (window.low + window.span * at / _CELLS for window, at in zip(self._windows, point))
        return x, y

    def _scaled(self, chains: Iterable[list[Point]]) -> list[list[Point]]:
        return [list(map(self._point, chain)) for chain in chains]

    def _side(self, number: Number) -> _Side:
        function = float_function(number, self._symbols, is_rough=True)
        return cache(lambda point: function(*self._point(point)) > 0)

    def _is_border(self, edge: _Edge) -> bool:
        """Whether what lies just outside an edge is in none of the regions."""
        (x, y), (u, v) = edge
        reach = 0.1 / dist(*edge)
        outside = (x + u) / 2 + (v - y) * reach, (y + v) / 2 - (u - x) * reach
        return not any(all(side(outside) for side in sides) for sides in self._regions)


def _edges(sides: Sequence[_Side]) -> Iterator[_Edge]:
    """The edges of the part of each cell that is within all the sides, anticlockwise."""
    for x, y in product(range(_CELLS), repeat=2):
        polygon = rectangle(x, x + 1, y, y + 1)
        if all(any(map(side, polygon)) for side in sides):
            for side in sides:
                polygon = list(_clipped(polygon, side))
            corners = [(round(a, 4), round(b, 4)) for a, b in polygon]
            yield from ((a, b) for a, b in pairwise(corners + corners[:1]) if a != b)


def _clipped(polygon: list[Point], side: _Side) -> Iterator[Point]:
    for start, end in pairwise(polygon + polygon[:1]):
        if side(start):
            yield start
        if side(start) != side(end):
            inner, outer = (start, end) if side(start) else (end, start)
            for _ in range(_HALVINGS):
                middle = (inner[0] + outer[0]) / 2, (inner[1] + outer[1]) / 2
                inner, outer = (middle, outer) if side(middle) else (inner, middle)
            yield inner


def _chains(edges: Iterable[_Edge]) -> Iterator[list[Point]]:
    """The edges joined end to start. Chains that do not close are followed from their starts."""
    onward: dict[Point, list[Point]] = {}
    for start, end in edges:
        onward.setdefault(start, []).append(end)
    reached = {end for ends in onward.values() for end in ends}
    for start in sorted(onward, key=reached.__contains__):
        while onward[start]:
            chain = [start]
            while onward.get(chain[-1]):
                chain.append(onward[chain[-1]].pop())
            yield chain
