"""ROC curves and calibration, side by side."""

from collections.abc import Mapping
from typing import Any

from exactbayes.apps.pictures.charts import label_of, picture
from exactbayes.base.errors import Note
from exactbayes.learning.scores import Scored
from exactbayes.model.network.variable import Variable

_MOST_CLASSES = 8
_MOST_POINTS = 2_000


def roc_and_calibration(
    models: Mapping[str, Scored], targets: Mapping[str, Variable], method: str, kind: str
) -> tuple[bytes, list[Note]]:
    """A picture of ROC curves beside calibration curves.

    One model has a curve for each of its commonest classes. Several have the rarest's alone.
    """
    first, target = next(iter(models.values())), next(iter(targets.values()))
    cases = {state: count for state, count in first.by(first.actual).items() if state >= 0}
    states = [target.states[state] for state in sorted(cases, key=lambda state: -cases[state])]
    plotted = states[:_MOST_CLASSES] if len(models) == 1 and len(states) > 2 else states[-1:]
    is_by_class = len(plotted) > 1

    def draw(figure: Any, panels: Any) -> None:
        figure.set_size_inches(10, 5.4)
        roc, calibration = panels
        for name, scored in models.items():
            known = scored.only(scored.has_chances)
            for state in plotted:
                *points, (alarms, hits) = known.roc(targets[name].state(state))
                points = [*points[:: len(points) // _MOST_POINTS + 1], (alarms, hits)]
                if alarms and hits:
                    x, y = zip(*((float(a / alarms), float(h / hits)) for a, h in points))
                    label = label_of(state if is_by_class else name, 30)
                    roc.plot(x, y, linewidth=2, label=f" {label}")
            bands = [tuple(map(float, band)) for band in known.calibration().values()]
            if bands:
                sizes, claimed, right = zip(*bands)
                [line] = calibration.plot(claimed, right, linewidth=1.5)
                areas = [15 + 250 * size / sum(sizes) for size in sizes]
                calibration.scatter(claimed, right, areas, line.get_color())
        if not is_by_class:
            subject = f"{target.name}={plotted[0]}"
        elif len(plotted) < len(states):
            subject = f"the {len(plotted)} commonest of {len(states)} classes"
        else:
            subject = f"each {target.name}"
        roc.set(
            title=label_of(f"ROC for {subject}", 50),
            xlabel="share of the others called so",
            ylabel="share found",
        )
        calibration.set(
            title="Calibration (area shows cases)",
            xlabel="chance given to the likeliest class",
            ylabel="share right",
        )
        for axes in panels:
            axes.plot([0, 1], [0, 1], color="#999999", linestyle=":", linewidth=1)
            axes.set(xlim=(-0.02, 1.03), ylim=(-0.02, 1.03), aspect="equal")
        if roc.get_legend_handles_labels()[0]:
            roc.legend(loc="lower right", frameon=False)

    return picture(f"By {method}", kind, draw, 2)
