"""Joins the answers on the pieces of a line into one answer, in as few pieces as it needs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from exactbayes.base.errors import Error, ModelError, QueryError
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    Symbolic,
    are_equal,
    exact_text,
    is_formula,
    symbols_of,
    value_at,
)
from exactbayes.numbers.symbolic.line import in_order
from exactbayes.numbers.symbolic.lowest_terms import in_lowest_terms, with_factorials_cancelled
from exactbayes.numbers.terms import (
    Actions,
    FormulaPiece,
    Interval,
    PiecewiseFormula,
    Solution,
    Undefined,
    Value,
)
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.functions_of import OutcomeLine
from exactbayes.queries.question import ImpossibleConditionError

_ONE = "give it one value, with `where` for a parameter or `=` for a condition"


class ValueRange(NamedTuple):
    """An interval of the line, and the value that an answer has all along it."""

    interval: Interval
    value: Any


class JoinedAnswer(NamedTuple):
    """A table of formulas. If they are plain, `where` is the interval on which they hold.

    An answer that `is_infinite_elsewhere` is so for some values outside that interval.
    """

    table: AnswerTable
    where: Solution | None = None
    is_infinite_elsewhere: bool = False


def joined_answer(line: OutcomeLine[AnswerTable]) -> JoinedAnswer:
    """One answer, from a table or an error for each piece of a line."""
    name, pieces = line.name, line.pieces
    tables = [piece.outcome for piece in pieces if isinstance(piece.outcome, AnswerTable)]
    if not tables:
        # Some piece is nearly always outside the model, which says little about the query.
        errors = (piece.outcome for piece in pieces if isinstance(piece.outcome, Error))
        raise min(errors, key=lambda e: isinstance(e, ModelError | ImpossibleConditionError))
    variables = _common_variables(tables)
    cells = [_cells(piece.outcome, variables) for piece in pieces]
    rows = list(dict.fromkeys(key for each in cells for key in each))
    if variables != tables[0].variables:
        rows = list(keys(variables))
    if any(isinstance(v, Solution | PiecewiseFormula) for each in cells for v in each.values()):
        return _by_rows(line, cells, AnswerTable(variables, {}, tables[0].subjects))
    ranges = {key: _ranges(line, [each.get(key) for each in cells]) for key in rows}
    finite = {
        key: [r for r in each if not isinstance(r.value, Infinity)] or each
        for key, each in ranges.items()
        if each
    }
    intervals = {r.interval for each in finite.values() for r in each}
    is_plain = len(intervals) == 1
    values: dict[Key, Value] = {}
    for key, each in ranges.items():
        if not each:
            undefined = (found.get(key) for found in cells)
            values[key] = next(value for value in undefined if isinstance(value, Undefined))
        elif is_plain:
            values[key] = finite[key][0].value
        else:
            formula = (FormulaPiece(Solution(name, (r.interval,)), r.value) for r in each)
            values[key] = PiecewiseFormula(tuple(formula))
    table = AnswerTable(variables, values, tables[0].subjects)
    if not is_plain:
        return JoinedAnswer(table)
    is_infinite = any(len(each) > 1 for each in ranges.values())
    return JoinedAnswer(table, Solution(name, tuple(intervals)), is_infinite)


def _by_rows(
    line: OutcomeLine[AnswerTable], cells: Sequence[dict[Key, Value]], empty: AnswerTable
) -> JoinedAnswer:
    """The answer with a row for each range, since its values have pieces of their own."""
    name = line.name
    rows = list(dict.fromkeys(key for each in cells for key in each))
    columns = [tuple(each.get(key) for key in rows) for each in cells]
    ranges = _ranges(line, [c if any(map(_is_defined, c)) else None for c in columns])
    if len(ranges) == 1:
        [(interval, values)] = ranges
        return JoinedAnswer(
            empty._replace(cells=dict(zip(rows, values))), Solution(name, (interval,))
        )
    column = Variable(name, [_range_text(name, r.interval) for r in ranges], "label")
    table = {
        (*key, place): value
        for place, (_, values) in enumerate(ranges)
        for key, value in zip(rows, values)
    }
    return JoinedAnswer(AnswerTable((*empty.variables, column), table, empty.subjects))


def _range_text(name: str, interval: Interval) -> str:
    low, high, has_low, has_high = interval
    if low is not None and interval.is_point:
        return f"{name} = {exact_text(low)}"
    below = "" if low is None else f"{exact_text(low)} {'<=' if has_low else '<'} "
    above = "" if high is None else f" {'<=' if has_high else '<'} {exact_text(high)}"
    return f"{below}{name}{above}"


def _common_variables(tables: Sequence[AnswerTable]) -> tuple[Variable, ...]:
    """The tables' variables. A column of a quantity's values gets those that any of them lists."""
    if len({len(table.variables) for table in tables}) > 1:
        raise QueryError("this is a table for some values and a density for others", help=_ONE)
    variables = []
    for alike in zip(*(table.variables for table in tables)):
        if len({variable.states for variable in alike}) == 1:
            variables.append(alike[0])
            continue
        labels: list[Any] = [label for variable in alike for label in variable.labels]
        if any(isinstance(label, str) or is_formula(label) for label in labels):
            raise QueryError("the rows of this table change from one piece to the next", help=_ONE)
        variables.append(Variable(alike[0].name, map(exact_text, in_order(labels)), "define"))
    return tuple(variables)


def _cells(outcome: AnswerTable | Error, variables: Sequence[Variable]) -> dict[Key, Value]:
    """An outcome's cells, keyed by these variables. A value that it does not list has 0."""
    if isinstance(outcome, Error):
        return {}
    cells = {key: _mapped(value, with_factorials_cancelled) for key, value in outcome.cells.items()}
    if all(mine.states == common.states for mine, common in zip(outcome.variables, variables)):
        return cells
    moved: dict[Key, Value] = dict.fromkeys(keys(variables), 0)
    for key, value in cells.items():
        states = (variable.states[index] for variable, index in zip(outcome.variables, key))
        moved[tuple(v.places[state] for v, state in zip(variables, states))] = value
    return moved


def _is_defined(value: object) -> bool:
    return value is not None and not isinstance(value, Undefined)


def _ranges(line: OutcomeLine[AnswerTable], values: Sequence[Any]) -> list[ValueRange]:
    """The longest intervals on each of which one formula gives a value, where it has one.

    A point joins the range above it if that one's formula gives its value, and else the one below.
    If it can join neither and has no mass, it is left out, as books leave out a jump.
    """
    name, pieces = line.name, line.pieces
    values = [value if _is_defined(value) else None for value in values]
    for place, piece in enumerate(pieces):
        if piece.is_point and piece.low is not None and values[place] is not None:
            values[place] = _or_as_it_is(values[place], name, piece.low)
    for order, step in ((reversed(range(len(pieces) - 1)), 1), (range(1, len(pieces)), -1)):
        for place in order:
            point, near = pieces[place].low, values[place + step]
            is_open = pieces[place].is_point and not (step < 0 and _is_joined(values, place))
            if point is not None and is_open and None not in (near, values[place]):
                with suppress(Error):
                    if _are_same(_at(near, name, point), values[place]):
                        values[place] = near
    if any(value is not None for piece, value in zip(pieces, values) if not piece.is_point):
        for place, piece in enumerate(pieces):
            if piece.is_point and line.is_massless[place]:
                below, value, above = values[place - 1 : place + 2]
                is_tie = isinstance(value, Actions) and None not in (below, above)
                values[place] = value if is_tie or value in (below, above) else None
    ranges: list[ValueRange] = []
    for piece, value, before in zip(pieces, values, [None, *values]):
        interval = Interval(piece.low, piece.high, piece.is_point, piece.is_point)
        if value is not None:
            if before is not None and value == before:
                start = ranges.pop().interval
                interval = interval._replace(low=start.low, has_low=start.has_low)
            ranges.append(ValueRange(interval, value))
    return ranges


def _is_joined(values: Sequence[Any], place: int) -> bool:
    return place + 1 < len(values) and values[place] is values[place + 1]


def _or_as_it_is(value: Any, name: str, point: Number) -> Any:
    """A value at a point. At an irrational one it was found as a formula, which may not reduce."""
    try:
        return _at(value, name, point)
    except Error:
        return value


def _at(value: Any, name: str, point: Number) -> Any:
    def number_at(number: Any) -> Number:
        if not is_formula(number):
            return number  # type: ignore[no-any-return]
        return value_at(number, {**number.algebra.symbols, name: point})

    return _mapped(value, number_at)


def _mapped(value: Any, change: Callable[[Number], Number]) -> Any:
    """A value with a change made to each number within it that is no fraction."""
    if isinstance(value, Symbolic):
        return value if isinstance(value, Infinity) else change(value)
    if isinstance(value, Interval) and value.is_point:
        point = _mapped(value.low, change)
        return value._replace(low=point, high=point)
    if isinstance(value, tuple) and not isinstance(value, Undefined):
        return getattr(value, "_make", tuple)(_mapped(item, change) for item in value)
    return value


def _are_same(one: Any, other: Any) -> bool:
    if isinstance(one, Undefined) or isinstance(other, Undefined):
        return type(one) is type(other)
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_are_same, one, other))
    are_constants = all(
        isinstance(n, int | Fraction | Symbolic) and not (is_formula(n) or symbols_of(n))
        for n in (one, other)
    )
    return bool(one == other or (are_constants and are_equal(one, other)))


def with_lowest_terms(table: AnswerTable) -> AnswerTable:
    """A table whose functions of variables are formulas in their names."""
    cells = {key: _mapped(value, in_lowest_terms) for key, value in table.cells.items()}
    return table._replace(cells=cells)
