"""A query as a function of its bare continuous conditions, or of parameters that have no value.

A bare X is read as `X = x`, where x is one more parameter. The query is then run along the line of
one parameter, which is cut wherever something that the query compares changes sides.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from exactbayes.base.errors import NOWHERE, Error, IncompleteError, ModelError, QueryError
from exactbayes.base.text import listed
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.engine import Engine
from exactbayes.inference.integration.substitution import region_at
from exactbayes.model.core.expressions import (
    Constant,
    Expression,
    FlatOperation,
    NumericVariableValue,
    Operation,
)
from exactbayes.model.core.queries import Clause, EventClause, Measurement, bare_values_in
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


def function_of(context: Context, expression: Expression) -> list[RegionAnswer]:
    """A query as a piecewise function of its bare conditions that have no list of states.

    The regions are apart. They cover all the values of those variables, possible or not.
    """
    if not (variables := bare_values_in(expression)):
        return [RegionAnswer(EVERYWHERE, QueryEvaluator(context).table(expression))]
    name, pieces = line_of(context, variables, lambda at: QueryEvaluator(at).table(expression))
    values = {**context.values, **{variable.name: value_of(variable) for variable in variables}}
    answers = []
    for piece in pieces:
        edge = Edge.CLOSED if piece.is_point else Edge.OPEN
        ends = [(piece.low, 1), (piece.high, -1)]
        sides = [(side * (values[name] - end), edge) for end, side in ends if end is not None]
        outcome = piece.outcome
        if isinstance(outcome, AnswerTable):
            point = {**values, name: piece.low} if piece.low is piece.high is not None else values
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


def line_of(
    context: Context, variables: Sequence[Variable], compute: Callable[[Context], T]
) -> tuple[str, list[Piece[T | Error]]]:
    """The name along whose line a computation goes piece by piece, and its outcome on each piece.

    That is the one of the bare `variables`, or if there are none the one parameter, that is
    compared. The outcomes are formulas in all their names. An error says why a piece has none.
    """
    names = [*(variable.name for variable in variables), *free_parameters(context)]
    if not names:
        return "", [Piece(None, None, compute(context))]
    refusals = []
    for name in names[: len(variables)] or names:
        others = [other for other in names if other != name]
        try:
            outcome = partial(_outcome, context, variables, compute)
            pieces = list(parameter_pieces([name, *others], outcome))
        except NeedsValuesError as error:
            refusals.append(error)
            continue
        is_count = any(variable.is_count and variable.name == name for variable in variables)
        return name, list(_at_whole_numbers(pieces)) if is_count else pieces
    if len(variables) > 1:
        raise QueryError(
            f"the pieces of this formula depend on more than one of {listed(names)}",
            help=f"leave just one of them bare, and write {variables[-1]} = ... for another",
        )
    raise refusals[0]


def _outcome(
    context: Context, variables: Sequence[Variable], compute: Callable[[Context], T], point: Values
) -> T | Error:
    numbers = {name: value for name, value in context.values.items() if not is_formula(value)}
    try:
        inner = Context(context.setting, numbers | {n: point[n] for n in free_parameters(context)})
        counts = {v: VariableSymbol(v.name, is_whole=True) for v in variables if v.is_count}
        inner.held = {
            v: _held(v, number_of(counts[v]) if v in counts else point[v.name]) for v in variables
        }
        if counts:
            inner.engine = _EngineAtCounts(
                inner.engine, {s: point[s.name] for s in counts.values()}
            )
        return compute(inner)
    except IncompleteError:
        raise
    except (ModelError, UndefinedError) as error:
        return error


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
