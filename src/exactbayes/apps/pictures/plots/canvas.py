"""Lays a picture out in pixels, from the top left, as shapes and texts that any format can draw."""

from collections.abc import Callable, Sequence
from math import ceil, floor, hypot, log10
from typing import Literal, NamedTuple

from exactbayes.apps.pictures.plots.picture import (
    INK,
    Axis,
    Dot,
    Picture,
    Point,
    Shade,
    Shape,
    Stroke,
    rectangle,
)
from exactbayes.apps.pictures.values import wrapped
from exactbayes.base.languages import decimal_text, notation_text
from exactbayes.base.text import width

WIDTH = 460
FONT_SIZE = 13
DOT_RADIUS = 3.2
# In pixels: a character, a line of text, and how far a simplified line may stray.
_CHARACTER, _ROW, _TOLERANCE = 7.4, 18, 0.08
_COLUMNS = 58


class CanvasText(NamedTuple):
    """One line of text, whose baseline has its `anchor` at a point."""

    at: Point
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"
    colour: str = INK


class Canvas:
    """A picture's `shapes` and `texts`, on a page that is `WIDTH` by `height`."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.shapes: list[Shape] = []
        self.texts: list[CanvasText] = []
        self.height = 0.0
        for line in wrapped(notation_text(picture.title), _COLUMNS):
            self._add_row(WIDTH / 2, line, "middle")
        plot_height = 270 if picture.is_square else 200
        y_ticks = _ticks(picture.y, plot_height, lambda _: _ROW)
        self._left = 14 + max((_room(text) for _, text in y_ticks), default=0)
        self._right = WIDTH - 20.0
        if picture.is_square:
            self._left = max(self._left, (WIDTH - plot_height) / 2)
            self._right = min(self._right, self._left + plot_height)
        self.height += 4
        if picture.y.label:
            self._add_row(max(self._left - 30, 4), _fitted(picture.y.label, 50), "start")
        self._top = self.height + (_ROW + 14 if picture.bands else 10)
        self._bottom = self.height = self._top + plot_height
        self.shapes += map(self._placed, picture.shapes)
        self._add_axes(y_ticks)
        self._add_bands()
        self._add_legend()
        self.height += 10

    def _add_row(self, x: float, text: str, anchor: Literal["start", "middle"]) -> None:
        self.height += _ROW
        self.texts.append(CanvasText((x, self.height), text, anchor))

    def _pixel(self, point: Point) -> Point:
        """Where a point goes. One that is beyond an axis goes on the edge."""
        across, up = (
            min(max((value - axis.low) / (axis.high - axis.low), 0), 1)
            for value, axis in zip(point, (self.picture.x, self.picture.y))
        )
        x = self._left + across * (self._right - self._left)
        return x, self._bottom - up * (self._bottom - self._top)

    def _placed(self, shape: Shape) -> Shape:
        if isinstance(shape, Dot):
            return shape._replace(at=self._pixel(shape.at))
        if isinstance(shape, Stroke):
            return shape._replace(points=_simplified(list(map(self._pixel, shape.points))))
        loops = [_simplified(list(map(self._pixel, loop))) for loop in shape.loops]
        return shape._replace(loops=loops)

    def _add_axes(self, y_ticks: Sequence[tuple[float, str]]) -> None:
        left, right, bottom = self._left, self._right, self._bottom
        lines = [[(left, self._top), (left, bottom), (right, bottom)]]
        for value, text in y_ticks:
            y = self._pixel((0, value))[1]
            lines.append([(left - 4, y), (left, y)])
            self.texts.append(CanvasText((left - 7, y + 4.5), text, "end"))
        for value, text in _ticks(self.picture.x, right - left, lambda text: _room(text) + 10):
            x = self._pixel((value, 0))[0]
            lines.append([(x, bottom), (x, bottom + 4)])
            self.texts.append(CanvasText((min(x, WIDTH - _room(text) / 2), bottom + _ROW), text))
        self.shapes[:0] = [Stroke(points, INK, 0.8) for points in lines]
        self.height += _ROW
        self._add_row(
            (left + right) / 2, _fitted(notation_text(self.picture.x.label), 50), "middle"
        )

    def _add_bands(self) -> None:
        y = self._top - 6
        for low, high, text, colour in self.picture.bands:
            start, end = self._pixel((low, 0))[0], self._pixel((high, 0))[0]
            self.shapes.append(Shade([rectangle(start, end, y, y + 4)], colour, 0.9))
            if _room(text) <= end - start:
                self.texts.append(CanvasText(((start + end) / 2, y - 5), text, "middle", colour))

    def _add_legend(self) -> None:
        """Add the entries side by side if they fit in one row, and else one below the other."""
        entries = self.picture.legend
        rooms = [_room(entry.text) + 40 for entry in entries]
        is_one_row = sum(rooms) <= WIDTH
        x = max((WIDTH - (sum(rooms) if is_one_row else max(rooms))) / 2, 0) + 8
        top = self.height = self.height + 4
        for (text, colour, opacity), room in zip(entries, rooms):
            y = self.height + _ROW - 4.5
            if opacity:
                self.shapes.append(Shade([rectangle(x, x + 18, y - 6, y + 6)], colour, opacity))
            else:
                self.shapes.append(Stroke([(x, y), (x + 18, y)], colour))
            for line in wrapped(notation_text(text), _COLUMNS - 3):
                self._add_row(x + 24, line, "start")
            if is_one_row:
                x, self.height = x + room, top
        if entries and is_one_row:
            self.height += _ROW


def _room(text: str) -> float:
    return _CHARACTER * width(text)


def _fitted(text: str, columns: int) -> str:
    first, *rest = wrapped(text, columns)
    return f"{first}…" if rest else first


def _ticks(axis: Axis, length: float, room: Callable[[str], float]) -> list[tuple[float, str]]:
    """The marks and then round numbers, less any whose text would touch an earlier one."""
    span = axis.high - axis.low
    longest = max((text for _, text in _round_numbers(axis, span / 8)), key=len, default="")
    least_step = span * max(1 / 8, room(longest) / length)
    ticks: list[tuple[float, str]] = []
    for value, text in [*axis.marks, *_round_numbers(axis, least_step)]:
        is_clear = all(
            abs(value - other) / span * length >= (room(text) + room(label)) / 2
            for other, label in ticks
        )
        if is_clear and axis.low <= value <= axis.high:
            ticks.append((value, text))
    return [(value, text.replace("-", "−")) for value, text in ticks]


def _round_numbers(axis: Axis, least_step: float) -> list[tuple[float, str]]:
    least_step = max(least_step, 1) if axis.is_whole else least_step
    unit = 10.0 ** floor(log10(least_step))
    step = next(unit * times for times in (1, 2, 5, 10, 20) if unit * times >= least_step)
    values = (step * n for n in range(ceil(axis.low / step), floor(axis.high / step) + 1))
    return [(value, decimal_text(f"{value:.12g}")) for value in values]


def _simplified(points: Sequence[Point]) -> list[Point]:
    """A line with only the points that can be seen, by the method of Douglas and Peucker."""
    kept, pending = {0, len(points) - 1}, [(0, len(points) - 1)]
    while pending:
        first, last = pending.pop()
        distances = (
            (_distance(points[place], points[first], points[last]), place)
            for place in range(first + 1, last)
        )
        distance, place = max(distances, default=(0, 0))
        if distance > _TOLERANCE:
            kept.add(place)
            pending += [(first, place), (place, last)]
    return [points[place] for place in sorted(kept)]


def _distance(point: Point, start: Point, end: Point) -> float:
    """How far a point is from a segment."""
    x, y, dx, dy = point[0] - start[0], point[1] - start[1], end[0] - start[0], end[1] - start[1]
    along = min(max((x * dx + y * dy) / (dx * dx + dy * dy or 1), 0), 1)
    return hypot(x - along * dx, y - along * dy)
