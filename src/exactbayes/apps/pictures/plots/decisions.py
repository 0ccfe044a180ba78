"""Pictures of a decision rule: weighted densities, where each action is best, and what is lost."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from math import ceil, floor

from exactbayes.apps.pictures.plots.floats import position
from exactbayes.apps.pictures.plots.lines import Curve, bar, height_axis, legend_of, marks_of
from exactbayes.apps.pictures.plots.picture import (
    INK,
    Axis,
    Band,
    LegendEntry,
    Picture,
    Shade,
    Shape,
    Stroke,
    colour_of,
    under,
)
from exactbayes.apps.pictures.plots.planes import plane_picture
from exactbayes.apps.pictures.plots.sampling import Arc, Sketch, Window
from exactbayes.inference.integration.distribution import Distribution, Stretch
from exactbayes.model.derivation import words
from exactbayes.numbers.arithmetic import INFINITY, Number
from exactbayes.numbers.symbolic.closed import number_of, substituted
from exactbayes.numbers.symbolic.roots import X
from exactbayes.queries.decision_rule import DecisionRule, DecisionStretch


def regions_picture(title: str, rule: DecisionRule, marginals: Sequence[Distribution]) -> Picture:
    """Where each action is best, in the plane of two observed variables."""
    layers = [
        (
            LegendEntry(_deciding(action), colour_of(place), 0.35),
            [stretch.region for stretch in rule.stretches if stretch.action == place],
        )
        for place, action in enumerate(rule.policy.actions)
    ]
    return plane_picture(title, rule.stretches[0].free, marginals, layers)


def rule_picture(title: str, rule: DecisionRule, marginal: Distribution, shades: bool) -> Picture:
    """The rule along one observed variable. If it `shades`, that area is its expected loss.

    Under 0-1 loss each class has a curve, which is shaded where another is decided. Under a loss
    table each action has one, and the lowest is shaded.
    """
    [variable], policy, sketch = rule.numeric, rule.policy, Sketch(marginal)
    by_loss = shades and bool(policy.costs)
    stretches = [
        s._replace(densities=policy.risks(s.densities)) if by_loss else s for s in rule.stretches
    ]
    names = [f"{rule.variable.name}={state}" for state in rule.variable.states]
    legend = legend_of(list(map(_deciding, policy.actions)) if by_loss else names)
    cuts = [_ends(b)[0] for a, b in pairwise(stretches) if a.action != b.action]
    window = sketch.window.reaching(
        x for x in map(position, cuts) if sketch.window.padded(0.3).holds(x)
    )
    window = window.padded(0.06)
    if variable.is_count:
        window = Window(ceil(sketch.window.low) - 0.7, floor(window.high) + 0.7)
    arcs = [[_arc(stretch, place) for stretch in stretches] for place in range(len(legend))]
    is_lost = [
        [shades and (stretch.action == place) == by_loss for stretch in stretches]
        for place in range(len(legend))
    ]
    if variable.is_count:
        # Translators: The label of an axis: a class's prior times its probability of the value.
        label = words("loss × prior × probability") if by_loss else words("prior × probability")
        y, shapes = _bars(label, arcs, is_lost, window, shades)
    else:
        # Translators: The label of an axis: a class's prior times its density at the value.
        label = words("loss × prior × density") if by_loss else words("prior × density")
        y, shapes = _curves(label, arcs, is_lost, window, sketch.places)
    shift = 0.5 if variable.is_count else 0
    for cut in map(position, cuts):
        if window.holds(cut):
            shapes.append(Stroke([(cut - shift, y.low), (cut - shift, y.high)], INK, 1.2, True))
    bands = []
    for action, group in groupby(stretches, lambda stretch: stretch.action):
        ends = [position(end) for stretch in group for end in _ends(stretch)]
        colour = colour_of(action if by_loss or not policy.costs else len(names) + action)
        bands.append(
            Band(ends[0] - shift, ends[-1] + shift, _deciding(policy.actions[action]), colour)
        )
    if shades:
        # Translators: In a picture's legend: what the shaded area equals. The error is a
        # probability.
        area = words("shaded: the risk") if by_loss else words("shaded: the error")
        legend.append(LegendEntry(area, INK, 0.3))
    x = Axis(variable.name, *window, marks_of(cuts, window), variable.is_count)
    return Picture(title, x, y, shapes, legend, bands)


def _deciding(action: str) -> str:
    # Translators: A short label, in a picture, of the region where that action is best.
    return words("decide {action}", action=action)


def _ends(stretch: DecisionStretch) -> tuple[Number, Number]:
    assert stretch.interval
    low, high, *_ = stretch.interval
    return 0 - INFINITY if low is None else low, INFINITY if high is None else high


def _arc(stretch: DecisionStretch, place: int) -> Arc:
    function = substituted(stretch.densities[place], {stretch.free[0]: number_of(X)})
    return Arc(Stretch(*_ends(stretch), function))


def _axis(label: str, heights: Sequence[float]) -> Axis:
    """An axis of heights, which a loss table with gains takes below 0."""
    return height_axis(label, heights)._replace(low=1.08 * min(0, *heights))


def _curves(
    label: str,
    arcs: Sequence[Sequence[Arc]],
    is_lost: Sequence[Sequence[bool]],
    window: Window,
    places: Sequence[float],
) -> tuple[Axis, list[Shape]]:
    curves = [Curve(each, window, places) for each in arcs]
    y = _axis(label, [height for curve in curves for height in curve.heights])
    shades: list[Shape] = []
    lines: list[Shape] = []
    for place, curve in enumerate(curves):
        colour = colour_of(place)
        lost = [arc for arc, is_shaded in zip(arcs[place], is_lost[place]) if is_shaded]
        if traces := Curve(lost, window, places).traces:
            shades.append(Shade(list(map(under, traces)), colour))
        drawn = (line for line in curve.lines(colour, y) if any(h for _, h in line.points))
        lines += [*curve.jumps(colour), *drawn]
    return y, shades + lines


def _bars(
    label: str,
    arcs: Sequence[Sequence[Arc]],
    is_lost: Sequence[Sequence[bool]],
    window: Window,
    shades: bool,
) -> tuple[Axis, list[Shape]]:
    shapes: list[Shape] = []
    heights = []
    for place, each in enumerate(arcs):
        for arc, is_shaded in zip(each, is_lost[place]):
            for x in range(ceil(max(arc.low, window.low)), floor(min(arc.high, window.high)) + 1):
                heights.append(arc.height(x))
                loop = bar(x, heights[-1], 1, place, len(arcs))
                opacity = 0.85 if is_shaded or not shades else 0.25
                shapes.append(Shade([loop], colour_of(place), opacity))
    return _axis(label, heights), shapes
