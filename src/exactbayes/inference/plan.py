"""Plans an elimination from the factors' shapes alone, so that its cost is known beforehand."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import heapify, heappop, heappush
from math import prod
from typing import NamedTuple

from exactbayes.inference.costs import WORK_PER_CELL
from exactbayes.network.variable import Variable

# A variable with more neighbours than this is not scored: it goes last, as scoring is quadratic.
_HUB = 48


class Shape(NamedTuple):
    """A factor's variables, and a bound on how many of its cells are not 0."""

    scope: tuple[Variable, ...]
    cells: int


class Step(NamedTuple):
    """Multiply the factors at `inputs` and remove `removed`. The result is the next factor."""

    inputs: tuple[int, ...]
    removed: tuple[Variable, ...]
    result: Shape
    products: int

    @property
    def work(self) -> int:
        return self.products + WORK_PER_CELL * self.result.cells


class Plan:
    """Steps that reduce a list of factors, to which each step appends its result."""

    def __init__(self, shapes: Iterable[Shape], sizes: Mapping[Variable, int]) -> None:
        self.steps: list[Step] = []
        self._sizes = sizes
        self._live = dict(enumerate(shapes))
        self._count = len(self._live)
        self._holders: dict[Variable, dict[int, None]] = {}
        for index, shape in self._live.items():
            for variable in shape.scope:
                self._holders.setdefault(variable, {})[index] = None

    @property
    def work(self) -> int:
        return sum(step.work for step in self.steps)

    def eliminate(self, keep: Collection[Variable]) -> None:
        """Add the steps that remove every variable but those in `keep`."""
        for variable in _order([shape.scope for shape in self._live.values()], self._sizes, keep):
            if self._holders[variable]:
                self._merge(self._holders[variable], keep)

    def finish(self, keep: Collection[Variable]) -> None:
        """Add the steps that leave one factor, over those of `keep` that any factor has."""
        self.eliminate(keep)
        if len(self._live) > 1:
            self._merge(self._live, keep)

    def _merge(self, indexes: Iterable[int], keep: Collection[Variable]) -> None:
        # Among equals the oldest go first, so that many small factors multiply as a balanced tree.
        heap = [(self._live[index].cells, index) for index in indexes]
        heapify(heap)
        while True:
            inputs = tuple(heappop(heap)[1] for _ in range(min(2, len(heap))))
            result = self._add_step(inputs, keep)
            if not heap:
                return
            heappush(heap, (self._live[result].cells, result))

    def _add_step(self, inputs: tuple[int, ...], keep: Collection[Variable]) -> int:
        shapes = [self._live.pop(index) for index in inputs]
        for index, shape in zip(inputs, shapes):
            for variable in shape.scope:
                del self._holders[variable][index]
        union = dict.fromkeys(variable for shape in shapes for variable in shape.scope)
        scope = tuple(v for v in union if v in keep or self._holders[v])
        products = min(
            prod(shape.cells for shape in shapes),
            *(s.cells * prod(self._sizes[v] for v in union if v not in s.scope) for s in shapes),
        )
        result = Shape(scope, min(products, prod(self._sizes[variable] for variable in scope)))
        removed = tuple(variable for variable in union if variable not in scope)
        self.steps.append(Step(inputs, removed, result, products))
        self._live[self._count] = result
        for variable in scope:
            self._holders[variable][self._count] = None
        self._count += 1
        return self._count - 1


def _order(
    scopes: Sequence[tuple[Variable, ...]],
    sizes: Mapping[Variable, int],
    keep: Collection[Variable],
) -> list[Variable]:
    """Greedy weighted min-fill. Variables are numbered so that no order depends on a hash."""
    variables = list(dict.fromkeys(variable for scope in scopes for variable in scope))
    number = {variable: index for index, variable in enumerate(variables)}
    size = [sizes[variable] for variable in variables]
    near: list[set[int]] = [set() for _ in variables]
    for scope in scopes:
        members = [number[variable] for variable in scope]
        for member in members:
            near[member].update(members)

    def score(node: int) -> tuple[int, int, int, int]:
        around = near[node]
        if len(around) > _HUB:
            return len(around), 0, 0, node
        fill = sum(size[a] * size[b] for a in around for b in around - near[a])
        return 0, fill, prod(size[a] for a in around), node

    scores = {n: score(n) for n, variable in enumerate(variables) if variable not in keep}
    heap = sorted(scores.values())
    order = []
    while heap:
        best = heappop(heap)
        node = best[-1]
        if scores.get(node) != best:
            continue
        del scores[node]
        order.append(variables[node])
        around = near[node] - {node}
        for neighbour in around:
            near[neighbour] |= around
            near[neighbour].discard(node)
        for neighbour in around:
            if neighbour in scores:
                scores[neighbour] = score(neighbour)
                heappush(heap, scores[neighbour])
    return order
