"""ROC, gains and calibration curves, for a picture file and for the report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from exactbayes.apps.pictures import charts
from exactbayes.apps.pictures.plots.canvas import Canvas
from exactbayes.apps.pictures.plots.formats import as_svg, paint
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
from exactbayes.base.errors import DataError, Note
from exactbayes.base.text import printable
from exactbayes.learning.scores import Scored, scored_by_all
from exactbayes.model.network.variable import Variable

# A rate of fewer cases than this is marked as rough.
FEW_CASES = 30
_MOST_CLASSES = 8
_MOST_POINTS = 1_000
_AFFIRMATIVE = ("yes", "y", "true", "1", "positive")
_GREY = "999999"


class RocCurve(NamedTuple):
    """The false and the true positives at each threshold, for one model and one class."""

    model: str
    state: str
    points: Sequence[tuple[Any, Any]]


class ScoreCurves:
    """The curves of some models, on the rows to which they all give probabilities.

    `outcome` is the class of interest. Of two, it is by default the one that says yes, or else the
    rarer. With no outcome, the `classes` that are drawn are the commonest.
    """

    def __init__(
        self, models: Mapping[str, Scored], targets: Mapping[str, Variable], outcome: str | None
    ) -> None:
        first, self.target = next(iter(models.values())), next(iter(targets.values()))
        states = [self.target.states[state] for state in first.commonest_first()]
        if outcome is None and self.target.size == 2:
            outcome = next((s for s in states if s.casefold() in _AFFIRMATIVE), states[-1])
        if outcome is not None and outcome not in states:
            event = self.target.fixed(self.target.state(outcome))
            raise DataError(f"no row has {event}", help="give another class to `--outcome`")
        self.outcome, self.targets = outcome, targets
        self.classes = states[:_MOST_CLASSES] if outcome is None else [outcome]
        self.undrawn = len(states) - len(self.classes) if outcome is None else 0
        shared = scored_by_all(models.values())
        self.models = {name: scored.only(shared) for name, scored in models.items()}
        # What a legend calls each model.
        self.names = {name: name for name in models}

    @cached_property
    def curves(self) -> list[RocCurve]:
        """One model has a curve for each class. Several have one each, for the last class."""
        curves = (
            RocCurve(name, state, scored.roc(self.targets[name].state(state)))
            for name, scored in self.models.items()
            for state in (self.classes if len(self.models) == 1 else self.classes[-1:])
        )
        return [curve for curve in curves if all(curve.points[-1])]

    @cached_property
    def bands(self) -> dict[str, dict[int, Any]]:
        """Each model's calibration: for the outcome, or else for each row's likeliest class."""
        return {
            name: scored.calibration(
                None if self.outcome is None else self.targets[name].state(self.outcome)
            )
            for name, scored in self.models.items()
        }

    def roc(self) -> Picture:
        def point(alarms: float, hits: float, others: float, members: float) -> Point:
            return alarms / others, hits / members

        return self._of_curves("ROC", "share of the others wrongly flagged", point)

    def gains(self) -> Picture:
        def point(alarms: float, hits: float, others: float, members: float) -> Point:
            return (alarms + hits) / (others + members), hits / members

        return self._of_curves("Gains", "share of all cases, highest chance first", point)

    def _of_curves(self, title: str, across: str, point: Callable[..., Point]) -> Picture:
        is_by_class = len(self.models) == 1 and len(self.classes) > 1
        shapes, legend = list[Shape](), []
        for place, (model, state, points) in enumerate(self.curves):
            line = [point(*map(float, (*counts, *points[-1]))) for counts in _thinned(points)]
            shapes.append(Stroke(line, colour_of(place)))
            legend.append(_entry(state if is_by_class else self.names[model], place))
        if not is_by_class:
            subject = f"{self.target.name} = {self.classes[-1]}"
        elif self.undrawn:
            subject = f"the {len(self.classes)} commonest classes"
        else:
            subject = f"each {self.target.name}"
        return _square(f"{title} for {subject}", across, "share found", shapes, legend, "at random")

    def calibration(self) -> Picture:
        shapes, legend = list[Shape](), []
        for place, (name, bands) in enumerate(self.bands.items()):
            dots = [
                Dot((float(claimed), float(right)), colour_of(place), cases >= FEW_CASES)
                for cases, claimed, right in bands.values()
            ]
            if line := [dot.at for dot in dots if dot.is_filled]:
                shapes.append(Stroke(line, colour_of(place), 1.5))
            shapes += dots
            legend.append(_entry(self.names[name], place))
        subject = "the likeliest class"
        if self.outcome is not None:
            subject = f"{self.target.name} = {self.outcome}"
        title, across = f"Calibration for {subject}", "chance given"
        if any(isinstance(shape, Dot) and not shape.is_filled for shape in shapes):
            across += f" (a ring has under {FEW_CASES} cases)"
        return _square(title, across, "share that came true", shapes, legend, "perfect")

    def as_file(self, method: str, kind: str) -> tuple[bytes, list[Note]]:
        """ROC beside calibration, as a file of the format `kind`, and any notes."""
        pictures = [p._replace(caption=f"By {method}") for p in (self.roc(), self.calibration())]
        canvases = list(map(Canvas, pictures))
        width, height = canvases[0].width, max(canvas.height for canvas in canvases)

        def draw(figure: Any, panels: Any) -> None:
            for place, (canvas, axes) in enumerate(zip(canvases, panels)):
                paint(canvas, figure, axes)
                axes.set(position=(place / 2, 0, 1 / 2, 1), ylim=(height, 0))
            figure.set_size_inches(2 * width / 72, height / 72)

        if kind != "svg":
            return charts.picture("", kind, draw, 2)
        panels = "".join(
            f'<svg x="{place * width}" height="{canvas.height}">{as_svg(canvas.picture, "")}</svg>'
            for place, canvas in enumerate(canvases)
        )
        size = f'width="{2 * width}" height="{height}" style="background:white"'
        return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{panels}</svg>'.encode(), []


def _thinned(points: Sequence[tuple[Any, Any]]) -> Iterator[tuple[Any, Any]]:
    """The points of a curve, less those that are too near the last one kept to be seen."""
    others, members = map(float, points[-1])
    reached = -1
    for alarms, hits in points[:-1]:
        if (step := int((alarms / others + hits / members) * _MOST_POINTS)) > reached:
            reached = step
            yield alarms, hits
    yield points[-1]


def _entry(text: str, place: int) -> LegendEntry:
    return LegendEntry(printable(text), colour_of(place))


def _square(
    title: str,
    across: str,
    up: str,
    shapes: Sequence[Shape],
    legend: Sequence[LegendEntry],
    diagonal: str,
) -> Picture:
    marks = [(percent / 100, f"{percent}%") for percent in range(0, 101, 20)]
    return Picture(
        printable(title),
        Axis(across, 0, 1, marks),
        Axis(up, 0, 1, marks),
        [Stroke([(0, 0), (1, 1)], _GREY, 1.2, is_dashed=True), *shapes],
        [*legend, LegendEntry(diagonal, _GREY, is_dashed=True)],
        is_square=True,
    )
