"""The product of all that lies outside each of some tables, from one decision diagram.

A function's probability is a straight line in each choice. One pass down the diagram and one back
up give all their slopes, and a row's slopes tell its states' outsides apart.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import prod

from exactbayes.inference.circuits import (
    Circuit,
    Outcomes,
    circuit_of,
    has_whole_weights,
    reading_work,
)
from exactbayes.inference.costs import Advance, sloping_work, weighing_work
from exactbayes.inference.diagrams import BuiltDiagram, Diagram, first_built
from exactbayes.inference.elimination import Elimination
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable, combinations
from exactbayes.numbers.arithmetic import Number


class DiagramOutsides:
    """The outsides of some variables' tables, in a diagram that is built. They take this `work`."""

    def __init__(self, built: BuiltDiagram, circuit: Circuit, varied: Sequence[Variable]) -> None:
        (self._diagram, self._rows), self._circuit, self._varied = built, circuit, varied
        bits = self._diagram.scale.bit_length()
        self.work = sloping_work(self._diagram.possible.node_count(), bits) + sum(
            weighing_work(function.node_count(), bits)
            for functions in self._rows.values()
            for function in functions.values()
        )

    def outsides(self) -> list[Factor]:
        diagram, slopes = self._diagram, _slopes(self._diagram)
        row_weights = {
            parents: {key: diagram.weight(function) for key, function in functions.items()}
            for parents, functions in self._rows.items()
        }
        all_totals = prod(gate.total for gate in self._circuit.values())
        outsides = []
        for variable in self._varied:
            parents, rows, total, _ = self._circuit[variable]
            its_slopes = iter(slopes[diagram.first_choices[variable] :])
            weights: dict[Key, Number] = {
                (*key, state): weight * (all_totals // total) // diagram.scale
                for outcomes, [key] in rows
                for state, weight in _if_drawn(
                    outcomes, total, row_weights[parents].get(key, 0), its_slopes
                )
            }
            outsides.append(Factor((*parents, variable), weights))
        return outsides


def outsides_on_diagram(
    plain: Elimination, tables: Sequence[Tabular], most_work: int, advance: Advance
) -> DiagramOutsides | None:
    """None if a diagram takes more than this work, or some factor does not suit one."""
    varied = [table.variable for table in tables]
    factors = dict(plain.sourced_factors)
    is_suitable = all(has_whole_weights(factor) for _, factor in plain.sourced_factors) and all(
        _has_whole_rows(factors[table]) for table in tables
    )
    if not is_suitable or reading_work(plain) > most_work:
        return None
    if not (circuit := circuit_of(plain, dict.fromkeys(varied))):
        return None
    parent_lists = dict.fromkeys(circuit[variable].inputs for variable in varied)
    if not (built := first_built(circuit, parent_lists, most_work, advance)):
        return None
    found = DiagramOutsides(built, circuit, varied)
    return found if found.work <= most_work else None


def _has_whole_rows(table: Factor) -> bool:
    """Whether every row sums to 1, given that none exceeds it."""
    return sum(table.weights.values()) == table.scale * combinations(table.scope[:-1])


def _slopes(diagram: Diagram) -> list[int]:
    """The derivative of the probability of what is possible in each choice's, over `scale`."""
    *levels, _ = diagram.flows(diagram.possible)
    # Each node's own probability, over `scale`.
    below = {diagram.true: diagram.scale, diagram.false: 0}
    slopes = []
    for numerator, denominator in reversed(diagram.chances):
        slope = 0
        for node, flow in levels.pop().items():
            if_yes, if_no = map(below.__getitem__, node.cofactors() or ())
            below[node] = if_no + (if_yes - if_no) // denominator * numerator
            slope += flow * (if_yes - if_no)
        slopes.append(slope // diagram.scale)
    return slopes[::-1]


def _if_drawn(
    outcomes: Outcomes, total: int, row_weight: int, slopes: Iterator[int]
) -> Iterator[tuple[int, Fraction]]:
    """The weight that a row would have if each state were certain. This takes its choices' slopes.

    A choice is between its state and all the later ones. So its slope is the gap between their
    weights, times the probability that no earlier state was drawn.
    """
    if_later, rest = Fraction(row_weight), total
    for state, weight in outcomes[:-1]:
        gap = Fraction(next(slopes) * total, rest)
        if_later -= gap * weight / rest
        yield state, if_later + gap
        rest -= weight
    yield outcomes[-1][0], if_later
