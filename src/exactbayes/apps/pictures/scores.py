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
    """One model has a curve for each of its commonest classes. Several have the rarest's alone."""
    first, target = next(iter(models.values())), next(iter(targets.values()))
    cases = {state: own for state, own in first.by(first.actual).items() if state >= 0}
    states = [target.states[own] for own in sorted(cases, key=lambda own: -cases[own])]
    shown = states[:_MOST_CLASSES] if len(models) == 1 and states[2:] else states[-1:]

    def draw(figure: Any, panels: Any) -> None:
        figure.set_size_inches(10, 5.4)
        roc, calibration = panels
        for name, scored in models.items():
            known = scored.only(scored.has_chances)
            for state in shown:
                *points, (alarms, hits) = known.roc(targets[name].state(state))
                points = [*points[:: len(points) // _MOST_POINTS + 1], (alarms, hits)]
                if alarms and hits:
                    x, y = zip(*((float(a / alarms), float(h / hits)) for a, h in points))
                    roc.plot(
                        x, y, linewidth=2, label=f" {label_of(state if shown[1:] else name, 30)}"
                    )
            bands = [tuple(map(float, own)) for own in known.calibration().values()]
            if bands:
                sizes, claimed, right = zip(*bands)
                [line] = calibration.plot(claimed, right, linewidth=1.5)
                calibration.scatter(
                    claimed, right, [15 + 250 * own / sum(sizes) for own in sizes], line.get_color()
                )
        subject = f"each {target.name}" if shown[1:] else f"{target.name}={shown[0]}"
        if shown[1:] and len(shown) < len(states):
            subject = f"the {len(shown)} commonest of {len(states)} classes"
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
