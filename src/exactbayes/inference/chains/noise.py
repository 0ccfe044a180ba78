"""One step of a rule whose members cannot be listed, taken by inference on the rule's network.

The step's own noise may be a count with no upper end, or be continuous. What it hands on, and what
is read of it, must have few values.
"""

from collections.abc import Sequence
from typing import Any

from exactbayes.base.errors import NOWHERE, QueryError
from exactbayes.inference.conditions import conditions_of
from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.distribution import Distributions, Mass
from exactbayes.inference.posterior import Posterior
from exactbayes.model.chains.rules import Rule, StepPart
from exactbayes.model.core.expressions import (
    Constant,
    Expression,
    FlatOperation,
    NumericVariableValue,
    Operation,
    VariableValue,
    variables_in,
)
from exactbayes.model.core.queries import EventClause
from exactbayes.model.densities.symbols import value_of
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Infinity, Number, Values
from exactbayes.numbers.terms import phrase

# The value of each slot after a step, and of each expression that is read.
_Outcome = tuple[tuple[Any, ...], tuple[Any, ...]]


class NoisyStep:
    """The `part` of a rule, with the expressions that are `read` in it."""

    def __init__(
        self, rule: Rule, part: StepPart, read: Sequence[Expression], values: Values
    ) -> None:
        self._slots, self._values = part.slots, values
        self._engine = Engine(rule.network.bind(values))
        self._inputs = [rule.network.variables.get(slot.before(rule.step)) for slot in part.slots]
        self._carried = [rule.member(s.series) for s in part.slots if s.series and s.lag == 1]
        self._quantities = [*map(_quantity, self._carried), *read]
        causes = (cause for member in part.members for cause in rule.network.hidden.get(member, ()))
        if priors := [cause for cause in causes if cause.name in self._engine.network.priors]:
            raise QueryError(
                f"{priors[0]} is continuous, so the chain would have endless states",
                help=f"fix it, as with `where {priors[0]} = 1/2`, or ask about given steps",
            )

    def moves(self, state: tuple[Any, ...]) -> dict[_Outcome, Number]:
        """The probability of each next state, together with what is read on the way."""
        given = [(variable, value) for variable, value in zip(self._inputs, state) if variable]
        allowed = {v: frozenset([v.labels.index(value)]) for v, value in given if v.states}
        known = {variable: value for variable, value in given if not variable.states}
        cases: list[tuple[tuple[Any, ...], Number, Evidence]]
        cases = [((), 1, Evidence(allowed, forced=tuple(allowed), known=known))]
        for quantity in self._quantities:
            cases = [
                ((*found, value), weight * chance, evidence.joined(self._equal(quantity, value)))
                for found, weight, evidence in cases
                for value, chance in self._masses(quantity, evidence)
            ]
        return {self._outcome(state, found): weight for found, weight, _ in cases}

    def _outcome(self, state: tuple[Any, ...], found: tuple[Any, ...]) -> _Outcome:
        new = (v.labels[n] if v.states else n for v, n in zip(self._carried, found))
        following = [
            state[place - (slot.lag > 1)] if slot.lag > 1 or not slot.series else next(new)
            for place, slot in enumerate(self._slots)
        ]
        return tuple(following), found[len(self._carried) :]

    def _masses(self, quantity: Expression, evidence: Evidence) -> Sequence[Mass]:
        def posterior(
            targets: Sequence[Variable], event: Evidence | None, definitions: Evidence | None
        ) -> Posterior:
            return Posterior(self._engine, targets, (), evidence, event, definitions)

        distribution = Distributions(quantity, self._values, posterior).given(())
        if distribution.density or any(isinstance(end, Infinity) for end in distribution.ends):
            name = variables_in([quantity])[0].name.partition("[")[0]
            raise QueryError(
                f"{name} has endless values at each step, and those that a chain carries or adds "
                "up must be few",
                help="keep it to a few values, as min and floor do, or ask about given steps",
            )
        return [*distribution.masses, *(mass for run in distribution.runs for mass in run.masses())]

    def _equal(self, quantity: Expression, value: Number) -> Evidence:
        span = quantity.span
        event = FlatOperation(quantity, (Operation("=", (Constant(value, span),), span),), span)
        clause = EventClause(event, phrase(), span)
        return conditions_of([clause], self._engine.network, self._values).evidence


def _quantity(variable: Variable) -> Expression:
    """A variable's number, or the place of its state if it has a list of them."""
    span = variable.span or NOWHERE
    if variable.states:
        return VariableValue(variable, range(variable.size), span, str(variable))
    return NumericVariableValue(variable, value_of(variable), span)
