"""Resolved queries. Text, the Python API and `--all` all build these."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base.errors import NOWHERE, Note, QueryError, Span
from exactbayes.model.core.expressions import (
    Expression,
    FlatOperation,
    QuotedExpression,
    variables_in,
)
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.core.operators import COMPARISONS
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.terms import Notation, Phrase, phrase, probability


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
    """A clause that is a general event, such as `A + B > 2`."""

    event: Expression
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


Clause: TypeAlias = FixedState | EventClause | Likelihood | FeatureObservation


class QueryCall(NamedTuple):
    """A call of a query function: `function(subjects | given vs versus)`.

    The function's entry in `FUNCTIONS` says what the subjects are.
    """

    function: str
    subjects: Sequence[Any]
    given: Sequence[Clause]
    term: Notation
    span: Span = NOWHERE
    versus: Sequence[Clause] = ()


def variables_of(call: QueryCall) -> Iterator[Variable]:
    """The variables that a call names, leaving out those of any query within it."""
    for part in [*call.subjects, *call.given, *call.versus]:
        members = part if isinstance(part, list) else [part]
        for member in members:
            if isinstance(member, Variable):
                yield member
            elif isinstance(member, FixedState | Likelihood | FeatureObservation):
                yield member.variable
            elif isinstance(member, EventClause):
                yield from variables_in([member.event])
            elif isinstance(member, QuotedExpression):
                yield from variables_in([member])


def probability_call(asked: Sequence[Clause], given: Sequence[Clause]) -> QueryCall:
    return QueryCall(
        "P", asked, given, probability((c.term for c in asked), (c.term for c in given))
    )


def misuse(function: str, message: str, span: Span) -> QueryError:
    """An error about how a function was called, with a correct example as its hint."""
    return QueryError(message, span, f"write it as in {function}{FUNCTIONS[function].example}")


class ByState(NamedTuple):
    """The literal `{state: value, ...}`, over the states of the table it is compared with."""

    entries: Sequence[tuple[str, Span, Expression]]
    span: Span


class Query(NamedTuple):
    """A whole query, with the `values` of its parameters. `solve` seeks the `unknown` parameter.

    `subject` is its `term` without `explain`. It `equates` unless "subject = value" would read
    wrongly, as after `where p = 1`.
    """

    asked: QuotedExpression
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
