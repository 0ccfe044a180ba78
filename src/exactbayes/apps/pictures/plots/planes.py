"""Pictures of the plane of two real variables: a support, and regions within it."""

from collections.abc import Sequence

from exactbayes.apps.pictures.plots.lines import window_on
from exactbayes.apps.pictures.plots.outlines import Outline
from exactbayes.apps.pictures.plots.picture import (
    INK,
    Axis,
    LegendEntry,
    Line,
    Picture,
    Shade,
    Shape,
)
from exactbayes.apps.pictures.plots.sampling import Sketch
from exactbayes.inference.integration.distribution import Distribution
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.symbolic.monomials import VariableSymbol

SUPPORT = LegendEntry("possible values", INK, 0.1)


def plane_picture(
    title: str,
    symbols: Sequence[VariableSymbol],
    marginals: Sequence[Distribution],
    layers: Sequence[tuple[LegendEntry, Sequence[Region]]],
) -> Picture:
    """Layers of regions, each over the last, where two variables are likely to be."""
    windows = [window_on([Sketch(marginal)]) for marginal in marginals]
    shapes: list[Shape] = []
    for (_, colour, opacity), regions in layers:
        outline = Outline(regions, symbols, windows)
        if outline.loops:
            shapes.append(Shade(outline.loops, colour, opacity))
        shapes += [Line(points, colour, 1.6 if colour else 1) for points in outline.borders]
    x, y = (Axis(symbol.name, *window) for symbol, window in zip(symbols, windows))
    return Picture(title, x, y, shapes, [entry for entry, _ in layers], is_square=True)
