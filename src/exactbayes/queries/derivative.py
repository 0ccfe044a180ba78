"""derivative: a query's rate of change with one parameter."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial

from exactbayes.base.errors import QueryError
from exactbayes.base.text import name_text
from exactbayes.model.chains.outputs import ChainOutput
from exactbayes.model.core.queries import QueryCall
from exactbayes.numbers.arithmetic import (
    Infinity,
    NeedsValuesError,
    Number,
    Symbolic,
    UndefinedError,
    Values,
    are_identical,
    is_formula,
    is_negative,
    is_zero,
    sign,
    slope,
    value_at,
)
from exactbayes.numbers.symbolic.formula import Algebra
from exactbayes.numbers.terms import Phrase, Value
from exactbayes.queries.cellwise import cellwise
from exactbayes.queries.context import Context
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.question import Question

_NUMBERS = int | Fraction | Symbolic


class _TiedError(UndefinedError, NeedsValuesError):
    """A comparison is tied at the point where the derivative is taken.

    Raised in a table, it spoils only the queries that need that table.
    """


class _Near(Algebra):
    """An algebra of formulas near given values, at which their comparisons are decided."""

    def __init__(self, names: Sequence[str], values: Values) -> None:
        super().__init__(names)
        self._values = values

    def sign(self, formula: Symbolic) -> int:
        if not (direction := sign(formula.at(self._values))):
            raise _TiedError(
                "two values that this query compares are tied here, so it may have a corner",
                help="take the derivative just to either side, with `where`",
            )
        return direction

    def is_zero(self, formula: Symbolic) -> bool:
        return is_zero(formula.at(self._values))

    def is_negative(self, formula: Symbolic) -> bool:
        return is_negative(formula.at(self._values))


class _Around(_Near):
    """Like `_Near`, but only what is 0 on both sides of those values counts as 0."""

    def is_zero(self, formula: Symbolic) -> bool:
        return False


def _point(context: Context, varied: str) -> Values:
    """The parameters' values, but for those that the model settles afresh as one is varied.

    Those are the other priors' variables, and the constants of densities.
    """
    network = context.network

    def is_settled(name: str, value: Number) -> bool:
        return name in network.priors or (
            network.parameters[name].may_normalise and not is_formula(value)
        )

    values = context.values
    if varied in network.priors:
        fixed = {n: v for n, v in values.items() if not (is_settled(n, v) or is_formula(v))}
        return _point(Context(context.setting.varying(varied), fixed), varied)
    return {n: v for n, v in values.items() if n == varied or not is_settled(n, v)}


def _unless_jump(values: Values, value: Value, formula: Value) -> Value:
    """A formula that holds around some `values`, if it gives the true `value` at them."""
    if not (isinstance(value, _NUMBERS) and isinstance(formula, _NUMBERS)):
        return formula
    with suppress(UndefinedError):
        if not isinstance(value, Infinity) and are_identical(value_at(formula, values), value):
            return formula
    raise UndefinedError(
        "this is infinite here, or has a jump where a step's probability falls to 0",
        help="take the derivative at another value, with `where`",
    )


class Derivative(Question):
    """`derivative`: the query is answered as a formula, differentiated, and then evaluated."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.query = call.subjects.expressions[0]
        self.parameter = call.subjects.parameter
        values = _point(context, self.parameter)
        free = [n for n, v in values.items() if n == self.parameter or is_formula(v)]
        # A row must add up to 1 as the parameter moves, and not just at its present value.
        setting = context.setting.varying(self.parameter)
        around = Context(setting, {**values, **_Around(free, values).symbols})
        near = Context(setting, {**values, **_Near(free, values).symbols})
        # A probability that is 0 just here may, on either side, lead to a step that causes a jump,
        # or to a row with no cases.
        tables = context.network.conditionals.values()
        looks_around = any(isinstance(t, ChainOutput) or t.has_gaps for t in tables)
        try:
            self.formulas = QueryEvaluator(around if looks_around else near).table(self.query)
        except NeedsValuesError as error:
            if isinstance(error, _TiedError) or any(map(is_formula, values.values())):
                raise
            name = name_text(self.parameter)
            raise QueryError(
                f"this rounds {name}, or needs it to be whole, so it has no derivative in {name}",
                error.span,
                f"compare two values, as with `where {name} = k for k in 4..5`",
            ) from None
        if looks_around:
            both = [QueryEvaluator(context).table(self.query), self.formulas]
            self.formulas = cellwise(context, partial(_unless_jump, values), both, call.span)
        self.slopes = cellwise(context, self._slope, [self.formulas], call.span)
        self.table = cellwise(
            context, lambda formula: value_at(formula, values), [self.slopes], call.span
        )

    def _slope(self, value: Value) -> Value:
        if isinstance(value, bool | str | tuple | Phrase):
            raise QueryError("only a number has a derivative", self.query.span)
        return slope(value, self.parameter)
