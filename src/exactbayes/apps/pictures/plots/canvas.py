"""Lays a picture out in pixels, from the top left, as shapes and texts that any format can draw."""

from collections.abc import Callable, Sequence
from math import ceil, floor, hypot, log10
from typing import NamedTuple

from exactbayes.apps.pictures.plots.picture import (
    INK,
    Anchor,
    Axis,
    Dot,
    Picture,
    PictureRow,
    Point,
    Shade,
    Shape,
    Stroke,
    rectangle,
)
from exactbayes.apps.pictures.values import wrapped
from exactbayes.base.languages import decimal_text, notation_text
from exactbayes.base.text import width

FONT_SIZE = 13
DOT_RADIUS = 3.2
# In pixels: a character, a line of text, and how far a simplified line may stray.
_CHARACTER, _ROW, _TOLERANCE = 7.4, 18, 0.08
_COLUMNS = 58
# In pixels: a picture with two axes, and the strip of a row.
_WIDTH, _ROW_LENGTH = 460, 340
# A name is cut short only if it is very long, since two cells may differ just at the end.
_NAME_COLUMNS, _NAME_LINES = 56, 10


class CanvasText(NamedTuple):
    """One line of text, whose baseline has its `anchor` at a point."""

    at: Point
    text: str
    anchor: Anchor = "middle"
    colour: str = INK


class Canvas:
    """A picture's `shapes` and `texts`, on a page that is `width` by `height`."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.shapes: list[Shape] = []
        self.texts: list[CanvasText] = []
        self.width, self.height = float(_WIDTH), 0.0
        if picture.rows:
            self._lay_out_rows()
        else:
            self._lay_out_plot()
        self._add_legend()
        if picture.caption:
            self._add_centred(picture.caption, self.width / 2)
        self.height += 10

    def _lay_out_plot(self) -> None:
        picture = self.picture
        self._add_centred(notation_text(picture.title), self.width / 2)
        plot_height = 270 if picture.is_square else 200
        y_ticks = _ticks(picture.y, plot_height, lambda _: _ROW)
        self._left = 14 + max((_room(text) for _, text in y_ticks), default=0)
        self._right = self.width - 20
        if picture.is_square:
            self._left = max(self._left, (self.width - plot_height) / 2)
            self._right = min(self._right, self._left + plot_height)
        self.height += 4
        if picture.y.label:
            self._add_row(max(self._left - 30, 4), _fitted(picture.y.label, 50), "start")
        self._top = self.height + (_ROW + 14 if picture.bands else 10)
        self._bottom = self.height = self._top + plot_height
        self.shapes += (_placed(shape, self._pixel) for shape in picture.shapes)
        self._add_axes(y_ticks)
        self._add_bands()

    def _lay_out_rows(self) -> None:
        """Put the rows' names in a column, and leave room for labels on both sides of the rows."""
        rows = self.picture.rows
        names = [wrapped(row.name, _NAME_COLUMNS, _NAME_LINES) for row in rows]
        beside = (label.text for row in rows for label in row.labels if label.anchor != "middle")
        margin = 16 + max(map(_room, beside), default=0)
        self._left = 10 + max(_room(line) for name in names for line in name) + margin
        self._right = self._left + _ROW_LENGTH
        self.width = ceil(self._right + margin)
        self._add_centred(notation_text(self.picture.title), self.width / 2)
        self._top = self.height = self.height + 12
        for place, (row, name) in enumerate(zip(rows, names)):
            reach = max((abs(label.at[1]) for label in row.labels), default=0)
            depth = max(len(name) * (_ROW - 2), 2 * reach + _ROW) + 8
            if place % 2 == 0:
                stripe = rectangle(4, self.width - 4, self.height, self.height + depth)
                self.shapes.append(Shade([stripe], INK, 0.05))
            self._add_strip(row, name, depth)
        self._bottom = self.height
        self._add_axes([])

    def _add_strip(self, row: PictureRow, name: Sequence[str], depth: float) -> None:
        middle = self.height + depth / 2

        def pixel(point: Point) -> Point:
            return self._across(point[0]), middle - min(max(point[1], -depth / 2), depth / 2)

        for place, line in enumerate(name):
            y = middle + (place - (len(name) - 1) / 2) * (_ROW - 2)
            self.texts.append(CanvasText((10, y + 4.5), line, "start"))
        self.shapes += (_placed(shape, pixel) for shape in row.shapes)
        for at, text, anchor, colour in row.labels:
            (x, y), text = pixel(at), _fitted(text, int(_ROW_LENGTH / _CHARACTER))
            if anchor == "middle":
                x = min(max(x, self._left - 8 + _room(text) / 2), self._right + 8 - _room(text) / 2)
            else:
                x += 5 if anchor == "start" else -5
            self.texts.append(CanvasText((x, y + 4.5), text, anchor, colour))
        self.height += depth

    def _add_row(self, x: float, text: str, anchor: Anchor) -> None:
        self.height += _ROW
        self.texts.append(CanvasText((x, self.height), text, anchor))

    def _add_centred(self, text: str, x: float) -> None:
        columns = int((2 * min(x, self.width - x) - 30) / _CHARACTER)
        for line in wrapped(text, columns, _NAME_LINES):
            self._add_row(x, line, "middle")

    def _across(self, value: float) -> float:
        return self._left + _share(value, self.picture.x) * (self._right - self._left)

    def _pixel(self, point: Point) -> Point:
        """Where a point goes. One that is beyond an axis goes on the edge."""
        up = _share(point[1], self.picture.y)
        return self._across(point[0]), self._bottom - up * (self._bottom - self._top)

    def _add_axes(self, y_ticks: Sequence[tuple[float, str]]) -> None:
        left, right, bottom = self._left, self._right, self._bottom
        upright = [] if self.picture.rows else [(left, self._top)]
        lines = [[*upright, (left, bottom), (right, bottom)]]
        for value, text in y_ticks:
            y = self._pixel((0, value))[1]
            lines.append([(left - 4, y), (left, y)])
            self.texts.append(CanvasText((left - 7, y + 4.5), text, "end"))
        for value, text in _ticks(self.picture.x, right - left, lambda text: _room(text) + 10):
            x = self._pixel((value, 0))[0]
            lines.append([(x, bottom), (x, bottom + 4)])
            self.texts.append(
                CanvasText((min(x, self.width - _room(text) / 2), bottom + _ROW), text)
            )
        self.shapes[:0] = [Stroke(points, INK, 0.8) for points in lines]
        self.height += _ROW
        self._add_centred(notation_text(self.picture.x.label), (left + right) / 2)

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
        is_one_row = sum(rooms) <= self.width
        x = max((self.width - (sum(rooms) if is_one_row else max(rooms))) / 2, 0) + 8
        top = self.height = self.height + 4
        for (text, colour, opacity, is_dot, is_dashed), room in zip(entries, rooms):
            y = self.height + _ROW - 4.5
            if opacity:
                self.shapes.append(Shade([rectangle(x, x + 18, y - 6, y + 6)], colour, opacity))
            elif is_dot:
                self.shapes.append(Dot((x + 9, y), colour))
            else:
                line_width = 1.2 if is_dashed else 2
                self.shapes.append(Stroke([(x, y), (x + 18, y)], colour, line_width, is_dashed))
            for line in wrapped(notation_text(text), _COLUMNS - 3):
                self._add_row(x + 24, line, "start")
            if is_one_row:
                x, self.height = x + room, top
        if entries and is_one_row:
            self.height += _ROW


def _share(value: float, axis: Axis) -> float:
    return min(max((value - axis.low) / (axis.high - axis.low), 0), 1)


def _placed(shape: Shape, pixel: Callable[[Point], Point]) -> Shape:
    if isinstance(shape, Dot):
        return shape._replace(at=pixel(shape.at))
    if isinstance(shape, Stroke):
        return shape._replace(points=_simplified(list(map(pixel, shape.points))))
    return shape._replace(loops=[_simplified(list(map(pixel, loop))) for loop in shape.loops])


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
