"""The laws of total mean, variance and probability, for a query that is about another."""

from typing import Any

from exactbayes.base.errors import Error
from exactbayes.model.core.expressions import InnerQuery, QuotedExpression
from exactbayes.model.core.queries import FixedState, QueryCall
from exactbayes.model.derivation import Page, words
from exactbayes.numbers.arithmetic import Number, total
from exactbayes.numbers.terms import CompoundTerm, Notation, Undefined, probability
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.moments import Mean, Moments
from exactbayes.queries.question import Question


def write_law_of_totals(page: Page, question: Question) -> None:
    """Name the law that a mean or a variance of a conditional one is part of, if there is one.

    The laws hold only if neither query has a condition other than the inner one's bare variables.
    """
    if not isinstance(question, Mean | Moments):
        return
    match call := question.call:
        case QueryCall("E" | "Var", subjects, []):
            [quantity] = subjects.expressions
        case _:
            return
    inner = quantity.expression
    if not (isinstance(inner, InnerQuery) and _averages_out(inner.call)):
        return
    value = question.table.cells[()]
    match call.function, inner.call.function:
        case "E", "E":
            page.heading(words("The law of total mean"))
            page.say("The mean of a conditional mean is the mean with no condition.")
            page.equation(_term(inner.call, "E"), call.term, value, result=True)
        case "E", "P":
            page.heading(words("The law of total probability"))
            page.say("The mean of a conditional probability is the probability with no condition.")
            page.equation(_term(inner.call, "P"), call.term, value, result=True)
        case "E", "entropy":
            page.heading(words("Conditional entropy"))
            page.say("The mean of the entropies under each condition is the conditional entropy.")
        case ("E", "Var") | ("Var", "E"):
            _write_total_variance(page, question, call, inner)


def _averages_out(call: QueryCall) -> bool:
    """Whether a call has conditions, and all are bare variables that are observed."""
    return bool(call.given) and all(
        isinstance(clause, FixedState) and clause.state is None and not clause.forced
        for clause in call.given
    )


def _term(call: QueryCall, function: str, *given: Notation) -> Notation:
    """The notation for a function of a call's subjects."""
    subjects = [subject.term for subject in (*call.subjects.events, *call.subjects.expressions)]
    return probability(subjects, given, function)


def _write_total_variance(
    page: Page, question: Question, call: QueryCall, inner: InnerQuery
) -> None:
    given = [clause.term for clause in inner.call.given]
    orders = [("E", "Var"), ("Var", "E")]
    terms = [probability([_term(inner.call, b, *given)], (), a) for a, b in orders]
    page.heading(words("The law of total variance"))
    page.say("A variance is the mean conditional variance, plus that of the conditional mean.")
    sides = [_term(inner.call, "Var"), CompoundTerm("+", tuple(terms))]
    values = [v for order in orders if (v := _value(question, call, inner, *order)) is not None]
    if len(values) < len(orders):
        page.equation(*sides)
    else:
        page.equation(*sides, CompoundTerm("+", tuple(values)), total(values), result=True)


def _value(
    question: Question, call: QueryCall, inner: InnerQuery, outer_name: str, inner_name: str
) -> Number | None:
    """The answer with these two functions in place of the query's own, if it has one."""
    value: Any
    if outer_name == call.function:
        value = question.table.cells[()]
    else:
        other = inner._replace(call=inner.call._replace(function=inner_name))
        quantity = QuotedExpression(other, call.subjects.expressions[0].term, inner.span)
        subjects = call.subjects._replace(expressions=[quantity])
        try:
            asked = call._replace(function=outer_name, subjects=subjects)
            value = QueryEvaluator(question.context).table(asked).cells[()]
        except Error:
            return None
    return None if isinstance(value, Undefined) else value
