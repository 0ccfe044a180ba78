"""bounds: what holds in every joint distribution that agrees with the numbers given."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import Error, QueryError
from exactbayes.inference.conditions import Conditions, definitions
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.facts.cells import require_fractions
from exactbayes.inference.facts.joints import Extremum, Form, combined, times
from exactbayes.inference.facts.knowledge import FactModel, knowledge_of
from exactbayes.inference.facts.tables import world_of
from exactbayes.model.core.expressions import ParameterValue, QuotedExpression
from exactbayes.model.core.facts import Linear, NotLinearError, linear
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.core.queries import FixedState, QueryCall, parts_of_call, variables_of
from exactbayes.model.network.graph import reach
from exactbayes.model.network.variable import Key, Variable, combinations, keys
from exactbayes.numbers.arithmetic import UndefinedError
from exactbayes.numbers.terms import Actions, Range, Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.decisions import Policy
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.question import Question


class LinearRatio(NamedTuple):
    """A query as a quotient of two linear forms, and how far it can move."""

    world: FactModel
    top: Form
    bottom: Form
    ends: tuple[Extremum, Extremum]

    @property
    def range(self) -> Range:
        return Range(self.ends[0].value, self.ends[1].value)


def world_and_forms(
    context: Context,
    calls: Sequence[QueryCall],
    sides: Sequence[Evidence],
    kept: Sequence[Variable] = (),
) -> tuple[FactModel, list[Form]]:
    """The joint tables that may hold, and each side as a linear form in their cells.

    The condition is the last of the `sides`.
    """
    if context.is_of_events(calls):
        world = knowledge_of(context.network).world(v for call in calls for v in variables_of(call))
    else:
        world, sides = world_of(context.engine, sides, kept)
    forms = list(map(world.cells.form, sides))
    for side in sides:
        world.cells.require_defined(side, forms[-1], world.joints)
    return world, forms


def with_tables(context: Context, calls: Sequence[QueryCall]) -> Context | None:
    """A context in which the calls' events have tables, if the facts come to that."""
    if not context.is_of_events(calls):
        return None
    network = context.network
    tables = knowledge_of(network).tables(v for call in calls for v in variables_of(call))
    clauses = (clause for call in calls for clause in (*call.given, *call.versus))
    if not tables or any(isinstance(clause, FixedState) and clause.forced for clause in clauses):
        return None
    return context.with_network(network.replacing(tables).with_knowledge(None))


def _evidence(conditions: Conditions) -> Evidence:
    for condition in conditions.members:
        clause = condition.clause
        is_intervention = (
            isinstance(clause, FixedState) and clause.forced and not clause.is_supposed
        )
        if condition.observation or is_intervention:
            what = "a density or a text" if condition.observation else "`do`"
            hint = "it needs the arrows, so ask without `bounds`"
            raise QueryError(f"`bounds` cannot take {what}", clause.span, hint)
    return conditions.evidence


def _require_finite(context: Context, call: QueryCall) -> None:
    """Refuse a call that names a variable with no list of states, or a definition that uses one."""
    parents = context.network.causes
    used = reach(variables_of(call), lambda v: parents.get(v, ()) if v.role == "define" else ())
    priors = context.network.priors
    named = (part.name for part in parts_of_call(call) if isinstance(part, ParameterValue))
    variables = [*used, *(priors[name].variable for name in named if name in priors)]
    if numeric := next((variable for variable in variables if variable.is_numeric), None):
        what = "a count with no upper end" if numeric.is_count else "continuous"
        raise QueryError(
            f"`bounds` takes only variables with a list of states, and {numeric} is {what}",
            call.span,
            "ask without `bounds`, which takes the independence that the model states",
        )


def impossible(given: Conditions) -> Error:
    """The error for a condition that has probability 0."""
    return UndefinedError(
        f"the condition {given} has probability 0", help="nothing follows from what cannot happen"
    )


def ratio_of(context: Context, form: Linear, case: dict[Variable, int]) -> LinearRatio:
    """A linear query as a quotient, with its least and greatest values.

    `case` holds the state of each bare variable.
    """

    def conditions(clauses: Sequence[Any]) -> Conditions:
        resolved = context.conditions(clauses)
        return resolved.at(tuple(case[variable] for variable in resolved.bare))

    if not (form.terms and form.has_one_condition):
        raise NotLinearError
    calls = [call for _, call in form.terms]
    given, sides = conditions(calls[0].given), []
    values: dict[int, tuple[Variable, list[Any]]] = {}
    for place, call in enumerate(calls):
        if call.function == "E":
            quantities = Quantities(context.values)
            values[place] = quantities.link(
                quantities.quantity(call.subjects.expressions[0].expression)
            )
            require_fractions(values[place][1])
            sides.append(definitions(quantities))
        else:
            sides.append(_evidence(conditions(call.subjects.events)))
    world, (*events, bottom) = world_and_forms(context, calls, [*sides, _evidence(given)])
    for place, (link, numbers) in values.items():
        events[place] = {
            cell: 0 + numbers[state] for cell, state in enumerate(world.cells.states(link))
        }
    multiples = [*(multiple for multiple, _ in form.terms), form.constant]
    require_fractions(multiples)
    top = times(combined(zip(multiples, [*events, world.joints.everything])), bottom)
    if not (ends := world.joints.ends(top, bottom)):
        raise impossible(given)
    return LinearRatio(world, top, bottom, ends)


def possible_actions(
    context: Context, call: QueryCall, row: Key
) -> tuple[FactModel, dict[str, Any]]:
    """Each action, with a joint table under which it is best, or None."""
    [variable], given = call.subjects.variables, context.conditions(call.given).at(row)
    world, [bottom] = world_and_forms(context, [call], [_evidence(given)], [variable])
    if not world.joints.example(bottom):
        raise impossible(given)
    policy = Policy(variable, context.network.losses.get(variable))
    states = world.cells.states(variable)
    # With all the weight on one state, an action's risk is its cost in that state.
    costs_by_state = [
        policy.risks([int(state == k) for k in range(variable.size)])
        for state in range(variable.size)
    ]
    costs = list(zip(*costs_by_state))
    require_fractions(cost for action_costs in costs for cost in action_costs)
    examples = {}
    for action, action_costs in zip(policy.actions, costs):
        joints = world.joints.copy()
        for other in costs:
            advantage = {
                cell: weight * (other[states[cell]] - action_costs[states[cell]])
                for cell, weight in bottom.items()
            }
            joints.require(advantage, False)
        examples[action] = joints.example(bottom)
    return world, examples


def _as_range(value: Any) -> Value:
    if isinstance(value, Undefined):
        return value
    require_fractions([value])
    return Range(value, value)


class Bounds(Question):
    """`bounds`: the range of a linear query, or the actions that may be best.

    `decision` is the call of `decide`, if it is of one. Each row that is defined then has its
    `choices`, and otherwise its `ratios`, unless the events are many and independent.
    """

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.query = call.subjects.expressions[0]
        inner = self.query.expression
        while isinstance(inner, QuotedExpression):
            inner = inner.expression
        self.decision = (
            inner if isinstance(inner, QueryCall) and inner.function == "decide" else None
        )
        try:
            self._form = Linear((), 0) if self.decision else linear(inner, context.values)
        except NotLinearError:
            raise self.misuse(
                "`bounds` takes `P`, `E`, sums and multiples of those, or `decide`"
            ) from None
        calls = [self.decision] if self.decision else [part for _, part in self._form.terms]
        for part in calls:
            _require_finite(context, part)
        clauses = [
            *(c for part in calls if part.function == "P" for c in part.subjects.events),
            *(c for part in calls for c in part.given),
        ]
        bare = tuple(
            dict.fromkeys(
                c.variable for c in clauses if isinstance(c, FixedState) and c.state is None
            )
        )
        limits.require(combinations(bare), limits.ITERATIONS, "this asks for {} bounds", call.span)
        self.ratios: dict[Key, LinearRatio] = {}
        self.choices: dict[Key, tuple[FactModel, dict[str, Any]]] = {}
        is_one_ratio = bool(self._form.terms) and self._form.has_one_condition
        if is_one_ratio and (tabled := with_tables(context, calls)):
            fixed = QueryEvaluator(tabled).table(self.query)
            cells = {key: _as_range(fixed.at(bare, key)) for key in keys(bare)}
        else:
            cells = {key: self._cell(bare, key) for key in keys(bare)}
        self.table = AnswerTable(bare, cells)

    def _cell(self, bare: Sequence[Variable], key: Key) -> Value:
        try:
            if self.decision:
                world, examples = possible_actions(self.context, self.decision, key)
                self.choices[key] = world, examples
                return Actions(
                    tuple(action for action, joint in examples.items() if joint), are_tied=False
                )
            ratio = ratio_of(self.context, self._form, dict(zip(bare, key)))
        except UndefinedError as error:
            return Undefined.from_error(error, self.call.span)
        self.ratios[key] = ratio
        return ratio.range
