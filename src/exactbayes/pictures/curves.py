"""A query as one parameter moves: its values, and the exact points at which a decision tips."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from exactbayes.errors import Error, ModelError, QueryError
from exactbayes.network.families import Normal
from exactbayes.network.parameters import Values
from exactbayes.network.variable import assignment
from exactbayes.numbers import Number, UndefinedError
from exactbayes.pictures.values import as_float
from exactbayes.queries.answers import Actions, Interval, Table, Undefined, Value
from exactbayes.queries.context import Context, Setting, with_symbols
from exactbayes.queries.evaluator import Answers
from exactbayes.queries.solving import Outcome, outcomes_along, positioned_feature, runs
from exactbayes.symbolic.line import Piece
from exactbayes.syntax.nodes import Call, Comparison, Expression, Literal, Name

_POINTS = 240


class Tip(NamedTuple):
    at: Number
    change: str


class Curves(NamedTuple):
    """Each line has a value, or None, at each position."""

    parameter: str
    positions: list[float]
    lines: dict[str, list[float | None]]
    tips: list[Tip]


def trace(setting: Setting, values: Values, expression: Expression, name: str) -> Curves:
    """Of a comparison, the left side is drawn, and it tips where the comparison does."""
    drawn = expression.left if isinstance(expression, Comparison) else expression
    pieces = outcomes_along(setting, values, drawn, name)
    valid = [interval for is_valid, interval in runs(pieces, _is_defined) if is_valid]
    if not valid:
        raise QueryError(f"this is undefined for every value of {name}", expression.span)
    if tipping := _tipping(expression):
        tips = list(_tips(tipping, _outcomes_if_any(setting, values, tipping, name)))
    else:
        tips = list(_tips(drawn, pieces))
    marks = [x for tip in tips if (x := as_float(tip.at)) is not None]
    marks += _landmarks(setting, expression, name)
    low, high = _window(valid, marks)
    positions = sorted(
        {*(low + (high - low) * step / _POINTS for step in range(_POINTS + 1)), *marks}
    )
    positions = [x for x in positions if low <= x <= high]
    lines: dict[str, list[float | None]] = {}
    for index, x in enumerate(positions):
        with suppress(ModelError, UndefinedError):
            point = with_symbols(setting.network, {**values, name: Fraction(f"{x:.12g}")})
            table = Answers(Context(setting, point)).evaluate(drawn)
            for key, value in table.cells.items():
                line = lines.setdefault(assignment(table.variables, key), [None] * len(positions))
                line[index] = as_float(value)
    if not any(y is not None for line in lines.values() for y in line):
        raise QueryError(
            "this has no numbers to draw",
            drawn.span,
            "give its other parameters values with `where`",
        )
    return Curves(name, positions, lines, tips)


def _is_defined(outcome: Outcome) -> bool:
    return isinstance(outcome, Table) and not all(
        isinstance(v, Undefined) for v in outcome.cells.values()
    )


def _tipping(expression: Expression) -> Expression | None:
    """The decision that a query bears on, or else whether its event is likelier than not."""
    match expression:
        case Comparison():
            return expression
        case Call(
            Name("P" | "odds" | "error" | "risk") as function,
            (Name() as name,) | (Comparison("=", Name() as name),),
        ):
            return expression._replace(function=function._replace(text="decide"), arguments=(name,))
        case Call(Name("P")):
            return Comparison(
                ">", expression, Literal(Fraction(1, 2), "1/2", expression.span), expression.span
            )
    return None


def _outcomes_if_any(
    setting: Setting, values: Values, expression: Expression, name: str
) -> list[Piece[Outcome]]:
    try:
        return outcomes_along(setting, values, expression, name)
    except Error:
        if isinstance(expression, Comparison):
            raise
        return []  # The curve can be drawn even where its tipping points have no closed form.


def _tips(expression: Expression, pieces: Sequence[Piece[Outcome]]) -> Iterator[Tip]:
    ranges = [
        piece
        for piece in pieces
        if piece.low is not piece.high and isinstance(piece.outcome, Table)
    ]
    for before, after in pairwise(ranges):
        assert (
            isinstance(before.outcome, Table) and isinstance(after.outcome, Table) and before.high
        )
        for key, old in before.outcome.cells.items():
            words = _words(old), _words(after.outcome.cells.get(key))
            if all(words) and words[0] != words[1]:
                row = assignment(before.outcome.variables, key)
                yield Tip(before.high.number, f"{row}{': ' * bool(row)}{words[0]} → {words[1]}")
    if isinstance(expression, Comparison) and expression.operator == "=":
        for holds, interval in runs(
            pieces, lambda o: isinstance(o, Table) and True in o.cells.values()
        ):
            if holds and interval.is_point and interval.low is not None:
                yield Tip(interval.low, "equal")


def _words(value: Value | None) -> str:
    if isinstance(value, Actions):
        return " or ".join(value.names)
    return {True: "holds", False: "fails"}[value] if isinstance(value, bool) else ""


def _landmarks(setting: Setting, expression: Expression, name: str) -> list[float]:
    """Places that the picture should take in: the parameter's own value, and any normal curves."""
    network = setting.network
    feature = positioned_feature(network, expression, name)
    table = (
        network.conditionals[feature].bind(with_symbols(network, network.defaults))
        if feature
        else None
    )
    if isinstance(table, Normal):
        rows = [
            (as_float(mean) or 0, sqrt(as_float(variance) or 0))
            for mean, variance in table.rows.values()
        ]
        return [mean + side * 2.5 * sd for mean, sd in rows for side in (-1, 1)]
    return [as_float(network.defaults[name]) or 0] if name in network.defaults else []


def _window(valid: Sequence[Interval], marks: Sequence[float]) -> tuple[float, float]:
    low, high = (None if end is None else as_float(end) for end in (valid[0].low, valid[-1].high))
    known = [x for x in (low, high, *marks) if x is not None] or [0]
    margin = (max(known) - min(known) or 10) * (0.1 if low is high is None else 1)
    return min(known) - margin if low is None else low, max(
        known
    ) + margin if high is None else high
