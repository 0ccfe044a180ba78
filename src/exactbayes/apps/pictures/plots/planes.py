"""Pictures of the plane of two real variables: a support, and regions within it."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product, starmap
from math import exp, isfinite

from exactbayes.apps.pictures.plots.floats import float_function
from exactbayes.apps.pictures.plots.lines import window_on
from exactbayes.apps.pictures.plots.outlines import Outline
from exactbayes.apps.pictures.plots.picture import (
    INK,
    Axis,
    LegendEntry,
    Picture,
    Shade,
    Shape,
    Stroke,
)
from exactbayes.apps.pictures.plots.sampling import Sketch, Window, evenly
from exactbayes.inference.integration.distribution import Distribution
from exactbayes.inference.integration.overlay import OverlayCell
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.piecewise.slabs import Bound, Edge, Slab
from exactbayes.numbers.symbolic.monomials import VariableSymbol


def plane_picture(
    title: str,
    symbols: Sequence[VariableSymbol],
    marginals: Sequence[Distribution],
    layers: Sequence[tuple[LegendEntry, Sequence[Region]]],
    cells: Sequence[OverlayCell] = (),
) -> Picture:
    """Layers of regions, each over the last, where two variables are likely to be.

    A density whose `cells` fill the plane has no edge to show its shape, so it gets contours.
    """
    windows = [window_on([Sketch(marginal)]) for marginal in marginals]
    shapes: list[Shape] = []
    for (_, colour, opacity, *_), regions in layers:
        outline = Outline(regions, symbols, windows)
        if outline.loops:
            shapes.append(Shade(outline.loops, colour, opacity))
        shapes += [Stroke(points, colour, 1.6 if colour else 1) for points in outline.borders]
    if len(cells) == 1 and not cells[0].region.slabs:
        shapes += _contours(cells[0].values[0], symbols, windows)
    x, y = (Axis(symbol.name, *window) for symbol, window in zip(symbols, windows))
    return Picture(title, x, y, shapes, [entry for entry, _ in layers], is_square=True)


def _contours(
    density: Number, symbols: Sequence[VariableSymbol], windows: Sequence[Window]
) -> Iterator[Stroke]:
    """The lines that lie 1, 2 and 3 standard deviations out, if the density is normal."""
    height = float_function(density, symbols, is_rough=True)
    grid = product(*(evenly(*window) for window in windows))
    peak = max(filter(isfinite, starmap(height, grid)), default=0)
    for distance in (1, 2, 3):
        level = Bound(Fraction(peak * exp(-(distance**2) / 2)), Edge.SOFT)
        outline = Outline([Region(frozenset([Slab(density, level)]))], symbols, windows)
        yield from (Stroke(points, INK, 0.5) for points in outline.borders)
