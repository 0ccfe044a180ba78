"""`sensitivity`: a tornado chart for a probability, and each cell's range for a decision."""

from math import inf

from exactbayes.apps.pictures.plots.floats import position
from exactbayes.apps.pictures.plots.picture import (
    INK,
    Axis,
    Dot,
    LegendEntry,
    Picture,
    PictureRow,
    RowLabel,
    Shade,
    Shape,
    Stroke,
    colour_of,
    rectangle,
)
from exactbayes.apps.pictures.values import short_value_text, state_label, with_value
from exactbayes.base.errors import QueryError
from exactbayes.base.languages import count_text, notation_text
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import or_list, words
from exactbayes.numbers.arithmetic import sign
from exactbayes.queries.context import Context
from exactbayes.queries.sensitivity import (
    CellEffect,
    DecisionSensitivity,
    ProbabilitySensitivity,
    TippingEnd,
    TippingRange,
    sensitivity,
)

_MOST_ROWS = 15
_FALLS, _RISES = colour_of(0), colour_of(1)
_STANDS, _TIPS = colour_of(0), colour_of(3)


def sensitivity_picture(context: Context, call: QueryCall) -> Picture:
    question = sensitivity(context, call)
    if isinstance(question, ProbabilitySensitivity):
        return _tornado(question)
    assert isinstance(question, DecisionSensitivity)
    return _ranges(question)


def _tornado(question: ProbabilitySensitivity) -> Picture:
    if not question.effects:
        message = "no cell changes this answer, so there is nothing to draw"
        raise QueryError(message, help="ask about an event that the conditions leave in doubt")
    answer = question.probability.table.cells[()]
    ends = ((effect, effect.ends) for effect in question.effects)
    spans = [(effect, position(low), position(high)) for effect, (low, high) in ends]
    shown = sorted(spans, key=lambda span: span[1] - span[2])[:_MOST_ROWS]
    low, high = min(span[1] for span in shown), max(span[2] for span in shown)
    if high - low <= 1e-9 * high:
        low, high = 0, 1  # Floats cannot tell the ends apart.
    now = position(shown[0][0].answer_at(shown[0][0].value))
    caption = words(
        "These are the {shown} widest bars of {total}. Cells left out: {others}.",
        shown=count_text(_MOST_ROWS),
        total=count_text(len(spans)),
        others=count_text(len(spans) - _MOST_ROWS),
    )
    return Picture(
        with_value(str(question.probability.term()), answer),
        Axis(words("the answer, as one cell goes from 0 to 1"), low, high),
        Axis("", 0, 1),
        [],
        [
            LegendEntry(words("the cell falls"), _FALLS, 0.7),
            LegendEntry(words("the cell rises"), _RISES, 0.7),
            LegendEntry(words("the answer now"), INK),
        ],
        rows=[_bar(effect, now) for effect, _, _ in shown],
        caption=caption if len(spans) > _MOST_ROWS else "",
    )


def _bar(effect: CellEffect, now: float) -> PictureRow:
    ends = effect.ends
    low, high = map(position, ends)
    colours = (_FALLS, _RISES) if sign(effect.derivative) > 0 else (_RISES, _FALLS)
    shapes: list[Shape] = [
        Shade([rectangle(end, now, -7, 7)], colour, 0.7)
        for end, colour in zip((low, high), colours)
    ]
    labels = [
        RowLabel((low, 0), short_value_text(ends[0]), "end"),
        RowLabel((high, 0), short_value_text(ends[1]), "start"),
    ]
    shapes.append(Stroke([(now, -inf), (now, inf)], INK, 1.2))
    return PictureRow(_named(effect), shapes, labels)


def _named(found: CellEffect | TippingRange) -> str:
    """A cell with its present value."""
    return with_value(str(found.cell.term), found.value, short_value_text)


def _ranges(question: DecisionSensitivity) -> Picture:
    if not question.ranges:
        message = "no cell can overturn this decision alone, so there is nothing to draw"
        raise QueryError(message, help="plot the sensitivity of a probability instead")
    action = state_label(question.action)
    caption = words(
        "These {shown} of {total} cells are nearest to a tipping point. Cells left out: {others}.",
        shown=count_text(_MOST_ROWS),
        total=count_text(len(question.ranges)),
        others=count_text(len(question.ranges) - _MOST_ROWS),
    )
    return Picture(
        f"{notation_text(str(question.decision.call.term))} = {action}",
        Axis(words("the cell's value"), 0, 1),
        Axis("", 0, 1),
        [],
        [
            LegendEntry(words("the decision stands"), _STANDS, 0.5),
            LegendEntry(words("another action is best"), _TIPS, 0.5),
            LegendEntry(words("value now"), INK, is_dot=True),
        ],
        rows=[_range(found) for found in question.ranges[:_MOST_ROWS]],
        caption=caption if len(question.ranges) > _MOST_ROWS else "",
    )


def _range(found: TippingRange) -> PictureRow:
    low, high = found.interval.low or 0, found.interval.high or 0
    shapes: list[Shape] = [Shade([rectangle(position(low), position(high), -4, 4)], _STANDS, 0.5)]
    labels = []
    for point in found.points:
        x = position(point.value)
        shapes.append(Shade([rectangle(x, point.end, -4, 4)], _TIPS, 0.5))
        shapes.append(Stroke([(x, -7), (x, 7)], _TIPS, 1.5))
        # The two ends are written on different lines, since they may be close.
        labels.append(RowLabel((x, 15 if point.end else -15), _beyond(point), "middle", _TIPS))
    shapes.append(Dot((position(found.value), 0), INK))
    return PictureRow(_named(found), shapes, labels)


def _beyond(point: TippingEnd) -> str:
    rival, value = or_list(list(map(state_label, point.rivals))), short_value_text(point.value)
    if point.is_only_tie:
        return words("{action} ties at {value}", action=rival, value=value)
    if point.end:
        # Translators: The action that is best where a cell is above some value.
        return words("{action} above {value}", action=rival, value=value)
    return words("{action} below {value}", action=rival, value=value)
