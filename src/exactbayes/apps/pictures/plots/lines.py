"""Pictures along one quantity: densities and masses, distribution functions, and formulas."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from math import ceil, floor, inf
from typing import NamedTuple

from exactbayes.apps.pictures.plots.floats import position
from exactbayes.apps.pictures.plots.picture import (
    INK,
    Axis,
    Dot,
    LegendEntry,
    Picture,
    Point,
    Shade,
    Shape,
    Stroke,
    colour_of,
    rectangle,
    under,
)
from exactbayes.apps.pictures.plots.sampling import Arc, FloatMass, Sketch, Window, around
from exactbayes.apps.pictures.values import picture_printer
from exactbayes.base import limits
from exactbayes.base.languages import decimal_text
from exactbayes.inference.integration.cumulative import distribution_function
from exactbayes.inference.integration.distribution import Distribution, Stretch, stretches_of
from exactbayes.inference.integration.overlay import is_inside
from exactbayes.model.derivation import words
from exactbayes.numbers.arithmetic import Infinity, Number, Symbolic, exact_text
from exactbayes.numbers.piecewise.piecewise import Part
from exactbayes.numbers.symbolic.closed import substituted
from exactbayes.numbers.symbolic.monomials import VariableSymbol

_LONGEST_MARK = 5
_MOST_DOTS = 40


class PlottedDistribution(NamedTuple):
    """One distribution of a picture, with its name in the legend and any values to mark."""

    name: str
    distribution: Distribution
    marks: Sequence[Number] = ()


class Shading(NamedTuple):
    """An event: the intervals on which a density is shaded, and the test for a mass."""

    intervals: Sequence[Stretch]
    holds: Callable[[Number], bool]


def marks_of(numbers: Iterable[Number], window: Window | None = None) -> list[tuple[float, str]]:
    """A tick for each finite number: exact if that is short, and else in a few digits."""
    marks = []
    for number in numbers:
        if not isinstance(number, Infinity):
            x, digits = position(number), 4
            while window and digits < 15 and abs(float(f"{x:.{digits}g}") - x) > window.span / 500:
                digits += 1
            text = f"{float(f'{x:.{digits}g}'):.15g}"
            is_exact = not (isinstance(number, Symbolic) or picture_printer().style.decimals)
            if is_exact and len(exact_text(number)) < len(text) - 1:
                text = exact_text(number) if len(exact_text(number)) <= _LONGEST_MARK else text
            marks.append((x, decimal_text(text)))
    return marks


def window_on(sketches: Sequence[Sketch], marks: Iterable[Number] = ()) -> Window:
    """A window on some distributions, with any marks that are near, and a margin."""
    window = around([end for sketch in sketches for end in sketch.window])
    return window.reaching(map(position, marks)).padded(0.06)


def legend_of(names: Sequence[str]) -> list[LegendEntry]:
    what, hint = "this table has {} curves to draw", "fix more variables"
    limits.require(len(names), limits.BARS // 10, what, None, hint)
    return [LegendEntry(name, colour_of(place)) for place, name in enumerate(names) if name]


class Curve:
    """The `traces` of some arcs in a window, and the `heights` that the picture must take in."""

    def __init__(self, arcs: Sequence[Arc], window: Window, places: Sequence[float]) -> None:
        traces = [(arc, arc.trace(window, places)) for arc in arcs]
        self.traces = [points for _, points in traces if points]
        self.heights = [
            y for arc, points in traces for x, y in points if not arc.is_near_pole(x, window)
        ]
        self._window = window

    def lines(self, colour: str, axis: Axis) -> Iterator[Stroke]:
        """The curve, as far as it is within an axis."""
        for points in self.traces:
            inside = [place for place, (_, y) in enumerate(points) if axis.low <= y <= axis.high]
            if inside:
                yield Stroke(points[max(inside[0] - 1, 0) : inside[-1] + 2], colour)

    def jumps(self, colour: str) -> Iterator[Stroke]:
        """A dashed line wherever a density, which is 0 between its arcs, jumps."""
        ends = [(self._window.low, 0.0)]
        ends += [point for points in self.traces for point in (points[0], points[-1])]
        ends.append((self._window.high, 0))
        near, least = self._window.span * 1e-6, max(self.heights, default=0) / 100
        for left, right in zip(ends[::2], ends[1::2]):
            steps = [(left, right)]
            if right[0] - left[0] > near:
                steps = [(left, (left[0], 0)), ((right[0], 0), right)]
            for start, end in steps:
                is_inner = self._window.low + near < start[0] < self._window.high - near
                if is_inner and abs(start[1] - end[1]) > least:
                    yield Stroke([start, end], colour, 1, True)


def height_axis(label: str, heights: Sequence[float]) -> Axis:
    return Axis(label, 0, 1.08 * max(heights, default=0) or 1)


def bar(x: float, height: float, step: float, place: int, count: int) -> list[Point]:
    """One of `count` bars that stand side by side at a value."""
    left = x + 0.8 * step * (place / count - 0.5)
    return rectangle(left, left + 0.8 * step / count, 0, height)


def density_picture(
    title: str, name: str, series: Sequence[PlottedDistribution], shading: Shading | None = None
) -> Picture:
    """Densities as curves. Masses are stems beside a density, and else bars."""
    legend = legend_of([each.name for each in series])
    sketches = [Sketch(each.distribution) for each in series]
    cuts = [end for low, high, _ in shading.intervals for end in (low, high)] if shading else []
    marked = [*cuts, *(mark for each in series for mark in each.marks)]
    window, has_density = window_on(sketches, marked), any(sketch.arcs for sketch in sketches)
    masses = [[mass for mass in each.masses if window.holds(mass.value)] for each in sketches]
    values = sorted({mass.value for each in masses for mass in each})
    step = min((right - left for left, right in pairwise(values)), default=1)
    is_close = len(values) > _MOST_DOTS or step * _MOST_DOTS > window.span
    has_bars = not has_density and len(values) > 1 and is_close
    if has_bars:
        window = around([*window, values[0] - 0.7 * step, values[-1] + 0.7 * step])
    curves = [Curve(sketch.arcs, window, sketch.places) for sketch in sketches]
    heights = [y for curve in curves for y in curve.heights]
    label = words("density, and probability at a dot") if values else words("density")
    y = height_axis(
        label if has_density else words("probability"),
        [*heights, *(mass.probability for each in masses for mass in each)],
    )
    shapes: list[Shape] = []
    for place, (sketch, curve) in enumerate(zip(sketches, curves)):
        colour = colour_of(place)
        if shading:
            shapes += _shades(sketch, shading.intervals, window, colour)
        shapes += [*curve.jumps(colour), *curve.lines(colour, y)]
        for mass in masses[place]:
            is_in = not shading or shading.holds(mass.exact)
            if has_bars:
                loop = bar(mass.value, mass.probability, step, place, len(series))
                shapes.append(Shade([loop], colour, 0.85 if is_in else 0.22))
            else:
                shapes += _stem(mass, colour, is_in)
        for x, _ in marks_of(series[place].marks):
            if window.holds(x):
                shapes.append(Stroke([(x, 0), (x, y.high)], colour if legend else INK, 1.2, True))
    is_whole = has_bars and all(value.is_integer() for value in values)
    if has_density:
        marked += [mass.exact for each in masses for mass in each[:3]]
        marked += [each.distribution.ends[side] for each in series for side in (0, -1)]
    elif is_whole:
        marked = [mark for each in series for mark in each.marks]
    x_axis = Axis(name, *window, marks_of(marked, window), is_whole)
    return Picture(title, x_axis, y, shapes, legend)


def _shades(
    sketch: Sketch, intervals: Sequence[Stretch], window: Window, colour: str
) -> list[Shade]:
    parts = [
        Window(max(position(low), window.low), min(position(high), window.high))
        for low, high, _ in intervals
    ]
    traces = (arc.trace(part, sketch.places) for part in parts for arc in sketch.arcs)
    loops = [under(points) for points in traces if points]
    return [Shade(loops, colour)] if loops else []


def _stem(mass: FloatMass, colour: str, is_in: bool) -> list[Shape]:
    top = mass.value, mass.probability
    return [Stroke([(mass.value, 0), top], colour, 3 if is_in else 1), Dot(top, colour, is_in)]


def cumulative_picture(title: str, name: str, series: Sequence[PlottedDistribution]) -> Picture:
    """Distribution functions. A jump has a ring at its foot and a dot at its top."""
    legend = legend_of([each.name for each in series])
    sketches = [Sketch(each.distribution) for each in series]
    window, y = window_on(sketches).padded(0.04), Axis(words("cumulative probability"), 0, 1.05)
    shapes: list[Shape] = [Stroke([(window.low, 1), (window.high, 1)], INK, 0.5, True)]
    for place, sketch in enumerate(sketches):
        colour = colour_of(place)
        if sketch.arcs:
            arcs = list(map(Arc, distribution_function(series[place].distribution)))
            traces = Curve(arcs, window, sketch.places).traces
            if arcs[0].low > window.low:
                traces.insert(0, [(window.low, 0), (arcs[0].low, 0)])
        else:
            traces = _steps(sketch.masses, window)
        shapes += [Stroke(points, colour) for points in traces]
        jumps = [(a[-1], b[0]) for a, b in pairwise(traces) if b[0][1] - a[-1][1] > 0.004]
        shapes += [Stroke(jump, colour, 1, True) for jump in jumps]
        if len(traces) <= _MOST_DOTS:
            shapes += [Dot(foot, colour, False) for foot, _ in jumps]
            shapes += [Dot(top, colour) for _, top in jumps]
    is_whole = all(not s.arcs and all(m.value.is_integer() for m in s.masses) for s in sketches)
    return Picture(title, Axis(name, *window, (), is_whole), y, shapes, legend)


def _steps(masses: Sequence[FloatMass], window: Window) -> list[list[Point]]:
    ends = pairwise([-inf, *(mass.value for mass in masses), inf])
    totals = accumulate((mass.probability for mass in masses), initial=0.0)
    return [
        [(max(left, window.low), total), (min(right, window.high), total)]
        for (left, right), total in zip(ends, totals)
        if left < window.high and right > window.low
    ]


def formula_picture(
    title: str,
    symbol: VariableSymbol,
    formulas: Mapping[str, Sequence[Part]],
    distribution: Distribution,
) -> Picture:
    """Named functions of a variable, over the values that its distribution makes likely.

    Each is a curve where the variable has a density, and a dot at each of its masses.
    """
    legend, sketch = legend_of(list(formulas)), Sketch(distribution)
    window = window_on([sketch])
    curves, dots = [], []
    for parts in formulas.values():
        arcs = list(map(Arc, stretches_of(parts, symbol))) if sketch.arcs else []
        curves.append(Curve(arcs, window, sketch.places))
        dots.append(
            [
                (x, position(substituted(value, {symbol: exact})))
                for x, _, exact in sketch.masses
                for region, value in parts
                if window.holds(x) and is_inside(region, {symbol: exact})
            ]
        )
    heights = [y for curve in curves for y in curve.heights] + [y for d in dots for _, y in d]
    y = value_axis(heights or [0])
    shapes: list[Shape] = []
    for place, (curve, points) in enumerate(zip(curves, dots)):
        shapes += [*curve.lines(colour_of(place), y), *(Dot(p, colour_of(place)) for p in points)]
    return Picture(title, Axis(symbol.name, *window, (), symbol.is_whole), y, shapes, legend)


def value_axis(heights: Sequence[float]) -> Axis:
    """An axis that takes in some heights, and 0 if that is near."""
    low, high = min(heights), max(heights)
    if high - low <= 1e-9 * abs(high):
        low, high = min(floor(low), 0), ceil(high) + 1
    window = Window(low, high).reaching([0])
    padded = window.padded(0.06)
    return Axis("", 0 if window.low == 0 else padded.low, padded.high)
