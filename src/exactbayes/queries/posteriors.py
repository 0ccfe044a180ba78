"""Every variable's posterior under one list of conditions."""

from collections.abc import Iterator, Sequence

from exactbayes.base.errors import QueryError
from exactbayes.inference.conditions import Conditions
from exactbayes.inference.empty_rows import may_be_undefined
from exactbayes.inference.marginals import all_marginals
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.core.queries import Clause, FixedState, QueryCall, Subjects
from exactbayes.model.network.folds import Fold
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import divide, total
from exactbayes.numbers.terms import Value, phrase, probability
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.loading import answerer
from exactbayes.queries.probability import Probability

AnsweredCall = tuple[QueryCall, AnswerTable]


def all_posteriors(
    context: Context, clauses: Sequence[Clause]
) -> tuple[Conditions, list[AnsweredCall]]:
    """The clauses as conditions, and the distribution of every variable given those."""
    if timeline := context.network.shape.timeline:
        raise timeline.refusal("a list of all the posteriors")
    given = context.conditions(clauses)
    return given, list(_posteriors(context, given))


def _posteriors(context: Context, given: Conditions) -> Iterator[AnsweredCall]:
    """Each variable's posterior, in the order of declaration.

    Whatever the shared passes cannot give is asked by itself.
    """
    clauses = [condition.clause for condition in given.members]
    for clause in clauses:
        if isinstance(clause, FixedState) and clause.state is None:
            hint = f"give its state, as in {clause.variable.fixed(0)}"
            raise QueryError(f"{clause.variable} has no state here", clause.span, hint)
    engine = context.engine
    variables = [variable for variable in context.network.variables.values() if variable.states]
    has_gaps = may_be_undefined(engine, variables, given.evidence)
    tables, pieces = context.network.conditionals.values(), given.evidence.factors
    is_plain = (
        not context.network.knowledge
        and all(table.is_plain for table in tables)
        and not any(isinstance(piece, Fold) for piece in pieces)
    )
    has_symbols = (
        context.network.has_densities and engine.elimination(variables, given.evidence).integrates
    )
    can_share = is_plain and not has_gaps and not has_symbols
    marginals = dict(all_marginals(engine, given.evidence)) if can_share else {}
    terms = given.clause_terms
    for variable in variables:
        call = QueryCall(
            "P",
            Subjects(events=[FixedState(variable)]),
            clauses,
            probability([variable.term], terms),
        )
        if context.is_of_events([call]):
            call, table = _ranges(context, call)
        elif weights := marginals.get(variable):
            mass = total(weights.values())
            cells: dict[Key, Value] = {k: divide(weights.get(k, 0), mass) for k in keys([variable])}
            table = AnswerTable((variable,), cells, 1)
        else:
            table = Probability(
                context, call, (context.conditions(call.subjects.events), given)
            ).table
            table.require_defined()
        yield call, table


def _ranges(context: Context, call: QueryCall) -> AnsweredCall:
    """The `bounds` call and its table, for a call about an event, which has only bounds."""
    asked = QuotedExpression(call, phrase(call.term), call.span)
    call = QueryCall("bounds", Subjects(expressions=[asked]), (), phrase("bounds", " ", call.term))
    table: AnswerTable = answerer("bounds.Bounds")(context, call).table
    table.require_defined()
    return call, table
