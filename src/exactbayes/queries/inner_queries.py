"""A query inside another, as a quantity of its bare conditions."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from exactbayes.base.errors import QueryError, Span
from exactbayes.model.core.expressions import InnerQuery
from exactbayes.model.core.queries import QueryCall
from exactbayes.numbers.arithmetic import Infinity, Number, Symbolic, UndefinedError
from exactbayes.numbers.terms import Undefined
from exactbayes.queries.answers import AnswerTable


def with_inner_answers(call: QueryCall, answer: Callable[[QueryCall], AnswerTable]) -> QueryCall:
    """The same call, in which each inner query has its function."""

    def rewritten(part: Any) -> Any:
        if isinstance(part, InnerQuery):
            return part._replace(function=_function_of(part, answer(part.call)))
        if isinstance(part, Span) or not isinstance(part, tuple | list):
            return part
        items = list(map(rewritten, part))
        if all(new is old for new, old in zip(items, part)):
            return part
        return getattr(part, "_make", type(part))(items)

    result: QueryCall = rewritten(call)
    return result


def _function_of(inner: InnerQuery, table: AnswerTable) -> Callable[..., Number]:
    """What gives an inner query's answer, from a value for each of its arguments."""
    bare = [argument.variable for argument in inner.arguments]
    if others := [variable for variable in table.variables if variable not in bare]:
        raise QueryError(
            f"{inner.caption} has a value for each {others[0]}, so it is not one quantity",
            inner.span,
            "inside another query, only the conditions right of the bar may be bare",
        )
    for value in table.cells.values():
        if isinstance(value, bool) or not isinstance(value, int | Fraction | Symbolic | Undefined):
            message = f"{inner.caption} is not a number, so it cannot stand inside another query"
            raise QueryError(message, inner.span, "ask it on its own")
    return partial(_cell, inner, table, list(map(bare.index, table.variables)))


def _cell(inner: InnerQuery, table: AnswerTable, places: Sequence[int], *arguments: Any) -> Number:
    value: Any = table.cells[tuple(arguments[place] for place in places)]
    if isinstance(value, Undefined):
        reason = value.why()
        raise UndefinedError(reason.message, inner.span, *reason.hints[:1])
    if isinstance(value, Infinity):
        raise UndefinedError(f"{inner.caption} is infinite", inner.span, "ask it on its own")
    number: Number = value
    return number
