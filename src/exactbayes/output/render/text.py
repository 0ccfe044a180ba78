"""Text for a terminal or a golden file. Nothing here depends on the terminal's width."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import zip_longest

from exactbayes.base.text import printable, width, wrapped
from exactbayes.explain.answers import Answer
from exactbayes.model.derivation import Equation, Grid, Heading, Remark, Step, Tree, words
from exactbayes.numbers.terms import DecimalTerm, PiecewiseFormula, Term
from exactbayes.output.render.guard_digits import with_guard_digits
from exactbayes.output.render.layout import fitted, layout
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style
from exactbayes.output.render.trees import nodes_of

_LINE = 96
_LONGEST_QUERY = 200
_BAR = 16
_EIGHTHS = " ▏▎▍▌▋▊▉"


def as_text(answer: Answer, style: Style) -> str:
    answer, style = fitted(answer, style)
    title, steps = layout(answer)
    printer = TextPrinter(style)
    lines = [_shortened(printer.notation(title))] if title else []
    for step in steps:
        if isinstance(step, Heading):
            lines += ["", step.text]
        else:
            indent = "  " if lines else ""
            lines += [indent + line for line in step_lines(step, printer)]
    return "\n".join(printable(line).rstrip() for line in lines)


def _shortened(query: str) -> str:
    return query if len(query) <= _LONGEST_QUERY else f"{query[:120]} … {query[-40:]}"


def step_lines(step: Step, printer: TextPrinter) -> list[str]:
    match step := with_guard_digits(step, printer):
        case Heading(text):
            return [text]
        case Remark():
            return wrapped("".join(printer.runs(step)), _LINE)
        case Equation():
            return _equation(step, printer)
        case Tree():
            return list(_tree(step, printer))
    return list(_grid(step, printer))


def _equation(equation: Equation, printer: TextPrinter) -> list[str]:
    first, *parts = printer.sides(equation)
    first, last = _shortened(first), equation.sides[-1]
    if not (parts and isinstance(last, PiecewiseFormula)):
        return _chain(first, parts, equation.relation)
    sign = printer.signs(equation)[-1]
    *lines, opening = _chain(first, [*parts[:-1], sign], equation.relation)
    pieces = _piece_lines(last, printer)
    if width(opening) + max(map(width, pieces)) > _LINE:
        return [*lines, opening, *(f"  {piece}" for piece in pieces)]
    return [*lines, opening + pieces[0], *(" " * width(opening) + piece for piece in pieces[1:])]


def _chain(first: str, parts: Sequence[str], relation: str) -> list[str]:
    line = "".join([first, *parts])
    if relation == ":" or width(line) <= _LINE:
        return [line]
    if width(first) > 40:
        return [first, *(f"   {part}" for part in parts)]
    return [first + parts[0], *(" " * width(first) + part for part in parts[1:])]


def _piece_lines(formula: PiecewiseFormula, printer: TextPrinter) -> list[str]:
    pieces = printer.pieces(formula)
    values = [printable(value) for value, _ in pieces]
    return _side_by_side(values, [f"  {where}" for _, where in pieces])


def _cell_lines(
    grid: Grid, column: int, term: Term, printer: TextPrinter
) -> list[tuple[Term, str, str]]:
    """The lines of a cell, each with the cell's term, its text and any decimal."""
    if isinstance(term, PiecewiseFormula):
        return [(term, line, "") for line in _piece_lines(term, printer)]
    return [(term, *printer.cell(grid, column, term))]


def _grid(grid: Grid, printer: TextPrinter) -> Iterator[str]:
    columns, lines = [], list[Sequence[tuple[Term, str, str]]]()
    for terms in grid.rows:
        stacks = (_cell_lines(grid, index, term, printer) for index, term in enumerate(terms))
        lines += zip_longest(*stacks, fillvalue=("", "", ""))
    for index, heading in enumerate(grid.headings):
        entries = [line[index] for line in lines]
        cells = [printable(cell) for _, cell, _ in entries]
        cells = _side_by_side(cells, [beside for _, _, beside in entries])
        if heading == words("probability") and printer.style.bars:
            cells = _side_by_side(cells, [_bar(value) for value, _, _ in entries])
        head, *cells = _padded([printable(printer.term(heading)), *(c.rstrip() for c in cells)])
        columns.append([head, "-" * width(head), *cells])
    for row in zip(*columns):
        yield "  ".join(row)


def _tree(tree: Tree, printer: TextPrinter) -> Iterator[str]:
    """The lines of a tree diagram. Each node is on the row of its first leaf."""
    rows = range(len(tree.branches))
    nodes, columns = list(nodes_of(tree.branches, rows)), []
    for stage, heading in enumerate(tree.stages):
        forks, factors, states = ([""] * len(rows) for _ in range(3))
        for node in (node for node in nodes if node.stage == stage):
            row, is_last = node.rows[0], node.rows[-1] == node.parent_rows[-1]
            forks[row : node.rows.stop] = ["" if is_last else "│"] * len(node.rows)
            if row == node.parent_rows[0]:
                forks[row] = "──" if is_last else "┬─"
            else:
                forks[row] = "└─" if is_last else "├─"
            factors[row] = f"{printer.in_prose(node.factor)} "
            states[row] = printer.term(node.state)
        longest = max(map(width, factors)) + 1
        edges = [factor.ljust(longest, "─") if factor else "" for factor in factors]
        columns += [["", *forks], ["", *edges], [printer.term(heading), *states]]
    products = (
        " " + "".join(printer.cell(tree.grid, 0, branch.product)) for branch in tree.branches
    )
    marks = ("*" if branch.is_marked else "" for branch in tree.branches)
    columns += [[f" {words('product')}", *products], ["", *marks]]
    padded = [_padded(list(map(printable, column))) for column in columns]
    return map(" ".join, zip(*padded))


def _side_by_side(left: Sequence[str], right: Sequence[str]) -> list[str]:
    return [one + other for one, other in zip(_padded(left), right)]


def _padded(cells: Sequence[str]) -> list[str]:
    widths = list(map(width, cells))
    longest = max(widths, default=0)
    return [cell + " " * (longest - cell_width) for cell, cell_width in zip(cells, widths)]


def _bar(value: Term) -> str:
    value = value.value if isinstance(value, DecimalTerm) else value
    if not isinstance(value, Fraction | int) or not 0 <= value <= 1:
        return ""
    whole, part = divmod(round(value * _BAR * 8), 8)
    return "  " + "█" * whole + _EIGHTHS[part]
