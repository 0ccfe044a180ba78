"""The cells of a joint table, and events and quantities as linear forms in them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import repeat
from typing import Any

from exactbayes.base import limits
from exactbayes.base.errors import QueryError
from exactbayes.base.text import listed, name_text
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.facts.joints import FeasibleJoints, Form, times
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import Fold
from exactbayes.model.network.variable import Key, Variable, combinations
from exactbayes.numbers.arithmetic import Symbolic, divide, is_formula


class Cells:
    """The cells of a joint table, one for each combination of the variables' states.

    Defined variables add no cells, since they are functions of those states.
    """

    def __init__(
        self, variables: Iterable[Variable], tables: Mapping[Variable, Conditional]
    ) -> None:
        self.variables = tuple(variables)
        self._tables = tables
        self.size = stride = combinations(self.variables)
        what = f"a joint table of these {len(self.variables):,} variables or events has {{}} cells"
        limits.require(self.size, limits.JOINT_CELLS, what, None, "link fewer of them")
        self._states: dict[Variable, Sequence[int]] = {}
        for variable in self.variables:
            repeats, stride = self.size // stride, stride // variable.size
            cycle = [state for state in range(variable.size) for _ in range(stride)]
            self._states[variable] = cycle * repeats

    def states(self, variable: Variable) -> Sequence[int]:
        """A variable's state in each cell."""
        pending = [variable]
        while pending:
            current = pending.pop()
            if current in self._states:
                continue
            table = self._tables[current]
            assert isinstance(table, DefinedTable)
            if unknown := [parent for parent in table.parents if parent not in self._states]:
                pending += [current, *unknown]
                continue
            for piece in table.chain:
                self._define(piece)
        return self._states[variable]

    def keys(self, variables: Sequence[Variable]) -> Iterable[Key]:
        """The states of these variables in each cell."""
        return zip(*map(self.states, variables)) if variables else repeat((), self.size)

    def by_key(self, variables: Sequence[Variable]) -> dict[Key, Form]:
        """The event of each combination of states that some cell has."""
        events: dict[Key, Any] = {}
        for cell, key in enumerate(self.keys(variables)):
            events.setdefault(key, {})[cell] = 1
        return events

    def _define(self, piece: Factor | Fold) -> None:
        *inputs, link = piece.scope
        if isinstance(piece, Factor):
            function = {key[:-1]: key[-1] for key in piece.weights}
            self._states[link] = [function[key] for key in self.keys(inputs)]
            return
        terms = list(piece.terms.values())
        totals = (
            reduce(piece.monoid.add, map(tuple.__getitem__, terms, key), piece.start)
            for key in self.keys(inputs)
        )
        self._states[link] = [piece.result(total) or 0 for total in totals]

    def form(self, evidence: Evidence) -> Form:
        """Evidence as a linear form: 1 in the cells where its events hold, times any weights."""
        coefficients: Form = dict.fromkeys(range(self.size), 1)
        for variable, allowed in evidence.allowed.items():
            states = self.states(variable)
            coefficients = {cell: 1 for cell in coefficients if states[cell] in allowed}
        for piece in evidence.factors:
            is_new = (
                piece.scope
                and piece.scope[-1].role == "link"
                and piece.scope[-1] not in self._states
            )
            if is_new or isinstance(piece, Fold):
                self._define(piece)
                continue
            weights = {
                k: w if piece.scale == 1 else divide(w, piece.scale)
                for k, w in piece.weights.items()
            }
            require_fractions(weights.values())
            keys = enumerate(self.keys(piece.scope))
            coefficients = times(
                coefficients, {cell: weights[key] for cell, key in keys if key in weights}
            )
        return coefficients

    def require_defined(self, evidence: Evidence, within: Form, joints: FeasibleJoints) -> None:
        """Raise if some joint table gives weight to a case with no value, like a division by 0."""
        for cases, error in evidence.undefined_cases:
            if joints.example(times(self.form(Evidence(factors=(cases,))), within)):
                raise error


def require_fractions(numbers: Iterable[Any]) -> None:
    """Raise unless all these numbers are rational."""
    symbolic = next((number for number in numbers if isinstance(number, Symbolic)), None)
    if symbolic is None:
        return
    if is_formula(symbolic):
        names = listed(map(name_text, symbolic.names()))
        raise QueryError(f"`bounds` needs a value for {names}", help="give one with `where`")
    raise QueryError("bounds are found in fractions, and this is none")
