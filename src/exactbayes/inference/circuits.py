"""A query's factors, read as a circuit: each sets one variable from some others."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base.limits import DIAGRAM_CHOICES
from exactbayes.inference.elimination import Elimination
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable, combinations, keys

# The states that a row can give, each with its weight.
Outcomes: TypeAlias = tuple[tuple[int, int], ...]


class Gate(NamedTuple):
    """A factor, as a draw of one variable's state for each row of its `inputs`' states.

    `rows` groups those that have the same outcomes. Each weight is out of `total`, and whatever a
    row lacks of that is ruled out. If the gate `is_complete`, no row lacks anything.
    """

    inputs: tuple[Variable, ...]
    rows: Mapping[Outcomes, Sequence[Key]]
    total: int
    is_complete: bool

    @property
    def choices(self) -> int:
        """How many yes-or-no choices its draws take. A definition takes none."""
        return sum(len(row) - (sum(w for _, w in row) == self.total) for row in self.rows)


Circuit: TypeAlias = Mapping[Variable, Gate]


def circuit_of(elimination: Elimination) -> Circuit | None:
    """Each variable's gate, with inputs first. None if there is a cycle, or a weight is not whole.

    A factor that sets nothing, such as a condition, is the gate of a new variable with one state.
    """
    factors = [factor for _, factor in elimination.sourced_factors]
    weights = (weight for factor in factors for weight in factor.weights.values())
    if not all(type(weight) is int and weight > 0 for weight in weights):
        return None
    setters: dict[Variable, Factor] = {}
    # Any factor that ends in a variable could set it. Its own table does so with the fewest choices.
    for _, factor in sorted(elimination.sourced_factors, key=lambda sourced: not sourced[0]):
        if not factor.scope or factor.scope[-1] in setters:
            end = Variable("a condition", ["holds"], "link")
            factor = Factor((*factor.scope, end), {(*k, 0): w for k, w in factor.weights.items()})
        setters[factor.scope[-1]] = factor
    for variable in [v for factor in factors for v in factor.scope if v not in setters]:
        setters[variable] = Factor((variable,), dict.fromkeys(keys([variable]), 1))
    try:
        order = [*TopologicalSorter({v: f.scope[:-1] for v, f in setters.items()}).static_order()]
    except CycleError:
        return None
    return {v: _gate(setters[v], elimination.evidence.allowed.get(v)) for v in order}


def _gate(factor: Factor, allowed: frozenset[int] | None) -> Gate:
    outcomes: dict[Key, list[tuple[int, Any]]] = defaultdict(list)
    for key, weight in factor.weights.items():
        if allowed is None or key[-1] in allowed:
            outcomes[key[:-1]].append((key[-1], weight))
    rows: dict[Outcomes, list[Key]] = defaultdict(list)
    for key, row in outcomes.items():
        rows[tuple(row)].append(key)
    inputs, sums = factor.scope[:-1], {sum(weight for _, weight in row) for row in rows}
    is_complete = len(sums) == 1 and len(outcomes) == combinations(inputs)
    return Gate(inputs, rows, max(sums, default=1), is_complete)


def is_mostly_definitions(circuit: Circuit) -> bool:
    """Whether a diagram is worth trying. In a network of random tables it is not."""
    choices = [(gate.choices, bool(gate.inputs)) for gate in circuit.values()]
    definitions = choices.count((0, True))
    random_tables = sum(1 for count, has_inputs in choices if count and has_inputs)
    return definitions > random_tables and sum(count for count, _ in choices) <= DIAGRAM_CHOICES


def depth_first_orders(circuit: Circuit) -> list[Iterator[Variable]]:
    """Orders of the gates that keep related ones together, each with inputs first.

    They take a gate's inputs from the smallest, from the largest, and as written. A diagram's size
    can differ a thousandfold among them, and none is best for every circuit.
    """
    paths: dict[Variable, int] = {}
    for variable, gate in circuit.items():
        paths[variable] = sum(map(paths.__getitem__, gate.inputs)) or 1
    inner = {variable for gate in circuit.values() for variable in gate.inputs}
    ends = sorted((v for v in circuit if v not in inner), key=paths.__getitem__, reverse=True)
    ranks: list[Callable[[Variable], int]] = [paths.__getitem__, lambda v: -paths[v], lambda _: 0]
    return [_depth_first(circuit, ends, rank) for rank in ranks]


def _depth_first(
    circuit: Circuit, ends: Iterable[Variable], rank: Callable[[Variable], int]
) -> Iterator[Variable]:
    seen: set[Variable] = set()
    path: list[tuple[Variable | None, Iterator[Variable]]] = [(None, iter(ends))]
    while path:
        if unseen := next((v for v in path[-1][1] if v not in seen), None):
            seen.add(unseen)
            path.append((unseen, iter(sorted(circuit[unseen].inputs, key=rank))))
        elif finished := path.pop()[0]:
            yield finished
