"""Bars for a table, and files of any figure, by Matplotlib."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from exactbayes.apps.pictures import optional
from exactbayes.apps.pictures.values import (
    as_float,
    state_label,
    value_text,
    wrapped,
)
from exactbayes.base import limits
from exactbayes.base.errors import Note, QueryError
from exactbayes.base.languages import decimal_mark, decimal_text, notation_text
from exactbayes.base.text import width
from exactbayes.explain.answers import Answer
from exactbayes.model.network.variable import Key, Variable
from exactbayes.queries.answers import NO_STATE

# Matplotlib takes each character from the first of these that is installed and has it.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Meiryo", "IPAexGothic")


def label_of(text: str, columns: int) -> str:
    """A text wrapped to a width, for a label."""
    return "\n".join(wrapped(text, columns))


def _states(variables: Sequence[Variable], key: Key) -> str:
    """The states in a key. A bin takes no `=`, since Age=<15 would read as 15 or less."""
    return ("; " if decimal_mark() == "," else ", ").join(
        f"{v.name}{' ' if v.cuts else '='}{state_label(v.states[s])}"
        for v, s in zip(variables, key)
    )


def bars(answer: Answer, kind: str) -> tuple[bytes, list[Note]]:
    """A bar chart of an answer, as a file of the format `kind`, and any notes."""
    table = answer.table
    limits.require(
        len(table.cells), limits.BARS, "this table has {} cells to draw", None, "fix more variables"
    )
    if all(as_float(value) is None for value in table.cells.values()):
        raise QueryError(
            "this answer has no numbers to draw", help="plot a probability, a risk or a formula"
        )
    split = table.subjects if table.subjects < len(table.variables) else 0
    series, rows = table.variables[:split], table.variables[split:]
    cells = {key: value for key, value in table.cells.items() if NO_STATE not in key}
    groups = list(dict.fromkeys(key[split:] for key in cells))
    members = list(dict.fromkeys(key[:split] for key in cells))
    labels = [label_of(_states(rows, g), 34) for g in groups]

    def draw(figure: Any, axes: Any) -> None:
        lines = max(len(members), *(label.count("\n") * 0.6 + 1 for label in labels))
        label_width = max(width(line) for label in labels for line in label.split("\n"))
        legend_width = 1.5 if series else 0
        figure.set_size_inches(
            6.5 + 0.08 * label_width + legend_width, 1.3 + 0.3 * len(groups) * (lines + 0.3)
        )
        thickness = 0.8 / len(members)
        for index, member in enumerate(members):
            values = [cells[member + group] for group in groups]
            places = [place - 0.4 + thickness * (index + 0.5) for place in range(len(groups))]
            name = label_of(_states(series, member), 24)
            drawn = axes.barh(
                places, [as_float(v) or 0 for v in values], thickness * 0.9, label=f" {name}"
            )
            axes.bar_label(drawn, list(map(value_text, values)), padding=4, fontsize=9)
        axes.set_yticks(range(len(groups)), labels)
        axes.invert_yaxis()
        axes.margins(x=0.3)
        axes.set_xlabel(answer.heading)
        if answer.is_probability:
            axes.set_xticks(
                [x for x in axes.get_xticks() if 0 <= x <= min(1.001, axes.get_xlim()[1])]
            )
        if series:
            figure.legend(loc="outside right center", frameon=False)

    return picture(answer.subject.text, kind, draw)


def _mark_decimals(figure: Any) -> None:
    """Give the numbers on the axes the language's decimal mark."""
    plain = optional("matplotlib.ticker").ScalarFormatter
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), plain):
            axis.set_major_formatter(lambda x, _: decimal_text(f"{x:.12g}").replace("-", "−"))


def picture(
    title: str, kind: str, draw: Callable[[Any, Any], None], panels: int = 1
) -> tuple[bytes, list[Note]]:
    """The file, of the format `kind`, that results from calling `draw(figure, axes)`."""
    matplotlib, figures, fonts = map(
        optional, ("matplotlib", "matplotlib.figure", "matplotlib.font_manager")
    )
    installed = set(fonts.get_font_names())
    settings = {
        "font.family": [font for font in _FONTS if font in installed],
        "text.parse_math": False,
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    content = io.BytesIO()
    with (
        matplotlib.rc_context(settings),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        figure = figures.Figure(layout="constrained")
        if title:
            figure.suptitle(label_of(notation_text(title), 80))
        draw(figure, figure.subplots(1, panels))
        if decimal_mark() != ".":
            _mark_decimals(figure)
        figure.savefig(content, format=kind, dpi=144)
    lacks_glyphs = any("Glyph" in str(warning.message) for warning in caught or ())
    note = Note(
        "no installed font has some characters of the names; install one, such as Noto Sans CJK"
    )
    return content.getvalue(), [note] if lacks_glyphs else []
