"""Evidence that remembers how it was stated."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from exactbayes.base.errors import ModelError
from exactbayes.inference.evidence import Evidence
from exactbayes.model.core.builders import quantities_for
from exactbayes.model.core.expressions import Expression, number, parameters_in
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.core.queries import (
    Clause,
    EventClause,
    FeatureObservation,
    FixedState,
    ForcedValue,
    Likelihood,
    Measurement,
)
from exactbayes.model.features.kind import FeatureKind, Observation
from exactbayes.model.network.conditionals import require_finished
from exactbayes.model.network.factor import Factor, scaled_factor
from exactbayes.model.network.network import BoundNetwork, Network
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, Values, is_negative
from exactbayes.numbers.terms import Part, all_of, joined

_NOTHING = Evidence()


class Condition(NamedTuple):
    """A clause, with the parameters' values put in."""

    clause: Clause
    evidence: Evidence
    observation: Observation | None = None

    @property
    def kind(self) -> str:
        """`event`, `bare`, `do` or `likelihood`. What is observed of a feature is an event."""
        if isinstance(self.clause, ForcedValue):
            return "do"
        if not isinstance(self.clause, FixedState):
            return "likelihood" if isinstance(self.clause, Likelihood) else "event"
        if self.clause.forced:
            return "do"
        return "bare" if self.clause.state is None else "event"


class Conditions:
    """All the conditions of a query, and their joint `evidence`.

    The `bare` variables are named with no state, so the answer has a row for each of their states.
    """

    def __init__(self, members: Sequence[Condition] = ()) -> None:
        self.members = members
        self.bare = tuple(
            [c.variable for c, _, _ in members if type(c) is FixedState and c.state is None]
        )
        self.evidence = _NOTHING.joined(*[evidence for _, evidence, _ in members])

    def followed_by(self, others: "Conditions") -> "Conditions":
        """These conditions and then some more."""
        both = Conditions()
        both.members, both.bare = [*self.members, *others.members], self.bare + others.bare
        both.evidence = self.evidence.joined(others.evidence)
        return both

    @property
    def has_events(self) -> bool:
        return any(condition.kind != "bare" for condition in self.members)

    @property
    def observations(self) -> list[Observation]:
        return [condition.observation for condition in self.members if condition.observation]

    @property
    def likelihood_conditions(self) -> list[Condition]:
        """The conditions that multiply each case by a number, where an event keeps or drops it."""
        return [
            condition
            for condition in self.members
            if condition.observation or condition.kind == "likelihood"
        ]

    def at(self, key: Key) -> "Conditions":
        """The conditions of one row: each bare variable takes its state in `key`."""
        if not key:
            return self
        states = dict(zip(self.bare, key))
        conditions = []
        for condition in self.members:
            clause = condition.clause
            if isinstance(clause, FixedState) and clause.state is None:
                conditions.append(_fixing(clause._replace(state=states[clause.variable])))
            else:
                conditions.append(condition)
        return Conditions(conditions)

    def only(self, *kinds: str) -> "Conditions":
        """The conditions of these kinds."""
        return Conditions([condition for condition in self.members if condition.kind in kinds])

    @property
    def clause_terms(self) -> list[Part]:
        return [condition.clause.term for condition in self.members]

    @property
    def terms(self) -> list[Part]:
        """The clauses' terms, made fit to stand in a comma list."""
        return all_of(self.clause_terms)

    def __str__(self) -> str:
        return str(joined(self.terms))


def conditions_of(clauses: Sequence[Clause], network: Network, values: Values) -> Conditions:
    return Conditions([condition_of(clause, network, values) for clause in clauses])


def condition_of(clause: Clause, network: Network, values: Values) -> Condition:
    match clause:
        case FixedState():
            return _fixing(clause)
        case EventClause(event):
            return Condition(clause, _holding(event, quantities_for([event], values)))
        case Measurement(difference, term):
            return Condition(clause, _measured(difference, str(term), values))
        case ForcedValue(variable, value):
            return Condition(clause, Evidence(known={variable: number(value, values)}))
        case Likelihood(variable, weights):
            cells: dict[Key, Number] = {
                (s,): _weight(weight, network, values) for s, weight in weights.items()
            }
            return Condition(clause, Evidence(factors=(scaled_factor((variable,), cells),)))
        case FeatureObservation(variable, value):
            table = network.conditionals[variable]
            require_finished([table])
            assert isinstance(table, FeatureKind)
            observation = table.observe(number(value, values))
            known = {variable: observation.value} if variable.is_numeric else {}
            evidence = Evidence({}, observation.factors, (), table.undefined_cases, known)
            return Condition(clause, evidence, observation)
    raise AssertionError(clause)


def _measured(difference: Expression, name: str, values: Values) -> Evidence:
    from exactbayes.inference.integration.conditions import measured

    return measured(difference, name, values)


def _fixing(clause: FixedState) -> Condition:
    variable, state, _, forced, _ = clause
    allowed: dict[Variable, frozenset[int]] = (
        {} if state is None else {variable: frozenset([state])}
    )
    intervened = (variable,) if forced else ()
    return Condition(clause, Evidence(allowed, (), intervened))


def _holding(event: Expression, quantities: Quantities) -> Evidence:
    scope, truths, *_ = quantities.quantity(event)
    holds = [key for key, truth in truths.items() if truth]
    if len(scope) == 1 and not (quantities.chain or quantities.undefined_cases):
        return Evidence({scope[0]: frozenset(key[0] for key in holds)})
    return definitions(quantities).joined(
        Evidence(factors=(Factor(scope, dict.fromkeys(holds, 1)),))
    )


def definitions(quantities: Quantities) -> Evidence:
    """The evidence that ties the links of some arithmetic to the model's own variables."""
    return Evidence(
        factors=tuple(quantities.chain), undefined_cases=tuple(quantities.undefined_cases)
    )


def _weight(expression: Expression, network: Network, values: Values) -> Number:
    compute = partial(_not_negative, expression, values)
    if not isinstance(network, BoundNetwork) or parameters_in(expression).isdisjoint(
        network.priors
    ):
        return compute()
    from exactbayes.inference.integration.validity import checked_function

    return checked_function(compute, network)


def _not_negative(expression: Expression, values: Values) -> Number:
    if is_negative(weight := number(expression, values)):
        raise ModelError("a weight cannot be negative", expression.span)
    return weight
