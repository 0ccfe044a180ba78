"""Where to look at a distribution, and the points at which to draw its curve.

A density is first surveyed, at the centres of its normal terms and on every scale from its ends.
The survey is refined until the mass of each step is nearly known, which brings out narrow peaks.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count, pairwise, zip_longest
from math import inf, isfinite, sqrt
from typing import NamedTuple

from exactbayes.apps.pictures.plots.floats import float_function, position
from exactbayes.apps.pictures.plots.picture import Point
from exactbayes.base import limits
from exactbayes.base.errors import QueryError
from exactbayes.inference.integration.distribution import INDEX, Distribution, MassRun, Stretch
from exactbayes.numbers.arithmetic import Number, divide
from exactbayes.numbers.symbolic.closed import terms_of
from exactbayes.numbers.symbolic.collecting import coefficients_of
from exactbayes.numbers.symbolic.roots import X

# The share of the mass that may lie beyond each side of a window: in a light tail, and a heavy one.
_LIGHT_TAIL, _HEAVY_TAIL = 0.001, 0.04
_SCALES = [1.25**power for power in range(-100, 125)]
_STEPS = 48
_REFINEMENTS = 12


class Window(NamedTuple):
    """An interval that is drawn."""

    low: float
    high: float

    @property
    def span(self) -> float:
        return self.high - self.low

    def holds(self, x: float) -> bool:
        return self.low <= x <= self.high

    def padded(self, share: float) -> "Window":
        margin = share * self.span or 1
        if margin < 1e-13 * abs(self.low):
            hint = "subtract its mean, and draw the difference"
            raise QueryError("this is too narrow to draw, so far from 0", help=hint)
        return Window(self.low - margin, self.high + margin)

    def reaching(self, places: Iterable[float]) -> "Window":
        """This window, widened to any of some places that are not far from it."""
        near = [x for x in places if self.padded(1.5).holds(x)]
        return around([*self, *near])


def around(places: Sequence[float]) -> Window:
    return Window(min(places), max(places))


class Arc:
    """A stretch of a function, in floats."""

    def __init__(self, stretch: Stretch) -> None:
        self.low, self.high = position(stretch.low), position(stretch.high)
        self.height = float_function(stretch.function, [X])
        terms = terms_of(stretch.function)
        self._exponents = [coefficients_of(q, X) or () for q in {term.exponent for term in terms}]

    @property
    def has_heavy_tail(self) -> bool:
        return any(len(coefficients) < 2 for coefficients in self._exponents)

    def survey(self) -> list[Point]:
        """Points of a density that show where its mass is."""
        ends = [end for end in (self.low, self.high) if isfinite(end)]
        places = [*self._centres()]
        if len(ends) == 2:
            places += evenly(self.low, self.high)
        else:
            origin = ends[0] if ends else 0
            places += [origin + side * scale for scale in _SCALES for side in (-1, 1)]
        points = self._points(x for x in places if self.low < x < self.high)
        if len(ends) == 2:
            points = sorted({*points, *self._points(_inside(self.low, self.high))})
        for _ in range(_REFINEMENTS):
            most = sum(_areas(points)) * _LIGHT_TAIL / 2
            steps = ((a, b) for a, b in pairwise(points) if (b[0] - a[0]) * abs(b[1] - a[1]) > most)
            points = sorted({*points, *self._points((a[0] + b[0]) / 2 for a, b in steps)})
        return points

    def _centres(self) -> Iterator[float]:
        """Places across each normal curve among the terms."""
        for coefficients in self._exponents:
            if len(coefficients) == 3 and (curvature := position(coefficients[2])) < 0:
                mean = position(divide(coefficients[1], -2 * coefficients[2]))
                yield from (mean + step / 4 / sqrt(-2 * curvature) for step in range(-24, 25))

    def _points(self, places: Iterable[float]) -> list[Point]:
        return [(x, y) for x in sorted(set(places)) if isfinite(y := self.height(x))]

    def trace(self, window: Window, places: Iterable[float] = ()) -> list[Point]:
        """The curve within a window, through some `places`, and finer where it bends."""
        low, high = max(self.low, window.low), min(self.high, window.high)
        if low >= high:
            return []
        start = [*_inside(low, high), *evenly(low, high), *(x for x in places if low < x < high)]
        points = self._points(start)
        heights = [y for x, y in points if not self.is_near_pole(x, window)] or [0]
        tolerance = (max(heights) - min(heights)) / 2000 + 1e-9 * abs(heights[0])
        pending = list(pairwise(points))
        for _ in range(_REFINEMENTS // 2):
            steps, pending = pending, []
            for left, right in steps:
                for middle in self._points([(left[0] + right[0]) / 2]):
                    points.append(middle)
                    if abs(middle[1] - (left[1] + right[1]) / 2) > tolerance:
                        pending += [(left, middle), (middle, right)]
        return sorted(points)

    def is_near_pole(self, x: float, window: Window) -> bool:
        """Whether a place is close to an end at which the function grows without bound."""
        for end, side in ((self.low, 1), (self.high, -1)):
            if abs(x - end) < window.span / 100:
                near, far = (self.height(end + side * window.span * d) for d in (1e-10, 1e-6))
                if abs(near) > 1.3 * abs(far):
                    return True
        return False


def evenly(low: float, high: float) -> list[float]:
    return [low + (high - low) * step / _STEPS for step in range(1, _STEPS)]


def _inside(low: float, high: float) -> list[float]:
    """Places just within two ends, at which a function may have no value."""
    return [low + (high - low) * 1e-9, high - (high - low) * 1e-9]


def _areas(points: Sequence[Point]) -> Iterator[float]:
    """The area under each step. A geometric mean keeps it small beside a pole."""
    for (left, one), (right, other) in pairwise(points):
        yield (right - left) * sqrt(abs(one)) * sqrt(abs(other))


class FloatMass(NamedTuple):
    """A value that has a probability of its own. `exact` is the same value."""

    value: float
    probability: float
    exact: Number


class Sketch:
    """A distribution in floats: the `arcs` of its density, its `masses`, and a `window` on them.

    A curve through its `places` misses no peak. Endless masses go on a little past the window.
    """

    def __init__(self, distribution: Distribution) -> None:
        self.arcs = list(map(Arc, distribution.density))
        surveys = [arc.survey() for arc in self.arcs]
        self.places = [x for points in surveys for x, _ in points]
        weights = [
            (right[0], area)
            for points in surveys
            for right, area in zip(points[1:], _areas(points))
        ]
        listed = [FloatMass(position(v), position(p), v) for v, p in distribution.masses]
        rest = 1 - sum(area for _, area in weights) - sum(mass.probability for mass in listed)
        slack = 0.02 if self.arcs else _LIGHT_TAIL / 2
        self.masses = _gathered([*listed, *_masses_of(distribution.runs, rest - slack)])
        weights = sorted([*weights, *(mass[:2] for mass in self.masses)])
        self._values = [value for value, _ in weights]
        self._totals = list(accumulate(weight for _, weight in weights))
        if not weights or not self._totals[-1] > 0:
            raise QueryError("this density is too narrow or too wide to draw", help="rescale it")
        low, high = position(distribution.ends[0]), position(distribution.ends[-1])
        start, end = self._reach(0), self._reach(-1)
        # An end of the support is shown, unless all the mass is far from it.
        near = Window(start, end).padded(2 if self.arcs else 0.5)
        is_few = not distribution.runs and 0 < len(self.masses) <= _STEPS
        shown = [x for x in (low, high) if near.holds(x) or (is_few and isfinite(x))]
        self.window = around([start, end, *shown])

    def _quantile(self, level: float) -> float:
        return self._values[bisect_left(self._totals, level * self._totals[-1])]

    def _reach(self, side: int) -> float:
        """How far the window must go to the left, for side 0, or to the right, for -1."""
        arc = self.arcs[side] if self.arcs else None
        if not (arc and arc.has_heavy_tail and abs((arc.low, arc.high)[side]) == inf):
            return self._quantile(abs(side + _LIGHT_TAIL))
        first, third = self._quantile(0.25), self._quantile(0.75)
        far = self._quantile(abs(side + _HEAVY_TAIL / 8))
        bounded = min(max(far, first - 6 * (third - first)), third + 6 * (third - first))
        return bounded if first < third else self._quantile(abs(side + _HEAVY_TAIL))


def _masses_of(runs: Sequence[MassRun], wanted: float) -> list[FloatMass]:
    """The first masses of some runs, until they total what is wanted, and then as many again."""
    masses: list[FloatMass] = []
    enough = inf
    for turn in zip_longest(*(walk for run in runs for walk in _walks(run))):
        masses += filter(None, turn)
        wanted -= sum(mass.probability for mass in turn if mass)
        if wanted <= 0:
            enough = min(enough, 3 * len(masses) + 5)
        else:
            what, hint = "this has {} values or more to draw", "add a condition that bounds it"
            limits.require(len(masses), limits.DRAWN_VALUES, what, None, hint)
        if len(masses) >= enough:
            break
    return masses


def _walks(run: MassRun) -> list[Iterator[FloatMass]]:
    """A run's masses from a finite end, or else both ways from 0."""
    probability = float_function(run.probability, [INDEX])
    first, last = position(run.first), position(run.last)

    def walk(start: float, step: int) -> Iterator[FloatMass]:
        for index in count(int(start), step):
            if not first <= index <= last:
                return
            value = run.value(index)
            yield FloatMass(position(value), probability(index), value)

    if isfinite(first):
        return [walk(first, 1)]
    return [walk(last, -1)] if isfinite(last) else [walk(0, 1), walk(-1, -1)]


def _gathered(masses: Iterable[FloatMass]) -> list[FloatMass]:
    by_value: dict[float, FloatMass] = {}
    for mass in masses:
        earlier = by_value[mass.value].probability if mass.value in by_value else 0
        by_value[mass.value] = mass._replace(probability=earlier + mass.probability)
    return [by_value[value] for value in sorted(by_value)]
