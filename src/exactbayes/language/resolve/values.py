"""Conditions from Python's values, so that no text is built or parsed."""

from collections.abc import Iterable, Mapping, Sized
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias, cast
from unicodedata import normalize

from exactbayes.base.errors import NOWHERE, QueryError
from exactbayes.base.text import counted, quoted
from exactbayes.data.table import cell_text
from exactbayes.language.resolve.clauses import distinct, measurement, observed, supposing
from exactbayes.language.resolve.events import numeric_value
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax.nodes import Name
from exactbayes.model.core.expressions import (
    Constant,
    FlatOperation,
    Operation,
)
from exactbayes.model.core.queries import BareValue, Clause, EventClause, FixedState
from exactbayes.model.features import KINDS
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import COUNT, REAL, Variable
from exactbayes.numbers.arithmetic import exact_text, label_value
from exactbayes.numbers.terms import Phrase, State, phrase

# Variables with their states, or bare.
Side: TypeAlias = Mapping[str, object] | Iterable[str] | str


def conditions_from(network: Network, side: Side) -> list[Clause]:
    """The clauses right of a bar."""
    return supposing(clauses_of(network, side, measures=True), network)


def clauses_of(network: Network, side: Side, measures: bool = False) -> list[Clause]:
    """The clauses of one side of a bar. A family's name stands for all its members."""
    scope = Scope(network.variables, network.parameters, {}, network.shape.families)
    clauses: list[Clause] = []
    written_names = [side] if isinstance(side, str) else side
    for written in written_names:
        members = () if written in network.variables else scope.families.get(written, ())
        names = [Name(str(name), True, NOWHERE) for name in members or [written]]
        if not isinstance(side, Mapping):
            for name in names:
                if measures and (numeric := scope.any_variable(name)).is_numeric:
                    clauses.append(BareValue(numeric, numeric.term, NOWHERE))
                    continue
                variable = scope.variable(name)
                # An event's bare name means that it happens, which is its first state.
                clauses.append(FixedState(variable, 0 if variable.role == "event" else None))
            continue
        states: Any = side[written] if members else [side[written]]
        if isinstance(states, str) or not isinstance(states, Sized) or len(states) != len(names):
            message = f"the family {written} has {counted(len(names), 'member')}"
            raise QueryError(message, help="give a list, with a state for each")
        clauses += map(
            partial(clause_of, measures=measures),
            map(scope.any_variable, names),
            cast(Iterable[object], states),
        )
    return distinct(clauses)


def clause_of(variable: Variable, value: object, measures: bool) -> Clause:
    """The clause that a variable has a value. If it `measures`, a real value is a measurement."""
    if not variable.kind:
        state = state_index(variable, value)
        return FixedState(variable, variable.state(str(value)) if state is None else state)
    text = cell_text(value)
    if KINDS[variable.kind].is_text:
        return observed(
            variable, Constant(text, NOWHERE), Phrase((State(text),), quoted(text)), NOWHERE
        )
    if (number := label_value(text)) is None:
        raise QueryError(f"{variable} needs a number, not {quoted(text)}")
    if variable.kind in (REAL, COUNT) or not measures:
        equal = Operation("=", (Constant(number, NOWHERE),), NOWHERE)
        equation = FlatOperation(numeric_value(variable, NOWHERE), (equal,), NOWHERE)
        term = phrase(variable.term, "=", text)
        return (
            measurement(equation, term)
            if measures and variable.is_real
            else EventClause(equation, term, NOWHERE)
        )
    return observed(variable, Constant(number, NOWHERE), phrase(text), NOWHERE)


def state_index(variable: Variable, state: object) -> int | None:
    """The state that a Python value means."""
    if isinstance(state, bool):
        spellings = (str(state), str(state).lower(), str(state).upper(), str(int(state)))
        return next((i for text in spellings if (i := variable.find(text)) is not None), None)
    text = exact_text(state) if isinstance(state, int | Fraction) else str(state)
    index = variable.find(text)
    return variable.find(normalize("NFC", text)) if index is None else index
