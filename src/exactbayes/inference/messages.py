"""A network's factors as the leaves of a tree, whose messages last from one query to the next.

This is Shafer and Shenoy's propagation, on the binary tree of an elimination plan. The message
along an edge is the product of all the leaves on one side, summed down to the variables that the
other side has too. It is computed when a query first needs it, and is kept until the evidence on
its side changes.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import TypeAlias

from exactbayes.inference.costs import BYTES_A_UNIT
from exactbayes.inference.kernel import contract, restrict
from exactbayes.inference.plan import FactorShape, Plan
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Variable, combinations
from exactbayes.numbers.arithmetic import product

Allowed: TypeAlias = Mapping[Variable, frozenset[int]]
# The node that sends a message, and the node that receives it.
Edge: TypeAlias = tuple[int, int]

# However small it is, a message takes this much work.
_WORK_PER_MESSAGE = 25


class MessageTree:
    """The tree of some factors of whole numbers. Its nodes are numbered as a plan's shapes are.

    `memory` is the work that all its messages would count for, if they were held at once.
    """

    def __init__(self, factors: Sequence[Factor]) -> None:
        self._given = [Factor(factor.scope, factor.weights) for factor in factors]
        self._leaves = list(self._given)
        scale = product(factor.scale for factor in factors)
        assert isinstance(scale, int)
        self._scale = Factor((), {(): 1}, scale)
        # Each variable is observed, and asked about, in the first leaf that has it.
        self.homes: dict[Variable, int] = {}
        for leaf, factor in enumerate(factors):
            for variable in factor.scope:
                self.homes.setdefault(variable, leaf)
        shapes = [FactorShape(factor.scope, len(factor.weights)) for factor in factors]
        plan = Plan(shapes, {variable: variable.size for variable in self.homes}).finish(())
        self._neighbours: list[list[int]] = [[] for _ in plan.shapes]
        # For each node but the root: its parent, and the variables on the edge between them.
        self._parents: dict[int, int] = {}
        self._separators: dict[int, tuple[Variable, ...]] = {}
        self._work = [_WORK_PER_MESSAGE + len(factor.weights) for factor in factors]
        for node, step in enumerate(plan.steps, plan.given):
            self._work.append(_WORK_PER_MESSAGE + combinations((*step.result.scope, *step.removed)))
            for child in step.inputs:
                others = (plan.shapes[other].scope for other in step.inputs if other != child)
                outside = set(step.result.scope).union(*others)
                self._separators[child] = tuple(v for v in plan.shapes[child].scope if v in outside)
                self._parents[child] = node
                self._neighbours[child].append(node)
                self._neighbours[node].append(child)
        cells = sum(combinations(step.result.scope) for step in plan.steps)
        self.memory = cells * (scale.bit_length() // 8 + 100) // BYTES_A_UNIT
        self._allowed: Allowed = {}
        self._messages: dict[Edge, Factor] = {}

    def observe(self, allowed: Allowed) -> None:
        """Replace the evidence, and forget the messages that its changes reach."""
        changed = {self.homes[variable] for variable in differences(self._allowed, allowed)}
        for leaf in changed:
            given = self._given[leaf]
            here = {v: allowed[v] for v in given.scope if v in allowed and self.homes[v] == leaf}
            self._leaves[leaf] = restrict(given, here, given.scope)
        stale = [(leaf, node) for leaf in changed for node in self._neighbours[leaf]]
        for sender, receiver in stale:
            # A message is held only while all those that it was made from are.
            if self._messages.pop((sender, receiver), None) is not None:
                stale += [(receiver, node) for node in self._neighbours[receiver] if node != sender]
        self._allowed = allowed

    def around(self, variables: Iterable[Variable]) -> tuple[list[int], list[Edge]]:
        """The leaves of the least subtree that has these variables, and the edges into it."""
        nodes = {self.homes[variable] for variable in variables} or {0}
        # A parent's number is above its child's, so the lowest climbs until all have met.
        climbing = list(nodes)
        heapify(climbing)
        while len(climbing) > 1:
            if (parent := self._parents[heappop(climbing)]) not in nodes:
                nodes.add(parent)
                heappush(climbing, parent)
        if len(nodes) == 1:
            # The message into a leaf would serve no other, so it is not worth keeping.
            nodes.update(self._neighbours[min(nodes)])
        ordered = sorted(nodes)
        edges = [(other, n) for n in ordered for other in self._neighbours[n] if other not in nodes]
        return [node for node in ordered if node < len(self._leaves)], edges

    def lacking(self, edges: Iterable[Edge]) -> list[Edge]:
        """The messages still to be computed for these, each after those that it is made from."""
        needed = [edge for edge in edges if edge not in self._messages]
        for edge in needed:
            needed += [source for source in self._sources(edge) if source not in self._messages]
        return needed[::-1]

    def work(self, edges: Iterable[Edge]) -> int:
        return sum(self._work[sender] for sender, _ in edges)

    def send(self, edges: Iterable[Edge]) -> None:
        """Compute these messages, in this order."""
        unit = self._scale._replace(scale=1)
        for edge in edges:
            parts = [self._messages[source] for source in self._sources(edge)]
            if edge[0] < len(self._leaves):
                parts.append(self._leaves[edge[0]])
            left, right, *_ = *parts, unit, unit
            self._messages[edge] = contract(left, right, self._separators[min(edge)])

    def factors(self, leaves: Iterable[int], edges: Iterable[Edge]) -> list[Factor]:
        """A subtree's leaves and the messages into it, which stand for all the given factors."""
        messages = (self._messages[edge] for edge in edges)
        return [*(self._leaves[leaf] for leaf in leaves), *messages, self._scale]

    def _sources(self, edge: Edge) -> list[Edge]:
        sender, receiver = edge
        return [(node, sender) for node in self._neighbours[sender] if node != receiver]


def differences(one: Allowed, other: Allowed) -> Collection[Variable]:
    """The variables of which two sets of observations say different things."""
    return () if one is other else {variable for variable, _ in one.items() ^ other.items()}
