"""A query against the step that its `for` counts, as in P(X[t]) for t in 0..20."""

from exactbayes.apps.pictures.plots.picture import (
    Axis,
    Dot,
    LegendEntry,
    Picture,
    Point,
    Shape,
    Stroke,
    colour_of,
)
from exactbayes.apps.pictures.values import as_float
from exactbayes.base import limits
from exactbayes.base.errors import QueryError
from exactbayes.language.resolve.loop_kinds import tabulates_a_member
from exactbayes.language.resolve.queries import QueryStatement
from exactbayes.model.network.variable import Key, assignment
from exactbayes.program import ask
from exactbayes.queries.answers import NO_STATE, AnswerTable
from exactbayes.queries.context import Setting

# With more steps than this, a line has no dots.
_MOST_DOTS = 41


def steps_picture(setting: Setting, asked: QueryStatement) -> Picture:
    """A line for each row that the query has at a step."""
    answer = ask(setting, asked._replace(explain=False))
    step = answer.table.variables[0]
    steps, lines = list(map(int, step.states)), _lines(answer.table, asked)
    if not lines:
        hint = "plot a probability or a mean, and give any parameter a value with `where`"
        raise QueryError("this answer has no numbers to draw", asked.span, hint)
    hint = "plot a mean or one event, or fix more variables"
    limits.require(len(lines), limits.BARS // 10, "this has {} lines to draw", asked.span, hint)
    shapes: list[Shape] = []
    for place, points in enumerate(lines.values()):
        hides_another = points in [*lines.values()][:place]
        shapes.append(Stroke(points, colour_of(place), is_dashed=hides_another))
        if not hides_another and (len(steps) <= _MOST_DOTS or len(points) == 1):
            shapes += [Dot(point, colour_of(place)) for point in points]
    heights = [0, *(height for points in lines.values() for _, height in points)]
    low, high = min(heights), max(heights)
    margin = (high - low) / 20 or 1
    return Picture(
        asked.subject.text,
        Axis(step.name, min(steps), max(*steps, min(steps) + 1), is_whole=True),
        Axis(str(answer.heading), low - margin if low else 0, high + margin),
        shapes,
        [LegendEntry(name, colour_of(place)) for place, name in enumerate(lines) if name],
    )


def _lines(table: AnswerTable, asked: QueryStatement) -> dict[str, list[Point]]:
    """The points of each row, by its name. Rows that are named by numbers come in order."""
    step, *others = table.variables
    heights: dict[Key, dict[int, float]] = {}
    for key, value in table.cells.items():
        if NO_STATE not in key and (height := as_float(value)) is not None:
            heights.setdefault(key[1:], {})[int(step.states[key[0]])] = height
    if len(others) == 1 and tabulates_a_member(asked):
        # A value that a member cannot yet take has no row.
        answered = {at: 0.0 for row in heights.values() for at in row}
        heights = {key: answered | row for key, row in heights.items()}
    order = sorted(heights, key=lambda key: [v.values[s] or 0 for v, s in zip(others, key)])
    return {assignment(others, key): sorted(heights[key].items()) for key in order}
