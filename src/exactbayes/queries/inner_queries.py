"""A query inside another, as a quantity of its bare conditions."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from exactbayes.base.errors import Error, QueryError, Span
from exactbayes.inference.integration.overlay import is_inside
from exactbayes.model.core.expressions import InnerQuery
from exactbayes.model.core.queries import QueryCall, bare_values_in
from exactbayes.numbers.arithmetic import Infinity, Number, Symbolic, UndefinedError
from exactbayes.numbers.piecewise.regions import EVERYWHERE
from exactbayes.numbers.terms import Undefined
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.functions_of import RegionAnswer, function_of


def with_inner_answers(call: QueryCall, evaluator: QueryEvaluator) -> QueryCall:
    """The same call, in which each inner query has its function."""

    def rewritten(part: Any) -> Any:
        if isinstance(part, InnerQuery):
            if bare_values_in(part.call):
                answers = function_of(evaluator.context, part.call)
            else:
                answers = [RegionAnswer(EVERYWHERE, evaluator.table(part.call))]
            return part._replace(function=InnerAnswer(part, answers))
        if isinstance(part, Span) or not isinstance(part, tuple | list):
            return part
        items = list(map(rewritten, part))
        if all(new is old for new, old in zip(items, part)):
            return part
        return getattr(part, "_make", type(part))(items)

    result: QueryCall = rewritten(call)
    return result


class InnerAnswer:
    """An inner query's answer as a function of its arguments, which runs under `branching`."""

    def __init__(self, inner: InnerQuery, answers: Sequence[RegionAnswer]) -> None:
        self.answers = answers
        self._inner = inner
        self._bare = [argument.variable for argument in inner.arguments]
        for _, outcome in answers:
            if isinstance(outcome, AnswerTable):
                self._require_quantity(outcome)

    def _require_quantity(self, table: AnswerTable) -> None:
        _, _, span, caption, _ = self._inner
        if others := [variable for variable in table.variables if variable not in self._bare]:
            raise QueryError(
                f"{caption} has a row for each {others[0]}, so it is not one quantity",
                span,
                "inside another query, only the conditions right of the bar may be bare",
            )
        for value in table.cells.values():
            if type(value) is bool or not isinstance(value, int | Fraction | Symbolic | Undefined):
                message = f"{caption} is not a number, so it cannot stand inside another query"
                raise QueryError(message, span, "ask it on its own")

    def __call__(self, *arguments: Any) -> Number:
        _, _, span, caption, _ = self._inner
        inside = (o for region, o in self.answers if is_inside(region))
        if (outcome := next(inside, None)) is None:
            raise UndefinedError(f"{caption} has no value here", span)
        if isinstance(outcome, Error):
            raise _undefined(outcome, span)
        value: Any = outcome.cells[tuple(arguments[self._bare.index(v)] for v in outcome.variables)]
        if isinstance(value, Undefined):
            raise _undefined(value.why(), span)
        if isinstance(value, Infinity):
            raise UndefinedError(f"{caption} is infinite", span, "ask it on its own")
        number: Number = value
        return number


def _undefined(reason: Error, span: Span) -> UndefinedError:
    """The error for a case with no inner answer, which matters only if that case can occur."""
    return UndefinedError(reason.message, span, reason.hints[0] if reason.hints else None)
