"""The words for a query inside another: its formula, and the laws of total mean and variance."""

from typing import Any

from exactbayes.base.errors import Error
from exactbayes.explain.questions import writer_of
from exactbayes.explain.questions.summaries import regions_left_out
from exactbayes.model.core.expressions import InnerQuery, QuotedExpression
from exactbayes.model.core.queries import (
    BareValue,
    FixedState,
    QueryCall,
    bare_values_in,
    parts_of_call,
)
from exactbayes.model.derivation import MOST_TERMS, Page, series, words
from exactbayes.model.network.variable import events
from exactbayes.numbers.arithmetic import Number, total
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.piecewise.slabs import Bound, Edge, Slab, has_reals
from exactbayes.numbers.terms import (
    CompoundTerm,
    Interval,
    Notation,
    Solution,
    Undefined,
    probability,
)
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.inner_queries import InnerAnswer
from exactbayes.queries.moments import Mean, Moments
from exactbayes.queries.question import Question


def write_outer_question(page: Page, question: Question) -> None:
    """Write the working of a question that has another query inside it."""
    _write_inner_formulas(page, question)
    writer_of(question).write(page)
    _write_law_of_totals(page, question)


def _write_inner_formulas(page: Page, question: Question) -> None:
    """Write each inner query that is a formula in its bare conditions, range by range."""
    for inner in parts_of_call(question.call):
        if not (isinstance(inner, InnerQuery) and bare_values_in(inner.call)):
            continue
        assert isinstance(inner.function, InnerAnswer)
        page.heading(words("The inner query"))
        for region, table in page.first(inner.function.answers, MOST_TERMS, regions_left_out):
            if isinstance(table, AnswerTable) and not any(map(_is_real_point, region.slabs)):
                for key, value in page.first(table.defined):
                    where = series([*events(table.variables, key), *_ranges(region)])
                    if where.parts:
                        page.say(
                            "{query} is {formula} where {conditions}.",
                            query=inner.call.term,
                            formula=value,
                            conditions=where,
                        )
                    else:
                        page.equation(inner.call.term, value)


def _is_real_point(slab: Slab) -> bool:
    return slab.is_point and has_reals(slab.direction)


def _ranges(region: Region) -> list[Solution]:
    """The range of each variable in a region whose slabs are each of one variable."""
    return [
        Solution(
            str(direction),
            (
                Interval(
                    low.value if low else None,
                    high.value if high else None,
                    _is_closed(low),
                    _is_closed(high),
                ),
            ),
        )
        for direction, low, high in region.slabs
    ]


def _is_closed(bound: Bound | None) -> bool:
    return bound is not None and bound.edge is Edge.CLOSED


def _write_law_of_totals(page: Page, question: Question) -> None:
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
        isinstance(clause, BareValue)
        or (isinstance(clause, FixedState) and clause.state is None and not clause.forced)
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
