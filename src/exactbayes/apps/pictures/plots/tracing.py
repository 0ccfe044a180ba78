"""A query as one parameter moves: its values, and the exact points at which a decision tips."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from math import sqrt
from typing import Any, NamedTuple

from exactbayes.apps.pictures.values import as_float
from exactbayes.base.errors import Error, ModelError, QueryError
from exactbayes.base.languages import notation_text
from exactbayes.model.core.expressions import (
    Constant,
    Expression,
    FlatOperation,
    Operation,
    ParameterValue,
    QuotedExpression,
    parts_of,
)
from exactbayes.model.core.queries import (
    FeatureObservation,
    FixedState,
    QueryCall,
    Subjects,
    sides_of,
)
from exactbayes.model.derivation import or_list, words, words_as
from exactbayes.model.features.normal import Normal
from exactbayes.model.network.variable import Variable, assignment, keys
from exactbayes.numbers.arithmetic import Number, UndefinedError, Values, compare
from exactbayes.numbers.symbolic.formula import Formula
from exactbayes.numbers.symbolic.line import Piece
from exactbayes.numbers.terms import Actions, Interval, Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context, Setting
from exactbayes.queries.decisions import Policy, policy_of
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.solving import Outcome, outcomes_along, runs

_POINTS = 240


class TippingPoint(NamedTuple):
    """A value of the parameter at which a decision or a comparison changes."""

    at: Number
    change: str


class Curves(NamedTuple):
    """A query's cells as functions of a parameter. A line has a value or None at each position."""

    heading: str
    positions: list[float]
    lines: dict[str, list[float | None]]
    tips: list[TippingPoint]


def trace(
    setting: Setting, values: Values, expression: Expression, name: str, now: float | None = None
) -> Curves:
    """The curves of an expression as the parameter `name` moves, taking in its value `now`.

    Of a comparison, the left side is drawn, and it tips where the comparison does. Of a decision,
    what it goes by is drawn: the actions' risks, or else the states' probabilities.
    """
    sides = sides_of(expression)
    drawn: Expression = sides[0] if sides else expression
    while isinstance(drawn, QuotedExpression):
        drawn = drawn.expression
    tipping, decision = _tipping(expression), None
    if isinstance(drawn, QueryCall) and drawn.function == "decide":
        tipping = decision = drawn
        events = [FixedState(drawn.subjects.variables[0])]
        drawn = drawn._replace(function="P", subjects=Subjects(events=events))
    pieces = outcomes_along(setting, values, drawn, name)
    valid = [interval for is_valid, interval in runs(pieces, _is_defined) if is_valid]
    cell = setting.network.parameters[name].cell
    if not valid:
        raise QueryError(f"this is undefined for every value of {cell or name}", expression.span)
    if tipping:
        tips = list(_tips(tipping, _outcomes_if_any(setting, values, tipping, name)))
    else:
        tips = list(_tips(drawn, pieces))
    marks = [x for tip in tips if (x := as_float(tip.at)) is not None]
    marks += _landmarks(setting, expression, name) + ([] if now is None else [now])
    low, high = (0, 1) if cell else _window(valid, marks)
    positions = sorted(
        {*(low + (high - low) * step / _POINTS for step in range(_POINTS + 1)), *marks}
    )
    positions = [x for x in positions if low <= x <= high]
    lines: dict[str, list[float | None]] = {}
    heading, policy = "", None
    for index, x in enumerate(positions):
        point = {**values, name: Fraction(f"{x:.12g}")}
        with suppress(ModelError, UndefinedError):
            table = _from_formulas(pieces, name, point[name]) or QueryEvaluator(
                Context(setting, point)
            ).table(drawn)
            # No loss depends on a cell.
            if decision and not (policy and cell):
                policy = policy_of(Context(setting, point), decision)
            if policy and policy.costs:
                heading = words("expected utility") if policy.is_utility else words("risk")
                named = _risks(table, policy)
            else:
                heading = words("probability") if policy else ""
                named = {assignment(table.variables, k): v for k, v in table.cells.items()}
            for label, value in named.items():
                lines.setdefault(label, [None] * len(positions))[index] = as_float(value)
    if not any(y is not None for line in lines.values() for y in line):
        raise QueryError(
            "this has no numbers to draw",
            drawn.span,
            "give its other parameters values with `where`",
        )
    return Curves(heading, positions, lines, tips)


def _from_formulas(pieces: Sequence[Piece[Outcome]], name: str, x: Number) -> AnswerTable | None:
    """The answer at a point, if its piece has plain formulas. That spares a query."""
    for low, high, table in pieces:
        is_within = (low is None or compare(low, x) < 0) and (high is None or compare(x, high) < 0)
        if is_within and isinstance(table, AnswerTable):
            cells = dict(table.cells)
            for key, value in cells.items():
                if isinstance(value, Formula) and value.names() == [name]:
                    cells[key] = value.at(dict.fromkeys(value.algebra.names, x))
                elif not isinstance(value, int | Fraction):
                    return None
            return table._replace(cells=cells)
    return None


def _risks(posterior: AnswerTable, policy: Policy) -> dict[str, Value]:
    """Each action's risk in each row of a posterior, by its name."""
    variable, *bare = posterior.variables
    risks: dict[str, Value] = {}
    for row in keys(bare):
        chances: list[Any] = [posterior.cells[state, *row] for state in range(variable.size)]
        if not any(isinstance(chance, Undefined) for chance in chances):
            for action, risk in zip(policy.actions, policy.risks(chances)):
                name = f"{assignment(bare, row)}: {action}" if bare else action
                risks[name] = policy.shown(risk)
    return risks


def _is_defined(outcome: Outcome) -> bool:
    return isinstance(outcome, AnswerTable) and not all(
        isinstance(v, Undefined) for v in outcome.cells.values()
    )


def _tipping(expression: Expression) -> Expression | None:
    """The decision that a query bears on, or else whether its event is likelier than not."""
    match expression:
        case QueryCall("P" | "odds", Subjects(events=[FixedState(variable)])) | QueryCall(
            "error" | "risk", Subjects(variables=[variable])
        ):
            return expression._replace(function="decide", subjects=Subjects(variables=[variable]))
        case QueryCall("P", span=span):
            return FlatOperation(
                expression, (Operation(">", (Constant(Fraction(1, 2), span),), span),), span
            )
    return expression if sides_of(expression) else None


def _outcomes_if_any(
    setting: Setting, values: Values, expression: Expression, name: str
) -> list[Piece[Outcome]]:
    try:
        return outcomes_along(setting, values, expression, name)
    except Error:
        if sides_of(expression):
            raise
        return []  # The curve can be drawn even where its tipping points have no closed form.


def _tips(expression: Expression, pieces: Sequence[Piece[Outcome]]) -> Iterator[TippingPoint]:
    ranges = [
        piece
        for piece in pieces
        if piece.low is not piece.high and isinstance(piece.outcome, AnswerTable)
    ]
    for before, after in pairwise(ranges):
        assert (
            isinstance(before.outcome, AnswerTable)
            and isinstance(after.outcome, AnswerTable)
            and before.high is not None
        )
        for key, old in before.outcome.cells.items():
            was, becomes = _words(old), _words(after.outcome.cells.get(key))
            if was and becomes and was != becomes:
                change = f"{was} → {becomes}"
                row = notation_text(assignment(before.outcome.variables, key))
                yield TippingPoint(before.high, f"{row}: {change}" if row else change)
    if (sides := sides_of(expression)) and sides[1] == "=":
        for holds, interval in runs(
            pieces, lambda o: isinstance(o, AnswerTable) and True in o.cells.values()
        ):
            if holds and interval.is_point and interval.low is not None:
                yield TippingPoint(interval.low, words_as("the two sides of a comparison", "equal"))


def _words(value: Value | None) -> str:
    if isinstance(value, Actions):
        return or_list(value.names)
    if isinstance(value, bool):
        # Translators: Whether a comparison is true, in a column's heading or a picture's label.
        return words("holds") if value else words("fails")
    return ""


def _landmarks(setting: Setting, expression: Expression, name: str) -> list[float]:
    """Places that the picture should take in: any normal curves of which this is the value."""
    network = setting.network
    feature = _feature_at(expression, name)
    table = Context(setting, network.defaults).network.conditionals[feature] if feature else None
    if isinstance(table, Normal):
        rows = [
            (as_float(mean) or 0, sqrt(as_float(variance) or 0))
            for mean, variance in table.rows.values()
        ]
        return [mean + side * 2.5 * sd for mean, sd in rows for side in (-1, 1)]
    return []


def _feature_at(expression: Expression, name: str) -> Variable | None:
    """The feature whose value a parameter is, as in `Height=x`."""
    for call in (part for part in parts_of(expression) if isinstance(part, QueryCall)):
        for clause in (*call.subjects.events, *call.given):
            match clause:
                case FeatureObservation(variable, ParameterValue(parameter)) if parameter == name:
                    return variable
    return None


def _window(valid: Sequence[Interval], marks: Sequence[float]) -> tuple[float, float]:
    """The range to draw: the valid one, with an unbounded end put a margin past the marks."""
    low, high = (None if end is None else as_float(end) for end in (valid[0].low, valid[-1].high))
    known = [x for x in (low, high, *marks) if x is not None] or [0]
    spread = max(known) - min(known) or 10
    margin = 0.1 * spread if low is None and high is None else spread
    left = min(known) - margin if low is None else low
    right = max(known) + margin if high is None else high
    return left, right
