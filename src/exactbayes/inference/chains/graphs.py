"""The states that a chain reaches, and its communicating classes."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from exactbayes.base import limits
from exactbayes.numbers.arithmetic import Number

N = TypeVar("N", bound=Hashable)

_PROBED = frozenset(first + offset for first in (300, 3_000, 30_000) for offset in range(6))


class Transition(NamedTuple):
    """A move to the node at `target`, with what the monitors read on the way."""

    target: int
    probability: Number
    rewards: tuple[Any, ...]


class TooManyStatesError(Exception):
    """A chain has more nodes or edges than the limit. `found` is its number of nodes so far."""

    def __init__(self, found: int) -> None:
        super().__init__()
        self.found = found


class Graph(Generic[N]):
    """The `nodes` that can be reached from some starts, which come first, and the `edges` of each.

    With a `depth`, a node that is that many steps away has no edges. `probe` is shown a few moves
    to new nodes once there are many, so that it can refuse a chain that has no end of them.
    """

    def __init__(
        self,
        starts: Iterable[N],
        moves: Callable[[N], Iterable[tuple[N, Number, tuple[Any, ...]]]],
        depth: int | None = None,
        probe: Callable[[N, N], None] = lambda node, target: None,
    ) -> None:
        self.nodes = nodes = list(dict.fromkeys(starts))
        self.places = places = {node: place for place, node in enumerate(nodes)}
        self.edges: list[list[Transition]] = []
        steps = count = 0
        while len(self.edges) < len(nodes) and steps != depth:
            for node in nodes[len(self.edges) :]:
                edges = []
                for target, probability, rewards in moves(node):
                    if (place := places.setdefault(target, len(nodes))) == len(nodes):
                        nodes.append(target)
                        if place in _PROBED:
                            probe(node, target)
                    edges.append(Transition(place, probability, rewards))
                self.edges.append(edges)
                count += len(edges)
                if len(nodes) > limits.CHAIN_STATES or count > limits.CHAIN_CASES:
                    raise TooManyStatesError(len(nodes))
            steps += 1
        self.edges += [[] for _ in nodes[len(self.edges) :]]

    def nodes_after(self, starts: Iterable[N], steps: int) -> list[N]:
        """The nodes that are exactly so many steps from some starts, or all if that takes long."""
        places = frozenset(self.places[start] for start in starts)
        marked, marked_step, step, work = places, 0, 0, 0
        while step < steps:
            work += sum(len(self.edges[place]) for place in places)
            if work > limits.CHAIN_CASES:
                return self.nodes
            places = frozenset(edge.target for place in places for edge in self.edges[place])
            step += 1
            if places == marked:
                steps = step + (steps - step) % (step - marked_step)
            if step > 2 * marked_step:
                marked, marked_step = places, step
        return [self.nodes[place] for place in places]

    def matrix(self) -> dict[int, dict[int, Number]]:
        """The probability of each step, by the places of its two nodes."""
        rows: dict[int, dict[int, Number]] = {}
        for place, edges in enumerate(self.edges):
            row = rows[place] = {}
            for target, probability, _ in edges:
                row[target] = row[target] + probability if target in row else probability
        return rows


def components(rows: Mapping[int, Iterable[int]]) -> Iterator[list[int]]:
    """The strongly connected parts, each after all that it leads to, by Tarjan's method.

    A target that has no row is passed over.
    """
    order: dict[int, int] = {}
    lowest: dict[int, int] = {}
    stack: list[int] = []
    for root in rows:
        path = [] if root in order else [(root, iter(rows[root]), len(stack))]
        while path:
            node, targets, height = path[-1]
            if node not in order:
                order[node] = lowest[node] = len(order)
                stack.append(node)
            for target in targets:
                if target not in order and target in rows:
                    path.append((target, iter(rows[target]), len(stack)))
                    break
                if target in lowest:
                    lowest[node] = min(lowest[node], lowest[target])
            else:
                path.pop()
                if lowest[node] == order[node]:
                    component, stack[height:] = stack[height:], []
                    for member in component:
                        del lowest[member]
                    yield component
                else:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])


def closed_classes(rows: Mapping[int, Mapping[int, Any]]) -> list[list[int]]:
    """The communicating classes that are never left."""
    classes = ((component, set(component)) for component in components(rows))
    return [part for part, inside in classes if all(inside.issuperset(rows[n]) for n in part)]
