"""Markdown, with pipe tables. Users' text is escaped or set as code."""

import re

from exactbayes.base.text import printable
from exactbayes.explain.answers import Answer
from exactbayes.model.derivation import Equation, Grid, Heading, Prose, Remark, Step, Tree
from exactbayes.numbers.terms import FunctionTerm, Phrase, PiecewiseFormula, Term
from exactbayes.output.render.decimal_marks import parts_of
from exactbayes.output.render.guard_digits import with_guard_digits
from exactbayes.output.render.layout import fitted, layout
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style
from exactbayes.output.render.subscripts import subscripted
from exactbayes.output.render.text import step_lines

# Marks of emphasis, links, HTML, tables and mathematics, and what makes an address a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@#]|:(?=//)|(?<=www)\.")
# What would make a heading, a list or a rule of a paragraph.
_OPENING = re.compile(r"^ *(\d*)([-+=]|(?<=\d)[.)](?= |$))")


def as_markdown(answer: Answer, style: Style) -> str:
    answer, style = fitted(answer, style)
    title, steps = layout(answer)
    marker = "### " if answer.working else ""
    blocks = [marker + _code(TextPrinter(style).notation(title))] if title else []
    return "\n\n".join(blocks + [block(step, TextPrinter(style)) for step in steps])


def block(step: Step, printer: TextPrinter) -> str:
    match step := with_guard_digits(step, printer):
        case Heading(text):
            return f"#### {_escaped(text)}"
        case Remark():
            runs = (_run(part, printer) for part in parts_of(step))
            return _OPENING.sub(r"\1\\\2", "".join(runs))
        case Equation(sides) if not isinstance(sides[-1], PiecewiseFormula):
            return _code("".join(printer.sides(step)))
        case Equation() | Tree():
            return "\n".join(
                f"    {printable(line)}".rstrip() for line in step_lines(step, printer)
            )
    head, *body = (
        [_cell(step, column, term, printer) for column, term in enumerate(row)]
        for row in (step.headings, *step.rows)
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])


def _cell(grid: Grid, column: int, term: Term, printer: TextPrinter) -> str:
    if isinstance(term, PiecewiseFormula):
        return cases(term, printer)
    return _escaped("".join(printer.cell(grid, column, term)))


def cases(formula: PiecewiseFormula, printer: TextPrinter) -> str:
    """A formula with a line for each case, in a form that a table's cell can hold."""
    pieces = printer.pieces(formula)
    return "<br>".join(f"{_escaped(value)}\N{EM SPACE}{_escaped(where)}" for value, where in pieces)


def _run(part: Term | Prose, printer: TextPrinter) -> str:
    if isinstance(part, Prose):
        text = literal(part.text)
        return re.sub(r"\S(.*\S)?", r"*\g<0>*", text) if part.is_emphasised else text
    text = printer.in_prose(part)
    return _code(text) if isinstance(part, Phrase | FunctionTerm) else _escaped(text)


def _escaped(text: str) -> str:
    return subscripted(text, literal, "<sub>", "</sub>")


def literal(text: str) -> str:
    """Text with its Markdown marks escaped, and no subscripts."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _code(text: str) -> str:
    if (typeset := _escaped(text)) != literal(text):
        return f"<code>{typeset}</code>"  # Backticks cannot hold a subscript.
    ticks = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (ticks + 1)
    space = " " if ticks else ""
    return f"{fence}{space}{printable(text)}{space}{fence}"
