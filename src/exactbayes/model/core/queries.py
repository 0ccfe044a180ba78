"""Resolved queries. Text, the Python API and `--all` all build these."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from exactbayes.base.errors import (
    NOWHERE,
    Error,
    IncompleteError,
    ModelError,
    Note,
    QueryError,
    Span,
)
from exactbayes.model.core.expressions import (
    Expression,
    FlatOperation,
    InnerQuery,
    QuotedExpression,
    parts_of,
    variables_in,
)
from exactbayes.model.core.functions import usage_hint
from exactbayes.model.core.operators import COMPARISONS
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, UndefinedError
from exactbayes.numbers.terms import FunctionTerm, Notation, Phrase, phrase, probability


class FixedState(NamedTuple):
    """The clause `X=v`, or `do(X=v)` if it is `forced`.

    A bare variable has no `state`, and takes each in turn. A condition on a variable with no prior
    is forced too, but `is_supposed`, and is shown without `do`.
    """

    variable: Variable
    state: int | None = None
    span: Span = NOWHERE
    forced: bool = False
    is_supposed: bool = False

    @property
    def term(self) -> Notation:
        event = self.variable.term if self.state is None else self.variable.fixed(self.state)
        if self.forced and not self.is_supposed:
            return probability([event], function="do")
        return event


class EventClause(NamedTuple):
    """A clause that is a general event, such as `A + B > 2`.

    `equalities` are those within a condition that hold a real variable. Each must have a mass.
    """

    event: Expression
    term: Notation
    span: Span
    equalities: Sequence[QuotedExpression] = ()


class Measurement(NamedTuple):
    """The condition `left = right` on real variables: their `difference` was measured as 0."""

    difference: Expression
    term: Notation
    span: Span


class BareValue(NamedTuple):
    """A bare condition that has no list of states. It makes the answer a formula in `variable`."""

    variable: Variable
    term: Notation
    span: Span


class ForcedValue(NamedTuple):
    """The clause `do(X = value)`, for a variable that has no list of states."""

    variable: Variable
    value: Expression
    term: Notation
    span: Span


class Likelihood(NamedTuple):
    """Uncertain evidence: a weight for each state of a variable."""

    variable: Variable
    weights: Mapping[int, Expression]
    term: Notation
    span: Span


class FeatureObservation(NamedTuple):
    """The text or the number of a feature that has no states."""

    variable: Variable
    value: Expression
    term: Notation
    span: Span


Clause: TypeAlias = (
    FixedState
    | EventClause
    | Measurement
    | BareValue
    | ForcedValue
    | Likelihood
    | FeatureObservation
)


class Subjects(NamedTuple):
    """What a call is about. Its function's `ArgumentKind` says which of these fields it fills."""

    events: Sequence[Clause] = ()
    variables: Sequence[Variable] = ()
    expressions: Sequence[QuotedExpression] = ()
    compared: Sequence[Variable | QuotedExpression] = ()
    known: Sequence[Variable] = ()
    parameter: str = ""
    # `P` of a quantity is a call of `pdf` that gives a table, if the quantity is discrete.
    may_be_discrete: bool = False


class QueryCall(NamedTuple):
    """A call of a query function: `function(subjects | given vs versus)`.

    Unless it `may_nest`, it is known that no other query stands within it.
    """

    function: str
    subjects: Subjects
    given: Sequence[Clause]
    term: Notation
    span: Span = NOWHERE
    versus: Sequence[Clause] = ()
    may_nest: bool = True


def _arguments_of(call: QueryCall) -> Iterator[Variable | Expression]:
    """Each variable that stands alone in a call, and each expression, on both sides of the bar."""
    events, variables, expressions, compared, known, *_ = call.subjects
    yield from (*variables, *known, *expressions, *compared)
    for clause in (*events, *call.given, *call.versus):
        if isinstance(clause, EventClause):
            yield clause.event
        elif isinstance(clause, Measurement):
            yield clause.difference
        else:
            yield clause.variable


def variables_of(call: QueryCall) -> Iterator[Variable]:
    """The variables that a call names. Of a query within it, those are just its bare conditions."""
    for argument in _arguments_of(call):
        yield from [argument] if isinstance(argument, Variable) else variables_in([argument])


def parts_of_call(call: QueryCall) -> Iterator[Expression]:
    """All that is within the expressions of a call."""
    for argument in _arguments_of(call):
        if not isinstance(argument, Variable):
            yield from parts_of(argument)


def calls_in(expression: Expression) -> Iterator[QueryCall]:
    """The calls in an expression, each before those in its arguments."""
    for part in parts_of(expression):
        if isinstance(part, QueryCall):
            yield part
            for argument in part.subjects.expressions:
                yield from calls_in(argument)


def has_inner_query(call: QueryCall) -> bool:
    """Whether another query stands in a call as a quantity."""
    return call.may_nest and any(isinstance(part, InnerQuery) for part in parts_of_call(call))


def bare_values_in(expression: Expression) -> list[Variable]:
    """The variables with no list of states that stand bare among the conditions of some calls.

    `independent` gives one verdict for all their values, so its own are left out.
    """
    parts = parts_of(expression)
    calls = (p for p in parts if isinstance(p, QueryCall) and p.function != "independent")
    clauses = (clause for call in calls for clause in (*call.given, *call.versus))
    return list(dict.fromkeys(c.variable for c in clauses if isinstance(c, BareValue)))


def probability_call(events: Sequence[Clause], given: Sequence[Clause]) -> QueryCall:
    return QueryCall(
        "P",
        Subjects(events=events),
        given,
        probability((c.term for c in events), (c.term for c in given)),
    )


def misuse(function: str, message: str, span: Span) -> QueryError:
    """An error about how a function was called, with a correct example as its hint."""
    return QueryError(message, span, usage_hint(function))


class ByState(NamedTuple):
    """The literal `{state: value, ...}`, over the states of the table it is compared with."""

    entries: Sequence[tuple[str, Span, Expression]]
    span: Span


class Query(NamedTuple):
    """A whole query, with the `values` of its parameters.

    `solve` seeks the `unknown` parameter, among its `candidates` if it has any.

    `subject` is its `term` without `explain`. It `equates` unless "subject = value" would read
    wrongly, as after `where p = 1`. `cell_settings` are the cells of tables that its `where` sets.
    """

    body: QuotedExpression
    values: Mapping[str, Number]
    term: Phrase
    subject: Phrase
    span: Span = NOWHERE
    unknown: str | None = None
    checks: bool = False
    explains: bool = False
    equates: bool = True
    remarks: Sequence[str] = ()
    notes: Sequence[Note] = ()
    has_decimals: bool = False
    candidates: "Sequence[Candidate]" = ()
    cell_settings: Sequence[tuple[FunctionTerm, Number]] = ()


class Candidate(NamedTuple):
    """A whole number that `solve ... for n in 1..9` tries.

    `resolve` gives the model and the comparison at that number, or else why the model is invalid.
    """

    value: int
    resolve: Callable[[], tuple[Network, Query] | Error]


def is_invalid_model(error: Error) -> bool:
    """Whether an error only says that the model has no meaning at its parameters' values."""
    return all(
        isinstance(single, ModelError | UndefinedError) and not isinstance(single, IncompleteError)
        for single in error.errors
    )


def query_of(call: QueryCall, values: Mapping[str, Number]) -> Query:
    term = phrase(call.term)
    return Query(QuotedExpression(call, term, call.span), values, term, term)


def sides_of(expression: Expression) -> tuple[QuotedExpression, str, QuotedExpression] | None:
    """The sides and the sign of a comparison of answers."""
    match expression:
        case FlatOperation(
            QuotedExpression() as left, [(sign, [QuotedExpression() as right], _, _)]
        ) if sign in COMPARISONS:
            return left, sign, right
    return None
