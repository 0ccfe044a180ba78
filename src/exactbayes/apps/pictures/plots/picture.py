"""A picture as data: shapes between two axes, with a title and a legend."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]
Anchor: TypeAlias = Literal["start", "middle", "end"]

# The colour of the text around the picture.
INK = ""
_COLOURS = ("3b82c4", "e08a1e", "3d9a50", "c8504f", "9170c0", "8c6d52", "d070b0", "2aa5ad")


def colour_of(place: int) -> str:
    """The colour of one of several series, in hexadecimal."""
    return _COLOURS[place % len(_COLOURS)]


class Stroke(NamedTuple):
    """A line through some points. Its width is in pixels."""

    points: Sequence[Point]
    colour: str
    width: float = 2
    is_dashed: bool = False


class Shade(NamedTuple):
    """The area within some loops. A loop that runs the other way is a hole."""

    loops: Sequence[Sequence[Point]]
    colour: str
    opacity: float = 0.4


class Dot(NamedTuple):
    """A point, which is an empty ring unless it `is_filled`."""

    at: Point
    colour: str
    is_filled: bool = True


Shape: TypeAlias = Stroke | Shade | Dot


class Axis(NamedTuple):
    """An axis from `low` to `high`. It has a tick at each of its `marks`, and at round numbers."""

    label: str
    low: float
    high: float
    marks: Sequence[tuple[float, str]] = ()
    is_whole: bool = False


class LegendEntry(NamedTuple):
    """What a colour means. It is that of a shade if it has an `opacity`, or of a dot or a line."""

    text: str
    colour: str
    opacity: float = 0
    is_dot: bool = False
    is_dashed: bool = False


class Band(NamedTuple):
    """An interval of the horizontal axis, which is named above the picture."""

    low: float
    high: float
    text: str
    colour: str


class RowLabel(NamedTuple):
    """A text in a row. It is beside a point, or else centred on it."""

    at: Point
    text: str
    anchor: Anchor
    colour: str = INK


class PictureRow(NamedTuple):
    """A named strip across a picture. Heights in it are pixels above its middle."""

    name: str
    shapes: Sequence[Shape]
    labels: Sequence[RowLabel]


class Picture(NamedTuple):
    """Shapes in the units of the axes. A picture of a plane `is_square`.

    One with `rows` has them in place of a vertical axis. A `caption` goes last.
    """

    title: str
    x: Axis
    y: Axis
    shapes: Sequence[Shape]
    legend: Sequence[LegendEntry] = ()
    bands: Sequence[Band] = ()
    is_square: bool = False
    rows: Sequence[PictureRow] = ()
    caption: str = ""


def rectangle(left: float, right: float, bottom: float, top: float) -> list[Point]:
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def under(points: Sequence[Point]) -> list[Point]:
    """The loop between a curve and the horizontal axis."""
    return [(points[0][0], 0), *points, (points[-1][0], 0)]
