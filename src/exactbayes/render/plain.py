"""Text for a terminal or a golden file. Nothing here depends on the terminal's width."""

import textwrap
from collections.abc import Iterator, Sequence
from fractions import Fraction

from exactbayes.queries.answers import Answer, Equation, Grid, Heading, Remark, Step, Term
from exactbayes.render.layout import layout
from exactbayes.render.notation import Notation
from exactbayes.render.style import Style
from exactbayes.text import printable, width

_LINE = 96
_LONGEST_QUERY = 200
_BAR = 16
_EIGHTHS = " ▏▎▍▌▋▊▉"


def as_text(answer: Answer, style: Style) -> str:
    title, steps = layout(answer)
    notation = Notation(style)
    lines = [_shortened(title.text)] if title else []
    for step in steps:
        if isinstance(step, Heading):
            lines += ["", step.text]
        else:
            indent = "  " if lines else ""
            lines += [indent + line for line in step_lines(step, notation)]
    return "\n".join(printable(line).rstrip() for line in lines)


def _shortened(query: str) -> str:
    return query if len(query) <= _LONGEST_QUERY else f"{query[:120]} … {query[-40:]}"


def step_lines(step: Step, notation: Notation) -> list[str]:
    if isinstance(step, Heading | Remark):
        return textwrap.wrap(step.text, _LINE, break_long_words=False, break_on_hyphens=False)
    return _equation(step, notation) if isinstance(step, Equation) else list(_grid(step, notation))


def _equation(equation: Equation, notation: Notation) -> list[str]:
    first, *rest = map(notation.term, equation.sides)
    first = _shortened(first)
    parts = [f"{equation.relation} {side}" for side in rest]
    if equation.result and (decimal := notation.beside(equation.sides[-1])):
        parts[-1] += f" {decimal}"
    line = " ".join([first, *parts])
    if equation.relation == ":":
        return [f"{first}{parts[0]}"]
    if width(line) <= _LINE:
        return [line]
    if width(first) > 40:
        return [first, *(f"    {part}" for part in parts)]
    return [f"{first} {parts[0]}", *(f"{' ' * width(first)} {part}" for part in parts[1:])]


def _grid(grid: Grid, notation: Notation) -> Iterator[str]:
    columns = []
    for index, heading in enumerate(grid.headings):
        values = [row[index] for row in grid.rows]
        cells = [printable(notation.term(value)) for value in values]
        if grid.decimals and index >= grid.labels:
            cells = _side_by_side(cells, [notation.beside(value) for value in values])
        if heading == "probability" and notation.style.bars:
            cells = _side_by_side(cells, [_bar(value) for value in values])
        head, *cells = _padded([printable(notation.term(heading)), *(c.rstrip() for c in cells)])
        columns.append([head, "-" * width(head), *cells])
    for row in zip(*columns):
        yield "  ".join(row)


def _side_by_side(left: Sequence[str], right: Sequence[str]) -> list[str]:
    return [f"{one} {other}" for one, other in zip(_padded(left), right)]


def _padded(cells: Sequence[str]) -> list[str]:
    widths = list(map(width, cells))
    longest = max(widths, default=0)
    return [cell + " " * (longest - own) for cell, own in zip(cells, widths)]


def _bar(value: Term) -> str:
    if not isinstance(value, Fraction | int) or not 0 <= value <= 1:
        return ""
    whole, part = divmod(round(value * _BAR * 8), 8)
    return " " + "█" * whole + _EIGHTHS[part]
