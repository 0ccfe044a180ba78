"""The path by a binary decision diagram, for a query that is mostly definitions.

Each random draw becomes independent yes-or-no choices, and each state of each variable a Boolean
function of those. OxiDD builds the functions, and they are weighed here, in whole numbers.
"""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, reduce
from heapq import heappop, heappush
from math import comb, gcd, prod
from operator import or_
from typing import NamedTuple, TypeAlias

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import DDMemoryError

from exactbayes.inference.circuits import (
    Circuit,
    Gate,
    circuit_of,
    depth_first_orders,
    reading_work,
    without_formulas,
)
from exactbayes.inference.costs import WORK_PER_NODE, Advance, weighing_work
from exactbayes.inference.elimination import Elimination
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number

Scope: TypeAlias = tuple[Variable, ...]
Weights: TypeAlias = Mapping[Key, Number]

# The first order runs alone up to so many nodes, since starting another costs about as much.
_HEAD_START = 50_000
# Each manager would reserve a gigabyte of stack for a worker thread that has nothing to do here.
os.environ.setdefault("OXIDD_STACK_SIZE", str(1 << 24))


class Diagram:
    """The functions of a circuit's variables, built one gate at a time in some order.

    `chances` has each choice's probability of yes, as a numerator and a denominator, and
    `first_choices` the place there at which each variable's choices start. A variable's functions
    hold only within `possible`, the cases that nothing has ruled out.
    """

    def __init__(self, most_nodes: int) -> None:
        # OxiDD collects garbage in a thread of its own once it is 95% full. With room to spare,
        # whether a diagram is within its limit does not depend on that thread's timing.
        capacity = min(most_nodes + most_nodes // 4 + 1, 1 << 30)
        # With a cache much smaller than the diagram, one operation can take exponential time.
        self.manager = BCDDManager(capacity, capacity // 2 + 1, 1)
        self.true, self.false = self.manager.true(), self.manager.false()
        self.possible = self.true
        self.chances: list[tuple[int, int]] = []
        self.first_choices: dict[Variable, int] = {}
        self.functions: dict[Variable, dict[int, BCDDFunction]] = {}

    def add(self, variable: Variable, gate: Gate) -> None:
        self.first_choices[variable] = len(self.chances)
        rows_by_state: dict[int, dict[Key, BCDDFunction]] = defaultdict(dict)
        possible_rows: dict[Key, BCDDFunction] = {}
        # Only one row applies in any case, so rows with the same outcomes can share their choices.
        for outcomes, rows in gate.rows:
            undrawn, rest = self.true, gate.total
            for state, weight in outcomes:
                choice = self._choice(weight, rest)
                rows_by_state[state].update(dict.fromkeys(rows, undrawn & choice))
                undrawn, rest = undrawn & ~choice, rest - weight
            possible_rows.update(dict.fromkeys(rows, ~undrawn))
        if not gate.is_complete:
            self.possible &= self._looked_up(gate.inputs, possible_rows)
        # The state with the most rows is whatever the others leave, so an `or` reads only one row.
        states = sorted(rows_by_state, key=lambda state: len(rows_by_state[state]))
        functions = {s: self._looked_up(gate.inputs, rows_by_state[s]) for s in states[:-1]}
        if states:
            functions[states[-1]] = ~reduce(or_, functions.values(), self.false)
        self.functions[variable] = functions

    def _choice(self, weight: int, total: int) -> BCDDFunction:
        if weight == total:
            return self.true
        common = gcd(weight, total)
        self.chances.append((weight // common, total // common))
        return self.manager.var(self.manager.add_vars(1)[0])

    def _looked_up(
        self, inputs: Sequence[Variable], rows: Mapping[Key, BCDDFunction]
    ) -> BCDDFunction:
        """The function that equals the row which the inputs pick, or false if that is absent."""
        for variable in reversed(inputs):
            functions, merged = self.functions[variable], dict[Key, BCDDFunction]()
            for key, row in rows.items():
                if key[-1] in functions:
                    others = merged.get(key[:-1], self.false)
                    merged[key[:-1]] = functions[key[-1]].ite(row, others)
            rows = merged
        return rows.get((), self.false)

    def cases(self, variables: Sequence[Variable]) -> Iterator[tuple[Key, BCDDFunction]]:
        """Each possible combination of some variables' states, with its function."""
        pending: list[tuple[Key, BCDDFunction]] = [((), self.possible)]
        while pending:
            key, function = pending.pop()
            if function == self.false:
                continue
            if len(key) == len(variables):
                yield key, function
            else:
                states = self.functions[variables[len(key)]].items()
                pending += [((*key, state), function & holds) for state, holds in states]

    @cached_property
    def scale(self) -> int:
        """A common denominator of every function's probability, once all the gates are added."""
        return prod(denominator for _, denominator in self.chances)

    def flows(self, function: BCDDFunction) -> Iterator[Mapping[BCDDFunction, int]]:
        """The probability of reaching each node, over `scale`: level by level, and then the ends.

        All of it flows down from the top node, and each choice splits what reaches it. No path has
        met a choice before it reaches it, so each division is exact.
        """
        flows: dict[int | None, dict[BCDDFunction, int]] = defaultdict(dict)
        flows[function.node_level()][function] = self.scale
        for level, (numerator, denominator) in enumerate(self.chances):
            yield (reached := flows.pop(level, {}))
            for node, flow in reached.items():
                share = flow // denominator * numerator
                for child, part in zip(node.cofactors() or (), (share, flow - share)):
                    below = flows[child.node_level()]
                    below[child] = below.get(child, 0) + part
        yield flows[None]

    def weight(self, function: BCDDFunction) -> int:
        """A function's probability, over `scale`."""
        [ends] = deque(self.flows(function), maxlen=1)
        return ends.get(self.true, 0)


class BuiltDiagram(NamedTuple):
    """A diagram of a whole circuit, and for some lists of variables, each case's function."""

    diagram: Diagram
    cases: Mapping[Scope, Mapping[Key, BCDDFunction]]


class DiagramElimination:
    """An elimination whose diagram is built. `work` is what weighing that diagram takes."""

    def __init__(
        self, built: BuiltDiagram, circuit: Circuit, finish: Callable[[Weights], Weights]
    ) -> None:
        """`finish` turns the weights of the cases into the result."""
        [cases] = built.cases.values()
        self._diagram, self._cases, self._finish = built.diagram, dict(cases), finish
        self._total = prod(gate.total for gate in circuit.values())
        sizes = {key: function.node_count() for key, function in self._cases.items()}
        self.nodes = max(sizes.values(), default=1)
        # If that is less work, the largest case is what the others leave of all that is possible.
        self._remainder, possible = None, self._diagram.possible
        if (size := possible.node_count()) < self.nodes and sizes:
            self._remainder = max(sizes, key=sizes.__getitem__)
            self._cases[self._remainder], sizes[self._remainder] = possible, size
        bits = self._diagram.scale.bit_length()
        self._work = {key: weighing_work(size, bits) for key, size in sizes.items()}
        self.work = sum(self._work.values())

    def weights(self, advance: Advance) -> list[Weights]:
        flows = {}
        for key, function in self._cases.items():
            flows[key] = self._diagram.weight(function)
            advance(self._work[key] / self.work)
        if self._remainder is not None:
            flows[self._remainder] -= sum(f for key, f in flows.items() if key != self._remainder)
        scale = self._diagram.scale
        return [self._finish({key: f * self._total // scale for key, f in flows.items()})]


def on_diagram(plain: Elimination, most_work: int, advance: Advance) -> DiagramElimination | None:
    """The same elimination by a diagram, or None if that takes more than this work."""
    whole, formulas = without_formulas(plain)
    if reading_work(whole) > most_work or not (circuit := circuit_of(whole)):
        return None
    if not (built := first_built(circuit, [whole.keep], most_work, advance)):
        return None

    def with_formulas(weights: Weights) -> Weights:
        factors = [(None, Factor(whole.keep, weights)), *formulas]
        return Elimination(factors, plain.evidence, plain.keep).run().weights

    elimination = DiagramElimination(built, circuit, with_formulas)
    return elimination if elimination.work <= most_work else None


def first_built(
    circuit: Circuit, scopes: Collection[Scope], most_work: int, advance: Advance
) -> BuiltDiagram | None:
    """The circuit's diagram in whichever order is first to finish within the work, if one is.

    A diagram's size cannot be known beforehand. So one is built in each of a few orders, always
    going on with the smallest.
    """
    orders = depth_first_orders(circuit)
    most_nodes = most_work // WORK_PER_NODE // len(orders)
    # Each outcome of a row copies the choices before it, so a long row is known to be too large.
    rows = (outcomes for gate in circuit.values() for outcomes, _ in gate.rows)
    if sum(comb(len(outcomes), 2) for outcomes in rows) > most_nodes:
        return None
    builds = [_building(circuit, order, scopes, most_nodes) for order in orders]
    waiting = [(_HEAD_START if place else 0, place, build) for place, build in enumerate(builds)]
    while waiting:
        before, place, build = heappop(waiting)
        match next(build, None):
            case int(nodes):
                heappush(waiting, (nodes, place, build))
                advance((nodes - before) * WORK_PER_NODE / most_work)
            case BuiltDiagram() as built:
                return built
    return None


def _building(
    circuit: Circuit, order: Iterator[Variable], scopes: Collection[Scope], most_nodes: int
) -> Iterator[int | BuiltDiagram]:
    """The number of nodes after each step, and then the diagram, unless the nodes are too many."""
    diagram = Diagram(most_nodes)
    cases: dict[Scope, dict[Key, BCDDFunction]] = {scope: {} for scope in scopes}

    def steps() -> Iterator[None]:
        for variable in order:
            diagram.add(variable, circuit[variable])
            yield
        for scope in scopes:
            for key, function in diagram.cases(scope):
                cases[scope][key] = function
                yield

    with suppress(DDMemoryError):
        for _ in steps():
            nodes = diagram.manager.approx_num_inner_nodes()
            if nodes > most_nodes or diagram.manager.gc_count():
                return
            yield nodes
        yield BuiltDiagram(diagram, cases)
