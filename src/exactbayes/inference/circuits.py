"""A query's factors, read as a circuit: each sets one variable from some others."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias, cast

from exactbayes.base.limits import DIAGRAM_CHOICES
from exactbayes.inference.costs import WORK_PER_GATE_CELL
from exactbayes.inference.elimination import Elimination, SourcedFactor
from exactbayes.model.network.conditionals import Tabular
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
    rows: Sequence[tuple[Outcomes, Sequence[Key]]]
    total: int
    is_complete: bool

    @property
    def choices(self) -> int:
        """How many yes-or-no choices its draws take. A definition takes none."""
        return sum(len(row) - (sum(w for _, w in row) == self.total) for row, _ in self.rows)


Circuit: TypeAlias = Mapping[Variable, Gate]


def has_whole_weights(factor: Factor) -> bool:
    """Whether a factor's weights are whole numbers above 0, as a gate's must be."""
    return all(type(weight) is int and weight > 0 for weight in factor.weights.values())


def without_formulas(elimination: Elimination) -> tuple[Elimination, list[SourcedFactor]]:
    """The elimination of the factors whose weights are whole numbers, and the other factors.

    It keeps the variables that those others have, so that they can be multiplied in afterwards.
    """
    whole: list[SourcedFactor] = []
    others: list[SourcedFactor] = []
    for sourced in elimination.sourced_factors:
        (whole if has_whole_weights(sourced[1]) else others).append(sourced)
    used = {variable for _, factor in whole for variable in factor.scope}
    wanted = dict.fromkeys([*elimination.keep, *(v for _, factor in others for v in factor.scope)])
    return Elimination(whole, elimination.evidence, [v for v in wanted if v in used]), others


def is_mostly_definitions(elimination: Elimination) -> bool:
    """Whether definitions outnumber the random tables that have parents.

    A written table counts as a definition if it is a truth table. Random tables with the same
    parents, as under a common cause, count as one.
    """
    definitions, parent_lists = 0, set[tuple[Variable, ...]]()
    for table, (scope, _, scale) in elimination.sourced_factors:
        if len(scope) < 2:
            continue
        # With a scale of 1, each probability is 0 or 1.
        if scale == 1 and (scope[-1].size == 2 or not isinstance(table, Tabular)):
            definitions += 1
        else:
            parent_lists.add(scope[:-1])
    return definitions > len(parent_lists)


def reading_work(elimination: Elimination) -> int:
    """The work that a diagram takes however small it turns out."""
    cells = sum(len(factor.weights) for _, factor in elimination.sourced_factors)
    return cells * (WORK_PER_GATE_CELL + combinations(elimination.keep))


def circuit_of(elimination: Elimination, varied: Collection[Variable] = ()) -> Circuit | None:
    """Each variable's gate, with inputs first, from factors of whole numbers.

    A factor that sets nothing, such as a condition, is the gate of a new variable with one state.
    The tables of the `varied` variables keep a choice for every cell that could move.
    There is no circuit if the gates would form a cycle, or have too many choices.
    """
    allowed, setters = elimination.evidence.allowed, dict[Variable, Factor]()
    # Any factor that ends in a variable could set it, but its own table needs the fewest choices.
    factors = [f for _, f in sorted(elimination.sourced_factors, key=lambda pair: not pair[0])]
    factors += [Factor((v,), {(s,): 1 for s in allowed[v]}) for v in varied if v in allowed]
    for factor in factors:
        if not factor.scope or factor.scope[-1] in setters:
            end = Variable("a condition", ["holds"], "link")
            factor = Factor((*factor.scope, end), {(*k, 0): w for k, w in factor.weights.items()})
        setters[factor.scope[-1]] = factor
    for variable in [v for factor in setters.values() for v in factor.scope if v not in setters]:
        setters[variable] = Factor((variable,), dict.fromkeys(keys([variable]), 1))
    try:
        order = [*TopologicalSorter({v: f.scope[:-1] for v, f in setters.items()}).static_order()]
    except CycleError:
        return None
    circuit = {
        v: _varied_gate(setters[v]) if v in varied else _gate(setters[v], allowed.get(v))
        for v in order
    }
    # OxiDD recurses once for each choice, on the stack of the calling thread.
    return circuit if sum(gate.choices for gate in circuit.values()) <= DIAGRAM_CHOICES else None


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
    return Gate(inputs, list(rows.items()), max(sums, default=1), is_complete)


def _varied_gate(table: Factor) -> Gate:
    """The gate of a table whose rows sum to 1, each with all the states and choices of its own.

    The likeliest state is drawn last, so that every choice can be reached.
    """
    *inputs, variable = table.scope
    rows = []
    for key in keys(inputs):
        outcomes: Any = [(s, table.weights.get((*key, s), 0)) for s in range(variable.size)]
        rows.append((tuple(sorted(outcomes, key=itemgetter(1))), [key]))
    return Gate(tuple(inputs), rows, cast(int, table.scale), is_complete=True)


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
