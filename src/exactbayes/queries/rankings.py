"""What `*` stands for, and the table that ranks those variables."""

from collections.abc import Sequence
from functools import cmp_to_key
from typing import Any

from exactbayes.inference.conditions import Conditions
from exactbayes.model.core.expressions import variables_in
from exactbayes.model.core.queries import Measurement
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, compare, is_formula
from exactbayes.numbers.terms import Undefined, Value
from exactbayes.queries.answers import AnswerTable


def unfixed_variables(network: Network, given: Conditions) -> list[Variable]:
    """The variables, other than texts, that the conditions neither fix, measure nor list bare."""
    fixed = {*given.bare, *given.evidence.known}
    fixed.update(v for v, states in given.evidence.allowed.items() if len(states) == 1)
    for clause, *_ in given.members:
        if isinstance(clause, Measurement) and len(used := variables_in([clause.difference])) == 1:
            fixed.update(used)
    return [v for v in network.variables.values() if (v.states or v.is_numeric) and v not in fixed]


def ranking(
    bare: Sequence[Variable], variables: Sequence[Variable], tables: Sequence[AnswerTable]
) -> AnswerTable:
    """One table of each variable's answer, the greatest first where they can be compared."""
    cells: dict[Key, Value] = {}
    for row in keys(bare):
        values: list[Any] = [table.cells[row] for table in tables]
        places = list(range(len(tables)))
        if not any(is_formula(value) or isinstance(value, Undefined) for value in values):
            places = _greatest_first(values)
        cells |= {(*row, place): values[place] for place in places}
    return AnswerTable((*bare, Variable("variable", (v.name for v in variables))), cells)


def _greatest_first(values: Sequence[Number]) -> list[int]:
    """The positions of the values in descending order of value. Ties keep their order."""

    def descending(one: int, other: int) -> int:
        return compare(values[other], values[one])

    return sorted(range(len(values)), key=cmp_to_key(descending))
