"""Plans an elimination from the factors' shapes alone, so that its cost is known beforehand."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from heapq import heappop, heappush
from math import inf, prod
from typing import NamedTuple, TypeAlias

from exactbayes.inference.costs import WORK_PER_CELL
from exactbayes.model.network.variable import Variable

# What each variable's fill counts for. With none only sizes count, which is quicker.
FillWeight: TypeAlias = Callable[[Variable], float] | None

# A variable with more neighbours than this is not scored: it goes last, as scoring is quadratic.
_HUB = 48


class FactorShape(NamedTuple):
    """A factor's variables, and a bound on its cells that are not 0.

    No cell of a product, however it is summed, exceeds 2 to the sum of its factors' `bits`.
    """

    scope: tuple[Variable, ...]
    cells: int
    bits: float = 0


class PlanStep:
    """One step of a plan: multiply the one or two factors at `inputs`, and sum out `removed`."""

    def __init__(
        self,
        inputs: tuple[int, ...],
        removed: tuple[Variable, ...],
        result: FactorShape,
        products: int,
    ) -> None:
        self.inputs, self.removed, self.result, self.products = inputs, removed, result, products
        self.work = products + WORK_PER_CELL * result.cells


_UNIT = FactorShape((), 1)


class Plan:
    """The steps of a variable elimination.

    `shapes` are those of the `given` factors, and then of each step's result.
    """

    def __init__(self, shapes: Iterable[FactorShape], sizes: Mapping[Variable, int]) -> None:
        self.shapes, self.sizes = list(shapes), sizes
        self.given = len(self.shapes)
        self.steps: list[PlanStep] = []
        self.unused = list(range(self.given))
        self._holders = holders = dict.fromkeys(sizes, 0)
        for shape in self.shapes:
            for variable in shape.scope:
                holders[variable] += 1

    @property
    def work(self) -> int:
        return sum(step.work for step in self.steps)

    def eliminate(self, keep: Collection[Variable], fill_weight: FillWeight = lambda _: 1) -> None:
        """Add the steps that remove every variable but those in `keep`."""
        scopes = [self.shapes[index].scope for index in self.unused]
        order = _order(scopes, self.sizes, keep, fill_weight)
        last = len(order)
        position = (dict.fromkeys(keep, last) | dict(zip(order, range(last)))).__getitem__
        # A factor waits in the bucket of the first of its variables to go.
        buckets: list[list[int]] = [[] for _ in range(last + 1)]
        for index, scope in zip(self.unused, scopes):
            buckets[min(map(position, scope)) if scope else last].append(index)
        for bucket in filter(None, buckets[:last]):
            index = self._merge(bucket, keep)
            scope = self.shapes[index].scope
            buckets[min(map(position, scope)) if scope else last].append(index)
        self.unused = buckets[last]

    def remove_first(
        self,
        variables: Iterable[Variable],
        keep: Collection[Variable],
        most_neighbours: float = inf,
    ) -> None:
        """Add the steps that remove these variables in this order, but for those with too many."""
        unused = dict.fromkeys(self.unused)
        holders: dict[Variable, list[int]] = defaultdict(list)

        def file(index: int) -> None:
            unused[index] = None
            for variable in self.shapes[index].scope:
                holders[variable].append(index)

        for index in self.unused:
            file(index)
        for variable in variables:
            bucket = [index for index in holders[variable] if index in unused]
            joined = {other for index in bucket for other in self.shapes[index].scope}
            if bucket and len(joined) - 1 <= most_neighbours:
                for index in bucket:
                    del unused[index]
                file(self._merge(bucket, keep))
        self.unused = list(unused)

    def finish(self, keep: Collection[Variable], fill_weight: FillWeight = lambda _: 1) -> "Plan":
        """Add the steps that leave one factor, over those of `keep` that any factor has."""
        self.eliminate(keep, fill_weight)
        if len(self.unused) > 1:
            self._merge(self.unused, keep)
        return self

    def _merge(self, indexes: Iterable[int], keep: Collection[Variable]) -> int:
        # Among equals the oldest go first, so that many small factors multiply as a balanced tree.
        heap = sorted([(self.shapes[index].cells, index) for index in indexes])
        while len(heap) > 2:
            result = self.multiply((heappop(heap)[1], heappop(heap)[1]), keep)
            heappush(heap, (self.shapes[result].cells, result))
        inputs = (heap[0][1], heap[1][1]) if len(heap) > 1 else (heap[0][1],)
        return self.multiply(inputs, keep)

    def add_outsides(self, parts: Sequence[int], unit: int) -> list[int]:
        """Add steps back down a finished plan, and give the place of each part's outside.

        That is the product of all the other given factors, summed down to the part's variables.
        `unit` is the place of a factor that is just 1.
        """
        way_up, wanted = list(enumerate(self.steps, self.given)), set(parts)
        for index, step in way_up:
            if not wanted.isdisjoint(step.inputs):
                wanted.add(index)
        outside = {len(self.shapes) - 1: unit}
        for index, step in reversed(way_up):
            for place, part in enumerate(step.inputs):
                if part in wanted:
                    inputs = (outside[index], *step.inputs[:place], *step.inputs[place + 1 :])
                    outside[part] = self.multiply(inputs, self.shapes[part].scope)
        return [outside[part] for part in parts]

    def add_marginals(self, variables: Sequence[Variable], unit: int) -> list[int]:
        """Add steps that sum the whole product down to each variable, and give their places.

        Any factor times its outside is the whole product, summed down to that factor's variables.
        A variable that no factor has gets the total.
        """
        total, shapes = len(self.shapes) - 1, self.shapes
        # The way down passes nearly every result anyway. To reach a given factor takes a step more.
        costs = [shape.cells for shape in shapes]
        for step in self.steps:
            for part in step.inputs:
                if part < self.given:
                    costs[part] += step.products
        dearest_first = sorted(range(total), key=costs.__getitem__, reverse=True)
        cheapest = {variable: part for part in dearest_first for variable in shapes[part].scope}
        parts = {variable: cheapest[variable] for variable in variables if variable in cheapest}
        outsides = self.add_outsides([*parts.values()], unit)
        places = {
            variable: self.multiply((part, outside), (variable,))
            for (variable, part), outside in zip(parts.items(), outsides)
        }
        return [places.get(variable, total) for variable in variables]

    def multiply(self, inputs: tuple[int, ...], keep: Collection[Variable]) -> int:
        """Add a step, which removes each variable that neither `keep` nor an unused factor has."""
        sizes, holders, one = self.sizes, self._holders, self.shapes[inputs[0]]
        other = self.shapes[inputs[1]] if len(inputs) > 1 else _UNIT
        left, right = one.scope, other.scope
        union, scope, removed = [*left], [], []
        left_only = right_only = cells = 1
        for variable in right:
            if variable not in left:
                union.append(variable)
                right_only *= sizes[variable]
        for variable in union:
            if variable not in right:
                left_only *= sizes[variable]
            elif variable in left:
                holders[variable] -= 1
            if holders[variable] > 1 or variable in keep:
                scope.append(variable)
                cells *= sizes[variable]
            else:
                removed.append(variable)
        products = min(one.cells * other.cells, one.cells * right_only, other.cells * left_only)
        result = FactorShape(tuple(scope), min(cells, products), one.bits + other.bits)
        self.shapes.append(result)
        self.steps.append(PlanStep(inputs, tuple(removed), result, products))
        return len(self.shapes) - 1


class Bucket(NamedTuple):
    """A bucket of bucket elimination: all that is multiplied to remove one variable.

    It takes the `factors` at these indexes and the results of `earlier` buckets, and its result is
    over `scope`. The last bucket removes nothing, and gathers all that is left.
    """

    removed: tuple[Variable, ...]
    scope: tuple[Variable, ...]
    factors: list[int]
    earlier: list[int]


def buckets_of(
    scopes: Sequence[tuple[Variable, ...]], sizes: Mapping[Variable, int]
) -> list[Bucket]:
    """The buckets for factors with these scopes. A variable that has no size is fixed."""
    scopes = [tuple([v for v in scope if v in sizes]) for scope in scopes]
    order = _order([*scopes, *((variable,) for variable in sizes)], sizes, (), lambda _: 1)
    position, last = dict(zip(order, range(len(order)))).__getitem__, len(order)
    buckets = [Bucket((variable,), (), [], []) for variable in order] + [Bucket((), (), [], [])]
    for index, scope in enumerate(scopes):
        buckets[min(map(position, scope), default=last)].factors.append(index)
    for place, (removed, _, factors, earlier) in enumerate(buckets[:-1]):
        union = set(removed).union(
            *(scopes[i] for i in factors), *(buckets[i].scope for i in earlier)
        )
        scope = tuple(sorted(union, key=position)[1:])
        buckets[place] = Bucket(removed, scope, factors, earlier)
        buckets[position(scope[0]) if scope else last].earlier.append(place)
    return buckets


def _order(
    scopes: Sequence[tuple[Variable, ...]],
    sizes: Mapping[Variable, int],
    keep: Collection[Variable],
    fill_weight: FillWeight,
) -> list[Variable]:
    """A greedy elimination order: by least fill, and then by smallest table."""
    neighbours: dict[Variable, set[Variable]] = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            neighbours[variable].update(scope)
    # Ties go to the first seen, so that no order depends on a hash.
    rank, size = dict(zip(neighbours, range(len(neighbours)))), sizes.__getitem__

    def score(variable: Variable) -> tuple[float, int, int, Variable]:
        """Fill is slow to count, so it is taken as 0 until that makes the variable the best."""
        around = neighbours[variable]
        if len(around) > _HUB:
            return inf, len(around), rank[variable], variable
        return 0, prod(map(size, around)), rank[variable], variable

    def fill_in(around: set[Variable]) -> int:
        fill = 0
        for other in around:
            if not around <= (adjacent := neighbours[other]):
                fill += size(other) * sum(map(size, around - adjacent))
        return fill

    scores = {variable: score(variable) for variable in neighbours if variable not in keep}
    heap, order = sorted(scores.values()), []
    while scores:
        best = heappop(heap)
        variable = best[-1]
        if scores.get(variable) is not best:
            continue
        around = neighbours[variable]
        # With one neighbour there is nothing to join.
        if fill_weight and not best[0] and len(around) > 2 and (fill := fill_in(around)):
            scores[variable] = new = (fill_weight(variable) * fill, *best[1:])
            heappush(heap, new)
            continue
        del scores[variable]
        order.append(variable)
        around.remove(variable)
        for neighbour in around:
            adjacent = neighbours[neighbour]
            adjacent.update(around)
            adjacent.remove(variable)
        for neighbour in around:
            if neighbour in scores:
                scores[neighbour] = new = score(neighbour)
                heappush(heap, new)
    return order
