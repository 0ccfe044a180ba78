"""A query against one parameter or cell, with its present value and its tipping points."""

from contextlib import suppress
from itertools import groupby
from typing import Any, cast

from exactbayes.apps.pictures.plots.floats import position
from exactbayes.apps.pictures.plots.lines import legend_of, value_axis
from exactbayes.apps.pictures.plots.picture import (
    INK,
    Axis,
    Dot,
    LegendEntry,
    Picture,
    Shape,
    Stroke,
    colour_of,
)
from exactbayes.apps.pictures.plots.tracing import trace
from exactbayes.apps.pictures.values import as_float, short_value_text
from exactbayes.base.errors import Error, QueryError
from exactbayes.base.text import listed
from exactbayes.language.resolve.queries import QueryStatement, read_query, resolve_query
from exactbayes.model.core.expressions import parts_of
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import words
from exactbayes.numbers.arithmetic import Symbolic
from exactbayes.numbers.terms import PiecewiseFormula, Value
from exactbayes.program import ask
from exactbayes.queries.context import Setting

# Further tipping points have their lines, and no entry in the legend.
_MOST_TIPS = 26


def curve_picture(whole: Setting, asked: QueryStatement, moving: str | None) -> Picture | None:
    """The curve along `moving`, or else the query's one unknown. None if there is neither."""
    if moving and "(" in moving and moving not in whole.network.parameters:
        asked, moving = _with_sought_cell(asked, moving), None
    _, network, query = next(resolve_query(asked, whole.network, whole.recompiler, {}, moving))
    if query.candidates:
        hint = f"tabulate one side, as with `... where {query.unknown} = k for k in 1..30`"
        raise QueryError("a set of whole numbers has no picture", query.span, hint)
    if not (name := query.unknown):
        answer = ask(whole, asked._replace(explain=False))
        free = sorted({name for value in answer.table.cells.values() for name in _names(value)})
        if len(free) > 1:
            hint = f"choose one, as with `--for {free[0]}` and no `formula`; the others need values"
            message = f"a curve has one parameter, and this has {listed(free)}"
            raise QueryError(message, query.span, hint)
        if not free:
            return None
        [name] = free
    cell = network.parameters[name].cell
    label, expression = str(cell or name), query.body.expression
    if asked.loops:
        hint = "drop the `for`" if cell else f"give {name} a value, or drop the `for`"
        raise QueryError("a curve is of one query, with no `for`", query.span, hint)
    if any(type(p) is QueryCall and p.function == "sensitivity" for p in parts_of(expression)):
        hint = "plot it by itself, or plot the query inside it"
        raise QueryError(f"`sensitivity` has no curve along {label}", query.span, hint)
    # Parameters that play no part keep their values, though `formula` freed them.
    values = {n: v for n, v in {**network.defaults, **query.values}.items() if n != name}
    now = _cell_value(whole, asked) if cell else network.defaults.get(name)
    x_now = None if now is None else as_float(now)
    curves = trace(whole._replace(network=network), values, expression, name, x_now)
    legend = legend_of(list(curves.lines))
    y = value_axis([y for line in curves.lines.values() for y in line if y is not None])
    shapes: list[Shape] = []
    for place, line in enumerate(curves.lines.values()):
        hides_another = line in [*curves.lines.values()][:place]
        for _, run in groupby(zip(curves.positions, line), lambda point: point[1] is None):
            if points := [(x, height) for x, height in run if height is not None]:
                colour = colour_of(place)
                is_alone = len(points) == 1
                shapes.append(
                    Dot(points[0], colour) if is_alone else Stroke(points, colour, 2, hides_another)
                )
    if now is not None and x_now is not None and x_now in curves.positions:
        heights = (line[curves.positions.index(x_now)] for line in curves.lines.values())
        shapes += [Dot((x_now, height), INK) for height in heights if height is not None]
        text = words("value now: {value}", value=short_value_text(now))
        legend.append(LegendEntry(text, INK, is_dot=True))
    for at, _ in curves.tips:
        shapes.append(Stroke([(position(at), y.low), (position(at), y.high)], INK, 1.2, True))
    for at, change in curves.tips[:_MOST_TIPS]:
        text = words("tips at {value}: {change}", value=short_value_text(at), change=change)
        legend.append(LegendEntry(text, INK, is_dashed=True))
    low, high = curves.positions[0], curves.positions[-1]
    x_axis = Axis(label, low, high) if low < high else Axis(label, low - 1, high + 1)
    return Picture(query.term.text, x_axis, y._replace(label=curves.heading), shapes, legend)


def _with_sought_cell(asked: QueryStatement, text: str) -> QueryStatement:
    """A query with a cell as its unknown, as if `solve` named it."""
    cell = read_query(text, "<for>")
    if cell.bindings or cell.loops or not hasattr(cell.expression, "given"):
        hint = 'write a parameter\'s name, or one cell, as in --for "P(X=a | Y=b)"'
        raise QueryError("this is neither a parameter nor a cell", cell.span, hint)
    return asked._replace(unknown=cast(Any, cell.expression))


def _cell_value(whole: Setting, asked: QueryStatement) -> Value | None:
    """The value of the cell that is sought, under the query's `where`."""
    cell: Any = asked.unknown
    # The parents' states may be impossible, and then they can only be set.
    setting = cell._replace(function=cell.function._replace(text="do"), given=())
    forced = cell._replace(given=tuple(setting._replace(arguments=(g,)) for g in cell.given))
    for call in (cell, forced):
        with suppress(Error):
            plain = asked._replace(mode="ask", expression=call, unknown=None, explain=False)
            return ask(whole, plain).table.cells[()]
    return None


def _names(value: object) -> list[str]:
    """The parameters in an answer, if it is a formula."""
    if isinstance(value, PiecewiseFormula):
        return [n for piece in value.pieces for n in (piece.where.parameter, *_names(piece.value))]
    return value.names() if isinstance(value, Symbolic) else []
