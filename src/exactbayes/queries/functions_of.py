"""A query as a function of its bare continuous conditions, or of parameters that have no value.

A bare X is read as `X = x`, where x is one more parameter. The query is then run along the line of
one parameter, which is cut wherever something that the query compares changes sides.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from exactbayes.base.errors import NOWHERE, Error, IncompleteError, ModelError, QueryError
from exactbayes.base.text import listed
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.substitution import region_at
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.expressions import (
    Constant,
    Expression,
    FlatOperation,
    NumericVariableValue,
    Operation,
    varies_continuously,
)
from exactbayes.model.core.queries import (
    BareValue,
    Clause,
    EventClause,
    Measurement,
    bare_values_in,
    calls_in,
    parts_of_call,
    variables_of,
)
from exactbayes.model.densities.symbols import value_of
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import (
    INFINITY,
    NeedsValuesError,
    Number,
    Symbolic,
    UndefinedError,
    Values,
    compare,
    floor_of,
    is_formula,
    value_at,
)
from exactbayes.numbers.piecewise.piecewise import parts_in, piecewise
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region
from exactbayes.numbers.piecewise.slabs import Edge
from exactbayes.numbers.symbolic.closed import number_of, substituted
from exactbayes.numbers.symbolic.line import Piece
from exactbayes.numbers.symbolic.lowest_terms import with_factorials_cancelled
from exactbayes.numbers.symbolic.monomials import VariableSymbol
from exactbayes.numbers.symbolic.probing import parameter_pieces
from exactbayes.numbers.terms import Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.evaluator import QueryEvaluator

T = TypeVar("T")


class RegionAnswer(NamedTuple):
    """A query's answer on one region: a table over its finite bare variables, or why it has none.

    Numbers and the region are in the variables' own symbols.
    """

    region: Region
    outcome: AnswerTable | Error


class OutcomeLine(NamedTuple, Generic[T]):
    """The pieces of the line of `name`, each with an outcome, or with the error that it has none.

    A piece `is_massless` if the name is a real variable's, none of whose values there has a mass.
    Of a count's line, only the pieces that hold a whole number are listed.
    """

    name: str
    pieces: Sequence[Piece[T | Error]]
    is_massless: Sequence[bool]
    is_count: bool


def function_of(context: Context, expression: Expression) -> list[RegionAnswer]:
    """A query as a piecewise function of its bare conditions that have no list of states.

    The regions are apart. They cover all the values of those variables, possible or not.
    """
    if not (variables := bare_values_in(expression)):
        return [RegionAnswer(EVERYWHERE, QueryEvaluator(context).table(expression))]
    name, pieces, *_ = line_of(context, expression, lambda at: QueryEvaluator(at).table(expression))
    values = {**context.values, **{variable.name: value_of(variable) for variable in variables}}
    answers = []
    for piece in pieces:
        edge = Edge.CLOSED if piece.is_point else Edge.OPEN
        ends = [(piece.low, 1), (piece.high, -1)]
        sides = [(side * (values[name] - end), edge) for end, side in ends if end is not None]
        outcome = piece.outcome
        if isinstance(outcome, AnswerTable):
            point = dict(values)
            if piece.is_point and piece.low is not None:
                point[name] = piece.low
            outcome = outcome._replace(cells={k: _at(v, point) for k, v in outcome.cells.items()})
        if region := EVERYWHERE.where(*sides):
            answers.append(RegionAnswer(region, outcome))
    return answers


def _at(value: Value, values: Values) -> Value:
    if not isinstance(value, Symbolic):
        return value
    return value_at(with_factorials_cancelled(value), values)


def free_parameters(context: Context) -> list[str]:
    """The parameters that have no value, no prior, and no density to give them one."""
    return [
        name
        for name, value in context.values.items()
        if isinstance(value, Symbolic) and is_formula(value) and name in value.algebra.names
    ]


def may_have_pieces(context: Context, expression: Expression) -> bool:
    """Whether a query has a free parameter, and draws on a variable with no list of states."""
    if not free_parameters(context):
        return False
    for call in calls_in(expression):
        if any(varies_continuously(part, context.values) for part in parts_of_call(call)):
            return True
        try:
            tables = context.engine.relevant(variables_of(call), Evidence())
        except NeedsValuesError:
            return True  # Only a density's table waits until now to be worked out.
        if any(table.variable.is_numeric for table in tables):
            return True
    return False


def line_of(
    context: Context, expression: Expression, compute: Callable[[Context], T]
) -> OutcomeLine[T]:
    """The outcome of a computation on a query, along the line of one name.

    That is the one of the query's bare variables that is compared, or if it has none, the one
    parameter. The outcomes are formulas in all those names.
    """
    variables = bare_values_in(expression)
    names = [*(variable.name for variable in variables), *free_parameters(context)]
    refusals = []
    for place, name in enumerate(names[: len(variables)] or names):
        variable = variables[place] if variables else None
        outcome = partial(_outcome, context, expression, variable, compute)
        try:
            found = list(parameter_pieces([name, *names[:place], *names[place + 1 :]], outcome))
        except NeedsValuesError as error:
            refusals.append(error)
            continue
        is_count = bool(variable and variable.is_count)
        found = list(_at_whole_numbers(found)) if is_count else found
        pieces = [Piece(low, high, result) for low, high, (result, _) in found]
        return OutcomeLine(name, pieces, [piece.outcome[1] for piece in found], is_count)
    if not variables:
        raise refusals[0]
    raise QueryError(
        f"no formula in {listed(variables)} was found: {refusals[0].message}",
        refusals[0].span,
        f"give it one, with `=` for a condition, as in {variables[-1]} = 1, or `where` for a "
        "parameter",
    )


def _outcome(
    context: Context,
    expression: Expression,
    along: Variable | None,
    compute: Callable[[Context], T],
    point: Values,
) -> tuple[T | Error, bool]:
    """The outcome on one piece, and whether that is a value of a real variable that has no mass."""
    variables = bare_values_in(expression)
    numbers = {name: value for name, value in context.values.items() if not is_formula(value)}
    try:
        inner = Context(context.setting, numbers | {n: point[n] for n in free_parameters(context)})
        counts = {v: VariableSymbol(v.name, is_whole=True) for v in variables if v.is_count}
        inner.held = {
            v: _held(v, number_of(counts[v]) if v in counts else point[v.name]) for v in variables
        }
        inner.bare_values = {variable.name: point[variable.name] for variable in variables}
        if counts:
            inner.engine = _EngineAtCounts(
                inner.engine, {s: point[s.name] for s in counts.values()}
            )
        is_massless = along and along.is_real and not _has_mass(inner, expression, along)
        return compute(inner), bool(is_massless)
    except IncompleteError:
        raise
    except (ModelError, UndefinedError) as error:
        return error, False


def _has_mass(context: Context, expression: Expression, variable: Variable) -> bool:
    """Whether the value at which a variable is held has a probability, in some call."""
    held = context.held[variable]
    assert isinstance(held, Measurement)
    is_zero = Operation("=", (Constant(0, held.span),), held.span)
    event = EventClause(FlatOperation(held.difference, (is_zero,), held.span), held.term, held.span)
    for call in calls_in(expression):
        others = [
            c for c in call.given if not (isinstance(c, BareValue) and c.variable is variable)
        ]
        given, asked = context.conditions(others).evidence, context.conditions([event]).evidence
        if Posterior(context.engine, (), (), given, asked).numerator.weights:
            return True
    return False


def _held(variable: Variable, value: Number) -> Clause:
    """The condition that a variable has a value, written as the bare variable."""
    span = variable.span or NOWHERE
    operation = Operation("=" if variable.is_count else "-", (Constant(value, span),), span)
    left = NumericVariableValue(variable, value_of(variable), span)
    kind = EventClause if variable.is_count else Measurement
    return kind(FlatOperation(left, (operation,), span), variable.term, span)


class _EngineAtCounts(Engine):
    """An engine whose results have values put in for some whole symbols.

    A sum cannot end at a formula, which may not be whole. So it ends at a symbol, until it is done.
    """

    def __init__(self, engine: Engine, point: Mapping[VariableSymbol, Number]) -> None:
        super().__init__(engine.network, engine.max_work, engine.progress)
        self._point = point

    def run(self, elimination: Elimination) -> Factor:
        elimination.kept_symbols = {*elimination.kept_symbols, *self._point}
        joint = super().run(elimination)
        weights = {key: self._at_point(weight) for key, weight in joint.weights.items()}
        return Factor(joint.scope, {key: w for key, w in weights.items() if w != 0}, joint.scale)

    def _at_point(self, weight: Number) -> Number:
        parts = []
        for region, value in parts_in(weight):
            inside: Region | None = region
            for symbol, count in self._point.items():
                inside = inside and region_at(inside, symbol, count)
            if inside and inside.is_infinite:
                return INFINITY
            if inside:
                parts.append((inside, substituted(value, self._point)))
        return piecewise(parts)


def _at_whole_numbers(pieces: Sequence[Piece[T]]) -> Iterator[Piece[T]]:
    """The pieces that hold a whole number."""
    for piece in pieces:
        low, high = piece.low, piece.high
        if low is None or high is None:
            yield piece
        elif piece.is_point:
            if not compare(floor_of(low), low):
                yield piece
        elif compare(floor_of(low) + 1, high) < 0:
            yield piece
